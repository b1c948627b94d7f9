"""The geometry of charts. Places are percentages of the plot, so it stretches and text does not."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from freshmap.freshness.schedule import format_duration
from freshmap.records import PastVisit
from freshmap.web.screens import wording


class Mark(NamedTuple):
    """A box, or a point if it has no size. `y` is counted from the top."""

    x: float
    y: float
    width: float
    height: float
    tone: str
    text: str


class Plot(NamedTuple):
    """`scale` labels the top, the middle and the foot, and `ticks` places along the foot."""

    marks: list[Mark]
    scale: list[str]
    ticks: list[tuple[float, str]]


class Part(NamedTuple):
    value: int
    tone: str
    name: str


def columns(stacks: Mapping[str, Sequence[Part]], most_ticks: int) -> Plot:
    """Draw a stacked column for each label."""
    top = _round_up(max(sum(part.value for part in parts) for parts in stacks.values()))
    slot, every = 100 / len(stacks), math.ceil(len(stacks) / most_ticks)
    middles = [(slot * (place + 0.5), label) for place, label in enumerate(stacks)]
    width = min(slot * 0.72, 12)
    marks = [y for x, name in middles for y in _stack(name, stacks[name], x, width, top)]
    return Plot(marks, [wording.number(top * x) for x in (1, 0.5, 0)], middles[::-every])


def _stack(label: str, parts: Iterable[Part], x: float, width: float, top: int) -> Iterator[Mark]:
    y = 100.0
    for value, tone, name in parts:
        if value:
            y -= (height := max(100 * value / top, 1.5))
            yield Mark(x - width / 2, y, width, height, tone, f"{label}: {value:,} {name}")


def ttl_steps(visits: Sequence[PastVisit]) -> Plot:
    """Draw a point for the TTL that came of each visit."""
    first, span = visits[0].at, (visits[-1].at - visits[0].at).total_seconds()
    longest = max(visit.ttl or 0 for visit in visits)
    unit = next((length for length in (86400, 3600, 60) if longest >= length), 1)
    top = _round_up(longest / unit) * unit

    def point(visit: PastVisit) -> Mark:
        x = 2 + 96 * (visit.at - first).total_seconds() / span if span else 50
        ttl = visit.ttl or 0
        text = f"{wording.moment(visit.at)}: {visit.outcome}, {format_duration(ttl)}"
        return Mark(x, 100 - 100 * ttl / top, 0, 0, wording.tone(visit.outcome), text)

    ends = [(0.0, first), (100.0, visits[-1].at)] if span else [(50.0, first)]
    scale = [format_duration(top), format_duration(top / 2), "0"]
    return Plot(list(map(point, visits)), scale, [(x, wording.moment(at)) for x, at in ends])


def _round_up(value: float) -> int:
    """Return a round number, no less than `value`, whose half is whole."""
    power = 10 ** math.floor(math.log10(max(value, 1)))
    tops = (tenths * power / 10 for tenths in (10, 12, 16, 20, 30, 40, 60, 80, 100))
    return int(next(top for top in tops if top >= value and top % 2 == 0))
