"""Each visited URL's TTL and due time, and moving due URLs into the queue."""

import json
from collections.abc import Collection, Iterable, Iterator

from freshmap.freshness.schedule import Plan
from freshmap.freshness.ttl import TTLState
from freshmap.index.frontier import REVISIT, id_list
from freshmap.index.sqlite import Database

_COLUMNS = "plan.url, ttl, planned_at, due_at, hub, history"
_NOT_IN_HAND = "u.priority IS NULL AND NOT u.refused AND u.id NOT IN (SELECT url FROM observation)"
# Grows with the chance that the page has changed, and with its rank, up to tenfold.
_URGENCY = """(
    SELECT (1 - 1 / (1 + max(:now - visited_at, 0) / coalesce(ttl, 1e9)))
        * (1 + 9 * coalesce(r.rank / (r.rank + 0.01), 0))
    FROM plan LEFT JOIN rank r ON r.url = plan.url WHERE plan.url = url.id
)"""


def _plan(ttl: int | None, planned_at: float, due_at: float, hub: float, history: str) -> Plan:
    state = None if ttl is None else TTLState(ttl, planned_at)
    return Plan(state, due_at, hub, json.loads(history))


def load(db: Database, url_ids: Collection[int]) -> dict[int, Plan]:
    rows = db.rows(f"SELECT {_COLUMNS} FROM plan WHERE url IN {id_list(url_ids)}")
    return {url_id: _plan(*row) for url_id, *row in rows}


def of_site(db: Database, site: int) -> Iterator[list[tuple[int, str, Plan]]]:
    """Yield a site's plans in batches, each with its URL's id and text."""
    last = 0
    while rows := db.rows(
        f"SELECT u.url, {_COLUMNS} FROM plan CROSS JOIN url u ON u.id = plan.url"
        " WHERE plan.url > ? AND +plan.site = ? ORDER BY plan.url LIMIT 2000",
        (last, site),
    ):
        yield [(url_id, url, _plan(*row)) for url, url_id, *row in rows]
        last = rows[-1][1]


def save(db: Database, plans: Iterable[tuple[int, int, Plan]]) -> None:
    """Store plans, each given with its URL and its site."""
    db.execute_many(
        "INSERT OR REPLACE INTO plan VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (
                url_id,
                site,
                *((plan.state.ttl, plan.state.fetched_at) if plan.state else (None, None)),
                plan.history[-1][0],
                plan.due_at,
                plan.hub,
                json.dumps(plan.history, separators=(",", ":")),
            )
            for url_id, site, plan in plans
        ),
    )


def is_from_the_future(db: Database, site: int, now: float) -> bool:
    return bool(db.value("SELECT max(visited_at) > ? FROM plan WHERE site = ?", (now + 60, site)))


def queue_due(db: Database, sites: Collection[int], now: float) -> int:
    """Queue the URLs whose time has come, the most urgent first. Return how many there are."""
    due = f"site IN {id_list(sites)} AND due_at <= :now"
    return _queue(db, f"WHERE plan.{due} AND {_NOT_IN_HAND}", {"now": now})


def queue_ahead(db: Database, site: int, now: float, before: float, count: int) -> int:
    """Queue some pages ahead of their turn: of those last visited `before`, the longest ago."""
    return _queue(
        db,
        f"WHERE plan.site = :site AND visited_at < :before AND u.state = 'ok' AND {_NOT_IN_HAND}"
        " ORDER BY visited_at LIMIT :count",
        {"now": now, "site": site, "before": before, "count": count},
    )


def _queue(db: Database, which: str, parameters: dict[str, object]) -> int:
    return db.execute(
        f"UPDATE url SET priority = {REVISIT} - {_URGENCY} WHERE id IN"
        f" (SELECT u.id FROM plan CROSS JOIN url u ON u.id = plan.url {which})",
        parameters,
    ).rowcount


def has_queued_revisits(db: Database, site: int) -> bool:
    return bool(
        db.value(
            "SELECT 1 FROM url INDEXED BY url_queue WHERE priority IS NOT NULL AND site = ?"
            " AND state = 'ok' LIMIT 1",
            (site,),
        )
    )


def next_due(db: Database, site: int) -> float | None:
    found: float | None = db.value(
        "SELECT due_at FROM plan CROSS JOIN url u ON u.id = plan.url"
        f" WHERE plan.site = ? AND {_NOT_IN_HAND} ORDER BY due_at LIMIT 1",
        (site,),
    )
    return found
