"""The work on an index that needs no network: parsing stored pages again, and surveying."""

import time
from collections.abc import Callable
from threading import Event

from freshmap.crawl.roster import Roster
from freshmap.index import links, responses, survey, tallies
from freshmap.index.catalog import Catalog
from freshmap.index.responses import Stored
from freshmap.index.sqlite import Database
from freshmap.index.writer import Writer
from freshmap.messages import Parsed
from freshmap.parse.page import method_digest, parse_page
from freshmap.records import Reparsed
from freshmap.settings import Sources

_BATCH_BYTES = 8_000_000


def reparse(db: Database, sources: Sources, clock: Callable[[], float]) -> Reparsed:
    began = time.monotonic()
    roster = Roster(db, clock)
    with db.transaction():
        roster.activate_all(sources)
        roster.save()
    pages = parse_stored(db, roster, clock, Event(), only_stale=False)
    settle_graph(db, roster, clock)
    status = tallies.status(db)
    return Reparsed(pages, status.links, status.queued, round(time.monotonic() - began, 3))


def parse_stored(
    db: Database, roster: Roster, clock: Callable[[], float], stop: Event, *, only_stale: bool
) -> int:
    """Parse the active sites' stored pages: all, or those read by another parser or settings."""
    writer = Writer(db, roster.judge, clock)
    batch: list[tuple[Stored, Parsed, int]] = []
    count = size = 0
    for site in map(roster.sites.__getitem__, roster.active):
        method = method_digest(site.settings)
        for page in responses.pages(db, [site.id], method if only_stale else None):
            if stop.is_set():
                break
            parsed = parse_page(page.url, page.headers, page.body, site.settings)
            batch.append((page, parsed, method))
            count, size = count + 1, size + len(page.body) + 1000
            if size >= _BATCH_BYTES:
                writer.store_parses(batch)
                batch, size = [], 0
    writer.store_parses(batch)
    return count


def settle_graph(db: Database, roster: Roster, clock: Callable[[], float]) -> None:
    """Survey the sites whose graphs changed. This may queue URLs, or drop pages and their links."""
    with db.transaction():
        roster.merge_nested()
        roster.save()
        while dirty := survey.take_dirty_sites(db):
            survey.settle_roles(db)
            for site in dirty:
                survey.settle_depths(db, site, roster.sites[site].record.starts)
                survey.settle_duplicates(db, site)
            survey.settle_leaf_depths(db)
            Catalog(db, roster.judge, clock).judge_again()
            survey.prune(db, roster.all_starts(), clock())
        links.sweep_labels(db)
