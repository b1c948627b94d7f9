"""An audit's report, stored in a snapshot so that the web view can search, sort and page it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated

from xxhash import xxh3_64_hexdigest

from freshmap.audit.extent import CrawlExtent
from freshmap.audit.priorities import Priority, Tally, prioritize, weight
from freshmap.audit.queries.findings import BY_SEVERITY, AuditFinding
from freshmap.index.listings import builder
from freshmap.records import Redirect, Severity
from freshmap.web.queries.filters import Paging, Query, all_of, both_ways, order_by, stored_url
from freshmap.web.queries.snapshot import Snapshot

if TYPE_CHECKING:
    from freshmap.audit.report import Report

Repeats = Annotated[bool, "Also give a row for each other page that repeats a finding."]

_TABLES = """
    CREATE TABLE crawl (site, state, pages, crawled_at, caveat, against);
    CREATE TABLE note (site, text);
    CREATE TABLE tally (site, code, severity, title, fix, causes, findings, pages, rank);
    CREATE TABLE problem (
        number INTEGER PRIMARY KEY, id UNIQUE, site, code, severity, title, fix, cause, findings,
        pages, region, rank, weight, example
    );
    CREATE TABLE finding (
        problem INTEGER, url, message, source, line, region, source_url, status, fingerprint,
        is_repeat
    );
    CREATE TABLE redirect (old, new, confidence);
"""
_FINISH = """
    CREATE INDEX finding_problem ON finding (problem);
    CREATE INDEX finding_url ON finding (url);
    CREATE INDEX finding_source ON finding (source_url);
    UPDATE problem SET example = (SELECT url FROM finding WHERE problem = number ORDER BY rowid);
"""
_PROBLEM = "id, site, code, severity, title, fix, cause, findings, pages, region, rank, example"
_FINDING = (
    "code, severity, url, message, source, line, fix, f.region, source_url, status, fingerprint,"
    " p.id"
)
_stored = attrgetter(
    "url", "message", "source", "line", "region", "source_url", "status", "fingerprint"
)
_OF_SITE = "WHERE :site IS NULL OR site = :site"
_AS_REPORTED = f"{BY_SEVERITY}, weight DESC, number"
_ORDERS = {"severity": BY_SEVERITY} | {x: x for x in ("title", "pages", "findings", "rank")}
_OWN_TEXTS = "url", "source_url", "source", "message"


@dataclass(frozen=True)
class ProblemRow:
    """The findings of one site that have one cause. Its `id` is the same in every audit.

    `example` is the URL of its first finding.
    """

    id: str
    site: str
    code: str
    severity: Severity
    title: str
    fix: str
    cause: str | None
    findings: int
    pages: int
    region: str | None
    rank: float
    example: str | None


@dataclass(frozen=True, slots=True)
class FindingRow(AuditFinding):
    """One occurrence of a fault, in the page `source_url`. A link's `url` is its target."""

    problem: str = ""


@dataclass(frozen=True, kw_only=True)
class AuditQuery(Query):
    severity: Annotated[Severity | None, "Only those of this severity."] = None
    code: Annotated[str | None, "Only those of this check, such as broken-link."] = None

    @property
    def tests(self) -> dict[str, object]:
        return {f"{name} = :{name}": getattr(self, name) for name in ("site", "severity", "code")}

    @property
    def in_problem(self) -> str:
        return self.holds("code", "title", "cause")


@dataclass(frozen=True, kw_only=True)
class ProblemQuery(AuditQuery):
    sort: Annotated[
        str,
        "The field to sort by. A minus sign reverses it. Equals stay in the audit's order.",
        both_ways(_ORDERS),
    ] = "severity"

    @property
    def chosen(self) -> str:
        """A search finds a problem by its own words, or by those of its findings and repeats."""
        in_finding = f"number IN (SELECT problem FROM finding WHERE {self.holds(*_OWN_TEXTS)})"
        where = all_of(self.tests | {f"{self.in_problem} OR {in_finding}": self.q})
        return f"FROM problem p WHERE {where}"


@dataclass(frozen=True, kw_only=True)
class FindingQuery(AuditQuery):
    problem: Annotated[str | None, "Only those of the problem with this id."] = None
    url: Annotated[str | None, "Only those about this URL, or in its page.", stored_url] = None
    repeats: Repeats = False

    @property
    def chosen(self) -> str:
        """Within one problem, its own words would match every finding, so they do not count."""
        search = self.holds(*_OWN_TEXTS) + f" OR {self.in_problem}" * (self.problem is None)
        own = {"p.id = :problem": self.problem, "url = :url OR source_url = :url": self.url}
        tables = "finding f CROSS JOIN problem p" if self.url else "problem p CROSS JOIN finding f"
        where = all_of(self.tests | own | {search: self.q, "is_repeat <= :repeats": True})
        return f"FROM {tables} ON p.number = f.problem WHERE {where}"


