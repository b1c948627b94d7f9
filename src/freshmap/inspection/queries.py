"""How one page is reached: the path from the start, and the links that lead to it."""

from collections.abc import Iterator

from freshmap.index.engine.database import Database
from freshmap.models import Role
from freshmap.records import Inlink

TOP_INLINKS = 10
_SAMPLED_INLINKS = 5000
_FEW_STARTS = 1000

# A URL, and all that redirect to it or duplicate it.
_SAME_PAGE = """
    WITH RECURSIVE same (id) AS (
        SELECT CAST(:page AS BIGINT) UNION SELECT id FROM url WHERE duplicate_of = :page
        UNION SELECT url.id FROM same JOIN url ON url.redirect_to = same.id
    )
"""
_SAME = "(SELECT id FROM same)"
_INLINKS = f"inlink l CROSS JOIN url s ON s.id = l.source WHERE l.target IN {_SAME}"
# A page in the menu has inlinks from everywhere, so look for the first click from the starts.
_FROM_STARTS = f"""
    url s INDEXED BY url_start CROSS JOIN link l ON l.source = s.id
    WHERE s.depth = 0 AND l.target IN {_SAME}
"""


def page_urls(db: Database) -> Iterator[str]:
    """List the addresses of the stored pages."""
    sql = (
        "SELECT u.url FROM url u JOIN page p ON p.url = u.id"
        " WHERE p.digest IS NOT NULL AND u.url > :last ORDER BY u.url"
    )
    return (url for (url,) in db.paged(sql, ""))


def path_from_start(db: Database, page: int) -> tuple[str, ...]:
    """Return the pages of a shortest click path, the start first. Redirects are left out."""
    [(url, depth, reached)] = db.rows("SELECT url, depth, reached FROM url WHERE id = ?", (page,))
    path = [url]
    has_many_starts = db.value(f"SELECT 1 FROM url WHERE depth = 0 LIMIT 1 OFFSET {_FEW_STARTS}")
    while reached and depth:
        links = _INLINKS if depth > 1 or has_many_starts else _FROM_STARTS
        steps = db.rows(
            f"""
            {_SAME_PAGE} SELECT s.id, s.url, s.depth FROM {links}
                AND s.reached AND s.depth < :depth
                AND l.edge >= (SELECT role FROM url WHERE id = :page)
            ORDER BY s.depth DESC, (s.site IS (SELECT site FROM url WHERE id = :page)) DESC,
                l.edge DESC, s.url
            LIMIT 1
            """,
            {"page": page, "depth": depth},
        )
        if not steps:  # The links changed, and no graph pass has run since.
            return ()
        [(page, url, depth)] = steps
        path.append(url)
    return tuple(reversed(path)) if reached else ()


def top_inlinks(db: Database, page: int) -> tuple[Inlink, ...]:
    """Return the most descriptive link from each of the highest-ranked pages that link here."""
    rows = db.rows(
        f"""
        {_SAME_PAGE} SELECT s.id, s.url, voter.rank FROM (
            SELECT DISTINCT l.source, r.rank FROM inlink l LEFT JOIN rank r ON r.url = l.source
            WHERE l.target IN {_SAME} AND coalesce(r.rank, 0) >= :least
        ) AS voter CROSS JOIN url s ON s.id = voter.source
        WHERE s.id NOT IN {_SAME} AND s.duplicate_of IS NULL
        ORDER BY voter.rank DESC NULLS LAST, s.url LIMIT {TOP_INLINKS}
        """,
        {"page": page, "least": _least_top_rank(db, page)},
    )
    # In a join, a source's best link would be sought anew for each of its links.
    best_link = f"""
        {_SAME_PAGE} SELECT text, in_content FROM link JOIN label ON label.id = link.label
        WHERE source = :source AND target IN {_SAME}
        ORDER BY kind != 'a', text = '', in_content DESC, edge < {Role.VOTE}, place LIMIT 1
    """
    return tuple(
        Inlink(url, text, "content" if in_content else "template", rank)
        for source, url, rank in rows
        for text, in_content in db.rows(best_link, {"page": page, "source": source})
    )


def _least_top_rank(db: Database, page: int) -> float:
    """Return a lower bound on the top inlinks' rank, from a sample, so that few are sorted."""
    least = db.value(
        f"""
        {_SAME_PAGE} SELECT rank FROM rank WHERE url IN (
            SELECT s.id FROM {_INLINKS} AND s.id NOT IN {_SAME} AND s.duplicate_of IS NULL
            LIMIT {_SAMPLED_INLINKS}
        )
        ORDER BY rank DESC LIMIT 1 OFFSET {TOP_INLINKS - 1}
        """,
        {"page": page},
    )
    return float(least or 0)
