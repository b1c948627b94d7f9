"""Incidents, and the queue of checkups. See `crawl.health`.

An incident is held, then perhaps believed, and at last closed. While it is held, the frontier
hides the site's URLs on that host, and only checkups reach them.
"""

from collections.abc import Collection
from typing import NamedTuple

from freshmap.index.engine.database import Database, id_list
from freshmap.settings import Settings

_KEPT_SECONDS = 90 * 86400
_ACCEPTED_SECONDS = 300  # From a run's start.


class Place(NamedTuple):
    """A site's part on one host. Most sites have one."""

    site: int
    host: int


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

    @property
    def place(self) -> Place:
        return Place(self.site, self.host)

    @property
    def is_held(self) -> bool:
        return self.believed_at is None and self.closed_at is None


HELD_PLACES = (
    "(SELECT i.site, i.host FROM incident i WHERE i.closed_at IS NULL AND i.believed_at IS NULL)"
)
_SELECT = f"SELECT {', '.join(Incident._fields)} FROM incident"


def recent(db: Database) -> list[Incident]:
    return list(map(Incident._make, db.rows(f"{_SELECT} ORDER BY id")))


def open_ones(db: Database) -> dict[Place, Incident]:
    rows = map(Incident._make, db.rows(f"{_SELECT} WHERE closed_at IS NULL ORDER BY id"))
    return {incident.place: incident for incident in rows}


def at(db: Database, place: Place) -> Incident | None:
    return open_ones(db).get(place)


def held(db: Database, sites: Collection[int]) -> list[Incident]:
    return [x for x in open_ones(db).values() if x.is_held and x.site in sites]


def note(db: Database, place: Place, symptom: str, seen: str, now: float) -> Incident:
    """Open an incident, or update the open one. Another symptom starts the hold anew."""
    row = {**place._asdict(), "symptom": str(symptom), "seen": seen, "now": now}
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
    return open_ones(db)[place]


def is_accepted(db: Database, settings: Settings, opened_at: float) -> bool:
    """Tell whether --accept-incident covers a trouble. It is not for those to come."""
    began = db.value("SELECT started_at FROM run ORDER BY id DESC LIMIT 1") or 0
    return settings.accept_incident and opened_at < began + _ACCEPTED_SECONDS


def is_hold_over(db: Database, settings: Settings, incident: Incident | None, now: float) -> bool:
    """Tell whether to believe an incident, or with None, one that would open now."""
    if incident and not incident.is_held:
        return True
    opened_at, since = (incident.opened_at, incident.since) if incident else (now, now)
    return is_accepted(db, settings, opened_at) or now - since >= settings.hold


def end_hold(db: Database, incident: Incident) -> None:
    """Have whoever next finds the same symptom believe it, whatever that run's own settings."""
    db.execute("UPDATE incident SET since = 0 WHERE id = ?", (incident.id,))


def believe(db: Database, incident: Incident, now: float) -> Incident:
    db.execute("UPDATE incident SET believed_at = ? WHERE id = ?", (now, incident.id))
    return incident._replace(believed_at=now)


def close(db: Database, incident: Incident, now: float) -> None:
    db.execute("UPDATE incident SET closed_at = ? WHERE id = ?", (now, incident.id))


def close_published(db: Database, idle_sites: Collection[int], now: float) -> None:
    """Close what was believed, now that the sites' queues are empty."""
    db.execute(
        "UPDATE incident SET closed_at = ? WHERE closed_at IS NULL AND believed_at IS NOT NULL"
        f" AND site IN {id_list(idle_sites)}",
        (now,),
    )


def forget(db: Database, site: int) -> None:
    """Call this when a site is removed."""
    db.execute("DELETE FROM incident WHERE site = ?", (site,))
    clear_checkups(db, [site])


def checkups(db: Database, sites: Collection[int], hosts: Collection[int]) -> list[Place]:
    places = map(Place._make, db.rows("SELECT site, host FROM checkup")) if hosts else ()
    return [place for place in places if place.site in sites and place.host in hosts]


def queue_checkups(db: Database, places: Collection[Place]) -> None:
    db.execute_many("INSERT INTO checkup (site, host) VALUES (?, ?) ON CONFLICT DO NOTHING", places)


def end_checkup(db: Database, place: Place) -> None:
    db.execute("DELETE FROM checkup WHERE site = ? AND host = ?", place)


def clear_checkups(db: Database, sites: Collection[int]) -> None:
    db.execute(f"DELETE FROM checkup WHERE site IN {id_list(sites)}")
