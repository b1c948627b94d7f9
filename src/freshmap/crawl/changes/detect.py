"""Change detection: one serial step that classifies visits, publishes changes and plans revisits.

A visit is committed as an observation, with the body that it replaced. It leaves in the commit
that publishes its change, so a change is published once, whenever the process dies. Versions are
compared before that transaction begins, so that other workers can write meanwhile.
"""

import logging
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

from freshmap.crawl.changes import observations, signals
from freshmap.crawl.changes.files import compare_files
from freshmap.crawl.changes.observations import Observation
from freshmap.crawl.changes.revisits import Result, RevisitScheduler
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.catalog import last_url_id
from freshmap.fetch.auth.secrets import masked_url
from freshmap.freshness.schedule import Classification, VisitOutcome
from freshmap.index import feed, incidents
from freshmap.index.engine.database import Database
from freshmap.index.feed import Published
from freshmap.index.views import HALF_FRESH_SECONDS
from freshmap.models import Role
from freshmap.parse.dates import BIRTH_OF_THE_WEB
from freshmap.records import ChangeKind, State

if TYPE_CHECKING:
    from freshmap.freshness.compare import Comparison

    Compared = Mapping[Observation, Comparison | Classification]

log = logging.getLogger(__name__)

_BATCH, _OF_A_SITE, _LARGEST_BATCH = 2000, 40, 50_000  # Each site in a batch has a fixed cost.
_URLS_FOR_A_FURTHER_BATCH = 40_000
_LASTING_REDIRECT = 86400  # After so many seconds, a temporary redirect counts as a move.
_BATCH_BYTES = 5_000_000  # Of pages to compare, which are all held in memory.


