"""Checks for broken, redirected, blocked and insecure links."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache

from freshmap import urls
from freshmap.audit.check import Fault, check, link_fault
from freshmap.audit.checks.misplaced import meant_within_base
from freshmap.audit.queries import links as link_queries
from freshmap.audit.queries.links import Link
from freshmap.audit.routes import Route, Trouble
from freshmap.audit.subject import Subject
from freshmap.audit.suggest import with_scheme
from freshmap.models import Role
from freshmap.parse.links.kinds import relation
from freshmap.records import Severity, State, moment_at, timestamp

_QUOTED = 200
_WHAT_VARIES = re.compile(r"=[^&]*|/[^/?]*\Z")  # Between the addresses of one kind of view.
_IMAGE_KINDS = ("image", "img", "input", "meta", "source", "video")


def _role(link: Link) -> int:
    return relation(link.kind, link.rel, False)[1]


def _is_asset(link: Link) -> bool:
    return _role(link) == Role.ASSET


def _is_checked(link: Link) -> bool:
    """Skip hints such as preconnect, and canonicals, which have their own checks."""
    is_canonical = link.kind == "link" and "canonical" in link.rel.split()
    return _role(link) != Role.MENTION and not is_canonical


def _links_with(subject: Subject, trouble: Trouble) -> Iterator[tuple[Link, Route]]:
    """Yield each link whose target has this trouble, with the route that it takes."""
    routes = {start: route for start, route in subject.routes.items() if route.trouble is trouble}
    for link in link_queries.links_to(subject.db, subject.site, routes):
        if _is_checked(link):
            yield link, routes[link.target or 0]


def _advice(link: Link, url: str, message: str, status: int | None = None) -> Fault:
    """Return a fault of a link that works. A tab that differs on each page is one mistake."""
    fault = link_fault(link, url, message, status)
    return fault._replace(pattern=link.text) if link.region == "template" else fault


def _unlinked_routes(
    subject: Subject, trouble: Trouble, starts: Collection[str] = ()
) -> Iterator[Route]:
    """Yield the routes with this trouble from listed URLs and `starts` that nothing links to."""
    listed = link_queries.from_lists(subject.db, subject.site)
    for start, route in subject.routes.items():
        if (start in listed or route.start.url in starts) and route.trouble is trouble:
            links = link_queries.links_to(subject.db, subject.site, {start})
            if not any(map(_is_checked, links)):
                yield route


def _unlinked(route: Route, message: str, status: int | None) -> Fault:
    return Fault(route.start.url, message, cause=route.start.url, status=status)


def _failure(route: Route) -> str:
    via = f"It redirects to {route.end.url}, which" if route.redirects else "It"
    return f"{via} fails: {route.end.problem}."


def _broken(subject: Subject, *, assets: bool) -> Iterator[Fault]:
    suggest = cache(subject.suggest)

    def found() -> Iterator[tuple[Link, Route]]:
        return (x for x in _links_with(subject, Trouble.BROKEN) if _is_asset(x[0]) == assets)

    originals = Counter(link.target for link, _ in found() if not subject.is_repeated(link))
    for link, route in found():
        url, is_repeated = route.start.url, subject.is_repeated(link)
        if (is_repeated and originals[link.target]) or meant_within_base(subject, link, url):
            continue
        message = _failure(route)
        if route.end.status in (404, 410) and route.start.site is not None:
            meant = with_scheme(link.href) or (not is_repeated and suggest(url))
            if meant and meant != link.source:  # A tab's address often ends as its page's does.
                message += f" Did you mean {meant}?"
        fault = link_fault(link, url, message, route.end.status)
        if is_repeated:
            fault = fault._replace(pattern=_WHAT_VARIES.sub("", url), is_generated=True)
        elif link.region == "template" and originals[link.target] == 1:
            fault = fault._replace(pattern=link.text)  # A tab that differs on each page.
        yield fault
    for link in link_queries.invalid_links(subject.db, subject.site):
        if _is_checked(link) and _is_asset(link) == assets:
            href = link.href[:_QUOTED]
            yield link_fault(link, None, f'"{href}" is not a valid address.')._replace(cause=href)


@check(
    "broken-link",
    Severity.ERROR,
    "A link is broken",
    "Correct the link or remove it, or restore its target.",
)
def broken_link(subject: Subject) -> Iterator[Fault]:
    subject.note_unchecked_links()
    yield from _broken(subject, assets=False)
    for route in _unlinked_routes(subject, Trouble.BROKEN, subject.record.all_starts):
        yield _unlinked(route, _failure(route), route.end.status)


@check(
    "broken-asset",
    Severity.ERROR,
    "An image, script, style or other asset is broken",
    "Correct the address or remove it, or restore the file.",
)
def broken_asset(subject: Subject) -> Iterator[Fault]:
    yield from _broken(subject, assets=True)
    for link in link_queries.links_to(
        subject.db, subject.site, link_queries.html_assets(subject.db)
    ):
        if link.kind in _IMAGE_KINDS and _is_asset(link):
            target = link_queries.target(subject.db, link.target or 0)
            yield link_fault(link, target.url, "It answers with an HTML page.", target.status)


@check(
    "redirect-loop",
    Severity.ERROR,
    "Redirects never end",
    "Correct the redirect rules, so that one of these URLs answers with a page.",
)
def redirect_loop(subject: Subject) -> Iterator[Fault]:
    for link, route in _links_with(subject, Trouble.LOOP):
        yield link_fault(link, route.start.url, f"It never arrives: {route}", route.start.status)
    for route in _unlinked_routes(subject, Trouble.LOOP, subject.record.all_starts):
        yield _unlinked(route, f"It never arrives: {route}", route.start.status)


@check(
    "redirect-chain",
    Severity.WARNING,
    "A link passes through several redirects",
    "Link to the last URL, and make the first redirect lead straight to it.",
)
def redirect_chain(subject: Subject) -> Iterator[Fault]:
    def message(route: Route) -> str:
        return f"It takes {len(route.redirects)} redirects: {route}"

    for link, route in _links_with(subject, Trouble.CHAIN):
        if subject.is_judged(link.page):
            yield _advice(link, route.start.url, message(route), route.start.status)
    for route in _unlinked_routes(subject, Trouble.CHAIN):
        yield _unlinked(route, message(route), route.start.status)


@check(
    "redirected-link",
    Severity.NOTICE,
    "A link leads to a redirect",
    "Link to the URL that it leads to.",
)
def redirected_link(subject: Subject) -> Iterator[Fault]:
    for link, route in _links_with(subject, Trouble.REDIRECT):
        if subject.is_judged(link.page):
            status = route.redirects[0].status
            yield _advice(link, route.start.url, f"It redirects to {route.end.url}", status)
    for route in _unlinked_routes(subject, Trouble.REDIRECT):
        yield _unlinked(route, f"It redirects to {route.end.url}", route.redirects[0].status)


@check(
    "failing-url",
    Severity.WARNING,
    "A URL that used to work is failing",
    "Look in the server's log: if it goes on failing, the links to it will count as broken.",
)
def failing_url(subject: Subject) -> Iterator[Fault]:
    for start in (route.start for route in subject.routes.values()):
        if start.site == subject.site and start.state == State.OK and start.failing_since:
            since = timestamp(moment_at(start.failing_since))
            message = f"It has failed since {since}: {start.problem}."
            yield Fault(start.url, message, start.url, status=start.status)


@check(
    "unverified-link",
    Severity.NOTICE,
    "An outside link could not be checked",
    "Try it in a browser: its server may only be down for a while, or turn robots away.",
)
def unverified_link(subject: Subject) -> Iterator[Fault]:
    for link, route in _links_with(subject, Trouble.UNVERIFIED):
        why = route.end.problem.removeprefix("could not check").lstrip(":, ")
        if route.end.state == State.BLOCKED:
            why = f"it is blocked by {why}"
        message = f"It could not be checked: {why or 'its redirects do not end'}."
        yield link_fault(link, route.start.url, message, route.end.status)


@check(
    "blocked-link",
    Severity.NOTICE,
    "A link leads to a URL that robots.txt blocks",
    'Allow it in robots.txt if it should be found, or else mark the link rel="nofollow".',
)
def blocked_link(subject: Subject) -> Iterator[Fault]:
    for link, route in _links_with(subject, Trouble.BLOCKED):
        if _role(link) == Role.VOTE and link.page in subject.indexable:
            yield _advice(link, route.start.url, f"It is blocked by {route.end.ban}.")


@check(
    "blocked-asset",
    Severity.WARNING,
    "robots.txt blocks an asset of a page",
    "Allow it in robots.txt, so that search engines see the page as readers do.",
)
def blocked_asset(subject: Subject) -> Iterator[Fault]:
    for link, route in _links_with(subject, Trouble.BLOCKED):
        if _is_asset(link) and (link.kind == "css" or link.page in subject.indexable):
            yield link_fault(link, route.start.url, f"It is blocked by {route.end.ban}.")


def _needs_https(subject: Subject) -> str | None:
    return None if subject.name.startswith("https:") else "it is not served over https"


@check(
    "mixed-content",
    Severity.WARNING,
    "An https page loads something over http",
    "Load it over https: browsers block it, or try https themselves.",
    _needs_https,
)
def mixed_content(subject: Subject) -> Iterator[Fault]:
    insecure = link_queries.insecure(subject.db)
    for link in link_queries.links_to(subject.db, subject.site, insecure):
        url = insecure[link.target or 0]
        is_loaded = link.kind in ("frame", "iframe") or (_is_asset(link) and link.kind != "meta")
        # Browsers trust their own machine.
        if is_loaded and link.source.startswith("https:") and not urls.is_loopback(url):
            yield link_fault(link, url, "It is loaded over plain http.")
