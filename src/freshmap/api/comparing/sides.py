"""Telling what each side of a comparison is: an index, a folder, a URL or a list."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from freshmap import urls
from freshmap.api.handle import Handle
from freshmap.errors import UsageError
from freshmap.index.engine import connect
from freshmap.index.engine.database import Location

_LISTS = (".xml", ".xml.gz", ".txt", ".csv")
_INDEXES = (".db", ".sqlite", ".sqlite3")


@dataclass(frozen=True)
class IndexSide:
    location: Location


@dataclass(frozen=True)
class FolderSide:
    path: Path


@dataclass(frozen=True)
class UrlSide:
    url: str  # It may hold a user name and password.


@dataclass(frozen=True)
class ListSide:
    source: str | Sequence[str]  # A file, a sitemap's URL, or the URLs themselves.


Given = str | os.PathLike[str] | Handle | Iterable[str]
Side = IndexSide | FolderSide | UrlSide | ListSide


def side_of(given: Given) -> Side:
    """Raise UsageError for a side that is mistyped, so that the other is not crawled in vain."""
    if isinstance(given, Handle):
        return IndexSide(given.path)
    if not isinstance(given, str | os.PathLike):
        return ListSide(list(given))
    typed = os.fspath(given)
    if typed.lower().startswith(("postgresql://", "postgres://")):
        return IndexSide(connect.locate(typed))
    if "://" not in typed and (side := _local_side(typed)):
        return side
    url = urls.from_argument(typed)
    return ListSide(url) if typed.lower().endswith(_LISTS) else UrlSide(url)


def _local_side(typed: str) -> Side | None:
    # Unlike Path, os.path never raises on a name that is too long or has an unknown ~user.
    path = os.path.expanduser(typed)  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112
        return FolderSide(Path(path))
    if path.lower().endswith(_INDEXES) or _is_sqlite(path):
        return IndexSide(Path(path))
    if path == "-" or os.path.exists(path):  # noqa: PTH110
        return ListSide(path)
    if path.lower().endswith(_LISTS):
        raise UsageError(
            f"There is no file {typed}. Give --against an index, a folder, a URL or a list."
        )
    return None


def _is_sqlite(path: str) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 (a pipe can be read only once)
        return False
    with Path(path).open("rb") as file:
        return file.read(15) == b"SQLite format 3"
