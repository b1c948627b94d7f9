import json
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import cache
from threading import Event, Thread

import jsonschema
import pytest
from openapi_spec_validator import validate

import freshmap
from freshmap.web import background
from freshmap.web.queries.urls import ORDERS
from tests.conftest import Clock
from tests.support.servers import Site, links, redirect, urlset
from tests.web.client import call, request

DAY = 86400


def page(title, *hrefs, text="Some words."):
    return f"<title>{title}</title><main><h1>Head</h1><p>{text}</p>{links(*hrefs)}</main>"


def crawled_site(serve, index):
    site = serve(
        {
            "/": page("Home", "/a/one", "/a/one#x", "/a/two", "/b/deep/three", "/old", "http://[x"),
            "/a/one": page("=SUM(1) 100%", "/a/two", "/b/deep/three", "/dead", "mailto:a@b.test"),
            "/a/two": page("Two", "/", "/b/deep/three", "/dead", text="The price is ten pounds."),
            "/b/deep/three": page("Three", "/"),
            "/old": redirect("/a/two"),
            "/lonely": page("Lonely"),
        }
    )
    site.pages["/sitemap.xml"] = urlset(site.origin, "/", "/a/one", "/lonely", "/old")
    index.crawl(site.url)
    return site


@pytest.fixture
def site(serve, index):
    return crawled_site(serve, index)


@pytest.fixture
def server(site, index):
    with freshmap.serve(index, port=0) as server:
        yield server


@pytest.fixture(scope="module")
def views(request, tmp_path_factory):
    """Each server's background work starts processes, so tests that only read share one."""

    @cache
    def on(engine):
        location = tmp_path_factory.mktemp("view") / "site.db"
        if engine == "postgresql":
            location = request.getfixturevalue("cluster").new_schema()
        index = freshmap.open(location, clock=Clock())
        site = crawled_site(lambda pages: stack.enter_context(closing(Site(pages))), index)
        return site, index, stack.enter_context(freshmap.serve(index, port=0))

    with ExitStack() as stack:
        yield on


@pytest.fixture
def view(views, engine):
    """The site, its index and their server, which the test must leave as they are."""
    return views(engine)


def paths(site, rows, field="url"):
    return [row[field].removeprefix(site.origin) for row in rows]


def test_every_answer_is_as_openapi_describes_it(site, index, server):
    site.pages["/a/two"] = page("Two", "/", "/dead", text="The price is nine pounds.")
    index.crawl()
    document = call(server, "openapi.json")
    validate(document)
    ids = {
        "/api/problems/{id}": call(server, "problems", wait=True)["items"][0]["id"],
        "/api/changes/{id}": call(server, "changes", kind="content")["items"][0]["id"],
    }
    for path, item in document["paths"].items():
        if "comparison" in path or "redirects" in path or "alerts.csv" in path:
            continue
        names = {x["name"] for x in item["get"]["parameters"]}
        query = {"url": site.url, "site": site.url, "wait": True}
        name = path.format(id=ids.get(path)).removeprefix("/api/")
        answer = call(server, name, **{key: x for key, x in query.items() if key in names})
        [content] = item["get"]["responses"]["200"]["content"].values()
        assert answer, path
        if not path.endswith(".csv"):
            jsonschema.validate(answer, content["schema"] | {"components": document["components"]})


def test_the_overview_counts_what_the_index_holds(view):
    _, index, server = view
    overview, status = call(server, "overview", wait=True), index.status()
    assert overview["states"] == {state: getattr(status, state) for state in overview["states"]}
    figures = overview["figures"]
    assert figures["links"] == status.links
    assert {x["value"]: x["count"] for x in figures["statuses"]} == {200: 5, 301: 1, 404: 1}
    assert {x["value"]: x["count"] for x in figures["depths"]} == {0: 1, 1: 4, 2: 1, None: 1}
    assert [(x["day"], x["kinds"]["new"]) for x in figures["changes"]] == [("2027-01-15", 5)]
    assert overview["problems"]["counts"] == index.audit().counts


@pytest.mark.sqlite
def test_savings_count_neither_idle_time_nor_needless_visits(serve, index, clock):
    index.crawl(serve({"/": page("Only")}).url)

    def savings_after(seconds, **query):
        clock.now += seconds
        index.crawl()
        found = call(server, "overview", wait=True, **query)["figures"]["savings"]
        return found["fetches"], found["fixed_fetches"], found["saved"]

    with freshmap.serve(index, port=0) as server:
        assert savings_after(100 * DAY) == (1, 1, 0)  # Its TTL was a day.
        assert savings_after(2 * DAY) == (2, 3, 1)
        assert savings_after(1) == (3, 3, 0)
        assert savings_after(1) == (4, 3, -1)
        assert savings_after(1, interval="1h") == (5, 72, 67)


