"""One planted fault gives that finding and no other, and what only looks like one gives none."""

import gzip
import pkgutil
from urllib.parse import urlsplit

import pytest

from freshmap.audit import checks
from freshmap.audit.checks.registry import CHECKS, GROUPS
from tests.audit.planted import NOINDEX, alternate, canonical, page, prose, robots, site, with_a
from tests.support.servers import Reply, links, redirect


def json_ld(text):
    return f'<script type="application/ld+json">{text}</script>'


def pair(a, b):
    return site(others={"/a": page("A", **a), "/b": page("B", **b)})


CSS = Reply("p { background: url(no.png) }", type="text/css")
LADDER = {f"/{n}": page(f"Step {n}", links(f"/{n + 1}") * (n < 6)) for n in range(1, 7)}
SCRIPT = '<script src="/i.gif"></script>'
BRIEF = prose("brief", 100)
TEXT = prose("shared", 1000)
CHINESE = "".join(chr(0x4E00 + n * n % 20_011) for n in range(2000))
STUB = '<meta http-equiv="refresh" content="0; url=/b">'
FLAWED = '<img src="/i.gif"><h4>Deep</h4><a href="/r">Moved</a>'
TWO_CANONICALS = Reply(page("A", head=canonical("/a")), headers={"Link": "</b>; rel=canonical"})

PLAIN_LENGTH = {"Content-Encoding": "gzip", "Content-Length": len(page("A")), "Connection": "close"}
MISMEASURED = Reply(gzip.compress(page("A").encode()), headers=PLAIN_LENGTH)


def ban(path):
    return {"/robots.txt": Reply(f"User-agent: Googlebot\nDisallow: {path}", type="text/plain")}


