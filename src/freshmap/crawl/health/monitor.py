"""The gate between a batch of answers and the index, which keeps a site's bad day out.

- Nothing doubtful is stored before it is cleared: no page, sitemap or robots.txt. What is
  withheld is still in the frontier, so a kill loses nothing and publishes nothing.
- Probes pass through the host and the pipeline like any request, under the host's lease, and end
  here. The host begins nothing else meanwhile.
- An incident is that of one site on one host, and hides only those URLs from the frontier.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

from freshmap.crawl.health import queries
from freshmap.crawl.health.quarantine import Answers, Outcome, Quarantine
from freshmap.crawl.hosts.dispatch import Dispatcher
from freshmap.crawl.hosts.host import Host, RobotsRead
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.fetch.answers import describe
from freshmap.freshness.diagnosis import LEAST_PAGES, Symptom
from freshmap.freshness.schedule import format_duration
from freshmap.index import frontier, incidents
from freshmap.index.engine.database import Database
from freshmap.index.incidents import Incident, Place
from freshmap.models import Queued

_OUTAGES = (Symptom.FAILING, Symptom.UNREACHABLE)


class Screened(NamedTuple):
    answers: Answers  # To store.
    robots: list[RobotsRead]


@dataclass
class _ChangedRobots:
    read: RobotsRead
    places: list[Place]  # The sites that it concerns.


class HealthMonitor:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        dispatcher: Dispatcher,
        clock: Callable[[], float],
    ) -> None:
        self._db, self._registry, self._dispatcher, self._clock = db, registry, dispatcher, clock
        self._quarantines: dict[Place, Quarantine] = {}
        self._busy: set[Place] = set()
        self._robots: dict[int, _ChangedRobots] = {}  # By host.
        self._outcome = Outcome()
        self.requeued = self._outcome.requeued  # The reader clears it.

    @property
    def is_waiting(self) -> bool:
        """Whether answers are withheld with no probe under way, so that `screen` is owed a call."""
        return any(not self._quarantines[place].is_probing for place in self._busy)

    def take_news(self) -> list[str]:
        news, self._outcome.news = self._outcome.news, []
        return news

    def begin_checkups(self, hosts: Collection[int]) -> None:
        """Begin the checkups that wait for these hosts, whose leases are ours."""
        for place in incidents.checkups(self._db, self._registry.active, hosts):
            if self._dispatcher.hosts[place.host].problem is None:
                self._quarantine(place).begin_checkup()
        self._pause_hosts()

    def screen(self, answers: Answers, robots: list[RobotsRead], *, is_last: bool) -> Screened:
        """Return what may be stored now, of these answers and of those withheld before."""
        if not (answers or robots or self._busy):
            return Screened(answers, [])
        outcome, open_ones = self._outcome, incidents.open_ones(self._db)
        robots = [read for read in robots if not self._withholds(read, open_ones)]
        for place, group in self._by_place(answers).items():
            self._quarantine(place).take(group, open_ones.get(place))
        for place in self._busy:
            quarantine = self._quarantines[place]
            if quarantine.host.problem:
                quarantine.abandon()
                self._robots.pop(place.host, None)
            else:
                quarantine.advance(can_wait=not is_last)
        self._pause_hosts()
        self._busy = {place for place in self._busy if self._quarantines[place].is_busy}
        robots += self._cleared_robots()
        for host in outcome.requeued:  # What it has taken may now be hidden, or less urgent.
            self._dispatcher.close(host)
        self._dispatcher.release(outcome.dropped.items)
        cleared, outcome.cleared, outcome.dropped = outcome.cleared, Answers(), Answers()
        return Screened(cleared, robots)

    def note_outage(self, host: Host) -> None:
        """Open an incident for each crawled site of a host that was set aside for being down."""
        if host.problem is None or (failure := host.last_failure) is None:
            return
        for place in self._crawled_places(host):
            symptom, seen = Symptom.UNREACHABLE, host.problem
            if failure.status:
                seen = f"its server answers {describe(failure)}"
                if until := host.not_before:
                    seen += f", and asks for a pause of {format_duration(until - self._clock())}"
                elif len(queries.sample(self._db, place, only_listed=False)) >= LEAST_PAGES:
                    symptom = Symptom.FAILING
            incident = incidents.at(self._db, place)
            if incident is None or (incident.is_held and incident.symptom in _OUTAGES):
                incidents.note(self._db, place, symptom, seen, self._clock())

    def last_good_robots(self, host: Host) -> bytes | None:
        """Return the rules to go by while robots.txt fails, once that has outlasted the hold.

        RFC 9309 allows a cached copy then. Without it, a dead site's pages would stay for ever.
        """
        for place in self._crawled_places(host):
            incident, site = incidents.at(self._db, place), self._registry.site(place.site)
            is_ours = incident is None or incident.symptom == Symptom.FAILING
            if is_ours and incidents.is_hold_over(self._db, site.settings, incident, self._clock()):
                return queries.robots(self._db, host.id)
        return None

    def _crawled_places(self, host: Host) -> list[Place]:
        crawled = [x.id for x in self._registry.active_sites if x.record.has_been_crawled]
        return [Place(site, host.id) for site in queries.sites_of_host(self._db, host.id, crawled)]

    def _by_place(self, answers: Answers) -> dict[Place, Answers]:
        """Group the answers that need screening, and clear the others."""
        groups: dict[Place, Answers] = defaultdict(Answers)

        def group_of(item: Queued) -> Answers:
            is_screened = item.host in self._dispatcher.hosts and self._can_be_sick(item.site)
            return groups[Place(item.site, item.host)] if is_screened else self._outcome.cleared

        for visit in answers.visits:
            if not visit.queued.is_probe or visit.queued.host in self._dispatcher.hosts:
                group_of(visit.queued).visits.append(visit)
        for answer in answers.sitemaps:
            group_of(answer[0]).sitemaps.append(answer)
        return groups

    def _can_be_sick(self, site_id: int) -> bool:
        """A folder is what it is, and a site that has yet to answer has nothing to lose."""
        site = self._registry.sites.get(site_id)
        return site is not None and site.record.phase == "landed" and not site.record.directory

    def _quarantine(self, place: Place) -> Quarantine:
        host, known = self._dispatcher.hosts[place.host], self._quarantines.get(place)
        if known is None or known.host is not host:
            known = Quarantine(self._db, self._registry, place, host, self._clock, self._outcome)
            self._quarantines[place] = known
        self._busy.add(place)
        return known

    def _pause_hosts(self) -> None:
        probed = {place.host for place in self._busy if self._quarantines[place].is_probing}
        for place in self._busy:
            self._quarantines[place].host.pause(place.host in probed)

    def _withholds(self, read: RobotsRead, open_ones: dict[Place, Incident]) -> bool:
        """A changed robots.txt waits until each site that it concerns has been examined."""
        host = queries.changed_robots(self._db, read.origin, read.body)
        if host is None or host not in self._dispatcher.hosts:
            return False
        ours = [site for site in self._registry.active if self._can_be_sick(site)]
        places = [Place(site, host) for site in queries.sites_of_host(self._db, host, ours)]
        for place in places:
            if place not in open_ones:
                self._quarantine(place).suspect()
        self._robots[host] = _ChangedRobots(read, places)
        return True

    def _cleared_robots(self) -> list[RobotsRead]:
        settled = [host for host, x in self._robots.items() if self._busy.isdisjoint(x.places)]
        cleared = []
        for host in settled:
            changed = self._robots.pop(host)
            held = incidents.held(self._db, self._registry.active)
            if not any(incident.place in changed.places for incident in held):
                cleared.append(changed.read)
                with self._db.transaction():
                    frontier.requeue_blocked(self._db, host)
                self.requeued.add(host)
        return cleared