def test_urls_are_filtered_sorted_and_paged(view):
    site, index, server = view
    for query, expected in [
        (dict(q="100%"), ["/a/one"]),
        (dict(q="_"), []),
        (dict(q="THREE"), ["/b/deep/three"]),
        (dict(state="Broken", q=""), ["/dead"]),
        (dict(status=301), ["/old"]),
        (dict(depth=0), ["/"]),
        (dict(folder=f"{site.url}a/", sort="-url"), ["/a/two", "/a/one"]),
        (dict(in_sitemap="false", state="ok"), ["/a/two", "/b/deep/three"]),
    ]:
        answer = call(server, "urls", **query)
        assert (paths(site, answer["items"]), answer["total"]) == (expected, len(expected)), query
        assert paths(site, call(server, "urls.csv", **query)) == expected
    inlinks = {url.url: url.inlinks for url in index.urls()}
    for name in ORDERS:
        pages = [call(server, "urls", sort=f"-{name}", limit=4, offset=n, wait=1) for n in (0, 4)]
        rows = pages[0]["items"] + pages[1]["items"]
        assert {row["url"]: row["inlinks"] for row in rows} == inlinks
        assert pages[0]["total"] == pages[1]["total"] == len(inlinks)
        values = [row[name] for row in rows]
        known = sorted((x for x in values if x is not None), reverse=True)
        assert values[: len(known)] == known, name
    assert call(server, "urls.csv", q="SUM")[0]["title"] == "'=SUM(1) 100%"


def test_links_are_each_given_once(view):
    site, index, server = view
    everything = [asdict(link) for link in index.links()]
    for query, passes in [
        ({}, lambda _: True),
        (dict(state="broken"), lambda x: x["state"] == "broken"),
        (dict(target=f"{site.url}a/one"), lambda x: x["target"] == f"{site.url}a/one"),
        (dict(target="mailto:a@b.test"), lambda x: x["href"] == "mailto:a@b.test"),
        (dict(source=site.url, region="content", kind="a"), lambda x: x["source"] == site.url),
        (dict(q="to /DEAD"), lambda x: x["href"] == "/dead"),
    ]:
        for sort in "source", "target":
            found, after = [], ""
            while after is not None:
                answer = call(server, "links", sort=sort, limit=2, after=after, **query)
                found, after = found + answer["items"], answer["next"]
            assert found
            assert sorted(found, key=repr) == sorted(filter(passes, everything), key=repr)
            assert (ends := [x[sort] or "" for x in found]) == sorted(ends)
            assert len(call(server, "links.csv", sort=sort, **query)) == len(found)


def test_a_problem_keeps_its_address_until_it_is_fixed(site, index, server):
    [problem] = call(server, "problems", code="broken-link", q="/dead", wait=True)["items"]
    address = f"problems/{problem['id']}"
    site.pages["/"] += links("/another-dead")
    index.crawl()
    assert call(server, "problems")["age"]["stale"]
    answer = call(server, address, wait=True)
    assert sorted(paths(site, answer["items"], "source")) == ["/a/one", "/a/two"]
    assert call(server, address, offset=1)["items"] == answer["items"][1:]
    assert call(server, "findings", url=f"{site.url}a/one", code="broken-link")["total"] == 1
    assert len(call(server, "findings.csv")) == len(list(index.audit()))
    site.pages["/dead"] = page("Back")
    index.crawl()
    assert request(server.port, f"/api/{address}?wait=1").status == 404


def test_a_page_with_its_dom_and_its_changes(site, index, server, clock):
    url = f"{site.url}a/two"
    site.pages["/a/two"] = site.pages["/a/two"].replace("ten", "nine")
    clock.now += DAY
    index.crawl()
    facts = call(server, "page", url=url)
    assert facts["path"] == [site.url, url]
    assert [visit["outcome"] for visit in facts["history"]] == ["new", "content"]
    assert call(server, "dom", url=url)["items"] == [asdict(x) for x in index.dom(url)]
    newest, first = call(server, "changes", url=url)["items"]
    assert first["kind"] == "new"
    assert ["added", "nine"] in newest["edits"][0]["pieces"]
    assert call(server, "changes", since="1h")["items"] == [newest]
    assert call(server, f"changes/{newest['id']}") == newest


def test_the_map_sums_folders_and_the_links_between_them(view):
    site, _, server = view

    def shown(**query):
        answer = call(server, "map", wait=True, **query)
        names = {node["id"]: node["name"] for node in answer["nodes"]}
        return answer, {
            (names[x["source"]], names[x["target"]]): x["links"] for x in answer["edges"]
        }

    top, edges = shown()
    assert sum(node["rank"] for node in top["nodes"]) == pytest.approx(1)
    assert {x["name"]: x["pages"] for x in top["nodes"] if x["kind"] == "folder"} == {
        "a/": 2,
        "b/": 1,
    }
    assert (edges["a/", "b/"], edges["a/", "dead"], edges["b/", "./"]) == (2, 2, 1)
    assert edges["./", "a/"] == 2  # One page is linked to both directly and through a redirect.
    inner, edges = shown(folder=f"{site.url}a")
    assert (paths(site, inner["trail"]), edges) == (["/", "/a/"], {("one", "two"): 1})


