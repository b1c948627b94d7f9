"""A user's own SQL: one read-only query on the public views."""

import pickle
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from freshmap.errors import StorageError, UsageError
from freshmap.index.schema import PUBLIC_VIEWS
from freshmap.index.sqlite import Database, Parameters, explain
from freshmap.records import Rows

_SPOOLED_IN_MEMORY = 16 * 2**20
_HARMLESS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


def query(db: Database, sql: str, parameters: Parameters, limit: int | None) -> Rows:
    """Run a query to its end before any row is read: a half-read cursor would pin the log."""
    _expose_views_alone(db)
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(SpooledTemporaryFile(_SPOOLED_IN_MEMORY))
        try:
            cursor = db.execute(sql, parameters)
            if cursor.description is None:
                raise UsageError("The query is empty. Try: SELECT url, title FROM urls")
            columns = _distinct([column[0] for column in cursor.description])
            _spool(cursor, spool, limit)
        except sqlite3.Error as error:
            raise _explain_query(db, error) from None
        except UnicodeEncodeError:
            raise UsageError(
                "The query is not valid text. Check the terminal's encoding."
            ) from None
        except OSError as error:
            raise StorageError(f"No room for the result: {error.strerror}. Set TMPDIR.") from None
        on_failure.pop_all()
    rows = Rows(columns, _replay(spool))
    weakref.finalize(rows, spool.close)
    return rows


def _expose_views_alone(db: Database) -> None:
    private = {name for (name,) in db.rows("SELECT name FROM sqlite_master WHERE type = 'table'")}
    db.rows("SELECT * FROM json_each('[]'), json_tree('[]'), pragma_table_info('urls')")

    def authorize(
        action: int, first: str | None, second: str | None, _: str | None, view: str | None
    ) -> int:
        # A view's tables are also reported with no column and no view, once it is flattened.
        is_public_read = first not in private or view in (*PUBLIC_VIEWS, "hop") or not second
        is_allowed = (
            action in _HARMLESS
            or (action == sqlite3.SQLITE_READ and is_public_read)
            or (action == sqlite3.SQLITE_PRAGMA and first == "table_info")
        )
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    db.connection.set_authorizer(authorize)
    # Returning to Python now and then lets Ctrl-C end a query that would not.
    db.connection.set_progress_handler(lambda: None, 100_000)


def _spool(cursor: sqlite3.Cursor, spool: IO[bytes], limit: int | None) -> None:
    left = 2**62 if limit is None else limit
    while left and (rows := cursor.fetchmany(min(left, 1000))):
        pickle.dump(rows, spool)
        left -= len(rows)
    cursor.close()
    spool.seek(0)


def _replay(spool: IO[bytes]) -> Iterator[tuple[Any, ...]]:
    with spool:
        while True:
            try:
                yield from pickle.load(spool)
            except EOFError:
                return


def _distinct(names: list[str]) -> tuple[str, ...]:
    """Number repeated names, as in a self-join, so that no column is lost in a JSON object."""
    distinct: list[str] = []
    for name in names:
        numbered, count = name, 1
        while numbered in distinct:
            count += 1
            numbered = f"{name}_{count}"
        distinct.append(numbered)
    return tuple(distinct)


def _explain_query(db: Database, error: sqlite3.Error) -> BaseException:
    message, relations = str(error).rstrip("."), " and ".join(PUBLIC_VIEWS)
    if message == "interrupted":
        return KeyboardInterrupt()
    if "not authorized" in message or "cannot modify" in message or "denied" in message:
        return UsageError(f"SQL is read-only: give one SELECT on {relations}.")
    if not message.startswith("no such") and (fault := explain(db.path, error)):
        return fault
    return UsageError(
        f"The query failed: {message}. The relations are {relations};"
        " `SELECT * FROM urls LIMIT 1` shows the columns."
    )
