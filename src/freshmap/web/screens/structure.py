"""The screens of a site's shape: its map, and its sitemaps."""

from typing import Annotated, Any, Literal

from freshmap.common.formatting import counted
from freshmap.records import State
from freshmap.urls import readable
from freshmap.web.api import sitemaps as sitemaps_api
from freshmap.web.api import structure as api
from freshmap.web.api import urls
from freshmap.web.queries.figures import Coverage
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.queries.nodes import Node, worst
from freshmap.web.queries.urls import UrlQuery
from freshmap.web.screens import wording
from freshmap.web.screens.address import Address
from freshmap.web.view import View

By = Annotated[Literal["folder", "link"], "How to arrange the map."]
Size = Annotated[Literal["rank", "pages"], "What area stands for."]
Colour = Annotated[Literal["state", "freshness"], "What colour stands for."]
# Freshness is a half one week after a change, and a fifth after four.
_AGES = {0.5: "green", 0.2: "blue", 0.0: "grey"}
_EXAMPLES = Paging(limit=5)


def site_map(
    view: View,
    site: Site = None,
    folder: api.Folder = None,
    by: By = "folder",
    size: Size = "rank",
    colour: Colour = "state",
) -> dict[str, Any]:
    answer = api.site_map(view, site, folder)
    measure = size if answer.folder and answer.folder.rank else "pages"  # A crawl ranks at its end.
    here = Address("/map", {"site": site, "by": by, "size": size, "colour": colour})
    nodes, faulty = sorted(answer.nodes, key=lambda x: -getattr(x, measure)), worst(answer.nodes)
    drawn = [
        _drawable(x, here, colour) | {"weight": getattr(x, measure), "isFaulty": x.id in faulty}
        for x in nodes
    ]
    drawing = {
        "by": by,
        "nodes": drawn,
        "edges": [vars(edge) for edge in answer.edges if by == "link"],
        "everything": answer.folder and here.to("/urls", folder=answer.folder.url),
    }
    rows = zip(nodes, drawn, strict=True)
    return {"map": answer, "nodes": rows, "drawing": drawing, "measure": measure, "colour": colour}


def _drawable(node: Node, here: Address, colour: str) -> dict[str, Any]:
    """Say in the drawing's terms what a node is called, where it leads and how it is coloured."""
    links = {
        "folder": here.here(folder=node.url),
        "page": here.to("/page", url=node.url),
        "rest": here.to("/urls", folder=node.url),
    }
    broken, is_page = node.states[State.BROKEN], node.kind == "page"
    about = [
        broken and ("broken" if is_page else f"{broken:,} broken"),
        not is_page and counted(node.pages, "URL"),
        node.broken_links and counted(node.broken_links, "broken link"),
        node.rank and f"rank {wording.percent(node.rank)}",
    ]
    shares = [(wording.tone(state), count) for state, count in node.states.items() if count]
    if colour == "freshness":
        tones = (x for least, x in _AGES.items() if (node.freshness or -1) >= least)
        shares = [(next(tones, "amber"), 1)]
    return {
        "id": node.id,
        "kind": node.kind,
        "name": "(index)" if node.name == "./" else readable(node.name),
        "href": links[node.kind],
        "about": list(filter(None, about)),
        "pages": node.pages,
        "broken": broken,
        "shares": shares,
        "tone": max(shares, key=lambda share: share[1])[0],
    }


def sitemaps(view: View, site: Site = None) -> dict[str, Any]:
    answer = sitemaps_api.sitemaps(view, site)
    counts = vars(answer.counts) if answer.counts else {}
    faults = (x for x in Coverage if x is not Coverage.BOTH and counts.get(x))
    examples = {
        group: urls.urls(view, UrlQuery(site=site, coverage=group, sort="-rank"), _EXAMPLES)
        for group in faults
    }
    return {"sitemaps": answer, "examples": examples, "crawls": view.crawls(site)}
