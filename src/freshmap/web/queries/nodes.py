"""The map's folders and pages: read from the index, and stored in a snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from freshmap.index.engine.database import Database
from freshmap.index.views import URL_TABLES, url_columns
from freshmap.models import Role
from freshmap.records import LinkState, State
from freshmap.web.queries.links import LinkQuery, by_source
from freshmap.web.queries.snapshot import Snapshot

DEEPEST = 12  # What lies deeper is shown in the folder at this depth.
_MOST_BROKEN, _MOST_BROKEN_LINKS = 6, 3
_TABLES = f"""
    CREATE TABLE node (
        site, id, parent, is_shown, kind, name, url, title, pages, rank, freshness, broken_links,
        {", ".join(State)}, PRIMARY KEY (site, id)
    );
    CREATE INDEX node_child ON node (site, parent) WHERE is_shown;
    CREATE INDEX node_folder ON node (site, url) WHERE kind = 'folder';
    CREATE TABLE edge (site, folder, source, target, links);
    CREATE INDEX edge_folder ON edge (site, folder);
"""
_NODE = f"id, kind, name, url, title, pages, rank, freshness, broken_links, {', '.join(State)}"


class Mapped(NamedTuple):
    id: int
    url: str
    title: str | None
    state: str
    rank: float
    freshness: float | None
    broken_links: int = 0


@dataclass
class Node:
    """A folder with all below it, one page, or the `rest` of a folder that has too many to show.

    `pages` counts URLs in any state, `rank` is their sum, and `freshness` their mean.
    `broken_links` counts those that stand on its pages.
    """

    id: int
    kind: Literal["folder", "page", "rest"]
    name: str
    url: str
    title: str | None
    pages: int
    rank: float
    freshness: float | None
    broken_links: int
    states: dict[str, int]


@dataclass(frozen=True)
class Edge:
    """How many pairs of pages link from one node to another. The ends are ids of nodes."""

    source: int
    target: int
    links: int


def mapped(db: Database, site: int, now: float) -> Iterator[Mapped]:
    """Yield the URLs that a site's map shows: its pages, and what should have been."""
    sql = f"""
        SELECT id, url, title, state, coalesce(rank, 0), freshness FROM (
            SELECT u.id, {url_columns(":now")} FROM {URL_TABLES} WHERE u.id > :last
                AND +u.site = :site AND u.role >= {Role.PAGE} AND u.duplicate_of IS NULL
        ) AS shown ORDER BY id
    """
    broken = dict(by_source(db, LinkQuery(state=LinkState.BROKEN)))
    return (
        Mapped._make((*row, broken.get(row[0], 0))) for row in db.paged(sql, now=now, site=site)
    )


def folders_of(url: str) -> list[str]:
    """List them from the origin down, each with its closing slash."""
    scheme, _, rest = url.partition("?")[0].partition("://")
    names = (f"{name}/" for name in rest.split("/")[:-1][:DEEPEST])
    return list(accumulate(names, initial=f"{scheme}://"))[1:]


def worst(family: Sequence[Node]) -> set[int]:
    """Return the ids of those with the most errors. They are shown however small they are."""
    named = [node for node in family if node.kind != "rest"]
    most = nlargest(_MOST_BROKEN, named, lambda node: node.states.get(State.BROKEN, 0))
    linking = nlargest(_MOST_BROKEN_LINKS, named, lambda node: node.broken_links)
    return {x.id for x in most if x.states.get(State.BROKEN)} | {
        x.id for x in linking if x.broken_links
    }


def create(snapshot: Snapshot) -> None:
    snapshot.executescript(_TABLES)


def store(
    snapshot: Snapshot,
    site: int,
    nodes: Iterable[tuple[int | None, bool, Node]],
    edges: Iterable[tuple[int, int, int, int]],
) -> None:
    """A node comes after its parent and whether it is shown, and an edge after its folder."""
    snapshot.executemany(
        f"INSERT INTO node (site, parent, is_shown, {_NODE})"
        f" VALUES (?, ?, ?, ?{', ?' * _NODE.count(',')})",
        (
            (
                *(site, parent, is_shown, x.id, x.kind, x.name, x.url, x.title),
                *(x.pages, x.rank, x.freshness, x.broken_links),
                *(x.states.get(state, 0) for state in State),
            )
            for parent, is_shown, x in nodes
        ),
    )
    snapshot.executemany(
        "INSERT INTO edge (site, folder, source, target, links) VALUES (?, ?, ?, ?, ?)",
        ((site, *x) for x in edges),
    )


def folder(snapshot: Snapshot, site: int, url: str) -> Node | None:
    found = _nodes(snapshot, "site = ? AND url = ? AND kind = 'folder'", site, url)
    return found[0] if found else None


def children(snapshot: Snapshot, site: int, parent: int) -> list[Node]:
    order = "kind = 'rest', rank DESC, pages DESC, name"
    return _nodes(snapshot, f"site = ? AND parent = ? AND is_shown ORDER BY {order}", site, parent)


def edges(snapshot: Snapshot, site: int, parent: int) -> list[Edge]:
    sql = "SELECT source, target, links FROM edge WHERE site = ? AND folder = ? ORDER BY rowid"
    return [Edge(*row) for row in snapshot.execute(sql, (site, parent))]


def _nodes(snapshot: Snapshot, where: str, *parameters: object) -> list[Node]:
    def node(row: Any) -> Node:
        states = dict(zip(map(str, State), row[-len(State) :], strict=True))
        values: Any = (*row[: -len(State)], states)
        return Node(*values)

    return list(map(node, snapshot.execute(f"SELECT {_NODE} FROM node WHERE {where}", parameters)))
