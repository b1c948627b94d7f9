import random

import networkx
import pytest

from freshmap.index import counters
from freshmap.index.engine.connect import connected
from freshmap.index.engine.sqlite import crawling
from freshmap.rank import large, queries, sites
from tests.support.servers import Reply, links, redirect


@pytest.fixture(params=[0, 10**9], ids=["numpy", "python"])
def solver(request, monkeypatch):
    monkeypatch.setattr(sites, "_MOST_EDGES_IN_PYTHON", request.param)
    monkeypatch.setattr(large, "_TEXT_AT_ONCE", 50)
    monkeypatch.setattr(large, "_BLOCK", 1)


def assert_ranks(rows, site, edges, nodes=()):
    graph = networkx.DiGraph(edges)
    graph.add_nodes_from(nodes)
    expected = networkx.pagerank(graph, tol=1e-13, max_iter=999)
    found = {row.url.removeprefix(site.origin): row.rank for row in rows}
    assert found == pytest.approx(expected, abs=3e-7)
    assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.usefixtures("solver")
def test_what_counts_as_a_node_and_an_edge(serve, index):
    home = links("/a", "/a#again", "/old", "/", "/file", "/gone", "/index.html")
    other = serve({"/": "another site"})
    site = serve(
        {
            "/": home,
            "/index.html": home,
            "/a": links("/index.html", other.url) + "<a rel=nofollow href=/c></a><iframe src=/b>",
            "/old": redirect("/older"),
            "/older": redirect("/b"),
            "/b": "<map><area href=/a></map>" + links("/old"),
            "/c": "<meta name=robots content=nofollow>" + links("/a"),
            "/file": Reply("text", type="text/plain"),
        }
    )
    index.crawl(site.url, other.url)
    edges = [("/", "/a"), ("/", "/b"), ("/a", "/"), ("/b", "/a")]
    assert_ranks(index.rank(site=site.url), site, edges, ["/c"])
    assert [row.rank for row in index.rank(site=other.url)] == [1]


@pytest.mark.usefixtures("solver")
def test_a_random_site_with_and_without_its_menu(serve, index):
    chance = random.Random(7)
    paths = ["/", *(f"/{n}" for n in range(60))]
    menu = paths[:4]
    chosen = {path: chance.sample(paths, chance.randrange(5)) for path in paths} | {"/": paths}
    site = serve(
        {p: f"<nav>{links(*menu)}</nav><main>text{links(*to)}</main>" for p, to in chosen.items()}
    )
    index.crawl(site.url)
    content = [(path, to) for path in paths for to in chosen[path] if to != path]
    assert_ranks(index.rank(content=True), site, content)
    assert_ranks(index.rank(), site, content + [(p, to) for p in paths for to in menu if to != p])


def test_a_crawl_that_changes_the_graph_refreshes_the_ranks(serve, index):
    site = serve({"/": links("/a", "/b"), "/a": "a", "/b": "b"})
    index.crawl(site.url)
    assert site.rows(index)["/a"].rank == site.rows(index)["/b"].rank > 0
    site.pages["/b"] = Reply(status=404)
    index.crawl()
    home, a, b = (url.rank for url in index.urls())
    assert (home + a, b) == (pytest.approx(1), None)


@pytest.mark.sqlite
def test_ranking_works_while_a_crawl_holds_the_index(serve, index):
    index.crawl(serve({"/": "home"}).url)
    with crawling(index.path, "write"):
        assert len(list(index.rank())) == 1


def test_show(serve, index, cli):
    target = "<nav><h2>Menu</h2></nav><main><h1>Goal<a href=#g>¶</a></h1><h2>Part</h2>"
    site = serve(
        {
            "/": links("/long", "/moved"),
            "/moved": redirect("/near"),
            "/near": '<main><nav><a href=/goal>Next</a></nav><a href="/goal">the goal</a></main>',
            "/long": links("/longer"),
            "/longer": links("/near", "/alias"),
            "/alias": redirect("/goal"),
            "/goal": target,
        }
    )
    index.crawl(site.url)
    page = index.show(f"{site.url}goal")
    assert (page.depth, page.path) == (2, (site.url, f"{site.url}near", f"{site.url}goal"))
    assert [(x.text, x.region) for x in page.top_inlinks] == [
        ("the goal", "content"),
        ("to /alias", "content"),
    ]
    assert [(x.level, x.text) for x in page.outline] == [(1, "Goal"), (2, "Part")]
    assert '"the goal"' in cli("show", page.url).out


def test_a_helping_worker_drops_the_ranks_of_an_older_graph(serve, index, monkeypatch):
    index.crawl(*(serve({"/": links("/a"), "/a": links("/")}).url for _ in range(2)))
    with connected(index.path, "write") as db:
        db.execute("UPDATE site SET unranked = TRUE")
        solve = sites._ranks

        def overtaken(*arguments):
            counters.advance(db, counters.SWEEPS)
            return solve(*arguments)

        monkeypatch.setattr(sites, "_ranks", overtaken)
        assert sites.help_refresh(db)
        assert len(queries.sites(db, only_unranked=True)) == 2
        monkeypatch.setattr(sites, "_ranks", solve)
        assert [sites.help_refresh(db), sites.help_refresh(db)] == [True, False]
