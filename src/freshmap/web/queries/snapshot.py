"""A snapshot: a scratch SQLite file that holds the result of a background job.

One process writes it whole. After that it never changes, and any thread may read it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from freshmap.index.engine.sqlite_files import file_uri
from freshmap.index.engine.sqlite_functions import add_functions

Snapshot = sqlite3.Connection


@contextmanager
def writing(path: Path) -> Iterator[Snapshot]:
    with closing(sqlite3.connect(path)) as snapshot, snapshot:
        snapshot.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        yield snapshot


def reading(path: Path) -> Snapshot:
    uri = file_uri(path, "mode=ro&immutable=1")
    snapshot = sqlite3.connect(uri, uri=True, check_same_thread=False)
    add_functions(snapshot)
    return snapshot
