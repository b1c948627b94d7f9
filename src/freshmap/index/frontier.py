"""The queue. A URL is in it while it has a priority, and leaves it when its visit is stored."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from freshmap.index.engine.database import Database, id_list
from freshmap.index.incidents import HELD_PLACES
from freshmap.index.views import landing
from freshmap.models import FAMILY, OUTSIDE, QueuedUrl

# A new URL's priority is its depth. It was found on a new or changed page, so it goes first.
REVISIT = 1e6
_RECHECK = 1.5e6  # Of a page that is not due. If it is unchanged, its plan stays as it was.
_SAMPLE = 2e6  # Of a family of URLs that was cut.
_LAST = 1e7
NAMED = -1  # A URL of a list, or an outside one.


class QueuedHost(NamedTuple):
    id: int
    origin: str
    not_before: float


@dataclass(frozen=True)
class QueueFilter:
    """The part of the queue that a run works on. Its properties are SQL."""

    sites: Collection[int] | None  # None for all.
    with_outside: bool = False
    only_named: bool = False

    @cached_property
    def _is_ours(self) -> str:
        return "+site IS NOT NULL" if self.sites is None else f"+site IN {id_list(self.sites)}"

    @cached_property
    def _is_open(self) -> str:
        return f"{self._is_ours} AND (site, host) NOT IN {HELD_PLACES}"

    @property
    def urls(self) -> str:
        test = "priority < 0" if self.only_named else "priority IS NOT NULL"
        return f"{test} AND ({self._is_open}{' OR +site IS NULL' * self.with_outside})"

    @property
    def sitemaps(self) -> str:
        return "FALSE" if self.only_named else f"is_queued AND {self._is_open}"

    @property
    def hosts(self) -> str:
        return f"""(
            (SELECT 1 FROM url WHERE url.host = host.id AND {self.urls}
                ORDER BY priority LIMIT 1) = 1
            OR EXISTS (SELECT 1 FROM sitemap WHERE sitemap.host = host.id AND {self.sitemaps})
            OR EXISTS (SELECT 1 FROM checkup WHERE checkup.host = host.id AND {self._is_ours})
        )"""

    @property
    def unparsed(self) -> str:
        return f"page CROSS JOIN url u ON u.id = page.url WHERE parsed_with < 0 AND {self._is_ours}"


def host_id(db: Database, origin: str) -> int:
    find = "SELECT id FROM host WHERE origin = ?"
    add = "INSERT INTO host (origin) VALUES (?) RETURNING id"
    return int(db.value(find, (origin,)) or db.value(add, (origin,)))


def host_of(db: Database, origin: str) -> QueuedHost:
    sql = "SELECT id, origin, not_before FROM host WHERE id = ?"
    return QueuedHost(*db.rows(sql, (host_id(db, origin),))[0])


def abandon_passes(db: Database, sites: Collection[int]) -> None:
    db.execute(f"UPDATE site SET pass_open = FALSE WHERE id IN {id_list(sites)}")


def open_pass(db: Database, sites: Collection[int]) -> None:
    """Queue every URL of the sites, unless a pass that was cut short is to be resumed."""
    chosen = id_list(sites)
    idle = f"priority IS NULL AND NOT refused AND coalesce(reason, '') NOT LIKE '{FAMILY}%'"
    db.execute(
        f"UPDATE url SET priority = {REVISIT} + depth WHERE {idle}"
        f" AND site IN (SELECT id FROM site WHERE id IN {chosen} AND NOT pass_open)"
    )
    db.execute(
        "UPDATE sitemap SET is_queued = TRUE"
        f" WHERE site IN (SELECT id FROM site WHERE id IN {chosen} AND NOT pass_open)"
    )
    # Even a resumed pass looks at these again: robots.txt may have changed.
    db.execute(
        f"UPDATE url SET priority = {_LAST} WHERE {idle} AND site IN {chosen} AND state = 'blocked'"
    )
    db.execute(f"UPDATE site SET pass_open = TRUE WHERE id IN {chosen}")


def open_list(db: Database, listed: Iterable[str]) -> None:
    """Make `listed` the only named URLs in the queue."""
    db.execute("UPDATE url SET priority = 1 WHERE priority < 0 AND site IS NOT NULL")
    db.execute_many(
        f"UPDATE url SET priority = {NAMED} WHERE url = ? AND NOT refused",
        ((url,) for url in listed),
    )


def close_passes(db: Database) -> set[int]:
    """End the passes of the sites that have nothing in the queue, and return those sites."""
    rows = db.rows(
        "UPDATE site SET pass_open = FALSE WHERE id NOT IN"
        " (SELECT site FROM url WHERE priority IS NOT NULL AND site IS NOT NULL) RETURNING id"
    )
    return {site for (site,) in rows}


def requeue_redirect_loops(db: Database, sites: Collection[int]) -> None:
    db.execute(
        f"UPDATE url AS u SET priority = depth WHERE redirect_to IS NOT NULL AND NOT refused"
        f" AND site IN {id_list(sites)} AND {landing('u.id')} IS NULL"
    )


def requeue_blocked(db: Database, host: int) -> None:
    db.execute(
        f"UPDATE url SET priority = {REVISIT} + depth WHERE priority IS NULL AND NOT refused"
        " AND site IN (SELECT id FROM site) AND state = 'blocked' AND +host = ?",
        (host,),
    )


def recheck(db: Database, site: int, before: float = 1e18, *, only_starts: bool = False) -> None:
    """Queue the pages of a site that the feed has told of, unless they were fetched lately."""
    db.execute(
        f"UPDATE url SET priority = {_RECHECK} WHERE priority IS NULL AND NOT refused"
        f" AND {'depth = 0 AND +' * only_starts}site = ? AND published != 0 AND fetched_at < ?",
        (site, before),
    )


def queue_first(db: Database, urls: Collection[int]) -> None:
    if urls:
        db.execute(f"UPDATE url SET priority = 0 WHERE id IN {id_list(urls)} AND NOT refused")


def hosts_with_work(db: Database, queue_filter: QueueFilter) -> list[QueuedHost]:
    rows = db.rows(f"SELECT id, origin, not_before FROM host WHERE {queue_filter.hosts}")
    return [QueuedHost(*row) for row in rows]


_QUEUED_URLS = f"""
    SELECT u.id, u.url, coalesce(u.site, {OUTSIDE}), u.host, u.state, u.role, u.depth, u.hops,
        u.failures, u.failing_since,
        p.status, p.etag, p.last_modified, p.digest, u.priority >= {_LAST},
        p.size, u.error, u.priority < 0 OR u.priority = {_SAMPLE}, u.priority = {_RECHECK}
    FROM url u LEFT JOIN page p ON p.url = u.id
