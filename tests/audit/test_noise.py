"""What an audit says once, what it leaves unsaid, and how it sums up."""

import pytest

from freshmap.audit.suggest import Suggester
from tests.audit.planted import NOINDEX, page, site
from tests.support.servers import Reply, links, redirect


def many(count, make):
    pages = {f"/p{n}": make(n) for n in range(count)}
    return site(links(*pages), pages)


def sitemap(server, *paths):
    entries = "".join(f"<url><loc>{server.url}{path}</loc></url>" for path in paths)
    return Reply(f"<urlset>{entries}</urlset>", type="application/xml")


def footed(footer):
    return lambda n: page(f"Page {n}", footer=footer.format(n))


@pytest.mark.parametrize(
    ("code", "count", "make"),
    [
        ("missing-alt", 3, footed('<img src="/i.gif">')),
        ("broken-link", 20, footed('<a href="/no">Terms</a>')),
        ("broken-link", 20, footed('<a href="/what-links-here/p{}">What links here</a>')),
        ("redirected-link", 3, footed('<a href="/talk{}">Discussion</a>')),
        ("duplicate-h1", 4, lambda n: page(f"Page {n}", h1="", nav="<h1>Shop</h1>" + links("/"))),
    ],
)
def test_a_fault_of_the_template_is_one_finding(audited, index, code, count, make):
    [finding] = audited(many(count, make) | {f"/talk{n}": redirect("/a") for n in range(3)})
    assert (finding.code, finding.source[-3:]) == (code, "/p0")
    assert f"{count - 1} more pages" in finding.message
    assert "Did you mean" not in finding.message
    assert [problem.pages for problem in index.audit().problems()] == [count]


def test_a_view_does_not_repeat_the_faults_of_its_page(audited):
    faulty = links("/no", "/b#nowhere")
    pages = {
        "/a": page("A", faulty + links("/a?diff=1", "/offer")),
        "/a?diff=1": page("Diff", faulty + links("/only-here"), NOINDEX),
        "/offer": page("Offer", links("/no"), NOINDEX),
    }
    found = [(x.url.split("/")[-1], x.source.split("/")[-1]) for x in audited(site(others=pages))]
    assert sorted(found) == [("b", "a"), ("no", "a"), ("no", "offer"), ("only-here", "a?diff=1")]


@pytest.mark.parametrize(("directives", "orphans"), [("noindex,nofollow", 1), ("noindex", 0)])
def test_a_page_that_only_a_log_leads_to_is_an_orphan(audited, directives, orphans):
    log = page("Log", links("/a", "/lost"), f'<meta name="robots" content="{directives}">')
    found = audited(site(links("/log"), {"/log": log, "/lost": page("Lost")}))
    assert [(x.code, x.url[-5:]) for x in found] == [("orphan-page", "/lost")] * orphans


@pytest.mark.parametrize(("path", "errors"), [("/guide", 1), ("/admin/", 0), ("/search", 0)])
def test_a_ban_is_an_error_once_if_it_hides_content(audited, path, errors):
    pages = {f"{path}{n}": page(f"Page {n}") for n in range(3)}
    rules = Reply(f"User-agent: Googlebot\nDisallow: {path}", type="text/plain")
    found = audited(site(links(*pages), pages | {"/robots.txt": rules}))
    assert [x.code for x in found if x.severity == "error"] == ["blocked-page"] * errors


def test_lists_of_pages_that_no_sitemap_names_are_one_finding(serve, index):
    entry = '<h2><a href="/a">A</a></h2>'
    server = serve(many(3, lambda n: page(f"Month {n}", entry, text="")))
    server.pages["/sitemap.xml"] = sitemap(server, "", "a")
    index.crawl(server.url)
    found = sorted(x.url.removeprefix(server.url) for x in index.audit_sitemaps())
    assert found == ["b", "p0"]


def test_the_summary_has_totals_and_the_checks_that_did_not_run(audited, index):
    audited({"/": page("Home", links("/x", "/y"), NOINDEX)})
    report = index.audit()
    assert report.totals() == [("error", "broken-link", 2), ("warning", "noindex-start", 1)]
    not_run = " ".join(note for note in report.notes if "did not run" in note)
    assert all(code in not_run for code in ("mixed-content", "missing-title", "sitemap-broken"))
    assert "broken-link" not in not_run
    for_a_client = " ".join(report.plain_notes)
    assert "“A URL in the sitemap is broken”" in for_a_client
    assert "sitemap-broken" not in for_a_client


@pytest.mark.parametrize(
    ("broken", "working", "is_meant"),
    [
        ("/abuot", "/about", True),
        ("/instal", "/install", True),
        ("/docs/docs/faq", "/docs/faq", True),
        ("/old/getting-started", "/new/getting-started", True),
        ("/cart", "/card", False),
        ("/pricing", "/printing", False),
        ("/export", "/import", False),
        ("/shop/faq", "/blog/faq", False),
        ("/blog/page/7", "/7", False),
    ],
)
def test_only_a_likely_page_is_suggested(broken, working, is_meant):
    suggested = Suggester([f"http://127.0.0.1{working}"])(f"http://127.0.0.1{broken}")
    assert (suggested is not None) == is_meant
