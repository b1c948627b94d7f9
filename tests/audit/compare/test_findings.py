"""One planted loss gives that finding and no other, and what only looks like one gives none."""

from urllib.parse import urlsplit

import pytest

import freshmap
from freshmap.audit.compare.checks import CHECKS
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.scan.anchors import lost_anchors
from tests.audit.planted import NOINDEX, canonical, page, prose
from tests.support.servers import Reply, links, redirect

PDF = Reply(b"%PDF-1.4 terms", type="application/pdf")
SECTION = '<h2 id="part">Part</h2>'
EDITED = " ".join(x if n % 12 else "new" for n, x in enumerate(prose("A").split()))


def home(*hrefs):
    return page("Home", links(*hrefs))


def stub(target):
    return f'<meta http-equiv="refresh" content="0; url={target}">'


def ban(path, agent="Googlebot"):
    return Reply(f"User-agent: {agent}\nDisallow: {path}", type="text/plain")


A, GONE = page("A", SECTION), Reply(status=404)
OLD = {"/": home("/a", "/b", "/t.pdf"), "/a": A, "/b": page("B"), "/t.pdf": PDF}
UNLINKED = {"/": home("/b", "/t.pdf")}
MOVED = {"/": home("/z", "/b", "/t.pdf"), "/z": A, "/a": GONE}

# Each row is what changes, the code found at /a, and a part of its message.
ROWS = [
    ({}, None, ""),
    (UNLINKED | {"/a": GONE}, "lost-page", "Nothing in the new version is like it."),
    (MOVED, "lost-page", "/z (confidence 100%)"),
    (MOVED | {"/z": page("Renamed", text=EDITED)}, "lost-page", "Its successor is http"),
    (MOVED | {"/z": page("Other")}, "lost-page", "Nothing in the new version is like it."),
    (UNLINKED | {"/a": GONE, "/b": page("B", prose("A"))}, "lost-page", "/b (confidence 99%)"),
    (MOVED | {"/a": Reply(status=500)}, "lost-page", "It fails: HTTP 500"),
    (MOVED | {"/a": redirect("/no")}, "lost-page", "/no, which fails: HTTP 404"),
    (MOVED | {"/a": redirect("/r"), "/r": redirect("/a")}, "lost-page", "never end"),
    ({"/a": page("Page not found", text="Sorry")}, "lost-page", "with an error page"),
    ({"/a": OLD["/"]}, "lost-page", "with the start page"),
    (MOVED | {"/a": redirect("/z")}, None, ""),
    (MOVED | {"/a": stub("/z")}, None, ""),
    ({"/a": stub("/z"), "/z": A}, None, ""),
    (MOVED | {"/a": redirect("http://127.0.0.1:1/a")}, None, ""),
    (MOVED | {"/a": redirect("/z", 302)}, "temporary-redirect", "status 302"),
    (MOVED | {"/a": redirect("/r"), "/r": redirect("/z")}, "redirect-chain", "2 redirects"),
    (MOVED | {"/a": redirect("/")}, "unrelated-redirect", "the start page. Its successor is"),
    (UNLINKED | {"/a": redirect("/b")}, "unrelated-redirect", "little of its text"),
    (MOVED | {"/a": redirect("/z"), "/z": page("Renamed", SECTION, text=EDITED)}, None, ""),
    ({"/a": page("A")}, "lost-anchor", "#part"),
    (MOVED | {"/a": redirect("/z"), "/z": page("A")}, "lost-anchor", "#part"),
    ({"/a": page("A", '<a name="part"></a>')}, None, ""),
    ({"/a": page("A", SECTION, NOINDEX)}, "lost-indexing", "It is now marked noindex."),
    ({"/a": page("A", SECTION, canonical("/b"))}, "lost-indexing", "/b as canonical"),
    ({"/a": page("A", SECTION, canonical("/a/"))}, None, ""),
    ({"/a": page("A", SECTION, canonical("/z")), "/z": A}, None, ""),
    ({"/robots.txt": ban("/a")}, "lost-indexing", "Disallow: /a"),
    ({"/a": page("A", SECTION, title="")}, "lost-title", 'It was "A".'),
    ({"/a": page("A", SECTION, text=prose("A", 100))}, "lost-text", "now has 10"),
    (UNLINKED, "lost-inlinks", "It had 1 inlink, and now has none."),
]


def found(report):
    return [(x.code, urlsplit(x.url).path) for x in report]


@pytest.mark.parametrize(("changes", "code", "said"), ROWS)
def test_a_planted_loss(serve, changes, code, said):
    old, new = serve(OLD), serve(OLD | changes)
    report = freshmap.open().audit(new.url, against=old.url, retries=0)
    assert [(x.code, x.url) for x in report] == [(code, f"{old.url}a")] * bool(code)
    assert all(said in x.message for x in report)


def test_every_check_is_planted():
    assert {check.code for check in CHECKS} == {row[1] for row in ROWS} - {None} | {"hidden-site"}


