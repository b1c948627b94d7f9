"""Queries on the index for the pages that search and extraction read."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from freshmap.index.documents import Omission
from freshmap.index.engine.database import Database
from freshmap.index.views import landing


class Entry(NamedTuple):
    id: int
    url: str
    site: int
    version: str  # Differs whenever its text or its links may.
    aliases: str  # The URLs that redirect to it or duplicate it, with spaces between.
    rank: float | None
    fresh_at: float | None
    is_document: bool


def version(db: Database) -> str:
    """Return a text that changes whenever `entries` may. It is many times quicker to read."""
    sums = (
        "SELECT id, version, dirty, unranked, url FROM site ORDER BY id",
        "SELECT count(*), sum(fetched), sum(started_at), count(finished_at) FROM run",
        "SELECT count(*), sum(fetched_at), sum(fresh_at), sum(redirect_to), sum(duplicate_of)"
        " FROM url",
        "SELECT count(*), sum(digest % 1000003), sum(parsed_with % 1000003),"
        " sum(CASE WHEN noindex THEN url END) FROM page",
        "SELECT sum(rank * url) FROM rank",
    )
    with db.transaction(writes=False):
        return repr([db.rows(sql) for sql in sums])


def entries(db: Database, left_out: Mapping[str, Omission]) -> Iterator[Entry]:
    """List the `ok` HTML pages by id."""
    aliases = _aliases(db, left_out)
    for page, url, site, digest, method, lang, rank, fresh_at in db.paged(
        "SELECT u.id, u.url, u.site, p.digest, p.parsed_with, p.lang, r.rank, u.fresh_at"
        " FROM page p JOIN url u ON u.id = p.url LEFT JOIN rank r ON r.url = p.url"
        " WHERE p.url > :last AND p.digest IS NOT NULL AND u.state = 'ok' AND u.site IS NOT NULL"
        " ORDER BY p.url"
    ):
        others, version = " ".join(sorted(aliases.get(url, ()))), f"{digest} {method} {lang}"
        yield Entry(page, url, site, version, others, rank, fresh_at, url not in left_out)


def _aliases(db: Database, left_out: Mapping[str, Omission]) -> dict[str, list[str]]:
    copies = {url: document for url, (_, document) in left_out.items() if document}
    redirects = db.rows(
        "SELECT u.url, e.url FROM url u CROSS JOIN url e"
        f" WHERE u.redirect_to IS NOT NULL AND e.id = {landing('u.id')}"
    )
    found = defaultdict(list)
    for url, end in (*redirects, *copies.items()):
        found[copies.get(end, end)].append(url)
    return found


def language(db: Database, page: int) -> str | None:
    declared: str | None = db.value("SELECT lang FROM page WHERE url = ?", (page,))
    return declared


def anchors_from(db: Database, page: int) -> list[tuple[str, str]]:
    """Return the target and text of the links in a page's content."""
    return db.rows(
        "SELECT DISTINCT t.url, label.text FROM link l"
        " JOIN label ON label.id = l.label JOIN url t ON t.id = l.target"
        " WHERE l.source = ? AND l.in_content AND l.target != l.source"
        " AND label.kind IN ('a', 'area') AND label.text != ''",
        (page,),
    )


def by_url(db: Database, site: int | None) -> Iterator[tuple[int, str]]:
    """List the id and URL of every `ok` HTML page, in the order of the URLs."""
    sql = "SELECT u.id, u.url FROM url u JOIN page p ON p.url = u.id WHERE u.url > :last"
    sql += (
        f" AND u.state = 'ok' AND p.digest NOTNULL{'' if site is None else ' AND u.site = :site'}"
    )
    return db.paged(f"{sql} ORDER BY u.url", "", 1, site=site)
