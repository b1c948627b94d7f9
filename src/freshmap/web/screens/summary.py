"""The first screen."""

from collections import Counter
from datetime import date, timedelta
from typing import Any

from freshmap.audit.priorities import Priority
from freshmap.records import ChangeKind, Severity
from freshmap.web.api import findings
from freshmap.web.api import overview as api
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.queries.findings import ProblemQuery, ProblemRow
from freshmap.web.screens import charts, wording
from freshmap.web.screens.charts import Part, Plot
from freshmap.web.view import View

_PRIORITIES, _CAUSES = 5, Paging(limit=3)
_DEEPEST, _FEWEST_DAYS = 12, 14


def overview(view: View, site: Site = None, interval: api.Interval = None) -> dict[str, Any]:
    answer = api.overview(view, site, interval)
    figures, today = answer.figures, answer.now.date()
    first = answer.problems.priorities[:_PRIORITIES]
    return {
        "overview": answer,
        "priorities": first,
        "causes": {x.number: _causes(view, site, x) for x in first},
        "depths": _depths(figures.depths) if figures and figures.depths else None,
        "days": _days(figures.changes, today) if figures and figures.changes else None,
    }


def _causes(view: View, site: str | None, priority: Priority) -> list[ProblemRow]:
    query = ProblemQuery(site=site, code=priority.code, severity=Severity(priority.severity))
    return findings.problems(view, query, _CAUSES).items


def _depths(bars: list[api.Bar]) -> Plot:
    counts: Counter[int | None] = Counter()
    for bar in bars:
        counts[bar.value and min(bar.value, _DEEPEST)] += bar.count
    stacks = {
        f"{depth}{'+' * (depth == _DEEPEST)}": [Part(counts[depth], "green", "URLs")]
        for depth in range(max(depth or 0 for depth in counts) + 1)
    }
    if counts[None]:
        stacks["None"] = [Part(counts[None], "amber", "URLs that no links reach")]
    return charts.columns(stacks, 14)


def _days(changes: list[api.Day], today: date) -> Plot:
    by_day = {date.fromisoformat(x.day): x.kinds for x in changes}
    last = max(today, *by_day)
    length = max(_FEWEST_DAYS, (last - min(by_day)).days + 1)
    days = (last - timedelta(before) for before in reversed(range(length)))
    kinds = [kind for kind in ChangeKind if kind is not ChangeKind.TEMPLATE]
    stacks = {
        f"{day.day} {day:%b}": [
            Part(by_day.get(day, {}).get(kind, 0), wording.tone(kind), kind) for kind in kinds
        ]
        for day in days
    }
    return charts.columns(stacks, 4)
