"""Content against template, through real crawls of a small site."""

import random

import pytest

from tests.support.servers import Reply, links

PAGES = range(12)
STORIES = "Tides", "Knots"


def prose(page, count=3):
    chance = random.Random(page)
    words = (
        " ".join("".join(chance.choices("abcdefg", k=5)) for _ in range(14)) for _ in range(count)
    )
    return "".join(f"<p>{paragraph}.</p>" for paragraph in words)


def page(n, extra="", title="{name} - Acme 1.0", side="Menu"):
    name = f"Page {'abcdefghijklm'[n]}x"
    return (
        f"<title>{title.format(name=name)}</title><nav>{side}{links(*PAGES)}</nav>"
        f"<main><h1>{name}</h1>{prose(n)}<h2>More</h2>{extra}</main>"
    )


@pytest.fixture
def recrawl(serve, index, clock):
    """Crawl two versions, each a function of the page's number, and return the changes."""

    def run(old, new, **settings):
        site = serve({"/": links(*PAGES)} | {f"/{n}": old(n) for n in PAGES})
        index.crawl(site.url, exclude=["/x*"], **settings)
        cursor = max(change.id for change in index.changes())
        site.pages |= {f"/{n}": new(n) for n in PAGES}
        clock.now += 3600
        index.crawl()
        changes = index.changes(after=cursor, kind=["content", "template"])
        return {int(change.url.removeprefix(site.url)): change.kind for change in changes}

    return run


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("<p>It is red.", "<p>It is blue.", "content"),
        ("<table><tr><td>1<td>2</table>", "<table><tr><td>1<td>3</table>", "content"),
        ("<p>One</p><p>Two</p>", "<p>Two</p><p>One</p>", "content"),
        ("<pre>if a:\n  b</pre>", "<pre>if a:\nb</pre>", "content"),
        ("<a href=/x?file=1>Get</a>", "<a href=/x?file=2>Get</a>", "content"),
        (
            "<a href=//v.invalid/watch?v=aB3>See</a>",
            "<a href=//v.invalid/watch?v=cD4>See</a>",
            "content",
        ),
        ("<img src=/a.png>", "<img src=/b.png>", "content"),
        ("<p>Due on 2026-01-02", "<p>Due on 2026-01-03", "content"),
        (
            "<p>It includes 100 downloads a month.",
            "<p>It includes 500 downloads a month.",
            "content",
        ),
        ("<table><td>1,000 reads</table>", "<table><td>5,000 reads</table>", "content"),
        (
            "<p>It is built and opens on 3 May 2027",
            "<p>It is built and opens on 9 May 2028",
            "content",
        ),
        ("<iframe src=/x?v=aaa></iframe>", "<iframe src=/x?v=bbb></iframe>", "content"),
        ("<img src=/i.php?cat.png>", "<img src=/i.php?dog.png>", "content"),
        ("<a href=/x?token_id=1>It</a>", "<a href=/x?token_id=2>It</a>", "content"),
        pytest.param("<p>yes<p>yes" * 2000, "<p>yes<p>no" * 2000, "content", id="repeats"),
        ("<p>a <b>b</b>\n c</p>", '<div class="new"><p>a b c</p></div>', "template"),
        ("<img src=/a.png?v=1>", "<img src=/a.png?v=2>", "template"),
        ("<img src=/a.3f2a1b9c.png>", "<img src=/a.77e0c1d2.png>", "template"),
        ("<a href=/x?csrf=1>Save</a>", "<a href=/x?csrf=2>Save</a>", "template"),
        ("<p>Posted 3 minutes ago", "<p>Posted an hour ago", "template"),
        ("<p>1,204 views", "<p>1.3k views", "template"),
        ("<p>Last updated on Jan 2, 2026", "<p>Last updated on Feb 10, 2026", "template"),
        (
            "<script>a(1)</script><input value=1>",
            "<script>a(2)</script><input value=2>",
            "template",
        ),
    ],
)
@pytest.mark.same_sql
def test_one_page_changes(recrawl, old, new, kind):
    assert recrawl(lambda n: page(n, old), lambda n: page(n, old if n else new)) == {0: kind}


