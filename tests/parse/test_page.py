from base64 import b64decode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from freshmap import urls
from freshmap.models import Role
from freshmap.parse.links import menus
from freshmap.parse.links.resolve import Targets
from freshmap.parse.page import parse_page
from freshmap.parse.tree import read_document
from freshmap.settings import Settings
from tests.support.shared import shared_cases

URL = "http://a.org/docs/page?q=1"


def parse(html, content_type="text/html", headers=(), **options):
    body = html.encode() if isinstance(html, str) else html
    return parse_page(URL, [("content-type", content_type), *headers], body, Settings(**options))


def targets(html, **options):
    links = parse(html, **options).links
    in_order = sorted(zip(links.places, links.targets, strict=True))
    return [url and url.removeprefix("http://a.org") for _, url in in_order]


def test_encoding_cases():
    cases = shared_cases("encoding")
    found = [read_document(b64decode(case["html_base64"])).encoding.lower() for case in cases]
    assert found == [case["encoding"].lower() for case in cases]


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("<title>é</title>".encode("latin-1"), "text/html; charset=ISO-8859-1"),
        ("<title>é</title>".encode("utf-8-sig"), "text/html; charset=latin1"),
        ("<title>é</title>".encode("utf-16"), "text/html"),
        ("<meta charset=latin1><title>é</title>".encode(), 'text/html;charset="utf-8"'),
        ("<meta charset=latin1><title>é</title>".encode("latin-1"), "text/html; charset=nonsense"),
        ("<title>é</title>".encode(), "text/html"),
    ],
)
def test_decoding(body, content_type):
    assert parse(body, content_type).facts.title == "é"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<a href=""><a href="#x"><a href="?z">', ["/docs/page?q=1"] * 2 + ["/docs/page?z"]),
        ('<a href=" \n b\tc "><a href="../../../d"><a>', ["/docs/bc", "/d"]),
        ('<a href="x"></a><base href="/one/"><base href="/two/">', ["/one/x"]),
        ('<a href="http://[host"></a><a href=ok>', [None, "/docs/ok"]),
        ("<html><body></body></html><a href=late>", ["/docs/late"]),
        ("<meta http-equiv=Refresh content=\"0; URL='/n'\">", ["/n"]),
        ("<meta http-equiv=refresh content=30>", []),
        ('<img src=a srcset="b 1x, c,d 2x,e">', ["/docs/a", "/docs/b", "/docs/c,d", "/docs/e"]),
        ('<template><a href="{{url}}"></a></template><svg><a xlink:href=s>', ["/docs/s"]),
        ("<!-- <a href=x> --><script>'<a href=y>'</script><textarea><a href=z>", []),
        ("<frameset><frame src=f></frameset>", ["/docs/f"]),
        ('<img src="data:image/png;base64,' + "A" * 9999 + '">', ["data:image/png;base64,"]),
    ],
)
def test_targets(html, expected):
    assert targets(html) == expected


def test_a_query_is_written_in_the_pages_encoding():
    body = '<a href="é?q=é">'.encode("latin-1")
    assert targets(body, content_type="text/html; charset=latin1") == ["/docs/%C3%A9?q=%E9"]


def test_a_self_closed_script_in_xhtml_swallows_nothing():
    html = '<script src="s"/><a href="x">x</a>'
    assert targets(html, content_type="application/xhtml+xml") == ["/docs/s", "/docs/x"]


PIECES = [*"/.?#a1 \t\\:%@=é'", "../", "./", "%2e", "//", "http:", "HTTP:", "https://", "b.c"]


@settings(max_examples=1000)
@given(
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
    st.sampled_from([URL, "http://a.org/", "https://a.org/x//y/z.html", "http://a.org/a?b/c"]),
)
def test_the_shortcuts_agree_with_the_url_parser(href, base):
    assert Targets(read_document("é".encode()), base).of_all([href]) == [urls.resolve(href, base)]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<a href=x> one\n <b>tw</b>o </a>", "one two"),
        ("<a href=x><h3>Title</h3><p>More<br>text</p></a>", "Title More text"),
        ("<a href=x><svg><style>.a{}</style></svg>Home</a>", "Home"),
        ('<a href=x> <img alt=""><img alt="The logo"></a>', "The logo"),
        ("<map><area href=x alt=North></map>", "North"),
    ],
)
def test_link_text(html, text):
    assert parse(html).links.labels[0][-1] == text


