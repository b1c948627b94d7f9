"""When each site is next looked at: often during an incident, and under `watch` at all times.

A checkup waits in the index, as a URL does, for the worker that holds its host.
"""

import math
from collections.abc import Callable, Iterator

from freshmap.crawl.health import queries
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.freshness.ttl import bounds_of
from freshmap.index import frontier, incidents
from freshmap.index.engine.database import Database
from freshmap.index.incidents import Incident, Place

# Most incidents are short, so the gap between probes is a quarter of an incident's age.
_SHORTEST_GAP, _LONGEST_GAP = 5, 120


class Checkups:
    def __init__(self, db: Database, registry: SiteRegistry, clock: Callable[[], float]) -> None:
        self._db, self._registry, self._clock = db, registry, clock
        self._last: dict[Place, float] = {}
        self._homes: dict[tuple[int, str], Place] = {}

    def begin(self) -> None:
        """Queue a checkup for each incident, in place of any that an earlier run left."""
        db, active = self._db, self._registry.active
        with db.transaction():
            for incident in incidents.held(db, active):  # A `watch` elsewhere may hold the host.
                settings = self._registry.site(incident.site).settings
                if incidents.is_hold_over(db, settings, incident, self._clock()):
                    incidents.end_hold(db, incident)
            incidents.clear_checkups(db, active)
            self.queue_for_incidents()

    def queue_for_incidents(self) -> None:
        self._queue([x.place for x in incidents.held(self._db, self._registry.active)])

    def queue_due(self, *, is_watching: bool) -> None:
        now = self._clock()
        self._queue([place for place, at in self._times(is_watching) if at <= now])

    def next_due(self) -> float:
        return min((at for _, at in self._times(is_watching=True)), default=math.inf)

    def _queue(self, places: list[Place]) -> None:
        if places:
            with self._db.transaction():
                incidents.queue_checkups(self._db, places)
            self._last |= dict.fromkeys(places, self._clock())

    def _times(self, is_watching: bool) -> Iterator[tuple[Place, float]]:
        held = {x.place: x for x in incidents.held(self._db, self._registry.active)}
        for place, incident in held.items():
            yield place, self._next_probe(incident)
        for site in self._registry.active_sites if is_watching else ():
            if _is_watched(site) and (place := self._home(site)) not in held:
                yield place, self._last_of(place, -math.inf) + site.settings.check_every

    def _next_probe(self, incident: Incident) -> float:
        settings = self._registry.site(incident.site).settings
        last = self._last_of(incident.place, incident.checked_at)
        gap = min(max((last - incident.opened_at) / 4, _SHORTEST_GAP), _LONGEST_GAP)
        next_at = last + min(gap, bounds_of(settings).min_ttl)
        believed_at = incident.since + settings.hold
        return min(next_at, believed_at) if believed_at > last else next_at

    def _last_of(self, place: Place, at_least: float) -> float:
        """A time in the future is from a clock that has since been set back."""
        self._last[place] = min(max(self._last.get(place, -math.inf), at_least), self._clock())
        return self._last[place]

    def _home(self, site: Site) -> Place:
        if (key := (site.id, site.origin)) not in self._homes:
            with self._db.transaction():
                place = self._homes[key] = Place(site.id, frontier.host_id(self._db, site.origin))
            fetched_at = queries.starts_fetched_at(self._db, site.id)
            self._last.setdefault(place, self._clock() if fetched_at is None else fetched_at)
        return self._homes[key]


def _is_watched(site: Site) -> bool:
    record = site.record
    is_served = record.phase == "landed" and not record.directory and not record.is_list
    return is_served and site.settings.check_every > 0
