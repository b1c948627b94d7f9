"""The audit's queries on links. Most start from the few URLs that have a problem."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from freshmap.index.engine.database import Database, id_list
from freshmap.index.views import LINK_AT, landing
from freshmap.models import LINKS_OF_AN_ELEMENT, Role
from freshmap.records import State

_FEW_TARGETS = 500
_SOURCES_AT_ONCE = 50
_OURS = "s.site = ? AND s.duplicate_of IS NULL"
_LINKS_IN = f"""
    SELECT s.id, s.url, l.target, label.kind, label.rel, label.href, label.text, nullif(l.line, 0),
        l.place / {LINKS_OF_AN_ELEMENT}, CASE WHEN l.in_content THEN 'content' ELSE 'template' END
    FROM {{}} l JOIN url s ON s.id = l.source JOIN label ON label.id = l.label
"""
_LINKS = _LINKS_IN.format("link")
_TARGETS = """
    SELECT id, url, site, state, status, coalesce(error, reason, ''), redirect_to, failing_since,
        barred_by
    FROM url
"""


class Target(NamedTuple):
    id: int
    url: str
    site: int | None
    state: str
    status: int | None
    problem: str
    redirect_to: int | None
    failing_since: float | None
    barred_by: str | None

    @property
    def ban(self) -> str | None:
        """The rule of robots.txt that bars the agent of --judge-as, or freshmap."""
        return self.barred_by or (self.problem if self.state == State.BLOCKED else None)


class Link(NamedTuple):
    page: int
    source: str
    target: int | None
    kind: str
    rel: str
    href: str
    text: str
    line: int | None
    element: int
    region: str


def failed_or_redirected(db: Database) -> Iterator[Target]:
    """Yield every URL that is broken, blocked, redirected, failing or unverified."""
    sql = f"""
        {_TARGETS} WHERE id > :last AND (
            state IN ('broken', 'blocked') OR redirect_to IS NOT NULL OR failing_since IS NOT NULL
            OR reason LIKE 'could not check%' OR barred_by IS NOT NULL
        ) ORDER BY id
    """
    return map(Target._make, db.paged(sql))


def target(db: Database, url_id: int) -> Target:
    return Target._make(db.rows(f"{_TARGETS} WHERE id = ?", (url_id,))[0])


def from_lists(db: Database, site: int) -> set[int]:
    """Return the URLs that a --list named."""
    return {url for (url,) in db.rows("SELECT id FROM url WHERE site = ? AND is_pinned", (site,))}


def insecure(db: Database) -> dict[int, str]:
    """Return the http:// URLs that some page loads or frames, by id."""
    sql = f"""
        SELECT id, url FROM url u WHERE url LIKE 'http://%' AND EXISTS (
            SELECT 1 FROM inlink WHERE target = u.id AND edge IN ({Role.ASSET}, {Role.PAGE})
        )
    """
    return dict(db.rows(sql))


def not_working_under(db: Database, prefix: str, but: str) -> dict[int, str]:
    """Return the URLs under `prefix`, and not under `but`, that are not known to work."""
    sql = """
        SELECT id, url FROM url
        WHERE substr(url, 1, ?) = ? AND substr(url, 1, ?) != ? AND state IN ('skipped', 'broken')
    """
    return dict(db.rows(sql, (len(prefix), prefix, len(but), but)))


def maybe_local(db: Database) -> dict[int, str]:
    """Return the addresses of local files, and the web URLs whose host may be loopback."""
    hosts = ("%localhost", "127.", "0.0.0.0", "[::")
    patterns = ["file:%", "localhost:%", "_:/%", *(f"http%://{host}%" for host in hosts)]
    tests = " OR ".join(["url LIKE ?"] * len(patterns))
    sql = f"SELECT id, url FROM url WHERE {tests} OR substr(url, 2, 2) = ?"
    return dict(db.rows(sql, (*patterns, ":\\")))


def html_assets(db: Database) -> set[int]:
    """Return the URLs that some page loads as an asset, and that end at an HTML page."""
    sql = f"""
        SELECT u.id FROM url u JOIN page p ON p.url = coalesce(
            CASE WHEN u.redirect_to IS NOT NULL THEN {landing("u.id")} END, u.id
        )
        WHERE p.content_type LIKE 'text/html%' AND EXISTS (
            SELECT 1 FROM inlink WHERE target = u.id AND edge = {Role.ASSET}
        )
    """
    return {url for (url,) in db.rows(sql)}


def links_to(db: Database, site: int, targets: Collection[int]) -> Iterator[Link]:
    """Yield every link to `targets`. Only a page's first is indexed, so find the pages first."""
    sql = "SELECT source FROM inlink WHERE target = ?"
    sources = {source for target in targets for (source,) in db.rows(sql, (target,))}
    which = f"l.target IN {id_list(targets)}" if len(targets) <= _FEW_TARGETS else "TRUE"
    return (link for link in _links_of(db, site, sources, which) if link.target in targets)


def invalid_links(db: Database, site: int) -> Iterator[Link]:
    rows = db.rows("SELECT DISTINCT source FROM inlink WHERE target = 0")
    return _links_of(db, site, {source for (source,) in rows}, "l.target IS NULL")


def _links_of(db: Database, site: int, sources: Collection[int], which: str) -> Iterator[Link]:
    sql = f"{_LINKS} WHERE {_OURS} AND l.source = ? AND {which}"
    for source in sorted(sources):
        yield from map(Link._make, db.rows(sql, (site, source)))


def with_fragments(db: Database, sources: list[int]) -> Iterator[tuple[int, str, int, int]]:
    """Yield the target, href, source and place of each link that a reader follows to a fragment."""
    for start in range(0, len(sources), _SOURCES_AT_ONCE):
        yield from db.rows(
            f"""
            SELECT l.target, label.href, l.source, l.place
            FROM link l JOIN label ON label.id = l.label
            WHERE l.source IN {id_list(sources[start : start + _SOURCES_AT_ONCE])}
                AND label.href LIKE '%#_%' AND label.kind IN ('a', 'area')
            """
        )


def link_at(db: Database, source: int, place: int) -> Link:
    return Link._make(db.rows(_LINKS_IN.format(LINK_AT), (source, place))[0])


def in_template(db: Database, url: str) -> set[int]:
    """Return the elements of a page's template that hold links."""
    sql = f"""
        SELECT l.place / {LINKS_OF_AN_ELEMENT} FROM link l JOIN url s ON s.id = l.source
        WHERE s.url = ? AND NOT l.in_content
    """
    return {element for (element,) in db.rows(sql, (url,))}


def canonical_link(db: Database, page: int) -> Link | None:
    sql = f"""
        {_LINKS} WHERE l.source = ? AND label.kind = 'link' AND label.rel LIKE '%canonical%'
        ORDER BY l.place LIMIT 1
    """
    return next(map(Link._make, db.rows(sql, (page,))), None)


def unchecked(db: Database, site: int) -> tuple[int, int]:
    """Count the site's assets that were not fetched, and the outside URLs that were not."""
    [(assets, outside)] = db.rows(
        f"""
        SELECT count(*) FILTER (WHERE site = ? AND reason LIKE 'an asset%'),
            count(*) FILTER (WHERE reason = 'out of scope' AND role > {Role.MENTION} AND EXISTS (
                SELECT 1 FROM inlink l CROSS JOIN url s ON s.id = l.source
                WHERE l.target = u.id AND s.site = ?
            ))
        FROM url u WHERE state = 'skipped'
        """,
        (site, site),
    )
    return assets, outside
