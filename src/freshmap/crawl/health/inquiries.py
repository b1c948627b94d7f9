"""Finding out how a site is, with probes: requests whose answers are never stored.

Each inquiry is a generator. It yields the pages to probe, and is sent their visits.
"""

import math
from collections.abc import Callable, Generator, Sequence
from itertools import islice
from typing import TypeVar

from freshmap import urls
from freshmap.crawl.health import queries
from freshmap.crawl.health.triage import Triage, sign_of
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.store.visits import Visit
from freshmap.freshness.diagnosis import (
    CALM,
    LARGEST_SAMPLE,
    LEAST_PAGES,
    SURE,
    Diagnosis,
    Finding,
    Sign,
    Symptom,
    diagnose,
)
from freshmap.index import frontier
from freshmap.index.engine.database import Database
from freshmap.index.incidents import Place
from freshmap.models import Provenance, QueuedUrl, Role
from freshmap.records import State

Result = TypeVar("Result")
Inquiry = Generator[Sequence[QueuedUrl], Sequence[Visit], Result]

_SAMPLE_LIFETIME = 3600  # Picking one reads all of a site's pages.
_MOST_REDIRECTS = 5
_LINKS_TRIED = 5  # Of the start page's new links, and of its old ones.


class Inquiries:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        place: Place,
        triage: Triage,
        clock: Callable[[], float],
    ) -> None:
        self._db, self._registry, self._place = db, registry, place
        self._triage, self._clock = triage, clock
        self._sample: list[int] = []
        self._sampled_at = -math.inf

    def examine(self, *, sick_lead: int, well_lead: int) -> Inquiry[Diagnosis | None]:
        """Probe a sample until sick or well pages lead by so many. Return None for a well site."""
        pages, findings = self.sample(), list[Finding]()
        if len(pages) < LEAST_PAGES:
            return None
        while True:
            found = diagnose(findings)
            needed = min(well_lead + found.sick, SURE)  # Each sick page asks for more proof.
            step = min(sick_lead - found.lead, needed + found.lead)
            if step <= 0 or len(findings) == len(pages):
                return found if found.lead >= sick_lead or found.is_majority else None
            findings += yield from self.findings(pages[len(findings) : len(findings) + step])

    def findings(self, pages: Sequence[QueuedUrl]) -> Inquiry[list[Finding]]:
        """Probe stored pages."""
        visits, site = (yield pages), self._registry.site(self._place.site)
        return [finding for _, finding in self._triage.findings(site, visits)]

    def sample(self) -> list[QueuedUrl]:
        pages = self._still_stored(self._sample)
        is_old = abs(self._clock() - self._sampled_at) > _SAMPLE_LIFETIME
        if is_old or 2 * len(pages) < LARGEST_SAMPLE:
            only_listed = self._registry.only_listed
            self._sample = queries.sample(self._db, self._place, only_listed=only_listed)
            self._sampled_at, pages = self._clock(), self._still_stored(self._sample)
        return pages

    def _still_stored(self, url_ids: Sequence[int]) -> list[QueuedUrl]:
        pages = frontier.load(self._db, url_ids)
        return [x for x in pages if x.digest is not None and x.site == self._place.site]

    def changed_starts(self) -> Inquiry[list[int]]:
        """Return the start URLs that have news, and so deserve a real visit."""
        visits = yield frontier.load(self._db, queries.starts(self._db, self._place))
        return [visit.queued.id for visit in visits if self._triage.has_news(visit)]

    def is_redesign(self, found: Diagnosis) -> Inquiry[bool]:
        """Tell whether the old pages are gone because the start page leads to new ones instead."""
        if found.sign.symptom not in (Symptom.GONE, Symptom.REDIRECT):
            return False
        start = yield from self._start_page(found.sign)
        if not (start and start.content and start.content.parsed):
            return False
        links = start.content.parsed.links
        targets = (
            x for x, role in zip(links.targets, links.roles, strict=True) if role >= Role.PAGE
        )
        allowed = [x for x in dict.fromkeys(targets) if x and x not in start.content.parsed.actions]
        pages = filter(None, (self._unstored(start.queued, url) for url in allowed))
        newer = (x for x in pages if queries.is_newer(self._db, x.url, self._sample))
        new = list(islice(newer, _LINKS_TRIED))
        visits = (yield new) if len(new) >= CALM else ()
        parses = (visit.content.parsed for visit in visits if visit.content)
        if len({x.facts.fingerprint for x in parses if x and x.facts.fingerprint}) < CALM:
            return False
        stored = filter(None, (queries.stored_page(self._db, self._place, url) for url in allowed))
        old = self._still_stored(list(islice(stored, _LINKS_TRIED)))
        linked = diagnose((yield from self.findings(old)))
        return linked.sick < CALM or linked.sign.likeness != found.sign.likeness

    def _start_page(self, sickness: Sign) -> Inquiry[Visit | None]:
        """Fetch the start page whole, through its redirects, unless one leads to a login wall."""
        starts = frontier.load(self._db, queries.starts(self._db, self._place))
        page = self._unstored(starts[0], starts[0].url) if starts else None
        for _ in range(_MOST_REDIRECTS):
            if page is None:
                break
            [visit] = yield [page]
            if visit.redirect_to is None:
                return visit
            is_for_good = visit.url_status.status in (301, 308) and "?" not in visit.redirect_to
            if not is_for_good and (sign := sign_of(visit)) and sign.likeness == sickness.likeness:
                break
            page = self._unstored(page, visit.redirect_to)
        return None

    def _unstored(self, beside: QueuedUrl, url: str) -> QueuedUrl | None:
        """Return a URL to probe as if it were new, if a crawl of this site would fetch it."""
        admission = self._registry.admit(url, Provenance(Role.PAGE, 1, 0))
        if admission.refusal or admission.site != beside.site:
            return None
        page = QueuedUrl(0, url, beside.site, beside.host, State.QUEUED, Role.PAGE)
        return page if urls.origin(url) == urls.origin(beside.url) else None
