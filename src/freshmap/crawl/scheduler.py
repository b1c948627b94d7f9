"""Keeping the index's plans: what each visit means for the next, and what is due now."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from freshmap.crawl.scope import Site
from freshmap.freshness.schedule import Outcome, Plan, Planner
from freshmap.freshness.ttl import AdaptiveTTL, TTLPolicy
from freshmap.index import observations, plans
from freshmap.index.sqlite import Database
from freshmap.settings import Settings

_REVISITS = (Outcome.UNCHANGED, Outcome.TEMPLATE, Outcome.CONTENT)
_bounds = lru_cache(maxsize=256)(AdaptiveTTL)


def bounds_of(settings: Settings) -> AdaptiveTTL:
    return _bounds(settings.min_ttl, settings.initial_ttl, settings.max_ttl)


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
            plan, changed = known.get(url_id) or Plan(), outcome is Outcome.CONTENT
            found_urls = False
            if plan.state and outcome in _REVISITS:
                if plan.is_quiet:
                    lookout.note(at, changed=changed)
                since = plan.state.fetched_at + 1
                found_urls = changed and observations.brought_new_urls(self._db, url_id, since)
            plan = self._planner(site, url).after(plan, url_id, at, outcome, found_urls=found_urls)
            planned.append((url_id, site.id, plan))
        plans.save(self._db, planned)
        observations.save_lookout(self._db, site.id, lookout)

    def refit(self, site: Site, now: float) -> None:
        """Bring a site's plans within its bounds, which are new, or the clock has gone back."""
        for batch in plans.of_site(self._db, site.id):
            plans.save(
                self._db,
                [
                    (url_id, site.id, self._planner(site, url).within_bounds(plan, now))
                    for url_id, url, plan in batch
                ],
            )

    def queue_due(self, sites: Iterable[Site], now: float) -> int:
        return plans.queue_due(self._db, [site.id for site in sites], now)

    def queue_ahead(self, sites: Iterable[Site], now: float) -> int:
        """Queue pages early on the sites that show signs of a deploy."""
        queued = 0
        for site in sites:
            lookout = observations.load_lookout(self._db, site.id)
            if lookout.ahead and not plans.has_queued_revisits(self._db, site.id):
                # No page is fetched twice within the minimum TTL.
                before = min(lookout.since, now - bounds_of(site.settings).min_ttl)
                count = plans.queue_ahead(self._db, site.id, now, before, lookout.ahead)
                queued += count
                if not count:
                    lookout.ahead = 0
                    observations.save_lookout(self._db, site.id, lookout)
        return queued

    def _planner(self, site: Site, url: str) -> Planner:
        return Planner(bounds_of(site.settings.for_url(url)), self._policy)