"""


def peek(db: Database, host: int, queue_filter: QueueFilter, limit: int) -> list[QueuedUrl]:
    sql = f"WHERE u.host = ? AND {queue_filter.urls} ORDER BY u.priority, u.id LIMIT ?"
    return [QueuedUrl(*row) for row in db.rows(f"{_QUEUED_URLS} {sql}", (host, limit))]


def load(db: Database, url_ids: Sequence[int]) -> list[QueuedUrl]:
    """Return URLs in the order given, whether or not they are in the queue."""
    rows = db.rows(f"{_QUEUED_URLS} WHERE u.id IN {id_list(url_ids)} AND NOT u.refused")
    return sorted((QueuedUrl(*row) for row in rows), key=lambda x: url_ids.index(x.id))


def unchanged(db: Database, taken: Collection[QueuedUrl]) -> set[int]:
    """Return the ids of the URLs that still wait in the queue just as they were taken."""
    rows = db.rows(
        f"SELECT u.id, coalesce(u.site, {OUTSIDE}), p.status, p.digest"
        " FROM url u LEFT JOIN page p ON p.url = u.id"
        f" WHERE u.id IN {id_list([queued.id for queued in taken])} AND u.priority IS NOT NULL"
    )
    current = set(rows)
    return {x.id for x in taken if (x.id, x.site, x.stored_status, x.digest) in current}


def unparsed(db: Database, queue_filter: QueueFilter, limit: int) -> list[int]:
    return [
        page for (page,) in db.rows(f"SELECT u.id FROM {queue_filter.unparsed} LIMIT ?", (limit,))
    ]


def queue_samples(db: Database, urls: Collection[int]) -> None:
    queued = f"priority = {_SAMPLE}, state = 'queued', reason = NULL"
    db.execute(f"UPDATE url SET {queued} WHERE id IN {id_list(urls)}")


def postpone(db: Database, urls: Collection[int]) -> None:
    db.execute(
        f"UPDATE url SET priority = {_LAST} WHERE id IN {id_list(urls)} AND priority NOTNULL"
    )


def length(db: Database, queue_filter: QueueFilter) -> int:
    return int(db.value(f"SELECT count(*) FROM url WHERE {queue_filter.urls}"))


def is_of_a_site(db: Database, host: int) -> bool:
    return bool(
        db.value(
            "SELECT 1 FROM url WHERE host = ?1 AND priority IS NOT NULL AND site IS NOT NULL"
            " UNION ALL SELECT 1 FROM sitemap WHERE host = ?1 AND is_queued"
            " UNION ALL SELECT 1 FROM checkup WHERE host = ?1 LIMIT 1",
            (host,),
        )
    )


def note_host(db: Database, host: int, problem: str | None, not_before: float) -> None:
    db.execute(
        "UPDATE host SET problem = ?, not_before = ? WHERE id = ?", (problem, not_before, host)
    )
