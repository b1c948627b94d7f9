"""The temporary indexes of a comparison.

A URL or a folder is crawled afresh, so that nothing stored earlier can pass for today's answer.
"""

from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from freshmap import urls
from freshmap.audit.compare.versions import Version
from freshmap.crawl import maintenance, modes
from freshmap.crawl.controls import Controls, Seeds
from freshmap.crawl.crawler import persist
from freshmap.fetch.auth.credentials import Credentials
from freshmap.fetch.folder import Folder
from freshmap.fetch.http import HttpFetcher
from freshmap.index import sites
from freshmap.index.engine import connect
from freshmap.index.engine.database import Database, Location
from freshmap.index.sites import SiteRecord
from freshmap.records import Progress
from freshmap.settings import Sources
from freshmap.sitemaps.read.download import Downloader, UnreachableError


class Scratch:
    """`resources` closes the indexes, and removes the temporary ones."""

    def __init__(
        self,
        resources: ExitStack,
        clock: Callable[[], float],
        progress: Callable[[Progress], None] | None,
    ) -> None:
        self._resources, self._clock, self._progress = resources, clock, progress
        self._folder = Path(resources.enter_context(TemporaryDirectory(prefix="freshmap-")))

    def location(self, name: str) -> Path:
        return self._folder / f"{name}.db"

    def read(self, location: Location) -> Database:
        return self._resources.enter_context(connect.untouched(location))

    def reparsed(self, name: str, location: Location) -> Database:
        """Read an index's pages again: in a copy of a file, and in place on a server."""
        location = connect.writable_copy(location, self.location(name))
        with connect.crawling(location, "write") as db:
            maintenance.reparse(db, Sources({}), self._clock)
        return self.read(location)

    def crawl(self, name: str, seeds: Seeds, sources: Sources) -> Version:
        """Crawl into the index of that name, and return all that it then holds."""
        location, controls = self.location(name), Controls(self._clock, progress=self._progress)
        work = partial(modes.crawl, seeds=seeds, sources=sources, controls=controls, due=False)
        persist(location, "create", controls, work, 0)
        db = self.read(location)
        site, record = min(sites.load(db).items())
        is_unread = sources.settings().ignore_robots
        return Version.of_site(db, site, _robots_txt(record, sources) if is_unread else b"")


def with_settings(sources: Sources, **given: object) -> Sources:
    return replace(sources, given=sources.given | given)


def for_a_folder(sources: Sources) -> Sources:
    """Every file is published, so neither robots.txt nor a crawl's limits keep one from view."""
    return with_settings(sources.without("max_pages", "max_depth"), ignore_robots=True)


def _robots_txt(record: SiteRecord, sources: Sources) -> bytes:
    """Read the robots.txt that a crawl ignored. Search engines still obey it."""
    origin = urls.origin(record.folder)
    if record.directory:
        file = Folder(record.directory, record.folder).file_of(f"{origin}/robots.txt")
        return file.read_bytes() if file else b""
    settings = sources.settings(record.memory)
    if settings.map:  # The origin itself is not the version that was crawled.
        return b""
    with closing(HttpFetcher()) as fetcher:
        downloader = Downloader(fetcher, settings, Credentials.of(record.starts[:1], settings))
        try:
            return downloader.robots(origin, is_guarded=bool(record.is_public)).body
        except UnreachableError:
            return b""
