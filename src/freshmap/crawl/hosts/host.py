"""Fetching from one origin: which request goes next, and which is retried.

A host knows neither the loop nor the pipeline. It appends what it learns to the shared `results`,
and answers a subrequest through that request's own callback.

A host that cannot be reached, or asks for a long pause, is set aside. Its URLs then stay in the
frontier as they were: trouble with a host says nothing about any one of them.
"""

import heapq
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from freshmap import urls
from freshmap.crawl.families.cutter import FamilyCutter
from freshmap.crawl.hosts.requests import Fetchable, RequestFactory, Subrequest
from freshmap.crawl.hosts.robots import RobotsPolicy, redirect_to_follow, why_unread
from freshmap.crawl.hosts.throttle import SLOW_DOWN, Throttle
from freshmap.crawl.sites.traps import EchoDetector
from freshmap.fetch import robots
from freshmap.fetch.answers import back_off, describe, is_transient, redirect_target, retry_delay
from freshmap.fetch.auth.secrets import masked_url
from freshmap.fetch.protocol import Callback, Fault, Fetcher, Request, Response, Wanted
from freshmap.index.frontier import QueuedHost
from freshmap.models import OUTSIDE, Queued, QueuedUrl, header
from freshmap.records import State
from freshmap.settings import Settings

log = logging.getLogger(__name__)

_REFUSALS_IN_A_ROW = 20
_PAUSE_WORTH_KEEPING = 10
_CERTIFICATE_SECONDS = 3600


class Fetched(NamedTuple):
    item: Queued
    response: Response  # The last, after any retries.


class Skipped(NamedTuple):
    item: Queued
    state: State
    reason: str


class RobotsRead(NamedTuple):
    origin: str
    rules: robots.Robots
    body: bytes


Result = Fetched | Skipped | RobotsRead


@dataclass
class Shared:
    """What all the hosts of a run have in common."""

    fetcher: Fetcher
    requests: RequestFactory
    traps: EchoDetector
    families: FamilyCutter
    clock: Callable[[], float]
    holds_leases: Callable[[], bool]
    budget: float  # How many more URLs may be fetched.
    is_paused: bool = False  # The pipeline is full, so no more URLs are to be begun.
    last_good_robots: Callable[["Host"], bytes | None] = lambda _: None
    results: list[Result] = field(default_factory=list)
    ready: set[int] = field(default_factory=set)  # Hosts that may have something to start.
    certificates: dict[str, tuple[float, float]] = field(default_factory=dict)  # Not yet stored.


@dataclass(order=True)
class _Attempt:
    not_before: float
    item: Fetchable = field(compare=False)
    tries: int = field(default=0, compare=False)
    has_cookie: bool = field(default=False, compare=False)


