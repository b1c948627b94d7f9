"""The crawler: it sets a run up, and drives it in the steps that the run's mode asks for.

`crawl`, `crawl --due`, `watch` and `worker` are modes of this one driver. They differ in what they
queue, in what they do when the frontier is empty, and in when they end.
"""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from functools import partial
from typing import Protocol, TypeVar

from freshmap.alerts.queries.evidence import note_certificate
from freshmap.crawl import summary
from freshmap.crawl.alerting import Alerting
from freshmap.crawl.changes.detect import detect_changes
from freshmap.crawl.changes.revisits import RevisitScheduler
from freshmap.crawl.controls import Controls, Seeds, Stage
from freshmap.crawl.coordinator import Coordinator, SharedCoordinator
from freshmap.crawl.families.review import review
from freshmap.crawl.health.checkups import Checkups
from freshmap.crawl.hosts.host import Host
from freshmap.crawl.hosts.trouble import TroubledHosts
from freshmap.crawl.loop import Loop
from freshmap.crawl.maintenance import Maintenance
from freshmap.crawl.outside import OutsideLinks
from freshmap.crawl.redirects import RedirectFollower
from freshmap.crawl.sitemaps import reader
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.sites.seeds import add_seeds
from freshmap.crawl.sites.shared import SharedRegistry, WorkerRegistry
from freshmap.crawl.store import outside
from freshmap.crawl.store.catalog import Catalog
from freshmap.errors import ConnectionLost, UsageError
from freshmap.fetch.answers import back_off
from freshmap.fetch.browser import launch
from freshmap.fetch.folder import FolderFetcher
from freshmap.fetch.http import HttpFetcher
from freshmap.index import feed, frontier, sites
from freshmap.index.engine.connect import crawling
from freshmap.index.engine.database import Access, Database, Location
from freshmap.processes import Pool
from freshmap.rank import sites as ranks
from freshmap.records import Summary
from freshmap.settings import Settings, Sources

Result = TypeVar("Result", covariant=True)
CRAWL_PATIENCE = 300
_LONGEST_WAIT = 5
_WAITING_SECONDS = 0.1


class Mode(Protocol[Result]):
    def next_round(self) -> float | None:
        """Queue what is due. Return for how many seconds to fetch, or None to end the run."""

    def after_round(self, has_worked: bool) -> None:
        """Publish what was found. With no work done, the frontier is empty."""

    def finish(self) -> Result: ...


def drive(
    db: Database,
    seeds: Seeds | None,
    sources: Sources,
    controls: Controls,
    mode_of: Callable[["Crawler"], Mode[Result]],
) -> Result:
    """Do a whole run. With no `seeds`, join in whatever work the index holds."""
    with ExitStack() as resources:
        crawler = Crawler(db, seeds, sources, controls, resources)
        mode = mode_of(crawler)
        while (seconds := mode.next_round()) is not None:
            mode.after_round(crawler.advance(seconds))
        return mode.finish()


def persist(
    location: Location,
    access: Access,
    controls: Controls,
    work: Callable[[Database], Result],
    patience: float,
    notice: Callable[[str], None] = lambda _: None,
) -> Result:
    """Do `work`, and begin it again when a lost database server is back.

    A run that loses its connection ends as if it were killed, which loses nothing. A server that
    has never answered is not waited for: its address may be wrong.
    """
    tries, lost_at = 0, 0.0
    while True:
        try:
            with crawling(location, access) as db:
                tries = 0
                return work(db)
        except ConnectionLost:
            if not tries:
                lost_at = time.monotonic()
            if controls.state.worker is None or time.monotonic() - lost_at > patience:
                raise
            if not tries:
                notice(f"The connection to {location} was lost. Waiting for it to come back.")
            if controls.stop.wait(min(back_off(min(tries, 9)), _LONGEST_WAIT)):
                raise
            tries += 1


