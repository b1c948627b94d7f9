"""The functions of PostgreSQL that the index uses and SQLite lacks."""

import sqlite3
from functools import lru_cache

_table = lru_cache(maxsize=16)(str.maketrans)


def add_functions(connection: sqlite3.Connection) -> None:
    connection.create_function("translate", 3, _translate, deterministic=True)


def _translate(text: str | None, old: str, new: str) -> str | None:
    return text and text.translate(_table(old, new))
