"""Sending alerts through Apprise: grouped, paced, and at least once.

The index holds how far each address has been told, and that moves only after a delivery. So there
is no queue: each message is made of all that the address lacks at that moment. It is sent on a
thread of its own, which touches no index, so a slow receiver never holds up the crawl.
"""

import hashlib
import logging
import math
import re
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Thread
from warnings import catch_warnings

from freshmap.alerts.messages import Message, compose
from freshmap.alerts.queries import store
from freshmap.errors import UsageError, missing_extra
from freshmap.index.engine.database import Database

log = logging.getLogger(__name__)

_BURST, _BURST_SECONDS = 12, 3 * 3600  # After so many messages in this time, they are spaced.
_FIRST_RETRY, _LONGEST_RETRY = 2, 600
_TOO_MANY = "HTTP 429"
_CHATTY = ("apprise", "urllib3", "requests", "requests_oauthlib", "oauthlib")
_withheld: ContextVar[list[str] | None] = ContextVar("withheld", default=None)


def _withhold(record: logging.LogRecord) -> bool:
    if (lines := _withheld.get()) is not None and record.levelno >= logging.WARNING:
        lines.append(record.getMessage())
    return lines is None


@contextmanager
def _unlogged() -> Iterator[list[str]]:
    """Keep what the libraries log here from every handler, as it quotes the address."""
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in _CHATTY:
            logging.getLogger(name).addFilter(_withhold)
    warnings: list[str] = []
    token = _withheld.set(warnings)
    try:
        yield warnings
    finally:
        _withheld.reset(token)


class Address:
    """A checked Apprise address. It is a credential, so it goes by its place and its service."""

    def __init__(self, typed: str, place: int) -> None:
        try:
            import apprise
        except ImportError:
            raise missing_extra("notify", "--notify") from None
        self._apprise = apprise.Apprise(
            asset=apprise.AppriseAsset(app_id="freshmap", async_mode=False)
        )
        # This loads its plugins, some of which import modules that Python has deprecated.
        with _unlogged(), catch_warnings(action="ignore", category=DeprecationWarning):
            try:
                is_valid = self._apprise.add(typed)
            except ValueError:  # Its text might quote the address.
                is_valid = False
        if not is_valid:
            raise UsageError(
                f"Address {place} of --notify is not one that Apprise knows. Give one such as"
                " slack://TOKEN_A/TOKEN_B/TOKEN_C, mailtos://USER:PASSWORD@HOST or, for a server"
                " of your own, jsons://HOST/PATH. Apprise's documentation has each service's form."
            )
        self.name = f"address {place} of --notify ({self._apprise[0].service_name})"
        # A slow hash, since the address may hold a password that can be guessed.
        secret = typed.encode(errors="surrogatepass")
        self.digest = hashlib.pbkdf2_hmac("sha256", secret, b"freshmap notify", 50_000).hex()

    def send(self, message: Message) -> str | None:
        """Deliver a message, or return why not."""
        title, body, tone = message
        with _unlogged() as warnings:
            if self._apprise.notify(body, title, notify_type=tone, body_format="text"):
                return None
        status = re.search(r"error=([45]\d\d)\b", " ".join(warnings))
        return f"HTTP {status[1]}" if status else "it was not reached, or refused the message"


def read_addresses(typed: Sequence[str]) -> list[Address]:
    return [Address(address, place) for place, address in enumerate(dict.fromkeys(typed), 1)]


class _Delivery(Thread):
    def __init__(self, address: Address, message: Message, sites: list[int], news: int) -> None:
        super().__init__(daemon=True)
        self._address, self._message, self.sites, self.news = address, message, sites, news
        self.failure: str | None = "no answer"
        self.is_awaited = False

    def run(self) -> None:
        self.failure = self._address.send(self._message)


class Recipient:
    """Keeps one address told of some sites' alerts. Call `poll` whenever there may be news."""

    def __init__(
        self,
        db: Database,
        address: Address,
        sites: Callable[[], Collection[int]],
        clock: Callable[[], float],
        warn: Callable[[str], None],
    ) -> None:
        self._db, self._address, self._sites = db, address, sites
        self._clock, self._warn = clock, warn
        self._delivery: _Delivery | None = None
        self._tried_at, self._pause, self._failures = -math.inf, 0.0, 0
        self._sent_at: deque[float] = deque(maxlen=_BURST)
        self._news = self._told = -1  # The index's last news, and the last that was dealt with.
        with db.transaction():
            store.add_recipient(db, address.digest, sites())

    @property
    def due_at(self) -> float:
        """When to poll again, though there is no more news."""
        if self._delivery:
            return self._clock() + (self._pause if self._failures else 1)
        return self._tried_at + self._pause if self._told < self._news else math.inf

    def poll(self, news: int, gap: float) -> None:
        """Start a message, unless the last one left less than `gap` seconds ago."""
        self._news = news
        if self._delivery and not self._delivery.is_alive():
            if (failure := self.conclude(0)) is None:
                is_busy = len(self._sent_at) == _BURST
                is_busy = is_busy and self._clock() - self._sent_at[0] < _BURST_SECONDS
                self._pause = _BURST_SECONDS / _BURST if is_busy else gap
            elif self._failures == 1:
                self.report(failure, "It is tried again")
        if not 0 <= self._clock() - self._tried_at < self._pause - 0.001:
            self.begin()

    def await_delivery(self) -> None:
        """Wait once for the message under way, and hardly at all for a receiver that fails."""
        if (delivery := self._delivery) and not delivery.is_awaited:
            delivery.is_awaited = True
            delivery.join(0.1 if self._failures else 5)

    def begin(self) -> None:
        if self._delivery or self._told >= self._news:
            return
        sites = list(self._sites())
        if untold := store.untold(self._db, self._address.digest, sites):
            news, self._tried_at = max(alert.news for alert, _ in untold), self._clock()
            self._delivery = _Delivery(self._address, compose(untold), sites, news)
            self._delivery.start()
        else:
            self._told = self._news

    def conclude(self, seconds: float) -> str | None:
        """Wait for the message under way, and note that it was delivered or return why not."""
        delivery, self._delivery = self._delivery, None
        if delivery is None:
            return None
        delivery.join(max(seconds, 0))
        if failure := delivery.failure:
            self._pause = min(_FIRST_RETRY * 2 ** min(self._failures, 9), _LONGEST_RETRY)
            self._failures += 1
            return failure
        with self._db.transaction():
            store.mark_told(self._db, self._address.digest, delivery.sites, delivery.news)
        log.info("Sent a message to %s", self._address.name)
        self._sent_at.append(self._clock())
        self._told, self._failures = delivery.news, 0
        return None

    def report(self, failure: str, then: str) -> None:
        self._warn(f"A message to {self._address.name} failed: {failure}. {then}.")


def send_the_rest(recipients: Sequence[Recipient], seconds: float) -> None:
    """Deliver what is untold as a run ends, to all at once and within so many seconds."""
    deadline, failures = time.monotonic() + seconds, dict[Recipient, str | None]()
    for _ in range(2):  # A message that was under way may lack the last news.
        if _TOO_MANY in failures.values():
            time.sleep(1)
        turn = [x for x in recipients if failures.get(x) in (None, _TOO_MANY)]
        for recipient in turn:
            recipient.begin()
        failures |= {x: x.conclude(deadline - time.monotonic()) for x in turn}
    for recipient, failure in failures.items():
        if failure:
            recipient.report(failure, "The next run sends it")
