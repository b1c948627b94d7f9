"""What the index shows of a site now: lost pages, bans, sitemaps, broken links and certificates."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from freshmap import urls
from freshmap.index import counters, sites
from freshmap.index.engine.database import Database, id_list, upsert
from freshmap.index.verdict import WHY_NOT, WHY_NOT_BY_SIGNALS
from freshmap.index.views import IS_LISTED
from freshmap.models import MAX_REDIRECTS
from freshmap.records import AlertKind, WhyNot

_WARNING_SECONDS = 14 * 86400
# A ban belongs to robots.txt's alert, and a redirect is a move.
_LOSSES = (WhyNot.NOINDEX, WhyNot.CANONICAL, WhyNot.NOT_FOUND)
_IS_LOST = f"coalesce({WHY_NOT_BY_SIGNALS}, '') IN ({', '.join(repr(str(x)) for x in _LOSSES)})"
_PAGES = "url u CROSS JOIN page p ON p.url = u.id"
_IS_INDEXABLE = f"u.site = :site AND u.state = 'ok' AND p.digest IS NOT NULL AND {WHY_NOT} IS NULL"
_NOTED = "alert_url a CROSS JOIN url u ON u.id = a.url LEFT JOIN page p ON p.url = u.id"
_IS_IMPORTANT = "(s.reached AND s.depth IN (0, 1) OR coalesce(r.rank, 0) >= :rank)"
# Each broken URL and each redirect that ends at it, as `alias`, with the pages that link there.
_BROKEN = f"""
    WITH RECURSIVE alias (id, target, hops) AS (
        SELECT id, id, 0 FROM url WHERE (site = :site OR site IS NULL) AND state = 'broken' AND {{}}
        UNION ALL SELECT url.id, alias.target, alias.hops + 1 FROM alias
        CROSS JOIN url ON url.redirect_to = alias.id WHERE alias.hops < {MAX_REDIRECTS}
    )
"""
_INLINKS = """
    alias CROSS JOIN inlink l ON l.target = alias.id
    CROSS JOIN url s ON s.id = l.source AND s.site = :site AND s.duplicate_of IS NULL
    LEFT JOIN rank r ON r.url = s.id
"""


class LostPage(NamedTuple):
    url: str
    why_not: str
    canonical: str | None
    rank: float | None  # A page that robots.txt bars freshmap from has none.
    is_start: bool


class BrokenTarget(NamedTuple):
    id: int
    links: int  # Pages of the site that link to it.
    is_important: bool  # Whether any of those is.
    first_seen: float | None  # Only of an outside URL that has never answered well.


class BrokenLink(NamedTuple):
    source: str
    target: str
    status: int | None
    rank: float
    is_on_start: bool


def take_in_feed(db: Database, after: int, last: int) -> set[int]:
    """Note the pages that the feed says are indexable no longer. Return the sites to review."""
    found, lost = set(), []
    for _, site, page, details in db.paged(
        "SELECT c.id, u.site, u.id, c.details FROM change c CROSS JOIN url u ON u.url = c.url"
        " WHERE c.id > :last AND c.kind = 'signals' AND u.site IS NOT NULL"
        " AND u.duplicate_of IS NULL ORDER BY c.id",
        after,
    ):
        found.add(site)
        if (why_not := json.loads(details).get("why_not")) and not why_not["before"]:
            lost.append((site, AlertKind.INDEXABILITY.value, page))
    sql = "INSERT INTO alert_url (site, kind, url) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
    db.execute_many(sql, lost)
    counters.write(db, counters.REVIEWED_CHANGE, last)
    return found


def note_urls(db: Database, site: int, kind: str, url_ids: Iterable[int]) -> None:
    """Make these the URLs of a site's alert of a kind."""
    db.execute("DELETE FROM alert_url WHERE site = ? AND kind = ?", (site, str(kind)))
    rows = ((site, str(kind), url) for url in url_ids)
    db.execute_many("INSERT INTO alert_url (site, kind, url) VALUES (?, ?, ?)", rows)


