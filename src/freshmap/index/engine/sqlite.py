"""A SQLite index file: opening it safely, locking it, and explaining its errors."""

import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from freshmap.errors import FreshmapError, StorageError, UnusableIndexError, UsageError
from freshmap.index.engine import segments
from freshmap.index.engine.database import (
    Access,
    Database,
    Parameters,
    corrupt,
    missing,
    name_taken,
)
from freshmap.index.engine.sqlite_files import file_uri, is_on_network, journal_mode
from freshmap.index.engine.sqlite_functions import add_functions
from freshmap.index.migrations import check_format, upgrade
from freshmap.index.schema import APPLICATION_ID, FORMAT_VERSION, TABLES
from freshmap.index.views import BLOCK_LINK_COLUMNS, PUBLIC_VIEWS

_VIEWS = {
    "link": (
        f"SELECT {BLOCK_LINK_COLUMNS} FROM page_block b"
        " CROSS JOIN block_link l ON l.block = b.block"
    ),
    "inlink": segments.INLINKS,
    **PUBLIC_VIEWS,
}
_CREATE_VIEWS = [f"CREATE VIEW {name} AS {sql}" for name, sql in _VIEWS.items()]
# In a large index, each new URL rewrites a whole page of the file.
PAGE_SIZE = "PRAGMA page_size = 4096"
CREATION = (
    f"{TABLES} {'; '.join([*segments.TABLES, *_CREATE_VIEWS])};"
    f" PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}"
)
_BUSY_SECONDS = 5
_PATIENT_SECONDS = 120
_ROWS_PER_INSERT = 64
_CACHE_KIB = 32_000
_LOG_LIMIT = 64 * 2**20
_FEWEST_LOG_PAGES, _MOST_LOG_PAGES, _PAGES_FOR_ONE_OF_THE_LOG = 8000, 64_000, 2


