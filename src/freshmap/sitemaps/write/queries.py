"""The pages that a sitemap should list, and what the index knows of them."""

from collections.abc import Iterator
from typing import NamedTuple

from freshmap import urls
from freshmap.index import incidents, verdict
from freshmap.index.engine.database import Database
from freshmap.index.views import landing
from freshmap.models import LINKS_OF_AN_ELEMENT, MAX_REDIRECTS
from freshmap.records import WhyNot, moment_at, timestamp
from freshmap.sitemaps.protocol import Move
from freshmap.urls import plain_twin

_MOST_IMAGES = 1000  # For one entry, by Google's rule.
IS_CANDIDATE = "u.state = 'ok' AND u.duplicate_of IS NULL AND p.digest IS NOT NULL"
# A staging copy often bars search engines from everything, which its published site will not.
_BAN_IF_PUBLISHED = """CASE WHEN u.barred_by IS NOT NULL AND (u.site IS NULL OR EXISTS (
    SELECT 1 FROM url s
    WHERE s.depth = 0 AND +s.site = u.site AND s.state = 'ok' AND s.barred_by IS NULL
)) THEN u.barred_by END"""
_WHY_NOT_IF_PUBLISHED = verdict.why_not(barred_by=_BAN_IF_PUBLISHED)
_IS_HELD = """EXISTS (
    SELECT 1 FROM alert a JOIN alert_url lost ON lost.site = a.site AND lost.kind = a.kind
    WHERE a.site = u.site AND a.held_until IS NOT NULL AND lost.url = u.id
)"""


class Indexable(NamedTuple):
    id: int
    url: str
    canonical: str | None
    first_seen: float
    fetched_at: float | None
    changed_at: float | None
    dated_at: float | None
    rank: float | None
    history: str | None  # JSON: see freshness.schedule.Past.
    why_not: str | None


def is_canonical(
    url: str, canonical: str | None, base_origin: str | None = None, site: str | None = None
) -> bool:
    """Tell whether a page stands for itself, here or where it is published.

    A canonical that is no web URL says nothing, and `/` and `/index.html` count as one page.
    `site` is the site's name, which matters only if `base_origin` has a path.
    """
    if canonical is None or canonical == url or not urls.is_web(canonical):
        return True
    published = Move.of(site or url, base_origin)(url)
    return plain_twin(canonical) in map(plain_twin, (url, published))


def verdict_sql(site: str, base: str | None) -> str:
    """Return the SQL for a page's `why_not`, where a site is published at `base`."""
    is_staged = base is not None and urls.origin(base) != urls.origin(site)
    return _WHY_NOT_IF_PUBLISHED if is_staged else verdict.WHY_NOT


def published_verdict(
    why_not: str | None, url: str, canonical: str | None, base: str | None, site: str
) -> str | None:
    """Clear the `why_not` of a page whose canonical is its own published address."""
    is_own = why_not == WhyNot.CANONICAL and is_canonical(url, canonical, base, site)
    return None if is_own else why_not


def held_sites(db: Database, now: float) -> dict[int, float]:
    """Return the sites whose sitemaps are held, and until when. See `alerts.review`."""
    sql = "SELECT site, max(held_until) FROM alert WHERE held_until > ? GROUP BY site"
    return dict(db.rows(sql, (now,)))


def describe_hold(site: str, until: float) -> str:
    return (
        f"Most of {site} has lost indexability (see `freshmap alerts`). That is held until"
        f" {timestamp(moment_at(until))}, or until a crawl with --accept-incident"
    )


def pages(
    db: Database, site: int, base_origin: str | None = None, *, is_held: bool = False
) -> Iterator[Indexable]:
    """Yield the pages that a sitemap lists."""
    return (x for x in candidates(db, site, base_origin, is_held=is_held) if x.why_not is None)


