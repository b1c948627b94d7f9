"""What an origin's robots.txt allows, and what each answer to a request for it means.

A 4xx other than 429 allows all. Any other failure allows nothing for now (RFC 9309).
"""

import math
import re

from freshmap import urls
from freshmap.fetch.answers import describe, redirect_target, whole_lines
from freshmap.fetch.protocol import Fault, Response
from freshmap.fetch.robots import Robots
from freshmap.parse.actions.addresses import command_in
from freshmap.settings import Settings

_LIFETIME = 24 * 3600
_MOST_REDIRECTS = 10
_SAYS_ANYTHING = re.compile(rb"(?i)(?:^|[\r\n])[^\w\r\n<]*(?:user.?agent|site.?map)")


class RobotsPolicy:
    def __init__(self) -> None:
        self.rules = Robots()
        self.body = b""
        self.is_being_read = False
        self.tries = 0  # That have failed in a row.
        self._read_at = -math.inf

    def is_due(self, settings: Settings, now: float) -> bool:
        return not settings.ignore_robots and now >= self._read_at + _LIFETIME

    def expire(self) -> None:
        self._read_at = -math.inf

    def note_fetch(self, settings: Settings, now: float) -> None:
        """Where pages are fetched more often than `watch` checks a site, so are its rules.

        They expire only after a use, so that a long Crawl-delay still lets pages through.
        """
        longest = settings.max_ttl or math.inf
        if longest < settings.check_every and now >= self._read_at + longest:
            self.expire()

    def refusal(self, settings: Settings, path_and_query: str) -> str | None:
        return None if settings.ignore_robots else self.rules.refusal(path_and_query)

    def take(self, response: Response, now: float) -> bool:
        """Make an answer the rules in force. Return False if it is a failure."""
        if response.status is None or response.status >= 500 or response.status == 429:
            return False
        body = whole_lines(response.body or b"", response.fault is Fault.TOO_LARGE)
        self.body = body if _SAYS_ANYTHING.search(body) else b""  # Not if it is an error page.
        self.rules, self.tries, self._read_at = Robots(body), 0, now
        return True

    def may_retry(self, failure: Response, settings: Settings) -> bool:
        is_lasting = failure.fault in (Fault.INSECURE, Fault.FORBIDDEN)
        return not is_lasting and self.tries < settings.retries


def redirect_to_follow(url: str, response: Response, hops: int, settings: Settings) -> str | None:
    target = redirect_target(url, response)
    if not target or not urls.is_web(target) or hops >= _MOST_REDIRECTS:
        return None
    return target if settings.allow_actions or not command_in(target, is_signed_in=True) else None


def why_unread(response: Response) -> str:
    failure = describe(response)
    match response.fault:
        case Fault.UNREACHABLE:
            return f"it cannot be reached: {failure}. Check the address, and that the server is up"
        case Fault.INSECURE:
            return f"{failure}. To trust a private CA, name its file with --ca-file"
        case Fault.FORBIDDEN:
            return failure
    return (
        f"its robots.txt failed ({failure}), which forbids crawling for now."
        " If the site is yours, --ignore-robots goes ahead"
    )
