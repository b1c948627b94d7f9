"""Running a user's SQL: one read-only query, confined to the public views, on either engine."""

import pickle
import re
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from freshmap.errors import StorageError, UsageError
from freshmap.index.engine import dialect
from freshmap.index.engine.database import Database, Parameters
from freshmap.index.engine.sqlite import SqliteDatabase, explain
from freshmap.index.views import PUBLIC_VIEWS
from freshmap.records import Rows

_EMPTY = "The query is empty. Try: SELECT url, title FROM urls"
_HARMLESS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_OUR_READERS = (*PUBLIC_VIEWS, "link", "inlink", "hop")
_COMMENTS = re.compile(r"--.*|/\*[\s\S]*?\*/")
_WRITE = re.compile(
    r"\s*(?:insert|update|delete|merge|drop|create|alter|truncate|copy|set|vacuum|attach|pragma)\b",
    re.IGNORECASE,
)
_SPOOLED_IN_MEMORY = 16 * 2**20


def query(db: Database, sql: str, parameters: Parameters, limit: int | None) -> Rows:
    """Run a query to its end before any row is read: a half-read cursor would pin the log."""
    confined = (
        _on_sqlite(db, sql, parameters)
        if isinstance(db, SqliteDatabase)
        else _on_postgres(db, sql, parameters)
    )
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(SpooledTemporaryFile(_SPOOLED_IN_MEMORY))
        try:
            with confined as cursor:
                if cursor.description is None:
                    raise UsageError(_EMPTY)
                columns = _distinct([column[0] for column in cursor.description])
                _spool(cursor, spool, limit)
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


def _spool(cursor: Any, spool: IO[bytes], limit: int | None) -> None:
    left = 2**62 if limit is None else limit
    while left and (rows := cursor.fetchmany(min(left, 1000))):
        pickle.dump(rows, spool)
        left -= len(rows)
    spool.seek(0)


def _replay(spool: IO[bytes]) -> Iterator[tuple[Any, ...]]:
    with spool, suppress(EOFError):
        while True:
            yield from pickle.load(spool)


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


@contextmanager
def _on_sqlite(db: SqliteDatabase, sql: str, parameters: Parameters) -> Iterator[sqlite3.Cursor]:
    _expose_views_alone(db)
    try:
        with closing(db.execute(sql, parameters)) as cursor:
            yield cursor
    except sqlite3.Error as error:
        raise _explain_query(db, error) from None
    finally:
        db.connection.set_authorizer(None)


def _expose_views_alone(db: SqliteDatabase) -> None:
    private = {name for (name,) in db.rows("SELECT name FROM sqlite_master")} - PUBLIC_VIEWS.keys()
    db.rows("SELECT * FROM json_each('[]'), json_tree('[]'), pragma_table_info('urls')")

    def authorize(
        action: int, first: str | None, second: str | None, _: str | None, view: str | None
    ) -> int:
        # A view's tables are also reported with no column and no view, once it is flattened.
        is_public_read = first not in private or view in _OUR_READERS or not second
        is_allowed = (
            action in _HARMLESS
            or (action == sqlite3.SQLITE_READ and is_public_read)
            or (action == sqlite3.SQLITE_PRAGMA and first == "table_info")
        )
        return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY

    db.connection.set_authorizer(authorize)
    # Returning to Python now and then lets Ctrl-C end a query that would not.
    db.connection.set_progress_handler(lambda: None, 100_000)


def _explain_query(db: SqliteDatabase, error: sqlite3.Error) -> BaseException:
    message = str(error).rstrip(".")
    if message == "interrupted":
        return KeyboardInterrupt()
    if "not authorized" in message or "cannot modify" in message or "denied" in message:
        return _bad_query(None)
    fault = None if message.startswith("no such") else explain(db.location, error)
    return fault or _bad_query(message)


@contextmanager
def _on_postgres(db: Database, sql: str, parameters: Parameters) -> Iterator[Any]:
    """A cursor takes one SELECT and nothing else. Only the views are on its search path."""
    import psycopg

    from freshmap.index.engine import postgres

    assert isinstance(db, postgres.PostgresDatabase)
    bare = _COMMENTS.sub("", sql).strip("; \t\r\n")
    if not bare:
        raise UsageError(_EMPTY)
    if _WRITE.match(bare):
        raise _bad_query(None)
    text, slots = dialect.placeholders(sql) if parameters else (sql, [])
    try:
        values = postgres.bound(slots, parameters)
    except (LookupError, TypeError):
        raise _bad_query("its placeholders do not match its parameters") from None
    connection = db.connection
    with connection.transaction(force_rollback=True):
        schema = db.value("SELECT quote_ident(current_schema())")
        for view in PUBLIC_VIEWS:
            connection.execute(f"CREATE TEMP VIEW {view} AS SELECT * FROM {schema}.{view}")
        connection.execute(
            "SET LOCAL search_path = pg_temp; SET LOCAL enable_seqscan = on;"
            " SET LOCAL enable_mergejoin = on; SET LOCAL transaction_read_only = on"
        )
        try:
            with connection.cursor("query") as cursor:
                yield cursor.execute(text, values or None)
        except psycopg.Error as error:
            if isinstance(fault := postgres.explain(db.location, error), StorageError):
                raise fault from None
            is_write = error.sqlstate in ("25006", "42P11")
            raise _bad_query(
                None if is_write else error.diag.message_primary or str(error)
            ) from None


def _bad_query(message: str | None) -> UsageError:
    """Explain why a user's query failed. With no message, it tried to write."""
    relations = " and ".join(PUBLIC_VIEWS)
    if message is None:
        return UsageError(f"SQL is read-only: give one SELECT on {relations}.")
    return UsageError(
        f"The query failed: {message}. The relations are {relations};"
        " `SELECT * FROM urls LIMIT 1` shows the columns."
    )
