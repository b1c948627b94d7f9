"""The mode `watch`: a run that sleeps until something is due, for as long as it is let."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from freshmap.crawl.changes.webhook import Webhook
from freshmap.crawl.controls import Controls, Seeds
from freshmap.crawl.crawler import Crawler, drive
from freshmap.crawl.pipeline.session import is_signed_out
from freshmap.crawl.store import bans, graph
from freshmap.freshness.ttl import bounds_of
from freshmap.index import feed
from freshmap.index.engine.database import Database
from freshmap.records import Alert, Change, Summary
from freshmap.settings import Sources
from freshmap.sitemaps.write.queries import held_sites

_LONGEST_SLEEP = 60  # So that a clock that jumps, or a laptop that wakes, is soon noticed.
_LONGEST_ROUND = 30  # Of fetching, before changes are published and due pages are queued.
_LONGEST_REST = 300  # Of a host that was set aside.
_LONGEST_GAP = 60  # In which news is gathered, after a message to an address.
_GRAPH_SHARE = 0.05  # Graph passes read every link, so they get only this share of the time.
_GRAPH_AT_LEAST_EVERY = 3600


@dataclass
class Listeners:
    on_change: Callable[[Change], None]
    on_notice: Callable[[str], None]
    on_alert: Callable[[Alert], None]
    webhook: str | None
    webhook_after: int | None
    after_changes: Callable[[], bool] | None


def watch(
    db: Database,
    typed_urls: Sequence[str],
    sources: Sources,
    controls: Controls,
    listeners: Listeners,
    end: float,
) -> Summary:
    with ExitStack() as resources:

        def mode_of(crawler: Crawler) -> _Watch:
            mode = _Watch(db, crawler, controls, listeners, end)
            if address := listeners.webhook:
                webhook = Webhook(db.location, address, sources.settings(), listeners.on_notice)
                webhook.place(db, controls.state.first_change or 0, listeners.webhook_after)
                mode.webhook = resources.enter_context(webhook)
            return mode

        return drive(db, Seeds(typed_urls), sources, controls, mode_of)


class _Watch:
    def __init__(
        self, db: Database, crawler: Crawler, controls: Controls, listeners: Listeners, end: float
    ) -> None:
        self._db, self._crawler, self._listeners, self._end = db, crawler, listeners, end
        self._clock, self._stop, self._state = controls.clock, controls.stop, controls.state
        self.webhook: Webhook | None = None
        settings = [variant for site in crawler.sites for variant in site.settings.variants()]
        self._min_ttl = min(bounds_of(variant).min_ttl for variant in settings)
        self._graph_passed_at, self._graph_cost = self._clock(), 0.0
        self._is_graph_stale, self._fetched = True, 0
        self._has_advised = self._has_failed = False
        self._follow_up_at = -math.inf  # At the start too: the last run may have left work.
        self._expiry_at = math.inf  # When the next page turns noindex by `unavailable_after`.
        self._holds: dict[int, float] = {}
        crawler.alerts.on_alert, crawler.alerts.on_notice = listeners.on_alert, listeners.on_notice
        crawler.alerts.gap = min(self._min_ttl, _LONGEST_GAP)

    def next_round(self) -> float | None:
        crawler, left = self._crawler, self._end - self._clock()
        self._mind_hosts()
        if self._has_failed or left <= 0 or not crawler.may_go_on:
            return None
        self._review()
        crawler.checkups.queue_due(is_watching=True)
        crawler.queue_due()
        crawler.queue_ahead()
        return min(self._min_ttl / 4, _LONGEST_ROUND, left)

    def after_round(self, has_worked: bool) -> None:
        crawler, fetched = self._crawler, self._crawler.fetched
        if has_worked or fetched != self._fetched:  # Other workers fetch too.
            # A checkup may store a new robots.txt, with no page fetched.
            self._is_graph_stale |= fetched != self._fetched or bool(graph.dirty_sites(self._db))
            self._fetched = fetched
            self._publish()
            if self._is_graph_stale and self._since_graph_pass() > _GRAPH_AT_LEAST_EVERY:
                crawler.finish_requests()
                self._publish()
                if not crawler.is_busy:
                    self._graph_pass()
                    self._follow_up()
        elif self._is_graph_stale and self._until_graph_pass() <= 0:
            self._graph_pass()
        elif self._stop.is_set():
            pass
        elif not self._has_landed():
            self._has_failed = True
        elif not self._is_graph_stale and self._follow_up_at <= self._clock():
            self._follow_up()
        else:
            self._sleep()

    def finish(self) -> Summary:
        crawler = self._crawler
        crawler.finish_requests()
        self._publish()
        if not self._stop.is_set() and not self._has_failed:
            crawler.graph_pass()
            crawler.tidy()
            self._follow_up()
        return crawler.summarise(must_succeed=self._has_failed)

    def _publish(self) -> None:
        self._crawler.detect_changes()
        state, last = self._state, feed.last_id(self._db)
        told = max(state.last_reported, state.first_change or 0)
        for change in feed.changes(self._db, told, (), None, None):
            self._listeners.on_change(change)
            state.last_reported = change.id
            self._follow_up_at = min(self._follow_up_at, self._clock())
        state.last_reported = max(state.last_reported, last)
        if self.webhook:
            self.webhook.wake()

    def _review(self) -> None:
        """Review the alerts, and see to the verdicts and holds that change with no fetch."""
        self._crawler.alerts.review()
        self._is_graph_stale |= self._expiry_at <= self._clock()
        holds = held_sites(self._db, self._clock()) if self._listeners.after_changes else {}
        if holds != self._holds:
            self._holds, self._follow_up_at = holds, -math.inf

    def _follow_up(self) -> None:
        self._review()  # It decides whether the sitemap is held.
        call = self._listeners.after_changes
        is_done = call is None or self._follow_up_at == math.inf or call()
        self._follow_up_at = math.inf if is_done else self._clock() + self._min_ttl

    def _has_landed(self) -> bool:
        return any(site.record.phase == "landed" for site in self._crawler.sites)

    def _since_graph_pass(self) -> float:
        return abs(self._clock() - self._graph_passed_at)

    def _until_graph_pass(self) -> float:
        return self._graph_cost / _GRAPH_SHARE - self._since_graph_pass()

    def _graph_pass(self) -> None:
        began = time.monotonic()
        self._crawler.graph_pass(is_watching=True)
        self._crawler.tidy()
        self._graph_passed_at, self._graph_cost = self._clock(), time.monotonic() - began
        self._is_graph_stale, self._expiry_at = False, bans.next_expiry(self._db)
        self._publish()  # A ban or an expiry has rows in the feed too.
        is_first = self._has_landed() and not self._has_advised
        self._has_advised |= is_first
        for notice in self._crawler.take_notices(with_advice=is_first):
            self._listeners.on_notice(notice)

    def _mind_hosts(self) -> None:
        """End the run if every site has signed it out. Else retry hosts that were set aside."""
        crawler, problems = self._crawler, self._crawler.problems()
        self._has_failed |= all(is_signed_out(problems.get(x.origin)) for x in crawler.sites)
        if not self._has_failed:
            for notice in crawler.hosts.news(problems) if self._has_landed() else ():
                self._listeners.on_notice(notice)
            crawler.hosts.rest(min(self._min_ttl, _LONGEST_REST))

    def _sleep(self) -> None:
        self._mind_hosts()
        if self._has_failed:
            return
        crawler, now = self._crawler, self._clock()
        chore_at = now + self._until_graph_pass() if self._is_graph_stale else self._follow_up_at
        wake_at = min(self._end, crawler.next_due(), chore_at, *crawler.hosts.rest_ends)
        seconds = max(min(wake_at, self._expiry_at, crawler.alerts.next_due()) - now, 0.001)
        if sleep := getattr(self._clock, "sleep", None):  # A simulated clock.
            crawler.alerts.await_messages()
            sleep(min(seconds, 86400))
        else:
            renewal = crawler.coordinator.renews_at - time.monotonic()
            self._stop.wait(min(seconds, _LONGEST_SLEEP, renewal))
