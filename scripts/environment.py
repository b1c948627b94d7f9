"""The checkout's own virtual environment, made on first use."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")


def prepare(*, with_tools: bool) -> None:
    """Install freshmap at the pinned versions, unless that is already done."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything checks the version)
        sys.exit("freshmap needs Python 3.11 or newer. Run this with a newer Python.")
    recipe = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    digest = hashlib.sha256(b"".join([*recipe, bytes(ROOT)])).hexdigest()[:16]
    stamps = [VENV / f"{kind}-{digest}" for kind in ("tools", "product")]
    if stamps[0].exists() or (stamps[1].exists() and not with_tools):
        return
    print(f"Setting up {VENV} (only this once)...", file=sys.stderr)
    target = ".[dev]" if with_tools else "."
    python = str(PROGRAMS / "python")
    install = [python, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile"]
    if uv := os.environ.get("UV"):  # Only on request, as it does not read pip's settings.
        install = [uv, "pip", "install", "--python", python]
    for command in (
        [sys.executable, "-m", "venv", "--clear", str(VENV)],
        [*install, "--quiet", "-c", "constraints.txt", "--editable", target],
    ):
        if subprocess.call(command, cwd=ROOT, stdout=sys.stderr):
            sys.exit("Setting up failed, for the reason above. On Debian, install python3-venv.")
    # Python may have been told not to keep bytecode. pip would compile on one core, the libraries'
    # own tests too, and nothing of an editable install.
    compile_all = [python, "-W", "ignore", "-m", "compileall", "-qq", "-j0"]
    subprocess.call([*compile_all, "-x", r"[/\\]tests[/\\]", VENV.name, "src"], cwd=ROOT)
    stamps[0 if with_tools else 1].touch()


def become(program: str, *arguments: str) -> None:
    """Hand this process over to one of the environment's programs, signals and all."""
    command = [str(PROGRAMS / program), *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    prepare(with_tools=True)
