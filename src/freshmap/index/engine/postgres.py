"""A PostgreSQL index: the tables of one schema, which any number of workers share.

Write transactions take turns, by one advisory lock. So none can deadlock with another, and the
change feed's ids are committed in order: a cursor never skips a row. Those that store visits share
the lock, since they write the rows of different hosts. If two do meet, one gives way.
"""

import itertools
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import Enum
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from freshmap.errors import ConnectionLost, FreshmapError, StorageError, UnusableIndexError
from freshmap.index.engine import dialect
from freshmap.index.engine.database import (
    Access,
    Database,
    Parameters,
    Server,
    WriteConflictError,
    corrupt,
    invalid_address,
    missing,
    name_taken,
)
from freshmap.index.migrations import check_format, upgrade
from freshmap.index.schema import APPLICATION_ID, FORMAT_VERSION, TABLES
from freshmap.index.views import BLOCK_LINK_COLUMNS, PUBLIC_VIEWS

# OFFSET keeps each join a look-up for each row, which a young index's statistics would not tell.
_PRIVATE_VIEWS = {
    "link": f"""
        SELECT {BLOCK_LINK_COLUMNS} FROM page_block b,
            LATERAL (SELECT * FROM block_link WHERE block = b.block OFFSET 0) l
    """,
    "inlink": """
        SELECT coalesce(l.target, 0) AS target, b.source, l.edge, l.in_content FROM block_link l,
            LATERAL (SELECT source FROM page_block WHERE block = l.block OFFSET 0) b
        WHERE l.edge > 0
    """,
}
_INLINK_INDEX = """
    CREATE INDEX IF NOT EXISTS block_edge ON block_link (coalesce(target, 0), edge, in_content)
    WHERE edge > 0
"""
_CONNECTION_DEFAULTS = {
    "application_name": "freshmap",
    "connect_timeout": 10,
    "keepalives_idle": 30,
    "tcp_user_timeout": 60_000,
}
# A new index grows faster than its statistics, and a scan planned for an empty table would stay.
# A merge join would read every site's pages for each site. A scan that cannot be avoided then
# looks so costly that the server would compile it, and start processes to share it.
_SESSION = """
    SET enable_seqscan = off; SET enable_mergejoin = off;
    SET jit = off; SET max_parallel_workers_per_gather = 0; SET client_min_messages = error
"""
_LOCK = f"{APPLICATION_ID}, hashtext(current_schema())"
_ALONE = f"SELECT pg_advisory_xact_lock({_LOCK}); SET LOCAL lock_timeout = 0"
_BESIDE_OTHERS = f"SELECT pg_advisory_xact_lock_shared({_LOCK})"  # It waits briefly for rows too.
_LOCK_TRY_SECONDS = 0.5
_ROWS_FETCHED = 2000
_IDS_AT_ONCE = 500
_STATISTICS_SECONDS = 2
_GROWING_TABLES = "url, page, page_block, block_link, label, plan, observation, host"
_FORMAT = "freshmap_format"
# A client that has stopped, in a transaction or in the middle of a COPY, is waited for.
_EVICT = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = {APPLICATION_ID}
        AND objid = hashtext(current_schema())::oid AND datname = current_database()
        AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => ?)
"""
# Since it was last analysed. With a long menu, even a few pages have too many links for a bad plan.
_HAS_DOUBLED = """
    SELECT 1 FROM pg_class WHERE oid IN ('page'::regclass, 'block_link'::regclass)
        AND pg_relation_size(oid) / 8192 > 2 * relpages + 8
"""
_WORKERS = "SELECT count(*) FROM worker WHERE expires > extract(epoch FROM clock_timestamp())"
_RELATIONS = """
    SELECT quote_ident(relname), relkind FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'v')
"""
# The search path is fixed first, since it may hold `$user`.
_AS_OWNER = """
    SELECT set_config('search_path', quote_ident(current_schema()), TRUE),
        set_config('role', pg_get_userbyid(relowner), TRUE)
    FROM pg_class WHERE oid = 'url'::regclass
"""
_GRANTS = """
    SELECT privilege_type, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
    FROM pg_class, aclexplode(relacl) WHERE oid = 'url'::regclass
