"""The side file that holds the search index.

It is always SQLite, whatever holds the index. Nothing in it is original, so whatever is wrong
with it is cured by starting again.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from freshmap.errors import StorageError
from freshmap.index.engine.database import Location, Parameters
from freshmap.index.engine.sqlite_files import file_uri, journal_mode
from freshmap.index.schema import APPLICATION_ID as INDEX_ID

_APPLICATION_ID = 0x46524D53  # "FRMS"
_SCHEMA = (
    # The columns from `shard` on are null until the page is indexed. `links` is a hash of the
    # text of the links to it, as they were then.
    "CREATE TABLE page (id INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, language TEXT NOT NULL,"
    " shard INTEGER, place INTEGER, size INTEGER, links INTEGER)",
    "CREATE TABLE text (page INTEGER PRIMARY KEY, packed BLOB NOT NULL)",
    "CREATE TABLE unindexed (page INTEGER PRIMARY KEY)",
    # Links lead to hashes of URLs, since the index gives the ids of swept URLs to others.
    "CREATE TABLE address (page INTEGER, hash INTEGER, PRIMARY KEY (page, hash)) WITHOUT ROWID",
    "CREATE INDEX address_hash ON address (hash)",
    "CREATE TABLE anchor (source INTEGER NOT NULL, hash INTEGER NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX anchor_source ON anchor (source)",
    "CREATE INDEX anchor_hash ON anchor (hash)",
    # See index.documents.left_out.
    "CREATE TABLE compared (pair TEXT PRIMARY KEY, is_alike INTEGER NOT NULL) WITHOUT ROWID",
    # See search.store.shards for the rest.
    "CREATE TABLE shard (id INTEGER PRIMARY KEY AUTOINCREMENT, size INTEGER NOT NULL,"
    " pages INTEGER NOT NULL, slots BLOB NOT NULL, passages BLOB NOT NULL, checksum INTEGER)",
    "CREATE TABLE posting (shard INTEGER NOT NULL, key TEXT NOT NULL, positions BLOB NOT NULL)",
    "CREATE INDEX posting_key ON posting (shard, key)",
    "CREATE TABLE snapshot (version TEXT, languages TEXT NOT NULL, pages BLOB NOT NULL)",
)
_SCRATCH = (
    "CREATE TEMP TABLE current"
    " (id INTEGER PRIMARY KEY, url, site, version, aliases, rank, fresh_at, is_document, stamp)"
)


class DamagedCacheError(StorageError):
    """The file is corrupt, foreign or of another version."""


def cache_path(index: Location) -> Path:
    """Return the cache's path: beside a SQLite index, else in the user's cache folder."""
    if isinstance(index, Path):
        return Path(f"{index.resolve()}-search")
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "freshmap")  # noqa: PTH111
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder / f"{crc32(str(index).encode()):08x}-search"


class Cache:
    """A connection to the cache. A file of another `version` is damaged; `afresh` discards it."""

    def __init__(self, index: Location, version: str, *, afresh: bool = False) -> None:
        self._path = path = cache_path(index)
        is_kept = _ensure_writable(path, index, afresh=afresh)
        with self._translating_errors():
            # A database with no name is a private file, which goes when it is closed.
            name = path if is_kept else ""
            self.connection = sqlite3.connect(
                name, timeout=0.2, isolation_level=None, check_same_thread=False
            )
        try:
            if not is_kept and not afresh:
                self._start_from(path)
            self._prepare(crc32(repr((_SCHEMA, version)).encode()) >> 1)
        except BaseException:
            self.close()
            raise

    def _start_from(self, path: Path) -> None:
        """Copy a read-only cache into the private one, so that less must be indexed."""
        uri = file_uri(path, "mode=ro" if Path(f"{path}-wal").exists() else "mode=ro&immutable=1")
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as kept:
            kept.backup(self.connection)

    def _prepare(self, version: int) -> None:
        marks = (
            "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)"
            " FROM pragma_application_id, pragma_user_version"
        )
        blank = [(0, 0, False)]
        if self.rows(marks) == blank:
            self.rows("PRAGMA page_size = 16384")  # Positions are long, and are read whole.
            self.rows(f"PRAGMA journal_mode = {journal_mode(self._path)}")
            with self.transaction():
                if self.rows(marks) == blank:  # Another search may have come first.
                    self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self.rows(f"PRAGMA user_version = {version}")
                    for statement in _SCHEMA:
                        self.rows(statement)
        if self.rows(marks) != [(_APPLICATION_ID, version, True)]:
            raise self.damaged()
        for statement in ("PRAGMA synchronous = NORMAL", _SCRATCH):
            self.rows(statement)

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """Run a statement, waiting while another search holds the lock to update the cache."""
        with self._translating_errors():
            while True:
                try:
                    return self.connection.execute(sql, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
                    if not is_busy or (self.connection.in_transaction and sql != "COMMIT"):
                        raise
                time.sleep(0.05)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        with self._translating_errors():
            self.connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        """Commit all or nothing. Writing to a temporary table counts as reading."""
        self.rows("BEGIN IMMEDIATE" if writes else "BEGIN")
        try:
            yield
            self.rows("COMMIT")
        except BaseException:
            self.connection.rollback()
            raise

    def damaged(self) -> DamagedCacheError:
        return DamagedCacheError(f"{self._path} is damaged. Delete it: it is only a cache.")

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
                message = f"The disk is too full for {self._path}. Free some space, and run again."
                raise StorageError(message) from error
            raise self.damaged() from error


def _ensure_writable(path: Path, index: Location, *, afresh: bool) -> bool:
    """Create the file with the index's permissions, and return whether it can be written."""
    try:
        if not os.access(path.parent, os.W_OK) or _is_an_index(path):
            return False
        if afresh:
            for suffix in ("-wal", "-shm", "-journal", ""):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
        with suppress(FileExistsError):
            shared = index.stat().st_mode & 0o666 if isinstance(index, Path) else 0
            path.touch(shared | 0o600, exist_ok=False)
    except OSError:
        return False
    return path.is_file() and os.access(path, os.R_OK | os.W_OK)


def _is_an_index(path: Path) -> bool:
    """Tell whether the file is an index named like a cache, which must not be discarded."""
    uri = file_uri(path, "mode=ro&immutable=1")
    with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as probe:
        return bool(probe.execute("PRAGMA application_id").fetchone()[0] == INDEX_ID)
    return False
