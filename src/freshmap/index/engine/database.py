"""A connection to an index, on either engine.

All other code writes one SQL text for both: SQLite's, kept to what `dialect` can turn
into PostgreSQL's. On both, write transactions take turns, so the feed's ids rise in the order of
commits. Only those that store visits may run side by side.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol
from urllib.parse import unquote

from freshmap.errors import UnusableIndexError

PAGE_ROWS = 2000
Access = Literal["read", "write", "create"]
Parameters = Sequence[object] | Mapping[str, object]

_SECRET_PARAMETER = re.compile(r"(?i)password|secret|_key")


@dataclass(frozen=True)
class Server:
    """A PostgreSQL index. As text, it is its address with no password or other secret."""

    dsn: str = field(repr=False)

    def __str__(self) -> str:
        address, _, query = re.sub(r"^(\w+://[^/:@]*):[^/@]*@", r"\1@", self.dsn).partition("?")
        shown = [
            parameter
            for parameter in query.split("&")
            if parameter and not _SECRET_PARAMETER.search(unquote(parameter.partition("=")[0]))
        ]
        return f"{address}?{'&'.join(shown)}" if shown else address


Location = Path | Server


class WriteConflictError(Exception):
    """A transaction beside others met their rows, and was rolled back. Do it again in turn."""


class Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...

    def fetchall(self) -> list[Any]: ...


class Database(ABC):
    """One connection, for one thread at a time."""

    location: Location
    connection: Any  # The driver's.
    is_shared = False  # Whether several crawls and workers may write at once.
    patience = 30.0  # Seconds for which a silent client may keep others from writing.
    while_waiting: Callable[[], object] | None = None  # Called as it waits its turn to write.
    longest_url = 2**31  # That the engine can index.

    @abstractmethod
    def execute(self, sql: str, parameters: Parameters = ()) -> Cursor: ...

    @abstractmethod
    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None: ...

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return self.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def paged(self, sql: str, last: object = 0, key: int = 0, **named: object) -> Iterator[Any]:
        """Yield rows a page at a time, and hold no snapshot in between.

        `sql` orders them by their column `key`, and selects those that come after `:last`.
        """
        while rows := self.rows(f"{sql} LIMIT {PAGE_ROWS}", named | {"last": last}):
            yield from rows
            last = rows[-1][key]

    @abstractmethod
    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        """Yield rows without holding them all. Read them promptly: this pins a snapshot."""

    @abstractmethod
    def copy_of(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        """Yield rows from a private copy, so that they are of one moment and pin nothing."""

    @abstractmethod
    def insert_flat(self, table: str, width: int, values: list[Any]) -> None:
        """Insert many rows, laid end to end. `table` names the columns too: `label (id, kind)`."""

    @abstractmethod
    def new_ids(self, table: str) -> Iterator[int]:
        """Yield ids for the rows that this transaction adds to a table. Ask once in each."""

    def index_blocks(self, blocks: Collection[int]) -> None:  # noqa: B027
        """Put stored blocks of links in `inlink`, where the engine does not do that by itself."""

    def unindex_blocks(self, blocks: Collection[int]) -> None:  # noqa: B027
        """Undo `index_blocks`, before the blocks' rows are deleted."""

    @abstractmethod
    def build_inlinks(self) -> None:
        """Index every link by its target, unless that has been done."""

    @abstractmethod
    def transaction(self, *, writes: bool = True) -> AbstractContextManager[None]:
        """Commit all or nothing. Inside another transaction, this joins it."""

    def transaction_beside_others(self) -> AbstractContextManager[None]:
        """Write while others of this kind do, and while no plain transaction does."""
        return self.transaction()

    @abstractmethod
    def format(self) -> int:
        """Return the number of the index's format, or 0 if there is no index."""

    @abstractmethod
    def set_format(self, version: int) -> None: ...

    @abstractmethod
    def altering(self) -> AbstractContextManager[None]:
        """Free the tables from the views, and build today's views on them afterwards."""

    def alter(self, sql: str) -> None:
        """Run a statement of a migration. It spells its types as `schema.TABLES` does."""
        self.execute(sql)

    @property
    def is_connected(self) -> bool:
        return True

    def evict_silent(self) -> None:  # noqa: B027
        """End the session of a client that has fallen silent in a write transaction."""

    def close(self) -> None:
        self.connection.close()


def upsert(table: str, key: str, columns: str) -> str:
    """Return the SQL that inserts a row, or replaces the one with its key."""
    names = columns.split(", ")
    marks = ", ".join("?" * (len(names) + len(key.split(", "))))
    changes = ", ".join(f"{name} = excluded.{name}" for name in names)
    return (
        f"INSERT INTO {table} ({key}, {columns}) VALUES ({marks})"
        f" ON CONFLICT ({key}) DO UPDATE SET {changes}"
    )


def invalid_address() -> UnusableIndexError:
    """The address is not quoted, since there is no telling which part of it is a password."""
    return UnusableIndexError(
        "The PostgreSQL address is not valid. Write postgresql://USER@HOST:PORT/DATABASE, and give"
        " the password in PGPASSWORD. In a name or a password, write @ as %40, / as %2F, % as %25"
        " and a space as %20."
    )


def missing(location: Location) -> UnusableIndexError:
    return UnusableIndexError(
        f"There is no index at {location}. Make one with `freshmap crawl URL`, or name another"
        " with --index."
    )


def name_taken(location: Location, words: str) -> UnusableIndexError:
    return UnusableIndexError(
        f"{location} needs an upgrade, and a table or view of yours has a name that it needs:"
        f" {words}. It was left untouched: rename that, and run again."
    )


def corrupt(location: Location) -> UnusableIndexError:
    return UnusableIndexError(
        f"{location} is corrupt. Restore it from a backup, or move it aside and crawl again."
    )


def id_list(ids: Collection[int]) -> str:
    return f"({','.join(str(int(number)) for number in ids) or -1})"
