import json
from pathlib import Path

import pytest

from freshmap.audit.suggest import Suggester, with_scheme
from tests.audit.ci_site import build
from tests.audit.planted import BODY_LINE, NOINDEX, canonical, page, site
from tests.support.servers import Reply, links, redirect

BASE = "https://example.org/"


def codes(index, **settings):
    return [finding.code for finding in index.audit(**settings)]


def test_a_footers_link_is_one_problem_with_every_occurrence(audited, index):
    footer = links("/no", "/no")
    findings = audited(site(others={f"/{x}": page(x, footer=footer) for x in "ab"}))
    [problem] = index.audit().problems()
    assert (problem.findings, problem.pages, problem.region) == (4, 2, "template")
    assert [(x.source[-1], x.line - BODY_LINE, x.status) for x in findings] == [
        (source, line, 404) for source in "ab" for line in (0, 1)
    ]


def test_links_to_very_many_dead_urls_are_all_found(audited):
    assert len(audited(site(links(*(f"/no{n}" for n in range(520)))))) == 520


def test_an_invalid_address_is_quoted_with_its_line(audited):
    [finding] = audited(site(links("http://[host")))
    assert (finding.code, finding.line) == ("broken-link", BODY_LINE)
    assert '"http://[host"' in finding.message


def test_a_twin_is_not_reported_again_and_has_its_pages_anchors(audited):
    pages = site('<p id="here">' + links("/index.html#here", "/index.html#no", "/no"))
    findings = audited(pages | {"/index.html": pages["/"]})
    assert [finding.code for finding in findings] == ["broken-anchor", "broken-link"]


def test_an_anchor_is_looked_for_past_a_redirect(audited):
    findings = audited(site(links("/r#no"), {"/r": redirect("/a")}))
    assert [finding.code for finding in findings] == ["broken-anchor", "redirected-link"]


def test_a_page_that_starts_failing_is_reported_before_it_is_broken(serve, index):
    server = serve(site())
    index.crawl(server.url)
    server.pages["/a"] = Reply(status=403)
    index.crawl()
    [finding] = index.audit()
    assert (finding.code, finding.url, finding.status) == ("failing-url", f"{server.url}a", 403)


def test_outside_links_are_broken_or_unverified_and_their_anchors_are_left(serve, index):
    outside = serve({"/ok": "<p>", "/shy": Reply(status=403), "/login": redirect("/ok", 302)})
    hrefs = (outside.url + path for path in ("ok#no", "shy", "login", "gone"))
    server = serve(site(links(*hrefs)))
    index.crawl(server.url)
    assert codes(index) == []
    assert any("4. Use --external" in note for note in index.audit().notes)
    index.crawl(server.url, external=True, external_grace=0)
    found = {finding.url.removeprefix(outside.url): finding.code for finding in index.audit()}
    assert found == {"gone": "broken-link", "shy": "unverified-link"}
    outside.pages |= {"/gone": "<p>", "/shy": "<p>"}
    index.crawl(server.url, external=True)
    assert codes(index) == []


def test_what_was_not_fetched_is_noted(serve, index):
    index.crawl(serve(site('<img alt="" src="/no.png">')).url, max_pages=1)
    report = index.audit()
    assert list(report) == []
    assert all(any(x in note for note in report.notes) for x in ("Use --assets", "is partial"))


def test_only_what_is_loaded_is_mixed_content(index):
    body = '<script src="http://cdn.example/a.js"></script>' + links("http://cdn.example/a.js")
    index.crawl(str(build("out", {"/": page("Home", body)})), base_url=BASE)
    assert [(x.code, x.url) for x in index.audit()] == [
        ("mixed-content", "http://cdn.example/a.js")
    ]


def test_a_folder_suggests_the_right_case_and_knows_its_orphans(index):
    files = {
        "/": page("Home", links("Guide.html", "pretty")),
        "/guide.html": page("Guide"),
        "/pretty.html": page("Pretty"),
        "/404.html": page("Lost"),
        "/thanks.html": page("Thanks", head=NOINDEX),
        "/moved.html": page("Moved", head='<meta http-equiv="refresh" content="0; url=/">'),
        "/proof.html": "site-verification: 1234",
    }
    index.crawl(str(build("out", files)), base_url=BASE)
    broken, orphan = index.audit()
    assert broken.message.endswith(f"Did you mean {BASE}guide.html?")
    assert (orphan.code, orphan.source) == ("orphan-page", "out/guide.html")


