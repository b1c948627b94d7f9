"""The Python interface. The command line is a thin layer over it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import timedelta
from enum import StrEnum
from itertools import islice
from pathlib import Path
from threading import Event
from typing import Any, Self, TypeVar

from freshmap import inspection
from freshmap import urls as _urls
from freshmap.errors import UsageError
from freshmap.freshness.ttl import AdaptiveTTL, TTLPolicy, bounds_of
from freshmap.index import feed, graph, listings, tallies
from freshmap.index.sqlite import Database, Parameters, connected, crawling, explained
from freshmap.numbered import Dom
from freshmap.records import (
    Change,
    ChangeKind,
    Diff,
    Link,
    LinkState,
    Page,
    Progress,
    Rank,
    Reparsed,
    Rows,
    State,
    Status,
    Summary,
    Url,
)
from freshmap.settings import Sources, default_index, values

Record = TypeVar("Record")
Duration = float | str | timedelta


def open(  # noqa: A001
    path: str | os.PathLike[str] | None = None, *, clock: Callable[[], float] = time.time
) -> "Index":
    """Name an index: by default `$FRESHMAP_INDEX`, else `freshmap.db`. Only a crawl creates one.

    `clock` gives the time that is recorded and compared, in Unix seconds.
    """
    name = default_index() if path is None else os.fspath(path)
    if "://" in name or name in ("", ":memory:"):
        shown = _urls.without_secrets(name)
        raise UsageError(f"{shown!r} cannot be an index. Give a file's path, such as site.db.")
    return Index(Path(os.path.expanduser(name)), clock)  # noqa: PTH111 (it never raises)


class Index:
    """An index of URLs and links. Each call has its own connection, so threads may share this."""

    def __init__(self, path: Path, clock: Callable[[], float]) -> None:
        self.path = path
        self._clock = clock

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Nothing is held between calls, so there is nothing to release."""

    def crawl(
        self,
        *urls: str | Iterable[str],
        due: bool = False,
        policy: TTLPolicy | None = None,
        progress: Callable[[Progress], None] | None = None,
        stop: Event | None = None,
        **settings: Any,
    ) -> Summary:
        """Make one full pass over the sites of `urls`, or with none, over every known site.

        With `due`, fetch only what is new or whose TTL has run out. `policy` replaces AdaptiveTTL.
        Settings are named as the flags are: `max_pages=1000`, `exclude=["/tmp/*"]`. Setting
        `stop` ends the run cleanly. Raises CrawlError if no start URL could be fetched.
        """
        from freshmap.crawl import loop, run

        typed, sources = _typed(urls), _gather(settings, policy)
        controls = loop.Controls(self._clock, stop or Event(), progress, policy)
        with crawling(self.path, "create" if typed else "write") as db:
            return run.crawl(db, typed, sources, controls, due=due)

    def watch(
        self,
        *urls: str | Iterable[str],
        duration: Duration | None = None,
        webhook: str | None = None,
        on_change: Callable[[Change], None] = lambda _: None,
        on_notice: Callable[[str], None] = lambda _: None,
        policy: TTLPolicy | None = None,
        stop: Event | None = None,
        **settings: Any,
    ) -> Summary:
        """Fetch each URL when it falls due, until `stop` is set or `duration` has passed."""
        from freshmap.crawl import loop, watch

        typed, sources, seconds = _typed(urls), _gather(settings, policy), _seconds(duration)
        listeners = watch.Listeners(on_change, on_notice, _webhook(webhook))
        controls = loop.Controls(self._clock, stop or Event(), None, policy)
        with crawling(self.path, "create" if typed else "write") as db:
            return watch.watch(db, typed, sources, controls, listeners, seconds)

    async def acrawl(self, *urls: str | Iterable[str], **options: Any) -> Summary:
        """Crawl without blocking the event loop. Cancelling stops the crawl cleanly."""
        import asyncio

        stop = options.pop("stop", None) or Event()
        task = asyncio.create_task(asyncio.to_thread(self.crawl, *urls, stop=stop, **options))
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            stop.set()
            await asyncio.gather(task, return_exceptions=True)
            raise

    def reparse(self, **settings: Any) -> Reparsed:
        """Rebuild links and facts from the stored pages, with no network."""
        from freshmap.crawl import upkeep

        sources = Sources.gather(settings)
        with crawling(self.path, "write") as db:
            return upkeep.reparse(db, sources, self._clock)

    def status(self, *, site: str | None = None) -> Status:
        """Count the URLs by state, and describe the last crawl."""
        with connected(self.path, "read") as db:
            return tallies.status(db, self._clock(), _identity(site))

    def urls(
        self, *, state: str | None = None, site: str | None = None, limit: int | None = None
    ) -> Iterator[Url]:
        """List URLs, in the order of their text."""
        chosen = state and _member(State, state)
        return self._listing(
            lambda db: listings.urls(db, chosen, _identity(site), self._clock()), limit
        )

    def links(
        self,
        *,
        state: str | Iterable[str] | None = None,
        source: str | None = None,
        target: str | None = None,
        site: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Link]:
        """List links, by source URL and then in the page's order."""
        named = [state] if isinstance(state, str) else state or ()
        states = [_member(LinkState, name) for name in named]
        ends = _identity(source), _identity(target), _identity(site)
        return self._listing(lambda db: listings.links(db, states, *ends), limit)

    def show(self, url: str) -> Page:
        """Return all that is known of one URL."""
        with connected(self.path, "read") as db:
            return inspection.show(db, _urls.identity(url), self._clock())

    def changes(
        self,
        *,
        after: int = 0,
        since: Duration | None = None,
        kind: str | Iterable[str] | None = None,
        site: str | None = None,
        limit: int | None = None,
    ) -> Iterator[Change]:
        """List the changes with ids above `after`, by id. Template changes only if `kind` asks."""
        kinds = [
            _member(ChangeKind, name) for name in ([kind] if isinstance(kind, str) else kind or ())
        ]
        earliest = None if (seconds := _seconds(since)) is None else self._clock() - seconds
        cursor = min(max(after, 0), 2**62)
        return self._listing(
            lambda db: feed.changes(db, cursor, kinds, earliest, _identity(site)), limit
        )

    def diff(self, url: str, *, change: int | None = None) -> Diff | None:
        """Return a page's last content change, or the one with that id. None if it has had none."""
        with connected(self.path, "read") as db:
            return inspection.diff(db, _urls.identity(url), change)

    def dom(self, url: str, **settings: Any) -> Dom:
        """Return a stored page's numbered DOM."""
        sources = Sources.gather(settings)
        with connected(self.path, "read") as db:
            return inspection.dom_of(db, _urls.identity(url), sources)

    def rank(
        self, *, content: bool = False, site: str | None = None, limit: int | None = None
    ) -> Iterator[Rank]:
        """Compute and store the ranks, then list them from the highest.

        With `content`, list the ranks that come of content links alone.
        """
        from freshmap.rank.job import rank_all

        most = _checked_limit(limit)
        with connected(self.path, "write") as db:
            rank_all(db)
        return self._listing(lambda db: graph.ranks(db, content, _identity(site), most), None)

    def sql(self, query: str, parameters: Parameters = (), *, limit: int | None = None) -> Rows:
        """Run one read-only query on the relations `urls` and `links`."""
        from freshmap.index import adhoc

        with connected(self.path, "read") as db:
            return adhoc.query(db, query, parameters, _checked_limit(limit))

    def _listing(
        self, read: Callable[[Database], Iterator[Record]], limit: int | None
    ) -> Iterator[Record]:
        """Read the first page at once, so that a bad call fails where it is made."""

        def records() -> Iterator[Any]:
            with closing(Database(self.path, "read")) as db, explained(self.path):
                rest = read(db)
                first = list(islice(rest, 1))
                yield None
                yield from first
                yield from rest

        listing = records()
        next(listing)
        return islice(listing, _checked_limit(limit))


