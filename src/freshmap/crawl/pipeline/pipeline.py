"""The way from a response to a visit: render, check the session, interpret, and add to a batch."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from freshmap import urls
from freshmap.crawl.hosts.dispatch import Dispatcher
from freshmap.crawl.hosts.host import Fetched, Result, RobotsRead, Skipped
from freshmap.crawl.pipeline import lifecycle
from freshmap.crawl.pipeline.batches import Batches
from freshmap.crawl.pipeline.lifecycle import Flaw
from freshmap.crawl.pipeline.session import SessionCheck
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.store.visits import UrlStatus, Visit
from freshmap.fetch.auth.secrets import masked_url
from freshmap.fetch.protocol import Response
from freshmap.index.engine.database import Database
from freshmap.models import Queued, QueuedSitemap, QueuedUrl, header

if TYPE_CHECKING:
    from freshmap.crawl.pipeline.rendering import Rendering

log = logging.getLogger(__name__)


class Pipeline:
    def __init__(
        self,
        db: Database,
        registry: SiteRegistry,
        dispatcher: Dispatcher,
        batches: Batches,
        clock: Callable[[], float],
    ) -> None:
        self._db, self._registry, self._dispatcher = db, registry, dispatcher
        self._batches, self._clock = batches, clock
        self._sessions: dict[int, SessionCheck] = {}  # By site.
        self.rendering: Rendering | None = None
        self.fetches = self.failures = 0
        self.saw_redirect_cookie = False

    @property
    def is_rendering(self) -> bool:
        return self.rendering is not None and self.rendering.is_busy

    @property
    def is_full(self) -> bool:
        return self.rendering is not None and self.rendering.is_full

    def process(self, results: list[Result]) -> None:
        """Take in what the hosts have brought back, and the pages that the browser has finished."""
        for result in results:
            match result:
                case Fetched(QueuedUrl() as item, response):
                    response = lifecycle.without_file_body(response)
                    if not (self.rendering and self.rendering.take(item, response)):
                        self._check_session(item, response)
                case Fetched(item, response):
                    self._check_session(item, response)
                case Skipped(QueuedUrl() as item, state, reason):
                    log.info("Not fetching %s: %s", masked_url(item.url), reason)
                    self._batches.add(Visit(item, UrlStatus(state, reason=reason)))
                case Skipped(item, _, reason):
                    self._accept(item, None, Response(error=f"blocked by {reason}"))
                case RobotsRead():
                    self._batches.robots.append(result)
        for page, response, flaw in self.rendering.advance() if self.rendering else ():
            self._check_session(page, response, flaw)

    def _check_session(self, item: Queued, response: Response, flaw: Flaw | None = None) -> None:
        site = self._registry.site(item.site)
        if not site.record.needs_credentials or urls.origin(item.url) != site.origin:
            self._accept(item, flaw, response)
            return
        host, session = self._dispatcher.host_at(site.origin), self._sessions.get(site.id)
        if session is None or session.host is not host:
            requests = self._dispatcher.shared.requests
            session = SessionCheck(self._db, self._registry, requests, host, item)
            self._sessions[site.id] = session
        session.check(item, response, partial(self._accept, item, flaw))

    def _accept(self, item: Queued, flaw: Flaw | None, response: Response) -> None:
        if isinstance(item, QueuedSitemap):
            self._batches.sitemaps.append((item, response))
            return
        site = self._registry.site(item.site)
        visit = lifecycle.conclude(item, response, site, self._clock(), flaw)
        self._batches.add(visit)
        if item.is_probe:
            return
        self.fetches += 1
        self.failures += bool(visit.url_status.failures)
        if visit.redirect_to and header(response.headers, "set-cookie"):
            self.saw_redirect_cookie = True
        if response.body and not site.settings.allow_traps:
            self._dispatcher.shared.traps.note(item.url, response.headers, response.body)
