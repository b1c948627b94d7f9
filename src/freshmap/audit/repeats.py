"""Reporting once a mistake that many pages repeat, such as one in their template."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from freshmap.audit.check import Fault
from freshmap.records import Severity

_FEWEST_PAGES = 3
# A link in a sidebar or to the next page may be written by hand, so a few errors are each listed.
_FEWEST_WITH_A_TEMPLATE_ERROR = 20


class Weighed(NamedTuple):
    """A fault, with the PageRank of each page that it stands for, and the sum of those."""

    fault: Fault
    severity: str
    pages: dict[str | None, float]
    rank: float


def page_at_fault(fault: Fault) -> str | None:
    is_link = fault.source and (fault.region or fault.cause == fault.url)
    return fault.source if is_link else fault.url


@dataclass
class _Repeat:
    fewest: int
    pages: set[str | None] = field(default_factory=set)
    faults: list[Fault] = field(default_factory=list)

    def add(self, fault: Fault) -> None:
        self.pages.add(page_at_fault(fault))
        self.faults.append(fault)
        if len(self.pages) >= self.fewest:
            self.faults = [min(self.faults, key=_shortest_url_first)]


def _shortest_url_first(fault: Fault) -> tuple[int, str, int]:
    """The choice of page must not depend on the order of fetches, or a baseline would not hold."""
    page = page_at_fault(fault) or ""
    return len(page), page, fault.element or 0


def fold(
    found: Iterable[tuple[Fault, str]], rank_of: Callable[[str | None], float]
) -> Iterator[Weighed]:
    """Yield one check's faults, given with their severities, with each repeated one only once."""

    def weighed(fault: Fault, severity: str, pages: Iterable[str | None] = ()) -> Weighed:
        ranks = {page: rank_of(page) for page in pages or [page_at_fault(fault)]}
        return Weighed(fault, severity, ranks, sum(ranks.values()))

    repeats: dict[tuple[str, str, int], _Repeat] = {}
    for fault, severity in found:
        if key := fault.pattern or (fault.cause if fault.region == "template" else ""):
            is_template_error = severity == Severity.ERROR and fault.region == "template"
            is_listed = is_template_error and not fault.is_generated
            fewest = _FEWEST_WITH_A_TEMPLATE_ERROR if is_listed else _FEWEST_PAGES
            repeats.setdefault((key, severity, fewest), _Repeat(fewest)).add(fault)
        else:
            yield weighed(fault, severity)
    for (_, severity, _), repeat in repeats.items():
        if (count := len(repeat.pages)) < repeat.fewest:
            yield from (weighed(x, severity) for x in repeat.faults)
        else:
            [fault] = repeat.faults
            fault = fault._replace(
                message=f"{fault.message} (Likewise on {count - 1:,} more pages.)"
            )
            yield weighed(fault, severity, repeat.pages)