def candidates(
    db: Database, site: int, base: str | None = None, *, is_held: bool = False
) -> Iterator[Indexable]:
    """Yield a site's `ok` HTML pages but for twins, in URL order, judged as if at `base`.

    With `is_held`, the pages that a site-wide loss has taken count as indexable still.
    """
    name = site_names(db)[site]
    why_not_sql = verdict_sql(name, base)
    if is_held:
        why_not_sql = f"CASE WHEN NOT {_IS_HELD} THEN {why_not_sql} END"
    sql = f"""
        SELECT u.id, u.url, p.canonical, u.first_seen, u.fetched_at, u.changed_at, p.dated_at,
            r.rank, plan.history, {why_not_sql}
        FROM url u JOIN page p ON p.url = u.id
            LEFT JOIN rank r ON r.url = u.id LEFT JOIN plan ON plan.url = u.id
        WHERE u.url > :last AND u.site = :site AND {IS_CANDIDATE}
        ORDER BY u.url
    """
    for page in map(Indexable._make, db.paged(sql, "", 1, site=site)):
        why_not = published_verdict(page.why_not, page.url, page.canonical, base, name)
        yield page._replace(why_not=why_not)


def site_names(db: Database) -> dict[int, str]:
    return dict(db.rows("SELECT id, url FROM site ORDER BY url"))


def backlog(db: Database, site: int) -> tuple[int, bool]:
    """Count a site's unfetched URLs, and tell whether a pass over its known pages is unfinished."""
    [(unfetched, is_mid_pass)] = db.rows(
        "SELECT (SELECT count(*) FROM url u WHERE u.site = site.id AND u.priority IS NOT NULL"
        " AND u.state = 'queued'), pass_open FROM site WHERE id = ?",
        (site,),
    )
    if incidents.held(
        db, [site]
    ):  # No crawl can finish, and what is stored is the last good state.
        return 0, False
    return unfetched, bool(is_mid_pass)


def may_have_alternates(db: Database, page: int) -> bool:
    """Tell from a page's link rows and headers whether its body is worth reading for hreflang."""
    sql = """
        SELECT 1 FROM response r WHERE r.url = ? AND (lower(r.headers) LIKE ? OR EXISTS (
            SELECT 1 FROM link l JOIN label ON label.id = l.label
            WHERE l.source = r.url AND label.kind = 'link' AND label.rel LIKE ?
        ))
    """
    return bool(db.value(sql, (page, "%hreflang%", "%alternate%")))


def destination(db: Database, url: str) -> tuple[int | None, str] | None:
    """Return the id and the URL of what an address leads to. None if that is not to be indexed.

    An address that was not fetched is taken on trust.
    """
    sql = f"""
        SELECT u.id, u.url, {_WHY_NOT_IF_PUBLISHED}, p.forwards_to FROM url asked
            LEFT JOIN url e ON e.id = {landing("asked.id")}
            LEFT JOIN url u ON u.id = coalesce(e.duplicate_of, e.id)
            LEFT JOIN page p ON p.url = u.id
        WHERE asked.url = ?
    """
    for _ in range(MAX_REDIRECTS):
        if not (rows := db.rows(sql, (url,))):
            return None, url
        [(number, end, why_not, url)] = rows
        if url is None:
            return (number, end) if end and why_not in (None, WhyNot.CANONICAL) else None
    return None


def images(db: Database, page: int) -> list[str]:
    """List the images in a page's content, one for each element, unless known to be broken."""
    rows = db.rows(
        f"""
        SELECT t.url FROM link l JOIN label ON label.id = l.label JOIN url t ON t.id = l.target
        WHERE l.source = ? AND label.kind = 'img' AND l.in_content = TRUE
            AND l.place / {LINKS_OF_AN_ELEMENT} * {LINKS_OF_AN_ELEMENT} = l.place
            AND t.state NOT IN ('broken', 'blocked')
        GROUP BY t.url ORDER BY min(l.place) LIMIT {_MOST_IMAGES}
        """,
        (page,),
    )
    return [url for (url,) in rows if urls.is_web(url)]
