import pytest

from freshmap.fetch.host_rules import HeaderRules, RedirectRules
from tests.audit.ci_site import build, page

BASE = "https://example.com/"
HEADERS = b"""
# Previews stay out of search.
https://:project.pages.dev/*
  X-Robots-Tag: noindex
/*
  Basic-Auth: me:secret
/drafts/*
  X-Robots-Tag: noindex
/drafts/*.pdf
\t! X-Robots-Tag
https://example.com/old/:name
  Link: </new/:name>; rel="canonical"
"""


@pytest.mark.parametrize(
    ("rule", "path", "expected"),
    [
        ("/a /b", "a/", (301, "b")),
        ("/a /b#part 308", "a?q=1", (308, "b?q=1")),
        ("/blog/*.html /news/:splat 302", "blog/2020/a.html", (302, "news/2020/a")),
        ("/shop id=:id /item/:id 301", "shop?id=7", (301, "item/7")),
        ("/shop id=:id /item/:id 301", "shop", None),
        ("/shop id=:id /item/:id 301", "shop?id=7&b=1", None),
        ("/p/:code /p?code=:code", "p/x", (301, "p?code=x")),
        ("/a /b 200! Role=admin", "a", None),
        ("/a /b Language=de", "a", None),
        ("/*/*/*/* /b", "a/a/a/a", None),
    ],
)
def test_redirects(rule, path, expected):
    found = RedirectRules(rule.encode(), BASE).apply(BASE + path, is_shadowed=False)
    assert found == (expected and (expected[0], BASE + expected[1]))


@pytest.mark.parametrize(
    ("base", "path", "expected"),
    [
        (BASE, "", []),
        ("https://shop.pages.dev/", "", [("x-robots-tag", "noindex")]),
        (BASE, "drafts/a/", [("x-robots-tag", "noindex")]),
        (BASE, "drafts/a.pdf", []),
        (BASE, "old/a", [("link", '</new/a>; rel="canonical"')]),
    ],
)
def test_headers(base, path, expected):
    assert HeaderRules(HEADERS, base).apply(base + path) == expected


@pytest.mark.sqlite
def test_a_change_to_the_headers_alone_changes_the_verdict(index):
    files = {"/": page("Home", '<a href="a.html">a</a><a href="_headers">b</a>'), "/a.html": "A"}
    for rules, why_not in (("/a.html\n  X-Robots-Tag: noindex", "noindex"), ("", None)):
        index.crawl(build("site", files | {"/_headers": rules}), base_url=BASE)
        verdicts = {x.url.removeprefix(BASE): x.why_not for x in index.urls()}
        assert verdicts == {"": None, "a.html": why_not, "_headers": "broken"}
