"""The public relations `urls` and `links`, and the pieces of SQL that other queries share.

They stand on two private views, which each engine makes in its own way:

- `link (source, place, target, label, line, in_content, edge)` has every link, to read by source.
- `inlink (target, source, edge, in_content)` has a page's distinct links, some perhaps twice, to
  read by target, which is 0 for an invalid address.
"""

from dataclasses import fields

from freshmap.index.verdict import INDEXABLE, WHY_NOT
from freshmap.models import LINKS_OF_AN_ELEMENT, MAX_REDIRECTS
from freshmap.records import Url

BLOCK_LINK_COLUMNS = (
    "b.source, b.place + l.place AS place, l.target, l.label, b.line + l.line AS line,"
    " l.in_content, l.edge"
)
# The row of `link` with the source ?1 and the place ?2. The view would read all the page's links.
LINK_AT = f"""(
    SELECT {BLOCK_LINK_COLUMNS} FROM page_block b
    CROSS JOIN block_link l ON l.block = b.block AND l.place = ?2 - b.place WHERE b.source = ?1
)"""
HALF_FRESH_SECONDS = 7 * 86400
DUE_AT = "max(plan.due_at - site.lead, plan.earliest)"
_SQL_NOW = "strftime('%s', 'now')"
DEPTH = "CASE WHEN u.reached THEN u.depth END"
IS_LISTED = "EXISTS (SELECT 1 FROM listing WHERE listing.url = u.id)"
IS_REACHED = """(
    u.reached OR EXISTS (SELECT 1 FROM url WHERE id = u.duplicate_of AND reached)
    OR EXISTS (SELECT 1 FROM url WHERE duplicate_of = u.id AND reached)
)"""
# The other pages that link to a URL, or to its duplicates, straight or through redirects.
# Few URLs need the recursion.
# BETWEEN keeps PostgreSQL from a hash join, which would read all links for each URL.
INLINKS = """CASE WHEN EXISTS (SELECT 1 FROM url WHERE redirect_to = u.id)
    OR EXISTS (SELECT 1 FROM url WHERE duplicate_of = u.id) THEN (
    WITH RECURSIVE hop (id) AS (
        SELECT u.id UNION SELECT id FROM url WHERE duplicate_of = u.id
        UNION SELECT url.id FROM hop CROSS JOIN url WHERE url.redirect_to = hop.id
    )
    SELECT count(DISTINCT source) FROM hop CROSS JOIN inlink
    WHERE target BETWEEN hop.id AND hop.id AND source NOT IN (SELECT id FROM hop)
) ELSE (
    SELECT count(DISTINCT source) FROM inlink WHERE target = u.id AND source != u.id
) END"""


def iso(column: str) -> str:
    return f"strftime('%Y-%m-%dT%H:%M:%SZ', {column}, 'unixepoch')"


def _link_state(state: str) -> str:
    return f"""CASE {state} WHEN 'ok' THEN 'ok' WHEN 'queued' THEN 'dangling'
        WHEN 'broken' THEN 'broken' ELSE 'unchecked' END"""


def landing(url_id: str) -> str:
    """SQL for the id of the URL at the end of a URL's redirects: null if they never end."""
    return f"""(
        WITH RECURSIVE hop (id, next, taken) AS (
            SELECT origin.id, origin.redirect_to, 0 FROM url origin WHERE origin.id = {url_id}
            UNION ALL
            SELECT url.id, url.redirect_to, taken + 1 FROM hop JOIN url ON url.id = hop.next
            WHERE taken < {MAX_REDIRECTS}
        )
        SELECT id FROM hop WHERE next IS NULL
    )"""


def url_columns(now: str) -> str:
    """Return the SQL for the fields of `Url`. One that is not named here is a column of `page`."""
    # The time moves in steps of ten minutes, so that two listings in a row agree.
    age = f"max((CAST({now} AS BIGINT) / 600 + 1) * 600 - u.fresh_at, 0)"
    left = (
        "CASE WHEN u.state = 'queued' THEN 'its host was left for later, as ' || host.problem END"
    )
    sql = {
        **{x: f"u.{x}" for x in ("url", "state", "status", "reason", "response_time")},
        **{x: iso(f"u.{x}") for x in ("first_seen", "fetched_at", "changed_at", "failing_since")},
        "error": f"coalesce(u.error, p.problem, {left})",
        "site": "site.url",
        "depth": DEPTH,
        "redirect_to": "(SELECT url FROM url WHERE id = u.redirect_to)",
        "in_sitemap": IS_LISTED,
        "ttl": "plan.ttl",
        "due_at": iso(DUE_AT),
        "freshness": f"CASE WHEN u.state = 'ok' THEN 1 / (1 + {age} / {HALF_FRESH_SECONDS}.0) END",
        "rank": "rank.rank",
        "content_rank": "rank.content_rank",
        "noindex": "(p.noindex OR p.agent_noindex)",
        "inlinks": INLINKS,
        "indexable": INDEXABLE,
        "why_not": WHY_NOT,
        "duplicate_of": "(SELECT url FROM url WHERE id = u.duplicate_of)",
    }
    return ", ".join(f"{sql.get(x.name, f'p.{x.name}')} AS {x.name}" for x in fields(Url))


URL_TABLES = """
    url u
    LEFT JOIN page p ON p.url = u.id
    LEFT JOIN rank ON rank.url = u.id
    LEFT JOIN plan ON plan.url = u.id
    LEFT JOIN site ON site.id = u.site
    LEFT JOIN host ON host.id = u.host
"""

LINK_STATE = f"""CASE
    WHEN l.target IS NULL THEN 'broken'
    WHEN t.redirect_to IS NULL THEN {_link_state("t.state")}
    ELSE coalesce(
        (SELECT {_link_state("state")} FROM url WHERE id = {landing("l.target")}), 'broken'
    )
END"""
LINK_COLUMNS = f"""
    s.url AS source, t.url AS target,
    CASE WHEN instr(label.href, '#') > 0 THEN
        rtrim(substr(label.href, instr(label.href, '#') + 1), '\t\n\f\r ')
    END AS fragment,
    label.text, label.kind, label.rel,
    CASE WHEN label.kind = 'css' THEN 0 ELSE l.place / {LINKS_OF_AN_ELEMENT} END AS element,
    label.href,
    nullif(l.line, 0) AS line,
    CASE WHEN l.in_content THEN 'content' ELSE 'template' END AS region,
    {LINK_STATE} AS state
"""
LINK_TABLES = """
    url s
    JOIN link l ON l.source = s.id
    LEFT JOIN url t ON t.id = l.target
    LEFT JOIN label ON label.id = l.label
"""

# A view may gain columns at its end, with a new format: see index.migrations.
PUBLIC_VIEWS = {
    "urls": f"SELECT {url_columns(_SQL_NOW)} FROM {URL_TABLES}",
    "links": f"SELECT {LINK_COLUMNS} FROM {LINK_TABLES}",
}
