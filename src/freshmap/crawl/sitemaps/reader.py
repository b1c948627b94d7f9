"""Reading a site's sitemaps as part of its crawl.

Each file waits in its host's queue, ahead of the pages and under the same robots.txt and pace. A
file that fails keeps what it listed, unless it is gone.
"""

from collections.abc import Callable, Iterable, Sequence

from xxhash import xxh3_64_intdigest

from freshmap import urls
from freshmap.crawl.sitemaps.entries import finish_reading, take_in
from freshmap.crawl.sites.aliases import public_url
from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.catalog import Catalog
from freshmap.fetch.answers import describe, redirect_target
from freshmap.fetch.protocol import Fault, Response
from freshmap.index import sitemap_entries, sitemap_files, sites
from freshmap.index.engine.database import Database
from freshmap.index.sitemap_entries import Listing
from freshmap.index.sitemap_files import File, Mention
from freshmap.models import UNLINKED, Queued, QueuedSitemap, Role, header, key_of
from freshmap.parse.actions.addresses import command_in
from freshmap.records import SitemapEntry
from freshmap.sitemaps.protocol import MAX_BYTES

DEEPEST_LEVEL = 10  # Of indexes and redirects together.
MOST_FILES = 50_000  # Of one site.
_GONE = (404, 410)


