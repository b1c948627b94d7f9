"""Running slow jobs in the background, and caching their results.

A job runs in another process, so that it never holds the GIL against a request. It runs only
when its result is asked for and is missing or out of date, and for a bounded share of the time.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Condition, Thread
from typing import NamedTuple

from freshmap.index.engine.database import Location, Server
from freshmap.records import moment_at
from freshmap.web.queries import snapshot
from freshmap.web.queries.snapshot import Snapshot

_SHARE = 0.2
_LONGEST_KEPT = 3600  # Some of what is found depends on the time.


@dataclass(frozen=True)
class Age:
    """How current a result of background work is.

    While `pending` there is none yet. If `stale`, the index has changed since `as_of`, and a newer
    one will come. `error` says why the last try failed.
    """

    pending: bool
    as_of: datetime | None
    stale: bool
    error: str | None


def address_of(index: Location) -> str:
    """Spell an index for another process, with its password if it has one."""
    return index.dsn if isinstance(index, Server) else str(index.absolute())


class _Try(NamedTuple):
    number: int
    version: str
    at: float
    error: str | None = None


class Background:
    def __init__(
        self, job: str, index: Location, folder: Path, clock: Callable[[], float], *options: object
    ) -> None:
        self._job, self._folder, self._clock, self._options = job, folder, clock, options
        self._address = address_of(index)
        self._changed = Condition()
        self._wanted: str | None = None  # The version of the index that was last asked about.
        self._tried: _Try | None = None
        self._done: _Try | None = None
        self._waiting = 0
        self._is_closed = False
        self._process: subprocess.Popen[str] | None = None
        self._thread = Thread(target=self._work, name=f"freshmap {job}", daemon=True)
        self._thread.start()

    @contextmanager
    def latest(self, version: str, *, wait: bool) -> Iterator[tuple[Snapshot | None, Age]]:
        """Open the newest result, if there is one. With `wait`, it is no older than `version`."""
        with self._changed:
            self._wanted = None if self._is_current(self._tried, version) else version
            self._changed.notify_all()
            if wait and self._wanted:
                self._wait_for(version)
            done, error = self._done, self._tried.error if self._tried else None
            if error and not self._is_current(self._tried, version):
                error = None  # What caused it may have been mended, and another try is coming.
            opened = snapshot.reading(self._path(done.number)) if done else None
        if done is None or opened is None:
            yield None, Age(not error, None, False, error)
            return
        with closing(opened):
            yield opened, Age(False, moment_at(done.at), not self._is_current(done, version), error)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            if self._process:
                self._process.kill()
            self._changed.notify_all()
        self._thread.join()

    def _is_current(self, past: _Try | None, version: str) -> bool:
        return bool(past and past.version == version and self._clock() - past.at < _LONGEST_KEPT)

    def _wait_for(self, version: str) -> None:
        before = self._tried
        surely_later = (before.number if before else 0) + 2  # The next may have begun already.

        def is_over() -> bool:
            tried = self._tried
            if tried is None or tried is before:
                return self._is_closed
            return self._is_closed or tried.version == version or tried.number >= surely_later

        self._waiting += 1
        self._changed.notify_all()
        self._changed.wait_for(is_over)
        self._waiting -= 1

    def _work(self) -> None:
        rest = 0.0
        for number in count(1):
            with self._changed:
                self._changed.wait_for(
                    lambda: self._is_closed or (self._waiting and self._wanted), rest
                )
                self._changed.wait_for(lambda: self._is_closed or self._wanted)
                if self._is_closed or self._wanted is None:
                    return
                attempt = _Try(number, self._wanted, self._clock())
            began = time.monotonic()
            self._record(attempt._replace(error=self._run(attempt)))
            rest = (time.monotonic() - began) * (1 / _SHARE - 1)

    def _run(self, attempt: _Try) -> str | None:
        """Return why the job failed, if it did."""
        path = str(self._path(attempt.number))
        order = json.dumps([self._job, self._address, path, attempt.at, self._options])
        try:
            with self._changed:
                if self._is_closed:
                    return "The server is stopping."
                self._process = process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "freshmap.web.jobs"],
                    env=os.environ | {"TMPDIR": str(self._folder)},  # It may be killed.
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    errors="replace",
                )
        except OSError as error:
            return f"No process could be started ({error}). Free some memory, and serve again."
        said = process.communicate(order)[1].strip().rpartition("\n")[2]
        if process.returncode == 0:
            return None
        return said or "The work was cut short, perhaps for lack of memory. Serve again to retry."

    def _record(self, attempt: _Try) -> None:
        with self._changed:
            self._tried = attempt
            unused = attempt if attempt.error else self._done
            if not attempt.error:
                self._done = attempt
            if self._wanted == attempt.version:
                self._wanted = None
            self._changed.notify_all()
        if unused:
            with suppress(OSError):  # Windows keeps a file that is being read.
                self._path(unused.number).unlink()

    def _path(self, number: int) -> Path:
        return self._folder / f"{self._job}-{number}.db"


class Versions(NamedTuple):
    """What to compare. Whatever is None is left to the settings."""

    against: str | None
    old_base_url: str | None
    site: str | None


class Jobs(AbstractContextManager["Jobs"]):
    """A server's jobs, and the folder that holds their results."""

    def __init__(self, index: Location, clock: Callable[[], float], versions: Versions) -> None:
        self.versions = versions
        self._scratch = TemporaryDirectory(prefix="freshmap-", ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        self.count = Background("count", index, folder, clock)
        self.audit = Background("audit", index, folder, clock)
        self.compare = Background("compare", index, folder, clock, *versions)

    def __exit__(self, *_: object) -> None:
        for job in self.count, self.audit, self.compare:
            job.close()
        self._scratch.cleanup()
