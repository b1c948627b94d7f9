"""Incidents, and the queue of checkups. See `crawl.health`.

An incident is held, then perhaps believed, and at last closed. While it is held, the frontier
hides the site's URLs on that host, and only checkups reach them.
"""

from collections.abc import Collection
from typing import NamedTuple

from freshmap.index.engine.database import Database, id_list

_KEPT_SECONDS = 90 * 86400


class Incident(NamedTuple):
    """One bad day of a site on a host. The fields are the table's columns."""

    id: int
    site: int
    host: int
    opened_at: float
    symptom: str
    since: float
    seen: str
    pages: int
    checked_at: float
    believed_at: float | None
    closed_at: float | None


_SELECT = f"SELECT {', '.join(Incident._fields)} FROM incident"


def recent(db: Database) -> list[Incident]:
    return list(map(Incident._make, db.rows(f"{_SELECT} ORDER BY id")))


def open_ones(db: Database) -> dict[tuple[int, int], Incident]:
    """Return the incidents that are not closed, by site and host."""
    rows = map(Incident._make, db.rows(f"{_SELECT} WHERE closed_at IS NULL ORDER BY id"))
    return {(incident.site, incident.host): incident for incident in rows}


def held(db: Database, sites: Collection[int]) -> list[Incident]:
    return [x for x in open_ones(db).values() if x.believed_at is None and x.site in sites]


def note(db: Database, site: int, host: int, symptom: str, seen: str, now: float) -> Incident:
    """Open an incident, or update the open one. Another symptom starts the hold anew."""
    row = {"site": site, "host": host, "symptom": symptom, "seen": seen, "now": now}
    updated = db.execute(
        "UPDATE incident SET seen = :seen, checked_at = :now, symptom = :symptom,"
        " since = CASE WHEN symptom = :symptom AND since <= :now THEN since ELSE :now END,"
        " believed_at = CASE WHEN symptom = :symptom THEN believed_at END"
        " WHERE site = :site AND host = :host AND closed_at IS NULL",
        row,
    )
    if not updated.rowcount:
        db.execute(
            "INSERT INTO incident (site, host, opened_at, symptom, since, seen, pages, checked_at)"
            " SELECT :site, :host, :now, :symptom, :now, :seen, count(*), :now FROM url"
            " WHERE site = :site AND state = 'ok' AND host = :host",
            row,
        )
        db.execute("DELETE FROM incident WHERE closed_at < ?", (now - _KEPT_SECONDS,))
    return open_ones(db)[site, host]


def believe(db: Database, incident: Incident, now: float) -> None:
    db.execute("UPDATE incident SET believed_at = ? WHERE id = ?", (now, incident.id))


def close(db: Database, incident: Incident, now: float) -> None:
    db.execute("UPDATE incident SET closed_at = ? WHERE id = ?", (now, incident.id))


def close_published(db: Database, idle_sites: Collection[int], now: float) -> None:
    """Close what was believed, now that the sites' queues are empty."""
    db.execute(
        "UPDATE incident SET closed_at = ? WHERE closed_at IS NULL AND believed_at IS NOT NULL"
        f" AND site IN {id_list(idle_sites)}",
        (now,),
    )
