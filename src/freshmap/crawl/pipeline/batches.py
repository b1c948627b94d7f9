"""Batching visits into commits. While helpers parse one batch, the one before is stored."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

from freshmap.crawl.controls import Controls
from freshmap.crawl.coordinator import Coordinator
from freshmap.crawl.health.monitor import HealthMonitor
from freshmap.crawl.health.quarantine import Answers
from freshmap.crawl.hosts.host import RobotsRead
from freshmap.crawl.maintenance import parse_stored
from freshmap.crawl.pipeline import lifecycle
from freshmap.crawl.sitemaps.reader import SitemapReader
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.store import bans
from freshmap.crawl.store.visits import Content, Visit
from freshmap.crawl.store.writer import Writer
from freshmap.fetch.protocol import Response
from freshmap.index import responses, sites
from freshmap.index.engine.database import Database, WriteConflictError
from freshmap.models import Queued, QueuedSitemap, QueueKey, key_of
from freshmap.parse.page import Parsed, parse_page
from freshmap.processes import PendingResults, Pool

_VISITS = 250
_BYTES = 4_000_000
_SECONDS = 1.0
# A commit rewrites pages all over the index of URLs, so in a large index it must hold more visits.
_URLS_OF_A_STEP, _MOST_STEPS = 50_000, 8
_TURNS_AFTER_A_CONFLICT = 8  # Hosts that link to each other would have every batch stored twice.
_PARSED_AT_ONCE = 100  # Of the pages that were stored unparsed.


@dataclass
class _Batch:
    visits: list[Visit] = field(default_factory=list)
    size: int = 0
    has_probes: bool = False
    hosts: set[int] = field(default_factory=set)
    unparsed: list[Content] = field(default_factory=list)
    job: PendingResults[Parsed] | None = None


class Batches:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        coordinator: Coordinator,
        pool: Pool,
        health: HealthMonitor,
        controls: Controls,
        on_fetched: Callable[[list[Visit]], None],
        on_stored: Callable[[list[Visit]], None],
    ) -> None:
        self._health, self._on_fetched, self._on_stored = health, on_fetched, on_stored
        self._db, self._registry, self._coordinator, self._pool = db, registry, coordinator, pool
        self._state, self._clock = controls.state, controls.clock
        self._turns_to_take = 0
        self._sitemap_reader = SitemapReader(db, registry, controls.clock)
        self._open, self._parsing = _Batch(), _Batch()
        self._committed, self._cost = time.monotonic(), 0.0
        self._writer = Writer(db, registry.admit, controls.clock)
        self.robots: list[RobotsRead] = []  # These two were read since the last commit.
        self.sitemaps: list[tuple[QueuedSitemap, Response]] = []
        self.fed_hosts: set[int] = set()  # Those whose queues grew. The reader clears it.

    def __len__(self) -> int:
        return len(self._open.visits) + len(self._parsing.visits) + len(self.sitemaps)

    def __bool__(self) -> bool:
        return len(self) > 0 or self._health.is_waiting

    def add(self, visit: Visit) -> None:
        self._open.visits.append(visit)
        self._open.hosts.add(visit.queued.host)
        self._open.has_probes |= visit.queued.is_probe
        self._open.size += len(visit.content.body or b"") if visit.content else 0

    def discard(self, hosts: Collection[int]) -> None:
        for batch in (self._open, self._parsing):
            batch.visits = [visit for visit in batch.visits if visit.queued.host not in hosts]

    def patience(self) -> float:
        """Return how long to wait for answers before asking `is_due` again."""
        return max(self._committed + self._cost - time.monotonic(), 0.02) if self else _SECONDS

    def is_due(self, now: float, is_drained: Callable[[set[int]], bool]) -> bool:
        """A drained host needs the links in the batch, but small commits must not fill the day."""
        waited, batch = now - self._committed, self._open
        steps = min(max(self._writer.catalog.last_id / _URLS_OF_A_STEP, 1), _MOST_STEPS)
        return bool(self) and (
            bool(self.sitemaps)
            or len(batch.visits) >= _VISITS * steps
            or batch.size >= _BYTES * steps**0.5
            or waited >= _SECONDS * steps
            or (
                waited >= self._cost
                and (batch.has_probes or is_drained(batch.hosts) or is_drained(self._parsing.hosts))
            )
        )

    def commit(self, *, everything: bool) -> list[Queued]:
        """Commit what is ready, or everything. Return what has left the queue, or was given up."""
        began, newest, self._open = time.monotonic(), self._open, _Batch()
        self._revalidate([visit for visit in newest.visits if visit.not_modified])
        self._on_fetched(newest.visits)
        self._start_parsing(newest)
        ready, self._parsing = [self._parsing], newest
        if everything or newest.has_probes or not newest.unparsed or not self._pool.has_helpers:
            ready, self._parsing = [*ready, newest], _Batch()
        for batch in ready:
            for content, parsed in zip(
                batch.unparsed, batch.job.results() if batch.job else (), strict=True
            ):
                content.parsed = parsed
        answers = Answers([visit for batch in ready for visit in batch.visits], self.sitemaps)
        robots, self.robots, self.sitemaps = self.robots, [], []
        is_last = everything or not answers
        done = self._commit(*self._health.screen(answers, robots, is_last=is_last))
        self.fed_hosts |= self._health.requeued
        self._health.requeued.clear()
        self._committed = time.monotonic()
        self._cost = self._committed - began
        return done

    def _revalidate(self, visits: list[Visit]) -> None:
        stored = responses.headers_of(self._db, [x.queued.id for x in visits]) if visits else {}
        for visit in (visit for visit in visits if visit.queued.id in stored):
            page, site = visit.queued.id, self._registry.site(visit.queued.site)
            body = partial(responses.body_of, self._db, page)
            lifecycle.revalidate(visit, stored[page], site, body)

    def _start_parsing(self, batch: _Batch) -> None:
        pages = [
            (visit.queued, content)
            for visit in batch.visits
            if (content := visit.content) and not (content.parsed or content.is_stored)
            if visit.queued.site in self._registry.sites
        ]
        if pages and self._coordinator.leaves_parsing(len(pages)):
            # Whether a stored page may be replaced depends on what the new one says.
            pages = [(x, content) for x, content in pages if x.digest is not None or x.is_probe]
        if pages:
            calls = [(x.url, y.headers, y.body, *self._method(x.site)) for x, y in pages]
            batch.unparsed = [content for _, content in pages]
            batch.job = self._pool.start(parse_page, calls)

    def _method(self, site_id: int) -> tuple[object, ...]:
        site = self._registry.sites[site_id]
        return site.settings, site.record.template

    def _commit(self, answers: Answers, robots: list[RobotsRead]) -> list[Queued]:
        visits, done = answers.visits, answers.items
        for visit in visits:
            self._registry.note_visit(visit)
        if not done and not robots and not self._registry.is_unsaved:
            return []
        visits = self._store(answers, robots)
        self._on_stored(visits)
        self._state.fetched += sum(visit.at is not None for visit in visits)
        self._state.parsed += sum(
            1 for x in visits if x.content and x.content.body and x.content.parsed
        )
        self._note_fed()
        return done

    def _store(self, answers: Answers, robots: list[RobotsRead]) -> list[Visit]:
        """Return the visits that were stored. Visits alone are stored beside other workers'."""
        registry, reader, done = self._registry, self._sitemap_reader, answers.items
        is_plain = not (robots or answers.sitemaps or registry.is_unsaved or reader.unrooted(done))
        if is_plain and self._coordinator.has_company and not self._turns_to_take:
            try:
                with self._db.transaction_beside_others():
                    registry.refresh()
                    return self._store_visits(answers.visits, self._coordinator.fence(done))
            except WriteConflictError:
                self._writer = Writer(self._db, registry.admit, self._clock)  # Its ids are void.
                self._turns_to_take = _TURNS_AFTER_A_CONFLICT
        self._turns_to_take = max(self._turns_to_take - 1, 0)
        with registry.transaction():
            allowed = self._coordinator.fence(done)
            visits = self._store_visits(answers.visits, allowed)
            for origin, rules, body in robots:
                if registry.has_site_on(origin):
                    bans.store_robots(self._db, origin, body)
                reader.hear_robots(origin, [url for url, _ in rules.sitemaps])
            stored = [queued for queued in done if key_of(queued) in allowed]
            reader.store(answers.sitemaps, self._writer.catalog, stored)
        return visits

    def _store_visits(self, visits: list[Visit], allowed: set[QueueKey]) -> list[Visit]:
        visits = [visit for visit in visits if key_of(visit.queued) in allowed]
        self._writer.store_visits(visits)
        fetched = [visit for visit in visits if visit.at is not None]
        not_modified = sum(visit.not_modified is not None for visit in fetched)
        sites.note_progress(self._db, self._state.run, len(fetched), not_modified)
        return visits

    def parse_stored(self) -> int:
        """Parse some of the pages that were stored unparsed, and return how many."""
        taken = self._coordinator.take_unparsed(self._registry.queue_filter, _PARSED_AT_ONCE)
        self._registry.refresh()
        pages = (
            page for page in responses.load(self._db, taken) if page.site in self._registry.sites
        )
        calls = (((page, *self._method(page.site)), len(page.body)) for page in pages)
        for results in self._pool.map(parse_stored, calls):
            with self._registry.transaction():
                self._writer.store_parses([(call[0], parsed) for call, parsed in results])
            self._state.parsed += len(results)
            self._note_fed()
        return len(taken)

    def _note_fed(self) -> None:
        self.fed_hosts |= self._writer.catalog.fed_hosts
        self._writer.catalog.fed_hosts.clear()
