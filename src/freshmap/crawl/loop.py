"""The crawl loop. This is the way of every URL:

    frontier -> dispatcher -> host -> fetcher -> pipeline -> batch -> health -> index

- A URL stays in the frontier until its visit is committed, so `kill -9` loses only work to redo.
- No request is made inside a transaction.
- Memory holds two batches, and a short run of each host's URLs.
"""

import math
import time

from freshmap.crawl.controls import Controls, Stage
from freshmap.crawl.coordinator import Coordinator
from freshmap.crawl.families.cutter import FamilyCutter
from freshmap.crawl.health.monitor import HealthMonitor
from freshmap.crawl.hosts.dispatch import Dispatcher
from freshmap.crawl.hosts.host import Shared
from freshmap.crawl.hosts.requests import RequestFactory
from freshmap.crawl.pipeline.batches import Batches
from freshmap.crawl.pipeline.pipeline import Pipeline
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.templates import TemplateLearner
from freshmap.crawl.sites.traps import EchoDetector
from freshmap.crawl.store.visits import Visit
from freshmap.fetch.http import possible_concurrency
from freshmap.fetch.protocol import Fetcher
from freshmap.index import frontier, sites
from freshmap.index.engine.database import Database
from freshmap.processes import Pool
from freshmap.records import Progress
from freshmap.settings import Settings

_FINISHING_SECONDS = 3
_TICK = 0.2  # The longest wait before a stop is noticed.
_RENDERING_TICK = 0.005  # The browser's thread cannot wake the fetcher.
_COUNTING_SHARE = 0.02  # Of the time, for counting the frontier to show progress.


class Loop:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        coordinator: Coordinator,
        fetcher: Fetcher,
        pool: Pool,
        limits: Settings,
        controls: Controls,
    ) -> None:
        self._db, self._registry, self._coordinator = db, registry, coordinator
        self._fetcher, self._controls = fetcher, controls
        self.families, self.templates = FamilyCutter(registry), TemplateLearner(db, registry)
        self._shared = Shared(
            fetcher,
            RequestFactory(registry),
            EchoDetector(),
            self.families,
            controls.clock,
            coordinator.holds_leases,
            budget=math.inf if limits.max_pages is None else limits.max_pages,
        )
        concurrency = possible_concurrency(limits.concurrency)
        self.dispatcher = Dispatcher(db, registry, self._shared, concurrency)
        self.health = HealthMonitor(db, registry, self.dispatcher, controls.clock)
        self._shared.last_good_robots = self.health.last_good_robots
        self.batches = Batches(
            db,
            registry,
            coordinator,
            pool,
            self.health,
            controls,
            self.templates.note_fetched,
            self._learn,
        )
        self.pipeline = Pipeline(db, registry, self.dispatcher, self.batches, controls.clock)
        self._report_at = time.monotonic() + _TICK

    @property
    def has_budget(self) -> bool:
        return self._shared.budget > 0

    def spend(self, fetches: int) -> None:
        """Take what was fetched before a reconnection out of --max-pages."""
        self._shared.budget = max(self._shared.budget - fetches, 0)

    def has_work(self) -> bool:
        return (self._lease_hosts() or self.is_busy) and not self._controls.stop.is_set()

    @property
    def is_busy(self) -> bool:
        return self.pipeline.is_rendering or any(x.is_busy for x in self.dispatcher.hosts.values())

    def finish(self) -> None:
        """Wait a little for the requests under way, and begin no more."""
        budget, self._shared.budget = self._shared.budget, 0
        self.dispatcher.drop_retries(self.dispatcher.hosts.values())
        self.run(_FINISHING_SECONDS)
        self._shared.budget = budget

    def run(self, seconds: float = math.inf) -> None:
        """Fetch until the frontier is empty, the budget is spent or the run is stopped.

        If `seconds` run out first, requests stay under way, and the next call takes them up.
        """
        dispatcher, pipeline, batches = self.dispatcher, self.pipeline, self.batches
        deadline = time.monotonic() + seconds
        while not self._controls.stop.is_set():
            if time.monotonic() >= self._coordinator.renews_at:
                self._lease_hosts()
            dispatcher.pause(pipeline.is_full)
            wait = dispatcher.turn()
            if pipeline.is_rendering:
                wait = _RENDERING_TICK if wait is None else min(wait, _RENDERING_TICK)
            if wait is None and not batches:
                break
            # Requests leave before a commit, so that servers work on them while it lasts.
            is_due = batches.is_due(time.monotonic(), dispatcher.is_drained)
            is_due |= self.families.awaits_results and bool(batches)
            is_due |= self.templates.wants_commit(len(batches))
            if wait is not None:
                self._fetcher.advance(0 if is_due else min(wait, _TICK, batches.patience()))
                pipeline.process(dispatcher.take_results())
            if wait is None or is_due:
                self._commit(everything=wait is None)
            self.report_progress()
            if time.monotonic() >= deadline:
                break
        self._commit(everything=True)
        dispatcher.put_all_back()
        if pipeline.rendering:
            self._registry.notices += pipeline.rendering.notices()

    def _lease_hosts(self) -> bool:
        """Agree with the other workers on which hosts are ours. Return whether any has work."""
        dispatcher, queued = self.dispatcher, {}
        self._registry.refresh()
        if self.has_budget and Stage.FETCH in self._controls.stages:
            ours = self._registry.queue_filter
            queued = {host.id: host for host in frontier.hosts_with_work(self._db, ours)}
        grant = self._coordinator.claim(queued, dispatcher.hosts, dispatcher.engaged)
        self.batches.discard(grant.lost)
        for lost in grant.lost:
            dispatcher.forget(lost)
        for leaving in grant.leaving:
            dispatcher.close(leaving)
        for granted, pause in grant.hosts.items():
            dispatcher.open(queued[granted], pause)
        self.health.begin_checkups(grant.hosts)
        return any(dispatcher.hosts[granted].problem is None for granted in grant.hosts)

    def _commit(self, *, everything: bool) -> None:
        self.dispatcher.release(self.batches.commit(everything=everything))
        if not self.dispatcher.feed(self.batches.fed_hosts) and not self._coordinator.has_company:
            self._lease_hosts()
        self.batches.fed_hosts.clear()

    def _learn(self, stored: list[Visit]) -> None:
        self.families.learn(stored)
        # Under --max-pages, the order of the queue decides which pages are fetched at all.
        if self._shared.budget == math.inf and self.templates.note_stored(stored):
            self.dispatcher.put_all_back()

    def report_progress(self) -> None:
        controls, unstored = self._controls, len(self.batches)
        if not controls.progress or (now := time.monotonic()) < self._report_at:
            return
        waiting = max(frontier.length(self._db, self._registry.queue_filter) - unstored, 0)
        fetched = sites.progress(self._db, controls.state.run)[0] + unstored
        hosts = self.dispatcher.hosts.values()
        paused = max(hosts, key=lambda host: host.throttle.paused_until, default=None)
        left = paused.throttle.paused_until - now if paused else 0
        pause = f"waiting {left:.0f} s for {paused.origin}" if paused and left > 1 else None
        self._report_at = now + max(_TICK, (time.monotonic() - now) / _COUNTING_SHARE)
        seconds = now - controls.state.began
        controls.progress(Progress(fetched, self.pipeline.failures, waiting, seconds, pause))
