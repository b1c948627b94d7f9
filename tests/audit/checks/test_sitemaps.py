import json
from pathlib import Path

import pytest

from tests.support.servers import Reply, links, redirect, urlset


def found(site, report):
    return sorted((x.code, x.url.removeprefix(site.origin)) for x in report)


@pytest.fixture
def clean(serve):
    site = serve({"/": links("/a", "/d/"), "/a": "a", "/d/": "d", "/d/index.html": "d"})
    site.pages["/sitemap.xml"] = urlset(site.origin, "/", "/a", "/d/index.html")
    return site


def test_a_clean_site_has_no_findings(clean, cli):
    assert cli("sitemap", "audit", clean.url) == (0, "No problems found.\n", "")


def test_a_sitemap_that_we_wrote_is_found_clean(serve, index):
    site = serve({"/": links("/a[1]|b?q={x}", "/é")}, fallback="page")
    site.pages["/sitemap.xml"] = Reply(status=404)
    index.crawl(site.url)
    index.write_sitemap(".")
    site.pages["/sitemap.xml"] = Reply(Path("sitemap.xml").read_bytes(), type="text/xml")
    index.crawl()
    assert list(index.audit_sitemaps()) == []


def test_each_planted_fault_is_found_once(serve, index, clock, cli):
    linked = ("/unlisted", "/stale", "/bumped", "/copy", "/hidden")
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": links(*linked),
            "/unlisted": "u",
            "/stale": "<p>Old words</p>",
            "/bumped": "b",
            "/copy": '<link rel="canonical" href="/">',
            "/hidden": '<meta name="robots" content="noindex">',
            "/moved": redirect("/"),
            "/ring1": links("/ring2"),
            "/ring2": links("/ring1"),
        }
    )

    def publish(bumped):
        dated = [("/stale", dict(lastmod="2020-01-01")), ("/bumped", dict(lastmod=bumped))]
        paths = ("/", "/copy", "/hidden", "/moved", "/ring1", "/ring2", "/private", "/dead")
        site.pages["/sitemap.xml"] = urlset(site.origin, *paths, *dated)

    publish("2020-01-01")
    index.crawl(site.url)
    clock.now += 7200
    publish("2021-01-01")
    site.pages["/stale"] = "<p>New text</p>"
    index.crawl()
    assert found(site, index.audit_sitemaps()) == [
        ("sitemap-blocked", "/private"),
        ("sitemap-broken", "/dead"),
        ("sitemap-lastmod", "/bumped"),
        ("sitemap-lastmod", "/stale"),
        ("sitemap-missing", "/unlisted"),
        ("sitemap-noindex", "/hidden"),
        ("sitemap-noncanonical", "/copy"),
        ("sitemap-orphan", "/ring1"),
        ("sitemap-orphan", "/ring2"),
        ("sitemap-redirect", "/moved"),
    ]
    result = cli("sitemap", "audit", "--format", "json")
    [dead] = [x for x in json.loads(result.out) if x["code"] == "sitemap-broken"]
    assert (result.code, dead["source"], dead["line"]) == (1, f"{site.url}sitemap.xml", 9)
    assert cli("sitemap", "audit", "--fail-on", "never").code == 0


@pytest.mark.parametrize("limit", [dict(max_pages=2), dict(max_depth=1)])
def test_a_partial_crawl_claims_no_orphans(serve, index, limit):
    site = serve({"/": links("/1"), "/1": links("/2"), "/2": links("/3"), "/3": "far"})
    site.pages["/sitemap.xml"] = urlset(site.origin, ("/3", dict(priority=1)), "/", "/1", "/2")
    index.crawl(site.url, **limit)
    report = index.audit_sitemaps()
    assert list(report) == []
    assert "partial" in report.notes[0]


def test_without_a_readable_sitemap_nothing_is_called_missing(clean, index):
    del clean.pages["/sitemap.xml"]
    index.crawl(clean.url)
    assert list(report := index.audit_sitemaps()) == []
    assert report.notes[0].startswith("No sitemap was found")
    clean.pages |= {"/robots.txt": f"Sitemap: {clean.url}map", "/map": "<html><p>Oops"}
    assert any("HTML page" in notice for notice in index.crawl().notices)
    assert found(clean, index.audit_sitemaps()) == [("sitemap-unreadable", "/map")]


def test_a_sitemap_given_as_the_start_stands_for_its_site(clean, cli):
    clean.pages["/maps/pages.xml"] = clean.pages.pop("/sitemap.xml")
    assert cli("sitemap", "audit", f"{clean.url}maps/pages.xml") == (0, "No problems found.\n", "")
