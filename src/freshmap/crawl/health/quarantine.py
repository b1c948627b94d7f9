"""Withholding one site's answers while there is doubt, and deciding what becomes of them.

| The site      | A doubtful answer                | The probes find it well | They find it sick   |
| ------------- | -------------------------------- | ----------------------- | ------------------- |
| is well       | withheld, with all that follow   | answers are stored      | an incident opens   |
| is held       | dropped, as is any other         | the incident closes     | it is held on, or,  |
|               |                                  |                         | in time, believed   |
| is believed   | stored, as is any other          |                         |                     |

A URL whose answer is dropped stays in the frontier.
"""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from freshmap.crawl.health.inquiries import Inquiries, Inquiry
from freshmap.crawl.health.triage import Triage
from freshmap.crawl.hosts.host import Host
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.store.visits import Visit
from freshmap.fetch.protocol import Response
from freshmap.freshness.diagnosis import (
    CALM,
    ODD,
    SURE,
    Diagnosis,
    Finding,
    Symptom,
    diagnose,
    doubts,
)
from freshmap.index import frontier, incidents
from freshmap.index.engine.database import Database
from freshmap.index.incidents import Incident, Place
from freshmap.models import Queued, QueuedSitemap, QueuedUrl
from freshmap.records import State

log = logging.getLogger(__name__)

_MOST_WAITING = 12  # Answers that wait for later ones to vouch for them, before probes are sent.
_TRUSTED_SECONDS = 60  # After an examination, in which fewer probes will do.
_REDESIGN_SECONDS = 3600  # For which the old pages of a redesigned site go without question.


@dataclass
class Answers:
    visits: list[Visit] = field(default_factory=list)
    sitemaps: list[tuple[QueuedSitemap, Response]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.visits) + len(self.sitemaps)

    def extend(self, other: "Answers") -> None:
        self.visits += other.visits
        self.sitemaps += other.sitemaps

    @property
    def items(self) -> list[Queued]:
        return [*(visit.queued for visit in self.visits), *(x for x, _ in self.sitemaps)]


@dataclass
class Outcome:
    """What has become of the answers that were screened."""

    cleared: Answers = field(default_factory=Answers)
    dropped: Answers = field(default_factory=Answers)
    requeued: set[int] = field(default_factory=set)  # Hosts whose part of the frontier changed.
    news: list[str] = field(default_factory=list)


