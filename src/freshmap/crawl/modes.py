"""The modes `crawl` and `worker`. `watch` has a module of its own."""

import math
import time
from collections.abc import Callable
from functools import partial

from freshmap.crawl.changes import observations
from freshmap.crawl.controls import Controls, Seeds, Stage
from freshmap.crawl.crawler import Crawler, drive
from freshmap.index.engine.database import Database
from freshmap.rank import sites as ranks
from freshmap.records import Summary
from freshmap.settings import Sources

_WORKER_ROUND_SECONDS = 10
_WORKER_REST_SECONDS = 60  # Of a host that was set aside.
_IDLE_POLL_SECONDS = 0.25


def crawl(
    db: Database, seeds: Seeds, sources: Sources, controls: Controls, *, due: bool
) -> Summary:
    """Make one pass over everything, over what is due, or over a list."""
    return drive(db, seeds, sources, controls, partial(_Once, seeds, controls, due))


def work(
    db: Database, sources: Sources, controls: Controls, idle: float, notice: Callable[[str], None]
) -> None:
    """Work until stopped, or until for `idle` seconds there is no work and no crawl or watch."""
    drive(db, None, sources, controls, partial(_Worker, db, controls, idle, notice))


class _Once:
    def __init__(self, seeds: Seeds, controls: Controls, is_due: bool, crawler: Crawler) -> None:
        self._crawler, self._stop, self._is_due = crawler, controls.stop, is_due
        self._is_done = False
        crawler.alerts.on_alert = crawler.alerts.add_notice
        if controls.state.has_queued:  # Before the connection to the index was lost.
            return
        if seeds.listed is not None:
            crawler.queue_listed(seeds.listed)
        elif is_due:
            crawler.queue_due()
        else:
            crawler.queue_all()
        controls.state.has_queued = True

    def next_round(self) -> float | None:
        return None if self._is_done else math.inf

    def after_round(self, has_worked: bool) -> None:
        if not has_worked:
            self._is_done = not (self._follow_up_due() if self._is_due else self._follow_up_all())

    def _follow_up_all(self) -> bool:
        self._crawler.graph_pass()  # A new theme's template is learnt before pages are compared.
        self._crawler.detect_changes()
        return self._crawler.advance(0)

    def _follow_up_due(self) -> bool:
        crawler = self._crawler
        crawler.detect_changes()
        if crawler.may_go_on:
            crawler.queue_ahead()
        if crawler.advance(0):
            return True
        crawler.graph_pass()
        return crawler.advance(0)

    def finish(self) -> Summary:
        if not self._is_due:
            self._crawler.end_deploys()
        if not self._stop.is_set():
            self._crawler.tidy()
        return self._crawler.summarise()


class _Worker:
    """It queues nothing, and does some stages of whatever work the index holds."""

    def __init__(
        self,
        db: Database,
        controls: Controls,
        idle: float,
        notice: Callable[[str], None],
        crawler: Crawler,
    ) -> None:
        self._db, self._controls, self._crawler = db, controls, crawler
        self._patience, self._notice = idle, notice
        self._idle_since, self._owes_batch, self._is_done = math.inf, True, False
        if not controls.assignment:
            crawler.checkups.queue_for_incidents()

    def next_round(self) -> float | None:
        return _WORKER_ROUND_SECONDS if self._crawler.may_go_on and not self._is_done else None

    def after_round(self, has_worked: bool) -> None:
        crawler, stop = self._crawler, self._controls.stop
        # The run that gave an assignment tells of its hosts itself.
        news = [*crawler.hosts.news(crawler.hosts.problems()), *crawler.take_incident_news()]
        for notice in (*crawler.take_notices(), *(() if self._controls.assignment else news)):
            self._notice(notice)
        crawler.hosts.rest(_WORKER_REST_SECONDS)
        if self._does_batches():
            crawler.alerts.review()
        if has_worked or crawler.coordinator.has_leader:
            self._idle_since, self._owes_batch = math.inf, True
            may_rank = Stage.BATCH in self._controls.stages
            if not (has_worked or (may_rank and ranks.help_refresh(self._db))):
                stop.wait(_IDLE_POLL_SECONDS)
        elif self._does_batches() and (self._owes_batch or observations.pending(self._db, 1)):
            crawler.graph_pass()
            crawler.detect_changes()
            crawler.tidy()
            crawler.alerts.review()
            self._owes_batch = False
        else:
            if self._patience == math.inf and self._does_batches():  # Else it would never end.
                crawler.checkups.queue_due(is_watching=False)
            self._idle_since = min(self._idle_since, time.monotonic())
            self._is_done = time.monotonic() - self._idle_since >= self._patience
            stop.wait(0 if self._is_done else _IDLE_POLL_SECONDS)

    def _does_batches(self) -> bool:
        is_asked = Stage.BATCH in self._controls.stages and not self._controls.stop.is_set()
        return is_asked and self._crawler.coordinator.leads

    def finish(self) -> None:
        self._crawler.finish_requests()