@pytest.mark.parametrize(
    ("version", "kind"),
    [
        (lambda n, v: page(n, side=f"Recent: post {v}"), "template"),
        (lambda n, v: page(n, title=f"{{name}} - Acme 1.{v}"), "template"),
        (lambda n, v: page(n, title=f"{{name}} in Acme 1.{v}"), "template"),
        (lambda n, v: page(n, f"<div>Gezien door {n * 7 + v} lezers</div>"), "template"),
        (
            lambda n, v: page(n, f"<div><a href=/{(n + v) % 12}>{STORIES[v]} {n}</a></div>"),
            "template",
        ),
        (lambda n, v: page(n, f"<a href=/x?k={n}z{v}>Save</a>"), "template"),
        (lambda n, v: f"<main><p>The river stands at {n + v} cm.</main>", "content"),
        (
            lambda n, v: page(n, f"<div class=k>{['Fine', prose(n + 20, 1)[3:-4]][v]}</div>"),
            "content",
        ),
        (lambda n, v: page(n, f"<div class=k>${19 + v}.99</div>"), "content"),
        (lambda n, v: page(n, f"<div class=k>{['In', 'Out of'][v]} stock</div>"), "content"),
        (lambda n, v: page(n, f"<table><tr><td>Weight<td>{n + v} g</table>"), "content"),
        (lambda n, v: page(n).replace(".</p>", f" by {['Ann', 'Bo'][v]}.</p>", 1), "content"),
    ],
)
def test_every_page_changes(recrawl, version, kind):
    assert recrawl(lambda n: version(n, 0), lambda n: version(n, 1)) == dict.fromkeys(PAGES, kind)


def test_a_notice_on_a_few_pages_is_content(recrawl):
    notice = "<div class=note>No longer supported</div>"
    assert recrawl(page, lambda n: page(n, notice * (n < 3))) == dict.fromkeys(range(3), "content")


def test_a_title_alone_is_content(recrawl):
    changes = recrawl(page, lambda n: page(n) if n else page(n, title="Renamed - Acme 1.0"))
    assert changes == {0: "content"}


def test_an_edit_is_found_under_a_whole_new_theme(recrawl):
    def themed(n):
        name, text = (
            f"Page {'abcdefghijklm'[n]}x",
            prose(n) if n else prose(n).replace(" ", " new ", 1),
        )
        return (
            f"<title>Acme | {name}</title><div class=a>{links(*PAGES)}</div><div class=b>"
            f"<div>You are here</div><h2>{name}</h2>{text}<h3>More</h3><div>Share this</div></div>"
        )

    assert recrawl(page, themed) == dict.fromkeys(PAGES, "template") | {0: "content"}


def test_text_can_be_ignored_by_pattern(recrawl):
    changes = recrawl(
        lambda n: page(n, "<p>Ref AB-1"),
        lambda n: page(n, "<p>Ref AB-1" if n else "<p>Ref CD-2"),
        ignore_text=r"[A-Z]{2}-\d",
    )
    assert changes == {0: "template"}


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_new_selectors_or_a_new_parser_change_nothing(serve, index, monkeypatch):
    site = serve({"/": page(0)})
    index.crawl(site.url)
    monkeypatch.setattr("freshmap.parse.page._PARSER_VERSION", 999)
    index.crawl(content_selector="nav")
    site.pages["/"] += "<!-- other bytes -->"
    index.crawl(content_selector="h1")
    assert [change.kind for change in index.changes()] == ["new"]


@pytest.mark.parametrize(
    ("change", "kinds"),
    [
        ({}, []),
        ({"headers": {"ETag": '"2"'}}, ["content"]),
        ({"headers": {"Last-Modified": "Thu, 02 Jan 2025 00:00:00 GMT"}}, ["content"]),
        ({"body": "PK longer"}, ["content"]),
    ],
)
def test_a_file_that_is_not_hashed_changes_by_its_validators(serve, index, change, kinds):
    def archive(body="PK", headers=None):
        usual = {"ETag": '"1"', "Last-Modified": "Wed, 01 Jan 2025 00:00:00 GMT"}
        reply = Reply(body, headers=usual | (headers or {}), type="application/zip")
        return lambda request: request.headers.__delitem__("If-None-Match") or reply

    site = serve({"/": archive()})
    index.crawl(site.url)
    site.pages["/"] = archive(**change)
    index.crawl()
    assert [change.kind for change in index.changes(after=1)] == kinds