class Quarantine:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        place: Place,
        host: Host,
        clock: Callable[[], float],
        outcome: Outcome,
    ) -> None:
        self._db, self._registry, self._place, self._clock = db, registry, place, clock
        self.host, self._outcome = host, outcome
        self._triage = Triage(db)
        self._inquiries = Inquiries(db, registry, place, self._triage, clock)
        self._withheld, self._findings = Answers(), list[Finding]()
        self._suspects: list[QueuedUrl] = []  # The withheld pages that seem sick.
        self._fetched_again: set[int] = set()  # A flaky page is not given chances for ever.
        self._must_examine = False
        self._inquiry: Inquiry[None] | None = None
        self._probes: dict[str, Visit | None] = {}
        self._trusted_until = self._redesigned_until = -math.inf
        self._redesign: Symptom | None = None

    @property
    def is_probing(self) -> bool:
        return self._inquiry is not None

    @property
    def is_busy(self) -> bool:
        return self.is_probing or self._must_examine or bool(self._withheld)

    def take(self, answers: Answers, incident: Incident | None) -> None:
        site = self._registry.site(self._place.site)
        for probe in (visit for visit in answers.visits if visit.queued.is_probe):
            if probe.queued.url in self._probes:
                self._probes[probe.queued.url] = probe
        answers.visits = [visit for visit in answers.visits if not visit.queued.is_probe]
        if incident and incident.is_held:
            self._outcome.dropped.extend(answers)
            return
        self._withheld.extend(answers)
        if incident:
            self._release(incident)
            return
        self._findings += [ODD for x in answers.sitemaps if self._triage.is_odd_sitemap(*x)]
        for page, finding in self._triage.findings(site, answers.visits):
            self._findings.append(finding := self._excused(finding))
            if finding and finding is not ODD:
                self._suspects.append(page)

    def _excused(self, finding: Finding) -> Finding:
        is_recent = self._clock() < self._redesigned_until
        is_expected = is_recent and finding and diagnose([finding]).sign.symptom is self._redesign
        return None if is_expected else finding

    def suspect(self) -> None:
        """Have the site examined, however well its next answers are."""
        self._must_examine = True

    def begin_checkup(self) -> None:
        if not self.is_probing:
            self._begin(self._check_up())

    def advance(self, *, can_wait: bool) -> None:
        """Take the next step. While it `can_wait`, further answers may spare the probes."""
        if self._inquiry and all(self._probes.values()):
            self._resume(self._inquiry, [visit for visit in self._probes.values() if visit])
        if self.is_probing:
            return
        doubtful = doubts(self._findings)
        is_grave = self._must_examine or (sum(doubtful) >= CALM and not self._is_trusted)
        if not is_grave and not any(doubtful[-CALM:]):
            self._release(None)
        elif is_grave or not can_wait or len(self._withheld) >= _MOST_WAITING:
            self._begin(self._examine())

    def abandon(self) -> None:
        """Give up, as the host has been set aside, or has gone to another worker."""
        is_in_doubt = self._must_examine or any(self._findings)
        self._inquiry, self._probes, self._must_examine = None, {}, False
        fate = self._outcome.dropped if is_in_doubt else self._outcome.cleared
        fate.extend(self._take_withheld())

    @property
    def _is_trusted(self) -> bool:
        return self._clock() < self._trusted_until

    def _begin(self, inquiry: Inquiry[None]) -> None:
        self._inquiry = inquiry
        self._resume(inquiry, None)

    def _resume(self, inquiry: Inquiry[None], visits: Sequence[Visit] | None) -> None:
        try:
            pages = next(inquiry) if visits is None else inquiry.send(visits)
            while not pages:
                pages = inquiry.send([])
        except StopIteration:
            self._inquiry, pages = None, []
        self._probes = dict.fromkeys(page.url for page in pages)
        for page in pages:
            self.host.probe(page)

    def _check_up(self) -> Inquiry[None]:
        self.host.expire_robots()
        if (incident := incidents.at(self._db, self._place)) and incident.is_held:
            yield from self._examine()
            return
        changed = yield from self._inquiries.changed_starts()
        with self._db.transaction():
            frontier.queue_first(self._db, changed)
            incidents.end_checkup(self._db, self._place)
        if changed:
            self._outcome.requeued.add(self.host.id)

    def _examine(self) -> Inquiry[None]:
        inquiries, incident = self._inquiries, incidents.at(self._db, self._place)
        if incident:
            found = yield from inquiries.examine(sick_lead=CALM, well_lead=CALM + 2)
        else:
            well_lead = 2 + (0 if self._is_trusted else max(sum(doubts(self._findings)), 1))
            found = yield from inquiries.examine(sick_lead=SURE, well_lead=well_lead)
        if found and (yield from inquiries.is_redesign(found)):
            self._redesign, found = found.sign.symptom, None
            self._redesigned_until = self._clock() + _REDESIGN_SECONDS
        has_passed = found is None and (yield from self._has_passed())
        self._must_examine = False
        if not (found or has_passed):
            self._trusted_until = self._clock() + _TRUSTED_SECONDS
            self._fetched_again.clear()
        with self._db.transaction():
            incidents.end_checkup(self._db, self._place)
            if incident and not found:
                self._close(incident)
            incident = self._note_sick(found) if found else None
        if has_passed or (incident and incident.is_held):
            self._outcome.dropped.extend(self._take_withheld())
            self._outcome.requeued.add(self.host.id)
        else:
            self._release(incident)

    def _has_passed(self) -> Inquiry[bool]:
        """Tell whether the bad answers came from a bad moment that was over before the probes."""
        pages = [page for page in self._suspects if page.id not in self._fetched_again]
        if self._is_trusted or not pages or any((yield from self._inquiries.findings(pages[:1]))):
            return False
        self._fetched_again |= {page.id for page in pages}
        return True

    def _note_sick(self, found: Diagnosis) -> Incident:
        db, now, site = self._db, self._clock(), self._registry.site(self._place.site)
        incident = incidents.note(db, self._place, str(found.sign.symptom), str(found), now)
        if incidents.is_hold_over(db, site.settings, incident, now):
            self._tell(f"is taken as it now is: {found}")
            self._fetch_all()
            return incidents.believe(db, incident, now)
        if incident.opened_at == now:
            self._tell(f"has an incident: {found}")
        return incident

    def _close(self, incident: Incident) -> None:
        self._tell("is well again")
        incidents.close(self._db, incident, self._clock())
        self._outcome.requeued.add(self.host.id)
        if incident.symptom != Symptom.UNREACHABLE:  # A rollback may have changed any page.
            self._fetch_all()

    def _fetch_all(self) -> None:
        frontier.recheck(self._db, self._place.site)
        self._outcome.requeued.add(self.host.id)

    def _tell(self, news: str) -> None:
        sentence = f"{self._registry.site(self._place.site).prefixes[0]} {news}."
        log.info("%s", sentence)
        self._outcome.news.append(sentence)

    def _release(self, believed: Incident | None) -> None:
        answers = self._take_withheld()
        for visit in answers.visits if believed else ():
            # The hold has been their time of grace.
            if visit.url_status.failures and (visit.url_status.status or 0) // 100 != 2:
                visit.url_status = visit.url_status._replace(state=State.BROKEN)
        self._outcome.cleared.extend(answers)

    def _take_withheld(self) -> Answers:
        answers, self._withheld = self._withheld, Answers()
        self._findings, self._suspects = [], []
        return answers
