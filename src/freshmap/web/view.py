"""The index as one request sees it, and what the lists have in common."""

import os
import secrets
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from starlette.exceptions import HTTPException
from xxhash import xxh3_64_hexdigest

from freshmap.audit.extent import CrawlExtent, crawl_extent
from freshmap.errors import UsageError
from freshmap.index import listings, sites
from freshmap.index.engine.database import Database
from freshmap.settings import Sources
from freshmap.sitemaps.write.queries import site_names
from freshmap.web.background import Age, Background, Jobs
from freshmap.web.queries import activity
from freshmap.web.queries.snapshot import Snapshot

Wait = Annotated[bool, "Wait for background work, so that the answer is not pending or stale."]
Result = tuple[Snapshot | None, Age]
_SEED = secrets.randbits(64)  # Settings may hold a password, so their digest must be unguessable.


@dataclass(frozen=True)
class Paged:
    total: int
    offset: int
    limit: int


def not_found(message: str) -> HTTPException:
    return HTTPException(HTTPStatus.NOT_FOUND, message)


@dataclass
class View:
    db: Database
    now: float
    _jobs: Jobs
    _held: ExitStack  # Until the answer has been sent.

    @cached_property
    def version(self) -> str:
        """A text that changes with the index, and with the settings."""
        return f"{activity.version(self.db)}-{_settings_digest()}"

    @cached_property
    def sites(self) -> dict[int, str]:
        return site_names(self.db)

    @property
    def has_old_version(self) -> bool:
        return bool(self._jobs.versions.against or Sources.gather({}).settings().against)

    def counts(self, wait: bool = False) -> Result:
        return self._latest(self._jobs.count, self.version, wait)

    def audit(self, wait: bool = False) -> Result:
        return self._latest(self._jobs.audit, self.version, wait)

    def comparison(self, wait: bool = False) -> Result:
        """A comparison may make requests, so it follows whole crawls and not each fetch."""
        version = f"{activity.finished_crawls(self.db)}-{_settings_digest()}"
        return self._latest(self._jobs.compare, version, wait)

    def _latest(self, job: Background, version: str, wait: bool) -> Result:
        return self._held.enter_context(job.latest(version, wait=wait))

    def site_id(self, site: str | None) -> int | None:
        return listings.site_id(self.db, site)

    def crawls(self, site: str | None) -> list[CrawlExtent]:
        """Tell how much of each site the index holds now."""
        names, records = self.sites.items(), sites.load(self.db)
        return [crawl_extent(self.db, n, x, records[n]) for n, x in names if site in (None, x)]

    def require(self, url: str) -> None:
        try:
            listings.url_id(self.db, url)
        except UsageError as error:
            raise not_found(str(error)) from None


def finished(result: Result) -> Snapshot:
    """Return the result of work that was waited for, or refuse the request with its error."""
    snapshot, age = result
    if snapshot is None or age.error:
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, age.error or "The server is stopping.")
    return snapshot


def _settings_digest() -> str:
    """It covers the files of custom checks too. A job reports whatever cannot be read."""
    try:
        sources = Sources.gather({})
        checks = [Path(name).expanduser() for name in sources.settings().check]
        state: object = sources.given, sources.file, list(map(os.path.getmtime, checks))
    except (UsageError, OSError) as error:
        state = error
    return xxh3_64_hexdigest(repr(state).encode(), _SEED)