def drop_recovered(db: Database, site: int) -> None:
    """Forget the lost pages that are indexable again, or are pages no more."""
    db.execute(
        f"DELETE FROM alert_url AS a WHERE site = ? AND kind = '{AlertKind.INDEXABILITY}'"
        f" AND NOT EXISTS (SELECT 1 FROM {_PAGES} WHERE u.id = a.url AND {_IS_LOST})",
        (site,),
    )


def lost_pages(db: Database, site: int, kind: str) -> list[LostPage]:
    """Return the pages of a site's alert of a kind, the highest rank first."""
    rows = db.rows(
        f"SELECT u.url, {WHY_NOT_BY_SIGNALS}, p.canonical, r.rank, u.depth = 0 AND u.reached"
        f" FROM {_NOTED} LEFT JOIN rank r ON r.url = u.id WHERE a.site = ? AND a.kind = ?"
        " ORDER BY 5 DESC, coalesce(r.rank, 0) DESC, u.url",
        (site, str(kind)),
    )
    return list(map(LostPage._make, rows))


def indexable_pages(db: Database, site: int) -> int:
    return int(db.value(f"SELECT count(*) FROM {_PAGES} WHERE {_IS_INDEXABLE}", {"site": site}))


def applied_robots(db: Database, origin: str) -> bytes | None:
    """Return an origin's robots.txt, once the verdicts follow it."""
    body = db.value(
        "SELECT robots FROM host WHERE origin = ? AND robots = robots_applied", (origin,)
    )
    return None if body is None else bytes(body)


def has_new_robots(db: Database, origin: str) -> bool:
    sql = "SELECT 1 FROM host WHERE origin = ? AND robots != robots_applied"
    return bool(db.value(sql, (origin,)))


def barred_pages(db: Database, site: int) -> Iterator[tuple[int, str]]:
    """Yield the pages that the judged agent is barred from, and that would else be indexable."""
    return db.paged(
        "SELECT u.id, u.url FROM url u LEFT JOIN page p ON p.url = u.id"
        " WHERE u.site = :site AND u.barred_by IS NOT NULL AND u.published > 0 AND u.id > :last"
        " AND u.state IN ('ok', 'blocked') AND u.duplicate_of IS NULL"
        " AND NOT coalesce(p.agent_noindex OR p.is_alternate, FALSE) ORDER BY u.id",
        site=site,
    )


def is_filling(db: Database, site: int) -> bool:
    """Tell whether a site has sitemaps or new URLs to fetch, from a host that answers."""
    return bool(
        db.value(
            "SELECT 1 FROM host WHERE problem IS NULL AND id IN ("
            " SELECT host FROM url WHERE site = ?1 AND state = 'queued' AND priority IS NOT NULL"
            " UNION ALL SELECT host FROM sitemap WHERE site = ?1 AND is_queued AND ttl IS NULL"
            ") LIMIT 1",
            (site,),
        )
    )


def sitemap_coverage(db: Database, site: int) -> tuple[int, int, float]:
    """Count the URLs that a site's sitemaps list, and the indexable pages that they leave out.

    The third figure is the rank of the latter.
    """
    [(listed, unlisted, rank)] = db.rows(
        f"""
        SELECT (
            SELECT count(DISTINCT l.url) FROM sitemap s CROSS JOIN listing l ON l.sitemap = s.id
            WHERE s.site = :site
        ), count(*), coalesce(sum(r.rank), 0)
        FROM {_PAGES} LEFT JOIN rank r ON r.url = u.id WHERE {_IS_INDEXABLE} AND NOT {IS_LISTED}
        """,
        {"site": site},
    )
    return listed, unlisted, rank


def listed_in(db: Database, files: Collection[int]) -> tuple[int, float]:
    """Count the URLs that sitemap files list, and sum their rank."""
    [(count, rank)] = db.rows(
        "SELECT count(*), coalesce(sum(rank), 0) FROM listing LEFT JOIN rank USING (url)"
        f" WHERE sitemap IN {id_list(files)}"
    )
    return count, rank


