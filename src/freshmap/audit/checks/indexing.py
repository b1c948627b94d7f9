"""Checks of the signals to search engines: bans, noindex, canonicals, hreflang and soft 404s."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from freshmap import urls
from freshmap.audit.check import Fault, check, flaw_faults, needs_indexable, needs_links, page_fault
from freshmap.audit.queries import links
from freshmap.audit.queries import pages as page_queries
from freshmap.audit.queries.pages import Barred, Page
from freshmap.audit.routes import Trouble
from freshmap.audit.subject import Subject
from freshmap.index import listings
from freshmap.parse.not_found import is_error_page, says_not_found
from freshmap.parse.scan.flaws import Kind
from freshmap.records import Severity, WhyNot
from freshmap.sitemaps.write import queries

_DEAD = (Trouble.BROKEN, Trouble.LOOP)
# Rules for what sites rightly keep from search engines.
_SENSIBLE_BAN = re.compile(
    r"/[^ ]*(?:admin|account|auth\b|basket|cart\b|cgi-bin|checkout|draft|internal|log-?in|preview"
    r"|print\b|private|search|sign-?(?:in|up)|staging|\bte?mp\b)",
    re.IGNORECASE,
)


def _canonical_fault(subject: Subject, page: Page, message: str, cause: str) -> Fault:
    fault = page_fault(page, message, cause)
    link = links.canonical_link(subject.db, page.id)  # None if it is in a header.
    return fault._replace(line=link.line, element=link.element) if link else fault


def _canonicals(subject: Subject) -> Iterator[tuple[Page, str, int | None]]:
    """Yield the pages that name another as canonical, with its URL and its id in this crawl."""
    for page in subject.pages():
        if page.canonical and not subject.is_canonical(page.url, page.canonical):
            yield (
                page,
                page.canonical,
                listings.id_of(subject.db, subject.crawled_url(page.canonical)),
            )


@check(
    "blocked-page",
    Severity.ERROR,
    "robots.txt bars the search engine from pages that should be found",
    "Remove the rule from robots.txt, or narrow it, before the site is public.",
)
def blocked_page(subject: Subject) -> Iterator[Fault]:
    by_rule: dict[str, list[Barred]] = defaultdict(list)
    for page in page_queries.barred(subject.db, subject.site):
        by_rule[page.rule].append(page)
    for rule, pages in by_rule.items():
        if wanted := [page for page in pages if _is_wanted(subject, page)]:
            url = min(wanted, key=lambda x: (not x.is_start, len(x.url), x.url)).url
            more = f" and {len(pages) - 1:,} more" if len(pages) > 1 else ""
            message = f"{subject.settings.judge_as} is barred from this page{more} by {rule}."
            yield Fault(url, message, cause=rule)


def _is_wanted(subject: Subject, page: Barred) -> bool:
    """Where a sitemap says which pages are wanted, a ban on those is a sitemap-blocked."""
    if page.is_start:
        return not subject.record.is_list
    is_plain = "?" not in page.url and not _SENSIBLE_BAN.search(page.rule)
    return page.is_content and is_plain and not subject.has_sitemap


@check(
    "noindex-start",
    Severity.WARNING,
    "The start page is marked noindex",
    "Remove the noindex from its robots meta tag or X-Robots-Tag header before the site is public.",
    needs_links,
)
def noindex_start(subject: Subject) -> Iterator[Fault]:
    for page in subject.pages():
        if page.noindex and page.depth == 0 and not page.forwards_to:
            yield page_fault(page, "It asks not to be indexed.")


@check(
    "canonical-broken",
    Severity.ERROR,
    "A canonical URL is broken",
    "Name a URL that works as the canonical one: as a rule, the page's own.",
)
def canonical_broken(subject: Subject) -> Iterator[Fault]:
    for page, canonical, target in _canonicals(subject):
        if (route := subject.routes.get(target or 0)) and route.trouble in _DEAD:
            why = route.end.problem or "its redirects never end"
            message = f"Its canonical URL, {canonical}, fails: {why}."
            fault = _canonical_fault(subject, page, message, canonical)
            yield fault._replace(status=route.end.status)


@check(
    "canonical-conflict",
    Severity.WARNING,
    "A canonical URL is at odds with another signal",
    "Name one canonical URL, which answers 200, may be indexed and names itself.",
)
def canonical_conflict(subject: Subject) -> Iterator[Fault]:
    for page, canonical, target in _canonicals(subject):
        if conflict := _conflict(subject, page, target):
            message = f"Its canonical URL, {canonical}, {conflict}"
            yield _canonical_fault(subject, page, message, canonical)
    yield from flaw_faults(subject, Kind.SECOND_CANONICAL, "It names a second canonical URL: {}")


def _conflict(subject: Subject, page: Page, target: int | None) -> str | None:
    """Describe what contradicts a page's canonical URL, if anything does."""
    route = subject.routes.get(target or 0)
    if page.forwards_to or (route and route.trouble in _DEAD):
        return None
    if page.noindex and "?" in page.url:  # A view of another page, which both signals keep out.
        return None
    if route and route.redirects:
        return f"redirects to {route.end.url}"
    if route and route.trouble is Trouble.BLOCKED and page.why_not != WhyNot.BLOCKED:
        return f"is blocked by {route.end.ban}."
    other = page_queries.page(subject.db, target) if target else None
    if other and other.forwards_to:
        return f"redirects to {other.forwards_to}"
    if other and other.why_not == WhyNot.NOT_FOUND:
        return "is an error page."
    if other and other.noindex:
        return None if page.noindex else "is marked noindex."
    if other and not subject.is_canonical(other.url, other.canonical):
        return f"names another in turn: {other.canonical}"
    return "is to be indexed in its place, but it is marked noindex." if page.noindex else None