def test_a_page_that_loses_its_last_link_is_an_orphan(serve, index):
    server = serve(site())
    index.crawl(server.url)
    server.pages["/"] = page("Home", links("/a"))
    index.crawl()
    assert [(x.code, x.url) for x in index.audit()] == [("orphan-page", f"{server.url}b")]


@pytest.mark.parametrize(
    ("broken", "meant"),
    [
        ("docs/Install.html", "docs/install.html"),
        ("docs/install.md", "docs/install.html"),
        ("docs/install.html).", "docs/install.html"),
        ("docs/instlal.html", "docs/install.html"),
        ("docs/docs/install.html", "docs/install.html"),
        ("about", "about/"),
        ("docs/page-8.html", None),
        ("docs/pricing.html", None),
        ("v3/api.html", None),
    ],
)
def test_suggestions(broken, meant):
    working = "docs/install.html", "docs/page-7.html", "about/", "v1/api.html", "v2/api.html"
    assert Suggester(BASE + path for path in working)(BASE + broken) == (meant and BASE + meant)


@pytest.mark.parametrize(
    ("href", "meant"),
    [
        ("www.example.de/a", "https://www.example.de/a"),
        ("ann@example.org", "mailto:ann@example.org"),
        ("logo@2x.png", None),
        ("guide.html", None),
    ],
)
def test_a_forgotten_scheme_is_suggested(href, meant):
    assert with_scheme(href) == meant


def test_the_start_page_is_no_suggestion_for_whatever_is_missing_beside_it():
    assert Suggester([BASE, BASE + "guide"])(BASE + "logo.png") is None


def test_a_missing_anchor_fails_the_audit(serve, cli):
    assert cli("audit", serve(site(links("/a#no"))).url).code == 1


@pytest.mark.parametrize("is_known", [False, True])
def test_a_listed_url_needs_no_link_to_be_reported(serve, cli, index, is_known):
    server = serve(site(others={"/old": redirect("/r"), "/r": redirect("/a")}))
    if is_known:
        index.crawl(server.url)
    Path("urls.txt").write_text("".join(f"{server.url}{x}\n" for x in ("a", "no", "old")))
    result = cli("audit", "--list", "urls.txt", "--format", "json")
    found = [(x["code"], x["url"].removeprefix(server.url)) for x in json.loads(result.out)]
    assert (result.code, found) == (1, [("broken-link", "no"), ("redirect-chain", "old")])
    assert ("Only listed URLs" in result.err) != is_known


def _folder(pages):
    Path("site").mkdir()
    for name, text in pages.items():
        Path("site", name).write_text(text)
    return Path("site")


@pytest.mark.parametrize(("href", "link"), [("out.html", "out.html"), ("up/secret.html", "up")])
def test_a_symlink_that_leaves_the_folder_is_named_and_never_read(index, href, link):
    folder = _folder({"index.html": page("Home", links(href)), "../secret.html": page("Secret")})
    (folder / "out.html").symlink_to("../secret.html")
    (folder / "up").symlink_to("..")
    [finding] = index.audit(folder)
    assert (finding.code, finding.status) == ("broken-link", 404)
    assert f"{link} is a symbolic link" in finding.message


def test_a_search_page_is_no_orphan(index):
    folder = _folder({f"{name}.html": page(name) for name in ("index", "search", "lost")})
    assert [x.source for x in index.audit(folder)] == ["site/lost.html"]


def test_the_advised_base_url_has_the_sites_path(index):
    home = page("Home", links("a.html"), canonical(f"{BASE}docs/"))
    other = page("A", head=canonical(f"{BASE}docs/a.html"))
    listed = f"<urlset><url><loc>{BASE}docs/</loc></url></urlset>"
    report = index.audit(_folder({"index.html": home, "a.html": other, "sitemap.xml": listed}))
    assert [x.message.partition("--base-url ")[2] for x in report] == [f"{BASE}docs/"]
    assert any("public URL as --base-url" in note for note in report.notes)


@pytest.mark.parametrize(
    "rule", ["broken-anchor:*#tag/*", "broken-anchor:/a#tag/x", {"url": "/a#tag/x"}]
)
@pytest.mark.same_sql
def test_one_anchor_can_be_ignored(audited, rule):
    [finding] = audited(site(links("/a#tag/x", "/a#no")), ignore=[rule])
    assert finding.message.endswith("#no")