def detect_changes(
    db: Database, registry: SiteRegistry, scheduler: RevisitScheduler, run_began: float
) -> None:
    most = min(_BATCH + _OF_A_SITE * len(registry.sites), _LARGEST_BATCH)
    while True:
        with db.transaction(writes=False):
            registry.refresh()
            batch = _next_batch(db, most)
            compared = _compare_pages(db, registry, batch)
        with registry.transaction():
            _publish(db, registry, _still_pending(db, batch), compared, scheduler, run_began)
            # A commit rewrites pages all over the indexes of due times and of the feed. So in a
            # large index it takes in further batches, as long as they need no comparing.
            for _ in range(last_url_id(db) // _URLS_FOR_A_FURTHER_BATCH):
                if not (further := _next_batch(db, most)) or any(map(_differs, further)):
                    break
                _publish(db, registry, further, {}, scheduler, run_began)
        if not batch:
            return


def _next_batch(db: Database, most: int) -> list[Observation]:
    batch, size = [], 0
    for seen in observations.pending(db, most):
        batch.append(seen)
        if (size := size + (seen.compared_bytes or 0)) > _BATCH_BYTES:
            break
    return batch


def _compare_pages(db: Database, registry: SiteRegistry, batch: list[Observation]) -> "Compared":
    if not (pages := [x for x in batch if _differs(x) and not x.is_file]):
        return {}
    # A first crawl need not import it.
    from freshmap.crawl.changes.differences import compare_versions

    sites = registry.sites
    return {x: compare_versions(db, sites[x.site], x) for x in pages if x.site and x.site in sites}


def _differs(seen: Observation) -> bool:
    return seen.compared_bytes is not None and seen.state == State.OK


def _still_pending(db: Database, batch: list[Observation]) -> list[Observation]:
    """Leave out what another worker has published, or fetched again, since it was read."""
    if not db.is_shared:
        return batch
    return list(filter(set(observations.pending(db, len(batch))).__contains__, batch))


def _publish(
    db: Database,
    registry: SiteRegistry,
    batch: list[Observation],
    compared: "Compared",
    scheduler: RevisitScheduler,
    run_began: float,
) -> None:
    by_site: dict[int | None, list[Observation]] = defaultdict(list)
    for seen in batch:
        by_site[seen.site].append(seen)
    for site, group in by_site.items():
        if site in registry.sites and site is not None:
            _detect_in_site(db, registry.sites[site], group, compared, scheduler, run_began)
        else:
            observations.clear(db, [seen.id for seen in group])


def _detect_in_site(
    db: Database,
    site: Site,
    group: list[Observation],
    compared: "Compared",
    scheduler: RevisitScheduler,
    run_began: float,
) -> None:
    classifications = {x.id: compare_files(db, x) for x in group if _differs(x) and x.is_file}
    if pages := {seen: compared[seen] for seen in group if seen in compared}:
        from freshmap.crawl.changes.differences import classify

        classifications |= classify(db, site, pages, (run_began, group[-1].at))
    if any(x.site == site.id and not x.is_held for x in incidents.open_ones(db).values()):
        # The redirects of an incident that was believed have lasted long enough.
        group = [x._replace(redirected_at=x.at - _LASTING_REDIRECT) for x in group]
    results, entries = [], []
    for seen in group:
        classification = classifications.get(seen.id) or Classification(_plain_outcome(seen))
        entries += _entries(site, seen, classification)
        is_back = seen.published == Published.ABSENT
        outcome = _plain_outcome(seen) if is_back else classification.outcome
        results.append(Result(seen.id, seen.url, seen.at, outcome))
    for entry in entries if log.isEnabledFor(logging.INFO) else ():
        log.info("Change at %s: %s", masked_url(entry.url), entry.kind)
    feed.publish(db, entries)
    newcomers = {seen.id for seen in group if seen.published != Published.PRESENT}
    flipped = signals.publish(db, {seen.id: seen.at for seen in group}, newcomers)
    flipped |= {entry.url_id for entry in entries if entry.kind is ChangeKind.RESTORED}
    if is_start := {seen.is_start for seen in group if seen.id in flipped}:
        scheduler.suspect_site(site, run_began, is_sure=any(is_start))
    observations.remember(db, group)
    scheduler.record(site, results)
    observations.clear(db, [seen.id for seen in group])


def _plain_outcome(seen: Observation) -> VisitOutcome:
    if seen.state in (State.BLOCKED, State.SKIPPED):
        return VisitOutcome.BLOCKED
    if seen.has_failed:
        return VisitOutcome.FAILED
    is_known = seen.published == Published.PRESENT or seen.role < Role.PAGE
    return VisitOutcome.UNCHANGED if is_known or seen.state != State.OK else VisitOutcome.NEW


def _entries(site: Site, seen: Observation, classification: Classification) -> list[feed.Entry]:
    if seen.role < Role.PAGE or (kind := _kind(seen, classification.outcome)) is None:
        return []
    to = seen.redirect_to if kind is ChangeKind.MOVED else None
    fresh_at = _fresh_at(site, seen, kind)
    return [feed.Entry(seen.id, seen.url, seen.at, kind, to, fresh_at, classification.edits)]


def _fresh_at(site: Site, seen: Observation, kind: ChangeKind) -> float | None:
    """What a first crawl finds is new to us, and not to the world."""
    if kind is ChangeKind.NEW and not site.record.has_been_crawled:
        is_credible = seen.dated_at and BIRTH_OF_THE_WEB < seen.dated_at < seen.at + 86400
        return min(seen.dated_at or 0, seen.at) if is_credible else seen.at - HALF_FRESH_SECONDS
    return seen.at if kind in (ChangeKind.NEW, ChangeKind.CONTENT) else None


def _kind(seen: Observation, outcome: VisitOutcome) -> ChangeKind | None:
    if seen.published != Published.PRESENT:
        if seen.state != State.OK:
            return None
        return ChangeKind.RESTORED if seen.published == Published.ABSENT else ChangeKind.NEW
    if seen.state in (State.BROKEN, State.BLOCKED):
        return ChangeKind.GONE
    has_lasted = seen.at - (seen.redirected_at or seen.at) >= _LASTING_REDIRECT
    if seen.state == State.REDIRECT and (seen.status in (301, 308) or has_lasted):
        return ChangeKind.MOVED
    return ChangeKind(outcome) if outcome in (VisitOutcome.CONTENT, VisitOutcome.TEMPLATE) else None
