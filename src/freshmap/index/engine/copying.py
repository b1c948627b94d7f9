"""Copying an index whole, from either engine to either.

- The source is read in one snapshot, so a crawl may go on in it.
- The destination is made and filled in one transaction, so it is whole or it is not there.
- Memory holds one row at a time.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from freshmap.errors import UnusableIndexError
from freshmap.index.engine import connect, sqlite
from freshmap.index.engine.database import Access, Location, Server
from freshmap.index.engine.sqlite import CREATION, PAGE_SIZE, SqliteDatabase, is_blank
from freshmap.index.schema import TABLES
from freshmap.urls import shortened

if TYPE_CHECKING:
    from freshmap.index.engine.postgres import PostgresDatabase

Row = Sequence[Any]

_NOT_COPIED = {"lease", "worker"}  # They describe workers that are running.
_POSTGRES_TYPES = {
    "INTEGER": "int8",
    "REAL": "float8",
    "BOOLEAN": "bool",
    "TEXT": "text",
    "BLOB": "bytea",
}
_SEQUENCE = "pg_get_serial_sequence(?, 'id')"
# The columns that hold URLs and are indexed.
_INDEXED_URL = {"url": "url", "change": "url", "sitemap": "url", "counter": "name"}


@dataclass(frozen=True, slots=True)
class Copied:
    """What `copy` carried. `shortened` counts the URLs too long for the new engine to index."""

    sites: int
    urls: int
    links: int
    changes: int
    shortened: int


def copy(source: Location, destination: Location) -> Copied:
    if not connect.exists(source):
        raise UnusableIndexError(f"There is no index at {source}. Name the one to copy first.")
    reader, writer = _engine(source), _engine(destination)
    counts = {}
    with (
        connect.connected(source, "read") as old,
        old.transaction(writes=False),
        writer.creating(destination) as new,
    ):
        for table in tables():
            for name in table.indexes:
                new.execute(f"DROP INDEX {name}")
            with closing(reader.read(old, table)) as rows:
                counts[table.name] = writer.write(new, table, _fitted(table, rows, new.longest_url))
            for sql in table.indexes.values():
                new.execute(sql)
        new.build_inlinks()
        # The feed's last rows may have expired, and their ids must never be given again.
        writer.resume_ids(new, reader.last_change_id(old))
        too_long = old.value("SELECT count(*) FROM url WHERE length(url) > ?", [new.longest_url])
        links = old.value("SELECT coalesce(sum(links), 0) FROM page")
    return Copied(counts["site"], counts["url"], links, counts["change"], too_long)


def _fitted(table: Table, rows: Iterable[Row], longest: int) -> Iterable[Row]:
    """Shorten the URLs that are too long for the destination to index."""
    if table.name not in _INDEXED_URL:
        return rows
    place = list(table.types).index(_INDEXED_URL[table.name])
    return ((*row[:place], shortened(row[place], longest), *row[place + 1 :]) for row in rows)


def _engine(location: Location) -> Any:
    if not isinstance(location, Server):
        return _SqliteEnd()
    connect.exists(location)  # It explains a missing driver.
    return _PostgresEnd()


class Table(NamedTuple):
    name: str
    types: dict[str, str]  # Of its columns, in SQLite's words.
    key: list[str]
    indexes: dict[str, str]  # The statement that makes each. A copy builds them last.

    @property
    def columns(self) -> str:
        return _quoted(list(self.types))

    @property
    def select(self) -> str:
        """Rows in the order of their key. SQLite lets an integer column hold a fraction."""
        values = ", ".join(
            f'CAST("{name}" AS BIGINT) AS "{name}"'
            if kind == "INTEGER" and name not in self.key
            else f'"{name}"'
            for name, kind in self.types.items()
        )
        order = f" ORDER BY {_quoted(self.key)}" if self.key else ""
        return f"SELECT {values} FROM {self.name}{order}"


def tables() -> list[Table]:
    """List the tables to copy. They are read from the schema, so that none is forgotten."""
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(TABLES)
        names = model.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'sqlite_sequence'"
        ).fetchall()
        return [_table(model, name) for (name,) in names if name not in _NOT_COPIED]


def _occupied(location: Location) -> UnusableIndexError:
    return UnusableIndexError(
        f"{location} already holds an index, which was left untouched. Copy to a new file, or to"
        " an empty database or schema."
    )


def _table(model: sqlite3.Connection, name: str) -> Table:
    types = model.execute("SELECT name, type FROM pragma_table_info(?)", [name])
    key = model.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [name])
    indexes = model.execute(
        "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ? AND sql NOTNULL",
        [name],
    )
    return Table(name, dict(types), [column for (column,) in key], dict(indexes))


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


class _NewSqliteDatabase(SqliteDatabase):
    """With no write-ahead log until it is whole, each page of the file is written just once."""

    def _prepare(self, access: Access) -> None:
        if not is_blank(self.connection, self.location):
            raise _occupied(self.location)
        self.connection.executescript(
            f"{PAGE_SIZE}; PRAGMA cache_size = -32000; BEGIN IMMEDIATE; {CREATION}"
        )


class _SqliteEnd:
    """Reads or writes the SQLite end of a copy."""

    @contextmanager
    def creating(self, path: Path) -> Iterator[SqliteDatabase]:
        """Yield a new index, inside the transaction that makes it."""
        try:
            with closing(_NewSqliteDatabase(path, "create")) as db, sqlite.explained(path):
                yield db
                db.execute("COMMIT")
                db.choose_journal()
        except BaseException:
            with suppress(OSError, ValueError):
                if path.is_file() and not path.stat().st_size:
                    path.unlink()
            raise

    def read(self, db: SqliteDatabase, table: Table) -> Iterator[Row]:
        with sqlite.explained(db.location):
            yield from db.stream(table.select)

    def write(self, db: SqliteDatabase, table: Table, rows: Iterable[Row]) -> int:
        marks = ", ".join("?" * len(table.types))
        sql = f"INSERT INTO {table.name} ({table.columns}) VALUES ({marks})"
        return db.connection.executemany(sql, rows).rowcount

    def last_change_id(self, db: SqliteDatabase) -> int:
        return int(db.value("SELECT seq FROM sqlite_sequence WHERE name = 'change'") or 0)

    def resume_ids(self, db: SqliteDatabase, last_change: int) -> None:
        db.execute("DELETE FROM sqlite_sequence WHERE name = 'change'")
        db.execute("INSERT INTO sqlite_sequence (name, seq) VALUES ('change', ?)", [last_change])


class _PostgresEnd:
    """Reads or writes the PostgreSQL end of a copy, with binary COPY."""

    @contextmanager
    def creating(self, server: Server) -> Iterator[PostgresDatabase]:
        """Yield a new index, inside the transaction that makes it."""
        from freshmap.index.engine.postgres import PostgresDatabase, explained

        with explained(server), closing(PostgresDatabase(server)) as db, db.transaction():
            if db.format():
                raise _occupied(server)
            db.prepare("create")
            db.execute("DROP INDEX block_edge")  # It is built last, as the others are.
            yield db
            db.execute(f"ANALYZE {', '.join(table.name for table in tables())}")

    def read(self, db: PostgresDatabase, table: Table) -> Iterator[Row]:
        from freshmap.index.engine.postgres import explained

        sql = f"COPY ({table.select}) TO STDOUT (FORMAT BINARY)"
        with explained(db.location), db.connection.cursor().copy(sql) as copy:
            copy.set_types([_POSTGRES_TYPES[kind] for kind in table.types.values()])
            yield from copy.rows()

    def write(self, db: PostgresDatabase, table: Table, rows: Iterable[Row]) -> int:
        if "TEXT" in table.types.values():
            rows = map(_without_nuls, rows)
        cursor = db.connection.cursor()
        with cursor.copy(f"COPY {table.name} ({table.columns}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([_POSTGRES_TYPES[kind] for kind in table.types.values()])
            for row in rows:
                copy.write_row(row)
        return cursor.rowcount

    def last_change_id(self, db: PostgresDatabase) -> int:
        return int(db.value(f"SELECT pg_sequence_last_value({_SEQUENCE})", ["change"]) or 0)

    def resume_ids(self, db: PostgresDatabase, last_change: int) -> None:
        for name in (table.name for table in tables() if table.key == ["id"]):
            last = last_change if name == "change" else db.value(f"SELECT max(id) FROM {name}")
            if last:
                db.execute(f"SELECT setval({_SEQUENCE}, ?)", [name, last])


def _without_nuls(row: Row) -> Row:
    return [value.replace("\0", "\ufffd") if type(value) is str else value for value in row]
