"""Check every page's numbered DOM against lexbor, and each site's ranks against networkx.

The exit code is 1 if anything differs.
"""

import sys
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import networkx
from lxml import etree
from measure import print_table
from selectolax.lexbor import LexborHTMLParser
from sites import add_arguments, require_served

import freshmap

FM = "{urn:freshmap:dom}"
RANK_TOLERANCE = 1e-6


def lexbor_tree(body: bytes) -> list[tuple[str, int | None]]:
    numbers: dict[int, int] = {}
    tree = []
    for node in LexborHTMLParser(body).root.traverse():
        if node.is_element_node:
            tree.append((node.tag.lower(), numbers.get(node.parent.mem_id)))
            numbers[node.mem_id] = len(tree)
    return tree


def dom_agrees(dom: freshmap.Dom, body: bytes) -> bool:
    nodes = etree.fromstring(dom.xml().encode()).iter(etree.Element)
    parents = [
        None if (up := node.getparent()) is None else int(up.get(f"{FM}id")) for node in nodes
    ]
    ours = [(element.tag.lower(), element.parent) for element in dom]
    return ours == lexbor_tree(body) and parents == [parent for _, parent in ours]


def rank_distance(index: freshmap.Index, pages: list[freshmap.Url], content: bool) -> float:
    """Build the graph from the public listings alone."""
    stands_for = {url.url: url.redirect_to or url.duplicate_of for url in index.urls()}

    def node(url: str | None) -> str | None:
        for _ in range(21):
            url = stands_for.get(url) or url
        return url

    graph = networkx.DiGraph()
    graph.add_nodes_from(node(page.url) for page in pages)
    for link in index.sql(
        "SELECT DISTINCT source, target FROM links WHERE kind IN ('a', 'area')"
        " AND rel NOT LIKE '%nofollow%' AND (region = 'content' OR NOT ?)",
        [content],
    ):
        source, target = node(link["source"]), node(link["target"])
        if target in graph and source != target:
            graph.add_edge(source, target)
    theirs = networkx.pagerank(graph, tol=1e-14, max_iter=999)
    ours = {row.url: row.rank for row in index.rank(content=content)}
    return sum(abs(ours.get(url, 1) - theirs.get(url, 1)) for url in ours | theirs)


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add_arguments(parser)
    args = parser.parse_args()
    require_served(args.sites)
    fetch, rows, agreed = build_opener(ProxyHandler({})).open, [], True
    for name, url in args.sites:
        with TemporaryDirectory() as folder, freshmap.open(Path(folder, "site.db")) as index:
            index.crawl(url)
            pages = [page for page in index.urls(state="ok") if page.content_type == "text/html"]
            verdicts = Counter(dom_agrees(index.dom(p.url), fetch(p.url).read()) for p in pages)
            distances = [rank_distance(index, pages, content) for content in (False, True)]
        agreed &= not verdicts[False] and max(distances) <= RANK_TOLERANCE
        rows.append(
            [name, f"{len(pages):,}", str(verdicts[False]), *map("{:.0e}".format, distances)]
        )
    print_table(["Site", "Pages", "DOMs that differ", "Rank L1", "Content rank L1"], rows)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
