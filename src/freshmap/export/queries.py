"""What an export reads: stored pages, the URLs that the feed names, and the page graph."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from freshmap.index import feed, listings
from freshmap.index.engine.database import Database
from freshmap.index.listings import builder
from freshmap.index.responses import unpack_body, unpack_headers
from freshmap.index.views import URL_TABLES, iso, url_columns
from freshmap.models import Headers, Role
from freshmap.records import Url
from freshmap.version import VERSION

_HTML = "url u JOIN page p ON p.url = u.id AND p.digest IS NOT NULL"
# All that a page's document is made from.
_SOURCE = f"p.digest || ' ' || p.parsed_with || ' {VERSION} ' || coalesce(p.lang, '')"


class StoredPage(NamedTuple):
    url: str
    site: int
    title: str | None
    description: str | None
    lang: str | None
    status: int
    fetched_at: datetime
    headers: Headers
    body: bytes
    source: str


class Listed(NamedTuple):
    """A page as a table of contents needs it. A text that it lacks is empty."""

    url: str
    site: int
    title: str
    description: str
    rank: float
    depth: int


class Edge(NamedTuple):
    source: str
    target: str
    kind: str
    text: str | None
    region: str | None
    passes_rank: bool | None


def page(db: Database, url: str) -> StoredPage | None:
    """Return the stored page of a URL, if it is `ok` and HTML."""
    for *about, at, headers, body, source in db.rows(
        f"SELECT u.url, u.site, p.title, p.description, p.lang, p.status,"
        f" {iso('u.fetched_at')}, r.headers, r.body, {_SOURCE}"
        f" FROM {_HTML} JOIN response r ON r.url = u.id WHERE u.url = ?",
        (url,),
    ):
        answer = datetime.fromisoformat(at), unpack_headers(headers), unpack_body(db, body)
        return StoredPage._make([*about, *answer, source])
    return None


def is_page(db: Database, url: str) -> bool:
    return bool(db.rows(f"SELECT 1 FROM {_HTML} WHERE u.url = ?", (url,)))


def page_sources(db: Database, site: int | None) -> Iterator[tuple[str, str]]:
    """List the `ok` HTML pages by URL, each with the `source` that `page` would give."""
    sql = (
        f"SELECT u.url, {_SOURCE} FROM {_HTML}"
        " WHERE u.url > :last AND u.site = coalesce(:site, u.site) ORDER BY u.url"
    )
    return db.paged(sql, "", site=site)


def site_urls(db: Database) -> Iterator[str]:
    """List the sites' URLs, in any state."""
    return _paged(db, "SELECT url FROM url WHERE url > :last AND site IS NOT NULL ORDER BY url", {})


def listed(db: Database, site: int | None) -> Iterator[Listed]:
    """List the `ok` HTML pages by URL."""
    sql = (
        "SELECT u.url, u.site, coalesce(p.title, p.h1, ''), coalesce(p.description, ''),"
        f" coalesce(r.rank, 0), u.depth FROM {_HTML}"
        " LEFT JOIN rank r ON r.url = coalesce(u.duplicate_of, u.id)"
        " WHERE u.url > :last AND u.site = coalesce(:site, u.site) ORDER BY u.url"
    )
    return map(Listed._make, db.paged(sql, "", site=site))


def changed_urls(db: Database, after: int) -> Iterator[str]:
    """List the URLs that, by the feed, have come, gone or changed since a cursor."""
    return _paged(
        db,
        "SELECT DISTINCT url FROM change WHERE url > :last AND id > :after"
        " AND kind NOT IN ('template', 'signals') ORDER BY url",
        {"after": after},
    )


def belongs(db: Database, url: str, site: int | None) -> bool:
    """Tell whether a URL, which may have left the index, is of a site. None stands for any."""
    owner = listings.site_of(db, url)
    if owner is not None:
        return site in (None, owner)
    if site is None and db.rows("SELECT 1 FROM change WHERE url = ? LIMIT 1", (url,)):
        return True
    sql = "SELECT 1 FROM site WHERE id = coalesce(?, id) AND substr(?, 1, length(url)) = url"
    return bool(db.rows(sql, (site, url)))


def may_have_lost_deletions(db: Database, after: int, now: float) -> bool:
    """Tell whether a `gone` row after the cursor may have expired from the feed."""
    last_in_a_row = db.value(
        """
        SELECT min(id)
        FROM (SELECT :after AS id UNION ALL SELECT id FROM change WHERE id > :after) c
        WHERE NOT EXISTS (SELECT 1 FROM change WHERE id = c.id + 1)
        """,
        {"after": after},
    )
    if last_in_a_row >= feed.last_id(db):
        return False
    # What is missing is no older than the rows before it.
    earliest = db.value("SELECT max(at) FROM change WHERE id <= ?", (last_in_a_row,))
    return bool((earliest or 0) < now - feed.ABSENT_SECONDS)


def nodes(db: Database, site: int | None, now: float) -> Iterator[Url]:
    """List the URLs of sites that are pages, or were meant to be. Assets are left out."""
    sql = f"SELECT {url_columns(':now')} FROM {URL_TABLES} WHERE u.url > :last AND {_is_node('u')}"
    return map(builder(Url), db.paged(f"{sql} ORDER BY u.url", "", site=site, now=now))


def edges(db: Database, site: int | None) -> Iterator[Edge]:
    """List the redirects between nodes, and the strongest link from each to each other."""
    for source in _paged(
        db,
        f"SELECT url FROM url s WHERE url > :last AND {_is_node('s')} ORDER BY url",
        {"site": site},
    ):
        chosen = {"source": source, "site": site}
        wanted = f"s.url = :source AND t.id != s.id AND {_is_node('t')}"
        for (target,) in db.rows(
            f"SELECT t.url FROM url s JOIN url t ON t.id = s.redirect_to WHERE {wanted}", chosen
        ):
            yield Edge(source, target, "redirect", None, None, None)
        strongest: dict[str, Edge] = {}
        for target, kind, text, in_content, role in db.rows(
            "SELECT t.url, label.kind, label.text, l.in_content, l.edge FROM url s"
            " JOIN link l ON l.source = s.id JOIN url t ON t.id = l.target"
            f" JOIN label ON label.id = l.label WHERE l.edge >= {Role.PAGE} AND {wanted}"
            " ORDER BY l.edge DESC, l.in_content DESC, l.place",
            chosen,
        ):
            region = "content" if in_content else "template"
            edge = Edge(source, target, kind, text, region, role == Role.VOTE)
            strongest.setdefault(target, edge)
        yield from strongest.values()


def _is_node(url: str) -> str:
    return f"{url}.site = coalesce(:site, {url}.site) AND {url}.role >= {Role.PAGE}"


def _paged(db: Database, sql: str, parameters: dict[str, object]) -> Iterator[str]:
    """Run a query for URLs above `:last`, a page at a time."""
    return (url for (url,) in db.paged(sql, "", 0, **parameters))
