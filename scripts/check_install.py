"""Install freshmap as a user would, outside the checkout, and use it.

Usage: check_install.py wheel|git [PYTHON]
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def install(source: str, python: str) -> Path:
    """Return the programs of a new environment that holds freshmap and its dependencies alone."""
    if source == "wheel":
        subprocess.check_call([*PIP, "wheel", "--no-deps", ROOT])
        [target] = map(str, Path().glob("*.whl"))
    else:
        target = f"git+{ROOT.as_uri()}"
    programs = Path("env", "Scripts" if os.name == "nt" else "bin").resolve()
    if python == sys.executable:
        subprocess.check_call([python, "-m", "venv", "--without-pip", "env"])
        pip = [*PIP, "--python", "env", "install", "--constraint", ROOT / "constraints.txt"]
    else:  # Our pip may not run on it, and the pinned versions may have no wheels for it.
        subprocess.check_call([python, "-m", "venv", "env"])
        pip = [programs / "python", *PIP[1:], "install"]
    subprocess.check_call([*pip, "--no-compile", target])
    return programs


def check_files() -> None:
    [marker] = Path("env").resolve().glob("[Ll]ib/**/site-packages/freshmap/py.typed")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src" / "freshmap", text=True)
    absent = [name for name in tracked.splitlines() if not (marker.parent / name).exists()]
    assert not absent, f"Not installed: {absent}"


def check_use(freshmap: Path) -> None:
    def run(*arguments: str) -> str:
        return subprocess.check_output([freshmap, *arguments], text=True)

    assert "/guides/oolong" in run("demo"), "The demo's crawl over HTTP missed its broken link"
    assert "--max-pages" in run("completion", "bash")
    Path("site").mkdir()
    Path("site", "index.html").write_text('<title>Home</title><a href="gone">A link</a>')
    summary = json.loads(run("crawl", "site", "--base-url", "https://a.test/", "--format", "json"))
    assert (summary["ok"], summary["broken"]) == (1, 1), summary
    for name, start in ("audit.html", b"<!doctype html>"), ("audit.xlsx", b"PK"):
        run("audit", "--out", name, "--fail-on", "never")
        assert Path(name).read_bytes().startswith(start), name
    with subprocess.Popen([freshmap, "serve"], stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            with build_opener(ProxyHandler({})).open(url, timeout=60) as page:
                assert b"app.js" in page.read(), "The web view is missing"
        finally:
            server.terminate()


def main() -> None:
    if sys.argv[1:2] not in (["wheel"], ["git"]) or sys.argv[3:]:
        sys.exit(__doc__)
    if not (found := shutil.which(sys.argv[2] if sys.argv[2:] else sys.executable)):
        sys.exit(f"There is no Python at {sys.argv[2]}.")
    python = str(Path(found).absolute())
    for name in list(os.environ):
        if name.startswith("FRESHMAP_") or name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
            del os.environ[name]
    with TemporaryDirectory() as folder, chdir(folder):
        programs = install(sys.argv[1], python)
        check_files()
        os.environ["PYTHONWARNINGS"] = "error::DeprecationWarning"
        check_use(programs / "freshmap")
    version = subprocess.check_output([python, "--version"], text=True).strip()
    print(f"Installed from {sys.argv[1]} on {version}, freshmap works.")


if __name__ == "__main__":
    main()
