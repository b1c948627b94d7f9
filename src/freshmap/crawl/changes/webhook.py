"""Delivering the change feed to a webhook: in order, at least once, across restarts.

A change is posted until it gets a 2xx, and only then does the cursor in the index move past it.
This runs on a thread of its own, so a slow receiver never holds up the crawl.
"""

import hashlib
import json
import math
import re
import time
from collections.abc import Callable
from contextlib import closing
from threading import Event, Thread
from typing import Self

from freshmap import urls
from freshmap.errors import FreshmapError, UsageError
from freshmap.fetch.answers import back_off, describe, retry_delay
from freshmap.fetch.auth.credentials import Credentials
from freshmap.fetch.http import HttpFetcher
from freshmap.fetch.protocol import Request, Response, Wanted
from freshmap.index import counters, feed
from freshmap.index.engine.connect import connected
from freshmap.index.engine.database import Database, Location
from freshmap.records import Change, timestamp
from freshmap.settings import Settings

_PARTING_SECONDS = 5  # What is not delivered by then waits for the next watch.
_LONGEST_PAUSE = 3600
_PACE, _SLOWEST_PACE = 1.0, 60.0  # Seconds between posts, once a receiver has answered 429.
_REFUSED_BODY = (400, 415, 422)
_REFUSING = re.compile(
    r"https://(?:(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/(?![^?]*/slack\b)"
    r"|[^/]*(?:webhook|outlook)\.office(?:365)?\.com/)"
)
_WORKFLOW = re.compile(r"\.(?:logic\.azure\.(?:com|us)|api\.powerplatform\.com)$")
_USE_NOTIFY = "For a chat, give the address to --notify"


def checked_webhook(
    typed: str | None, after: int | None, warn: Callable[[str], None]
) -> str | None:
    """Refuse an address that cannot take the feed. No message repeats it: it may be a secret."""
    if after is not None and (typed is None or after < 0):
        raise UsageError("--webhook-after takes a change's id, or 0, and goes with --webhook.")
    if typed is None:
        return None
    try:
        address = urls.from_argument(typed)
    except UsageError:
        raise UsageError(
            f"The webhook is not a valid http:// or https:// URL. {_USE_NOTIFY}."
        ) from None
    if _REFUSING.match(url := urls.identity(address)):
        raise UsageError(f"Discord and Teams do not take the JSON of --webhook. {_USE_NOTIFY}.")
    if _WORKFLOW.search(urls.hostname(url)):  # A flow of the user's own may well read the feed.
        warn(f"A Teams workflow accepts the JSON of --webhook, and then drops it. {_USE_NOTIFY}.")
    return address


class Webhook:
    def __init__(
        self, index: Location, typed_url: str, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._index, self._settings, self._warn = index, settings, warn
        self._url = urls.identity(typed_url)
        self._credential = Credentials([typed_url], ()).for_origin(urls.origin(self._url))
        # Such a URL is often its own password, so it is neither stored nor printed.
        self._consumer = f"webhook {hashlib.sha256(self._url.encode()).hexdigest()}"
        self._news, self._parting = Event(), Event()
        self._deadline = math.inf
        self._thread = Thread(target=self._run, daemon=True)
        self._gap, self._next_at = 0.0, 0.0  # Between posts, and when the next may leave.

    def place(self, db: Database, now: int, after: int | None) -> None:
        """Start a new webhook at the change `now`, or any `after` the one that is asked for.

        A service is restarted with the same flags, so the same `after` counts only once.
        """
        asked = f"{self._consumer} after"
        with db.transaction():
            if after is not None and counters.read(db, asked) != min(after, 2**62) + 1:
                counters.write(db, asked, min(after, 2**62) + 1)
                feed.move_cursor(db, self._consumer, min(after, now))
            elif not db.value("SELECT 1 FROM counter WHERE name = ?", (self._consumer,)):
                feed.move_cursor(db, self._consumer, now)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._deadline = time.monotonic() + _PARTING_SECONDS
        self._parting.set()
        self.wake()
        self._thread.join()

    def wake(self) -> None:
        self._news.set()

    def _run(self) -> None:
        failures = 0
        while True:
            is_last = self._parting.is_set()
            self._news.clear()
            try:
                with connected(self._index, "write") as db, closing(HttpFetcher()) as fetcher:
                    delivered, refusal = self._deliver(db, fetcher)
            except FreshmapError as error:
                delivered, refusal = 0, Response(error=str(error))
            failures = 0 if refusal is None else 1 if delivered else failures + 1
            if refusal and (failures == 1 or is_last):
                then = "The next watch delivers the rest" if is_last else "It is tried again"
                hint = f" {_USE_NOTIFY}." if refusal.status in _REFUSED_BODY else ""
                self._warn(f"The webhook failed ({describe(refusal)}). {then}.{hint}")
            if is_last:
                return
            if refusal is None:
                self._news.wait()
            else:
                asked = retry_delay(refusal, time.time())
                self._parting.wait(min(asked or back_off(min(failures - 1, 9)), _LONGEST_PAUSE))

    def _deliver(self, db: Database, fetcher: HttpFetcher) -> tuple[int, Response | None]:
        """Return how many changes were delivered, and the answer that stopped the rest."""
        delivered = 0
        for change in feed.changes(db, feed.cursor(db, self._consumer), (), None, None):
            response = self._post_in_turn(fetcher, change)
            if (response.status or 0) // 100 != 2:
                return delivered, response
            feed.move_cursor(db, self._consumer, change.id)
            delivered += 1
        self._gap = min(self._gap, _PACE)  # A bad spell does not slow the next burst.
        return delivered, None

    def _post_in_turn(self, fetcher: HttpFetcher, change: Change) -> Response:
        """Post at the receiver's pace. A 429 is no failure: it sets that pace."""
        while True:
            self._parting.wait(max(self._next_at - time.monotonic(), 0))
            if self._next_at >= self._deadline:
                return Response(error="it takes posts too slowly for the time that was left")
            time.sleep(max(self._next_at - time.monotonic(), 0))
            response = self._post(fetcher, change)
            if response.status != 429 or self._gap >= _SLOWEST_PACE:
                self._next_at = time.monotonic() + self._gap
                return response
            asked = min(retry_delay(response, time.time()) or 0, _LONGEST_PAUSE)
            self._gap = min(self._gap * 1.5 or min(asked or _PACE, _PACE), _SLOWEST_PACE)
            self._next_at = time.monotonic() + max(asked, self._gap)

    def _post(self, fetcher: HttpFetcher, change: Change) -> Response:
        settings, answers = self._settings, list[Response]()
        headers = ("Content-Type: application/json", "Accept: */*")
        request = Request.under(settings, self._url, Wanted.NOTHING, headers, self._credential)
        request.body = _payload(change)
        fetcher.start(request, answers.append)
        while not answers and time.monotonic() < self._deadline:
            fetcher.advance(0.1)
        return answers[0] if answers else Response(error="no time was left")


def _payload(change: Change) -> bytes:
    at = timestamp(change.at)
    text = f"{change.kind}: {change.url}" + (f" to {change.to}" if change.to else "")
    fields: dict[str, object]
    fields = {"id": change.id, "url": change.url, "at": at, "kind": change.kind, "to": change.to}
    if change.details:
        fields["details"] = change.details
        text += f" ({', '.join(change.details)})"
    # In a chat's markup, these make mentions and links.
    text = text.translate({ord(mark): f"%{ord(mark):X}" for mark in "<>@"})
    return json.dumps({**fields, "text": text}).encode()
