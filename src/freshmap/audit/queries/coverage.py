"""Queries on crawl coverage: what was fetched, and what the sitemaps list."""

from collections.abc import Iterator
from typing import NamedTuple

from freshmap.freshness.lastmod import Claim
from freshmap.index.engine.database import Database
from freshmap.index.verdict import WHY_NOT
from freshmap.index.views import IS_REACHED
from freshmap.models import Role

_SAME_HOUR = 3600


class Listed(NamedTuple):
    """A listed URL, with the first file that lists it."""

    url: str
    sitemap: str
    line: int | None
    lastmod: str | None
    state: str
    status: int | None
    problem: str | None
    redirect_to: str | None
    why_not: str | None
    canonical: str | None
    is_reached: bool  # It, or its /index.html twin.
    claim: int | None


def crawled(db: Database, site: int) -> tuple[int, float | None]:
    """Count a site's HTML pages, each once however many twins it has, and date its last fetch."""
    [(pages, fetched_at)] = db.rows(
        "SELECT count(*) FILTER (WHERE p.digest IS NOT NULL AND u.duplicate_of IS NULL),"
        " max(u.fetched_at) FROM url u LEFT JOIN page p ON p.url = u.id WHERE u.site = ?",
        (site,),
    )
    return pages, fetched_at


def gaps(db: Database, site: int) -> tuple[int, int, bool]:
    """Count the pages that are unfetched and too deep, and tell whether depths are current."""
    [(unfetched, too_deep, has_graph_pass)] = db.rows(
        f"""
        SELECT count(*) FILTER (WHERE state = 'queued'),
            count(*) FILTER (WHERE reason LIKE 'too deep%' AND reached),
            (SELECT NOT dirty FROM site WHERE id = ?1)
        FROM url WHERE site = ?1 AND role >= {Role.PAGE}
        """,
        (site,),
    )
    return unfetched, too_deep, bool(has_graph_pass)


def canonical_range(db: Database, site: int) -> tuple[str, str, int]:
    """Return the first and the last of a site's canonical web URLs, and how many there are."""
    [(first, last, count)] = db.rows(
        "SELECT min(canonical), max(canonical), count(DISTINCT canonical)"
        " FROM page JOIN url u ON u.id = page.url"
        " WHERE u.site = ? AND (canonical LIKE 'http://%' OR canonical LIKE 'https://%')",
        (site,),
    )
    return first, last, count


def listed(db: Database, site: int) -> Iterator[Listed]:
    sql = f"""
        SELECT u.id, u.url, s.url, l.line, l.lastmod, u.state, u.status,
            coalesce(u.barred_by, u.reason, u.error),
            coalesce((SELECT url FROM url WHERE id = u.redirect_to), p.forwards_to),
            {WHY_NOT}, p.canonical,
            {IS_REACHED},
            -- A date is not late until its file has been read around the time of the change.
            CASE WHEN d.claim != {Claim.OWED} OR s.fetched_at > d.since - {_SAME_HOUR}
                THEN d.claim END
        FROM url u JOIN listing l ON l.url = u.id JOIN sitemap s ON s.id = l.sitemap
            LEFT JOIN page p ON p.url = u.id LEFT JOIN dating d ON d.url = u.id
        WHERE u.id > :last AND u.site = :site
            AND l.sitemap = (SELECT min(sitemap) FROM listing WHERE url = u.id)
        ORDER BY u.id
    """
    return (Listed(*row[1:]) for row in db.paged(sql, site=site))


def is_unlisted(db: Database, page: int) -> bool:
    """Tell whether a page is linked to, while no sitemap lists it or its /index.html twin."""
    return bool(
        db.value(
            """
            SELECT 1 FROM url u WHERE u.id = :page
                AND NOT EXISTS (SELECT 1 FROM listing WHERE url = :page)
                AND (u.reached OR EXISTS (
                    SELECT 1 FROM inlink WHERE target = :page AND source != :page
                ))
                AND NOT EXISTS (
                    SELECT 1 FROM url twin JOIN listing ON listing.url = twin.id
                    WHERE twin.duplicate_of = :page
                )
            """,
            {"page": page},
        )
    )
