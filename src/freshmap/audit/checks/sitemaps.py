"""Checks that compare a site's sitemaps with its crawl."""

from collections.abc import Iterator

from freshmap import urls
from freshmap.audit.check import Fault, check, needs_indexable, needs_whole_crawl
from freshmap.audit.queries import coverage, pages
from freshmap.audit.queries.coverage import Listed
from freshmap.audit.subject import Subject, is_later_page
from freshmap.freshness.lastmod import DAY, Claim
from freshmap.index import sitemap_entries
from freshmap.records import Severity, State, WhyNot
from freshmap.sitemaps.dates import seconds

_LISTS_OF_PAGES = ("urlset", "text")  # A feed holds only what is recent.
_NO_SITEMAP = "no sitemap that was read lists its URLs"


def _needs_sitemap(subject: Subject) -> str | None:
    return None if subject.has_sitemap else _NO_SITEMAP


def _entries_with(subject: Subject, why_not: WhyNot | None) -> Iterator[Listed]:
    """Yield the listed URLs that have this verdict. With None, those that can be indexed."""
    entries = coverage.listed(subject.db, subject.site)
    return (
        x for x in entries if subject.why_not(x) == why_not and (why_not or x.state == State.OK)
    )


def _fault(entry: Listed, message: str) -> Fault:
    return Fault(entry.url, message, entry.sitemap, entry.line, status=entry.status)


@check(
    "sitemap-unreadable",
    Severity.ERROR,
    "A sitemap cannot be read",
    "Serve the file, or stop naming it; `freshmap sitemap check URL` tells more.",
)
def unreadable(subject: Subject) -> Iterator[Fault]:
    for file in subject.sitemaps:
        if file.has_failed:
            yield Fault(file.url, f"It cannot be read: {file.error}.", status=file.status)


@check(
    "sitemap-broken",
    Severity.ERROR,
    "A URL in the sitemap is broken",
    "Restore the page, or take it out of the sitemap.",
    _needs_sitemap,
)
def broken(subject: Subject) -> Iterator[Fault]:
    for entry in _entries_with(subject, WhyNot.BROKEN):
        yield _fault(entry, f"It is listed, but fails: {entry.problem}.")
    for entry in _entries_with(subject, WhyNot.NOT_FOUND):
        yield _fault(entry, f"It is listed, but is an error page that answers {entry.status}.")


@check(
    "sitemap-blocked",
    Severity.ERROR,
    "A URL in the sitemap is blocked",
    "Allow it in robots.txt, or take it out of the sitemap.",
    _needs_sitemap,
)
def blocked(subject: Subject) -> Iterator[Fault]:
    starts = () if subject.record.is_list else pages.barred(subject.db, subject.site)
    reported = {page.rule for page in starts if page.is_start}  # As blocked-page.
    for entry in _entries_with(subject, WhyNot.BLOCKED):
        if (rule := entry.problem or "") not in reported:
            yield _fault(entry, f"It is listed, but blocked by {rule}.")._replace(pattern=rule)


@check(
    "sitemap-noindex",
    Severity.ERROR,
    "A page in the sitemap is marked noindex",
    "Remove its noindex, or take it out of the sitemap.",
    _needs_sitemap,
)
def noindex(subject: Subject) -> Iterator[Fault]:
    for entry in _entries_with(subject, WhyNot.NOINDEX):
        yield _fault(entry, "It is listed, but asks not to be indexed.")


@check(
    "sitemap-redirect",
    Severity.WARNING,
    "A URL in the sitemap redirects",
    "List the URL that it leads to.",
    _needs_sitemap,
)
def redirect(subject: Subject) -> Iterator[Fault]:
    for entry in _entries_with(subject, WhyNot.REDIRECT):
        yield _fault(entry, f"It is listed, but redirects to {entry.redirect_to}")


@check(
    "sitemap-noncanonical",
    Severity.WARNING,
    "A page in the sitemap is not canonical",
    "List its canonical URL in its place.",
    _needs_sitemap,
)
def noncanonical(subject: Subject) -> Iterator[Fault]:
    for entry in _entries_with(subject, WhyNot.CANONICAL):
        yield _fault(entry, f"It is listed, but its canonical URL is {entry.canonical}")