class Host:
    def __init__(self, queued: QueuedHost, shared: Shared) -> None:
        self.id, self.origin, self._shared = queued.id, queued.origin, shared
        self._requests, self._clock = shared.requests, shared.clock
        self.throttle = Throttle(urls.is_loopback(f"{self.origin}/"))
        self.throttle.paused_until = time.monotonic() + queued.not_before - self._clock()
        self.waiting: deque[Queued] = deque()
        self._retries: list[_Attempt] = []  # A heap. Subrequests wait here too.
        self._robots = RobotsPolicy()
        self.problem: str | None = None  # Why it was set aside.
        self.last_failure: Response | None = None  # If its last answer was a 5xx, or none.
        self.postponed: set[int] = set()
        self.has_served = self._is_folder = self._is_abandoned = self._is_paused = False
        self._throttled: set[str] = set()  # The URLs behind the latest run of 429s.
        self._certificate_read_at = -math.inf

    @property
    def not_before(self) -> float:
        """The end of a pause that it asked for. A Crawl-delay is read afresh by each run."""
        pause = self.throttle.paused_until - time.monotonic()
        return self._clock() + pause if pause > _PAUSE_WORTH_KEEPING else 0.0

    @property
    def gap(self) -> float:
        """The seconds for which another worker that takes it over must leave it alone."""
        pause = 0 if self.problem else self.throttle.paused_until - time.monotonic()
        return float(math.ceil(max(self.throttle.gap, self.throttle.crawl_delay, pause)))

    @property
    def has_failed(self) -> bool:
        return self.problem is not None and (self.throttle.outages > 0 or not self.has_served)

    @property
    def is_busy(self) -> bool:
        """Whether a request is under way, or waits for a retry."""
        return bool(self.throttle.active or self._retries)

    def drop_retries(self) -> list[Queued]:
        """Leave the URLs that wait for a retry to the frontier, and return them."""
        dropped, kept = [], []
        for attempt in self._retries:
            if isinstance(attempt.item, Subrequest) or _is_probe(attempt.item):
                kept.append(attempt)
            else:
                dropped.append(attempt.item)
        self._retries = sorted(kept)
        return dropped

    def add_subrequest(self, subrequest: Subrequest) -> None:
        """Make a request before those of waiting URLs, and under the same rules."""
        self._retry(_Attempt(time.monotonic(), subrequest))
        self._shared.ready.add(self.id)

    def probe(self, page: QueuedUrl) -> None:
        """Fetch a page before the waiting URLs, outside the budget, and just once."""
        self._retry(_Attempt(time.monotonic(), page._replace(is_probe=True)))
        self._shared.ready.add(self.id)

    def pause(self, is_paused: bool) -> None:
        """Begin no waiting URL while the host's health is in question."""
        if self._is_paused and not is_paused:
            self._shared.ready.add(self.id)
        self._is_paused = is_paused

    def expire_robots(self) -> None:
        self._robots.expire()

    def set_aside(self, problem: str) -> None:
        """Make no more requests in this run."""
        log.info("Setting %s aside, as %s", self.origin, problem)
        self.problem = problem
        self.waiting.clear()
        while self._retries:
            self._retry(self._retries.pop())  # Which drops it, and fails a subrequest.

    def abandon(self) -> None:
        """Stop for good. Answers that are still to come are of no use."""
        self._is_abandoned = True
        self.set_aside("another worker has taken it over")

    def serve(self, slots: int) -> float:
        """Start up to `slots` requests. Return the seconds after which more might start."""
        shared = self._shared
        while self.problem is None:
            now = time.monotonic()
            is_retry = bool(self._retries) and self._retries[0].not_before <= now
            if not is_retry and (shared.is_paused or self._is_paused or not self.waiting):
                return self._retries[0].not_before - now if self._retries else math.inf
            item = self._retries[0].item if is_retry else self.waiting[0]
            settings = self._requests.settings_for(item)
            needs_robots = self._robots.is_due(settings, self._clock())
            if not needs_robots and (self._drops if is_retry else self._skips)(settings):
                continue
            wait = self.throttle.wait(now, settings)
            if wait is None or slots <= 0 or self._robots.is_being_read:
                break
            if wait > max(settings.max_wait, settings.delay or 0):
                self.set_aside(f"it asks for a pause of {wait:,.0f} s (--max-wait)")
            elif wait > 0:
                return wait
            elif needs_robots:
                self._read_robots(item, f"{self.origin}/robots.txt", 0)
            elif is_retry:
                self._fetch(heapq.heappop(self._retries))
            elif shared.budget:
                if isinstance(item, QueuedUrl):
                    shared.budget -= 1
                    shared.families.note_sent(item)
                self._fetch(_Attempt(now, self.waiting.popleft()))
            else:
                self.waiting.clear()
            slots -= 1
        return math.inf

    def _skips(self, settings: Settings) -> bool:
        """Take out the next waiting URL, if it is not to be fetched."""
        item, shared = self.waiting[0], self._shared
        if rule := self._robots.refusal(settings, item.url[len(self.origin) :]):
            shared.results.append(Skipped(self.waiting.popleft(), State.BLOCKED, rule))
        elif isinstance(item, QueuedUrl) and (
            rule := shared.traps.reason_to_skip(item) or shared.families.reason_to_skip(item)
        ):
            shared.results.append(Skipped(self.waiting.popleft(), State.SKIPPED, rule))
        return rule is not None

    def _drops(self, settings: Settings) -> bool:
        """Take out the next retry, if it is forbidden, or a subrequest that is no longer wanted."""
        item = self._retries[0].item
        rule = self._robots.refusal(settings, item.url[len(self.origin) :])
        if not rule and not (isinstance(item, Subrequest) and not item.is_wanted):
            return False
        heapq.heappop(self._retries)
        if not isinstance(item, Subrequest):
            self._shared.results.append(Skipped(item, State.BLOCKED, rule or ""))
        elif item.is_wanted:
            item.done(Response())
        return True

    def _send(self, item: Fetchable, url: str, request: Request, done: Callback) -> None:
        was_sent, is_own = False, url.startswith(f"{self.origin}/")

        def on_send() -> bool:
            nonlocal was_sent
            if self._is_abandoned or not self._shared.holds_leases():
                return False
            self._shared.ready.add(self.id)
            self.throttle.sent(time.monotonic(), is_first_try=not was_sent)
            was_sent = True
            return True

        def on_end(response: Response) -> None:
            self.throttle.ended(was_sent=was_sent)
            self._shared.ready.add(self.id)
            if response.status is not None and is_own:
                self._requests.note_answer(item, response)
            if response.certificate:
                self._shared.certificates[self.origin] = response.certificate
            elif request.reads_certificate and response.status is None:
                self._certificate_read_at = -math.inf
            done(response)

        if is_own and not self.throttle.has_answered:  # It may be served from elsewhere.
            self.throttle.is_local = request.folder is not None or urls.is_loopback(request.url)
        self._is_folder = request.folder is not None
        if is_own and item.site != OUTSIDE and request.url == url and not request.is_insecure:
            request.reads_certificate = self._wants_certificate()
        request.on_send = on_send
        self.throttle.started()
        self._shared.fetcher.start(request, on_end)

    def _wants_certificate(self) -> bool:
        """Tell whether to read the certificate: with the first request, and then once an hour."""
        is_fresh = abs(self._clock() - self._certificate_read_at) < _CERTIFICATE_SECONDS
        if not is_fresh:
            self._certificate_read_at = self._clock()
        return not is_fresh and self.origin.startswith("https:")

    def _fetch(self, attempt: _Attempt) -> None:
        if isinstance(item := attempt.item, Subrequest):
            item.is_sent = True
        request = self._requests.request_for(item)
        self._send(item, item.url, request, partial(self._on_response, attempt))

    def _on_response(self, attempt: _Attempt, response: Response) -> None:
        if self._is_abandoned:
            self._retry(attempt)
            return
        item, now = attempt.item, time.monotonic()
        settings = self._requests.settings_for(item)
        is_post = isinstance(item, Subrequest) and item.request.body is not None  # Not repeatable.
        retries = settings.retries
        self._adjust_throttle(response, min(attempt.tries, retries))
        self._throttled = (self._throttled | {item.url}) if response.status == 429 else set()
        # A spell of 429s to every URL is no one URL's fault, so each gets more tries.
        tries = retries * 3 if len(self._throttled) > 1 else retries
        tries = 0 if _is_probe(item) and response.status != 429 else tries
        pause = self.throttle.paused_until - now
        is_turned_away = response.status in SLOW_DOWN and pause > settings.max_wait
        if response.fault is Fault.UNREACHABLE:
            self._retry(replace(attempt, not_before=now))
            if self.throttle.outages > (2 * retries if self.throttle.has_answered else retries):
                self.set_aside(f"it cannot be reached: {response.error}")
        elif is_turned_away and self._postpones(item):
            self._retry(attempt)
        elif is_transient(response) and attempt.tries < tries and not (is_turned_away or is_post):
            log.info("Retrying %s: %s", masked_url(item.url), describe(response))
            resume = now + back_off(min(attempt.tries, retries))
            self._retry(_Attempt(resume, item, attempt.tries + 1))
        elif not attempt.has_cookie and _wants_cookie_back(item.url, response):
            self._retry(replace(attempt, has_cookie=True))
        elif isinstance(item, Subrequest):
            item.done(response)
        else:
            self.has_served |= response.status is not None and response.status < 400
            self._shared.results.append(Fetched(item, response))
            self._robots.note_fetch(settings, self._clock())
        if self.throttle.refusals >= _REFUSALS_IN_A_ROW:
            self.set_aside(f"it keeps answering {describe(response)}")

    def _postpones(self, item: Fetchable) -> bool:
        """Leave a URL to a later run, which asks for it last and takes its answer as final."""
        if isinstance(item, QueuedUrl) and not item.is_probe:
            self.postponed.add(item.id)
            return not item.was_postponed
        return not isinstance(item, Subrequest)

    def _retry(self, attempt: _Attempt) -> None:
        if isinstance(item := attempt.item, Subrequest):
            item.is_sent = False
        if self.problem is None:
            heapq.heappush(self._retries, attempt)
        elif isinstance(item, Subrequest):
            item.done(Response(fault=Fault.UNREACHABLE, error=self.problem))

    def _adjust_throttle(self, response: Response, tries: int) -> None:
        now, throttle = time.monotonic(), self.throttle
        is_down = response.fault is not Fault.FORBIDDEN and (response.status or 500) >= 500
        self.last_failure = response if is_down else None
        if response.fault is Fault.UNREACHABLE:
            throttle.unreachable(now)
        elif response.status in SLOW_DOWN:
            asked = retry_delay(response, self._clock())
            log.info("Slowing down on %s: %s", self.origin, describe(response))
            throttle.refused(now, back_off(tries) if asked is None else asked)
        else:
            throttle.answered(response.seconds if response.status is None else response.latency)

    def _read_robots(self, item: Fetchable, url: str, hops: int) -> None:
        self._robots.is_being_read = True
        request = self._requests.request_beside(item, url, Wanted.ANYTHING)
        request.max_bytes = robots.MAX_BYTES
        self._send(item, url, request, partial(self._on_robots, item, url, hops))

    def _on_robots(self, item: Fetchable, url: str, hops: int, response: Response) -> None:
        if self._is_abandoned:
            return
        policy, settings = self._robots, self._requests.settings_for(item)
        policy.is_being_read = False
        self._adjust_throttle(response, policy.tries)
        if target := redirect_to_follow(url, response, hops, settings):
            self._read_robots(item, target, hops + 1)
        elif policy.take(response, self._clock()):
            self.throttle.crawl_delay = 0 if self._is_folder else policy.rules.delay
            self._shared.results.append(RobotsRead(self.origin, policy.rules, policy.body))
        elif policy.may_retry(response, settings):
            self.throttle.pause(time.monotonic() + back_off(policy.tries))
            policy.tries += 1
        elif response.status and (kept := self._shared.last_good_robots(self)) is not None:
            self._on_robots(item, url, hops, Response(200, body=kept))
        else:
            self.set_aside(why_unread(response))


def _is_probe(item: Fetchable) -> bool:
    return isinstance(item, QueuedUrl) and item.is_probe


def _wants_cookie_back(url: str, response: Response) -> bool:
    is_to_itself = redirect_target(url, response) == url
    return is_to_itself and header(response.headers, "set-cookie") is not None
