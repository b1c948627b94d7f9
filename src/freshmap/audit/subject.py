"""The site that a check is given, with cached data that several checks share."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from freshmap import urls
from freshmap.audit.queries import coverage, links
from freshmap.audit.queries import pages as page_queries
from freshmap.audit.queries.coverage import Listed
from freshmap.audit.queries.pages import Page
from freshmap.audit.routes import Route, load_routes
from freshmap.audit.suggest import Suggester
from freshmap.fetch.folder import Folder
from freshmap.fetch.transfer import states_plain_length
from freshmap.index import responses, sitemap_files
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.scan.scan import Scan, scan_page
from freshmap.parse.tree import unreadable
from freshmap.processes import Call, Pool
from freshmap.records import WhyNot
from freshmap.settings import Settings
from freshmap.sitemaps.protocol import Move
from freshmap.sitemaps.write import queries

_PAGES_KEPT = 20_000
_LATER_PAGE = re.compile(r"(?:/page/|[?&]paged?=)(?!1\b)\d+(?:/|/index\.html|\.html)?(?:&|\Z)")


class Subject:
    """One site under audit. A check adds to `notes` what it could not check."""

    def __init__(
        self, db: Database, site: int, name: str, record: SiteRecord, settings: Settings, now: float
    ) -> None:
        self.db, self.site, self.name, self.record = db, site, name, record
        self.settings, self.now = settings, now
        self.notes: list[str] = []  # What could not be checked.
        self.wrong_lengths: set[int] = set()  # Pages, noted as they are scanned.

    @cached_property
    def sitemaps(self) -> list[sitemap_files.File]:
        return sitemap_files.of_site(self.db, self.site)

    @cached_property
    def has_sitemap(self) -> bool:
        """Whether a sitemap lists any of the site's URLs."""
        return any(coverage.listed(self.db, self.site))

    @cached_property
    def published_origin(self) -> str | None:
        """The other origin that every canonical URL names, if this is a staging copy."""
        first, last, count = coverage.canonical_range(self.db, self.site)
        is_copy = count > 1 and urls.origin(first) == urls.origin(last) != urls.origin(self.name)
        return urls.origin(first) if is_copy else None

    def is_canonical(self, url: str, canonical: str | None) -> bool:
        return queries.is_canonical(url, canonical, self.published_origin, self.name)

    def why_not(self, page: Page | Listed) -> str | None:
        """Return the verdict, as it will be once a staging copy is published."""
        is_moved = page.why_not == WhyNot.CANONICAL and self.is_canonical(page.url, page.canonical)
        return None if is_moved else page.why_not

    def crawled_url(self, url: str) -> str:
        """Translate a published URL to its address in this crawl of a staging copy."""
        if self.published_origin is None:
            return url
        move = Move.of(self.name, self.published_origin)
        return Move(move.new, move.old)(url)

    @cached_property
    def is_whole(self) -> bool:
        """Whether the crawl is complete. Orphans are reported only if it is."""
        unfetched, too_deep, has_graph_pass = coverage.gaps(self.db, self.site)
        if too_deep:
            gap = f"{too_deep:,} of its URLs lie past the depth limit (--max-depth)"
        elif unfetched:
            gap = f"{unfetched:,} of its URLs are still queued"
        elif not has_graph_pass:
            gap = "it was cut short, or is still running"
        else:
            return True
        self.notes.append(f"The crawl of {self.name} is partial: {gap}. No orphans are claimed.")
        return False

    def note_unchecked_links(self) -> None:
        """Add notes on the links that were not checked."""
        assets, outside = links.unchecked(self.db, self.site)
        if assets:
            self.notes.append(f"Assets of {self.name} were not checked: {assets:,}. Use --assets.")
        if outside:
            self.notes.append(
                f"URLs outside {self.name} were not checked: {outside:,}. Use --external."
            )
        if self.record.is_list:
            self.notes.append(
                f"Only listed URLs of {self.name} were fetched. Links to others were not checked."
            )
        count, first = page_queries.partly_read(self.db, self.site)
        if count:
            self.notes.append(f"Pages past a limit were not read in full: {count:,}, as {first}")

    @cached_property
    def folder(self) -> Folder | None:
        """The built site that was crawled, if it is still there."""
        path = self.record.directory
        return Folder(Path(path), self.record.folder) if path and Path(path).is_dir() else None

    @cached_property
    def routes(self) -> dict[int, Route]:
        return load_routes(self.db)

    def suggest(self, broken: str) -> str | None:
        return self._suggester(broken)

    @cached_property
    def _suggester(self) -> Suggester:
        files = [url for url, _ in self.folder.pages()] if self.folder else []
        return Suggester(page_queries.working_addresses(self.db, self.site) + files)

    @cached_property
    def scans(self) -> dict[int, Scan]:
        """What was read from each page's stored HTML, by its id."""
        scans = {}
        with Pool(self.settings.workers) as pool:
            for (page, _), scan in chain.from_iterable(pool.map(_scan, self._pages_to_scan())):
                if isinstance(scan, Scan):
                    scans[page.id] = scan
                else:
                    self.notes.append(scan)
        if shells := sum(scan.is_shell and n not in self.stubs for n, scan in scans.items()):
            self.notes.append(
                f"Pages of {self.name} look empty without JavaScript, so their anchors and"
                f" headings were not checked: {shells:,}. Use --render."
            )
        return scans

    @cached_property
    def stubs(self) -> dict[int, int]:
        return page_queries.stubs(self.db, self.site)

    def _pages_to_scan(self) -> Iterator[tuple[Call, int]]:
        ids = [page.id for page in page_queries.pages(self.db, self.site)]
        for page in responses.load(self.db, ids):
            if states_plain_length(page.headers, len(page.body)):
                self.wrong_lengths.add(page.id)
            rules = ContentRules(self.settings, self.record.template)
            yield (page, rules), len(page.body)

    def pages(self) -> Iterator[Page]:
        """Yield the site's HTML pages, each once however many twins it has."""
        pages = self._few_pages or page_queries.pages(self.db, self.site)
        return (page for page in pages if page.id in self.scans)

    @cached_property
    def _few_pages(self) -> list[Page]:
        """A small site's pages. A large site's are read again for each check, to save memory."""
        is_small = len(self.scans) <= _PAGES_KEPT
        return list(page_queries.pages(self.db, self.site)) if is_small else []

    @cached_property
    def indexable(self) -> set[int]:
        """The ids of the pages that a search engine would keep, except parts of other pages."""
        pages = (x for x in page_queries.pages(self.db, self.site) if not self.why_not(x))
        return {
            x.id for x in pages if x.depth == 0 or not page_queries.is_only_embedded(self.db, x.id)
        }

    def is_judged(self, page: int) -> bool:
        """Tell whether a page's markup matters. If the whole site is hidden, all do."""
        return page in self.indexable or not self.indexable

    def is_repeated(self, link: links.Link) -> bool:
        """Tell whether a link may only be a copy of one on a page that is judged.

        Its own page is not, and it is in the template, or leads from or to a view such as a diff.
        """
        is_of_a_view = "?" in link.source or "?" in link.href
        return not self.is_judged(link.page) and (link.region == "template" or is_of_a_view)

    def indexable_pages(self) -> Iterator[Page]:
        return (page for page in self.pages() if page.id in self.indexable)

    def readable_pages(self) -> Iterator[Page]:
        """Yield the indexable pages, except those that are empty without JavaScript."""
        return (page for page in self.indexable_pages() if not self.scans[page.id].is_shell)

    @cached_property
    def originals(self) -> set[int]:
        """The ids of the readable pages, with one for each set of exact copies."""
        firsts: dict[int, tuple[str, int]] = {}
        for page in self.readable_pages():
            key, candidate = self.scans[page.id].fingerprint or -page.id, (page.url, page.id)
            firsts[key] = min(firsts.get(key, candidate), candidate)
        return {page for _, page in firsts.values()}


def is_later_page(url: str) -> bool:
    """Tell whether a URL continues a paginated list, whose title and h1 it rightly shares."""
    return _LATER_PAGE.search(url) is not None


def _scan(page: responses.Stored, rules: ContentRules) -> Scan | str:
    try:
        return scan_page(page.url, page.headers, page.body, rules)
    except Exception as error:  # noqa: BLE001 (one bad page never stops an audit)
        return unreadable(page.url, error)
