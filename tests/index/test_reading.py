from dataclasses import fields

import pytest

import freshmap
from freshmap.index import listings
from freshmap.index.engine.connect import connected
from tests.support.servers import links, redirect


@pytest.fixture
def site(serve, index):
    site = serve({"/": links("/b", "/a", "/a", "/"), "/a": links("/b", "/c"), "/b": links("/a")})
    index.crawl(site.url)
    return site


def test_listings_keep_their_order_across_pages(site, index, monkeypatch):
    monkeypatch.setattr(listings, "PAGE_ROWS", 2)
    monkeypatch.setattr("freshmap.index.engine.database.PAGE_ROWS", 2)
    assert list(site.rows(index)) == ["/", "/a", "/b", "/c"]
    assert [link.href for link in index.links()] == ["/b", "/a", "/a", "/", "/b", "/c", "/a"]
    assert len(list(index.links(limit=3))) == 3


def test_filters(site, index):
    assert [x.source for x in index.links(target=f"{site.url}%61#x")] == [site.url] * 2 + [
        f"{site.url}b"
    ]
    assert [x.href for x in index.links(source=f"{site.url}a", state="broken")] == ["/c"]
    assert [url.inlinks for url in index.urls()] == [0, 2, 2, 1]


def test_inlinks_arrive_through_redirects(serve, index):
    pages = {
        "/": links("/guide", "/both", "/far", "/ping"),
        "/both": links("/guide", "/guide/"),
        "/far": links("/manual"),
        "/manual": redirect("/guide"),
        "/guide": redirect("/guide/"),
        "/guide/": links("/guide"),
        "/ping": redirect("/pong"),
        "/pong": redirect("/ping"),
    }
    site = serve(pages)
    index.crawl(site.url)
    listed = {url.url: url.inlinks for url in index.urls()}
    assert [listed[site.origin + x] for x in ("/guide/", "/manual", "/pong")] == [3, 1, 1]
    assert {x["url"]: x["inlinks"] for x in index.sql("SELECT url, inlinks FROM urls")} == listed


def test_a_page_has_the_inlinks_of_its_duplicate(serve, index):
    home = links("/index.html", "/a", "/b")
    pages = {"/a": links("/index.html", "/"), "/b": links("/old"), "/old": redirect("/index.html")}
    site = serve(pages | {"/": home, "/index.html": home})
    index.crawl(site.url)
    page = index.show(site.url)
    assert page.inlinks == len(page.top_inlinks) == 2


def test_the_views_have_the_fields_of_the_records(site, index):
    for view, record in ("urls", freshmap.Url), ("links", freshmap.Link):
        assert index.sql(f"SELECT * FROM {view}").columns == tuple(f.name for f in fields(record))


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("select count(*) n from links;", {"n": 7}),
        ("SELECT count(*) n FROM links JOIN urls ON url = target WHERE status = 404", {"n": 1}),
        ("WITH t AS (SELECT depth FROM urls) SELECT max(depth) n FROM t", {"n": 2}),
        (
            "SELECT a.depth, b.depth FROM urls a, urls b WHERE a.depth = 2 AND b.depth = 0",
            {"depth": 2, "depth_2": 0},
        ),
        ("""SELECT count(*) n FROM json_each('{"a": 1, "b": 2}')""", {"n": 2}),
    ],
)
def test_sql(site, index, query, row):
    assert list(index.sql(query)) == [row]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM url",
        "DROP VIEW urls",
        "SELECT 1; DELETE FROM url",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'other.db'",
        "PRAGMA user_version = 9",
        "SELECT body FROM response",
        "WITH x AS (SELECT * FROM url) SELECT * FROM x",
        "SELECT nonsense FROM urls",
        "",
    ],
)
def test_sql_only_reads_the_views(site, index, tmp_path, query):
    with pytest.raises(freshmap.UsageError):
        index.sql(query)
    assert index.status().urls == 4
    assert not (tmp_path / "other.db").exists()


def test_bad_calls_fail_where_they_are_made(site, index):
    with pytest.raises(freshmap.UsageError, match="not one of"):
        index.urls(state="fine")
    with pytest.raises(freshmap.UsageError, match="not a site"):
        index.links(site="other.invalid")
    with pytest.raises(freshmap.UsageError, match=f"Did you mean {site.url}a"):
        index.show(f"{site.url}a/")


@pytest.mark.sqlite
def test_the_index_does_not_grow_with_recrawls(site, index):
    for turn in range(10):
        site.pages["/a"] = links(*(f"/missing-{turn}-{n}" for n in range(5)))
        index.crawl()
    with connected(index.path, "read") as db:
        assert db.value("SELECT count(*) FROM url") == 8
        assert db.value("SELECT count(*) FROM label") < 20


def test_pages_read_back_whole_before_and_after_a_dictionary_is_trained(serve, index, monkeypatch):
    monkeypatch.setattr("freshmap.index.responses._TRAINED_AFTER", 400)

    def page(request):
        menu = "".join(f'<li class="entry-{n}">Section {n}</li>' for n in range(40))
        return f"<nav>{menu}</nav><main><h1>Page {request.path}{suffix}</h1></main>"

    suffix, site = "", serve({"/": links(*range(700))}, fallback=page)
    index.crawl(site.url)
    with connected(index.path, "read") as db:
        assert db.value("SELECT count(*) FROM dictionary") == 1
    assert [row["h"] for row in index.extract({"h": "h1"}) if row["h"]] == sorted(
        f"Page /{n}" for n in range(700)
    )
    suffix = " anew"
    index.crawl(max_pages=5)
    assert index.diff(f"{site.url}0").edits[0].new == "Page /0 anew"
