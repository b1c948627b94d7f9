"""Keeping the index's plans: what each visit means for the next, and what is due now."""

from typing import NamedTuple

from freshmap.crawl.scope import Site
from freshmap.freshness.schedule import Lookout, Outcome, Plan, Planner
from freshmap.freshness.ttl import TTLPolicy, bounds_of
from freshmap.index import observations, plans
from freshmap.index.sqlite import Database

_REVISITS = (Outcome.UNCHANGED, Outcome.TEMPLATE, Outcome.CONTENT)


class Result(NamedTuple):
    id: int
    url: str
    at: float
    outcome: Outcome


class Scheduler:
    """Call its methods inside a transaction."""

    def __init__(self, db: Database, policy: TTLPolicy | None = None) -> None:
        self._db, self._policy = db, policy

    def record(self, site: Site, results: list[Result]) -> None:
        known = plans.load(self._db, [result.id for result in results])
        lookout = observations.load_lookout(self._db, site.id)
        planned = []
        for url_id, url, at, outcome in results:
            plan, planner = known.get(url_id) or Plan(), self._planner(site, url)
            changed, found_urls = outcome is Outcome.CONTENT, False
            if plan.state and outcome in _REVISITS:
                if planner.is_quiet(plan):
                    lookout.note(url_id, at, changed=changed)
                since = plan.state.fetched_at + 1
                found_urls = changed and observations.brought_new_urls(self._db, url_id, since)
            planned.append(
                (url_id, planner.after(plan, url_id, at, outcome, found_urls=found_urls))
            )
        plans.save(self._db, site.id, planned)
        observations.save_lookout(self._db, site.id, lookout)

    def refit(self, site: Site, now: float) -> None:
        """Bring a site's plans within its bounds, which are new, or the clock has gone back."""
        for batch in plans.of_site(self._db, site.id):
            refitted = [
                (n, self._planner(site, url).within_bounds(plan, now)) for n, url, plan in batch
            ]
            plans.save(self._db, site.id, refitted)

    def queue_due(self, site: Site, now: float) -> int:
        return plans.queue_due(self._db, site.id, now)

    def queue_ahead(self, site: Site, now: float) -> int:
        """Queue pages early if the site shows signs of a deploy, once those due are done."""
        lookout = observations.load_lookout(self._db, site.id)
        if not lookout.ahead or plans.has_queued_revisits(self._db, site.id):
            return 0
        if plans.run_ahead(self._db, site.id, now, lookout.since, lookout.ahead):
            return self.queue_due(site, now)
        self.stand_down(site)
        return 0

    def stand_down(self, site: Site) -> None:
        """Every page has been seen, so there is nothing to run ahead for."""
        observations.save_lookout(self._db, site.id, Lookout())

    def _planner(self, site: Site, url: str) -> Planner:
        return Planner(bounds_of(site.settings.for_url(url)), self._policy)
