"""Submitting a sitemap, and keeping the record of it.

IndexNow's batches follow the change feed's order, and a cursor moves past one in the commit that
records its acceptance. So a batch that fails, or is cut short, is sent again, and no earlier one.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from threading import Event

from freshmap import urls
from freshmap.errors import FreshmapError
from freshmap.fetch.http import HttpFetcher
from freshmap.index import feed
from freshmap.index.engine.database import Database
from freshmap.sitemaps.submit import pages, queries
from freshmap.sitemaps.submit.options import SubmitOptions
from freshmap.sitemaps.submit.pages import Batch
from freshmap.sitemaps.submit.sender import Sender, SendResult, preview
from freshmap.sitemaps.write.queries import describe_hold, held_sites


@dataclass(frozen=True, slots=True)
class Submitted:
    """What one call did or, in a dry run, would do."""

    route: str
    endpoint: str
    sitemap: str
    dry_run: bool
    requests: int = 0  # Retries aside. None are made when nothing has changed.
    urls: int = 0  # Pages that IndexNow accepted. Other routes take only the sitemap's address.
    status: int | None = None  # Of the last answer.
    error: str | None = None
    recorded: bool = False
    preview: str | None = None  # A dry run's first request, with its key hidden.
    notices: tuple[str, ...] = ()
    held: bool = False  # Nothing was sent, since the site has lost indexability.


class SubmitError(FreshmapError):
    """A submission was not accepted. `result` tells what was, before that."""

    def __init__(self, result: Submitted) -> None:
        done = f" The {result.urls:,} URLs before that were accepted." if result.urls else ""
        super().__init__(f"Submitting to {result.route} failed: {result.error}{done}")
        self.result = result


ReadLocs = Callable[[str, Callable[[str], None]], Iterable[str]]
"""Gives the URLs that a sitemap lists, and tells its second argument of flaws in it."""


def submit(
    db: Database | None,
    options: SubmitOptions,
    read_locs: ReadLocs,
    *,
    clock: Callable[[], float] = time.time,
    stop: Event | None = None,
) -> Submitted:
    """Raise SubmitError if it is refused. Once `stop` is set, a failure is not tried again."""
    notices: list[str] = []
    result = Submitted(options.route, options.shown_endpoint, options.sitemap, options.dry_run)
    if hold := _hold(db, options, clock()):  # The cursor stays, so nothing is lost.
        return replace(result, notices=(hold,), held=True)
    batches = _batches(db, options, read_locs, notices.append)
    if options.dry_run:
        for batch in batches:
            first = result.preview or preview(options, batch.pages)
            result = replace(_counting(result, len(batch.pages)), preview=first)
        return replace(result, notices=tuple(notices))
    with closing(HttpFetcher()) as fetcher:
        sender = Sender(options, fetcher, stop or Event())
        for batch in batches:
            status, error = sent = sender.send(batch.pages)
            if db is not None:
                _record(db, options, batch, sent, clock())
            result = _counting(result, 0 if error else len(batch.pages))
            result = replace(result, status=status, error=error, recorded=db is not None)
            if error:
                raise SubmitError(replace(result, notices=tuple(notices)))
    if options.route == "indexnow" and result.status == 202:
        notices.append(
            "The key is not checked yet. If the site turns out not to serve its file, these URLs"
            " are dropped: put that right, and submit with --all."
        )
    if db is None:
        notices.append("There is no index, so no record was kept.")
    return replace(result, notices=tuple(notices))


def _hold(db: Database | None, options: SubmitOptions, now: float) -> str | None:
    if db is not None and options.route == "indexnow" and (held := held_sites(db, now)):
        for site, name in pages.sites_of(db, options).items():
            if site in held:
                return f"{describe_hold(name, held[site])}: IndexNow is not told meanwhile."
    return None


def _counting(result: Submitted, accepted: int) -> Submitted:
    return replace(result, requests=result.requests + 1, urls=result.urls + accepted)


def _batches(
    db: Database | None, options: SubmitOptions, read_locs: ReadLocs, notice: Callable[[str], None]
) -> Iterable[Batch]:
    if options.route != "indexnow":
        return [Batch([])]
    if db is not None and (sites := pages.sites_of(db, options)):
        after = 0 if options.everything else feed.cursor(db, _consumer(options))
        return pages.changed(db, sites, options, after, notice)
    notice(
        f"No index holds {urls.folder(options.sitemap)}, so all of the sitemap's URLs are due."
        " To send only what changed, crawl the site, or name its staging copy with --site."
    )
    if options.dry_run:
        notice("A dry run does not fetch the sitemap, so urlList is shown empty.")
        return [Batch([])]
    return pages.listed(read_locs(options.sitemap, notice), options, notice)


def _record(
    db: Database, options: SubmitOptions, batch: Batch, sent: SendResult, now: float
) -> None:
    target = options.route, options.shown_endpoint, options.sitemap
    with db.transaction():
        queries.record(db, now, target, len(batch.pages), sent, batch.change)
        if batch.change is not None and sent.error is None:
            feed.move_cursor(db, _consumer(options), batch.change)


def _consumer(options: SubmitOptions) -> str:
    """Name the change feed cursor. Each key folder has its own, as it covers other URLs."""
    name = f"indexnow {options.shown_endpoint} {options.sitemap} {options.site or ''}".rstrip()
    return name if options.key_folder == "/" else f"{name} {options.shown_key_folder}"