def test_a_crowded_folder_is_bounded(serve, index):
    names = [f"/{n}" for n in range(200)]
    site = serve({"/": links(*names)} | {name: page(name, "/", *names[:5]) for name in names})
    index.crawl(site.url)
    with freshmap.serve(index, port=0) as server:
        answer = call(server, "map", wait=True)
    assert len(answer["nodes"]) == 150
    assert 400 <= len(answer["edges"]) <= 400 + 150
    assert sum(node["pages"] for node in answer["nodes"]) == 201
    assert (answer["nodes"][-1]["kind"], answer["nodes"][-1]["pages"]) == ("rest", 52)


def test_sitemaps_listed_against_reachable(view):
    site, _, server = view
    answer = call(server, "sitemaps", wait=True)
    assert [(x["url"], x["entries"]) for x in answer["files"]] == [(f"{site.url}sitemap.xml", 4)]
    groups = dict(
        both=["/", "/a/one"],
        orphan=["/lonely"],
        unfit=["/old"],
        unlisted=["/a/two", "/b/deep/three"],
    )
    assert answer["counts"] == {"listed": 4} | {name: len(x) for name, x in groups.items()}
    for name, expected in groups.items():
        assert paths(site, call(server, "urls", coverage=name)["items"]) == expected


def test_a_site_filter_holds_throughout(site, serve, index, server):
    other = serve({"/": page("Other", "/nowhere")})
    index.crawl(other.url)
    for name in "problems", "findings", "urls", "map", "sitemaps":
        assert site.origin not in json.dumps(call(server, name, site=other.url, wait=True))
    assert paths(other, call(server, "changes", site=other.url)["items"]) == ["/"]
    assert paths(other, call(server, "links", site=other.url)["items"], "target") == ["/nowhere"]
    assert call(server, "overview", site=other.url)["figures"]["links"] == 1


def test_a_crawl_is_running_until_it_ends(site, index, server):
    asked, go_on = Event(), Event()
    site.pages["/"] = lambda _: asked.set() or (go_on.wait(30) and page("Home"))
    (crawl := Thread(target=index.crawl)).start()
    assert asked.wait(30)
    during = call(server, "status")
    go_on.set()
    crawl.join()
    after = call(server, "status")
    assert (during["crawl"]["running"], after["crawl"]["running"]) == (True, False)
    assert during["version"] != after["version"]


def test_background_work_that_fails_says_why(site, index, tmp_path):
    (tmp_path / "freshmap.toml").write_text("max_pagez = 1")
    with freshmap.serve(index, port=0) as server:
        age = call(server, "problems", wait=True)["age"]
        assert request(server.port, "/api/findings.csv").status == 503
    assert not age["pending"]
    assert "max_pagez" in age["error"]


def test_requests_do_not_wait_for_background_work(site, index, monkeypatch):
    done = Event()
    monkeypatch.setattr(background.Background, "_run", lambda *_: done.wait(30) and "Stopped.")
    with freshmap.serve(index, port=0) as server:
        answers = [call(server, name) for name in ("overview", "problems", "map", "sitemaps")]
        urls = call(server, "urls", sort="-inlinks")
        done.set()
    assert all(answer["age"]["pending"] for answer in answers)
    assert urls["items"][0]["inlinks"] > 0


def test_bad_requests_say_what_to_do(view):
    site, _, server = view
    for target, status, words in [
        ("urls?state=dead", 400, "one of queued"),
        ("urls?limit=0", 400, "from 1 to 1000"),
        ("urls?offset=" + "9" * 30, 400, "whole number"),
        ("urls?stat=ok", 400, "Did you mean `state`"),
        ("urls?q=%00", 400, "NUL"),
        ("urls?site=http://elsewhere.test/", 400, site.url),
        ("links?after=x", 400, "`next`"),
        ("changes?since=soon", 400, "duration"),
        ("overview?interval=0", 400, "such as"),
        ("page", 400, "needs `url`"),
        (f"page?url={site.url}a/one/", 404, "Did you mean"),
        (f"dom?url={site.url}old", 404, "redirects to"),
        ("changes/999", 404, "expired"),
        ("map?folder=nowhere&wait=1", 404, "Leave out"),
        ("nothing", 404, "openapi.json"),
    ]:
        answer = request(server.port, f"/api/{target}")
        assert (answer.status, words in answer.message) == (status, True), answer.text


def test_a_search_finds_an_address_as_people_write_it(serve, index):
    site = serve({"/": links("/café au lait", "/tea")}, fallback="page")
    index.crawl(site.url)
    with freshmap.serve(index, port=0) as server:
        assert paths(site, call(server, "urls", q="café au")["items"]) == ["/caf%C3%A9%20au%20lait"]
