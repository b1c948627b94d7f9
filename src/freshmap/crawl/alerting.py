"""A run's alerts: reviewing them, and passing their news to its listener and its addresses."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from freshmap.alerts.queries import store
from freshmap.alerts.review import review
from freshmap.common.formatting import describe_alert
from freshmap.crawl.controls import Controls
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.index.engine.database import Database
from freshmap.records import Alert, AlertKind

if TYPE_CHECKING:
    from freshmap.alerts.notify import Recipient

_PARTING_SECONDS, _STOPPING_SECONDS = 10, 3  # What is not sent by then waits for the next run.


class Alerting:
    def __init__(self, db: Database, registry: SiteRegistry, controls: Controls) -> None:
        self._db, self._registry, self._controls = db, registry, controls
        self._clock, self._news = controls.clock, store.last_news(db)
        self.on_alert: Callable[[Alert], None] = lambda _: None
        self.on_notice: Callable[[str], None] = lambda notice: registry.notices.append(notice)
        self.gap = 0.0  # The least time between two messages to an address.
        self._recipients: list[Recipient] = []
        if controls.addresses:
            from freshmap.alerts import notify

            self._recipients = [
                notify.Recipient(db, x, lambda: registry.active, self._clock, self._warn)
                for x in controls.addresses
            ]

    def _warn(self, notice: str) -> None:
        self.on_notice(notice)

    def add_notice(self, alert: Alert) -> None:
        """Tell of an alert in the run's summary, which has its own words for an open incident."""
        if alert.kind != AlertKind.INCIDENT or alert.closed_at:
            self.on_notice(describe_alert(alert))

    def review(self) -> None:
        """Open and close alerts, and start to send what is new."""
        review(self._db, self._clock())
        if (news := store.last_news(self._db)) != self._news:  # It may be another worker's.
            for alert in store.news_between(self._db, self._news, news, self._registry.active):
                self.on_alert(alert.public())
            self._news = news
        for recipient in self._recipients:
            recipient.poll(news, self.gap)

    def next_due(self) -> float:
        """Return when time alone calls for a review, or for a message."""
        return min([store.next_review(self._db) or math.inf, *(x.due_at for x in self._recipients)])

    def await_messages(self) -> None:
        """Let messages leave before a simulated clock leaps ahead of them."""
        for recipient in self._recipients:
            recipient.await_delivery()

    def finish(self) -> None:
        self.review()
        if self._recipients:
            from freshmap.alerts.notify import send_the_rest

            is_stopped = self._controls.stop.is_set()
            send_the_rest(self._recipients, _STOPPING_SECONDS if is_stopped else _PARTING_SECONDS)
