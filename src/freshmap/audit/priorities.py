"""What to fix first, in words for the site's owner.

Every view of an audit takes its order from here. Severity comes first, and then `weight`, so one
mistake that is behind thousands of findings leads those of its severity.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from freshmap.audit.reasons import WHY_IT_MATTERS
from freshmap.records import Finding, Severity

_MANY_FINDINGS = 1000

_FLAG_ASIDE = re.compile(r" \((?:see )?--[a-z-]+\)")
_CLAUSE_START = re.compile(r"(?=; |, or |, as )")
_SENTENCE_END = re.compile(r"(?<=\.) +(?=[A-Z])")
_COMMAND = re.compile(r"(?<![^\s`])(?:--[a-z]|(?:pip|playwright) install)|(?:(?<=: )|`)freshmap ")


class Tally(NamedTuple):
    """All that one check found at one severity. Each page counts once in `pages` and `rank`."""

    code: str
    severity: str
    title: str
    fix: str
    causes: int
    findings: int
    pages: int
    rank: float


@dataclass(frozen=True, slots=True)
class Priority:
    """One thing to fix: what is wrong (`title`), `why` it matters, and the `fix`.

    It holds the `causes` problems that share its code and severity. They touch `pages` pages, whose
    PageRank sums to `rank`. Its words name no flag or command.
    """

    number: int
    code: str
    severity: str
    title: str
    why: str
    fix: str
    causes: int
    findings: int
    pages: int
    rank: float


def weight(rank: float, pages: int, findings: int, pages_crawled: int) -> float:
    """Return how far a problem reaches: by PageRank, by pages and by findings, each from 0 to 1."""
    share_of_pages = min(pages / max(pages_crawled, 1), 1)
    return round(rank + share_of_pages + min(findings / _MANY_FINDINGS, 1), 9)


def prioritize(tallies: Iterable[Tally], pages_crawled: int) -> list[Priority]:
    """List what to fix, the most pressing first."""

    def urgency(x: Tally) -> tuple[int, float, str]:
        gravity = list(Severity).index(Severity(x.severity))
        return gravity, -weight(x.rank, x.pages, x.findings, pages_crawled), x.code

    return [_priority(n, tally) for n, tally in enumerate(sorted(tallies, key=urgency), 1)]


def _priority(number: int, tally: Tally) -> Priority:
    why = WHY_IT_MATTERS.get(tally.code, "")
    fix = plain_advice(tally.fix) if why else tally.fix  # A custom check keeps its author's words.
    return Priority(number=number, why=why, **tally._replace(fix=fix)._asdict())


def plain_message(finding: Finding) -> str:
    """Return a finding's message without the flags that it names. Crawled text is left alone."""
    is_our_own = finding.code in WHY_IT_MATTERS and '"' not in finding.message
    return (is_our_own and plain_advice(finding.message)) or finding.message


def plain_advice(text: str) -> str:
    """Return one of freshmap's notes or fixes, less the clauses that name a flag or a command."""
    sentences = _SENTENCE_END.split(_FLAG_ASIDE.sub("", text))
    return " ".join(filter(None, map(_up_to_a_command, sentences)))


def _up_to_a_command(sentence: str) -> str:
    if not (command := _COMMAND.search(sentence)):
        return sentence
    clauses = _CLAUSE_START.split(sentence[: command.start()])[:-1]
    return f"{''.join(clauses)}." if clauses else ""
