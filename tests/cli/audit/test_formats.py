import csv
import io
import json
import re
from pathlib import Path
from urllib.parse import unquote

import pytest
from junitparser import Failure, JUnitXml, Skipped
from markdown_it import MarkdownIt
from sarif_pydantic import Sarif

from freshmap.cli.audit import ci
from tests.audit.ci_site import CHECK, build, page, pages

ODD = '</failure>]]> &amp; "%0A\x1b\uffff {0} [a](b)\n::error::x'
ODD_CHECK = f"""
import freshmap

@freshmap.check("odd", severity="notice")
def odd(page):
    return {ODD!a} if "100" in page.url else None
"""
ODD_FILE = "site/a, b 100%.html"


@pytest.fixture
def output(cli):
    files = pages() | {"/a, b 100%.html": page("Odd")}
    files["/old.html"] += '<a href="a,%20b%20100%25.html">odd</a>'
    build(".", {"odd.py": ODD_CHECK})
    assert cli("crawl", build("site", files)).code == 0
    return lambda name, *more: (
        cli("audit", *CHECK, "--check", "odd.py", "--format", name, *more).out
    )


def test_every_format_holds_every_finding_and_obeys_the_limit(output):
    readers = {
        "json": json.loads,
        "jsonl": lambda text: [json.loads(line) for line in text.splitlines()],
        "csv": lambda text: list(csv.DictReader(io.StringIO(text))),
        "sarif": lambda text: Sarif.model_validate_json(text).runs[0].results,
        "junit": lambda text: list(next(iter(JUnitXml.fromstring(text.encode())))),
        "github": str.splitlines,
    }
    total = len(json.loads(output("json")))
    assert total >= 3
    for name, read in readers.items():
        counts = [len(read(output(name, "--limit", limit))) for limit in (0, 2, 999)]
        assert counts == [0, 2, total], name


def test_table(output):
    text = output("table")
    assert "error old-link  A link leads to the old manual (2 pages)" in text
    assert "site/a.html:4  It says second" in text
    assert "\x1b" not in text


def test_sarif(output):
    [run] = Sarif.model_validate_json(output("sarif")).runs
    assert {x.rule_id for x in run.results} == {rule.id for rule in run.tool.driver.rules}
    places = {
        (x.level, at.artifact_location.uri, at.region and at.region.start_line)
        for x in run.results
        if x.rule_id in ("old-link", "odd") and (at := x.locations[0].physical_location)
    }
    assert places == {
        ("error", "site/a.html", 4),
        ("error", "site/index.html", 4),
        ("note", "site/a%2C%20b%20100%25.html", 1),
    }


def test_junit(output):
    [suite] = JUnitXml.fromstring(output("junit").encode())
    stated = suite.tests, suite.failures, suite.skipped
    suite.update_statistics()
    assert stated == (suite.tests, suite.failures, suite.skipped)
    failed = [case.classname for case in suite if isinstance(case.result[0], Failure)]
    assert failed == ["old-link", "old-link"]
    [odd] = next(case.result for case in suite if case.classname == "odd")
    assert isinstance(odd, Skipped)
    assert odd.message.startswith('</failure>]]> &amp; "%0A\\x1b\\uffff')


def test_junit_of_a_clean_site_has_a_test_that_passes(output):
    [[case]] = JUnitXml.fromstring(output("junit", "--ignore", "*").encode())
    assert case.is_passed


def test_github(output):
    commands = {}
    for line in output("github").splitlines():
        level, pairs, data = re.fullmatch(r"::(error|warning|notice) ([^:]*)::(.*)", line).groups()
        named = {key: unquote(x) for key, x in (pair.split("=", 1) for pair in pairs.split(","))}
        commands[named["title"], named.get("file")] = level, named.get("line"), unquote(data)
    level, line, message = commands["old-link", "site/a.html"]
    assert (level, line) == ("error", "4")
    assert message.startswith("http://localhost/old.html: It says second\n")
    assert '"%0A\\x1b' in commands["odd", ODD_FILE][2]


def sarif(cli, *arguments):
    [run] = json.loads(cli("audit", *arguments, "--format", "sarif").out)["runs"]
    return run


