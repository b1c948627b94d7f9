"""The change feed for the web view: the newest first, with their edits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

from freshmap.api.handle import seconds_of
from freshmap.index import feed, listings
from freshmap.index.engine.database import PAGE_ROWS, Database, id_list
from freshmap.index.listings import builder
from freshmap.records import Change, ChangeGroup, ChangeKind, Edit
from freshmap.web.queries.filters import SITE_ID, Paging, Query, all_of, stored_url

# A change outlives its URL's row, and then only its address tells its site.
SITE_OF_CHANGE = """coalesce(
    (SELECT site FROM url WHERE url = c.url),
    (SELECT id FROM site WHERE instr(c.url, url) = 1 ORDER BY length(url) DESC LIMIT 1)
)"""
_MAY_FOLD = "(kind = 'content' OR details IS NOT NULL)"  # Other rows are each a group of one.


@dataclass(frozen=True, kw_only=True)
class ChangeQuery(Query):
    kind: Annotated[ChangeKind | None, "Only this kind. By default, all but template."] = None
    url: Annotated[str | None, "Only those of this URL.", stored_url] = None
    since: Annotated[str | None, "Only those this recent, such as 7d."] = None
    group: Annotated[bool, "Give one row for an edit that was made on many pages."] = False

    def where(self, now: float) -> str:
        kind = "kind = :kind" if self.kind else "kind != 'template'"
        return f"{kind} AND {self.of_any_kind(now)}"

    def of_any_kind(self, now: float) -> str:
        return all_of(
            {
                "url = :url": self.url,
                f"at >= {now - (seconds_of(self.since) or 0)}": self.since,
                self.holds("url"): self.q,
                f"{SITE_OF_CHANGE} = {SITE_ID}": self.site,
            }
        )


def some(db: Database, query: ChangeQuery, paging: Paging, now: float) -> tuple[list[Change], int]:
    """Return one page of changes or groups, and the number of all."""
    with db.transaction(writes=False):
        ids, groups = _ids(db, query, now)
        return _rows(db, query, ids[paging.rows], groups), len(ids)


def every(db: Database, query: ChangeQuery, now: float) -> Iterator[Change]:
    ids, groups = _ids(db, query, now)
    batches = (ids[start : start + PAGE_ROWS] for start in range(0, len(ids), PAGE_ROWS))
    return (change for batch in batches for change in _rows(db, query, batch, groups))


def kinds(db: Database, query: ChangeQuery, now: float) -> dict[str, int]:
    sql = f"SELECT kind, count(*) FROM change c WHERE {query.of_any_kind(now)} GROUP BY kind"
    return dict(db.rows(sql, query.parameters))


def _ids(db: Database, query: ChangeQuery, now: float) -> tuple[list[int], dict[int, ChangeGroup]]:
    """Return the ids of the list's rows, and the groups that some of them stand for."""
    chosen, groups = f"FROM change c WHERE {query.where(now)}", {}
    if query.group:
        sql = f"SELECT {feed.COLUMNS} {chosen} AND {_MAY_FOLD} AND id > :last ORDER BY id"
        rows = map(builder(Change), db.paged(sql, 0, 0, **query.parameters))
        groups = {group.id: group for group in feed.grouped(db, rows)}
        chosen += f" AND NOT {_MAY_FOLD}"
    # One row of text crosses into Python several times faster than a row for each id.
    joined = db.value(f"SELECT group_concat(id) {chosen}", query.parameters)
    return sorted([*groups, *map(int, joined.split(",") if joined else ())], reverse=True), groups


def _rows(
    db: Database, query: ChangeQuery, ids: list[int], groups: dict[int, ChangeGroup]
) -> list[Change]:
    rows = db.rows(f"SELECT {feed.COLUMNS} FROM change WHERE id IN {id_list(ids)} ORDER BY id DESC")
    changes: Iterable[Change] = map(builder(Change), rows)
    if query.group:
        changes = (groups.get(x.id) or next(feed.grouped(db, [x])) for x in changes)
    return list(changes)


def one(db: Database, change: int) -> Change | None:
    rows = db.rows(f"SELECT {feed.COLUMNS} FROM change WHERE id = ?", (change,))
    return builder(Change)(rows[0]) if rows else None


def edits(db: Database, change: Change) -> tuple[Edit, ...]:
    """Only the latest changes of a page keep theirs."""
    page = listings.id_of(db, change.url)
    kept = feed.diffs(db, page) if page else ()
    return next((diff.edits for diff in kept if diff.change == change.id), ())