def test_a_document_file_is_followed_by_its_bytes(serve):
    old = serve(OLD)
    new = serve(OLD | {"/": home("/a", "/b", "/u.pdf"), "/t.pdf": GONE, "/u.pdf": PDF})
    report = freshmap.open().audit(new.url, against=old.url)
    assert report.redirects == (freshmap.Redirect(f"{old.url}t.pdf", f"{new.url}u.pdf", 1.0),)


def test_a_sibling_with_the_same_boilerplate_is_no_successor(serve):
    def drop(*names):
        pages = {f"/{x}": page(x, prose(x, 30), text=prose("boilerplate")) for x in names}
        return serve({"/": home(*pages), **pages})

    report = freshmap.open().audit(drop("a", "c", "d").url, against=drop("a", "b", "c").url)
    assert found(report) == [("lost-page", "/b")]
    assert "Nothing in the new version is like it." in next(iter(report)).message


@pytest.mark.parametrize(("status", "expected"), [(301, [("lost-page", "/r")]), (302, [])])
def test_an_old_redirect_must_stay_if_it_was_permanent(serve, status, expected):
    old = serve({"/": home("/a", "/r"), "/a": A, "/r": redirect("/a", status)})
    new = serve({"/": home("/a"), "/a": A})
    assert found(freshmap.open().audit(new.url, against=old.url)) == expected


def test_a_query_that_changes_nothing_shares_its_successor_and_an_api_is_no_page(serve):
    api = Reply(b"{}", type="application/json", headers={"X-Robots-Tag": "noindex"})
    pages = {"/a.html": A, "/a.html?ref=menu": A, "/api": api}
    old = serve({"/": home(*pages), **pages})
    new = serve({"/": home("/a/"), "/a/": page("A", text=EDITED)})
    report = freshmap.open().audit(new.url, against=old.url)
    assert {x.new for x in report.redirects} == {f"{new.url}a/"}
    assert len(report.redirects) == report.counts["error"] == 2


def test_findings_follow_the_old_rank(serve):
    pages = {f"/{x}": page(x, links("/z")) for x in "abz"}
    report = freshmap.open().audit(
        serve({"/": home()}).url, against=serve({"/": home(*pages), **pages}).url
    )
    assert found(report) == [("lost-page", x) for x in ("/z", "/a", "/b")]


def test_the_spellings_of_a_page_are_one_loss_and_each_gets_a_redirect(serve):
    spellings = {"/a": redirect("/a/"), "/a/": A, "/a/index.html": A}
    old, new = serve({"/": home(*spellings), **spellings}), serve({"/": home("/z"), "/z": A})
    report = freshmap.open().audit(new.url, against=old.url)
    assert found(report) == [("lost-page", "/a/")]
    assert [urlsplit(x.old).path for x in report.redirects] == list(spellings)


@pytest.mark.parametrize("agent", ["Googlebot", "*", None])
def test_a_hidden_staging_site_is_one_warning_and_a_hidden_live_one_fails(serve, agent):
    def audit(url):
        return found(old.audit(url, against=old, ignore_robots=agent == "*"))

    hidden = agent and {"/robots.txt": ban("/", agent)}
    pages = {"/": ("Home", links("/a")), "/a": ("A", "")}
    visible = {path: page(*parts) for path, parts in pages.items()}
    hidden = visible | (hidden or {path: page(*parts, NOINDEX) for path, parts in pages.items()})
    live, old = serve(visible), freshmap.open("old.db")
    old.crawl(live.url)
    assert audit(serve(hidden).url) == [("hidden-site", "/")]
    live.pages = hidden
    assert sorted(audit(live.url)) == [("lost-indexing", x) for x in pages]


@pytest.mark.parametrize(
    ("html", "is_lost"),
    [
        ('<h2 id="step-2">Go</h2>', True),
        ('<h2 id="Größe">Go</h2>', True),
        ('<h2 id="decade2020">Go</h2>', True),
        ('<section id="step-2"><h2>Go</h2></section>', True),
        ('<span id="utf-8"></span><h2>Go</h2>', True),
        ('<dl><dt id="os.dup2">dup2</dt></dl>', True),
        ('<p id="note">Go</p>', True),
        ('<div id="Wilhelm2003">Go</div>', True),
        ('<a name="part1">Go</a>', True),
        ('<h2 id="id3">Go</h2>', False),
        ('<h2 id="h-3fa85f64">Go</h2>', False),
        ('<h2 id="3fa85f64-5717-4562-b3fc-2c963f66afa6">Go</h2>', False),
        ('<div id="cb17"><pre><span id="a">Go</span></pre></div>', False),
        ('<div id="radix-:r1a:">Go</div>', False),
        ('<div id="tabs-x7kq2z">Go</div>', False),
        ('<sup id="fnref:1">1</sup>', False),
        ('<button id="copy">Go</button><svg><g id="icon"/></svg>', False),
        ('</main><nav><h2 id="menu">Go</h2></nav>', False),
    ],
)
def test_only_anchors_that_people_link_to_are_lost(html, is_lost):
    old, new = (((), page("A", body).encode()) for body in (html, ""))
    assert len(lost_anchors("http://localhost/", old, new, ContentRules())) == is_lost
