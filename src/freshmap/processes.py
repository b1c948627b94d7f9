"""A process pool for pure functions, in which the caller works too.

The caller is one of the workers: it does whatever no helper has begun by the time that it needs
the results. So a helper that is slow to start, or dies, costs nothing but its share. Helpers read
their work from a pipe, and end when it closes, however the caller went.
"""

import gc
import math
import os
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from queue import SimpleQueue
from threading import Event, Lock, Thread
from typing import IO, Any, Generic, TypeVar

Result = TypeVar("Result")
Call = tuple[Any, ...]

_CHUNK_CALLS = 16
_WINDOW_CALLS = 128
_WINDOW_BYTES = 8_000_000
_MOST_BY_DEFAULT = 4  # Past this, the one process that stores is the limit.
_SAMPLED_SECONDS = 0.3  # Of work done alone, which tells what a call costs.
_WORTH_STARTING_SECONDS = 5  # Of work, done or in sight. Less does not pay for a helper's start.
_WORTH_STARTING_SHARE = 0.15  # Of the time. A crawl that mostly waits needs no help.


class _Chunk:
    def __init__(self, function: Callable[..., Any], calls: Sequence[Call]) -> None:
        self.work = function, calls
        self.results: list[Any] | None = None  # Still None once returned, if its helper died.
        self.claim, self.returned = Lock(), Event()


class PendingResults(Generic[Result]):
    def __init__(self, pool: "Pool", chunks: list[_Chunk]) -> None:
        self._pool, self._chunks = pool, chunks

    def results(self) -> list[Result]:
        for chunk in reversed(self._chunks):  # Helpers work from the front.
            if chunk.claim.acquire(blocking=False):
                self._pool.do(chunk)
        for chunk in self._chunks:
            chunk.returned.wait()
            if chunk.results is None:
                self._pool.do(chunk)
        return [result for chunk in self._chunks for result in chunk.results or ()]


class Pool(AbstractContextManager["Pool"]):
    """`workers` counts the caller. With None, helpers start once there is work for them.

    `waiting` tells how many more calls are in sight.
    """

    def __init__(
        self, workers: int | None, waiting: Callable[[], float] = lambda: math.inf
    ) -> None:
        self._wanted = (workers or min(_cores(), _MOST_BY_DEFAULT)) - 1
        self._is_eager = workers is not None
        self._began, self._seconds_alone, self._calls_alone = time.monotonic(), 0.0, 0
        self._calls_in_sight = waiting
        self._offered: SimpleQueue[_Chunk | None] = SimpleQueue()
        self._helpers: list[_Helper] = []

    def __exit__(self, *_: object) -> None:
        for _thread in range(2 * len(self._helpers)):
            self._offered.put(None)
        for helper in self._helpers:
            helper.end()

    @property
    def has_helpers(self) -> bool:
        return any(helper.is_alive for helper in self._helpers)

    def start(
        self, function: Callable[..., Result], calls: Sequence[Call]
    ) -> PendingResults[Result]:
        """`function` must be importable, and its arguments and results picklable."""
        starts = range(0, len(calls), _CHUNK_CALLS)
        chunks = [_Chunk(function, calls[start : start + _CHUNK_CALLS]) for start in starts]
        if len(chunks) > 1 and not self._helpers and self._is_worth_starting():
            with suppress(OSError):
                self._helpers.extend(_Helper(self._take) for _ in range(self._wanted))
        for chunk in chunks if self.has_helpers else ():
            self._offered.put(chunk)
        return PendingResults(self, chunks)

    def map(
        self, function: Callable[..., Result], calls: Iterable[tuple[Call, int]]
    ) -> Iterator[list[tuple[Call, Result]]]:
        """Yield batches of calls with their results, in order. Each call comes with its size."""
        started: deque[tuple[list[Call], PendingResults[Result]]] = deque()
        for window in _windows(calls):
            started.append((window, self.start(function, window)))
            if len(started) > 1 or not self.has_helpers:
                window, job = started.popleft()
                yield list(zip(window, job.results(), strict=True))
        for window, job in started:
            yield list(zip(window, job.results(), strict=True))

    def do(self, chunk: _Chunk) -> None:
        began = time.thread_time()  # On a busy machine, a helper would only wait too.
        chunk.results = _run(*chunk.work)
        chunk.returned.set()
        self._seconds_alone += time.thread_time() - began
        self._calls_alone += len(chunk.results)

    def _is_worth_starting(self) -> bool:
        if self._is_eager or not self._wanted:
            return self._is_eager
        spent, elapsed = self._seconds_alone, time.monotonic() - self._began
        if spent < max(_SAMPLED_SECONDS, _WORTH_STARTING_SHARE * elapsed):
            return False
        ahead = self._calls_in_sight() * spent / self._calls_alone
        return max(spent, ahead) >= _WORTH_STARTING_SECONDS

    def _take(self) -> _Chunk | None:
        """Wait for a chunk that nobody has begun, or for the None that ends a helper's thread."""
        while True:
            chunk = self._offered.get()
            if chunk is None or chunk.claim.acquire(blocking=False):
                return chunk


class _Helper:
    """A helper process. Two threads feed it in turns, so its next chunk is always in the pipe."""

    def __init__(self, take: Callable[[], _Chunk | None]) -> None:
        import subprocess

        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            # Ctrl-C is for the caller: POSIX takes the first of these, and Windows the second.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        self._pipes: tuple[IO[bytes], IO[bytes]] = self._process.stdin, self._process.stdout
        self._writing, self._reading, self._has_greeted = Lock(), Lock(), False
        self.is_alive = True
        self._threads = [Thread(target=self._feed, args=(take,), daemon=True) for _ in range(2)]
        for thread in self._threads:
            thread.start()

    def _feed(self, take: Callable[[], _Chunk | None]) -> None:
        work, results = self._pipes
        with self._writing:
            self._has_greeted = self.is_alive = self._has_greeted or results.read(1) == b"!"
        while self.is_alive and (chunk := take()):
            try:
                with self._writing:
                    work.write(pickle.dumps(chunk.work))
                    work.flush()
                    self._reading.acquire()
                try:
                    chunk.results = pickle.load(results)
                finally:
                    self._reading.release()
            except (OSError, EOFError, pickle.PickleError):
                self.is_alive = False
            finally:
                chunk.returned.set()

    def end(self) -> None:
        self._process.kill()
        self._process.wait()
        for thread in self._threads:
            thread.join()
        for pipe in self._pipes:
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    """Run a helper process. If a call raises, the caller repeats it and gets the error itself."""
    gc.set_threshold(100_000)
    work, results = sys.stdin.buffer, sys.stdout.buffer
    results.write(b"!")
    while True:
        results.flush()
        results.write(pickle.dumps(_run(*pickle.load(work))))


def _run(function: Callable[..., Result], calls: Sequence[Call]) -> list[Result]:
    return [function(*arguments) for arguments in calls]


def _windows(calls: Iterable[tuple[Call, int]]) -> Iterator[list[Call]]:
    window, total = [], 0
    for call, size in calls:
        window.append(call)
        if (total := total + size) >= _WINDOW_BYTES or len(window) >= _WINDOW_CALLS:
            yield window
            window, total = [], 0
    if window:
        yield window


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