class Crawler:
    """The steps of a run. `resources` closes what it opens."""

    def __init__(
        self,
        db: Database,
        seeds: Seeds | None,
        sources: Sources,
        controls: Controls,
        resources: ExitStack,
    ) -> None:
        settings, longest = sources.settings(), db.longest_url - 100
        if settings.max_url_length >= longest:
            raise UsageError(f"On this index, --max-url-length must be under {longest:,}.")
        self._db, self._controls, self._clock = db, controls, controls.clock
        fetcher = FolderFetcher(resources.enter_context(closing(HttpFetcher())))
        queue_length = partial(frontier.length, db, frontier.QueueFilter(None))
        pool = resources.enter_context(Pool(settings.workers, queue_length))
        coordinator = Coordinator(db, controls)
        if db.is_shared:
            coordinator = SharedCoordinator(db, controls, settings.lease, is_leader=bool(seeds))
        if controls.state.first_change is None:
            controls.state.first_change = feed.last_id(db)
        if seeds is None:
            registry: SiteRegistry = WorkerRegistry(db, sources, controls)
        else:
            registry = (SharedRegistry if db.is_shared else SiteRegistry)(db, self._clock)
        self._registry, self.coordinator = registry, coordinator
        self._loop = Loop(db, registry, coordinator, fetcher, pool, settings, controls)
        resources.callback(coordinator.leave, self._loop.dispatcher.hosts)
        self._scheduler = RevisitScheduler(db, controls.policy)
        self._maintenance = Maintenance(
            db, registry, self._loop.templates, pool, self._clock, controls.stop
        )
        self._outside = OutsideLinks(db, registry, self._clock)
        followed = seeds.listed if seeds and seeds.follows_redirects else None
        self._redirects = RedirectFollower(db, followed or (), self._outside)
        self.hosts = TroubledHosts(db, self._loop.dispatcher, self._clock, self._give_up)
        self.checkups = Checkups(db, registry, self._clock)
        self._round_began, self._has_retried_loops = self._clock(), False
        if seeds is None:
            self._start_browser(settings, resources)
        else:
            with registry.transaction():
                add_seeds(db, registry, seeds, sources)
                self._start_browser(settings, resources)
                for site in self.sites:
                    self._scheduler.fit(site, self._clock())
                    reader.prepare(db, site)
            self._begin(seeds)
        self.alerts = Alerting(db, registry, controls)

    def _start_browser(self, settings: Settings, resources: ExitStack) -> None:
        if Stage.FETCH in self._controls.stages and (settings.render or self._registry.renders):
            launch.require(settings.chromium)
            from freshmap.crawl.pipeline.rendering import Rendering

            rendering = Rendering(self._loop.dispatcher, self._registry, settings.chromium)
            self._loop.pipeline.rendering = resources.enter_context(closing(rendering))

    def _begin(self, seeds: Seeds) -> None:
        db, registry, state = self._db, self._registry, self._controls.state
        with db.transaction():
            run = state.run or sites.begin_run(db, self._clock())
        state.run = run
        self._loop.spend(self.fetched)
        self.detect_changes()  # What a killed run left.
        # Pages that were parsed by other rules may link to actions, which must not be fetched.
        if self._maintenance.parse_again(only_stale=True):
            self._maintenance.catch_up()
        with registry.transaction():
            catalog = Catalog(db, registry.admit, self._clock)
            for start in registry.starts:
                catalog.add_start(start)
            for url in seeds.listed or ():
                site = registry.site_of(url)
                catalog.pin(url, is_start=bool(site and site.record.is_list))
            catalog.readmit(registry.rules)
            outside.clear_queue(db)
            self.checkups.begin()

    @property
    def sites(self) -> list[Site]:
        return self._registry.active_sites

    @property
    def may_go_on(self) -> bool:
        return self._loop.has_budget and not self._controls.stop.is_set()

    @property
    def is_busy(self) -> bool:
        return self._loop.is_busy

    @property
    def fetched(self) -> int:
        """How many URLs this run has stored, with all its workers."""
        return sites.progress(self._db, self._controls.state.run)[0]

    def advance(self, seconds: float = math.inf) -> bool:
        """Fetch, or else parse, or else wait for those who do. Return False if nothing is left."""
        loop, registry, controls = self._loop, self._registry, self._controls
        if loop.has_work():
            loop.run(seconds)
            self._store_certificates()
        elif controls.stop.is_set():
            return False
        elif not (Stage.PARSE in controls.stages and loop.batches.parse_stored()):
            if self._db.is_shared:  # Other workers wait for a host until its trouble is stored.
                self.hosts.store_new()
            if not loop.has_budget or not self.coordinator.is_awaited(registry.queue_filter):
                return False
            if controls.delegate:
                registry.notices += controls.delegate(registry.assignment())
            controls.stop.wait(_WAITING_SECONDS)
        loop.report_progress()
        return True

    def _store_certificates(self) -> None:
        if read := self._loop.dispatcher.shared.certificates:
            with self._db.transaction():
                while read:
                    origin, (start, end) = read.popitem()
                    note_certificate(self._db, origin, start, end, self._clock())

    def finish_requests(self) -> None:
        self._loop.finish()

    def queue_all(self) -> None:
        """Queue every URL of the sites, or resume the pass that was cut short."""
        with self._db.transaction():
            # A folder is quick to read again, and has most likely been built anew.
            frontier.abandon_passes(self._db, [x.id for x in self.sites if x.record.directory])
            frontier.open_pass(self._db, self._registry.active)

    def queue_listed(self, listed: Iterable[str]) -> None:
        with self._db.transaction():
            frontier.open_list(self._db, listed)

    def queue_due(self) -> None:
        self._round_began = self._clock()
        self._schedule(self._scheduler.queue_due)

    def queue_ahead(self) -> None:
        """Queue pages before they are due, if a sitemap or signs of a deploy point to them."""
        self._schedule(self._scheduler.queue_ahead)

    def end_deploys(self) -> None:
        """Call this once every page has been seen, so that nothing is fetched ahead."""
        self._schedule(lambda site, _: self._scheduler.end_deploy(site))

    def _schedule(self, step: Callable[[Site, float], object]) -> None:
        with self._db.transaction():
            for site in self.sites:
                step(site, self._clock())

    def next_due(self) -> float:
        pages = (self._scheduler.next_due(site, self._clock()) for site in self.sites)
        return min([self.checkups.next_due(), *pages])

    def detect_changes(self) -> None:
        detect_changes(self._db, self._registry, self._scheduler, self._round_began)

    def graph_pass(self, *, is_watching: bool = False) -> None:
        """Correct depths, roles and regions. Call this when idle: it can find more to fetch."""
        self._maintenance.catch_up()
        if not self._controls.stop.is_set():
            self._review_families()
        if self._loop.pipeline.saw_redirect_cookie and not self._has_retried_loops:
            # A loop through a page that sets a cookie ends once the cookie comes back.
            frontier.requeue_redirect_loops(self._db, self._registry.active)
            self._has_retried_loops = True
        if self.may_go_on:
            self._redirects.queue()
            self._outside.queue(may_repeat=is_watching)

    def _review_families(self) -> None:
        with self._registry.transaction():
            for site in self.sites:
                found = review(self._db, site)
                if found != (site.record.barren, site.record.allowances):
                    self._registry.note_families(site, *found)
        self._loop.families.forget_allowances()

    def tidy(self) -> None:
        """Rank the pages, expire old changes, and close the passes that are complete."""
        ranks.refresh(self._db)
        with self._registry.transaction():
            feed.expire(self._db, self._clock())
            self._registry.close_passes()
            if self._registry.outside.settings.external:  # An outside URL belongs to no graph.
                sites.mark_unreviewed(self._db, *self._registry.active)

    def _give_up(self, host: Host) -> None:
        self._outside.give_up(host)
        self._loop.health.note_outage(host)
        self.coordinator.note_set_aside(host)

    def problems(self) -> dict[str, str]:
        """Return why each origin of the sites was set aside, by this worker or another."""
        origins = {site.origin for site in self.sites}
        others = {x: why for x, why in self.coordinator.set_aside().items() if x in origins}
        return others | self.hosts.problems()

    def take_incident_news(self) -> list[str]:
        return self._loop.health.take_news()

    def take_notices(self, *, with_advice: bool = False) -> list[str]:
        db, registry = self._db, self._registry
        if with_advice:
            registry.notices += summary.failed_starts(db, registry, {}).values()
            registry.notices += summary.advice(db, registry)
        notices, registry.notices = registry.notices, []
        return notices

    def summarise(self, *, must_succeed: bool = True) -> Summary:
        """End the run. Raise CrawlError if it was signed out, or if every start URL failed."""
        self.hosts.store_all()
        self.alerts.finish()
        problems = self.problems()
        ending = summary.Ending(
            problems,
            down={origin for origin in problems if not self.hosts.is_up(origin)},
            has_fetched=self._loop.pipeline.fetches > 0,
            has_budget=self._loop.has_budget,
            must_succeed=must_succeed,
        )
        return summary.conclude(self._db, self._registry, self._controls, ending)
