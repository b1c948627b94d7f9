"""Measure a child process, and print tables.

A child's peak memory starts at its parent's, so a script that measures must itself stay small:
import nothing heavy, and leave large data to the children.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Cost:
    """What a process used, start-up included."""

    cpu_seconds: float  # User and system time, with that of the children it waited for.
    wall_seconds: float
    peak_bytes: float  # Resident memory of the largest process, not the sum over them.
    written_bytes: float  # That it sent to a disk. A RAM disk counts for none.


@contextmanager
def no_incident(index: Any, edit: str) -> Iterator[None]:
    """Exit if the crawls of an edit took it for a bad day, even for a moment."""
    try:
        yield
    finally:
        for alert in index.alerts():
            if alert.kind == "incident":
                sys.exit(f"{edit} was taken for an incident. {alert.message}")


def measure(command: Sequence[str | Path], folder: Path, *good_codes: int) -> tuple[Cost, str]:
    """Run `command` in `folder`, and return its cost and its output. Exit if it fails.

    The child sees neither the caller's freshmap settings nor a proxy.
    """
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("FRESHMAP_") and not name.lower().endswith("_proxy")
    }
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, env=env, stdout=stdout, stderr=stderr) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        wall_seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode not in (0, *good_codes):
            typed = shlex.join(map(str, command))
            sys.exit(f"{stderr.read()}{typed} failed with exit code {child.returncode}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        peak, written = usage.ru_maxrss * MAXRSS_BYTES, usage.ru_oublock * 512
        return Cost(cpu_seconds, wall_seconds, peak, written), stdout.read()


def least_cost(costs: Sequence[Cost]) -> Cost:
    """Take the least time, since a busy machine only ever adds to it, and the most memory."""
    return Cost(
        min(cost.cpu_seconds for cost in costs),
        min(cost.wall_seconds for cost in costs),
        max(cost.peak_bytes for cost in costs),
        max(cost.written_bytes for cost in costs),
    )


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print an aligned Markdown table: labels in the first column, figures in the others."""
    first, *others = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    for label, *figures in (header, rule, *rows):
        cells = [label.ljust(first), *map(str.rjust, figures, others)]
        print("|", " | ".join(cells), "|", flush=True)
