"""Reporting once a mistake that many pages repeat, such as one in their template."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from freshmap.audit.check import Fault
from freshmap.records import Severity

_FEWEST_PAGES = 3
# A link in a sidebar or to the next page may be written by hand, so a few errors are each listed.
_FEWEST_WITH_A_TEMPLATE_ERROR = 20


class Folded(NamedTuple):
    """A fault, with one of its `repeats` for each other page that it stands for."""

    fault: Fault
    severity: str
    repeats: Sequence[Fault] = ()


def page_at_fault(fault: Fault) -> str | None:
    is_link = fault.source and (fault.region or fault.cause == fault.url)
    return fault.source if is_link else fault.url


@dataclass
class _Repeat:
    fewest: int
    first_of_page: dict[str | None, Fault] = field(default_factory=dict)
    unfolded: list[Fault] = field(default_factory=list)  # All, while they are on too few pages.

    def add(self, fault: Fault) -> None:
        page = page_at_fault(fault)
        first = self.first_of_page.get(page, fault)
        self.first_of_page[page] = min(first, fault, key=_shortest_url_first)
        if len(self.first_of_page) < self.fewest:
            self.unfolded.append(fault)


def _shortest_url_first(fault: Fault) -> tuple[int, str, int]:
    """The choice of page must not depend on the order of fetches, or a baseline would not hold."""
    page = page_at_fault(fault) or ""
    return len(page), page, fault.element or 0


def fold(found: Iterable[tuple[Fault, str]]) -> Iterator[Folded]:
    """Yield one check's faults, given with their severities, with each repeated one only once."""
    repeats: dict[tuple[str, str, int], _Repeat] = {}
    for fault, severity in found:
        if key := fault.pattern or (fault.cause if fault.region == "template" else ""):
            is_template_error = severity == Severity.ERROR and fault.region == "template"
            is_listed = is_template_error and not fault.is_generated
            fewest = _FEWEST_WITH_A_TEMPLATE_ERROR if is_listed else _FEWEST_PAGES
            repeats.setdefault((key, severity, fewest), _Repeat(fewest)).add(fault)
        else:
            yield Folded(fault, severity)
    for (_, severity, _), repeat in repeats.items():
        if len(repeat.first_of_page) < repeat.fewest:
            yield from (Folded(x, severity) for x in repeat.unfolded)
        else:
            fault, *others = sorted(repeat.first_of_page.values(), key=_shortest_url_first)
            message = f"{fault.message} (Likewise on {len(others):,} more pages.)"
            yield Folded(fault._replace(message=message), severity, others)