def _important(db: Database, site: int) -> dict[str, object]:
    """A page is important if it is a click from the start, or has twice the mean rank."""
    pages = db.value("SELECT count(*) FROM url WHERE site = ? AND state = 'ok'", (site,))
    return {"site": site, "rank": 2 / max(pages, 1)}


def broken_targets(db: Database, site: int) -> list[BrokenTarget]:
    """Return the broken URLs that a site's pages link to, directly or through redirects."""
    rows = db.rows(
        f"""
        {_BROKEN.format("TRUE")} SELECT alias.target, count(DISTINCT s.id),
            max(CASE WHEN {_IS_IMPORTANT} THEN 1 ELSE 0 END), (
                SELECT first_seen FROM url t LEFT JOIN plan ON plan.url = t.id
                WHERE t.id = alias.target AND t.site IS NULL AND plan.ttl IS NULL
            )
        FROM {_INLINKS} GROUP BY alias.target
        """,
        _important(db, site),
    )
    return list(map(BrokenTarget._make, rows))


def known_targets(db: Database, site: int) -> dict[int, tuple[bool, int | None]]:
    """Return the broken targets as last noted: whether each is new, and its `minor_links`."""
    sql = "SELECT url, is_new, minor_links FROM alert_url WHERE site = ? AND kind = ?"
    rows = db.rows(sql, (site, AlertKind.BROKEN_LINKS.value))
    return {url: (bool(is_new), links) for url, is_new, links in rows}


def note_targets(db: Database, site: int, targets: Mapping[int, tuple[bool, int | None]]) -> None:
    note_urls(db, site, AlertKind.BROKEN_LINKS, ())
    db.execute_many(
        "INSERT INTO alert_url (site, kind, url, is_new, minor_links) VALUES (?, ?, ?, ?, ?)",
        ((site, AlertKind.BROKEN_LINKS.value, url, *known) for url, known in targets.items()),
    )


def links_to(db: Database, site: int, targets: Collection[int]) -> Iterator[BrokenLink]:
    """Yield the links from a site's pages to broken targets, the best page first."""
    rows = db.stream(
        f"""
        {_BROKEN.format(f"id IN {id_list(targets)}")}
        SELECT DISTINCT s.url, t.url, t.status, coalesce(r.rank, 0), s.depth = 0 AND s.reached
        FROM {_INLINKS} JOIN url t ON t.id = alias.target ORDER BY 5 DESC, 4 DESC, 1, 2
        """,
        {"site": site},
    )
    return map(BrokenLink._make, rows)


def note_certificate(db: Database, origin: str, start: float, end: float, now: float) -> None:
    """Store a certificate's dates. Its sites are reviewed if it is near its end, or was."""
    rows = db.rows(
        "SELECT expires_at, warn_at, seen_at FROM certificate WHERE origin = ?", [origin]
    )
    warn_at, has_warned = end - _WARNING_SECONDS, False
    for old_end, old_warn_at, seen_at in rows:
        has_warned = seen_at >= old_warn_at
        # Once a host is seen to renew short-lived certificates, they are not always about to end.
        warn_at = old_warn_at if end == old_end else max(warn_at, end - (end - start) / 4)
    sql = upsert("certificate", "origin", "expires_at, warn_at, seen_at")
    db.execute(sql, (origin, end, warn_at, now))
    if has_warned or now >= warn_at:
        sites.mark_unreviewed(db, *(n for n, x in sites.load(db).items() if origin in origins(x)))


def origins(record: sites.SiteRecord) -> set[str]:
    """Return the origins whose certificates a site's visitors meet."""
    return set(map(urls.origin, [record.folder, *record.all_starts]))


def expiring_certificate(db: Database, record: sites.SiteRecord) -> tuple[str, float, float] | None:
    """Return the origin, `warn_at` and end of a certificate that was seen to be near its end."""
    sql = "SELECT origin, warn_at, expires_at FROM certificate"
    rows = (db.rows(f"{sql} WHERE origin = ? AND seen_at >= warn_at", [x]) for x in origins(record))
    return min((row for found in rows for row in found), key=lambda row: row[2], default=None)
