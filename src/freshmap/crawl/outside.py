"""Checking the links that leave the scope. Each URL is asked for once, and its body is not read."""

from collections.abc import Callable, Iterable
from functools import partial

from freshmap import urls
from freshmap.crawl.hosts.host import Host
from freshmap.crawl.pipeline import lifecycle
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import action_reason
from freshmap.crawl.store import outside
from freshmap.crawl.store.catalog import Catalog
from freshmap.crawl.store.visits import Visit
from freshmap.crawl.store.writer import Writer
from freshmap.freshness.ttl import bounds_of
from freshmap.index import frontier
from freshmap.index.engine.database import Database
from freshmap.settings import url_test


class OutsideLinks:
    """Only successes are trusted, for the initial TTL. Failures are asked for again by each run."""

    def __init__(self, db: Database, registry: SiteRegistry, clock: Callable[[], float]) -> None:
        self._db, self._registry, self._clock = db, registry, clock
        self._asked_again_at: float | None = None

    def queue(self, *, may_repeat: bool) -> None:
        db, registry, now = self._db, self._registry, self._clock()
        if not registry.outside.settings.external:
            return
        ttl, last = bounds_of(registry.outside.settings).initial_ttl, self._asked_again_at
        is_time = last is None or (may_repeat and now - last >= ttl)
        self._asked_again_at = now if is_time else last
        # A worker may meet the pages of a run with --allow-actions, whose links no one has judged.
        is_allowed = registry.outside.settings.allow_actions
        sites = [x.id for x in registry.active_sites if is_allowed or not x.settings.allow_actions]
        with db.transaction():
            self.queue_these(outside.to_check(db, sites, now - ttl if is_time else None))

    def queue_these(self, found: Iterable[tuple[int, str]]) -> None:
        """Queue outside URLs, given with their ids, but no action. Call this in a transaction."""
        db, registry = self._db, self._registry
        sites = [registry.sites[site] for site in registry.active]
        # A pattern for a path is about the site's own.
        globs = {glob for site in sites for glob in site.settings.exclude if glob[0] != "/"}
        excluded, catalog = list(map(url_test, globs)), Catalog(db, registry.admit, self._clock)
        for url_id, url in found:
            is_too_long = len(url) > registry.outside.settings.max_url_length
            if action := registry.scopes.action(url, None, catalog.provenance(url_id)):
                catalog.refuse_outside(url_id, url, action_reason(action))
            elif not is_too_long and not any(matches(url) for matches in excluded):
                outside.queue(db, url_id, catalog.host_id(urls.origin(url)))

    def give_up(self, host: Host) -> None:
        """Count as failed the outside URLs of a host that was set aside."""
        db, now, settings = self._db, self._clock(), self._registry.outside.settings
        if not self._registry.goes_outside or host.problem is None:
            return
        is_dead = host.throttle.outages > 0
        writer = Writer(db, self._registry.admit, self._clock)
        while left := frontier.peek(db, host.id, frontier.QueueFilter((), True), 1000):
            why = host.problem.partition(". ")[0]  # The advice that follows is for a site's owner.
            fail = partial(lifecycle.unchecked, may_be_dead=is_dead)
            writer.store_visits(
                [Visit(queued, fail(queued, None, why, settings, now)) for queued in left]
            )