def _typed(urls: Iterable[str | Iterable[str]]) -> list[str]:
    flat = (url for item in urls for url in ([item] if isinstance(item, str) else item))
    return list(map(_urls.from_argument, flat))


def _gather(settings: dict[str, Any], policy: TTLPolicy | None) -> Sources:
    """Refuse bounds that contradict each other before any index is made."""
    if isinstance(policy, AdaptiveTTL):
        settings = {"min_ttl": policy.min_ttl, "max_ttl": policy.max_ttl} | settings
    sources = Sources.gather(settings)
    for variant in sources.settings().variants():
        bounds_of(variant)
    return sources


def _seconds(duration: Duration | None) -> float | None:
    try:
        return None if duration is None else values.duration(duration)
    except ValueError as expected:
        raise UsageError(f"{duration!r} is not {expected}.") from None


def _webhook(url: str | None) -> str | None:
    try:
        return None if url is None else _urls.from_argument(url)
    except UsageError:  # Its message would repeat the URL, which may be a secret.
        raise UsageError("The webhook is not a valid http:// or https:// URL.") from None


def _identity(url: str | None) -> str | None:
    if url is None:
        return None
    is_other_scheme = url.lower().startswith(("mailto:", "tel:", "javascript:", "file:", "ftp:"))
    return (is_other_scheme and _urls.resolve(url)) or _urls.identity(url)


def _member(choices: type[StrEnum], name: str) -> str:
    try:
        return choices(name.strip().lower()).value
    except ValueError:
        raise UsageError(f"{name!r} is not one of {', '.join(choices)}.") from None


def _checked_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise UsageError(f"The limit must be 0 or more, not {limit}.")
    return limit if limit is None else min(limit, 2**62)
