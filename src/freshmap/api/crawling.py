"""The calls that fetch into an index."""

import math
import os
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from freshmap.api.handle import Duration, Handle, member, seconds_of, several, typed_urls
from freshmap.crawl.controls import Controls, Stage
from freshmap.freshness.ttl import AdaptiveTTL, TTLPolicy, bounds_of
from freshmap.index.engine.connect import exists
from freshmap.index.engine.database import Access, Database, Server
from freshmap.records import Alert, Change, Progress, Reparsed, Summary, Worked
from freshmap.settings import Sources

if TYPE_CHECKING:
    from freshmap.alerts.notify import Address


class Crawling(Handle):
    def crawl(
        self,
        *urls: str | os.PathLike[str] | Iterable[str],
        base_url: str | None = None,
        url_list: str | os.PathLike[str] | Iterable[str] | None = None,
        follow_redirects: bool = False,
        due: bool = False,
        ray: bool | str = False,
        policy: TTLPolicy | None = None,
        progress: Callable[[Progress], None] | None = None,
        stop: Event | None = None,
        **settings: Any,
    ) -> Summary:
        """Make one full pass over the sites of `urls`, or with none, over every known site.

        A folder is read as a site served at `base_url`. `url_list` holds, or is a file or sitemap
        of, the only URLs to fetch. `follow_redirects` adds those that they redirect to.
        With `due`, fetch only what is new or whose TTL has run out. `policy` replaces AdaptiveTTL.
        `ray` runs the workers as Ray actors: here if True, or on the cluster at that address.
        Settings are named as the flags are: `max_pages=1000`, `exclude=["/tmp/*"]`. Setting
        `stop` ends the run cleanly. Raises CrawlError if no start URL could be fetched.
        """
        from freshmap.api.seeds import read_seeds
        from freshmap.crawl import modes
        from freshmap.crawl.crawler import CRAWL_PATIENCE, persist

        sources, addresses = _take_addresses(_gather(settings, policy))
        controls = Controls(self._clock, stop or Event(), progress, policy, addresses=addresses)
        with (
            read_seeds(urls, base_url, url_list, settings) as starts,
            self._staffed(ray, sources, controls) as sources,
        ):
            seeds = replace(starts, follows_redirects=follow_redirects)
            run = partial(modes.crawl, seeds=seeds, sources=sources, controls=controls, due=due)
            access: Access = "create" if starts.urls or starts.listed else "write"
            return persist(self.path, access, controls, run, CRAWL_PATIENCE)

    def watch(
        self,
        *urls: str | Iterable[str],
        duration: Duration | None = None,
        webhook: str | None = None,
        webhook_after: int | None = None,
        ray: bool | str = False,
        on_change: Callable[[Change], None] = lambda _: None,
        on_notice: Callable[[str], None] = lambda _: None,
        on_alert: Callable[[Alert], None] = lambda _: None,
        after_changes: Callable[[], bool] | None = None,
        policy: TTLPolicy | None = None,
        stop: Event | None = None,
        **settings: Any,
    ) -> Summary:
        """Fetch each URL when it falls due, until `stop` is set or `duration` has passed.

        `after_changes` is called whenever ranks and depths have caught up with new changes, and
        again later for as long as it returns False. `on_alert` gets each alert that opens, becomes
        much worse, or closes. A new `webhook` starts from now, or after the change `webhook_after`.
        """
        from freshmap.crawl import watch
        from freshmap.crawl.changes.webhook import checked_webhook
        from freshmap.crawl.crawler import persist

        typed, sources, seconds = typed_urls(urls), _gather(settings, policy), seconds_of(duration)
        hook = checked_webhook(webhook, webhook_after, on_notice)
        listeners = watch.Listeners(
            on_change, on_notice, on_alert, hook, webhook_after, after_changes
        )
        sources, addresses = _take_addresses(sources)
        controls = Controls(self._clock, stop or Event(), None, policy, addresses=addresses)
        end = math.inf if seconds is None else self._clock() + seconds

        def run(db: Database) -> Summary:
            return watch.watch(db, typed, sources, controls, listeners, end)

        with self._staffed(ray, sources, controls) as sources:
            access: Access = "create" if typed else "write"
            return persist(self.path, access, controls, run, math.inf, on_notice)

    def _staffed(
        self, ray: bool | str, sources: Sources, controls: Controls
    ) -> AbstractContextManager[Sources]:
        if not ray:
            return nullcontext(sources)
        from freshmap.cluster.driver import on_ray

        return on_ray(ray, self.path, sources, controls)

    def work(
        self,
        *,
        stages: str | Iterable[str] = ("fetch", "parse", "batch"),
        idle: Duration | None = 10,
        on_notice: Callable[[str], None] = lambda _: None,
        stop: Event | None = None,
        **settings: Any,
    ) -> Worked:
        """Be one more worker, on whatever the index has queued.

        It ends after `idle` with no work, and no crawl or watch running. With None, it stays.
        """
        from freshmap.crawl import modes
        from freshmap.crawl.crawler import persist

        chosen = frozenset(Stage(member(Stage, name)) for name in several(stages))
        sources = _gather(settings, None)
        controls = Controls(self._clock, stop or Event(), stages=chosen)
        seconds = math.inf if idle is None else seconds_of(idle) or 0
        if not isinstance(self.path, Server):  # No one else can bring work meanwhile.
            seconds = 0
        give_up_at = time.monotonic() + seconds
        while not exists(self.path) and time.monotonic() < give_up_at:  # A crawl may yet make it.
            if controls.stop.wait(0.2):
                return Worked(0, 0, 0.0)
        run = partial(
            modes.work, sources=sources, controls=controls, idle=seconds, notice=on_notice
        )
        persist(self.path, "write", controls, run, math.inf, on_notice)
        done = controls.state
        return Worked(done.fetched, done.parsed, round(time.monotonic() - done.began, 3))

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
        from freshmap.crawl import maintenance

        sources = Sources.gather(settings)
        with self._crawling("write") as db:
            return maintenance.reparse(db, sources, self._clock)


def _gather(settings: dict[str, Any], policy: TTLPolicy | None) -> Sources:
    """Refuse contradictory bounds, and rendering with no browser, before any index is made."""
    if isinstance(policy, AdaptiveTTL):
        settings = {"min_ttl": policy.min_ttl, "max_ttl": policy.max_ttl} | settings
    sources = Sources.gather(settings)
    for variant in sources.settings().variants():
        bounds_of(variant)
        if variant.render:
            from freshmap.fetch.browser import launch

            launch.require(variant.chromium)
    return sources


def _take_addresses(sources: Sources) -> tuple[Sources, list["Address"]]:
    """Check the addresses of --notify, and take them out of what workers are handed."""
    if not (typed := sources.settings().notify):
        return sources, []
    from freshmap.alerts.notify import read_addresses

    return sources.without("notify"), read_addresses(typed)
