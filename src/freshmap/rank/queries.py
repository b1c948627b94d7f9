"""Reading a site's link graph, and storing and listing its PageRank."""

from collections.abc import Iterable, Iterator

from freshmap.index.engine.database import Database
from freshmap.index.listings import site_id
from freshmap.models import MAX_REDIRECTS, Role
from freshmap.records import Rank

_NODES = """
    url u CROSS JOIN page p ON p.url = u.id
    WHERE u.site = :site AND u.state = 'ok' AND p.digest IS NOT NULL AND u.duplicate_of IS NULL
"""
_COUNTED = f"edge = {Role.VOTE} AND in_content >= :content"
# Redirects are followed backward from the site's URLs, so that no other site's are read.
_ALIASES = f"""
    WITH RECURSIVE alias (id, page, hops) AS (
        SELECT id, coalesce(duplicate_of, id), 0 FROM url u
        WHERE site = :site AND redirect_to IS NULL AND (
            duplicate_of IS NOT NULL OR EXISTS (SELECT 1 FROM url WHERE redirect_to = u.id)
        )
        UNION ALL
        SELECT url.id, alias.page, alias.hops + 1 FROM alias
        CROSS JOIN url ON url.redirect_to = alias.id WHERE alias.hops < {MAX_REDIRECTS}
    )
"""


def sites(db: Database, *, only_unranked: bool) -> list[int]:
    rows = db.rows("SELECT id FROM site WHERE unranked >= ? ORDER BY id", [only_unranked])
    return [site for (site,) in rows]


def is_unranked(db: Database, site: int) -> bool:
    return bool(db.value("SELECT unranked FROM site WHERE id = ?", (site,)))


def nodes(db: Database, site: int) -> Iterator[int]:
    """Yield the ids of a site's `ok` HTML pages in rising order, duplicates aside."""
    return (
        page for (page,) in db.stream(f"SELECT u.id FROM {_NODES} ORDER BY u.id", {"site": site})
    )


def aliases(db: Database, site: int) -> Iterator[tuple[int, int]]:
    """Pair each redirect and duplicate with the URL of the site that it stands for."""
    return db.stream(f"{_ALIASES} SELECT id, page FROM alias WHERE id != page", {"site": site})


def votes(db: Database, site: int, *, content: bool) -> Iterator[tuple[int, str]]:
    """Yield a site's URLs and aliases, each with the ids that link to it, joined by commas."""
    rows = db.stream(
        f"""
        {_ALIASES} SELECT id, (
            SELECT group_concat(source) FROM inlink WHERE target = u.id AND {_COUNTED}
        )
        FROM (SELECT id FROM url WHERE site = :site UNION SELECT id FROM alias) AS u
        """,
        {"site": site, "content": content},
    )
    return ((target, sources) for target, sources in rows if sources)


def outlinks(db: Database, site: int, *, content: bool) -> Iterator[str]:
    """Yield for each of `nodes` the ids that it and its duplicates link to, joined by commas.

    One row for each page is several times faster to load than one for each link. A page's links
    out are bounded, as its links in are not.
    """
    rows = db.stream(
        f"""
        SELECT (SELECT group_concat(target) FROM link WHERE source = u.id AND {_COUNTED}), (
            SELECT group_concat(target) FROM url twin CROSS JOIN link ON source = twin.id
            WHERE twin.duplicate_of = u.id AND {_COUNTED}
        )
        FROM {_NODES} ORDER BY u.id
        """,
        {"site": site, "content": content},
    )
    return (",".join(filter(None, row)) for row in rows)


def store_ranks(db: Database, site: int, ranks: Iterable[tuple[int, float, float]]) -> None:
    """Replace a site's ranks in one step. A page may have gone since they were computed."""
    with db.transaction():
        db.execute("DELETE FROM rank WHERE url IN (SELECT id FROM url WHERE site = ?)", (site,))
        db.execute_many(
            "INSERT INTO rank (url, rank, content_rank) SELECT url, ?2, ?3 FROM page WHERE url = ?1"
            " ON CONFLICT (url) DO UPDATE SET rank = ?2, content_rank = ?3",
            ranks,
        )


def rank_of(db: Database, url: str | None) -> float:
    sql = "SELECT rank FROM url u JOIN rank r ON r.url = coalesce(duplicate_of, id) WHERE u.url = ?"
    return float(db.value(sql, (url,)) or 0)


def mark_ranked(db: Database, site: int) -> None:
    db.execute("UPDATE site SET unranked = FALSE, unreviewed = TRUE WHERE id = ?", (site,))


def ranks(db: Database, content: bool, site: str | None, limit: int | None) -> Iterator[Rank]:
    column = "content_rank" if content else "rank"
    rows = db.copy_of(
        f"SELECT u.url, r.{column} FROM rank r JOIN url u ON u.id = r.url"
        " WHERE ?1 IS NULL OR u.site = ?1 ORDER BY 2 DESC, 1 LIMIT ?2",
        (site_id(db, site), 2**62 if limit is None else limit),
    )
    return (Rank(*row) for row in rows)