@check(
    "canonical-invalid",
    Severity.WARNING,
    "Canonical URLs are not web addresses",
    "Set the site's public URL in its generator, so that canonicals start with https://.",
)
def canonical_invalid(subject: Subject) -> Iterator[Fault]:
    for page in subject.pages():
        if page.canonical and not urls.is_web(page.canonical):
            scheme = page.canonical.partition(":")[0] + ":"
            message = f"Its canonical, {page.canonical}, is a {scheme} URL and is ignored."
            yield _canonical_fault(subject, page, message, scheme)._replace(pattern=scheme)


@check(
    "canonical-other-host",
    Severity.WARNING,
    "Every canonical URL names another host",
    "If this is a copy of that site, crawl it under that name; if not, correct the canonicals.",
)
def canonical_other_host(subject: Subject) -> Iterator[Fault]:
    if origin := subject.published_origin:
        start = origin + urls.path_and_query(subject.name)
        if subject.record.directory:
            named = (page.canonical or "" for page in subject.pages() if page.depth == 0)
            base = urls.folder(next(filter(urls.is_web, named), start))
            advice = f"crawl the folder with --base-url {base}"
        else:
            advice = f"freshmap crawl {start} --map {origin}={urls.origin(subject.name)}"
        message = f"Its canonical URLs are all on {origin}. To check it as that site: {advice}"
        yield Fault(subject.name, message, subject.name, cause=origin)


@check(
    "hreflang-no-return",
    Severity.WARNING,
    "An hreflang alternate does not link back",
    "Make each language's page name all the others: search engines ignore a one-way link.",
    needs_indexable,
)
def hreflang_no_return(subject: Subject) -> Iterator[Fault]:
    @lru_cache(maxsize=20_000)
    def page_at(url: str) -> int | None:
        end = queries.destination(subject.db, subject.crawled_url(url))
        return end[0] if end else None

    for page in subject.indexable_pages():
        for url in dict.fromkeys(subject.scans[page.id].alternates):
            other = page_at(url) or 0
            if other == page.id or other in subject.stubs or not (scan := subject.scans.get(other)):
                continue
            if page.id not in map(page_at, scan.alternates):
                yield page_fault(page, f"Its alternate {url} does not name it in return.", url)


@check(
    "hreflang-invalid",
    Severity.WARNING,
    "An hreflang is no language code",
    "Use a language, with a region after a hyphen if need be (da, en-GB), or x-default.",
)
def hreflang_invalid(subject: Subject) -> Iterator[Fault]:
    return flaw_faults(subject, Kind.HREFLANG, 'Search engines do not know the hreflang "{}".')


@check(
    "soft-404",
    Severity.WARNING,
    'A page says "not found", but answers 200',
    "Answer with the status 404 or 410, and correct the links that lead here.",
)
def soft_404(subject: Subject) -> Iterator[Fault]:
    for page in subject.pages():
        heading = page.is_not_found and says_not_found(page.title, page.h1, 0)
        if heading and not is_error_page(page.url):
            yield page_fault(page, f'It answers {page.status}, but says "{heading}".')
