"""Stored visits that await change detection."""

import json
from dataclasses import astuple
from typing import NamedTuple

from freshmap.freshness.schedule import DeployDetector
from freshmap.index.engine.database import Database, id_list
from freshmap.index.responses import unpack_body, unpack_headers
from freshmap.models import Headers, Role
from freshmap.records import State


class Observation(NamedTuple):
    id: int
    url: str
    site: int | None
    at: float
    state: str
    status: int | None
    has_failed: bool
    role: int
    published: int
    redirect_to: str | None
    dated_at: float | None
    compared_bytes: int | None  # Of the new version, where there is an old one to compare.
    file_digest: int | None
    published_digest: int | None
    is_noindex: bool | None
    is_file: bool
    redirected_at: float | None
    is_start: bool
    digest: int | None


class Version(NamedTuple):
    headers: Headers
    body: bytes | None


# Each records a visit to the URL ?1 at the time ?2. Of the answers replaced, the oldest is kept.
NOTE = "INSERT INTO observation (url, at) VALUES (?1, ?2) ON CONFLICT (url) DO UPDATE SET at = ?2"
NOTE_WITH_OLD = """
    INSERT INTO observation AS o (url, at, headers, body) VALUES (
        ?1, ?2,
        (SELECT headers FROM response WHERE url = ?1), (SELECT body FROM response WHERE url = ?1)
    )
    ON CONFLICT (url) DO UPDATE SET at = ?2, headers = coalesce(o.headers, excluded.headers),
        body = CASE WHEN o.headers IS NULL THEN excluded.body ELSE o.body END
"""


def pending(db: Database, limit: int) -> list[Observation]:
    rows = db.rows(
        """
        SELECT u.id, u.url, u.site, o.at, u.state, u.status, u.error IS NOT NULL, u.role,
            u.published, (SELECT url FROM url WHERE id = u.redirect_to),
            p.dated_at,
            CASE WHEN o.headers IS NOT NULL THEN
                CASE WHEN p.digest IS NULL THEN 0 ELSE p.size END
            END,
            p.file_digest, u.published_digest, p.noindex, p.digest IS NULL, u.redirected_at,
            u.depth = 0, p.digest
        FROM observation o CROSS JOIN url u ON u.id = o.url LEFT JOIN page p ON p.url = u.id
        WHERE coalesce(p.parsed_with, 0) >= 0
        ORDER BY o.at, o.url LIMIT ?
        """,
        (limit,),
    )
    return list(map(Observation._make, rows))


def versions(db: Database, url_id: int) -> tuple[Version, Version]:
    """Return the answer before an observation, and the stored one."""
    old, new = (
        Version(unpack_headers(headers), None if body is None else unpack_body(db, body))
        for table in ("observation", "response")
        for headers, body in db.rows(f"SELECT headers, body FROM {table} WHERE url = ?", (url_id,))
    )
    return old, new


def remember(db: Database, group: list[Observation]) -> None:
    """Keep what the next visits are to be compared with: files' bytes, and passing redirects."""
    db.execute_many(
        "UPDATE url SET published_digest = ? WHERE id = ?",
        [(x.file_digest, x.id) for x in group if x.file_digest not in (None, x.published_digest)],
    )
    flipped = (x for x in group if (x.state == State.REDIRECT) != (x.redirected_at is not None))
    db.execute_many(
        "UPDATE url SET redirected_at = ? WHERE id = ?",
        [(None if x.redirected_at else x.at, x.id) for x in flipped if x.published],
    )


def clear(db: Database, url_ids: list[int]) -> None:
    db.execute(f"DELETE FROM observation WHERE url IN {id_list(url_ids)}")


def brought_new_urls(db: Database, url_id: int, since: float) -> bool:
    """Tell whether a page's content links to a page of its site that was first seen lately."""
    return bool(
        db.value(
            "SELECT 1 FROM link l CROSS JOIN url t ON t.id = l.target WHERE l.source = ?"
            f" AND l.in_content AND l.edge >= {Role.PAGE} AND t.first_seen > ? AND NOT t.refused"
            " LIMIT 1",
            (url_id, since),
        )
    )


def fetch_times(db: Database, site: int, until: float, limit: int) -> list[float]:
    """Return when a site's most recently fetched pages were fetched, the earliest first."""
    planned = db.rows(
        "SELECT url, visited_at FROM plan WHERE site = ? AND ttl IS NOT NULL"
        " ORDER BY visited_at DESC LIMIT ?",
        (site, limit),
    )
    waiting = db.rows(
        "SELECT o.url, at FROM observation o CROSS JOIN url u ON u.id = o.url"
        " WHERE at <= ? AND u.site = ? AND u.state = 'ok' ORDER BY at DESC LIMIT ?",
        (until, site, limit),
    )
    return sorted(dict([*planned, *waiting]).values())


def titles(db: Database, site: int, limit: int) -> list[str]:
    rows = db.rows(
        "SELECT title FROM plan CROSS JOIN page ON page.url = plan.url"
        " WHERE site = ? AND title IS NOT NULL ORDER BY due_at LIMIT ?",
        (site, limit),
    )
    return [title for (title,) in rows]


def load_deploy_detector(db: Database, site: int) -> DeployDetector:
    return DeployDetector(
        *json.loads(db.value("SELECT lookout FROM site WHERE id = ?", (site,)) or "[]")
    )


def save_deploy_detector(db: Database, site: int, detector: DeployDetector) -> None:
    db.execute("UPDATE site SET lookout = ? WHERE id = ?", (json.dumps(astuple(detector)), site))
