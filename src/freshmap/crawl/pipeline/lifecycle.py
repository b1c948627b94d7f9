"""What an answer means for a URL. All of it is pure.

| Answer                           | A URL that was `ok`            | Any other  |
| -------------------------------- | ------------------------------ | ---------- |
| 2xx, or 304 to a revalidation    | ok                             | ok         |
| 3xx with a valid Location        | redirect                       | redirect   |
| 404 or 410                       | broken                         | broken     |
| over --max-bytes                 | ok, with its old body          | skipped    |
| 2xx with an empty body           | ok, with its old body, once    | ok         |
| 2xx that fails to render         | ok, with its old body          | ok         |
| any other failure, after retries | ok until 3 visits in 24 h fail | broken     |

An outside URL is `broken` on 404 or 410, or once it has failed for --external-grace. Until then,
and whenever its server only turns robots away, it is `skipped`: it could not be checked.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from freshmap.crawl.sites.aliases import public_url
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.visits import EMPTIED, Content, UrlStatus, Visit
from freshmap.fetch.answers import describe, redirect_target
from freshmap.fetch.protocol import Fault, Response, is_document, media_type
from freshmap.models import OUTSIDE, Headers, QueuedUrl, Role, header
from freshmap.parse.actions.addresses import missing_page
from freshmap.parse.facts import header_facts
from freshmap.parse.links.kinds import stylesheet_links
from freshmap.parse.page import Parsed, input_digest, parsed_headers
from freshmap.records import State
from freshmap.settings import Settings

GRACE_VISITS = 3
GRACE_SECONDS = 24 * 3600
# A 304 says nothing new in these, or speaks of itself alone.
_NOT_UPDATED = {"age", "connection", "date", "expires", "keep-alive", "set-cookie"}
_NOT_UPDATED |= {"content-encoding", "content-length", "content-type", "transfer-encoding"}
_GONE = (404, 410)
_TURNED_AWAY = (401, 402, 403, 405, 406, 407, 412, 418, 429, 451, 999)


class Flaw(NamedTuple):
    """What went wrong in rendering a page."""

    cause: str
    is_partial: bool  # Whether it gave a DOM all the same.


def without_file_body(response: Response) -> Response:
    """Keep only the digest of a document's bytes. One that is too large is still there."""
    if response.body is None or not is_document(
        media_type(header(response.headers, "content-type"))
    ):
        return response
    digest = None if response.fault else xxh3_64_intdigest(response.body) >> 1
    return replace(response, body=None, fault=None, error=None, file_digest=digest)


def conclude(
    queued: QueuedUrl, response: Response, site: Site, now: float, flaw: Flaw | None = None
) -> Visit:
    status, seconds = response.status, round(response.seconds, 4)
    if response.fault is Fault.TOO_LARGE and queued.role < Role.PAGE:
        response = replace(response, fault=None)  # A stylesheet is still there.
    if response.fault is None and status and status // 100 == 2:
        if page := missing_page(queued.url):  # It offers to create the page, whose answer tells.
            return Visit(queued, UrlStatus(State.REDIRECT, status), now, seconds, redirect_to=page)
        if _is_suddenly_empty(queued, response):
            return Visit(queued, UrlStatus(State.OK, status, EMPTIED), now, seconds)
        error = None if flaw is None else f"not rendered in full: {flaw.cause}"
        if flaw and error != queued.error and (kept := _keep_stored(queued, response, flaw, now)):
            return Visit(queued, kept, now, seconds)
        content = _content(queued, response, site)
        return Visit(queued, UrlStatus(State.OK, status, error), now, seconds, content=content)
    if status == 304 and (queued.etag or queued.last_modified):
        return Visit(
            queued,
            UrlStatus(State.OK, queued.stored_status),
            now,
            seconds,
            not_modified=response.headers,
        )
    if target := redirect_target(queued.url, response):
        target = public_url(target, site.settings)
        return Visit(queued, UrlStatus(State.REDIRECT, status), now, seconds, redirect_to=target)
    if queued.site == OUTSIDE and status not in _GONE:
        may_be_dead = status not in _TURNED_AWAY and response.fault is not Fault.FORBIDDEN
        why = describe(response)
        url_status = unchecked(queued, status, why, site.settings, now, may_be_dead=may_be_dead)
        return Visit(queued, url_status, now, seconds)
    return Visit(queued, _failure(queued, response, now), now, seconds)