"""
# A select list of nulls, with the names and types of a view's columns.
_NULL_COLUMNS = """
    SELECT string_agg(
        concat(
            'NULL::', format_type(atttypid, atttypmod),
            ' COLLATE ' || quote_ident(collname), ' AS ', quote_ident(attname)
        ), ', ' ORDER BY attnum
    )
    FROM pg_attribute LEFT JOIN pg_collation c ON c.oid = attcollation
    WHERE attrelid = to_regclass(?)
"""


class _Numbers(Loader):
    """Sums come back as `numeric`."""

    def load(self, data: Any) -> int | float:
        text = bytes(data)
        return int(text) if text.lstrip(b"-").isdigit() else float(text)


class PostgresDatabase(Database):
    location: Server
    connection: psycopg.Connection[Any]
    is_shared = True
    longest_url = 2600  # A B-tree holds keys of up to 2,704 bytes.

    def __init__(self, server: Server) -> None:
        self.location = server
        self._cursors, self._analysed_at = itertools.count(), time.monotonic()
        self._ids: dict[str, Iterator[int]] = {}
        options: dict[str, Any] = _CONNECTION_DEFAULTS | conninfo_to_dict(server.dsn)
        options["client_encoding"] = "UTF8"
        self.connection = psycopg.connect(
            autocommit=True, cursor_factory=psycopg.RawCursor, **options
        )
        self.connection.server_cursor_factory = psycopg.RawServerCursor
        self.connection.adapters.register_loader("numeric", _Numbers)

    def prepare(self, access: Access) -> None:
        if self.connection.info.server_version < 120_000:  # For MATERIALIZED and SKIP_LOCKED.
            raise UnusableIndexError(f"{self.location} is too old. Use PostgreSQL 12 or newer.")
        self.connection.execute(_SESSION)
        if not self.format() and access == "create":
            with self.transaction():
                if not self.format():
                    self._create()
        if not (version := self.format()):
            raise missing(self.location)
        check_format(self.location, version)
        if version < FORMAT_VERSION:
            self._upgrade()

    def _upgrade(self) -> None:
        try:
            upgrade(self)
        except (errors.InsufficientPrivilege, errors.ReadOnlySqlTransaction) as error:
            raise UnusableIndexError(
                f"{self.location} needs an upgrade, which this connection may not make:"
                f" {error.diag.message_primary}. Run `freshmap status` on it once as the owner of"
                " its tables, on the primary server."
            ) from None
        except errors.DuplicateTable as error:
            raise name_taken(self.location, error.diag.message_primary or "") from None
        except errors.LockNotAvailable:
            raise StorageError(
                f"{self.location} needs an upgrade, and another program has a transaction open on"
                " it. Let that end, and run again."
            ) from None

    def format(self) -> int:
        is_there = "SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = ?"
        if not self.value(is_there, [_FORMAT]):
            return 0
        return int(self.value(f"SELECT version FROM {_FORMAT}"))

    def set_format(self, version: int) -> None:
        self.execute(f"UPDATE {_FORMAT} SET version = ?", [version])

    @contextmanager
    def altering(self) -> Iterator[None]:
        """Keep the owner, the grants and users' own views through an upgrade.

        Dropping a view would drop its grants, and fail if a user's view reads it. So each selects
        nulls while the tables change, after which it can only gain columns at its end.
        """
        if self.value(_WORKERS):
            raise StorageError(
                f"{self.location} needs an upgrade, and an older freshmap is working on it. Stop"
                " its crawls, watches and workers, and run again."
            )
        self.execute(_AS_OWNER)
        # Every later reader queues behind a lock that is waited for, so the wait is bounded.
        self.execute(f"SET LOCAL lock_timeout = '{self.patience}s'")
        self.execute("SET LOCAL enable_seqscan = on")
        for name in PUBLIC_VIEWS:
            if columns := self.value(_NULL_COLUMNS, [name]):
                self.execute(f"CREATE OR REPLACE VIEW {name} AS SELECT {columns}")
        for function in dialect.FUNCTIONS:
            self.execute(f"CREATE OR REPLACE FUNCTION {function}")
        for name, kind in self.rows(_RELATIONS):
            if kind == "v" and name in _PRIVATE_VIEWS:
                self.execute(f"DROP VIEW {name}")
        old_relations = set(self.rows(_RELATIONS))
        yield
        self._create_views("CREATE OR REPLACE")
        for name, _ in set(self.rows(_RELATIONS)) - old_relations:
            for privilege, role in self.rows(_GRANTS):
                self.execute(f"GRANT {privilege} ON {name} TO {role}")
        # New tables and indexes have no statistics, and a large index would not grow into any.
        self.execute(f"ANALYZE {_GROWING_TABLES}")

    def _create_views(self, command: str) -> None:
        self.build_inlinks()
        for name, sql in (_PRIVATE_VIEWS | PUBLIC_VIEWS).items():
            self.execute(f"{command} VIEW {name} AS {sql}")

    def build_inlinks(self) -> None:
        self.execute(_INLINK_INDEX)

    def new_ids(self, table: str) -> Iterator[int]:
        """They come from the table's sequence, and what one transaction leaves the next uses."""
        if table not in self._ids:
            sql = "SELECT nextval(pg_get_serial_sequence(?, 'id')) FROM generate_series(1, ?)"
            batches = (self.rows(sql, (table, _IDS_AT_ONCE)) for _ in itertools.count())
            self._ids[table] = (number for batch in batches for (number,) in batch)
        return self._ids[table]

    def alter(self, sql: str) -> None:
        self.execute(dialect.schema(sql) if sql.split()[0] in ("CREATE", "ALTER") else sql)

    def _create(self) -> None:
        if self.value("SELECT getdatabaseencoding()") not in ("UTF8", "SQL_ASCII"):
            raise UnusableIndexError(f"{self.location} is not in UTF-8. Use: createdb -E UTF8 NAME")
        try:
            functions = "".join(f"CREATE FUNCTION {function};" for function in dialect.FUNCTIONS)
            self.connection.execute(functions + dialect.schema(TABLES))
            self._create_views("CREATE")
        except (errors.DuplicateTable, errors.DuplicateFunction) as error:
            raise UnusableIndexError(
                f"{self.location} is not a freshmap index, and {error.diag.message_primary}. It was"
                " left untouched: use another database, or add ?options=-csearch_path%3DSCHEMA"
            ) from None
        self.execute(f"CREATE TABLE {_FORMAT} AS SELECT {FORMAT_VERSION} AS version")

    def execute(self, sql: str, parameters: Parameters = ()) -> psycopg.Cursor[Any]:
        text, slots = dialect.statement(sql)
        return self.connection.execute(text, bound(slots, parameters))

    def execute_many(self, sql: str, rows: Iterable[Parameters]) -> None:
        """The statements are pipelined, so a batch costs one round trip."""
        text, slots = dialect.statement(sql)
        rest = iter(rows)
        while batch := [bound(slots, row) for row in itertools.islice(rest, _ROWS_FETCHED)]:
            self.connection.cursor().executemany(text, batch)

    def stream(self, sql: str, parameters: Parameters = ()) -> Iterator[Any]:
        text, slots = dialect.statement(sql)
        name, outlasts = f"rows_{next(self._cursors)}", not self._in_transaction
        with self.connection.cursor(name, withhold=outlasts) as cursor:
            cursor.execute(text, bound(slots, parameters))
            while rows := cursor.fetchmany(_ROWS_FETCHED):
                yield from rows

    copy_of = stream  # Outside a transaction, the server keeps a copy of the result.

    def insert_flat(self, table: str, width: int, values: list[Any]) -> None:
        if not values:
            return
        if any(isinstance(value, str) for value in values[:width]):
            values = list(map(_plain, values))
        with self.connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for start in range(0, len(values), width):
                copy.write_row(values[start : start + width])

    @property
    def is_connected(self) -> bool:
        return not self.connection.closed

    @property
    def _in_transaction(self) -> bool:
        return self.connection.pgconn.transaction_status != pq.TransactionStatus.IDLE

    @contextmanager
    def transaction(self, *, writes: bool = True) -> Iterator[None]:
        if self._in_transaction:
            yield
        elif writes:
            with self._writing(_ALONE):
                yield
        else:
            with self._all_or_nothing():
                self.connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield

    @contextmanager
    def transaction_beside_others(self) -> Iterator[None]:
        try:
            with self._writing(_BESIDE_OTHERS):
                yield
        except (errors.UniqueViolation, errors.LockNotAvailable, errors.DeadlockDetected) as error:
            raise WriteConflictError from error

    @contextmanager
    def _writing(self, lock: str) -> Iterator[None]:
        with self._all_or_nothing():
            self._begin_write(lock)
            yield
            if time.monotonic() - self._analysed_at > _STATISTICS_SECONDS:
                self._analyze_if_grown()

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        try:
            yield
            self.connection.execute("COMMIT")
        except BaseException:
            with suppress(psycopg.Error):  # The server rolls back for a connection that is lost.
                self.connection.execute("ROLLBACK")
            raise

    def _begin_write(self, lock: str) -> None:
        while True:
            try:
                self.connection.execute(
                    "BEGIN ISOLATION LEVEL READ COMMITTED;"
                    f" SET LOCAL lock_timeout = '{_LOCK_TRY_SECONDS}s'; {lock}"
                )
                return
            except errors.LockNotAvailable:
                self.connection.execute("ROLLBACK")
            self.evict_silent()
            if self.while_waiting:
                self.while_waiting()

    def evict_silent(self) -> None:
        with suppress(errors.InsufficientPrivilege):
            self.execute(_EVICT, [self.patience])

    def _analyze_if_grown(self) -> None:
        """Autovacuum comes once a minute, in which a new index grows a hundredfold."""
        if self.value(_HAS_DOUBLED):
            self.execute(f"ANALYZE (SKIP_LOCKED) {_GROWING_TABLES}")
        self._analysed_at = time.monotonic()


