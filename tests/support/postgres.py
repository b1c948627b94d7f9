"""A real PostgreSQL server of the tests' own, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import lacking

# Hundreds of small indexes, each used for a moment, need no upkeep and no recovery.
_FAST = "-F -c autovacuum=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"


def find_programs():
    """Debian keeps the server's programs off the PATH."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=0
    )
    return Path(found).resolve().parent if found else None


class Cluster:
    def __init__(self, *, is_durable=False):
        if not (programs := find_programs()):
            lacking("PostgreSQL's server")
        self._programs, self._is_durable, self._schemas = programs, is_durable, itertools.count()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"postgresql://freshmap@127.0.0.1:{self.port}/postgres"
        # The server refuses to run as root.
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None

    def __enter__(self):
        self._folder = tempfile.mkdtemp(prefix="freshmap-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "freshmap", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {'' if self._is_durable else _FAST}"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-m", "immediate")

    def new_schema(self):
        """Return the address of an empty schema."""
        name = f"index_{(number := next(self._schemas))}"
        with psycopg.connect(self.address) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
            if number % 50 == 10:  # Or each look-up of a table would pass through every schema.
                connection.execute("ANALYZE pg_class, pg_namespace")
        return f"{self.address}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, *arguments, "-D", "data"],
            cwd=self._folder,
            user=self._user,
            check=True,
            stdout=subprocess.DEVNULL,
        )