@contextmanager
def storing(snapshot: Snapshot) -> Iterator[None]:
    snapshot.executescript(_TABLES)
    yield
    snapshot.executescript(_FINISH)


def store(snapshot: Snapshot, site: str, report: "Report") -> None:
    """Store the report on one site."""
    [crawl] = report.crawls
    _store_crawl(snapshot, crawl, report.against)
    snapshot.executemany("INSERT INTO note VALUES (?, ?)", ((site, x) for x in report.notes))
    snapshot.executemany("INSERT INTO redirect VALUES (?, ?, ?)", map(astuple, report.redirects))
    snapshot.executemany(
        f"INSERT INTO tally VALUES (?{', ?' * 8})",
        ((site, *attrgetter(*Tally._fields)(x)) for x in report.priorities()),
    )
    for x in report.problems():
        key = xxh3_64_hexdigest(f"{site} {x.code} {x.severity} {x.cause}".encode())
        [(number,)] = snapshot.execute(
            f"INSERT INTO problem VALUES (NULL{', ?' * 12}, NULL) RETURNING number",
            (key, site, *astuple(x)[1:], weight(x.rank, x.pages, x.findings, crawl.pages)),
        )
        for is_repeat, found in (False, report.findings(x)), (True, report.repeats(x)):
            insert = f"INSERT INTO finding VALUES ({number}{', ?' * 8}, {is_repeat})"
            snapshot.executemany(insert, map(_stored, found))


def store_failure(snapshot: Snapshot, site: str, why: str) -> None:
    """Record a site that could not be audited, so that it never passes for a clean one."""
    _store_crawl(snapshot, CrawlExtent(site, "empty", 0, None, f"{site}: {why}"), None)
    snapshot.execute("INSERT INTO note VALUES (?, ?)", (site, f"{site}: {why}"))


def _store_crawl(snapshot: Snapshot, crawl: CrawlExtent, against: str | None) -> None:
    site, state, pages, at, caveat = astuple(crawl)
    row = site, state, pages, at and at.isoformat(), caveat, against
    snapshot.execute("INSERT INTO crawl VALUES (?, ?, ?, ?, ?, ?)", row)


def crawls(snapshot: Snapshot, site: str | None) -> list[CrawlExtent]:
    sql = f"SELECT site, state, pages, crawled_at, caveat FROM crawl {_OF_SITE}"
    return list(map(builder(CrawlExtent), snapshot.execute(sql, {"site": site})))


def against(snapshot: Snapshot) -> str:
    return str(snapshot.execute("SELECT against FROM crawl").fetchone()[0])


def redirects(snapshot: Snapshot) -> list[Redirect]:
    return [Redirect(*row) for row in snapshot.execute("SELECT * FROM redirect ORDER BY rowid")]


def notes(snapshot: Snapshot, site: str | None) -> list[str]:
    sql = f"SELECT DISTINCT text FROM note {_OF_SITE}"
    return [text for (text,) in snapshot.execute(sql, {"site": site})]


def priorities(snapshot: Snapshot, site: str | None) -> list[Priority]:
    """Each site is audited alone, so those of several are added up and put in order again."""
    rows = snapshot.execute(
        "SELECT code, severity, title, fix, sum(causes), sum(findings), sum(pages), sum(rank)"
        f" FROM tally {_OF_SITE} GROUP BY code, severity",
        {"site": site},
    )
    return prioritize(map(Tally._make, rows), sum(x.pages for x in crawls(snapshot, site)))


def problem(snapshot: Snapshot, key: str) -> ProblemRow | None:
    row = snapshot.execute(f"SELECT {_PROBLEM} FROM problem p WHERE id = ?", (key,)).fetchone()
    return ProblemRow(*row) if row else None


def problems(
    snapshot: Snapshot, query: ProblemQuery, paging: Paging | None = None
) -> Iterator[ProblemRow]:
    sql = f"SELECT {_PROBLEM} {query.chosen} ORDER BY {order_by(query.sort, _ORDERS)}, "
    rows = snapshot.execute(sql + _AS_REPORTED + _limit(paging), query.parameters)
    return (ProblemRow(*row) for row in rows)


def findings(
    snapshot: Snapshot, query: FindingQuery, paging: Paging | None = None
) -> Iterator[FindingRow]:
    sql = f"SELECT {_FINDING} {query.chosen} ORDER BY p.number, f.rowid{_limit(paging)}"
    return (FindingRow(*row) for row in snapshot.execute(sql, query.parameters))


def count(snapshot: Snapshot, query: ProblemQuery | FindingQuery) -> int:
    return int(snapshot.execute(f"SELECT count(*) {query.chosen}", query.parameters).fetchone()[0])


def _limit(paging: Paging | None) -> str:
    return f" LIMIT {paging.limit} OFFSET {paging.offset}" if paging else ""
