"""The URLs outside every scope that --external checks. They have no site, and are not refused."""

from collections.abc import Collection, Iterator

from freshmap.index.engine.database import Database, id_list
from freshmap.index.frontier import NAMED
from freshmap.models import MAX_REDIRECTS, OUT_OF_SCOPE, Role


def to_check(
    db: Database, sites: Collection[int], trusted_since: float | None
) -> Iterator[tuple[int, str]]:
    """Yield the outside URLs that the sites lead to, and that were never asked for.

    Given `trusted_since`, also yield those that have not worked since then.
    """
    is_stale = "NOT refused AND (state NOT IN ('ok', 'redirect') OR fetched_at <= :since)"
    sql = f"""
        SELECT id, url FROM url u
        WHERE id > :last AND site IS NULL AND priority IS NULL AND role >= {Role.ASSET}
            AND (reason = :reason OR {"FALSE" if trusted_since is None else is_stale})
            AND hops <= {MAX_REDIRECTS} AND (
                EXISTS (
                    SELECT 1 FROM inlink CROSS JOIN url s ON s.id = source
                    WHERE target = u.id AND s.site IN {id_list(sites)}
                ) OR EXISTS (
                    SELECT 1 FROM url r
                    WHERE r.redirect_to = u.id AND (r.site IS NULL OR r.site IN {id_list(sites)})
                )
            )
        ORDER BY id
    """
    return db.paged(sql, reason=OUT_OF_SCOPE, since=trusted_since)


def queue(db: Database, url_id: int, host: int) -> None:
    db.execute(
        f"UPDATE url SET priority = {NAMED}, host = ?, refused = FALSE,"
        " state = CASE WHEN refused THEN 'queued' ELSE state END,"
        " reason = CASE WHEN NOT refused THEN reason END WHERE id = ?",
        (host, url_id),
    )


def clear_queue(db: Database) -> None:
    """Take out what a run did not get to. The next one that checks outside links finds it again."""
    left = "priority IS NOT NULL AND site IS NULL"
    db.execute(
        "UPDATE url SET refused = TRUE, state = 'skipped', reason = ?"
        f" WHERE {left} AND state = 'queued'",
        (OUT_OF_SCOPE,),
    )
    db.execute(f"UPDATE url SET priority = NULL WHERE {left}")
