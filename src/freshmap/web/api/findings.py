"""The audit: what to fix first, the problems, and the findings of each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from freshmap.audit.extent import CrawlExtent
from freshmap.audit.priorities import Priority
from freshmap.records import Severity
from freshmap.web.background import Age
from freshmap.web.queries import findings as queries
from freshmap.web.queries.filters import Paging, Query
from freshmap.web.queries.findings import FindingQuery, FindingRow, ProblemQuery, ProblemRow
from freshmap.web.queries.snapshot import Snapshot
from freshmap.web.responses import Download, columns
from freshmap.web.view import Paged, Result, View, Wait, finished, not_found

ProblemId = Annotated[str, "The problem's id."]
Current = Annotated[bool, "Wait for a current result. If false, take the one that lists show."]


@dataclass(frozen=True)
class Kind:
    """All the problems that one check found."""

    code: str
    severity: Severity
    title: str
    problems: int
    findings: int


@dataclass(frozen=True)
class Outcome:
    """What an audit says as a whole. It heeds no filter but `site`."""

    counts: dict[str, int]
    priorities: list[Priority]
    crawls: list[CrawlExtent]
    notes: list[str]
    age: Age


@dataclass(frozen=True)
class Problems(Outcome, Paged):
    """`counts` of findings, `priorities` (what to fix first), `kinds`, `crawls` (how much was
    audited) and `notes` (what was not checked) heed no filter but `site`.

    A site with no problems is clean only if its crawl's `state` is `whole`.
    """

    items: list[ProblemRow]
    kinds: list[Kind]


@dataclass(frozen=True)
class Findings(Paged):
    items: list[FindingRow]
    age: Age


@dataclass(frozen=True)
class OneProblem(Findings):
    """`problem` is null while the audit is pending."""

    problem: ProblemRow | None


def problems(view: View, query: ProblemQuery, paging: Paging, wait: Wait = False) -> Problems:
    """Findings grouped by cause: by severity, then by the rank and number of their pages."""
    audit, age = view.audit(wait)
    whole = outcome(audit, age, query.site)
    return Problems(
        total=queries.count(audit, query) if audit else 0,
        items=list(queries.problems(audit, query, paging)) if audit else [],
        kinds=[
            Kind(x.code, Severity(x.severity), x.title, x.causes, x.findings)
            for x in whole.priorities
        ],
        **columns(paging) | columns(whole),
    )


def problems_csv(view: View, query: ProblemQuery, wait: Current = True) -> Download:
    """All the problems that pass the filters."""
    return Download("problems", ProblemRow, queries.problems(to_download(view.audit, wait), query))


def problem(
    view: View,
    id: ProblemId,  # noqa: A002
    query: Query,
    paging: Paging,
    repeats: queries.Repeats = False,
    wait: Wait = False,
) -> OneProblem:
    """One problem and its findings, from the highest-ranked page."""
    audit, age = view.audit(wait)
    found = queries.problem(audit, id) if audit else None
    if audit and not found:
        raise not_found("The latest audit has no such problem: it may be fixed. See the findings.")
    its_own = FindingQuery(**columns(query), problem=id, repeats=repeats)
    return OneProblem(**columns(some_findings(audit, age, its_own, paging)), problem=found)


def findings(view: View, query: FindingQuery, paging: Paging, wait: Wait = False) -> Findings:
    """Single findings, by site and then in the order of their problems."""
    return some_findings(*view.audit(wait), query, paging)


def findings_csv(view: View, query: FindingQuery, wait: Current = True) -> Download:
    """All the findings that pass the filters."""
    return Download("findings", FindingRow, queries.findings(to_download(view.audit, wait), query))


def outcome(audit: Snapshot | None, age: Age, site: str | None) -> Outcome:
    first = queries.priorities(audit, site) if audit else []
    counts = {str(x): sum(y.findings for y in first if y.severity == x) for x in Severity}
    if audit is None:
        return Outcome(counts, first, [], [], age)
    return Outcome(counts, first, queries.crawls(audit, site), queries.notes(audit, site), age)


def some_findings(
    audit: Snapshot | None, age: Age, query: FindingQuery, paging: Paging
) -> Findings:
    items = list(queries.findings(audit, query, paging)) if audit else []
    total = queries.count(audit, query) if audit else 0
    return Findings(total, paging.offset, paging.limit, items, age)


def to_download(latest: Callable[[bool], Result], wait: bool) -> Snapshot:
    """A file has no place for an `age`, so it always waits for a first result."""
    return (None if wait else latest(False)[0]) or finished(latest(True))
