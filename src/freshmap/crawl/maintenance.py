"""The work on an index that needs no network: parsing stored pages again, and graph passes."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from threading import Event

from freshmap.crawl.changes import signals
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.seeds import activate_all, merge_nested
from freshmap.crawl.sites.shared import SharedRegistry
from freshmap.crawl.sites.templates import TemplateLearner
from freshmap.crawl.store import bans, graph, links
from freshmap.crawl.store.catalog import Catalog
from freshmap.crawl.store.writer import Writer
from freshmap.index import counters, responses
from freshmap.index.engine.database import Database
from freshmap.index.responses import UNPARSED, Stored
from freshmap.index.status import status
from freshmap.parse.page import Parsed, method_digest, parse_page
from freshmap.processes import Call, Pool
from freshmap.rank import sites
from freshmap.records import Reparsed
from freshmap.settings import Settings, Sources

log = logging.getLogger(__name__)


def reparse(db: Database, sources: Sources, clock: Callable[[], float]) -> Reparsed:
    began = time.monotonic()
    registry = (SharedRegistry if db.is_shared else SiteRegistry)(db, clock)
    with registry.transaction():
        activate_all(registry, sources)
    with Pool(sources.settings().workers) as pool:
        maintenance = Maintenance(db, registry, TemplateLearner(db, registry), pool, clock, Event())
        pages = maintenance.parse_again(only_stale=False)
        maintenance.catch_up(relearn=True)
    sites.refresh(db)
    counts = status(db, clock())
    return Reparsed(pages, counts.links, counts.queued, round(time.monotonic() - began, 3))


def parse_stored(page: Stored, settings: Settings, learnt: Sequence[str]) -> Parsed:
    return parse_page(page.url, page.headers, page.body, settings, learnt)


class Maintenance:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        templates: TemplateLearner,
        pool: Pool,
        clock: Callable[[], float],
        stop: Event,
    ) -> None:
        self._db, self._registry, self._pool = db, registry, pool
        self._templates, self._clock, self._stop = templates, clock, stop
        # By which each site's pages are known to be parsed.
        self._methods: dict[int, list[int]] = {}

    def catch_up(self, *, relearn: bool = False) -> None:
        """Bring regions and the graph into line with the pages that are stored now."""
        db, registry = self._db, self._registry
        self.parse_again(only_stale=True)
        if self._stop.is_set():
            return
        changed = (
            registry.active if relearn else registry.active.intersection(graph.dirty_sites(db))
        )
        for site in map(registry.sites.__getitem__, changed):
            self._templates.learn(site)
            if db.is_shared:  # Another worker may have parsed by what it knew before.
                self._methods.pop(site.id, None)
        with registry.transaction():  # Other workers are to parse by the new templates too.
            pass
        self.parse_again(only_stale=True)
        if not self._stop.is_set():
            self._graph_pass()

    def parse_again(self, *, only_stale: bool) -> int:
        """Parse the active sites' pages: all, or those read by another parser or settings."""
        writer, count = Writer(self._db, self._registry.admit, self._clock), 0
        for results in self._pool.map(parse_stored, self._calls(only_stale)):
            writer.store_parses([(call[0], parsed) for call, parsed in results])
            count += len(results)
        if count:
            with self._db.transaction():
                bans.expire(self._db, self._clock())
                signals.rebase(self._db)
        return count

    def _calls(self, only_stale: bool) -> Iterator[tuple[Call, int]]:
        for site in map(self._registry.sites.__getitem__, self._registry.active):
            learnt = site.record.template
            current = [method_digest(site.settings, known) for known in (None, learnt)]
            if only_stale and self._methods.get(site.id) == current:
                continue
            # What waits for its first parse is the parse stage's.
            for page in responses.pages(
                self._db, site.id, [*current, UNPARSED] if only_stale else ()
            ):
                if self._stop.is_set():
                    return
                yield (page, site.settings, learnt), len(page.body)
            self._methods[site.id] = current

    def _graph_pass(self) -> None:
        """Go over the sites whose links changed. This may queue URLs, or drop pages and links."""
        db, registry = self._db, self._registry
        with registry.transaction():
            merge_nested(db, registry)
            registry.save()
            while dirty := graph.take_dirty_sites(db):
                log.info("Graph pass over %s", ", ".join(registry.sites[x].origin for x in dirty))
                graph.update_roles(db)
                for site in dirty:
                    graph.update_depths(db, site, registry.sites[site].record)
                    graph.mark_duplicates(db, site)
                    news, others = bans.update_bans(
                        db, site, registry.sites[site].settings.judge_as
                    )
                    signals.publish(db, dict.fromkeys(news, self._clock()), set(others))
                graph.update_leaf_depths(db)
                Catalog(db, registry.admit, self._clock).readmit(registry.rules)
                graph.prune(db, registry.all_starts(), self._clock())
            bans.mark_applied(db)
            signals.publish(db, dict.fromkeys(bans.expire(db, self._clock()), self._clock()))
            links.sweep(db)
            counters.advance(db, counters.SWEEPS)
