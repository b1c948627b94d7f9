"""Run a benchmark on real content management systems, each in a scratch folder.

A system's launcher takes `start DIR PORT`, which prints its address last, and `stop DIR`.
"""

import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def output(*command):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True
    ).stdout


def main(usage, systems, check):
    """Call `check(launcher, folder, url)` on each running system, and fail unless all pass."""
    if len(sys.argv) < 2:
        sys.exit(usage)
    passed = [_run(Path(sys.argv[1], system), check) for system in sys.argv[2:] or systems]
    sys.exit(not all(passed))


def _run(launcher, check):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, launcher.name)
        url = output(launcher, "start", folder, port).split()[-1]
        try:
            return check(launcher, folder, url)
        finally:
            output(launcher, "stop", folder)
