"""Classing the refetches of one site that brought other bytes: content, or template."""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache

from freshmap.crawl.changes import observations
from freshmap.crawl.changes.observations import Observation
from freshmap.crawl.sites.scope import Site
from freshmap.freshness.classify import Titles, content_edits
from freshmap.freshness.compare import Comparison
from freshmap.freshness.edits import edit_of
from freshmap.freshness.evidence import Evidence, Slot
from freshmap.freshness.precedents import Precedents
from freshmap.freshness.schedule import Classification, VisitOutcome
from freshmap.freshness.shortcut import compare_responses
from freshmap.index.documents import is_private
from freshmap.index.engine.database import Database
from freshmap.models import header
from freshmap.parse.content.regions import ContentRules

_SAMPLE = 200
_RECENT_FETCHES = 2000


def classify(
    db: Database,
    site: Site,
    found: Mapping[Observation, Comparison | Classification],
    span: tuple[float, float],
) -> dict[int, Classification]:
    """Judge what `compare_versions` found. All the pages give their evidence first.

    `span` runs from the start of the round of fetches to the last one that is being classified.
    """
    compared = [(page, x) for page, x in found.items() if isinstance(x, Comparison)]
    classifications = {page.id: x for page, x in found.items() if isinstance(x, Classification)}
    if not compared:
        return classifications
    evidence = _load_evidence(db, site.id)
    for page, comparison in compared:
        evidence.note(page.id, page.at, comparison)
    run_began, now = span
    times = observations.fetch_times(db, site.id, now, _RECENT_FETCHES)

    def fetched_since(moment: float, or_run: bool) -> int:
        return len(times) - bisect_left(times, min(moment, run_began) if or_run else moment)

    evidence.weigh(now, fetched_since)
    old_titles = [comparison.titles[0] for _, comparison in compared]
    titles = Titles([*observations.titles(db, site.id, _SAMPLE), *old_titles])
    for page, comparison in compared:
        edits = content_edits(comparison, now, evidence, titles)
        outcome = VisitOutcome.CONTENT if edits else VisitOutcome.TEMPLATE
        classifications[page.id] = Classification(outcome, tuple(edits))
    _save_evidence(db, site.id, evidence)
    return classifications


def _load_evidence(db: Database, site: int) -> Evidence:
    slots = json.loads(db.value("SELECT slots FROM site WHERE id = ?", (site,)) or "{}")
    return Evidence({name: Slot(*values) for name, values in slots.items()})


def _save_evidence(db: Database, site: int, evidence: Evidence) -> None:
    slots = {name: (slot.changes, slot.wide_at) for name, slot in evidence.slots.items()}
    db.execute("UPDATE site SET slots = ? WHERE id = ?", (json.dumps(slots), site))


def compare_versions(db: Database, site: Site, page: Observation) -> Comparison | Classification:
    """This is the slow part, and it only reads."""
    old, new = observations.versions(db, page.id)
    if old.body is None or new.body is None:  # It was a file, and is a page now.
        types = (header(version.headers, "content-type") or "" for version in (old, new))
        return Classification(VisitOutcome.CONTENT, (edit_of("content-type", *types),))
    if old.body == new.body:
        return Classification(VisitOutcome.UNCHANGED)
    if page.is_noindex and is_private(db, site.record) is False:  # Such as a wiki's history.
        return Classification(VisitOutcome.TEMPLATE)
    settings = site.settings.for_url(page.url)
    ignored = [re.compile(pattern) for pattern in settings.ignore_text]
    rules = ContentRules(site.settings, [*site.record.template, *site.record.former_template])
    versions = (old.headers, old.body), (new.headers, new.body)
    try:
        return compare_responses(page.url, versions, rules, ignored, _precedents(site))
    except Exception:  # noqa: BLE001 (one bad page never stops a crawl, and in doubt it changed)
        return Classification(VisitOutcome.CONTENT)


@lru_cache(maxsize=16)
def _precedents(_site: Site) -> Precedents:
    """Each run has `Site` objects of its own, so it begins with none."""
    return Precedents()
