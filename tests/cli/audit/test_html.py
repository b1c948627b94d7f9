import re
from html import escape, unescape
from pathlib import Path

import pytest

from tests.audit.ci_site import build, page
from tests.support.chromium import MARKUP, Tab, chromium
from tests.support.servers import Reply, links

pytestmark = pytest.mark.sqlite

ODD_CHECK = """-- severity: notice
-- title: <b>Odd</b>
SELECT href AS url, 'javascript:alert(3)' AS source, text AS message FROM links WHERE line = 4
"""
MANY_CHECK = """-- title: Too many
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
SELECT 'https://example.com/' || (i % 20000) AS url, 'https://example.com/from/' || i AS source
FROM n
"""


def test_the_report_stands_alone_and_shows_crawled_text_as_text(cli, serve):
    body = f'<a href="gone">x</a>\n<a href="javascript:alert(4)">{escape(MARKUP)} é</a>'
    site = serve({"/": page("Home", body)})
    Path("odd.sql").write_text(ODD_CHECK)
    result = cli("audit", site.url, "--check", "odd.sql", "--format", "html")
    assert result.code == 1
    assert result.out.isascii()
    file = Path("report.html").absolute()
    file.write_text(result.out)
    with chromium() as browser:
        tab = Tab(browser, viewport={"width": 360, "height": 700})
        tab.page.goto(file.as_uri())
        text = tab.page.inner_text("main")
        for expected in ("/gone", "line\xa03", f"{MARKUP} é", "<b>Odd</b>", "alert(3)"):
            assert expected in text
        assert tab.page.locator("script, img").count() == 0
        assert tab.link_schemes() == {"file:", "http:"}
        assert not tab.overflows()
        for scheme in ("light", "dark"):
            tab.page.emulate_media(color_scheme=scheme)
            assert tab.barriers() == []
        ink = "getComputedStyle(document.body).color"
        in_the_dark = tab.page.evaluate(ink)
        tab.page.emulate_media(media="print")
        assert tab.page.evaluate(ink) != in_the_dark
        assert (tab.errors, tab.requests) == ([], [file.as_uri()])


def test_a_huge_report_is_small_and_counts_everything(cli, serve):
    Path("many.sql").write_text(MANY_CHECK)
    site = serve({"/": page("Home")})
    out = cli("audit", site.url, "--check", "many.sql", "--format", "html").out
    assert len(out) < 100_000
    assert "100,000 findings from 20,000 causes" in out
    assert "Not shown: 19,975 more causes" in out


@pytest.mark.parametrize(
    ("flags", "causes", "said"),
    [(("--limit", 1), 1, "Not shown: 1 more cause."), (("--ignore", "*"), 0, "No problems found")],
)
def test_a_short_report(cli, serve, flags, causes, said):
    site = serve({"/": page("Home", '<a href="a">a</a><a href="b">b</a>')})
    out = cli("audit", site.url, "--format", "html", *flags).out
    assert out.count('class="cause"') == causes
    assert said in out


@pytest.mark.parametrize(
    ("path", "shown"),
    [("caf%C3%A9%2F", "caf&#233;%2F"), ("a%E2%80%AEb", "a%E2%80%AEb"), ("caf%E9", "caf%E9")],
)
def test_addresses_are_decoded_where_that_is_safe(cli, serve, path, shown):
    site = serve({"/": page("Home", f'<a href="{path}">a</a>')})
    assert f"<h3>/{shown}</h3>" in cli("audit", site.url, "--format", "html").out


def test_commands_in_advice_are_set_as_code(cli, serve):
    Path("odd.sql").write_text("-- fix: Run `make <all>`.\nSELECT url FROM urls")
    site = serve({"/": page("Home")})
    out = cli("audit", site.url, "--check", "odd.sql", "--format", "html").out
    assert "Run <code>make &lt;all&gt;</code>." in out


def test_the_report_speaks_to_a_client(cli, serve):
    body = '<a href="a#part">a</a><img alt="" src="//cdn.example/i.png">' + links(*["gone"] * 30)
    site = serve({"/": page("Twin", body), "/a": page("Twin", links("gone"))})
    assert cli("audit", site.url, "--large-bytes", 200, "--out", "report.html").code == 1
    html = Path("report.html").read_text().partition("<main>")[2]
    text = " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())
    assert re.match(rf"Site audit {site.url} Crawled on \d+ \w+ \d{{4}} Pages crawled 2 ", text)
    for expected in (
        "1. A link is broken error Visitors who follow it reach an error",
        "Found 31 times on 2 pages:",
        f"{site.url} 30 times, from line 3",
        "/a#part The page exists, but the section does not",
        "“Twin” Found on 2 pages:",
        "A page's HTML is very large",
        f"URLs outside {site.url} were not checked",
    ):
        assert expected in text
    assert not re.search("--|freshmap [a-z]", text)


@pytest.mark.parametrize(
    ("start", "said"),
    [(page("Home", links("a")), "Only part of"), (Reply("Hi", type="text/plain"), "No page of")],
)
def test_an_unfinished_crawl_does_not_read_as_a_clean_site(cli, serve, start, said):
    flags = "--max-pages", 1, "--ignore", "*", "--format", "html"
    out = cli("audit", serve({"/": start}).url, *flags).out
    assert f"<b>This report is incomplete.</b> {said}" in out
    assert "No problems found" not in out


def test_pages_of_a_sitemap_are_listed_and_not_the_sitemap(cli):
    paths = [f"/{name}.html" for name in "abcde"]
    entries = "".join(f"<url><loc>https://example.com{path}</loc></url>" for path in paths)
    sitemap = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    files = {"/": page("Home"), "/sitemap.xml": sitemap} | {path: page(path) for path in paths}
    flags = "--base-url", "https://example.com/", "--format", "html"
    out = cli("audit", build("site", files), *flags).out
    section = out.rpartition("No links lead to a page in the sitemap")[2].partition("</section>")[0]
    assert re.findall('href="https://example.com(.*?)"', section) == paths
