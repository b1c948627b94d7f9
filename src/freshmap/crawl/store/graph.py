"""What only the whole graph can tell: true depths, roles, duplicates, and what is unlinked.

While crawling, a URL gets the depth and role of the first link seen to it. These steps correct
that from the link table alone, so the result does not depend on the order of fetches.
"""

from collections.abc import Collection

from freshmap.crawl.store.links import drop_page
from freshmap.index.engine.database import Database
from freshmap.index.feed import Published
from freshmap.index.sites import SiteRecord
from freshmap.models import Role
from freshmap.urls import plain_twin

_WIDE_LEVEL = 0.1  # Of a site's pages.
_BATCH = 2000
_GONE_KEPT_SECONDS = 90 * 86400


def dirty_sites(db: Database) -> list[int]:
    return [site for (site,) in db.rows("SELECT id FROM site WHERE dirty")]


def take_dirty_sites(db: Database) -> list[int]:
    rows = db.rows("UPDATE site SET dirty = FALSE, unranked = TRUE WHERE dirty RETURNING id")
    return [site for (site,) in rows]


def update_roles(db: Database) -> None:
    """Give each URL the role of its strongest link, through redirects."""
    strongest = f"""min({Role.PAGE}, max(
        coalesce((SELECT max(edge) FROM inlink WHERE target = u.id), 0),
        coalesce((SELECT max(role) FROM url r WHERE r.redirect_to = u.id), 0),
        coalesce((SELECT max({Role.PAGE}) FROM listing WHERE listing.url = u.id), 0)
    ))"""
    # A role falls only where the links that gave it have turned out to be actions.
    db.execute(
        f"UPDATE url AS u SET role = {Role.MENTION}"
        f" WHERE action IS NOT NULL AND role > {Role.MENTION} AND depth != 0 AND NOT is_pinned"
        f" AND {strongest} <= {Role.MENTION}"
    )
    while raised := db.rows(
        f"UPDATE url AS u SET role = {strongest}"
        f" WHERE role < {Role.PAGE} AND role < {strongest} RETURNING id"
    ):
        # An asset's body is not read. If it turns out to be a page, it is fetched again in full.
        unread = "url = ?1 AND digest IS NULL AND coalesce(content_type, 'html') LIKE '%html%'"
        db.execute_many(f"UPDATE page SET etag = NULL, last_modified = NULL WHERE {unread}", raised)
        db.execute_many(
            f"UPDATE url SET priority = depth WHERE id IN (SELECT url FROM page WHERE {unread})",
            raised,
        )
    # A link to a URL starts its count of redirects afresh, but 1 still tells that one leads here.
    is_target = """CAST(
        EXISTS (SELECT 1 FROM url r WHERE r.redirect_to = u.id AND r.state = 'redirect') AS INTEGER
    )"""
    is_linked = "EXISTS (SELECT 1 FROM inlink WHERE target = u.id)"
    db.execute(
        f"UPDATE url AS u SET hops = {is_target}"
        f" WHERE hops != {is_target} AND (hops = 0 OR {is_linked})"
    )


def update_depths(db: Database, site: int, record: SiteRecord) -> None:
    """Search a site breadth first, in SQL so that memory stays flat. A redirect is no click."""
    # One table serves every site: PostgreSQL would hold locks on each until the commit.
    db.execute("CREATE TEMP TABLE IF NOT EXISTS reach (id INTEGER PRIMARY KEY, depth INTEGER)")
    db.execute("CREATE INDEX IF NOT EXISTS reach_depth ON reach (depth)")
    db.execute_many(
        _reach("SELECT id, 0 FROM url WHERE url = ?"),
        [[url] for url in record.all_starts],
    )
    if record.is_list:
        pinned = "SELECT id, 0 FROM url WHERE site = ? AND is_pinned"
        db.execute(_reach(pinned), (site,))
    level = {"site": site, "depth": 0}
    here = "reach CROSS JOIN url u ON u.id = reach.id AND reach.depth = :depth AND u.site = :site"
    redirects = f"SELECT u.redirect_to, :depth FROM {here} WHERE u.redirect_to IS NOT NULL"
    clicks = (
        f"SELECT DISTINCT target, :depth + 1 FROM {here} CROSS JOIN link ON source = u.id"
        f" WHERE edge >= {Role.PAGE} AND target IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM reach seen WHERE seen.id = target)"
    )
    pages = f"site = {int(site)} AND role >= {Role.PAGE}"
    unreached = f"url WHERE {pages} AND NOT EXISTS (SELECT 1 FROM reach WHERE id = url.id)"
    width, wide = 0, _WIDE_LEVEL * db.value(f"SELECT count(*) FROM url WHERE {pages}")
    while True:
        while db.execute(_reach(redirects), level).rowcount:
            pass
        # The last level is often the widest, and need not be read if all has been reached.
        if width > wide and not db.value(f"SELECT 1 FROM {unreached} LIMIT 1"):
            break
        if not (width := db.execute(_reach(clicks), level).rowcount):
            break
        level["depth"] += 1
    _set_depths(db, "(SELECT depth FROM reach WHERE id = u.id)", pages)
    db.execute("TRUNCATE reach" if db.is_shared else "DELETE FROM reach")


