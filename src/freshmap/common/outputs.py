"""Writing the files of --out: each appears whole or not at all, and none replaces the index.

`index` is where the index lies: a `Path`, or anything else for a server.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from freshmap.common.staging import put_in_place, staging_folder
from freshmap.errors import UsageError

_INDEX_SUFFIXES = ("", "-wal", "-shm", "-journal", "-lock")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise UsageError(f"A file is where the folder {path} must go. Check --out.") from None
    except OSError as error:
        raise _unwritable(path, error) from None


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    make_folder(folder)
    with ExitStack() as stack:
        try:
            stage = stack.enter_context(staging_folder(folder))
        except OSError as error:
            raise _unwritable(folder, error) from None
        yield stage


@contextmanager
def replacing(path: Path, index: object) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` once it is whole and on disk."""
    _prepare(path, index)
    with staging(path.parent) as stage:
        with (stage / "new").open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        put_in_place(stage / "new", path)


def replace(path: Path, data: bytes, index: object, stage: Path) -> None:
    """Write one of many small files, which share a staging folder and do not wait for the disk."""
    _prepare(path, index)
    (stage / "new").write_bytes(data)
    put_in_place(stage / "new", path)


def _prepare(path: Path, index: object) -> None:
    try:
        _check(path, index)
    except OSError as error:
        raise _unwritable(path, error) from None
    make_folder(path.parent)


def _check(path: Path, index: object) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        path.lstat()  # It raises for a name that is too long, which `is_dir` may not.
    if isinstance(index, Path):
        is_linked = path.exists() and index.exists() and path.samefile(index)
        ours = [os.path.realpath(index) + suffix for suffix in _INDEX_SUFFIXES]
        if os.path.realpath(path) in ours or is_linked:
            raise UsageError(f"{path} is the index's own file. Give --out another path.")
    if path.is_dir():
        raise UsageError(f"{path} is a folder, where a file must go. Check --out.")
    if (path.exists() and not path.is_file()) or path.absolute().parent == Path("/dev"):
        raise UsageError(f"{path} is not a regular file. Give --out a file, or - for stdout.")


def _unwritable(path: Path, error: OSError) -> UsageError:
    return UsageError(f"Cannot write {path}: {error.strerror}. Check --out.")
