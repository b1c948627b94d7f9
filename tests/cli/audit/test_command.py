import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.audit.ci_site import CHECK, OLD_LINKS, build, old_links, page, pages
from tests.support.servers import Reply, links


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        ((), 1),
        (("--limit", 0), 1),
        (("--fail-on", "Never"), 0),
        (("--severity", "*=warning"), 0),
        (("--severity", "*=warning", "--fail-on", "warning"), 1),
        (("--severity", "*=notice", "--fail-on", "warning"), 0),
        (("--ignore", "old-link"), 0),
        (("--fail-on", "fatal"), 2),
    ],
)
def test_exit_code(serve, cli, flags, code):
    assert cli("audit", serve(pages()).url, *CHECK, *flags).code == code


def test_a_target_is_crawled_with_its_assets_unless_settings_say_otherwise(serve, cli):
    site = serve({"/": page("Home", '<img src="/a.png" alt="">')})
    cli("audit", site.url)
    assert "/a.png" in site.requested
    site.log.clear()
    Path("freshmap.toml").write_text("assets = false")
    cli("audit", site.url, "--index", "other.db")
    assert "/a.png" not in site.requested


def test_only_a_flag_that_needs_it_makes_a_crawl(serve, cli):
    outside = serve({"/x": "here"})
    site = serve({"/": page("Home", f'<a href="{outside.url}x">x</a>')})
    cli("crawl", site.url)
    site.log.clear()
    assert cli("audit", "--fail-on", "never").code == 0
    assert not site.log
    cli("audit", "--external")
    assert "/x" in outside.requested


def test_only_the_target_is_audited(serve, cli):
    faulty, clean = serve(pages()), serve({"/": page("Home")})
    assert cli("audit", faulty.url, *CHECK).code == 1
    assert cli("audit", clean.url, *CHECK).code == 0
    assert len(old_links(cli("audit", *CHECK, "--format", "json"))) == 2


def test_a_failed_crawl_and_a_missing_index(serve, cli):
    assert cli("audit").code == 2
    assert not Path("freshmap.db").exists()
    result = cli("audit", serve({"/": Reply(status=404)}).url, "--fail-on", "never")
    assert (result.code, result.out) == (1, "")
    assert "404" in result.err
    assert cli("audit").code == 1


@pytest.mark.parametrize("flag", ["--ignore", "--baseline", "--check", "--severity"])
def test_a_mistake_is_refused_before_the_crawl(serve, cli, flag):
    site = serve(pages())
    assert cli("audit", site.url, flag, "nonsense").code == 2
    assert not site.log


def test_findings_in_a_folder_name_the_file_and_line(cli):
    folder = build("out/site", pages())
    flags = "--base-url", "https://docs.test/v1/", *CHECK, "--format", "json"
    found = old_links(cli("audit", folder, *flags))
    assert sorted((x["source"], x["line"], x["source_url"]) for x in found) == [
        ("out/site/a.html", 4, "https://docs.test/v1/a.html"),
        ("out/site/index.html", 4, "https://docs.test/v1/"),
    ]
    [left] = old_links(cli("audit", folder, *flags, "--ignore", "old-link:out/site/a*"))
    assert left["source"] == "out/site/index.html"


def save_baseline(cli, target):
    text = cli("audit", target, *CHECK, "--format", "json", "--index", "first.db").out
    Path("known.json").write_text(text)
    return text


def against_baseline(cli, target):
    return cli("audit", target, *CHECK, "--baseline", "known.json", "--format", "json")


def test_a_baseline_survives_moved_lines_and_another_port(serve, cli):
    save_baseline(cli, serve(pages()).url)
    moved = serve({path: "\n\n" + text for path, text in pages().items()})
    result = against_baseline(cli, moved.url)
    assert (result.code, json.loads(result.out)) == (0, [])
    assert "baseline" in result.err


def test_a_baseline_survives_another_checkout(cli, tmp_path):
    save_baseline(cli, build(tmp_path / "one" / "public", pages()))
    assert against_baseline(cli, build("two/site", pages())).code == 0


