"""Text for findings and problems that several formats share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from freshmap.common.formatting import counted

if TYPE_CHECKING:
    from freshmap import AuditFinding, Finding, Problem

SEVERITY_STYLES = {"error": "red", "warning": "yellow", "notice": "cyan"}


def file_of(finding: AuditFinding) -> str | None:
    return None if finding.source == finding.source_url else finding.source


def place_of(finding: Finding) -> str:
    return (finding.source or "") + (f":{finding.line}" if finding.source and finding.line else "")


def distinct(findings: Iterable[AuditFinding]) -> Iterator[AuditFinding]:
    """Yield a finding once for its source line, however many pages were built from that line."""
    pages: dict[tuple[object, ...], str | None] = {}
    for x in findings:
        key = x.code, x.source, x.line, x.url, x.message
        if not (x.line and file_of(x)) or pages.setdefault(key, x.source_url) == x.source_url:
            yield x


def target_of(finding: AuditFinding) -> str | None:
    """Return the URL that a finding is about, unless that is its page or its message names it."""
    named = {word.strip('"(').rstrip('").,:;?') for word in finding.message.split()}
    return None if finding.url == finding.source_url or finding.url in named else finding.url


def statement(finding: AuditFinding) -> str:
    return ": ".join(filter(None, (target_of(finding), finding.message)))


def extent_of(problem: Problem) -> str:
    extent = counted(problem.pages, "page")
    if problem.findings > problem.pages:
        extent = f"{problem.findings:,} times on {extent}"
    return f"{extent}, in the template" if problem.region == "template" else extent
