"""The parts of a verdict that change with no fetch: the judged agent's robots.txt, and expiry."""

import math

from freshmap import urls
from freshmap.fetch.robots import Robots
from freshmap.index.engine.database import Database


def store_robots(db: Database, origin: str, body: bytes) -> None:
    """Keep an origin's robots.txt. If it has changed, its sites are due for a graph pass."""
    sql = "UPDATE host SET robots = ?1 WHERE origin = ?2 AND (robots IS NULL OR robots != ?1)"
    if db.execute(sql, (body, origin)).rowcount:
        db.execute(
            "UPDATE site SET dirty = TRUE WHERE substr(url, 1, ?) = ?", (len(origin), origin)
        )


def update_bans(db: Database, site: int, agent: str) -> tuple[list[int], list[int]]:
    """Note on each URL of a site the rule of robots.txt that bars the agent from it.

    Return the URLs whose ban came or went: those for which the file changed, and the others.
    """
    rules: dict[str, list[Robots]] = {}  # By origin: as it is, and as it was.
    changed, by_the_file, others = [], list[int](), list[int]()
    sql = "SELECT id, url, barred_by FROM url WHERE site = :site AND id > :last ORDER BY id"
    for url_id, url, barred_by in db.paged(sql, site=site) if _may_bar(db, site) else ():
        if (origin := urls.origin(url)) not in rules:
            files = "SELECT robots, coalesce(robots_applied, robots) FROM host WHERE origin = ?"
            bodies = next(iter(db.rows(files, (origin,))), (b"", b""))
            rules[origin] = [Robots(bytes(body or b""), agent) for body in bodies]
        now, before = rules[origin]
        if (rule := now.refusal(path := urls.path_and_query(url))) != barred_by:
            changed.append((rule, url_id))
            (others if bool(before.refusal(path)) == bool(rule) else by_the_file).append(url_id)
    db.execute_many("UPDATE url SET barred_by = ? WHERE id = ?", changed)
    return by_the_file, others


def mark_applied(db: Database) -> None:
    db.execute("UPDATE host SET robots_applied = robots WHERE robots IS NOT NULL")


def _may_bar(db: Database, site: int) -> bool:
    return bool(
        db.value(
            "SELECT 1 FROM host WHERE length(robots) > 0"
            " UNION ALL SELECT 1 FROM url WHERE barred_by IS NOT NULL AND site = ? LIMIT 1",
            (site,),
        )
    )


def next_expiry(db: Database) -> float:
    sql = "SELECT min(expires_at) FROM page WHERE expires_at IS NOT NULL AND NOT agent_noindex"
    return math.inf if (found := db.value(sql)) is None else float(found)


def expire(db: Database, now: float) -> list[int]:
    """Make noindex the pages whose `unavailable_after` has passed, and return them."""
    sql = "UPDATE page SET agent_noindex = TRUE WHERE expires_at <= ? AND NOT agent_noindex"
    return [page for (page,) in db.rows(f"{sql} RETURNING url", (now,))]
