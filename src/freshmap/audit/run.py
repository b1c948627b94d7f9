"""The audit's runner: choose the checks, run them over each site, and build the report."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

from freshmap.audit import rules
from freshmap.audit.baseline import Baseline, fingerprint
from freshmap.audit.check import Check, Fault
from freshmap.audit.checks.indexing import blocked_page
from freshmap.audit.checks.registry import CHECKS, GROUPS
from freshmap.audit.compare import coverage
from freshmap.audit.compare.checks import CHECKS as COMPARISON_CHECKS
from freshmap.audit.compare.comparison import Comparison
from freshmap.audit.custom import definition, running
from freshmap.audit.custom.running import Connect, adapt
from freshmap.audit.extent import crawl_extent
from freshmap.audit.queries.findings import FindingRow, FindingStore
from freshmap.audit.repeats import fold, page_at_fault
from freshmap.audit.report import NotRun, Report
from freshmap.audit.rules import SeverityRules
from freshmap.audit.sources.files import check_folders, shown_path
from freshmap.audit.sources.locate import Locator
from freshmap.audit.subject import Subject
from freshmap.errors import FreshmapError, UsageError
from freshmap.fetch.folder import Folder
from freshmap.index import sites
from freshmap.index.engine.database import Database
from freshmap.rank.queries import rank_of
from freshmap.settings import Sources
from freshmap.settings.finding_rules import FindingRule
from freshmap.sitemaps.write.queries import site_names

BaselinePath = str | os.PathLike[str] | None

_CACHED_PAGES = 20_000
_BUILT_IN = {check.code for check in CHECKS} | {check.code for check in COMPARISON_CHECKS}


@dataclass(frozen=True)
class Plan:
    """An audit's checks, rules and baseline, validated before any crawl so mistakes fail early."""

    checks: Sequence[Check]
    rules: Sequence[FindingRule]
    baseline: Baseline | None
    sources: Sources
    rank_of: Callable[[str | None], float] | None = None  # In place of the index's own ranks.
    old_folder: str | None = None  # The version that is compared with, which is no source.


def plan_audit(
    sources: Sources, baseline: BaselinePath, given: Iterable[definition.Check], connect: Connect
) -> Plan:
    """Plan to run the built-in checks and the custom ones."""
    custom = [*given, *running.load(sources)]
    if not all(isinstance(check, definition.Check) for check in custom):
        raise UsageError("Each of `checks` must be a freshmap.Check. See freshmap.check.")
    codes = Counter([*_BUILT_IN, *(check.code for check in custom)])
    if taken := [code for code, count in codes.items() if count > 1]:
        raise UsageError(f"Two checks have the code {taken[0]}. Give yours another.")
    rules.check_codes(rules.gather(sources.file or {}, sources.given), codes)
    return _plan([*CHECKS, *(adapt(check, connect) for check in custom)], sources, baseline)


def plan_sitemap_audit(sources: Sources, baseline: BaselinePath) -> Plan:
    """Plan to run only the sitemap checks, and that for a ban which voids a whole sitemap."""
    # The file's rules may name custom checks, which are not loaded here.
    rules.check_codes(rules.gather(sources.given), _BUILT_IN)
    return _plan([blocked_page, *GROUPS["Sitemaps"]], sources, baseline)


def _plan(checks: Sequence[Check], sources: Sources, baseline: BaselinePath) -> Plan:
    check_folders(sources.settings().sources)
    in_force = rules.gather(sources.file or {}, sources.given)
    return Plan(checks, in_force, None if baseline is None else Baseline(baseline), sources)


