"""What the index holds of a site, as far as its health is concerned."""

from collections.abc import Collection
from typing import NamedTuple

from freshmap.freshness.diagnosis import LARGEST_SAMPLE
from freshmap.index.engine.database import Database, id_list
from freshmap.index.incidents import Place

_MOST_STARTS = 3


class Known(NamedTuple):
    """How a URL stood after its last visit. From `title` on, these are fields of `Facts`."""

    state: str
    status: int | None
    redirect_to: str | None
    content_type: str | None
    title: str | None
    h1: str | None
    words: int | None
    fingerprint: int | None
    description: str | None
    canonical: str | None
    noindex: bool | None
    agent_noindex: bool | None


FACTS = Known._fields[Known._fields.index("title") :]


def known(db: Database, url_ids: Collection[int]) -> dict[int, Known]:
    if not url_ids:
        return {}
    rows = db.rows(
        "SELECT u.id, u.state, u.status, (SELECT url FROM url WHERE id = u.redirect_to),"
        f" p.content_type, {', '.join(FACTS)} FROM url u LEFT JOIN page p ON p.url = u.id"
        f" WHERE u.id IN {id_list(url_ids)}"
    )
    return {url_id: Known(*row) for url_id, *row in rows}


def sample(db: Database, place: Place, *, only_listed: bool) -> list[int]:
    """Pick pages that were well, and unlike each other.

    Ids are hashed by the golden ratio, so that the first few already spread over all sections.
    """
    rows = db.rows(
        f"""
        SELECT min(u.id) FROM url u CROSS JOIN page p ON p.url = u.id
        WHERE u.site = ? AND u.state = 'ok' AND +u.host = ? AND u.failures = 0 AND u.action IS NULL
            AND p.digest IS NOT NULL AND {"u.is_pinned" if only_listed else "TRUE"}
        GROUP BY coalesce(p.fingerprint, p.digest)
        ORDER BY (min(u.id) * 2654435769) & 4294967295 LIMIT {LARGEST_SAMPLE}
        """,
        place,
    )
    return [url_id for (url_id,) in rows]


def starts(db: Database, place: Place) -> list[int]:
    """Return a site's start URLs, and those that they redirect to."""
    rows = db.rows(
        "SELECT id FROM url WHERE depth = 0 AND +site = ? AND +host = ? AND NOT refused"
        f" AND state != 'queued' ORDER BY id LIMIT {_MOST_STARTS}",
        place,
    )
    return [url_id for (url_id,) in rows]


def starts_fetched_at(db: Database, site: int) -> float | None:
    sql = "SELECT max(fetched_at) FROM url WHERE depth = 0 AND +site = ?"
    found: float | None = db.value(sql, (site,))
    return found


def is_newer(db: Database, url: str, than: Collection[int]) -> bool:
    """Tell whether a URL is unknown, or was found only after some pages were last fetched."""
    sql = f"SELECT max(fetched_at) FROM url WHERE id IN {id_list(than)}"
    return not db.value(f"SELECT 1 FROM url WHERE url = ? AND first_seen <= ({sql})", (url,))


def stored_page(db: Database, place: Place, url: str) -> int | None:
    sql = "SELECT id FROM url WHERE +site = ? AND +host = ? AND url = ? AND state = 'ok'"
    found: int | None = db.value(sql, (*place, url))
    return found


def sites_of_host(db: Database, host: int, sites: Collection[int]) -> list[int]:
    """Return those of the sites that have stored pages on a host."""
    rows = db.rows(
        f"SELECT id FROM site WHERE id IN {id_list(sites)} AND EXISTS"
        " (SELECT 1 FROM url u WHERE u.site = site.id AND u.state = 'ok' AND +u.host = ?)",
        (host,),
    )
    return [site for (site,) in rows]


def robots(db: Database, host: int) -> bytes | None:
    body = db.value("SELECT robots FROM host WHERE id = ?", (host,))
    return None if body is None else bytes(body)


def changed_robots(db: Database, origin: str, body: bytes) -> int | None:
    """Return the host's id if it had another robots.txt."""
    sql = "SELECT id FROM host WHERE origin = ? AND robots != ?"
    found: int | None = db.value(sql, (origin, body))
    return found
