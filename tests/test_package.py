"""The package as a whole: its exports, what it imports, and its extras."""

import ast
import importlib
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import freshmap
from freshmap.errors import missing_extra

PACKAGE = Path(freshmap.__file__).parent
PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"].keys() - {"dev"}

UNIX_ONLY = ["fcntl", "grp", "pty", "pwd", "resource", "syslog", "termios", "tty"]
UNIX_CALLS = ["fork", "geteuid", "getuid", "killpg", "nice", "sched_getaffinity", "setsid"]
UNIX_SIGNALS = ["SIGALRM", "SIGCHLD", "SIGCONT", "SIGHUP", "SIGKILL", "SIGPIPE", "SIGSTOP"]
HEAVY = [
    *("asyncio", "concurrent", "email", "logging", "multiprocessing", "socket", "subprocess"),
    *("jwt", "numpy", "playwright", "psycopg", "pyarrow", "pycurl", "rapidfuzz", "ray", "rich"),
    *("jinja2", "mcp", "pydantic", "xlsxwriter"),
    *("shtab", "turbohtml", "freshmap.fetch", "freshmap.parse", "freshmap.sitemaps"),
]


def python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_type_checkers_and_python_see_the_same_exports():
    tree = ast.parse((PACKAGE / "__init__.pyi").read_text())
    typed = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    homes = {name.asname: f"freshmap.{line.module}" for line in typed for name in line.names}
    assert sorted([*homes, "__version__"]) == freshmap.__all__ == dir(freshmap)
    for name, home in homes.items():
        assert getattr(freshmap, name) is getattr(importlib.import_module(home), name)
    assert not hasattr(freshmap, "nothing")


def test_only_queries_the_index_and_the_crawl_run_sql():
    """Other modules import `Database` to pass it on, so import-linter cannot tell."""
    call = re.compile(r"\b_?db\.(execute|execute_many|rows|value|stream|copy_of|insert_flat)\(")
    callers = [x for x in PACKAGE.rglob("*.py") if call.search(x.read_text("utf-8"))]
    names = [path.relative_to(PACKAGE).as_posix() for path in callers]
    assert "index/listings.py" in names
    assert [x for x in names if not re.match("index/|crawl/|.*/queries", x)] == []


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("command", "also"), [("--help", ["sqlite3", "freshmap.api.index"]), ("status", [])]
)
def test_quick_commands_import_nothing_heavy(serve, index, command, also):
    index.crawl(serve({"/": "Home"}).url)
    result = python(
        "import atexit, runpy, sys\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "runpy.run_module('freshmap', run_name='__main__')",
        command,
    )
    loaded = set(result.stderr.split())
    assert (result.returncode, "freshmap.cli.main" in loaded) == (0, True)
    assert not loaded & {*HEAVY, *also}


def test_a_first_crawl_imports_nothing_that_it_does_not_use(serve):
    script = "import freshmap, sys; freshmap.open('i.db').crawl(sys.argv[1]); print(*sys.modules)"
    loaded = set(python(script, serve({"/": "Home"}).url).stdout.split())
    assert "pycurl" in loaded
    assert not loaded & {"apprise", "numpy", "rapidfuzz", "freshmap.freshness.compare"}


def test_nothing_unix_only_is_needed_at_import():
    """Libraries come first: they choose by the platform's name, which this cannot change."""
    sources = list(PACKAGE.rglob("*.py"))
    ours = [".".join(x.relative_to(PACKAGE.parent).with_suffix("").parts) for x in sources]
    result = python(
        f"""
import importlib, os, signal, sys
def import_all():
    for name in sys.argv[1:]:
        importlib.import_module(name)
import_all()
for name in [x for x in sys.modules if x.partition(".")[0] == "freshmap"]:
    del sys.modules[name]
sys.modules.update(dict.fromkeys({UNIX_ONLY}))
for module, names in (os, {UNIX_CALLS}), (signal, {UNIX_SIGNALS}):
    for name in names:
        vars(module).pop(name, None)
import_all()
""",
        *(name.removesuffix(".__init__") for name in ours),
    )
    assert (result.returncode, result.stderr) == (0, "")


# The module that an extra brings, and a command that needs it.
NEEDS = {
    "google": (
        "jwt",
        "sitemap submit https://example.com/s.xml --to google --key robot.json --endpoint {url}",
    ),
    "mcp": ("mcp", "mcp"),
    "notify": ("apprise", "crawl {url} --notify json://127.0.0.1:{port}"),
    "parquet": ("pyarrow", "export --as parquet --out tables"),
    "postgres": ("psycopg", "status --index postgresql://127.0.0.1:{port}/sites"),
    "ray": ("ray", "crawl {url} --ray"),
    "render": ("playwright", "crawl {url} --render"),
}


@pytest.mark.sqlite
@pytest.mark.parametrize("extra", sorted(EXTRAS))
def test_a_missing_extra_names_its_install_command(serve, index, extra):
    site = serve({"/": "Home"})
    index.crawl(site.url)
    Path("robot.json").write_text(
        '{"type": "service_account", "client_email": "a@example.com", "private_key": "x",'
        f' "token_uri": "{site.url}token"}}'
    )
    module, command = NEEDS[extra]
    result = python(
        f"import runpy, sys; sys.modules['{module}'] = None\n"
        "runpy.run_module('freshmap', run_name='__main__')",
        *command.format(url=site.url, port=site.port).split(),
    )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert str(missing_extra(extra, "")) in result.stderr
    assert f'-m pip install "freshmap[{extra}]"' in result.stderr
