"""Scheduling revisits: each URL's TTL and due time after a visit, and what is due now."""

import math
from typing import NamedTuple

from freshmap.crawl.changes import observations
from freshmap.crawl.sites.scope import Site
from freshmap.freshness.lastmod import CHANGEFREQ_SECONDS, Claim
from freshmap.freshness.schedule import DeployDetector, Plan, Planner, VisitOutcome
from freshmap.freshness.ttl import TTLPolicy, bounds_of
from freshmap.index import frontier, plans, sitemap_entries, sitemap_files
from freshmap.index.engine.database import Database

_REVISITS = (VisitOutcome.UNCHANGED, VisitOutcome.TEMPLATE, VisitOutcome.CONTENT)


class Result(NamedTuple):
    id: int
    url: str
    at: float
    outcome: VisitOutcome


class RevisitScheduler:
    """Call its methods inside a transaction."""

    def __init__(self, db: Database, policy: TTLPolicy | None = None) -> None:
        self._db, self._policy = db, policy

    def record(self, site: Site, results: list[Result]) -> None:
        db, ids = self._db, [result.id for result in results]
        known, detector = plans.load(db, ids), observations.load_deploy_detector(db, site.id)
        trust, lastmods = (
            sitemap_entries.load_trust(db, site.id),
            sitemap_entries.lastmods(db, ids, current=True),
        )
        changefreqs = sitemap_entries.changefreqs(
            db, [url_id for url_id in ids if url_id not in known]
        )
        planned = []
        for url_id, url, at, outcome in results:
            plan, planner = known.get(url_id) or Plan(), self._planner(site, url)
            changed, found_urls = outcome is VisitOutcome.CONTENT, False
            lastmod = lastmods.get(url_id)
            if plan.state and outcome in _REVISITS:
                is_foretold = lastmod and lastmod.is_claimed and trust.is_believed
                if planner.is_quiet(plan) and not is_foretold:
                    detector.note(url_id, at, changed=changed)
                since = plan.state.fetched_at
                found_urls = changed and observations.brought_new_urls(db, url_id, since + 1)
                if lastmod:
                    lastmod = lastmods[url_id] = trust.visited(lastmod, since, at, changed=changed)
            elif lastmod and outcome is VisitOutcome.NEW:
                lastmod = lastmods[url_id] = lastmod._replace(claim=Claim.NONE)
            is_covered = lastmod is not None and trust.covers(lastmod, at)
            after = planner.after(
                plan,
                url_id,
                at,
                outcome,
                found_urls=found_urls,
                first_ttl=CHANGEFREQ_SECONDS.get(changefreqs.get(url_id, "")),
                is_covered=is_covered and site.settings.for_url(url).max_ttl is None,
            )
            planned.append((url_id, after))
        plans.save(db, site.id, planned)
        observations.save_deploy_detector(db, site.id, detector)
        if lastmods:
            sitemap_entries.save_lastmods(db, lastmods)
            sitemap_entries.save_trust(db, site.id, trust)

    def fit(self, site: Site, now: float) -> None:
        """Bring a site's plans within its TTL bounds, if those are new or the clock went back."""
        settings = site.settings
        rules = [(rule["match"], repr(bounds_of(settings.under(rule)))) for rule in settings.rules]
        bounds = repr([bounds_of(settings), *rules])
        if bounds != site.record.bounds or plans.is_from_the_future(self._db, site.id, now):
            site.record.bounds = bounds
            with self._db.transaction():
                self._refit(site, now)

    def _refit(self, site: Site, now: float) -> None:
        for batch in plans.of_site(self._db, site.id):
            refitted = [
                (n, self._planner(site, url).within_bounds(plan, now)) for n, url, plan in batch
            ]
            plans.save(self._db, site.id, refitted)

    def queue_due(self, site: Site, now: float) -> int:
        sitemap_files.queue_due(self._db, site.id, now)
        return plans.queue_due(self._db, site.id, now)

    def next_due(self, site: Site, now: float) -> float:
        self.fit(site, now)
        times = plans.next_due(self._db, site.id), sitemap_files.next_due(self._db, site.id)
        return min((time for time in times if time is not None), default=math.inf)

    def queue_ahead(self, site: Site, now: float) -> int:
        """Once those due are done, queue the pages that a sitemap or signs of a deploy point to."""
        if plans.has_queued_revisits(self._db, site.id):
            return 0
        sample = sitemap_entries.load_trust(self._db, site.id).sample
        if sample and (claimed := sitemap_entries.queue_claimed(self._db, site.id, now, sample)):
            return claimed
        detector = observations.load_deploy_detector(self._db, site.id)
        if not detector.ahead:
            return 0
        if plans.run_ahead(self._db, site.id, now, detector.since, detector.ahead):
            return self.queue_due(site, now)
        self.end_deploy(site)
        return 0

    def suspect_site(self, site: Site, before: float, *, is_sure: bool) -> None:
        """A page has turned noindex, or the like. If the start page has, most pages may have."""
        frontier.recheck(self._db, site.id, before, only_starts=not is_sure)

    def end_deploy(self, site: Site) -> None:
        """Every page has been seen, so there is nothing to run ahead for."""
        observations.save_deploy_detector(self._db, site.id, DeployDetector())

    def _planner(self, site: Site, url: str) -> Planner:
        return Planner(bounds_of(site.settings.for_url(url)), self._policy)