def bound(slots: list[dialect.Slot], parameters: Any) -> list[object]:
    return [
        parameters[key] is None if is_null_test else _plain(parameters[key])
        for key, is_null_test in slots
    ]


def _plain(value: object) -> object:
    if type(value) is str:  # PostgreSQL's text cannot hold a NUL.
        return value.replace("\0", "\ufffd") if "\0" in value else value
    return value.value if isinstance(value, Enum) else value


@contextmanager
def connected(server: Server, access: Access) -> Iterator[PostgresDatabase]:
    with explained(server), closing(PostgresDatabase(server)) as database:
        database.prepare(access)
        yield database


def exists(server: Server) -> bool:
    with explained(server), closing(PostgresDatabase(server)) as database:
        return bool(database.format())


@contextmanager
def explained(server: Server) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        if (explanation := explain(server, error)) is None:
            raise
        raise explanation from None


def explain(server: Server, error: psycopg.Error) -> FreshmapError | None:
    """Turn the failures that are the server's or the address's, and not ours, into clear errors."""
    state, words = error.sqlstate or "", " ".join(str(error).split()).rstrip(".")
    if not state and isinstance(error, psycopg.ProgrammingError):  # Its words may quote a password.
        return invalid_address()
    if not state and any(
        x in words for x in ("does not exist", "authentication", "password", "pg_hba")
    ):
        return UnusableIndexError(f"Cannot open {server}: {words}. Check --index.")
    if state.startswith(("08", "57P", "25P03", "25P04")) or (
        not state and isinstance(error, psycopg.OperationalError | psycopg.InterfaceError)
    ):
        return ConnectionLost(
            f"Cannot reach {server}: {words.partition(' Is the server')[0]}. All that was stored is"
            " kept: check the server, and run again."
        )
    if state in ("42501", "25006", "3F000"):
        return UnusableIndexError(
            f"{server} does not allow this: {words}. Check the user's rights."
        )
    if state in ("42P01", "XX001", "XX002"):
        return corrupt(server)
    if state.startswith(("40", "53", "54", "55P03", "57", "58")):
        return StorageError(f"{server} failed: {words}. All that was stored is kept.")
    return None
