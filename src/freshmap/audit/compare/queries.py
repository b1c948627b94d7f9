"""A comparison's queries. They only read."""

from collections.abc import Iterator
from typing import NamedTuple

from freshmap.index.engine.database import Database
from freshmap.index.verdict import IS_ERROR_PAGE, WHY_NOT_BY_SIGNALS
from freshmap.models import Role
from freshmap.records import State


class Answer(NamedTuple):
    """What an index holds of one URL. A line of a list has its `url` and `rank` alone."""

    url: str
    rank: float = 0.0
    state: str = State.OK
    id: int = 0
    status: int | None = None
    problem: str | None = None
    is_queued: bool = False  # It waits for a fetch, so what is stored may be out of date.
    leads_to: str | None = None  # By a redirect, by a stub's refresh, or as a skipped alias.
    why_not: str | None = None
    barred_by: str | None = None
    is_not_found: bool = False
    canonical: str | None = None
    title: str | None = None
    h1: str | None = None
    words: int | None = None
    digest: int | None = None  # Of a page's bytes. None unless it is HTML.
    fingerprint: int | None = None  # Of a page's content, or of the bytes of a document file.
    content_type: str | None = None
    db: Database | None = None  # Where its body is stored.

    @property
    def preference(self) -> tuple[object, ...]:
        """Sorts the addresses of one page, the best first. Only some hosts serve a.html at /a."""
        is_bare = "." not in (name := self.url.rpartition("/")[2]) and bool(name)
        return bool(self.why_not), "?" in self.url, is_bare, len(self.url), self.url

    def is_copy_of(self, other: "Answer") -> bool:
        return self.fingerprint is not None and self.fingerprint == other.fingerprint


def answers(db: Database, site: int) -> Iterator[Answer]:
    """Yield the URLs of a site, assets aside."""
    sql = f"""
        SELECT u.url, coalesce(r.rank, 0), u.state, u.id, u.status, coalesce(u.error, u.reason),
            u.priority IS NOT NULL, coalesce(t.url, p.forwards_to), {WHY_NOT_BY_SIGNALS},
            u.barred_by, {IS_ERROR_PAGE}, p.canonical, p.title, p.h1, p.words, p.digest,
            coalesce(p.fingerprint, p.file_digest), p.content_type
        FROM url u LEFT JOIN page p ON p.url = u.id LEFT JOIN url t ON t.id = u.redirect_to
            LEFT JOIN rank r ON r.url = coalesce(u.duplicate_of, u.id)
        WHERE u.id > :last AND u.site = :site AND u.role >= {Role.PAGE}
        ORDER BY u.id
    """
    return (Answer._make((*row, db)) for row in db.paged(sql, key=3, site=site))


def lacks_facts(db: Database, site: int) -> bool:
    """Tell whether a site's pages were last read by a release that found no verdicts or stubs."""
    sql = """
        SELECT count(p.digest) > 0 AND count(p.words) = 0
        FROM page p JOIN url u ON u.id = p.url WHERE u.site = ? AND p.parsed_with >= 0
    """
    return bool(db.value(sql, (site,)))


def inlinks(db: Database, site: int) -> Iterator[tuple[str, str]]:
    """Pair a site's URLs with the ids that link to each, joined by commas. Stubs do not count."""
    sql = f"""
        SELECT u.url, (
            SELECT group_concat(source) FROM inlink l
            WHERE l.target = u.id AND l.edge >= {Role.PAGE} AND l.source != u.id
                AND l.source NOT IN (SELECT url FROM page WHERE forwards_to IS NOT NULL)
        )
        FROM url u WHERE u.site = ? AND u.role >= {Role.PAGE}
    """
    return ((url, sources) for url, sources in db.rows(sql, (site,)) if sources)
