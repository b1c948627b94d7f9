import gc
import os
from functools import cache
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import freshmap
from freshmap.cli.main import build_parser, main
from tests.support.postgres import Cluster
from tests.support.servers import Site

ENGINES = ("sqlite", "postgresql")
# Tables of rules that no SQL decides, so that a second engine would only cost time.
NO_SQL = (
    "audit/custom/test_custom.py",
    "audit/test_rules.py",
    "cli/audit/test_command.py",
    "cli/audit/test_formats.py",
    "crawl/test_folders.py",
    "crawl/test_politeness.py",
    "crawl/test_render.py",
    "crawl/test_scope.py",
    "fetch/test_misbehaving_servers.py",
    "freshness/test_classes.py",
    "freshness/test_edits.py",
    "parse/test_regions.py",
    "search/test_extract.py",
    "web/test_security.py",
)
# These run first, so that no worker is left with one of them at the end.
SLOWEST = (
    "cluster/",
    "crawl/test_interruptions",
    "web/",
    "crawl/test_watch",
    "crawl/test_render.",
)

gc.set_threshold(100_000)  # As the program does.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """Keep the developer's settings and proxies out of every test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    for name in list(os.environ):
        if name.startswith("FRESHMAP_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.fixture
def serve():
    sites = []

    def start(pages, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock():
    return Clock()


def pytest_addoption(parser):
    engines = ("sqlite", "postgresql", "both")
    parser.addoption("--engine", choices=engines, default="both", help="where the index lives")


def pytest_generate_tests(metafunc):
    """Each test that has an index runs on both engines, unless it is marked for one."""
    if "engine" in metafunc.fixturenames:
        test = metafunc.definition
        usual = ["sqlite"] if test.nodeid.removeprefix("tests/").startswith(NO_SQL) else ENGINES
        marked = [x for x in ENGINES if test.get_closest_marker(x)] or usual
        chosen = [x for x in marked if metafunc.config.getoption("engine") in (x, "both")]
        metafunc.parametrize("engine", chosen)


def pytest_collection_modifyitems(config, items):
    if config.getoption("engine") == "both":
        items[:] = _without_repeated_sql(items)
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(SLOWEST))


def _without_repeated_sql(items):
    """Of a table marked `same_sql`, PostgreSQL gets the first row.

    If the mark names a column, it gets the first row for each value of that.
    """
    seen = set()
    for item in items:
        mark = item.get_closest_marker("same_sql")
        if mark and item.callspec.params.get("engine") == "postgresql":
            group = item.function, *(item.callspec.params[name] for name in mark.args)
            if group in seen:
                continue
            seen.add(group)
        yield item


def pytest_collection_finish():
    gc.freeze()  # Modules and tests last to the end, so no collection need search them.


@pytest.fixture(scope="session")
def cluster():
    with Cluster() as server:
        yield server


@pytest.fixture
def location(engine, request, tmp_path, monkeypatch):
    """Where the test's index lives. It is the default one, for commands too."""
    if engine == "sqlite":
        return tmp_path / "freshmap.db"
    address = request.getfixturevalue("cluster").new_schema()
    monkeypatch.setenv("FRESHMAP_INDEX", address)
    return address


@pytest.fixture
def index(location, clock):
    return freshmap.open(location, clock=clock)


class Result(NamedTuple):
    code: int
    out: str
    err: str


shared_parser = cache(build_parser)  # Building one costs more than most commands do.


@pytest.fixture
def cli(capsys, location, monkeypatch):
    monkeypatch.setattr("freshmap.cli.main.build_parser", lambda _: shared_parser())

    def run(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit_:
            code = exit_.code
        return Result(code, *capsys.readouterr())

    return run
