"""Figures that take reading the whole index. A job counts them, and stores them in a snapshot."""

import json
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from itertools import pairwise
from typing import Any

from freshmap.index.engine.database import Database
from freshmap.index.verdict import INDEXABLE, WHY_NOT
from freshmap.index.views import DEPTH, iso
from freshmap.models import Role
from freshmap.web.queries.changes import SITE_OF_CHANGE
from freshmap.web.queries.filters import all_of
from freshmap.web.queries.snapshot import Snapshot

DAY = 86400
DAYS_OF_CHANGES = 90
LISTED = "listed"
_TABLES = """
    CREATE TABLE tally (site, name, key, number);
    CREATE TABLE coverage (site, name, ids, why_unchecked);
    CREATE TABLE omission (url PRIMARY KEY, reason, document);
"""

Tally = tuple[int | None, str, Any, float]
"""A site, a figure's name, a key within that figure, and a number that adds up over sites."""


class Coverage(StrEnum):
    """How the sitemaps and the links agree about a URL."""

    BOTH = "both"
    ORPHAN = "orphan"
    UNFIT = "unfit"
    UNLISTED = "unlisted"


def counts(db: Database, now: float) -> Iterator[Tally]:
    fetched = "url u WHERE state IN ('ok', 'redirect', 'broken')"
    recent = f"""(
        SELECT {SITE_OF_CHANGE} AS site, substr({iso("at")}, 1, 10) || ' ' || kind AS day_and_kind
        FROM change c WHERE at >= :since
    ) AS recent"""
    verdict = f"coalesce({WHY_NOT}, CASE WHEN {INDEXABLE} THEN 'indexable' ELSE 'unknown' END)"
    counted = {
        "status": ("status", "url WHERE status IS NOT NULL OR state = 'broken'"),
        "verdict": (verdict, "url u LEFT JOIN page p ON p.url = u.id"),
        "depth": (DEPTH, f"{fetched} AND site IS NOT NULL AND role >= {Role.PAGE}"),
        "change": ("day_and_kind", recent),
    }
    since = {"since": (now // DAY - DAYS_OF_CHANGES + 1) * DAY}
    for name, (key, rows) in counted.items():
        yield from db.rows(
            f"SELECT site, '{name}', {key}, count(*) FROM {rows} GROUP BY 1, 3", since
        )
    for (site,) in db.rows("SELECT id FROM site"):
        yield from ((site, "visits", key, number) for key, number in _visits(db, site).items())


def _visits(db: Database, site: int) -> dict[str, float]:
    """Sum up the visits that plans remember, and the seconds that they kept pages current for.

    A wait counts only up to the TTL that was set for it, so a time when nothing ran saves nothing.
    """
    sums = dict.fromkeys(("pages", "per_day", "revisits", "seconds"), 0.0)
    sql = "SELECT url, ttl, history FROM plan WHERE url > :last AND +site = :site AND ttl NOTNULL"
    for _, ttl, history in db.paged(f"{sql} ORDER BY url", site=site):
        sums["pages"] += 1
        sums["per_day"] += DAY / ttl
        for (before, _, planned), (after, *_) in pairwise(json.loads(history)):
            sums["revisits"] += 1
            sums["seconds"] += min(max(after - before, 0), planned or 0)
    return sums


def store(snapshot: Snapshot, tallies: Iterable[Tally], left_out: Mapping[str, Any]) -> None:
    snapshot.executescript(_TABLES)
    snapshot.executemany("INSERT INTO tally VALUES (?, ?, ?, ?)", tallies)
    omissions = ((url, *omission) for url, omission in left_out.items())
    snapshot.executemany("INSERT INTO omission VALUES (?, ?, ?)", omissions)


def store_coverage(
    snapshot: Snapshot, site: int, groups: Mapping[str, list[int]], unchecked: Mapping[str, str]
) -> None:
    for group, ids in groups.items():
        snapshot.execute("INSERT INTO tally VALUES (?, 'coverage', ?, ?)", (site, group, len(ids)))
        row = site, group, json.dumps(ids), unchecked.get(group)
        snapshot.execute("INSERT INTO coverage VALUES (?, ?, ?, ?)", row)


def tally(snapshot: Snapshot, name: str, site: int | None) -> dict[Any, Any]:
    where = all_of({"name = :name": name, "site = :site": site})
    sql = f"SELECT key, sum(number) FROM tally WHERE {where} GROUP BY key ORDER BY key NULLS LAST"
    return dict(snapshot.execute(sql, {"name": name, "site": site}))


def covered(snapshot: Snapshot, group: str) -> list[int]:
    """Return the ids of the URLs in one group of `Coverage`."""
    rows = snapshot.execute("SELECT ids FROM coverage WHERE name = ?", (group,))
    return [url_id for (ids,) in rows for url_id in json.loads(ids)]


def unchecked(snapshot: Snapshot, site: int | None) -> dict[str, str]:
    where = all_of({"why_unchecked IS NOT NULL": True, "site = :site": site})
    sql = f"SELECT name, why_unchecked FROM coverage WHERE {where}"
    return dict(snapshot.execute(sql, {"site": site}))


def omission(snapshot: Snapshot, url: str) -> tuple[str | None, str | None]:
    """Return why a page is no document, and the one that stands for it."""
    row = snapshot.execute("SELECT reason, document FROM omission WHERE url = ?", (url,)).fetchone()
    return row or (None, None)
