"""The addresses of the old version that outside links and search engines may know."""

from typing import NamedTuple

from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.versions import Version, stem
from freshmap.records import State, WhyNot
from freshmap.sitemaps.protocol import Move


class Address(NamedTuple):
    url: str
    page: Answer  # What it served, itself or through redirects.


def addresses_of(old: Version) -> list[Address]:
    """List each URL that led to a page or a document, by falling rank."""
    homes = [Move(old.published or old.root, old.root)]
    fetched = (x.url for x in old.answers.values() if x.state != State.SKIPPED)
    routes = ((url, old.follow(url, homes)) for url in fetched)
    # A temporary redirect, such as to a random page, promised nothing.
    ends = ((url, route.end) for url, route in routes if not route.temporary_hop)
    found = [Address(url, page) for url, page in ends if page and _is_worth_keeping(old, page)]
    # The spellings of one page are one page, which has the highest of their ranks.
    best: dict[object, Answer] = {}
    for _, page in sorted(found, key=lambda x: x.page.preference):
        first = best.setdefault(key := _identity(page), page)
        best[key] = first._replace(rank=max(first.rank, page.rank))
    found = [Address(url, best[_identity(page)]) for url, page in found]
    return sorted(found, key=lambda x: (-x.page.rank, x.url))


def _is_worth_keeping(old: Version, page: Answer) -> bool:
    """Media, error pages, views and APIs are not compared. Any line of a list is."""
    if page.db is None:
        return True
    has_content = page.digest is not None or page.fingerprint is not None
    is_served = page.state == State.OK and not page.is_not_found
    is_api = page.why_not == WhyNot.NOINDEX and "json" in (page.content_type or "")
    return is_served and has_content and not is_api and not old.is_view(page)


def _identity(page: Answer) -> object:
    """A query that changes nothing, such as `?ref=menu`, is one more spelling."""
    return stem(page.url.partition("?")[0]), page.fingerprint or page.digest or page.url
