"""The index's sites during a run: their scopes, and what their answers have shown.

A new site's scope is not known until its start URL answers, since `/docs` may turn out to be
`/docs/`. Until it has landed, a site admits only its start URL and where that redirects.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from xxhash import xxh3_64_intdigest

from freshmap import urls
from freshmap.crawl.controls import Assignment
from freshmap.crawl.sites.scope import Scopes, Site, landing_folder
from freshmap.crawl.store.catalog import Rules, last_url_id
from freshmap.crawl.store.visits import Visit
from freshmap.fetch.auth.credentials import Credentials
from freshmap.index import frontier, incidents, sites
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.models import OUTSIDE, Admission, Provenance
from freshmap.records import State
from freshmap.settings import Sources
from freshmap.version import VERSION


class SiteRegistry:
    """Changes are made in memory, and stored by the next `transaction`."""

    def __init__(self, db: Database, clock: Callable[[], float]) -> None:
        self._db, self._clock = db, clock
        self.sites = {site: remembered(site, record) for site, record in sites.load(db).items()}
        self._queue_filter: frontier.QueueFilter | None = None
        self._retired: dict[int, Site] = {}  # Visits to them may still be under way.
        self._known_scopes: Scopes | None = None
        self.active: set[int] = set()
        self.starts: list[str] = []  # This run's.
        self.credentials = Credentials((), ())
        self.notices: list[str] = []
        self.outside = outside_site(Sources({}))
        self.only_listed = self.follows_redirects = False
        self._unsaved: set[int] = set()
        self.added_starts: set[str] = set()
        self.reindex()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write to the index, with what other workers have changed taken in, and save the sites."""
        with self._db.transaction():
            self.refresh()
            yield
            self.save()

    def admit(self, url: str, found: Provenance) -> Admission:
        return self.scopes.admit(url, found)

    @property
    def active_sites(self) -> list[Site]:
        return [self.sites[site] for site in sorted(self.active)]

    @property
    def renders(self) -> bool:
        return any(x.render for site in self.active_sites for x in site.settings.variants())

    def assignment(self) -> Assignment:
        sites, starts = frozenset(self.active), tuple(self.starts)
        return Assignment(sites, starts, self.only_listed, self.credentials, self.renders)

    @property
    def rules(self) -> Rules:
        known = [
            (x.id, x.record.starts, x.record.phase, x.record.is_list, x.prefixes, x.settings)
            for x in self.sites.values()
        ]
        year = time.gmtime(self._clock()).tm_year
        signed_in = [x.id for x in self.sites.values() if x.record.needs_credentials]
        rules = VERSION, year, self.starts, known, signed_in, self.outside.settings.allow_actions
        return Rules(xxh3_64_intdigest(repr(rules).encode()) >> 1, self._older_urls)

    def site_of(self, url: str) -> Site | None:
        return self.scopes.site_of(url)

    @property
    def goes_outside(self) -> bool:
        """Whether this run may fetch URLs that no site holds."""
        return self.outside.settings.external or self.follows_redirects

    def has_site_on(self, origin: str) -> bool:
        """Tell whether an origin is a site's, or may turn out to be, and is not only linked to."""
        return not self.goes_outside or any(
            urls.same_site(f"{origin}/", site.record.folder) or site.settings.subdomains
            for site in self.active_sites
        )

    def sites_on(self, origin: str) -> list[Site]:
        return self.scopes.sites_on(origin)

    @property
    def is_public(self) -> bool:
        """Whether a site on the open internet may have had a say in which outside URLs we ask."""
        return any(self.sites[site].record.is_public for site in self.active)

    def all_starts(self) -> list[str]:
        return [start for site in self.sites.values() for start in site.record.all_starts]

    def site(self, site_id: int) -> Site:
        return self.sites.get(site_id) or self._retired.get(site_id) or self.outside

    @property
    def queue_filter(self) -> frontier.QueueFilter:
        if self._queue_filter is None:
            is_all = len(self.active) == len(self.sites) and not self._db.is_shared
            chosen, external = None if is_all else set(self.active), self.goes_outside
            self._queue_filter = frontier.QueueFilter(chosen, external, self.only_listed)
        return self._queue_filter

    @property
    def is_unsaved(self) -> bool:
        return bool(self._unsaved)

    def refresh(self) -> None:
        """Take in what other workers have changed. Here there are none."""

    def put(self, site: Site) -> None:
        """Make a site active, in place of any with its id. `reindex` brings it into scope."""
        self.sites[site.id] = site
        self.active.add(site.id)
        self._unsaved.add(site.id)

    def note_address(self, site: Site, is_public: bool) -> None:
        """The first answer tells whether a site is public. Once it is, it stays so."""
        if site.record.is_public is None and site.id in self.sites:
            site.record.is_public = is_public
            self._unsaved.add(site.id)

    def note_witness(self, site: Site, url: str | None) -> None:
        site.record.witness = url
        self._unsaved |= {site.id} & self.sites.keys()

    def note_families(self, site: Site, barren: dict[str, str], allowances: dict[str, int]) -> None:
        site.record.barren, site.record.allowances = barren, allowances
        self._save(site, changes_graph=False)

    def note_template(self, site: Site, selectors: list[str], *, is_guess: bool) -> None:
        record = site.record
        replaced = [] if record.is_template_a_guess else record.template
        known = dict.fromkeys([*replaced, *record.former_template])
        record.former_template = [selector for selector in known if selector not in selectors][:30]
        record.template, record.is_template_a_guess = selectors, is_guess
        self._unsaved.add(site.id)

    def close_passes(self) -> None:
        """End the passes of the sites that have nothing left to fetch or parse."""
        if frontier.unparsed(self._db, self.queue_filter, 1):  # Their links are yet to be queued.
            return
        idle = frontier.close_passes(self._db) & self.active
        incidents.close_published(self._db, idle, self._clock())
        for site in map(self.sites.__getitem__, idle):
            if site.record.phase == "landed" and not site.record.has_been_crawled:
                site.record.has_been_crawled = True
                self._save(site, changes_graph=False)

    def note_visit(self, visit: Visit) -> None:
        """Let a start URL's answer move or fix its site's scope."""
        if visit.queued.site not in self.sites:
            return
        site, url, target = self.sites[visit.queued.site], visit.queued.url, visit.redirect_to
        record = site.record
        if record.phase != "landed" and visit.url_status.state is State.OK:
            self._land(site, url)
        elif not target or url not in record.starts or not site.may_start_at(target):
            return
        elif record.phase != "landed":
            record.starts = list(dict.fromkeys([*record.starts, target]))
        elif _has_moved(site, url, target):
            origins = dict.fromkeys([*record.former_origins, site.origin])
            record.former_origins = [old for old in origins if old != urls.origin(target)]
            record.folder = urls.origin(target) + urls.path_and_query(record.folder)
            record.starts = list(dict.fromkeys([*record.starts, target]))
        self._unsaved.add(site.id)
        self.reindex()

    def _land(self, site: Site, url: str) -> None:
        record, start = site.record, site.record.starts[0]
        record.folder, record.phase = landing_folder(start, url), "landed"
        if not urls.path_and_query(url).startswith(urls.path_and_query(urls.folder(start))):
            self.notices.append(f"{start} redirects to {url}. The scope is {site.prefixes[0]}")
        if record.needs_credentials and not self.credentials.exist_for(site.origin):
            record.needs_credentials = False
            self.notices.append(f"Credentials stayed with {start}. To send them, start at {url}")

    def note_failure(self, start: str) -> None:
        """A start URL that never worked is probably mistyped, so it is not kept for good."""
        if site := self.site_of(start):
            if site.record.phase != "landed":
                site.record.phase = "failed"
            elif start in self.added_starts:
                site.record.later_starts.remove(start)
            self._unsaved.add(site.id)

    def save(self) -> None:
        for site in map(self.sites.__getitem__, self._unsaved):
            self._save(site, changes_graph=True)
        self._unsaved.clear()

    def _save(self, site: Site, *, changes_graph: bool) -> None:
        sites.save(self._db, site.id, site.prefixes[0], site.record, changes_graph=changes_graph)

    def drop(self, site: Site) -> None:
        self._retired[site.id] = self.sites.pop(site.id)
        self.active.discard(site.id)
        self._unsaved.discard(site.id)
        self.reindex()

    def reindex(self) -> None:
        self._known_scopes = self._queue_filter = None
        # Other workers may be adding URLs by other rules.
        self._older_urls = sys.maxsize if self._db.is_shared else last_url_id(self._db)

    @property
    def scopes(self) -> Scopes:
        if self._known_scopes is None:
            year = time.gmtime(self._clock()).tm_year
            self._known_scopes = Scopes(self.sites.values(), self.outside, self.starts, year)
        return self._known_scopes


def remembered(site_id: int, record: SiteRecord) -> Site:
    return Site(site_id, record, Sources({}).settings(record.memory))


def outside_site(sources: Sources) -> Site:
    """robots.txt can be ignored only on a site of the user's own."""
    settings = replace(sources.settings(), ignore_robots=False)
    return Site(OUTSIDE, SiteRecord([], "http://outside.invalid/", "landed"), settings)


def _has_moved(site: Site, start: str, target: str) -> bool:
    return urls.origin(start) == site.origin != urls.origin(target) and urls.same_site(
        start, target
    )
