"""URLs for the web view: searched, filtered, and in any order."""

import re
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass
from typing import Annotated

from freshmap.index.engine.database import Database, id_list
from freshmap.index.listings import builder
from freshmap.index.verdict import INDEXABLE, WHY_NOT
from freshmap.index.views import DEPTH, DUE_AT, INLINKS, IS_LISTED, URL_TABLES, url_columns
from freshmap.records import State, Url, WhyNot
from freshmap.web.queries.figures import Coverage
from freshmap.web.queries.filters import SITE_ID, Paging, Query, all_of, both_ways, order_by

# Always true. It has SQLite scan by id, the order of the joined tables, which is five times faster.
_BY_ID = "u.id > 0"
_JOINS = {
    "p": "LEFT JOIN page p ON p.url = u.id",
    "rank": "LEFT JOIN rank ON rank.url = u.id",
    "plan": "LEFT JOIN plan ON plan.url = u.id",
    "site": "LEFT JOIN site ON site.id = u.site",
}
ORDERS = {
    "url": "u.url",
    "state": "u.state",
    "status": "u.status",
    "title": "p.title",
    "content_type": "p.content_type",
    "why_not": WHY_NOT,
    "words": "p.words",
    "depth": DEPTH,
    "rank": "rank.rank",
    "content_rank": "rank.content_rank",
    "inlinks": INLINKS,
    "size": "p.size",
    "response_time": "u.response_time",
    "freshness": "CASE WHEN u.state = 'ok' THEN u.fresh_at END",
    "ttl": "plan.ttl",
    "due_at": DUE_AT,
    "first_seen": "u.first_seen",
    "fetched_at": "u.fetched_at",
    "changed_at": "u.changed_at",
}
Sort = Annotated[
    str, "The field to sort by. A minus sign reverses it. Nulls come last.", both_ways(ORDERS)
]


@dataclass(frozen=True, kw_only=True)
class UrlQuery(Query):
    state: Annotated[State | None, "Only those in this state."] = None
    indexable: Annotated[bool | None, "Only those that can be indexed, or that cannot."] = None
    why_not: Annotated[WhyNot | None, "Only those that cannot be indexed for this reason."] = None
    status: Annotated[int | None, "Only those with this HTTP status.", range(1000)] = None
    depth: Annotated[int | None, "Only those this many clicks from the start."] = None
    folder: Annotated[str | None, "Only those whose URL starts so."] = None
    in_sitemap: Annotated[bool | None, "Only those that a sitemap lists, or that none does."] = None
    coverage: Annotated[Coverage | None, "Only this group of /api/sitemaps."] = None
    sort: Sort = "url"

    def where(self, covered: Collection[int]) -> str:
        """`covered` holds the ids of the group that `coverage` names."""
        return all_of(
            {
                f"+u.site = {SITE_ID}": self.site,  # For most sites, a scan beats that index.
                "u.state = :state": self.state,
                f"{INDEXABLE} = :indexable": self.indexable,
                f"{WHY_NOT} = :why_not": self.why_not,
                "u.status = :status": self.status,
                f"{DEPTH} = :depth": self.depth,
                "substr(u.url, 1, length(:folder)) = :folder": self.folder,
                self.holds("u.url", "p.title"): self.q,
                f"{IS_LISTED} = :in_sitemap": self.in_sitemap,
                f"u.id IN {id_list(covered)}": self.coverage,
            }
        )

    @property
    def order(self) -> str:
        by_url = {"url": "u.url", "-url": "u.url DESC"}
        return by_url.get(self.sort) or f"{order_by(self.sort, ORDERS)}, u.url"


def some(
    db: Database, query: UrlQuery, covered: Collection[int], paging: Paging, now: float
) -> tuple[list[Url], int]:
    """Return one page of URLs, and the number of all. Ids are chosen first, as rows are wide."""
    where, given = query.where(covered), query.parameters | asdict(paging)
    scan = f"{where} AND {_BY_ID}"
    with db.transaction(writes=False):
        total = db.value(f"SELECT count(*) FROM {_tables(where)} WHERE {scan}", given)
        ids = db.rows(
            f"SELECT u.id FROM {_tables(where, query.order)}"
            f" WHERE {where if query.sort.endswith('url') and not query.q else scan}"
            f" ORDER BY {query.order} LIMIT :limit OFFSET :offset",
            given,
        )
        rows = db.rows(
            f"SELECT u.id, {url_columns(':now')} FROM {URL_TABLES}"
            f" WHERE u.id IN {id_list([url_id for (url_id,) in ids])}",
            {"now": now},
        )
    by_id, build = {url_id: row for url_id, *row in rows}, builder(Url)
    return [build(by_id[url_id]) for (url_id,) in ids], total


def every(db: Database, query: UrlQuery, covered: Collection[int], now: float) -> Iterator[Url]:
    rows = db.copy_of(
        f"SELECT {url_columns(':now')} FROM {URL_TABLES}"
        f" WHERE {query.where(covered)} ORDER BY {query.order}",
        query.parameters | {"now": now},
    )
    return map(builder(Url), rows)


def _tables(*clauses: str) -> str:
    """Join only what `clauses` name: each join costs as much as the scan itself."""
    named = set(re.findall(r"(\w+)\.", " ".join(clauses)))
    return " ".join(["url u", *(join for name, join in _JOINS.items() if name in named)])
