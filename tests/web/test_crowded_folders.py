"""The map of a folder with more pages and links than can be drawn."""

from freshmap.web.folders import MOST_EDGES, MOST_NODES, Tree
from freshmap.web.queries.nodes import Mapped

IDS = range(1, 301)


def flat_site(broken=()):
    """Later pages rank higher."""
    states = {n: ("broken", 0.0) if n in broken else ("ok", n / 1e5) for n in IDS}
    tree = Tree(Mapped(n, f"https://example.com/{n}", None, *states[n], None) for n in IDS)
    shown = [node for _, is_shown, node in tree.nodes() if is_shown and node.kind != "folder"]
    return tree, shown


def test_the_top_pages_get_the_edges_and_no_page_is_left_without_one():
    tree, shown = flat_site()
    everyone = ",".join(map(str, IDS))
    pages = {node.id: int(node.name) for node in shown if node.kind == "page"}
    edges = [(x, y) for _, x, y, _ in tree.edges(((n, everyone) for n in IDS), {})]
    assert len(edges) <= MOST_EDGES + MOST_NODES
    assert {end for edge in edges for end in edge} == pages.keys()
    top = [node for node, number in pages.items() if number > 290]
    assert {(x, y) for x in top for y in top if x != y} <= set(edges)


def test_a_few_broken_pages_stay_in_sight():
    _, shown = flat_site(broken=range(1, 9))
    assert len(shown) == MOST_NODES
    assert sum(node.pages for node in shown) == len(IDS)
    assert [node.kind for node in shown if node.states.get("broken")] == ["page"] * 6 + ["rest"]


def test_the_folder_with_the_most_errors_stays_though_others_outrank_it():
    pages = [Mapped(n, f"https://example.com/{n}/", None, "ok", n / 1e5, None) for n in IDS]
    broken = [f"{n}/lost" for n in IDS] + ["small/a", "small/b"]
    pages += [
        Mapped(1000 + n, f"https://example.com/{path}", None, "broken", 0, None)
        for n, path in enumerate(broken)
    ]
    pages.append(Mapped(2000, "https://example.com/links/", None, "ok", 0, None, broken_links=9))
    shown = {node.name for _, is_shown, node in Tree(pages).nodes() if is_shown}
    assert {"small/", "links/", "300/"} <= shown
    assert "1/" not in shown


def test_a_site_with_no_links_has_no_edges():
    assert list(flat_site()[0].edges([], {})) == []
