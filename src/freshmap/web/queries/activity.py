"""Cheap queries that the web view polls: the latest crawl, the version and sitemap files."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from freshmap.index import leases
from freshmap.index.engine.database import Database
from freshmap.index.engine.sqlite import is_crawled
from freshmap.index.listings import builder
from freshmap.index.views import iso
from freshmap.web.queries.filters import all_of


@dataclass(frozen=True)
class Crawl:
    """The latest crawl or watch. One that was killed is not running, and has no `finished_at`."""

    started_at: datetime
    finished_at: datetime | None
    fetched: int
    stopped_because: str | None
    running: bool


@dataclass(frozen=True)
class SitemapFile:
    """`entries` counts the listed URLs that the index holds, and `outside` those out of scope."""

    url: str
    site: str
    parent: str | None
    kind: str | None
    status: int | None
    error: str | None
    entries: int
    outside: int
    fetched_at: datetime | None


def version(db: Database) -> str:
    """Return a text that changes as a crawl, a graph pass, a ranking or an alert changes things."""
    [row] = db.rows(
        """
        SELECT max(id), sum(fetched), count(finished_at), (SELECT max(id) FROM url),
            (SELECT max(id) FROM change), (SELECT max(id) FROM label),
            (SELECT count(*) FROM observation), (SELECT max(fetched_at) FROM sitemap),
            (SELECT count(*) FROM site WHERE dirty), (SELECT count(*) FROM site WHERE unranked),
            (SELECT sum(version) FROM site), (SELECT max(news) FROM alert),
            (SELECT count(*) + count(believed_at) + count(closed_at) FROM incident)
        FROM run
        """
    )
    return "-".join(str(int(value or 0)) for value in row)


def finished_crawls(db: Database) -> int:
    return int(db.value("SELECT max(id) FROM run WHERE finished_at IS NOT NULL") or 0)


def crawl(db: Database) -> Crawl | None:
    rows = db.rows(
        f"SELECT {iso('started_at')}, {iso('finished_at')}, fetched, stopped_because"
        " FROM run ORDER BY id DESC LIMIT 1"
    )
    if not rows:
        return None
    [(started, finished, *rest)] = rows
    return builder(Crawl)([started, finished, *rest, not finished and _is_alive(db)])


def _is_alive(db: Database) -> bool:
    if isinstance(db.location, Path):
        return is_crawled(db.location)
    return leases.has_leader(db)


def sitemap_files(db: Database, site: int | None, limit: int) -> tuple[list[SitemapFile], int]:
    """Return the first files, and the number of all. A guess that found nothing is left out."""
    where = all_of({"NOT f.is_guess OR f.kind IS NOT NULL": True, "f.site = :site": site})
    rows = db.rows(
        f"""
        SELECT f.url, site.url, (SELECT url FROM sitemap WHERE id = f.parent), kind, status, error,
            (SELECT count(*) FROM listing WHERE sitemap = f.id), outside, {iso("fetched_at")}
        FROM sitemap f JOIN site ON site.id = f.site WHERE {where} ORDER BY f.id LIMIT :limit
        """,
        {"site": site, "limit": limit},
    )
    total = db.value(f"SELECT count(*) FROM sitemap f WHERE {where}", {"site": site})
    return list(map(builder(SitemapFile), rows)), total
