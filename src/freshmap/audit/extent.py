"""How much of a site its crawl holds. Only a whole crawl can show that a site is clean."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from freshmap.audit.queries import coverage
from freshmap.common.formatting import counted
from freshmap.index import incidents
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.records import moment_at

State = Literal["whole", "partial", "held", "empty"]


@dataclass(frozen=True, slots=True)
class CrawlExtent:
    """A site's crawl: its HTML `pages`, and when it last fetched anything.

    Unless `state` is `whole`, `caveat` tells the site's owner what the findings leave out.
    """

    site: str
    state: State
    pages: int
    crawled_at: datetime | None
    caveat: str | None


def crawl_extent(db: Database, site: int, name: str, record: SiteRecord) -> CrawlExtent:
    """Tell whether a site's crawl is whole, partial, held by an incident, or empty."""
    pages, fetched_at = coverage.crawled(db, site)
    state: State = "whole"
    caveat = None
    if not pages and not (record.is_list and fetched_at):  # A list may be all files or redirects.
        state, caveat = "empty", f"No page of {name} could be read, so nothing is known of it."
    elif held := incidents.held(db, [site]):
        since = moment_at(min(incident.since for incident in held))
        state = "held"
        caveat = (
            f"{name} has not been answering as usual since {since:%Y-%m-%d %H:%M} UTC. The findings"
            " are of the site as it was before, and not as it is now."
        )
    elif gap := _gap(db, site, record):
        state = "partial"
        caveat = f"Only part of {name} was crawled: {gap}. The rest may have problems too."
    return CrawlExtent(name, state, pages, moment_at(fetched_at) if fetched_at else None, caveat)


def _gap(db: Database, site: int, record: SiteRecord) -> str | None:
    unfetched, too_deep, has_graph_pass = coverage.gaps(db, site)
    if unfetched:
        return f"the crawl has yet to fetch {counted(unfetched, 'known URL')}"
    if too_deep:
        return f"the crawl's depth limit left out {counted(too_deep, 'known URL')}"
    return None if has_graph_pass or record.is_list else "the crawl has not finished"
