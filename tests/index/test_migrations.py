"""Upgrading an older index: whole or not at all, and with everything around it left working."""

import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Barrier

import psycopg
import pytest

import freshmap
from freshmap.errors import StorageError, UnusableIndexError
from freshmap.index import migrations
from freshmap.index.engine import connect as engines
from freshmap.index.engine import postgres, sqlite
from freshmap.index.engine.database import Database
from freshmap.index.schema import FORMAT_VERSION, MIGRATIONS, OLDEST_FORMAT
from tests.index.test_formats import RELEASED, assert_whole, restore

SQLITE_SCHEMA = [
    "SELECT user_version FROM pragma_user_version",
    """SELECT t.name, t.sql LIKE '%WITHOUT ROWID', t.sql LIKE '%AUTOINCREMENT%', c.*
    FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY 1, c.cid""",
    "SELECT name, tbl_name, sql FROM sqlite_master WHERE type != 'table' ORDER BY 1",
]
POSTGRES_SCHEMA = [
    "SELECT version FROM freshmap_format",
    """SELECT table_name, column_name, data_type, collation_name, is_nullable, column_default,
        is_identity
    FROM information_schema.columns WHERE table_schema = current_schema()
    ORDER BY table_name, ordinal_position""",
    """SELECT replace(indexdef, schemaname, '') FROM pg_indexes WHERE schemaname = current_schema()
    ORDER BY indexname""",
    "SELECT viewname, definition FROM pg_views WHERE schemaname = current_schema() ORDER BY 1",
    """SELECT oid::regprocedure::text, prosrc FROM pg_proc
    WHERE pronamespace = current_schema()::regnamespace ORDER BY 1""",
]
# After the real steps, it writes more than a cache holds, so that the disk has unfinished work.
KILLED_MIDWAY = """
import os, signal, sys, freshmap
from freshmap.index.schema import MIGRATIONS

MIGRATIONS[max(MIGRATIONS)] += [
    "DELETE FROM block_link",
    lambda db: db.execute("UPDATE url SET error = ?", [os.urandom(300_000).hex()]),
    lambda db: os.kill(os.getpid(), signal.SIGKILL),
]
freshmap.open(sys.argv[1]).status()
"""


def run_sql(location, *statements):
    """Use an index as another program does, with no upgrade. Return the rows of each statement."""
    connect = sqlite3.connect if isinstance(location, Path) else psycopg.connect
    with closing(connect(location)) as connection, connection:
        cursors = map(connection.execute, statements)
        return [cursor.fetchall() if cursor.description else None for cursor in cursors]


def schema(location):
    return run_sql(location, *(SQLITE_SCHEMA if isinstance(location, Path) else POSTGRES_SCHEMA))


def format_of(location):
    return schema(location)[0][0][0]


@pytest.fixture
def held(location):
    """Put an index of the oldest format at the location, and give what it holds."""
    return restore(OLDEST_FORMAT, location)


@pytest.fixture
def add_migration(monkeypatch):
    def add(*steps):
        monkeypatch.setitem(MIGRATIONS, FORMAT_VERSION + 1, list(steps))
        for module in (migrations, sqlite, postgres):
            monkeypatch.setattr(module, "FORMAT_VERSION", FORMAT_VERSION + 1)

    return add


@pytest.fixture
def reader(location):
    """The name of a PostgreSQL role that may read every table and view of the index."""
    [[(name,)]] = run_sql(location, "SELECT current_schema()")
    run_sql(
        location,
        f"CREATE ROLE {name}_reader LOGIN",
        f"GRANT USAGE ON SCHEMA {name} TO {name}_reader",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA {name} TO {name}_reader",
    )
    return f"{name}_reader"


def test_every_format_has_its_migration():
    assert list(MIGRATIONS) == list(range(OLDEST_FORMAT + 1, FORMAT_VERSION + 1))


@pytest.mark.parametrize("version", RELEASED)
def test_an_upgraded_index_has_the_schema_of_a_new_one(version, location, engine, request):
    restore(version, location)
    freshmap.open(location).status()
    new = Path("new.db") if engine == "sqlite" else request.getfixturevalue("cluster").new_schema()
    with engines.connected(engines.locate(str(new)), "create"):
        pass
    assert schema(location) == schema(new)


def test_a_migration_may_change_what_the_views_read_and_run_python(held, location, add_migration):
    add_migration(
        "CREATE TABLE note (id INTEGER PRIMARY KEY, text TEXT, weight REAL, packed BLOB)",
        "INSERT INTO note (id, text) SELECT url, h1 FROM page",
        "ALTER TABLE page DROP COLUMN h1",
        "ALTER TABLE page ADD COLUMN h1 TEXT",
        lambda db: db.execute_many(
            "UPDATE page SET h1 = ?2 WHERE url = ?1", db.rows("SELECT id, text FROM note")
        ),
    )
    assert_whole(location, held)
    assert run_sql(location, "SELECT h1 FROM urls WHERE h1 IS NOT NULL") == [[("Tea",)]]
    assert format_of(location) == FORMAT_VERSION + 1


