"""Which URLs the sitemaps and the links disagree about. The audit's own checks decide."""

from collections.abc import Iterator

from freshmap.audit import rules
from freshmap.audit.check import Check
from freshmap.audit.checks import sitemaps as checks
from freshmap.audit.queries import coverage
from freshmap.audit.subject import Subject
from freshmap.index import listings, sites
from freshmap.index.engine.database import Database
from freshmap.records import State
from freshmap.settings import Sources
from freshmap.web.queries.figures import LISTED, Coverage

_CHECKS = {Coverage.ORPHAN: checks.orphan, Coverage.UNLISTED: checks.missing}


def sitemap_coverage(
    db: Database, site: int, name: str, now: float
) -> tuple[dict[str, list[int]], dict[str, str]]:
    """Return the ids of the URLs in each group, and why any group was not checked."""
    sources, record = Sources.gather({}), sites.load(db)[site]
    subject = Subject(db, site, name, record, sources.settings(record.memory), now)
    subject.scans = {}  # They only word a message here, and would take parsing every page.
    groups: dict[str, list[str]] = {group: [] for group in (LISTED, *Coverage)}
    for entry in coverage.listed(db, site):
        groups[LISTED].append(entry.url)
        if subject.why_not(entry):
            groups[Coverage.UNFIT].append(entry.url)
        elif entry.state == State.OK and entry.is_reached:
            groups[Coverage.BOTH].append(entry.url)
    unchecked: dict[str, str] = {}
    for group, check in _CHECKS.items():
        if why := next(filter(None, (need(subject) for need in check.needs)), None):
            unchecked[group] = why
        else:
            groups[group] += _reported(check, subject, sources)
    ids = {group: [listings.id_of(db, url) or 0 for url in urls] for group, urls in groups.items()}
    return ids, unchecked


def _reported(check: Check, subject: Subject, sources: Sources) -> Iterator[str]:
    in_force = rules.gather(sources.file or {}, sources.given)
    severities = rules.SeverityRules(subject.db, in_force, check)
    return (x.url for x in check.find(subject) if x.url and severities.severity(x, None))