def uris(run):
    return {
        x["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for x in run["results"]
    }


@pytest.mark.sqlite
def test_every_location_in_sarif_is_a_relative_file(cli, serve):
    sitemap = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>{}</loc></url>'
    files = pages() | {"/sitemap.xml": sitemap.format("http://localhost/no") + "</urlset>"}
    run = sarif(cli, build("site", files))
    assert {"sitemap-broken", "sitemap-missing"} <= {x["ruleId"] for x in run["results"]}
    assert uris(run) == {f"site/{x}" for x in ("index.html", "a.html", "old.html", "sitemap.xml")}
    url = serve({"/": page("Home")}).url
    assert uris(sarif(cli, url)) == {url.removeprefix("http://").replace(":", "_") + "index.html"}


@pytest.mark.sqlite
def test_sarif_keeps_the_gravest_that_github_takes_and_counts_the_rest(output, monkeypatch):
    assert ci._MOST_SARIF_RESULTS == 25_000
    monkeypatch.setattr(ci, "_MOST_SARIF_RESULTS", 2)
    [run] = json.loads(output("sarif"))["runs"]
    assert [x["level"] for x in run["results"]] == ["error", "error"]
    note = run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"]
    assert note.endswith(f"gravest: {len(json.loads(output('json'))) - 2}.")


@pytest.mark.sqlite
def test_fingerprints_and_test_names_are_distinct_and_outlive_a_move(cli):
    def names(gap):
        twice = gap + '<a href="no">a</a><a href="no">b</a><img src=""><img src="">'
        results = sarif(cli, build("site", {"/": page("Home", twice)}))["results"]
        [suite] = JUnitXml.fromstring(cli("audit", "--format", "junit").out.encode())
        marks = [x["partialFingerprints"]["primaryLocationLineHash"] for x in results]
        return marks + [case.name for case in suite]

    first = names("")
    assert len(set(first)) == len(first) >= 8
    assert names("<p>More\n\n") == first


@pytest.mark.sqlite
def test_a_line_of_a_template_is_shown_once(cli):
    footer = '<footer class="site"><a href="/no">Terms</a></footer>'
    build("site", {path: text + footer for path, text in pages().items()})
    Path("footer.html").write_text(footer)
    counts = {"github": 2, "junit": 3, "table": 1, "sarif": 1, "csv": 3, "markdown": 1}
    for name, count in counts.items():
        text = cli("audit", "site", "--sources", ".", "--format", name).out
        assert text.count("footer.html") == count, name
    assert "(3 pages, in the template)" in text


@pytest.mark.sqlite
def test_a_url_is_named_though_a_longer_one_is_in_the_message(cli):
    build(
        "site", {"/": page("Home", '<a href="a.htm">a</a> <a href="a.html">b</a>'), "/a.html": "A"}
    )
    for name in "github", "markdown":
        text = cli("audit", "site", "--format", name).out
        assert re.search(r"/a\.htm`?: It fails.* Did you mean", text), name


HOSTILE = (
    "@team #12 GH-7 deadbeef www.example.org a@example.org :tada: ![a](b) <img src=x> *a* $b$"
    " `` ` | <!-- \\ &amp; ~~a~~ \n# Title\n/close"
)


@pytest.mark.sqlite
def test_markdown_keeps_crawled_text_as_text_and_fits_a_comment(cli):
    check = f"import freshmap\nodd = freshmap.check('odd')(lambda page: {HOSTILE!r})"
    links = "".join(
        f'<a href="{"é" * 200}{n}">a</a><img src="{"é" * 200}{n}.png">' for n in range(90)
    )
    build(".", {"odd.py": check, "site/index.html": page("Home", links)})
    text = cli("audit", "site", "--format", "markdown", "--ignore", "*-alt").out
    assert len(text.encode()) < 65_536
    assert "| error | `broken-link` | 90 |" in text
    assert re.search(r"And \d+ more problems", text)

    text = cli("audit", "--check", "odd.py", "--format", "markdown", "--ignore", "*-*").out
    tokens = MarkdownIt("js-default", {"html": True}).parse(text.partition("<details>")[0])
    inline = [child for token in tokens for child in token.children or ()]
    assert {x.type for x in inline} == {"text", "code_inline"}
    code = " ".join(x.content for x in inline if x.type == "code_inline")
    assert all(word in code for word in HOSTILE.split())