def test_a_users_views_stay_and_a_table_in_the_way_is_named(held, location, engine):
    taken = "edge" if engine == "sqlite" else "page_block"
    run_sql(
        location,
        'CREATE VIEW "my links" AS SELECT source FROM links',
        f"CREATE TABLE {taken} AS SELECT source, target FROM links",
    )
    with pytest.raises(UnusableIndexError, match=f"{taken}.* rename that"):
        freshmap.open(location).status()
    run_sql(location, f"DROP TABLE {taken}")
    assert_whole(location, held)
    assert run_sql(location, 'SELECT count(*) FROM "my links"') == [[(len(held["links"]),)]]


def test_a_kill_in_the_middle_loses_nothing(held, location):
    before = schema(location)
    killed = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, location], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert schema(location) == before
    assert_whole(location, held)
    assert format_of(location) == FORMAT_VERSION


def test_of_two_that_find_an_old_index_one_upgrades_it(held, location, monkeypatch):
    both_found_it_old = Barrier(2)

    def upgrade(db):
        both_found_it_old.wait(30)
        migrations.upgrade(db)

    for module in (sqlite, postgres):
        monkeypatch.setattr(module, "upgrade", upgrade)
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: freshmap.open(location).status().ok, range(2))
    assert first == second == held["status"][0]["ok"]
    assert_whole(location, held)


@pytest.mark.sqlite
def test_a_read_only_file_is_read_and_left_as_it_is(held, location, cli, monkeypatch):
    monkeypatch.setattr(sqlite, "_is_writable", lambda path: path.name != location.name)
    before = location.read_bytes()
    assert_whole(location, held)
    assert "Tea" in cli("sql", "SELECT h1 FROM urls").out
    assert freshmap.copy(location, "copy.db").urls == len(held["urls"])
    assert location.read_bytes() == before


@pytest.mark.sqlite
def test_a_file_is_not_upgraded_under_an_older_crawl(held, location):
    with closing(sqlite3.connect(f"{location}-lock")) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        assert_whole(location, held)
        with pytest.raises(StorageError, match="older freshmap is crawling"):
            sqlite.SqliteDatabase(location, "write")
    assert format_of(location) == OLDEST_FORMAT
    with sqlite.crawling(location, "write") as db:
        assert db.format() == FORMAT_VERSION


@pytest.mark.postgresql
def test_a_server_is_not_upgraded_under_older_workers(held, location, cli):
    run_sql(location, "INSERT INTO worker (expires, stages, is_leader) VALUES (9e9, '', FALSE)")
    assert "Stop its crawls, watches and workers" in cli("status").err
    assert format_of(location) == OLDEST_FORMAT
    run_sql(location, "UPDATE worker SET expires = 0")
    assert_whole(location, held)


@pytest.mark.postgresql
def test_an_open_transaction_is_not_waited_for_without_end(held, location, cli, monkeypatch):
    monkeypatch.setattr(Database, "patience", 0.05)
    with psycopg.connect(location) as dashboard:
        dashboard.execute("SELECT * FROM urls")
        assert "has a transaction open" in cli("status").err
    assert_whole(location, held)


@pytest.mark.postgresql
def test_a_reading_role_asks_for_the_owner_and_keeps_its_rights(
    held, reader, location, cli, add_migration
):
    add_migration("CREATE TABLE note (text TEXT)")
    run_sql(location, "CREATE VIEW mine AS SELECT h1 FROM urls WHERE h1 IS NOT NULL")
    as_reader = location.replace("freshmap@", f"{reader}@")
    refused = cli("status", "--index", as_reader)
    assert refused.code == 2
    assert "as the owner of its tables" in refused.err

    assert cli("status").code == 0
    assert_whole(as_reader, held)
    assert run_sql(as_reader, "SELECT count(*) FROM links", "SELECT * FROM note") == [
        [(len(held["links"]),)],
        [],
    ]
    assert run_sql(location, "SELECT * FROM mine") == [[("Tea",)]]


@pytest.mark.postgresql
def test_an_administrators_upgrade_leaves_new_tables_to_the_owner(cluster, location, add_migration):
    name = location.rpartition("%3D")[2]
    run_sql(location, f"CREATE ROLE {name} LOGIN", f"ALTER SCHEMA {name} OWNER TO {name}")
    restore(OLDEST_FORMAT, as_owner := cluster.address.replace("freshmap@", f"{name}@"))
    add_migration("CREATE TABLE note (text TEXT)")
    freshmap.open(location).status()
    assert run_sql(as_owner, "INSERT INTO note VALUES ('mine') RETURNING text") == [[("mine",)]]
