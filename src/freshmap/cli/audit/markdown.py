"""The audit report in Markdown, for a job's summary or a comment on a pull request.

Crawled text stays text. Any word that could become markup, a link, a mention or a reference to
an issue is set as code, which no forge interprets.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING

from freshmap.cli.audit.wording import distinct, extent_of, place_of, target_of
from freshmap.cli.terminal import inert
from freshmap.common.formatting import counted

if TYPE_CHECKING:
    from freshmap import AuditFinding, Problem, Report

MARKER = "<!-- freshmap audit -->"  # By which a workflow can find its earlier comment.

_MOST_BYTES = 60_000  # GitHub refuses a comment of over 65,536 characters.
_MOST_CODES, _MOST_NOTES, _NOTE_BYTES = 100, 20, 8_000
_PROBLEMS_OF_A_CODE, _PLACES_OF_A_PROBLEM = 50, 10
_LONGEST_TEXT = 300
_PLAIN_WORD = re.compile(
    r"""[("']?(?:[^\W\d_]+(?:['-][^\W\d_]+)*|[hH][1-6]|\d{1,3}(?:,?\d{3})?)[.,;:?)"']*"""
)
_COMMIT = re.compile(r"[a-f]{7}", re.IGNORECASE)


def write_markdown(report: Report, limit: int | None) -> None:
    """Print totals by code, then as many problems as fit, from the gravest."""
    title = "Compared with the old version" if report.against else "Site audit"
    head = [MARKER, f"## {title}: {report.verdict.rstrip('.')}", ""]
    head += [", ".join(map(_code, report.sites[:3]))]
    head += [*(f"\n> {_text(caveat)}" for caveat in report.caveats[:3]), *_totals(report)]
    notes = list(_notes(report))
    room = _MOST_BYTES - _size([*head, *notes])
    sections: dict[tuple[str, str], list[list[str]]] = {}
    left_out, shown = 0, 0
    for problem in report.problems():
        section = sections.setdefault((problem.severity, problem.code), [])
        if room <= 0 or shown == limit or len(section) == _PROBLEMS_OF_A_CODE:
            left_out += 1
            continue
        lines = [*([] if section else _heading(problem)), *_problem(report, problem)]
        room -= _size(lines)
        if room > 0:
            section.append(lines)
        shown, left_out = shown + 1, left_out + (room <= 0)
    body = [line for section in sections.values() for lines in section for line in lines]
    if left_out:
        body += ["", f"And {counted(left_out, 'more problem')}. For all, use `--format csv`."]
    print(*head, *body, *notes, sep="\n")


def _totals(report: Report) -> Iterator[str]:
    if totals := report.totals():
        yield from ("", "| Severity | Check | Findings |", "| --- | --- | ---: |")
    for severity, code, count in totals[:_MOST_CODES]:
        yield f"| {severity} | {_code(code.replace('|', ' ')[:60])} | {count:,} |"


def _heading(problem: Problem) -> list[str]:
    title = f"### {problem.severity.capitalize()}: {_text(problem.title)}"
    return ["", title, "", *([f"Fix: {_text(problem.fix)}", ""] if problem.fix else [])]


def _problem(report: Report, problem: Problem) -> Iterator[str]:
    found = list(islice(distinct(report.findings(problem)), _PLACES_OF_A_PROBLEM + 1))
    if len(found) == 1 and problem.pages > 1:
        yield f"{_finding(found[0])} ({extent_of(problem)})"
        return
    yield from map(_finding, found[:_PLACES_OF_A_PROBLEM])
    if len(found) > _PLACES_OF_A_PROBLEM:
        yield f"- And more like it: {extent_of(problem)}."


def _finding(finding: AuditFinding) -> str:
    names = filter(None, (place_of(finding), target_of(finding)))
    return f"- {' → '.join(map(_code, names)) or 'The site'}: {_text(finding.message)}"


def _notes(report: Report) -> Iterator[str]:
    if not report.notes:
        return
    lines = [f"- Note: {_text(note)}" for note in report.notes[:_MOST_NOTES]]
    while _size(lines) > _NOTE_BYTES:
        lines.pop()
    summary = f"<details><summary>{counted(len(report.notes), 'note')}</summary>"
    yield from ("", summary, "", *lines, "", "</details>")


def _size(lines: list[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def _cut(text: str) -> str:
    return inert(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…")


def _text(text: str) -> str:
    runs = groupby(_cut(text).split(), _is_plain)
    return " ".join((str if is_plain else _phrase)(" ".join(run)) for is_plain, run in runs)


def _phrase(text: str) -> str:
    """Set words as code, without the punctuation that ends them."""
    code = text.rstrip(".,;:?)") or text
    return _span(code) + text[len(code) :]


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(word)) and not _COMMIT.search(word)


def _code(text: str) -> str:
    return _span(_cut(text))


def _span(text: str) -> str:
    """Set text as code, between more backticks than it holds in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, gap = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{gap}{text}{gap}{fence}"