@check(
    "sitemap-orphan",
    Severity.WARNING,
    "No links lead to a page in the sitemap",
    "Link to it from a page that can be reached, or take it out of the sitemap.",
    _needs_sitemap,
    needs_whole_crawl,
)
def orphan(subject: Subject) -> Iterator[Fault]:
    for entry in _entries_with(subject, None):
        if not entry.is_reached:
            yield _fault(entry, "It is listed, but no chain of links from the start reaches it.")


def _needs_every_sitemap(subject: Subject) -> str | None:
    if reason := _why_not_compared(subject):
        subject.notes.append(reason)
        return "not all of its sitemaps were read" if subject.has_sitemap else _NO_SITEMAP
    return None


@check(
    "sitemap-missing",
    Severity.WARNING,
    "A page is missing from the sitemap",
    "Add it to the sitemap, or mark it noindex; `freshmap sitemap write` lists them all.",
    _needs_every_sitemap,
    needs_indexable,
)
def missing(subject: Subject) -> Iterator[Fault]:
    for page in pages.pages(subject.db, subject.site):
        if not subject.why_not(page) and coverage.is_unlisted(subject.db, page.id):
            scan = subject.scans.get(page.id)
            if is_later_page(page.url) or (scan and scan.is_listing):
                message = "It is a list of other pages that can be indexed, but is in no sitemap."
                yield Fault(page.url, message, cause="lists of pages", pattern="lists of pages")
            else:
                yield Fault(page.url, "It can be indexed, but no sitemap lists it.")


def _why_not_compared(subject: Subject) -> str | None:
    files, name = subject.sitemaps, subject.name
    if subject.record.is_list:
        return f"The sitemaps of {name} were not checked, as it was crawled from a list."
    if not subject.settings.sitemaps:
        return f"The sitemaps of {name} were not checked, as it was crawled with --no-sitemaps."
    if any(file.fetched_at is None or file.has_failed for file in files):
        return f"Not all sitemaps of {name} were read, so no page is said to be missing from them."
    if not any(file.kind in _LISTS_OF_PAGES for file in files):
        return f"No sitemap was found for {name}. Name it in robots.txt, or with --sitemap URL."
    outside = next((file.first_outside for file in files if file.first_outside), None)
    if outside and not subject.has_sitemap:
        origin = urls.origin(outside)
        advice = f"freshmap crawl {origin}/ --map {origin}={urls.origin(name)}"
        if subject.record.directory:
            advice = "give the folder's public URL as --base-url."
        return (
            f"The sitemaps of {name} list only URLs outside it, such as {outside}. If this is a"
            f" copy of that site: {advice}"
        )
    if outside:
        count = sum(file.outside for file in files)
        subject.notes.append(f"Listed URLs out of scope were not checked: {count:,}, as {outside}")
    return None


@check(
    "sitemap-lastmod",
    Severity.WARNING,
    "A date in the sitemap disagrees with the changes seen",
    "Set lastmod to when the page's content last changed, and not to when the site was built.",
    _needs_sitemap,
)
def lastmod(subject: Subject) -> Iterator[Fault]:
    is_believed = sitemap_entries.load_trust(subject.db, subject.site).is_believed
    stamped = set()
    for entry in _entries_with(subject, None):
        if entry.lastmod is None:
            continue
        if seconds(entry.lastmod) > subject.now + DAY:
            yield _fault(entry, f"Its lastmod, {entry.lastmod}, is in the future.")
        elif entry.claim == Claim.FALSE:
            yield _fault(entry, f"Its lastmod moved to {entry.lastmod}, but its content did not.")
        elif entry.claim in (Claim.OWED, Claim.MISSED):
            yield _fault(entry, f"Its content changed, but its lastmod stays at {entry.lastmod}.")
        elif entry.claim == Claim.SWEEPING and not is_believed:
            stamped.add(entry.sitemap)  # Such dates bring no visit, so no page is proved at fault.
    for sitemap in sorted(stamped):
        yield Fault(
            sitemap, "Its dates all move at once, as a build's stamp does, and are ignored."
        )
