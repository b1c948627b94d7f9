"""Links for the web view. This is its only SQL on `link` and `inlink`.

There are too many to sort for a request. So one pass counts the matches at each source, or at each
target. That gives the total, and the few URLs whose links a page of the list holds. In that pass
each filter is a set of URLs or labels, which are far fewer than links, so that nothing is joined.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Annotated, Literal

from freshmap.index.engine.database import Database
from freshmap.index.views import LINK_COLUMNS, LINK_STATE, LINK_TABLES
from freshmap.records import Link, LinkState
from freshmap.web.queries.filters import SITE_ID, Paging, Query, all_of, stored_url

Region = Literal["content", "template"]
End = Literal["source", "target"]
Counts = list[tuple[int, int]]
"""URLs' ids in the list's order, each with its number of matching links."""

_INVALID = 0  # The id that `inlink` gives to an address that cannot be parsed.
_TARGET = "(SELECT id FROM url WHERE url = :target)"
_TARGETS_IN_STATE = f"""(
    SELECT t.id FROM (SELECT id AS target FROM url) l JOIN url t ON t.id = l.target
    WHERE {LINK_STATE} = :state
)"""
_ORDERS = {"source": "s.url, l.place", "target": "t.url NULLS FIRST, l.source, l.place"}


@dataclass(frozen=True, kw_only=True)
class LinkQuery(Query):
    state: Annotated[LinkState | None, "Only those in this state."] = None
    source: Annotated[str | None, "Only those on the page with this URL.", stored_url] = None
    target: Annotated[str | None, "Only those that lead to this URL.", stored_url] = None
    kind: Annotated[str | None, "Only those of this kind, such as a or img."] = None
    region: Annotated[Region | None, "Only those in this part of their page."] = None
    sort: Annotated[End, "The end whose URL they are sorted by."] = "source"

    @property
    def where(self) -> str:
        """The filters, on `LINK_TABLES`."""
        return all_of(
            {
                f"+s.site = {SITE_ID}": self.site,
                "s.url = :source": self.source,
                _leading_to(_TARGET): self.target,
                f"{'NOT ' * (self.region == 'template')}l.in_content": self.region,
                "label.kind = :kind": self.kind,
                self.holds("label.text", "label.href", "t.url", "s.url"): self.q,
                f"{LINK_STATE} = :state": self.state,
            }
        )

    @property
    def where_in_sets(self) -> str:
        """The same filters, on `link l` alone."""
        labels = f"(SELECT id FROM label WHERE {self.holds('text', 'href')})"
        urls = f"(SELECT id FROM url WHERE {self.holds('url')})"
        invalid = " OR l.target IS NULL" * (self.state == LinkState.BROKEN)
        return all_of(
            {
                f"l.source IN (SELECT id FROM url WHERE site = {SITE_ID})": self.site,
                "l.source = (SELECT id FROM url WHERE url = :source)": self.source,
                _leading_to(_TARGET): self.target,
                f"{'NOT ' * (self.region == 'template')}l.in_content": self.region,
                "+l.label IN (SELECT id FROM label WHERE kind = :kind)": self.kind,
                f"+l.label IN {labels} OR +l.target IN {urls} OR +l.source IN {urls}": self.q,
                f"+l.target IN {_TARGETS_IN_STATE}{invalid}": self.state,
            }
        )


def some(db: Database, query: LinkQuery, paging: Paging) -> tuple[list[Link], int]:
    """Return one page of links, and the number of all."""
    links: list[Link] = []
    with db.transaction(writes=False):
        counts = (by_source if query.sort == "source" else _by_target)(db, query)
        skip = paging.offset
        for url_id, count in counts:
            if skip < count:
                wanted = min(count - skip, paging.limit - len(links))
                links += _at(db, query, url_id, skip, wanted)
            if len(links) == paging.limit:
                break
            skip = max(skip - count, 0)
    return links, sum(count for _, count in counts)


def every(db: Database, query: LinkQuery) -> Iterator[Link]:
    rows = db.copy_of(
        f"SELECT {LINK_COLUMNS} FROM {LINK_TABLES}"
        f" WHERE {query.where} ORDER BY {_ORDERS[query.sort]}",
        query.parameters,
    )
    return starmap(Link, rows)


def by_source(db: Database, query: LinkQuery) -> Counts:
    counted = f"SELECT source, count(*) AS links FROM link l WHERE {query.where_in_sets} GROUP BY 1"
    if query == LinkQuery(site=query.site):  # Each page knows how many it has.
        counted = "SELECT url AS source, links FROM page"
    return db.rows(
        f"SELECT s.id, links FROM ({counted}) AS counted CROSS JOIN url s ON s.id = source"
        f" WHERE {all_of({f'+s.site = {SITE_ID}': query.site})} ORDER BY s.url",
        query.parameters,
    )


def _by_target(db: Database, query: LinkQuery) -> Counts:
    """Links are stored by source, and counting in Python is quicker than sorting them anew."""
    counts: Counter[str] = Counter()
    invalid = 0
    for targets, without_one in db.stream(
        "SELECT group_concat(target), count(*) - count(target)"
        f" FROM link l WHERE {query.where_in_sets} GROUP BY source",
        query.parameters,
    ):
        counts.update(targets.split(",") if targets else ())
        invalid += without_one
    ids = db.rows("SELECT id FROM url ORDER BY url")
    return [(_INVALID, invalid), *((url_id, counts[str(url_id)]) for (url_id,) in ids)]


def _at(db: Database, query: LinkQuery, url_id: int, skip: int, most: int) -> Iterator[Link]:
    """Return some of the links from one source, or to one target."""
    here = f"l.source = {url_id}" if query.sort == "source" else _leading_to(url_id)
    rows = db.rows(
        f"SELECT {LINK_COLUMNS} FROM {LINK_TABLES} WHERE {here} AND {query.where}"
        f" ORDER BY l.source, l.place LIMIT {most} OFFSET {skip}",
        query.parameters,
    )
    return starmap(Link, rows)


def _leading_to(target: int | str) -> str:
    """Links are stored by source, so `inlink` first names the pages to look at."""
    sources = f"(SELECT source FROM inlink WHERE target = {target})"
    return f"l.source IN {sources} AND coalesce(l.target, {_INVALID}) = {target}"