def audit(
    db: Database, chosen: Collection[int], plan: Plan, now: float, notices: Iterable[str] = ()
) -> Report:
    """Audit the `chosen` sites, or all if none is. `notices` come from the crawl just made."""
    store, records, notes = FindingStore(), sites.load(db), list(notices)
    not_run: list[NotRun] = []
    names = {n: name for n, name in site_names(db).items() if n in chosen or not chosen}
    unreached = [name for site, name in names.items() if records[site].phase == "failed"]
    if len(unreached) == len(names):
        raise FreshmapError("Nothing can be audited, as no crawl has worked. See: freshmap status")
    notes += (f"Little of {name} was checked, as its crawl failed." for name in unreached)
    for site, name in names.items():
        record = records[site]
        subject = Subject(db, site, name, record, plan.sources.settings(record.memory), now)
        auditor = _SiteAuditor(subject, plan)
        for check in plan.checks:
            store.add(check.code, check.title, check.fix, auditor.findings(check))
        notes += subject.notes
        not_run += (NotRun(name, why, checks) for why, checks in auditor.not_run.items())
    crawls = [crawl_extent(db, site, name, records[site]) for site, name in names.items()]
    store.finish(sum(crawl.pages for crawl in crawls))
    if plan.baseline and plan.baseline.suppressed:
        notes.append(f"Findings left out as known from the baseline: {plan.baseline.suppressed:,}.")
    fail_on = plan.sources.settings().fail_on
    files = [_file_finder(records[site]) for site in names]
    return Report(store, db.location, crawls, notes, not_run, fail_on, files)


def audit_comparison(comparison: Comparison, plan: Plan, now: float) -> Report:
    """Run the checks of a comparison in place of the plan's, under its rules and baseline."""
    new, checks = comparison.new, [check.on(comparison) for check in COMPARISON_CHECKS]
    assert new.db, "Only the old version can be a list."
    plan = replace(
        plan, checks=checks, rank_of=comparison.rank_of, old_folder=comparison.old.record.directory
    )
    report = audit(new.db, [new.site], plan, now, comparison.notes)
    report.against, report.redirects = comparison.old.root, tuple(comparison.redirects())
    report.crawls = (coverage.extent(comparison, report.crawls[0]),)
    return report


class _SiteAuditor:
    """Runs checks on one site, and drops the faults that a rule or the baseline suppresses."""

    def __init__(self, subject: Subject, plan: Plan) -> None:
        self._subject, self._plan = subject, plan
        self._rank_of = lru_cache(_CACHED_PAGES)(plan.rank_of or partial(rank_of, subject.db))
        self._file_of = lru_cache(_CACHED_PAGES)(_file_finder(subject.record))
        self._locator = Locator(subject, plan.old_folder) if subject.settings.sources else None
        self.not_run: dict[str, list[Check]] = defaultdict(list)  # By the reason.

    def findings(self, check: Check) -> Iterator[FindingRow]:
        subject, baseline = self._subject, self._plan.baseline
        severities = SeverityRules(subject.db, self._plan.rules, check)
        if severities.ignores_all:
            return
        if why := next(filter(None, (need(subject) for need in check.needs)), None):
            self.not_run[why].append(check)
            return
        rated = ((x, severities.severity(x, self._file_of(x.source))) for x in check.find(subject))
        kept = ((x, severity) for x, severity in rated if severity)
        for x, severity, repeats in fold(kept):
            place = self._locator and self._locator.place(x)
            source, line = place or (self._file_of(x.source) or x.source, x.line)
            level = severities.by_source_file(x, source, severity) if place else severity
            mark = fingerprint(check.code, x, subject.record.folder)
            if not level or (baseline and baseline.suppresses(check.code, x, source, mark)):
                continue
            row = self._row(x, level, mark)
            others = [self._row(repeat, level, mark) for repeat in repeats]
            reach = row.rank + sum(other.rank for other in others)
            yield row._replace(source=source, line=line, reach=reach)
            yield from (other._replace(cause=x.cause, is_repeat=True) for other in others)

    def _row(self, x: Fault, severity: str, mark: str) -> FindingRow:
        page, source = page_at_fault(x), self._file_of(x.source) or x.source
        where, rank = (source, x.line, x.region, x.source, x.status), self._rank_of(page)
        return FindingRow(severity, x.cause, x.url, x.message, *where, mark, page, rank, rank)


def _file_finder(record: sites.SiteRecord) -> Callable[[str | None], str | None]:
    """Return a function from a URL to its file's relative path, for a site in a folder."""
    if record.directory is None:
        return lambda _: None
    folder, shown = Folder(record.directory, record.folder), shown_path(Path(record.directory))

    def file_of(url: str | None) -> str | None:
        file = folder.file_of(url) if url else None
        return (shown / file.relative_to(folder.path)).as_posix() if file else None

    return file_of
