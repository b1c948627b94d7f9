import csv
import io
import json
from pathlib import Path

import pytest

from tests.support.servers import Reply, links, redirect

HTML = "<title>é</title><main><p>=1+1 \x1b[2J" + links("/file", "/moved")


@pytest.fixture
def site(serve, cli):
    site = serve({"/": HTML, "/file": Reply("x", type="text/plain"), "/moved": redirect("/")})
    cli("crawl", site.url)
    return site


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.same_sql
def test_a_url_a_file_and_stdin_agree(site, cli, monkeypatch, encoding):
    Path("page.html").write_bytes(HTML.replace("\n", "\r\n").encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(HTML.encode(encoding))))
    [xml] = {cli("dom", page).out for page in (site.url, site.url[7:], "page.html", "-")}
    assert ">é</title>" in xml


def test_formats(site, cli):
    rows = json.loads(cli("dom", site.url, "--format", "json").out)
    assert " ".join(rows[0]) == "id tag parent depends heading region text attrs line"
    table = list(csv.DictReader(io.StringIO(cli("dom", site.url, "--format", "csv").out)))
    assert json.loads(table[-1]["attrs"]) == rows[-1]["attrs"] == {"href": "/moved"}
    tree = cli("dom", site.url, "--format", "table", "--limit", 6).out
    assert tree.splitlines()[-1].endswith(r"   p  =1+1 \x1b[2J")


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("{}file", "text/plain"),
        ("{}moved", "redirects to"),
        ("{}unknown", "not in the index"),
        ("missing.html", "No such file"),
        (".", "Is a directory"),
        ("/dev/zero", "--max-bytes"),
    ],
)
def test_what_has_no_dom(site, cli, page, words):
    result = cli("dom", page.format(site.url))
    assert result.code == 2
    assert words in result.err