class SqliteDatabase(Database):
    location: Path
    connection: sqlite3.Connection

    def __init__(
        self, path: Path, access: Access, *, is_crawl: bool = False, may_upgrade: bool = True
    ) -> None:
        self.location, self._is_crawl, self._may_upgrade = path, is_crawl, may_upgrade
        self._has_long_timeout = self._is_copy = False
        self._log_pages = 0
        _check_usable(path, access)
        with explained(path):
            self.connection = _connect(path, access)
            try:
                self._prepare(access)
                add_functions(self.connection)
            except BaseException:
                self.connection.close()
                raise

    def _prepare(self, access: Access) -> None:
        if is_blank(self.connection, self.location):
            if access != "create":
                raise missing(self.location)
            self.execute(PAGE_SIZE)
            self.choose_journal()
            self.connection.executescript(f"BEGIN IMMEDIATE; {CREATION}; COMMIT")
        if self.format() < FORMAT_VERSION:
            self._upgrade(access)
        if access == "read":
            self.execute("PRAGMA query_only = ON")
            return
        self.choose_journal()  # The file may have been moved, or made by VACUUM INTO.
        self.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        self.execute(f"PRAGMA temp.cache_size = -{_CACHE_KIB // 2}")  # For the graph pass's search.
        self.execute(f"PRAGMA journal_size_limit = {_LOG_LIMIT}")
        self._fit_log()
        self.execute("PRAGMA secure_delete = FAST")  # Some builds write zeros over each freed page.

    def _fit_log(self) -> None:
        """A checkpoint writes a page once however often it changed, so a large index has few."""
        pages = self.value("PRAGMA page_count") // _PAGES_FOR_ONE_OF_THE_LOG
        if (pages := min(max(pages, _FEWEST_LOG_PAGES), _MOST_LOG_PAGES)) > 1.2 * self._log_pages:
            self._log_pages = self.value(f"PRAGMA wal_autocheckpoint = {pages}")

    def choose_journal(self) -> None:
        if self.value(f"PRAGMA journal_mode = {journal_mode(self.location)}") == "wal":
            self.execute("PRAGMA synchronous = NORMAL")  # Safe only with a write-ahead log.

    def _upgrade(self, access: Access) -> None:
        """A reader that must leave the file as it is upgrades a temporary copy, and reads that."""
        self._is_copy = access == "read" and (
            not self._may_upgrade or not _is_writable(self.location) or is_crawled(self.location)
        )
        if self._is_copy:
            with closing(self.connection) as original:
                self.connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
                original.backup(self.connection)
        self._extend_busy_timeout()  # Another process may be upgrading it.
        try:
            upgrade(self)
        except sqlite3.OperationalError as error:
            if "already" not in str(error):
                raise
            raise name_taken(self.location, str(error)) from None

    def _extend_busy_timeout(self) -> None:
        self.execute(f"PRAGMA busy_timeout = {_PATIENT_SECONDS * 1000}")
        self._has_long_timeout = True

    def format(self) -> int:
        return int(self.value("PRAGMA user_version"))

    def set_format(self, version: int) -> None:
        self.execute(f"PRAGMA user_version = {version}")

    @contextmanager
    def altering(self) -> Iterator[None]:
        if not (self._is_crawl or self._is_copy) and is_crawled(self.location):
            raise StorageError(
                f"{self.location} needs an upgrade, and an older freshmap is crawling into it. Let"
                " that end, and run again."
            )
        # Users' own views go too, for a while: SQLite renames nothing while a view is broken.
        views = dict(self.rows("SELECT name, sql FROM sqlite_master WHERE type = 'view'"))
        for name in views:
            self.execute('DROP VIEW "{}"'.format(name.replace('"', '""')))
        yield
        self.build_inlinks()
        for view in (*_CREATE_VIEWS, *(sql for name, sql in views.items() if name not in _VIEWS)):
            self.execute(view)

    def build_inlinks(self) -> None:
        segments.build(self)

    def index_blocks(self, blocks: Collection[int]) -> None:
        segments.add(self, blocks)

    def unindex_blocks(self, blocks: Collection[int]) -> None:
        segments.remove(self, blocks)

    def new_ids(self, table: str) -> Iterator[int]:
        return count(self.value(f"SELECT coalesce(max(id), 0) + 1 FROM {table}"))

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        self.connection.executemany(sql, rows)

    stream = execute  # SQLite's cursors read as they go.

    def copy_of(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        self.execute("PRAGMA query_only = OFF")
        self.execute("DROP TABLE IF EXISTS temp.copied")
        self.execute(f"CREATE TEMP TABLE copied AS {sql}", parameters)
        return self.stream("SELECT * FROM temp.copied ORDER BY rowid")

    def insert_flat(self, table: str, width: int, values: list[Any]) -> None:
        """Many rows to a statement cost a third of one to each.

        OR FAIL spares SQLite a journal for each statement. The transaction still rolls back.
        """
        row = f"({','.join('?' * width)})"
        step = width * _ROWS_PER_INSERT
        whole = len(values) - len(values) % step
        self.execute_many(
            f"INSERT OR FAIL INTO {table} VALUES {','.join([row] * _ROWS_PER_INSERT)}",
            (values[start : start + step] for start in range(0, whole, step)),
        )
        self.execute_many(
            f"INSERT INTO {table} VALUES {row}",
            (values[start : start + width] for start in range(whole, len(values), width)),
        )

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            yield
            self.execute("COMMIT")
            if writes:
                self._fit_log()
            if not self._has_long_timeout:
                # A lock met at the start is reported soon. Later, work is at stake, so wait.
                self._extend_busy_timeout()
        except BaseException:
            self.connection.rollback()
            raise


@contextmanager
def connected(path: Path, access: Access, *, may_upgrade: bool = True) -> Iterator[SqliteDatabase]:
    with (
        closing(SqliteDatabase(path, access, may_upgrade=may_upgrade)) as database,
        explained(path),
    ):
        yield database


@contextmanager
def crawling(path: Path, access: Access) -> Iterator[SqliteDatabase]:
    """Open an index for its one crawl at a time.

    The lock is a transaction on an empty side file, which the system releases however the
    process ends, on every platform. The file stays: removing it would race with its next holder.
    """
    _check_usable(path, access)
    if path.exists() and path.stat().st_size:
        with explained(path), closing(_connect(path, "read")) as probe:
            is_blank(probe, path)  # Leave nothing beside a file that is not ours.
    # The short wait outlasts a reader that only looks at whether a crawl is running.
    with (
        explained(path),
        closing(sqlite3.connect(_lock_path(path), timeout=0.5, isolation_level=None)) as lock,
    ):
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            raise StorageError(
                f"{path} is locked: another freshmap is crawling into it. Wait for that to end,"
                " or name another index with --index. Reading works meanwhile."
            ) from None
        with closing(SqliteDatabase(path, access, is_crawl=True)) as database:
            yield database


def copy(path: Path, to: Path) -> None:
    """Copy an index as it is now, with what its log holds."""
    with (
        explained(path),
        closing(_connect(path, "read")) as original,
        closing(sqlite3.connect(to)) as target,
    ):
        original.backup(target)


def is_crawled(path: Path) -> bool:
    """Tell whether a crawl holds the index's lock."""
    return _probe(_lock_path(path), timeout=0) == sqlite3.SQLITE_BUSY


def _probe(path: Path, timeout: float) -> int:
    """Try to read a file without the right to write, and return SQLite's result code."""
    try:
        with closing(_open(path, "ro", timeout)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        return _code(error)
    return sqlite3.SQLITE_OK


def _lock_path(path: Path) -> Path:
    return Path(f"{path.resolve()}-lock")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the failures that are the file's or the disk's, and not ours, into clear errors."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if (explanation := explain(path, error)) is None:
            raise
        raise explanation from error


def explain(path: Path, error: sqlite3.Error) -> FreshmapError | None:
    match _code(error):
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED | sqlite3.SQLITE_PROTOCOL:
            return StorageError(f"{path} is locked by another program. Close that, and run again.")
        case sqlite3.SQLITE_IOERR if is_on_network(path):
            return StorageError(
                f"Cannot use {path}: its network file system is full, out of reach, or cannot lock"
                f" files ({error}). Keep the index on a local disk, or in PostgreSQL."
            )
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return StorageError(
                f"Cannot write to {path}: the disk is full or failing ({error}). All that was"
                " stored is kept: free some space, and run again to resume."
            )
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return _read_only(path)
        case sqlite3.SQLITE_CANTOPEN:
            return UnusableIndexError(
                f"Cannot open {path}. Check its permissions, its folder's, and the free space."
            )
        case sqlite3.SQLITE_NOTADB:
            return _foreign(path)
        case sqlite3.SQLITE_CORRUPT:
            return corrupt(path)
    if str(error).startswith(("no such table", "no such column", "Could not decode")):
        return corrupt(path)
    return None


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _check_usable(path: Path, access: Access) -> None:
    if sqlite3.sqlite_version_info < (3, 35):  # For RETURNING.
        raise UsageError(
            f"freshmap needs SQLite 3.35 or newer, and this Python has {sqlite3.sqlite_version}."
            " Use a Python from python.org, uv or conda."
        )
    try:
        exists = path.exists()
    except (OSError, ValueError) as error:
        raise UnusableIndexError(f"Cannot open {path}: {error}. Check --index.") from None
    if exists and not path.is_file():
        raise UnusableIndexError(f"{path} is not a file. Give --index a name such as site.db.")
    if exists and 0 < path.stat().st_size < 512:  # SQLite would take one byte for an empty file.
        raise _foreign(path)
    if not exists and access != "create":
        raise missing(path)
    if not path.parent.is_dir():
        raise UnusableIndexError(f"The folder {path.parent} does not exist. Create it first.")
    if access != "read" and not _is_writable(path):
        raise _read_only(path)


def is_blank(connection: sqlite3.Connection, path: Path) -> bool:
    """Tell an empty file from an index. Refuse anything else."""
    application, version, objects = connection.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application == version == objects == 0:
        return True
    if application != APPLICATION_ID:
        raise _foreign(path)
    check_format(path, version)
    return False


def _is_writable(path: Path) -> bool:
    folder = path.resolve().parent
    return os.access(folder, os.W_OK) and (not path.exists() or os.access(path, os.W_OK))


def _connect(path: Path, access: Access) -> sqlite3.Connection:
    if access != "read" or _is_writable(path):
        mode = "rwc" if access == "create" else "rw"
    else:
        mode = "ro" if _can_see_writes(path) else "ro&immutable=1"
    return _open(path, mode, _BUSY_SECONDS)


def _can_see_writes(path: Path) -> bool:
    """A file in WAL mode, with no log and no right to make one, can only be read as it stands."""
    if Path(f"{path.resolve()}-wal").exists():
        return True
    readable = (sqlite3.SQLITE_OK, sqlite3.SQLITE_BUSY)
    return is_on_network(path) and _probe(path, _BUSY_SECONDS) in readable


def _open(path: Path, mode: str, timeout: float) -> sqlite3.Connection:
    uri = file_uri(path.absolute(), f"mode={mode}")
    return sqlite3.connect(
        uri, timeout=timeout, isolation_level=None, check_same_thread=False, uri=True
    )


def _foreign(path: Path) -> UnusableIndexError:
    return UnusableIndexError(
        f"{path} is not a freshmap index, or its header is corrupt. It was left untouched:"
        " name another file with --index."
    )


def _read_only(path: Path) -> UnusableIndexError:
    return UnusableIndexError(
        f"{path} or its folder is read-only. Make both writable, or name another index"
        " with --index."
    )