# Each row is a code, a site, and the paths of the URLs that are reported.
PLANTED = [
    ("broken-link", site(links("/no")), "/no"),
    ("broken-link", site(links("/r"), {"/r": redirect("/r2"), "/r2": redirect("/no")}), "/r"),
    ("broken-link", site(links("/no#part")), "/no"),
    ("broken-link", site('<iframe src="/no"></iframe>'), "/no"),
    ("broken-asset", site('<img alt="" src="/no.png">'), "/no.png"),
    ("broken-asset", site('<img alt="" src="/i.gif" srcset="/i.gif 1x, /no.png 2x">'), "/no.png"),
    ("broken-asset", site('<img alt="" data-src="/no.png">'), "/no.png"),
    ("broken-asset", with_a(head='<meta property="og:image" content="/no.png">'), "/no.png"),
    ("broken-asset", site("<style>p { background: url(/no.png) }</style>"), "/no.png"),
    ("broken-asset", site('<link rel="stylesheet" href="/s.css">', {"/s.css": CSS}), "/no.png"),
    ("broken-asset", site('<svg><image xlink:href="/no.png"/></svg>'), "/no.png"),
    ("broken-asset", site('<svg><use href="/no.svg#icon"/></svg>'), "/no.svg"),
    ("broken-asset", site('<input type="image" alt="Go" src="/no.png">'), "/no.png"),
    ("broken-asset", site('<video poster="/no.png"></video>'), "/no.png"),
    ("broken-asset", site('<img alt="" src="" data-lazy-src="/no.png">'), "/no.png"),
    ("broken-asset", site('<img alt="" src="/x.png">', {"/x.png": "<!doctype html>Hi"}), "/x.png"),
    ("unusable-address", with_a('<img alt="" src="">'), "/a"),
    ("unusable-address", with_a(links("mailto:")), "/a"),
    ("unusable-address", with_a(links("tel:call-us")), "/a"),
    ("unusable-address", with_a('<img alt="" src="/i.gif" usemap="#no">'), "/a"),
    ("blocked-page", site(others=ban("/")), "/"),
    ("blocked-asset", site('<img alt="" src="/i.gif">', ban("/i")), "/i.gif"),
    ("canonical-conflict", site(others={"/a": TWO_CANONICALS}), "/a"),
    ("long-title", with_a(title="A title that goes on " * 4), "/a"),
    ("broken-anchor", site(links("/a#no"), {"/a": STUB}), "/a"),
    ("broken-anchor", site(links("/a#no")), "/a"),
    ("broken-anchor", site('<p id="Part">' + links("#part")), "/"),
    (
        "broken-anchor",
        site(links("/a#no"), {"/a": page("A", SCRIPT, NOINDEX, h1="", text="Hi")}),
        "/a",
    ),
    ("redirect-loop", site(links("/r"), {"/r": redirect("/s"), "/s": redirect("/r")}), "/r"),
    ("redirect-chain", site(links("/r"), {"/r": redirect("/s"), "/s": redirect("/a")}), "/r"),
    ("redirected-link", site(links("/r"), {"/r": redirect("/a")}), "/r"),
    ("blocked-link", site(others={"/robots.txt": robots("/a")}), "/a"),
    ("blocked-asset", site('<img alt="" src="/i.gif">', {"/robots.txt": robots("/i")}), "/i.gif"),
    ("empty-link-text", site('<a href="/a"> <i class="icon"></i></a>'), "/"),
    ("dead-end", with_a(links("#top", "mailto:a@example.org"), nav=""), "/a"),
    ("deep-page", site(links("/1"), LADDER), "/6"),
    ("noindex-start", site(others={"/": page("Home", links("/a"), NOINDEX)}), "/"),
    ("canonical-broken", with_a(head=canonical("/no")), "/a"),
    ("canonical-conflict", with_a(head=canonical("/r")) | {"/r": redirect("/b")}, "/a"),
    ("canonical-conflict", with_a(head=canonical("/b") + NOINDEX), "/a"),
    ("canonical-conflict", with_a(head=canonical("/a") + canonical("/b")), "/a"),
    ("canonical-conflict", with_a(head=canonical("/c")) | {"/robots.txt": robots("/c")}, "/a"),
    ("canonical-conflict", pair({"head": canonical("/b")}, {"head": NOINDEX}), "/a"),
    ("canonical-conflict", pair({"head": canonical("/b")}, {"head": canonical("/")}), "/a"),
    ("canonical-invalid", pair(*({"head": canonical(f"file:///{x}")} for x in "ab")), "/a /b"),
    (
        "canonical-other-host",
        pair(*({"head": canonical(f"https://example.org/{x}")} for x in "ab")),
        "/",
    ),
    ("hreflang-no-return", with_a(head=alternate("en", "/a") + alternate("da", "/b")), "/a"),
    ("hreflang-invalid", with_a(head=alternate("en_US", "/a")), "/a"),
    ("hreflang-invalid", with_a(head=alternate("en-UK", "/a")), "/a"),
    *(
        ("hreflang-invalid", with_a(head=alternate(code, "/a")), "/a")
        for code in ("jp", "dk", "en-EU", "es-419")
    ),
    ("soft-404", with_a(title="Page not found | Shop", text="Sorry.", description=""), "/a"),
    ("soft-404", with_a(h1="Sorry, we couldn't find that page", text="Try a search."), "/a"),
    ("duplicate-content", site(others={"/b": page("A", footer="Another footer")}), "/a /b"),
    ("near-duplicate", pair({"text": TEXT}, {"text": f"{TEXT} and a little more"}), "/a /b"),
    ("near-duplicate", pair({"text": CHINESE}, {"text": f"新{CHINESE}"}), "/a /b"),
    ("near-duplicate", pair({"text": BRIEF}, {"text": f"{BRIEF[:350]}x{BRIEF[350:]}"}), "/a /b"),
    ("duplicate-title", with_a(title="B"), "/a /b"),
    ("duplicate-title", with_a(title="B", h1="B"), "/a /b"),
    ("duplicate-description", with_a(description="About B"), "/a /b"),
    ("duplicate-h1", with_a(h1="B"), "/a /b"),
    ("missing-title", with_a(title=" "), "/a"),
    ("missing-description", with_a(description=""), "/a"),
    ("missing-h1", with_a(h1=""), "/a"),
    ("missing-h1", with_a(SCRIPT, h1="", text="A short page."), "/a"),
    ("multiple-h1", with_a("<h1>More</h1>"), "/a"),
    ("skipped-heading", with_a("<h2>Two</h2><h4>Four</h4><h4>Again</h4>"), "/a"),
    ("missing-alt", with_a('<a href="/b"><img src="/i.gif"></a>'), "/a"),
    ("invalid-json-ld", with_a(json_ld('{"@context": "https://schema.org",}')), "/a"),
    ("invalid-json-ld", with_a(json_ld('{"@type": "Thing"}')), "/a"),
    ("invalid-json-ld", with_a(json_ld('{"@context": "x", "price": NaN}')), "/a"),
    ("wrong-length", site(others={"/a": MISMEASURED}), "/a"),
    ("large-page", with_a(f"<!--{' ' * 2_000_000}-->"), "/a"),
]
# These take more than pages to plant. Each has a test of its own.
ELSEWHERE = {"failing-url", "unverified-link", "mixed-content", "orphan-page", "slow-page"}
ELSEWHERE |= {"outside-base", "local-link"}

