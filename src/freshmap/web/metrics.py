"""An index's figures, in Prometheus's text format."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime

from freshmap.alerts.queries.store import open_counts
from freshmap.index import feed
from freshmap.index.engine.database import Database
from freshmap.index.status import status
from freshmap.records import AlertKind, State
from freshmap.sitemaps.write import queries
from freshmap.version import VERSION
from freshmap.web.queries import activity

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
Sample = tuple[Mapping[str, str], float | datetime | None]

_OF_A_SITE = {
    "links": ("links", "Links on the site's pages."),
    "failing_urls": ("failing", "URLs that are still ok, though their last visit failed."),
    "queue_urls": ("queue", "URLs that wait to be fetched."),
    "due_urls": ("due", "URLs whose TTL has run out."),
    "next_due_timestamp_seconds": ("next_due_at", "When the first URL falls due, or fell due."),
}
_OF_THE_RUN = {
    "crawl_running": ("running", "Whether a crawl or watch is running."),
    "crawl_start_timestamp_seconds": ("started_at", "When the latest crawl or watch began."),
    "crawl_end_timestamp_seconds": ("finished_at", "When it ended."),
    "fetches_total": ("fetched", "Its fetches."),
}
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(db: Database, now: float) -> bytes:
    return "".join(f"{line}\n" for line in _lines(db, now)).encode()


def _lines(db: Database, now: float) -> Iterator[str]:
    sites = {name: status(db, now, name) for name in queries.site_names(db).values()}
    yield from _family("build_info", "The version that serves this.", [({"version": VERSION}, 1)])
    by_state = (
        ({"site": site, "state": state}, getattr(status, state))
        for site, status in sites.items()
        for state in State
    )
    yield from _family("urls", "URLs by state.", by_state)
    for name, (field, text) in _OF_A_SITE.items():
        samples = (({"site": site}, getattr(status, field)) for site, status in sites.items())
        yield from _family(name, text, samples)
    counts = open_counts(db)
    by_kind = (
        ({"site": site, "kind": kind}, counts.get((site, kind), 0))
        for site in sites
        for kind in AlertKind
    )
    yield from _family("open_alerts", "Alerts that are open, by kind.", by_kind)
    run = activity.crawl(db)
    for name, (field, text) in _OF_THE_RUN.items():
        yield from _family(name, text, [({}, getattr(run, field, None))])
    published: list[Sample] = [({}, feed.last_id(db))]
    yield from _family("changes_total", "Changes published, those of templates too.", published)


def _family(name: str, text: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP freshmap_{name} {text}"
    yield f"# TYPE freshmap_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for labels, value in samples:
        if value is not None:
            pairs = ",".join(f'{key}="{x.translate(_ESCAPES)}"' for key, x in labels.items())
            number = value.timestamp() if isinstance(value, datetime) else value
            yield f"freshmap_{name}{f'{{{pairs}}}' if pairs else ''} {number:.0f}"
