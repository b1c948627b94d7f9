"""The map: a site, one folder at a time."""

from dataclasses import dataclass
from typing import Annotated

from freshmap.web.background import Age
from freshmap.web.queries import nodes as queries
from freshmap.web.queries.filters import Site
from freshmap.web.queries.nodes import Edge, Node, folders_of
from freshmap.web.queries.snapshot import Snapshot
from freshmap.web.view import View, Wait, not_found

Folder = Annotated[str | None, "The `url` of a folder's node. By default, the top."]


@dataclass(frozen=True)
class Map:
    """`trail` leads from the top folder down to `folder`, which is null while pending.

    `nodes` holds at most 150 children, by rank, and `edges` the 400 heaviest between them,
    with each child's edge to its highest-ranked neighbour. The `rest` node has none.
    """

    site: str | None
    folder: Node | None
    trail: list[Node]
    nodes: list[Node]
    edges: list[Edge]
    age: Age


def site_map(view: View, site: Site = None, folder: Folder = None, wait: Wait = False) -> Map:
    """One folder of one site. With no `site`, that is the folder's, or else the first."""
    counts, age = view.counts(wait)
    candidates = [view.site_id(site) or 0] if site else list(view.sites)
    for chosen in candidates:
        if counts and (trail := _trail(counts, chosen, folder)):
            nodes = queries.children(counts, chosen, trail[-1].id)
            edges = queries.edges(counts, chosen, trail[-1].id)
            return Map(view.sites[chosen], trail[-1], trail, nodes, edges, age)
    if counts and folder:
        raise not_found(f"The map has no folder {folder}. Leave out `folder` to start at the top.")
    return Map(view.sites[candidates[0]] if candidates else None, None, [], [], [], age)


def _trail(counts: Snapshot, site: int, url: str | None) -> list[Node]:
    """The top is the first folder that is more than the way to another."""
    top = queries.folder(counts, site, "")
    if top is None:
        return []
    while len(below := queries.children(counts, site, top.id)) == 1 and below[0].kind == "folder":
        top = below[0]
    if url is None:
        return [top]
    wanted = url if url.endswith("/") else f"{url}/"
    if top.url.startswith(wanted):
        return [top]
    steps = (step for step in folders_of(wanted) if len(step) > len(top.url))
    trail = [top, *filter(None, (queries.folder(counts, site, step) for step in steps))]
    return trail if trail[-1].url == wanted else []