@pytest.mark.parametrize("path", ["/a.html", "/old.html"])
def test_one_more_occurrence_is_new(serve, cli, path):
    site = serve(pages())
    save_baseline(cli, site.url)
    site.pages[path] += '<p>As told <a href="old.html">once more</a> in this paragraph.'
    result = against_baseline(cli, site.url)
    assert result.code == 1
    assert [x["source"] for x in old_links(result)] == [site.origin + path]


def test_a_known_fault_in_the_template_is_not_new_on_a_new_page(serve, cli):
    def themed(title, body=""):
        return page(title, f'<main>{body}</main><footer><a href="/old.html">old</a></footer>')

    site = serve(pages() | {"/": themed("Home")})
    Path("old-link.sql").write_text(OLD_LINKS.replace("element,", "region,"))
    save_baseline(cli, site.url)
    site.pages |= {"/": themed("Home", '<a href="/b">b</a>'), "/b": themed("B")}
    assert old_links(against_baseline(cli, site.url)) == []


def cut_down(text):
    return [{key: x[key] for key in ("code", "url", "source")} for x in json.loads(text)]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text)[::-1], indent=2).encode(),
        lambda text: "\n".join(map(json.dumps, json.loads(text))).encode(),
        lambda text: json.dumps(cut_down(text)).encode(),
    ],
)
def test_a_baseline_as_people_save_it(serve, cli, saved):
    site = serve(pages())
    Path("known.json").write_bytes(saved(save_baseline(cli, site.url)))
    assert json.loads(against_baseline(cli, site.url).out) == []


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "is empty"),
        (b'[{"code": "a", "url": null},', "line 1"),
        (b'{"runs": []}', "not a list of findings"),
        (b"[1]", "not a list of findings"),
        (b"\x80\x81\x82", "not valid JSON"),
        (b"[" * 100_000, "not JSON"),
    ],
    ids=range(6),
)
def test_an_unusable_baseline(cli, content, said):
    Path("known.json").write_bytes(content)
    result = cli("audit", "--baseline", "known.json")
    assert result.code == 2
    assert said in result.err


@pytest.mark.parametrize(
    ("dead", "fail_on", "code"), [(1, "error", 1), (99, "error", 1), (99, "never", 0)]
)
def test_a_closed_pipe_does_not_change_the_verdict(serve, index, dead, fail_on, code):
    index.crawl(serve({"/": page("Home", links(*(f"/no{n}" for n in range(dead))))}).url)
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "freshmap", "audit", "--fail-on", fail_on]
    with os.fdopen(writer) as pipe:
        assert subprocess.call(command, stdout=pipe, stderr=pipe) == code


def test_a_csv_file_is_marked_as_utf8_for_excel_and_a_pipe_is_not(cli):
    site = build("site", {"/": page("Home", '<a href="#über">x</a>')})
    printed = cli("audit", site, "--format", "csv").out
    result = cli("audit", "--out", "Audit.CSV")
    assert (result.code, result.out) == (1, "")
    assert result.err.endswith("Wrote Audit.CSV.\n")
    assert printed.startswith("code,")
    assert "#über" in printed
    assert Path("Audit.CSV").read_text("utf-8") == "\ufeff" + printed


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--format", "xlsx"), "Name its file: --out audit.xlsx"),
        (("--out", "audit.pdf"), "does not tell the report's format"),
        (("--out", ""), "--out is empty"),
        (("--out", ".", "--format", "html"), "is a folder"),
    ],
)
def test_a_mistake_in_the_destination_is_told_before_the_crawl(cli, serve, flags, said):
    site = serve({"/": page("Home")})
    result = cli("audit", site.url, *flags)
    assert (result.code, site.log) == (2, [])
    assert said in result.err


def test_a_failed_audit_leaves_the_earlier_report(cli):
    Path("audit.html").write_text("earlier")
    assert cli("audit", "--out", "audit.html").code == 2
    assert [x.read_text() for x in Path().iterdir() if "audit" in x.name] == ["earlier"]
