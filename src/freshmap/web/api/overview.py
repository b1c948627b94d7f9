"""The index at a glance."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from freshmap.api.handle import seconds_of
from freshmap.audit.extent import CrawlExtent
from freshmap.errors import UsageError
from freshmap.freshness.schedule import HISTORY, format_duration
from freshmap.freshness.ttl import INITIAL_TTL, bounds_of
from freshmap.index import sites
from freshmap.index.status import status as index_status
from freshmap.records import Alert, ChangeKind, State, Status, WhyNot, moment_at
from freshmap.settings import Sources
from freshmap.web.api import alerts
from freshmap.web.api.findings import Problems, problems
from freshmap.web.background import Age
from freshmap.web.queries import activity
from freshmap.web.queries.figures import DAY, tally
from freshmap.web.queries.filters import Paging, Site
from freshmap.web.queries.findings import ProblemQuery
from freshmap.web.queries.snapshot import Snapshot
from freshmap.web.responses import columns
from freshmap.web.view import View, Wait

Interval = Annotated[
    str | None, "The fixed interval to compare with, such as 6h. By default, the initial TTL."
]
_TOP_PROBLEMS = 8


@dataclass(frozen=True)
class LiveStatus:
    """`version` changes when the index does. `queue` counts the URLs that wait to be fetched."""

    version: str
    now: datetime
    sites: list[str]
    states: dict[str, int]
    queue: int
    crawl: activity.Crawl | None


@dataclass(frozen=True)
class Bar:
    """A null `value` stands for no answer, or for no path from the start."""

    value: int | None
    count: int


@dataclass(frozen=True)
class Day:
    """One day's changes by kind, in UTC."""

    day: str
    kinds: dict[str, int]


@dataclass(frozen=True)
class Savings:
    """Adaptive TTLs against fetching each of `pages` every `interval` seconds.

    `fetches`, `fixed_fetches` and `saved` look back, and the figures per day look ahead at today's
    TTLs. `saved` is negative where pages were visited more often. `basis` puts this into words.
    """

    interval: float
    pages: int
    fetches: int
    fixed_fetches: int
    saved: int
    per_day: float
    fixed_per_day: float
    basis: str


@dataclass(frozen=True)
class Figures:
    """`changes` holds those of the last 90 days that had any, the oldest first.

    `verdicts` counts the URLs that are `indexable`, those of each `why_not`, and the `unknown`.
    """

    links: int
    failing: int
    due: int
    verdicts: dict[str, int]
    statuses: list[Bar]
    depths: list[Bar]
    changes: list[Day]
    savings: Savings


@dataclass(frozen=True)
class Overview(LiveStatus):
    """`age` is that of `figures`, which is null while pending.

    `crawls` tells how much of each site is held, and `alerts` has the open ones.
    """

    figures: Figures | None
    age: Age
    problems: Problems
    crawls: list[CrawlExtent]
    alerts: list[Alert]


def status(view: View, site: Site = None) -> LiveStatus:
    """The sites, the URLs by state, and the crawl, as of now. It is cheap enough to poll."""
    return _live(view, index_status(view.db, view.now, site))


def overview(
    view: View, site: Site = None, interval: Interval = None, wait: Wait = False
) -> Overview:
    """The status, the figures for charts, what needs fixing first, and the open alerts."""
    chosen, seconds = view.site_id(site), seconds_of(interval)
    if seconds is not None and seconds < 1:
        raise UsageError("`interval` must be a second or more, such as 6h.")
    counts, age = view.counts(wait)
    current, every = index_status(view.db, view.now, site), seconds or _initial_ttl(view, chosen)
    return Overview(
        **columns(_live(view, current)),
        figures=_figures(counts, current, chosen, every) if counts else None,
        age=age,
        problems=problems(view, ProblemQuery(site=site), Paging(limit=_TOP_PROBLEMS), wait),
        crawls=view.crawls(site),
        alerts=alerts.listed(view, alerts.AlertQuery(site=site, open=True)),
    )


def _live(view: View, current: Status) -> LiveStatus:
    states = {str(state): getattr(current, state) for state in State}
    names, crawl = list(view.sites.values()), activity.crawl(view.db)
    return LiveStatus(view.version, moment_at(view.now), names, states, current.queue, crawl)


def _figures(counts: Snapshot, current: Status, site: int | None, interval: float) -> Figures:
    def bars(name: str) -> list[Bar]:
        return [Bar(*item) for item in tally(counts, name, site).items()]

    days: dict[str, dict[str, int]] = {}
    for day_and_kind, count in tally(counts, "change", site).items():
        day, kind = day_and_kind.split()
        days.setdefault(day, dict.fromkeys(map(str, ChangeKind), 0))[kind] = count
    verdicts = dict.fromkeys(("indexable", *map(str, WhyNot), "unknown"), 0)
    return Figures(
        links=current.links,
        failing=current.failing,
        due=current.due,
        verdicts=verdicts | tally(counts, "verdict", site),
        statuses=bars("status"),
        depths=bars("depth"),
        changes=[Day(*item) for item in days.items()],
        savings=_savings(interval, **tally(counts, "visits", site)),
    )


def _savings(
    interval: float, pages: float = 0, per_day: float = 0, revisits: float = 0, seconds: float = 0
) -> Savings:
    fetches, fixed = int(revisits), round(seconds / interval)
    basis = (
        f"Against fetching every page every {format_duration(interval)}, over the last"
        f" {HISTORY} visits of each. Visits by a full crawl count as fetches, and waiting past a"
        " TTL saves nothing."
    )
    daily = round(per_day, 1), round(pages * DAY / interval, 1)
    return Savings(interval, int(pages), fetches, fixed, fixed - fetches, *daily, basis)


def _initial_ttl(view: View, site: int | None) -> int:
    """That is how often a page would be fetched if its TTL never adapted. Take the longest."""
    records = (record for n, record in sites.load(view.db).items() if site in (None, n))
    ttls = (bounds_of(Sources({}).settings(record.memory)).initial_ttl for record in records)
    return max(ttls, default=INITIAL_TTL)