class SitemapReader:
    def __init__(self, db: Database, registry: SiteRegistry, clock: Callable[[], float]) -> None:
        self._db, self._registry, self._clock = db, registry, clock
        self._named: dict[str, list[str]] = {}  # By origin, from its robots.txt.
        self._rooted: set[int] = set()  # The sites whose roots follow that.

    def hear_robots(self, origin: str, named: Iterable[str]) -> None:
        written, is_first = list(named), origin not in self._named
        self._named[origin] = _web_urls(written, f"{origin}/robots.txt")
        if is_first and (relative := next((x for x in written if "://" not in x), None)):
            self._registry.notices.append(
                f"{origin}/robots.txt names the sitemap {relative[:200]} by a relative address,"
                " which search engines may ignore. Write its full URL."
            )
        self._rooted -= {site.id for site in self._registry.sites_on(origin)}

    def store(
        self,
        answers: Sequence[tuple[QueuedSitemap, Response]],
        catalog: Catalog,
        done: Sequence[Queued],
    ) -> None:
        """Call this in the transaction that stores `done`. Any other answer is dropped."""
        allowed = set(map(key_of, done))
        for site in self.unrooted(done):
            catalog.fed_hosts |= self._set_roots(site)
        for queued, response in answers:
            catalog.fed_hosts.add(queued.host)  # Its pages waited for this.
            file = sitemap_files.load(self._db, queued.id)
            # A file may be dropped while it is being fetched, and its id given to another.
            if file and file.url == queued.url and key_of(queued) in allowed:
                self._store(self._registry.sites[file.site], file, response, catalog)

    def unrooted(self, done: Sequence[Queued]) -> list[Site]:
        """Return the sites of these visits whose first sitemaps can be queued now."""
        sites = self._registry.sites
        waiting = ({queued.site for queued in done} - self._rooted) & sites.keys()
        return [
            site
            for site in map(sites.__getitem__, waiting)
            if site.settings.sitemaps and not site.record.is_list and site.record.phase == "landed"
            # Its robots.txt may be another worker's to read.
            if site.origin in self._named or site.settings.ignore_robots
        ]

    def _set_roots(self, site: Site) -> set[int]:
        settings, record = site.settings, site.record
        self._rooted.add(site.id)
        named = [*_web_urls(settings.sitemap, record.folder), *self._named.get(site.origin, ())]
        if record.directory and not settings.external:  # Reading a folder needs no network.
            named = [url for url in named if urls.origin(url) == site.origin]
        # A site in a folder of a shared host cannot name its sitemap in robots.txt.
        guesses = [] if record.folder == f"{site.origin}/" else [f"{record.folder}sitemap.xml"]
        if not any(urls.origin(url) == site.origin for url in self._named.get(site.origin, ())):
            guesses += [f"{site.origin}/sitemap.xml", f"{site.origin}/sitemap_index.xml"]
        roots = dict.fromkeys(guesses, Mention(is_guess=True)) | dict.fromkeys(named, Mention())
        return sitemap_files.set_children(self._db, site.id, None, roots)

    def _store(self, site: Site, file: File, response: Response, catalog: Catalog) -> None:
        db, has_news = self._db, False
        body = response.body if response.fault is None else None
        digest = None if body is None else xxh3_64_intdigest(body) >> 1
        read = file._replace(status=response.status, error=None, fetched_at=self._clock())
        if target := redirect_target(file.url, response):
            # A guess often leads to the front page, or to a login.
            is_worth_it = urls.is_web(target) and ("sitemap" in target or not file.is_guess)
            named = {target: Mention(is_guess=file.is_guess)} if is_worth_it else {}
            read = self._lead_on(_forgotten(read)._replace(kind="redirect"), named, catalog)
        elif body is not None and digest != file.digest:
            read, has_news = self._read(site, read._replace(digest=digest), response, catalog)
        elif body is None and not (response.status == 304 and file.digest):
            read = read._replace(error=_failure(response))
        if read.error and (response.status in _GONE or (body is not None and not read.kind)):
            read = self._lead_on(_forgotten(read), {}, catalog)
        finish_reading(db, site, read, has_news=has_news)
        if read.error != file.error:
            sites.mark_unreviewed(db, site.id)
        if read.error and file.kind and not file.error:
            sitemap_entries.recall(db, site.id, everything=False)
            catalog.fed_hosts |= sitemap_files.queue_parent(
                db, file.id
            )  # It may have been renamed.

    def _read(
        self, site: Site, file: File, response: Response, catalog: Catalog
    ) -> tuple[File, bool]:
        from freshmap.sitemaps.read.reader import NotASitemap, Sitemap

        sitemap = Sitemap([response.body or b""], file.url, lambda _: None)
        try:
            entries = {
                public_url(url, site.settings): entry
                for entry in sitemap
                if (url := urls.resolve(entry.loc)) and urls.is_web(url)
            }
        except NotASitemap as fault:
            kind = file.kind if fault.code == "too-large" else None  # That keeps what it listed.
            error = str(fault).rstrip(".").replace(file.url, "it")
            return _forgotten(file)._replace(kind=kind, error=error), False
        file = file._replace(
            kind=sitemap.kind,
            etag=header(response.headers, "etag"),
            last_modified=header(response.headers, "last-modified"),
            scope=scope_of(site),
        )
        if not sitemap.is_whole:
            file = _forgotten(file)._replace(kind=file.kind, error="it is cut off")
        if sitemap.kind == "index":
            named = {url: Mention(entry.lastmod) for url, entry in entries.items()}
            if not sitemap.is_whole:
                named = sitemap_files.children(self._db, site.id, file) | named
            return self._lead_on(file, named, catalog), True
        sitemap_files.set_children(self._db, site.id, file, {})
        return self._list(site, file, entries, catalog)

    def _list(
        self, site: Site, file: File, entries: dict[str, SitemapEntry], catalog: Catalog
    ) -> tuple[File, bool]:
        outside = [url for url in entries if self._registry.site_of(url) is not site]
        for url in outside:
            del entries[url]
        with catalog.gathering(entries):
            ours = {catalog.id_of(url, Role.PAGE, UNLINKED): x for url, x in entries.items()}
        stated = ((x.priority, url) for url, x in ours.items() if x.priority is not None)
        sitemap_entries.place_in_queue(self._db, stated)
        listings = {url: Listing(x.line, x.lastmod, x.changefreq) for url, x in ours.items()}
        news = take_in(self._db, file, listings, self._clock(), is_whole=not file.error)
        file = file._replace(outside=len(outside), first_outside=next(iter(outside), None))
        return file, any(news)

    def _lead_on(self, file: File, named: dict[str, Mention], catalog: Catalog) -> File:
        """Store a file that lists no pages, but only other files or nothing."""
        db = self._db
        if not self._registry.site(file.site).settings.allow_actions:
            named = {url: x for url, x in named.items() if not command_in(url, is_signed_in=True)}
        new = named.keys() - sitemap_files.children(db, file.site, file).keys()
        if named and file.level >= DEEPEST_LEVEL:
            return _forgotten(file)._replace(error=f"it lies over {DEEPEST_LEVEL} files deep")
        if new and sitemap_files.count(db, file.site) + len(new) > MOST_FILES:
            return _forgotten(file)._replace(error=f"the site has over {MOST_FILES:,} sitemaps")
        take_in(db, file, {}, self._clock(), is_whole=True)
        catalog.fed_hosts |= sitemap_files.set_children(db, file.site, file, named)
        return file._replace(outside=0, first_outside=None)


def prepare(db: Database, site: Site) -> None:
    """Bring a site's sitemaps into line with this run's settings."""
    if site.settings.sitemaps:
        sitemap_files.note_scope(db, site.id, scope_of(site))
    elif sitemap_files.count(db, site.id):
        sitemap_files.forget(db, site.id)
        sitemap_entries.recall(db, site.id, everything=True)
        sites.mark_dirty(db, site.id)


def scope_of(site: Site) -> str:
    return " ".join(site.prefixes)


def _web_urls(references: Iterable[str], base: str) -> list[str]:
    resolved = (urls.resolve(reference, base) for reference in references)
    return [url for url in resolved if url and urls.is_web(url)]


def _failure(response: Response) -> str:
    is_too_large = response.fault is Fault.TOO_LARGE
    return f"it is over {MAX_BYTES:,} bytes" if is_too_large else describe(response)


def _forgotten(file: File) -> File:
    """Return a file with nothing that could make its next answer pass for one already read."""
    return file._replace(kind=None, etag=None, last_modified=None, digest=None)
