"""The audit report for a client, as one HTML file that runs no script and loads nothing.

Its size is bounded. Every finding is counted, and each priority shows its weightiest causes.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from freshmap import __version__
from freshmap.cli.audit.wording import extent_of
from freshmap.cli.terminal import inert
from freshmap.common.formatting import counted
from freshmap.urls import is_web, origin, readable

if TYPE_CHECKING:
    from freshmap import AuditFinding, Priority, Problem, Report

_CAUSES_OF_A_PRIORITY, _CAUSES_IN_ALL = 25, 300
_PAGES_OF_A_CAUSE, _PAGES_OF_A_SOLE_CAUSE = 5, 15
_FINDINGS_OF_A_PAGE = 3
_LONGEST_LINK = 1000
# The message of a duplicate only names the other pages, which the report lists anyway.
_SAME_TEXT = "duplicate-title", "duplicate-description", "duplicate-h1"
_DUPLICATES = *_SAME_TEXT, "duplicate-content", "near-duplicate"


class _Page(NamedTuple):
    """A page with `times` findings of a cause. `details` are what they do not share with others."""

    place: str | None
    times: int
    line: int | None
    details: list[str]


class _Cause(NamedTuple):
    """One problem. A `url`, `quote` or `message` that its findings share is shown once."""

    url: str | None
    quote: str | None
    message: str | None
    extent: str
    pages: list[_Page]
    more_pages: int


def write_html(report: Report, limit: int | None) -> None:
    from base64 import b64encode
    from hashlib import sha256
    from importlib.resources import files

    from jinja2 import Environment, StrictUndefined

    def read(name: str) -> str:
        return files("freshmap").joinpath(name).read_text("utf-8")

    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {"counted": counted, "commas": "{:,}".format}
    jinja.filters |= {"inert": inert, "readable": readable}
    jinja.tests["linkable"] = _is_linkable
    style = read("web/static/theme.css") + read("cli/audit/html.css")
    page = jinja.from_string(read("cli/audit/html.jinja")).render(
        report=report,
        home=origin(report.sites[0]) if len(report.sites) == 1 and not report.against else None,
        sections=list(_sections(report, limit)),
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
        version=__version__,
    )
    # ASCII survives whatever encoding a shell or a mail program assumes.
    sys.stdout.write(page.encode("ascii", "xmlcharrefreplace").decode() + "\n")


def _sections(report: Report, limit: int | None) -> Iterator[tuple[Priority, list[_Cause]]]:
    """A `limit` asks for that many causes, in place of the usual bounds."""
    room = _CAUSES_IN_ALL if limit is None else limit
    for priority in report.priorities():
        most = max(min(room, _CAUSES_OF_A_PRIORITY), 1) if limit is None else room
        pages = _PAGES_OF_A_SOLE_CAUSE if priority.causes == 1 else _PAGES_OF_A_CAUSE
        causes = [_cause(report, x, pages) for x in islice(report.problems(priority), most)]
        room -= len(causes)
        yield priority, causes


def _cause(report: Report, problem: Problem, most: int) -> _Cause:
    from freshmap.audit.priorities import plain_message

    shown = list(islice(_by_page(report.findings(problem), problem.cause), most))
    sample = [finding for _, found, _ in shown for finding in found]
    url = problem.cause if (problem.cause or "").partition("#")[0] == sample[0].url else None
    messages = {plain_message(finding) for finding in sample}
    if problem.code in _DUPLICATES:
        url, messages = None, set()

    def details(found: list[AuditFinding]) -> Iterator[str]:
        for x in found:
            if x.url and x.source and not url and x.url != x.source_url:
                yield readable(x.url)
            if len(messages) > 1:
                yield plain_message(x)

    pages = [
        _Page(place, times, found[0].line, _once(details(found))) for place, found, times in shown
    ]
    return _Cause(
        url,
        problem.cause if problem.code in _SAME_TEXT else None,
        min(messages) if len(messages) == 1 else None,
        extent_of(problem),
        pages,
        max(problem.pages - len(pages), 0),
    )


def _by_page(
    findings: Iterable[AuditFinding], cause: str | None
) -> Iterator[tuple[str | None, list[AuditFinding], int]]:
    """Yield each page with its first few findings, and the number of all."""

    def at_fault(x: AuditFinding) -> AuditFinding:
        """A page that a sitemap lists is the place to show, and not the sitemap."""
        is_in_source = x.region or x.url in (None, cause, x.source_url)
        return x if is_in_source else replace(x, source=None, line=None)

    for place, found in groupby(map(at_fault, findings), lambda x: x.source or x.url):
        first = list(islice(found, _FINDINGS_OF_A_PAGE))
        yield place, first, len(first) + sum(1 for _ in found)  # noqa: B031


def _once(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _is_linkable(address: str) -> bool:
    return is_web(address) and len(address) <= _LONGEST_LINK
