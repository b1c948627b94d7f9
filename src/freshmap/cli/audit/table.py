"""The audit report for a terminal: one entry for each cause."""

from __future__ import annotations

import sys
from itertools import islice
from typing import TYPE_CHECKING

from freshmap.cli.audit.wording import SEVERITY_STYLES, distinct, extent_of, place_of
from freshmap.cli.terminal import inert, paint, say
from freshmap.common.formatting import counted

if TYPE_CHECKING:
    from freshmap import AuditFinding, Problem, Report

_EXAMPLES = 3
_PROBLEMS_ON_A_TERMINAL = 50


def write_table(report: Report, limit: int | None) -> None:
    if limit is None and sys.stdout.isatty():
        limit = _PROBLEMS_ON_A_TERMINAL
    problems = report.problems()
    for problem in islice(problems, limit):
        _write_problem(report, problem)
    if rest := sum(1 for _ in problems):
        say(f"{counted(rest, 'more problem')}. For all, add --limit N or --format csv.", "dim")
    _write_totals(report)
    print(paint(report.verdict, None if report.caveats or report.totals() else "green"))
    for caveat in report.caveats:
        print(paint(inert(caveat), "yellow"))


def _write_totals(report: Report) -> None:
    totals = report.totals()
    width = max((len(f"{count:,}") for _, _, count in totals), default=0)
    for severity, code, count in totals:
        print(
            f"{count:>{width},}  {paint(f'{severity:7}', SEVERITY_STYLES[severity])}  {inert(code)}"
        )


def _write_problem(report: Report, problem: Problem) -> None:
    extent = extent_of(problem)
    severity = paint(problem.severity, SEVERITY_STYLES[problem.severity])
    print(f"{severity} {paint(inert(problem.code), 'bold')}  {inert(problem.title)} ({extent})")
    found = distinct(report.findings(problem))
    examples = list(islice(found, _EXAMPLES))
    # What the examples share is said once.
    is_one_url = problem.cause is not None and problem.cause == examples[0].url
    is_one_message = len({finding.message for finding in examples}) == 1
    if is_one_url:
        print(f"  {inert(problem.cause or '')}")
    if is_one_message:
        print(f"  {inert(examples[0].message)}")
    for finding in examples:
        parts = _where(finding, with_url=not is_one_url), "" if is_one_message else finding.message
        if any(parts):
            print("    " + inert("  ".join(filter(None, parts))))
    if rest := sum(1 for _ in found):
        print(paint(f"    and {rest:,} more", "dim"))
    if problem.fix:
        print(paint(f"  Fix: {inert(problem.fix)}", "dim"))
    print()


def _where(finding: AuditFinding, *, with_url: bool) -> str:
    place = place_of(finding)
    if not with_url or finding.url in (None, finding.source_url):
        return place
    return f"{finding.url}  ({place})" if place else finding.url or ""
