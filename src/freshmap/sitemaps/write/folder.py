"""Replacing the sitemap files in a folder that is being served.

- Nothing is touched until every new file is whole and on disk.
- Parts move in before the entry point that names them, and stale ones go after it.
- A part says in its first lines that it is ours, and which. No other is replaced or removed.
- A file whose bytes would not change is left alone, so its date stays true.
"""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from freshmap.common.staging import put_in_place, staging_folder
from freshmap.errors import UsageError

ENTRY_POINT = "sitemap.xml"
_PART = re.compile(r"sitemap-([1-9][0-9]*)\.xml(?:\.gz)?")
_HEAD_BYTES = 200


def signature(number: int) -> str:
    return f"<!-- Written by freshmap: part {number} -->"


class Folder:
    def __init__(self, path: Path, stage: Path) -> None:
        self._path, self._stage = path, stage

    def free_names(self, suffix: str) -> Iterator[tuple[int, str]]:
        """Yield the numbers and names that parts may take."""
        for number in count(1):
            path = self._path / f"sitemap-{number}{suffix}"
            if not path.exists() or _is_our_part(path):
                yield number, path.name

    def stage(self, name: str, data: bytes) -> None:
        with (self._stage / name).open("wb") as file:
            file.write(gzip.compress(data, 6, mtime=0) if name.endswith(".gz") else data)
            file.flush()
            os.fsync(file.fileno())

    def make_entry_point(self, name: str) -> None:
        (self._stage / name).replace(self._stage / ENTRY_POINT)

    def commit(self, parts: Sequence[str]) -> bool:
        """Put the staged files in place. Return whether the folder changed."""
        replaced = [self._replace(name) for name in (*parts, ENTRY_POINT)]
        others = (path for path in self._path.glob("sitemap-*") if path.name not in parts)
        stale = list(filter(_is_our_part, others))
        for path in stale:
            path.unlink()
        return any(replaced) or bool(stale)

    def _replace(self, name: str) -> bool:
        new, old = self._stage / name, self._path / name
        data = new.read_bytes()
        if old.is_file() and old.stat().st_size == len(data) and old.read_bytes() == data:
            return False
        put_in_place(new, old)
        return True


@contextmanager
def open_folder(path: Path) -> Iterator[Folder]:
    """Make a folder ready for one writer at a time."""
    if (path / ENTRY_POINT).is_dir():
        raise UsageError(f"{path / ENTRY_POINT} is a folder. Remove it, or give another --out.")
    if path.is_file() or (path.name.lower().endswith((".xml", ".xml.gz")) and not path.exists()):
        raise UsageError(f"{path} names a file. Give --out the folder to write {ENTRY_POINT} in.")
    with ExitStack() as stack:
        try:
            path.mkdir(parents=True, exist_ok=True)
            _lock(path, stack)
            stage = stack.enter_context(staging_folder(path))
        except OSError as error:
            raise UsageError(f"Cannot write in {path}: {error.strerror}. Check --out.") from None
        yield Folder(path, stage)


def count_entries(folder: Path) -> dict[str, int]:
    """Count the URLs in the entry point and in each of our parts. One bad file gives none."""
    counts = {}
    try:
        for path in folder / ENTRY_POINT, *filter(_is_our_part, sorted(folder.glob("sitemap-*"))):
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                counts[path.name] = sum(line.count(b"<url>") for line in file)
    except (OSError, EOFError, zlib.error):
        return {}
    return counts


def _lock(folder: Path, stack: ExitStack) -> None:
    if sys.platform != "win32":
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, handle)
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(handle, fcntl.LOCK_EX)


def _is_our_part(path: Path) -> bool:
    if not (named := _PART.fullmatch(path.name)):
        return False
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return signature(int(named[1])).encode() in file.read(_HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return False