def revalidate(visit: Visit, stored: Headers, site: Site, body: Callable[[], bytes]) -> None:
    """Update a stored response with the headers of its 304, as a cache would (RFC 9111)."""
    fresh = [field for field in visit.not_modified or () if field[0] not in _NOT_UPDATED]
    if set(fresh) <= set(stored):
        return
    names, queued = {name for name, _ in fresh}, visit.queued
    headers = [*(field for field in stored if field[0] not in names), *fresh]
    kind = media_type(header(headers, "content-type"))
    if sorted(parsed_headers(headers)) == sorted(parsed_headers(stored)) or kind == "text/css":
        kind = kind or (None if queued.digest is None else "text/html")
        visit.content = Content(headers, kind, queued.size, queued.digest, None, is_stored=True)
    else:
        response = Response(headers=headers, body=None if queued.digest is None else body())
        visit.content = _content(queued, response, site)


def unchecked(
    queued: QueuedUrl,
    status: int | None,
    why: str,
    settings: Settings,
    now: float,
    *,
    may_be_dead: bool,
) -> UrlStatus:
    since = (now if queued.failing_since is None else queued.failing_since) if may_be_dead else None
    if since is not None and now - since >= settings.external_grace:
        return UrlStatus(State.BROKEN, status, why, None, queued.failures + 1, since)
    return UrlStatus(
        State.SKIPPED, status, None, f"could not check: {why}", queued.failures + 1, since
    )


def _keep_stored(queued: QueuedUrl, response: Response, flaw: Flaw, now: float) -> UrlStatus | None:
    """A stored page outranks a flawed rendering, unless that gave a DOM and the flaw lasts."""
    failure = _failure(queued, response, now)
    if queued.digest is None or (flaw.is_partial and failure.state is State.BROKEN):
        return None
    error = f"not rendered, so the stored page is kept: {flaw.cause}"
    return failure._replace(state=State.OK, error=error)


def _is_suddenly_empty(queued: QueuedUrl, response: Response) -> bool:
    """Servers do this in the middle of a deploy. It is believed only when it happens twice."""
    is_empty = response.status == 204 or (response.body is not None and not response.body.strip())
    is_typeless = response.body is None and header(response.headers, "content-length") == "0"
    had_page = queued.digest is not None and (queued.size or 0) > 2
    return (is_empty or is_typeless) and had_page and queued.error != EMPTIED


def _failure(queued: QueuedUrl, response: Response, now: float) -> UrlStatus:
    status, was_ok = response.status, queued.state == State.OK
    if response.fault is Fault.TOO_LARGE:
        if was_ok:
            return UrlStatus(State.OK, status, response.error)
        return UrlStatus(State.SKIPPED, status, reason=response.error)
    failures = queued.failures + 1
    since = now if queued.failing_since is None else queued.failing_since
    is_lasting = status in _GONE or (failures >= GRACE_VISITS and now - since >= GRACE_SECONDS)
    state = State.OK if was_ok and not is_lasting else State.BROKEN
    return UrlStatus(state, status, describe(response), None, failures, since)


def _content(queued: QueuedUrl, response: Response, site: Site) -> Content:
    headers, body = response.headers, response.body
    declared = media_type(header(headers, "content-type"))
    if body is None or declared == "text/css":
        length = header(headers, "content-length") or ""
        size = int(length) if length.isdecimal() and len(length) < 19 else None
        links = stylesheet_links(queued.url, body or b"", site.settings.max_links)
        facts = header_facts(queued.url, headers, site.settings.judge_as)
        parsed = Parsed(facts._replace(file_digest=response.file_digest), links)
        return Content(headers, declared, size, None, None, parsed)
    digest = input_digest(headers, body)
    kind = declared or "text/html"
    return Content(headers, kind, len(body), digest, body, is_stored=digest == queued.digest)