SHELL = '<title>App</title><div id="root"></div><script src="/i.gif"></script>'
BOTH = {"head": alternate("en-GB", "/a") + alternate("x-default", "/b"), "h1": "Same", "text": TEXT}
HARMLESS = {
    "nothing": site(),
    "hints": site('<link rel="preconnect" href="/no"><link rel="dns-prefetch" href="//[bad">'),
    "decoration": site('<img alt="" src="/i.gif"><img src="/i.gif" role="presentation">'),
    "a pixel": site('<noscript><img src="/i.gif"></noscript><img src=/i.gif width=1 height=1>'),
    "a PDF's page": site(links("/m.pdf#page=2"), {"/m.pdf": Reply("%PDF", type="application/pdf")}),
    "routes": site(links("/a#/route", "#!x", "#", "#TOP", "/a#tab=2", "/a#:~:text=word")),
    "anchors": site('<p id="é x"><a name="old"></a>' + links("#%C3%A9%20x", "#old", "#old:~:x")),
    "an app's anchors": site(links("/a#later"), {"/a": SHELL}),
    "a wait": site(links("/a#later"), {"/a": page("A", SCRIPT, h1="", text="Loading")}),
    "a named app": site(links("/a#later"), {"/a": page("A", SHELL, text="")}),
    "a mail shield": site(links("/cdn-cgi/l/email-protection#1a2b")),
    "other schemes": site(links("mailto:a@example.org", "tel:1", "javascript:void(0)")),
    "named links": site(
        '<a href="/a" aria-label="A"></a><a href="/a"><svg><title>A</title></svg></a>'
        '<a href="/a"><img src="/i.gif" alt="A"></a><a href="/a" aria-hidden="true"></a>'
    ),
    "a twin": site(links("/index.html")) | {"/index.html": site(links("/index.html"))["/"]},
    "a copy that says so": site(others={"/b": page("A", head=canonical("/a"))}),
    "a noindex page": with_a(head=NOINDEX, title="", description=""),
    "a nofollow link": site('<a rel="nofollow" href="/c">c</a>', {"/robots.txt": robots("/c")}),
    "a stub": site(links("/a#x"), {"/a": STUB, "/b": page("B", '<p id="x">')}),
    "a script and a region": with_a(head=alternate("zh-Hant-TW", "/a")),
    "a shape of the page": site('<svg><path id="p"/><use href="#p"/></svg><input src="/no">'),
    "a link that shares": site(links("mailto:?subject=Look", "mailto:a%40example.org")),
    "a map": site('<img alt="" src="/i.gif" usemap="#m"><map name="m"></map>'),
    "flaws of a noindex page": with_a(FLAWED, NOINDEX) | {"/r": redirect("/b")},
    "a view": site(links("/a?reply=1"), {"/a?reply=1": page("A", head=canonical("/a") + NOINDEX)}),
    "a second page": site(links("/a/page/2/"), {"/a/page/2/": page("A", text=TEXT)}),
    "a frame": site('<iframe src="/f"></iframe>', {"/f": "<p>A widget"}),
    "countries": pair(BOTH, BOTH),
    "half alike": pair({"text": TEXT + prose(1, 500)}, {"text": TEXT + prose(2, 500)}),
    "a large menu": pair({"nav": links("/") + TEXT * 5}, {"nav": links("/") + TEXT * 5}),
    "about errors": with_a(title="404 Not Found - HTTP"),
    "a number": with_a(title="Room 404", text="Free today."),
    "a logo for an h1": with_a(h1='<img src="/i.gif" alt="A">'),
    "a footer's heading": with_a(footer="<h5>Contact</h5>"),
    "JSON-LD": with_a(json_ld('//<![CDATA[\n[{"@context": "x"}]\n//]]>') + json_ld(" ")),
}


@pytest.mark.parametrize(("code", "pages", "paths"), PLANTED, ids=[row[0] for row in PLANTED])
@pytest.mark.same_sql("code")
def test_a_planted_fault_is_the_only_finding(audited, code, pages, paths):
    found = sorted((finding.code, urlsplit(finding.url).path) for finding in audited(pages))
    assert found == [(code, path) for path in paths.split()]


@pytest.mark.parametrize("name", HARMLESS)
def test_a_clean_site_has_no_findings(audited, name):
    assert audited(HARMLESS[name]) == []


def test_every_check_is_planted():
    ours = {check.code for check in CHECKS if check not in GROUPS["Sitemaps"]}
    assert ours == {row[0] for row in PLANTED} | ELSEWHERE


def test_every_module_of_checks_is_registered():
    modules = {module.name for module in pkgutil.iter_modules(checks.__path__)} - {"registry"}
    assert modules == {check.find.__module__.rpartition(".")[2] for check in CHECKS}
