import csv
import io
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from freshmap.cli.main import build_parser
from tests.support.servers import links

FRESHMAP = [sys.executable, "-m", "freshmap"]
HOSTILE = '=cmd|"x",\x1b[2J\u202e[bold]'


@pytest.fixture
def site(serve, cli):
    site = serve({"/": f"<title>{HOSTILE}</title>" + links("/a", "/missing"), "/a": "a"})
    assert cli("crawl", site.url).code == 0
    return site


def test_the_crawl_summary(site, cli):
    summary = json.loads(cli("crawl", "--format", "json").out)
    expected = dict(fetched=3, not_modified=2, complete=True, stopped_because=None)
    assert (
        summary.items() >= (expected | dict(ok=2, redirect=0, broken=1, queued=0, links=2)).items()
    )
    result = cli("crawl", "--max-pages", 1)
    assert "not complete" in result.out
    assert "again to resume" in result.err


def test_a_failed_crawl_prints_its_summary_too(serve, cli):
    result = cli("crawl", serve({}).url, "--format", "json")
    assert (result.code, json.loads(result.out)["stopped_because"]) == (1, "start-failed")


@pytest.mark.parametrize("command", [["urls"], ["links"], ["sql", "SELECT * FROM urls"]])
def test_machine_formats_agree(site, cli, command):
    rows = json.loads(cli(*command, "--format", "json").out)
    assert list(map(json.loads, cli(*command, "--format", "jsonl").out.splitlines())) == rows
    table = list(csv.DictReader(io.StringIO(cli(*command, "--format", "csv").out)))
    assert [list(row) for row in table] == [list(row) for row in rows]
    assert json.loads(cli(*command, "--format", "json", "--limit", 1).out) == rows[:1]
    assert json.loads(cli(*command, "--format", "json", "--limit", 0).out) == []


def test_crawled_text_stays_text(site, cli):
    assert json.loads(cli("show", site.url, "--format", "json").out)["title"] == HOSTILE
    [home, *_] = csv.DictReader(io.StringIO(cli("urls", "--format", "csv").out))
    assert home["title"] == f"'{HOSTILE}"
    for command in ["urls"], ["show", site.url]:
        assert r"\x1b[2J\u202e[bold]" in cli(*command).out


def test_status_and_show(site, cli):
    status = json.loads(cli("status", "--format", "json").out)
    assert (status["ok"], status["broken"], status["last_crawl"]["complete"]) == (2, 1, True)
    assert status["last_crawl"]["started_at"].endswith("Z")
    assert "3 fetched, complete" in cli("status").out
    assert "HTTP 404 Not Found" in cli("show", f"127.0.0.1:{site.port}/missing").out
    assert "Parsed 2 pages" in cli("reparse").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["crawl", "--max-page", "3"], "did you mean --max-pages"),
        (["crawl", "a.invalid", "--delay", "soon"], "--delay must be a duration"),
        (["crawl", "a.invalid", "--header", "hunter2"], "Name: value"),
        (["crawl", "a.invalid", "--header", "Authorization:", "Bearer", "hunter2"], "quotes"),
        (["crawl", "a.invalid", "--proxy", "ftp://me:hunter2@p"], "proxy's address"),
        (["status", "--index", "mysql://me:hunter2@db.invalid/x"], "file's path"),
        (["urls", "--state", "fine"], "invalid choice"),
    ],
)
@pytest.mark.same_sql
def test_bad_usage(cli, arguments, words):
    result = cli(*arguments)
    assert (result.code, result.err.count("\n")) == (2, 1)
    assert words in result.err
    assert "hunter2" not in result.err


@pytest.mark.sqlite
def test_every_command_has_an_example(cli):
    for name in build_parser()._subparsers._group_actions[0].choices:
        assert f"example:\n  freshmap {name}" in cli(name, "--help").out


def test_a_closed_pipe_is_no_error(site):
    query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 99999)"
    query += " SELECT i FROM n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*FRESHMAP, "sql", query], **pipes) as process:
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (0, b"")


def on_a_terminal(*arguments, **variables):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "70", "NO_COLOR": "", **variables}
    with subprocess.Popen([*FRESHMAP, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        output = b""
        with suppress(OSError):
            while chunk := os.read(ours, 9999):
                output += chunk
    os.close(ours)
    return output.decode()


def test_on_a_terminal(site):
    assert " fetched, " in on_a_terminal("crawl", "--delay", "0.3")
    assert "\x1b[31mbroken" in on_a_terminal("urls")
    plain = on_a_terminal("urls", NO_COLOR="1")
    assert "\x1b" not in plain
    assert max(map(len, plain.splitlines())) <= 70


@pytest.mark.sqlite
def test_the_demo_shows_its_broken_link_and_one_change_and_leaves_nothing(cli, tmp_path):
    result = cli("demo")
    assert result.code == 0
    assert "/guides/oolong" in result.out
    assert "Changes: 1 content, 5 template." in result.out
    assert "[-two-] {+three+}" in result.out
    assert list(tmp_path.iterdir()) == []