@pytest.mark.parametrize(
    ("html", "role"),
    [
        ("<a href=x>", Role.VOTE),
        ('<a href=x rel="ugc NOFOLLOW">', Role.PAGE),
        ("<meta name=robots content=nofollow><a href=x>", Role.PAGE),
        ("<link rel=next href=x>", Role.PAGE),
        ('<link rel="alternate stylesheet" href=x>', Role.ASSET),
        ("<link rel=preconnect href=x>", Role.MENTION),
    ],
)
def test_roles(html, role):
    assert parse(html).links.roles == [role]


@pytest.mark.parametrize(
    ("html", "header", "noindex"),
    [
        ('<meta name=ROBOTS content="follow, NoIndex">', "", True),
        ("<meta name=freshmap content=none>", "", True),
        ("<meta name=otherbot content=noindex>", "", False),
        ('<meta name=robots content="max-image-preview:none">', "", False),
        ("", "max-image-preview: none", False),
        ("", "freshmap: noindex", True),
        ("", "otherbot: nofollow, noindex", False),
        ("", "unavailable_after: Fri, 25 Jun 2030 15:00:00 GMT, noindex", True),
    ],
)
def test_noindex(html, header, noindex):
    assert parse(html, headers=[("x-robots-tag", header)]).facts.noindex is noindex


def test_facts():
    html = """<title> A\n title </title><meta name=Description content="About it">
        <link rel=Canonical href="/c#x"><svg><title>Icon</title></svg><h1>One<br>two</h1>"""
    assert parse(html).facts[:4] == ("A title", "About it", "One two", "http://a.org/c")


def test_links_past_the_limit_are_dropped_and_said_to_be():
    parsed = parse("<a href=x></a>" * 5, max_links=3)
    assert len(parsed.links.targets) == 3
    assert "--max-links" in parsed.problem
    assert parse("<a href=x></a>" * 3, max_links=3).problem is None


@pytest.mark.parametrize(
    "layout",
    ["<nav>{}</nav><main><p><a href=x>X</a></main>", "<p>A<footer>\n{}</footer><img src=y>"],
)
def test_a_long_menu_gives_the_same_links_once_it_is_known(monkeypatch, layout):
    items = [f'<a href="/{n}">Item {n}</a>' for n in range(160)]
    items += [
        '<a href="near" rel="nofollow"><img src="i.png" alt="Near"></a>',
        '<a href="#">Up</a>',
    ]
    items += ['<a href="/a/?n=1">Delete</a>', '<a href="/q?n=2"><i class="fa-eye"></i></a>']
    menu = "<ul>" + "".join(f"<li>{item}\n" for item in items) + "</ul>"
    pages = [
        ("http://a.org/", menu),
        ("http://a.org/a/", menu),
        ("http://a.org/a/?n=1", "<br>\n" + menu.replace('href="/7"', 'class="active" href="/7"')),
        ("http://a.org/b/", menu.replace("fa-eye", "fa-trash")),
        ("http://a.org/b/", menu.replace("Item 5<", "Other<")),
        ("http://a.org/b/", menu.replace('<a href="/5"', '<a\nhref="/5"')),
        ("http://a.org/b/", menu.replace('<a href="/9"', '<a\nclass="active" href="/9"')),
        ("http://a.org/b/", f"<template>{menu}</template><main>{menu}</main>"),
        ("http://a.org/b/", f"<meta name=robots content=nofollow>{menu}"),
        ("http://b.org/", menu),
    ]

    def read():
        parses = [parse_page(url, [], layout.format(x).encode(), Settings()) for url, x in pages]
        return [(sorted(zip(*x.links, strict=True)), x.actions, x.facts) for x in parses]

    monkeypatch.setattr(menus, "_known", {})
    found = read()
    assert 0 < len(menus._known) < len(pages) - 1
    monkeypatch.setattr(menus, "LEAST_LINKS", 1000)
    assert found == read()
    assert [len(actions) for _, actions, _ in found[1:4]] == [1, 0, 2]
