"""The audit's queries on pages."""

from collections.abc import Iterator
from typing import NamedTuple

from freshmap.index.engine.database import Database
from freshmap.index.verdict import WHY_NOT
from freshmap.models import Role

_PAGES = f"""
    SELECT u.id, u.url, u.status, u.response_time, p.size, p.title, p.description, p.h1,
        p.canonical, p.agent_noindex, p.forwards_to, p.is_not_found, {WHY_NOT},
        CASE WHEN u.reached THEN u.depth END,
        (SELECT min(depth) FROM url WHERE duplicate_of = u.id AND reached)
    FROM url u JOIN page p ON p.url = u.id
"""


class Page(NamedTuple):
    """An `ok` HTML page. It represents its twins, such as /index.html for /."""

    id: int
    url: str
    status: int | None
    response_time: float | None
    size: int
    title: str | None
    description: str | None
    h1: str | None
    canonical: str | None
    noindex: bool  # For the agent of --judge-as.
    forwards_to: str | None
    is_not_found: bool
    why_not: str | None
    direct_depth: int | None
    twin_depth: int | None

    @property
    def depth(self) -> int | None:
        """None if no chain of links from the start reaches it."""
        return min((x for x in (self.direct_depth, self.twin_depth) if x is not None), default=None)


def pages(db: Database, site: int) -> Iterator[Page]:
    where = "u.id > :last AND u.site = :site AND u.duplicate_of IS NULL AND p.digest IS NOT NULL"
    return map(Page._make, db.paged(f"{_PAGES} WHERE {where} ORDER BY u.id", site=site))


def page(db: Database, url_id: int) -> Page | None:
    return next(map(Page._make, db.rows(f"{_PAGES} WHERE u.id = ?", (url_id,))), None)


def twins(db: Database, site: int) -> dict[int, int]:
    sql = "SELECT id, duplicate_of FROM url WHERE duplicate_of IS NOT NULL AND site = ?"
    return dict(db.rows(sql, (site,)))


def stubs(db: Database, site: int) -> dict[int, int]:
    """Map each page that only forwards, by a refresh or a script, to its target."""
    sql = """
        SELECT u.id, t.id FROM url u JOIN page p ON p.url = u.id JOIN url t ON t.url = p.forwards_to
        WHERE u.site = ?
    """
    return dict(db.rows(sql, (site,)))


def met_addresses(db: Database, site: int) -> list[str]:
    sql = "SELECT url FROM url WHERE site = ? AND state != 'broken'"
    return [url for (url,) in db.rows(sql, (site,))]


def working_addresses(db: Database, site: int) -> list[str]:
    """List the URLs that answer well, except error pages."""
    sql = "SELECT u.url FROM url u JOIN page p ON p.url = u.id WHERE site = ? AND NOT is_not_found"
    return [url for (url,) in db.rows(sql, (site,))]


class Barred(NamedTuple):
    url: str
    rule: str
    is_start: bool
    is_content: bool  # Other agents may read it, links lead to it, and only the rule keeps it out.


def barred(db: Database, site: int) -> Iterator[Barred]:
    """Yield the pages that robots.txt bars to the agent of --judge-as."""
    sql = f"""
        SELECT u.id, u.url, u.barred_by, u.depth = 0 AND u.reached,
            p.digest IS NOT NULL AND u.duplicate_of IS NULL
                AND EXISTS (
                    SELECT 1 FROM inlink WHERE target = u.id AND edge = {Role.VOTE}
                )
                AND NOT (p.agent_noindex OR p.is_alternate OR p.is_not_found)
        FROM url u LEFT JOIN page p ON p.url = u.id
        WHERE u.id > :last AND u.site = :site AND u.barred_by IS NOT NULL AND u.role >= {Role.PAGE}
        ORDER BY u.id
    """
    return (Barred(*row[1:]) for row in db.paged(sql, site=site))


def partly_read(db: Database, site: int) -> tuple[int, str | None]:
    """Count the pages that were too large, had too many links or did not parse, and name one."""
    [(count, first)] = db.rows(
        "SELECT count(*), min(u.url) FROM url u LEFT JOIN page p ON p.url = u.id WHERE u.site = ?"
        " AND (p.problem IS NOT NULL OR u.state = 'skipped' AND u.status BETWEEN 200 AND 299)",
        (site,),
    )
    return count, first


def is_listed(db: Database, page: int) -> bool:
    sql = """
        SELECT 1 FROM listing
        WHERE url IN (SELECT id FROM url WHERE duplicate_of = :page UNION SELECT :page) LIMIT 1
    """
    return bool(db.value(sql, {"page": page}))


def is_only_embedded(db: Database, page: int) -> bool:
    """Tell whether frames or images load a page, while no link that passes rank leads to it."""
    sql = f"""
        SELECT 1 WHERE NOT EXISTS (
            SELECT 1 FROM inlink WHERE target = :page AND edge = {Role.VOTE} AND source != :page
        ) AND EXISTS (
            SELECT 1 FROM inlink CROSS JOIN link l ON l.source = inlink.source
            JOIN label ON label.id = l.label
            WHERE inlink.target = :page AND l.target = :page
                AND label.kind IN ('frame', 'iframe', 'img')
        )
    """
    return bool(db.value(sql, {"page": page}))


def is_only_linked_unseen(db: Database, page: int) -> bool:
    """Tell whether every link to a page is nofollow and on a noindex page, as in a wiki's logs."""
    sql = f"""
        SELECT 1 WHERE NOT EXISTS (
            SELECT 1 FROM inlink l LEFT JOIN page p ON p.url = l.source
            WHERE l.target = :page AND l.source != :page
                AND (l.edge = {Role.VOTE} OR NOT coalesce(p.agent_noindex, FALSE))
        ) AND EXISTS (SELECT 1 FROM inlink WHERE target = :page AND source != :page)
    """
    return bool(db.value(sql, {"page": page}))


def has_internal_link(db: Database, page: int, origin: str) -> bool:
    """Tell whether a page links to another page of its site or its origin."""
    sql = """
        SELECT 1 FROM link l JOIN label ON label.id = l.label JOIN url t ON t.id = l.target
        WHERE l.source = :page AND label.kind IN ('a', 'area', 'frame', 'iframe')
            AND coalesce(t.duplicate_of, t.id) != :page
            AND (t.site IS NOT NULL OR substr(t.url, 1, length(:root)) = :root)
        LIMIT 1
    """
    return bool(db.value(sql, {"page": page, "root": f"{origin}/"}))