def _reach(select: str) -> str:
    return f"INSERT INTO reach (id, depth) {select} ON CONFLICT DO NOTHING"


def update_leaf_depths(db: Database) -> None:
    """Assets and outside URLs lead nowhere, so they take their depth from what links to them."""
    nearest = """(SELECT min(depth) FROM (
        SELECT s.depth + 1 AS depth FROM inlink CROSS JOIN url s ON s.id = source
        WHERE target = u.id AND s.reached
        UNION ALL SELECT r.depth FROM url r WHERE r.redirect_to = u.id AND r.reached
    ) AS ways)"""
    _set_depths(db, nearest, f"site IS NULL OR role < {Role.PAGE}")


def _set_depths(db: Database, depth: str, which: str) -> None:
    db.execute(
        f"UPDATE url AS u SET (depth, reached) ="
        f" (SELECT coalesce(found, u.depth), found IS NOT NULL "
        f" FROM (SELECT {depth} AS found) AS way)"
        f" WHERE ({which}) AND {depth} IS NOT CASE WHEN reached THEN depth END"
    )


def mark_duplicates(db: Database, site: int) -> None:
    """Mark each `/index.html` that is the same page as its folder, and other such twins."""
    db.execute("UPDATE url SET duplicate_of = NULL WHERE site = ? AND duplicate_of > 0", (site,))
    last = 0
    while candidates := db.rows(
        "SELECT id, url FROM url WHERE site = ? AND state = 'ok' AND id > ?"
        " AND (url LIKE '%/index.%' OR url LIKE '%/default.%' OR url LIKE '%!%%' ESCAPE '!')"
        f" ORDER BY id LIMIT {_BATCH}",
        (site, last),
    ):
        _mark_twins(db, candidates)
        last = candidates[-1][0]


def _mark_twins(db: Database, candidates: list[tuple[int, str]]) -> None:
    # Where each answer carries a fresh token the bytes differ, but nothing that was read does.
    db.execute_many(
        """
        UPDATE url SET duplicate_of = (
            SELECT folder.id FROM url folder JOIN page f ON f.url = folder.id, page p
            WHERE folder.url = ?2 AND p.url = ?1 AND (
                p.digest = f.digest OR p.canonical = f.canonical AND p.title IS f.title
                OR p.title = f.title AND (p.h1, p.size, p.links) IS (f.h1, f.size, f.links)
            )
        ) WHERE id = ?1
        """,
        [(id_, twin) for id_, url in candidates if (twin := plain_twin(url)) != url],
    )


def prune(db: Database, starts: Collection[str], now: float) -> None:
    """Delete what nothing leads to or lists, if it is dead, a redirect, or may be a one-off query.

    What once worked is first kept for a while.
    """
    db.execute(
        "UPDATE url SET unreached_since = CASE WHEN NOT reached THEN ? END"
        " WHERE reached = (unreached_since IS NOT NULL)",
        (now,),
    )
    kept = set(starts)
    while doomed := [
        (url_id,)
        for url_id, url in db.rows(
            """
            SELECT id, url FROM url u
            WHERE NOT reached AND NOT is_pinned AND (state != 'ok' OR url LIKE '%?%')
                AND (published = 0 AND state != 'redirect' OR unreached_since < ?)
                AND NOT EXISTS (SELECT 1 FROM inlink WHERE target = u.id AND source != u.id)
                AND NOT EXISTS (SELECT 1 FROM url r WHERE r.redirect_to = u.id AND r.id != u.id)
                AND NOT EXISTS (SELECT 1 FROM listing WHERE listing.url = u.id)
            """,
            (now - _GONE_KEPT_SECONDS,),
        )
        if url not in kept
    ]:
        db.execute_many(
            "INSERT INTO change (url, at, kind) SELECT url, ?, 'gone' FROM url"
            f" WHERE id = ? AND published = {Published.PRESENT}",
            [(now, url_id) for (url_id,) in doomed],
        )
        for (url_id,) in doomed:
            drop_page(db, url_id)
        for table in ("response", "observation", "plan", "revision", "dating"):
            db.execute_many(f"DELETE FROM {table} WHERE url = ?", doomed)
        db.execute_many("DELETE FROM url WHERE id = ?", doomed)
