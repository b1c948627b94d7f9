"""An audit's findings, grouped and sorted in a temporary database so that memory stays flat."""

import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

from freshmap.audit.priorities import Priority, Tally, weight
from freshmap.index.engine.database import PAGE_ROWS
from freshmap.records import Finding, Problem, Severity

_SCHEMA = """
    CREATE TABLE kind (code PRIMARY KEY, title, fix);
    CREATE TABLE found (
        code, severity, cause, url, message, source, line, region, source_url, status,
        fingerprint, page, rank, reach, is_repeat
    );
"""
_PLACES = " ".join(f"WHEN '{name}' THEN {n}" for n, name in enumerate(Severity))
BY_SEVERITY = f"CASE severity {_PLACES} END"


def _reach(keys: str) -> str:
    """Return SQL for the number and the rank of the pages that each group of findings touches."""
    return f"""
        SELECT {keys}, count(*) AS pages, round(total(rank), 9) AS rank
        FROM (SELECT {keys}, max(rank) AS rank FROM found GROUP BY {keys}, page) GROUP BY {keys}
    """


def _in_order(table: str, where: str) -> str:
    """Return SQL that stores some of what was found, by problem and then by reach."""
    return f"""
        CREATE TABLE {table} AS
        SELECT problem.id AS problem, url, message, source, line, found.region, source_url, status,
            fingerprint
        FROM found JOIN problem USING (code, severity, cause) WHERE {where}
        ORDER BY problem.id, reach DESC, page, line, url, message;
        CREATE INDEX {table}_problem ON {table} (problem);
    """


_GROUP = f"""
    CREATE TABLE problem (
        id INTEGER PRIMARY KEY, code, severity, title, fix, cause, findings, pages, region, rank
    );
    INSERT INTO problem (code, severity, title, fix, cause, findings, pages, region, rank)
    SELECT code, severity, title, fix, cause, findings, pages, region, rank
    FROM (
        SELECT code, severity, cause, count(*) AS findings,
            CASE WHEN count(region) = count(*) AND min(region) = max(region) THEN min(region) END
                AS region
        FROM found WHERE NOT is_repeat GROUP BY code, severity, cause
    ) JOIN ({_reach("code, severity, cause")}) USING (code, severity, cause) JOIN kind USING (code)
    ORDER BY {BY_SEVERITY}, weight(rank, pages, findings) DESC, code, cause;
    CREATE UNIQUE INDEX problem_cause ON problem (code, severity, cause);

    {_in_order("finding", "NOT is_repeat")}
    {_in_order("repeat", "is_repeat")}

    CREATE TABLE tally AS
    SELECT code, severity, title, fix, count(*), sum(findings), reach.pages, reach.rank
    FROM problem JOIN ({_reach("code, severity")}) reach USING (code, severity)
    GROUP BY code, severity;
    DROP TABLE found;
"""
_FINDINGS = """
    SELECT f.rowid, code, severity, url, message, source, line, fix, f.region, source_url, status,
        fingerprint
    FROM {table} f CROSS JOIN problem p ON p.id = f.problem
    WHERE f.rowid BETWEEN ? AND ? ORDER BY 1
"""


@dataclass(frozen=True, slots=True)
class AuditFinding(Finding):
    """`source_url` differs from `source` where that is a file. A baseline goes by `fingerprint`."""

    source_url: str | None = None
    status: int | None = None
    fingerprint: str = ""


class FindingRow(NamedTuple):
    """A finding to be stored, or its repeat on another page.

    `rank` is the PageRank of its `page`, and `reach` adds that of the pages which repeat it.
    """

    severity: str
    cause: str
    url: str | None
    message: str
    source: str | None
    line: int | None
    region: str | None
    source_url: str | None
    status: int | None
    fingerprint: str
    page: str | None
    rank: float
    reach: float
    is_repeat: bool = False


class FindingStore:
    """Call `add` for each check and then `finish`. After that, any thread may read it."""

    def __init__(self) -> None:
        self._connection, self._lock = sqlite3.connect("", check_same_thread=False), Lock()
        self._connection.executescript(_SCHEMA)
        weakref.finalize(self, self._connection.close)

    def add(self, code: str, title: str, fix: str, rows: Iterable[FindingRow]) -> None:
        self._connection.execute(
            "INSERT OR IGNORE INTO kind (code, title, fix) VALUES (?, ?, ?)", (code, title, fix)
        )
        insert = f"INSERT INTO found VALUES (?{', ?' * len(FindingRow._fields)})"
        self._connection.executemany(insert, ((code, *row) for row in rows))

    def finish(self, pages_crawled: int) -> None:
        self._connection.create_function("weight", 3, partial(weight, pages_crawled=pages_crawled))
        self._connection.executescript(_GROUP)

    def counts(self) -> dict[str, int]:
        rows = self._rows("SELECT severity, sum(findings) FROM problem GROUP BY severity")
        return dict.fromkeys(map(str, Severity), 0) | dict(rows)

    def tallies(self) -> list[Tally]:
        return list(map(Tally._make, self._rows("SELECT * FROM tally")))

    def problems(self, after: int = 0, of: Priority | None = None) -> Iterator[Problem]:
        columns = "id, code, severity, title, fix, nullif(cause, ''), findings, pages, region, rank"
        kind = (of.code, of.severity) if of else ()
        where = "id > ? AND +code = ? AND severity = ?" if of else "id > ?"
        sql = f"SELECT {columns} FROM problem WHERE {where} ORDER BY id LIMIT {PAGE_ROWS}"
        while rows := self._rows(sql, after, *kind):
            yield from (Problem(*row) for row in rows)
            after = rows[-1][0]

    def findings(self, problem: int | None, skip: int = 0) -> Iterator[AuditFinding]:
        """Yield one problem's findings, or all."""
        return self._read("finding", problem, skip)

    def repeats(self, problem: int) -> Iterator[AuditFinding]:
        return self._read("repeat", problem, 0)

    def _read(self, table: str, problem: int | None, skip: int) -> Iterator[AuditFinding]:
        """The rows are stored in order, so their ids page them."""
        where = "" if problem is None else f"WHERE problem = {int(problem)}"
        [(first, last)] = self._rows(
            f"SELECT (SELECT min(rowid) FROM {table} {where}),"
            f" (SELECT max(rowid) FROM {table} {where})"
        )
        start, size = (first or 0) + skip, 16
        while last and start <= last:
            end = min(start + size - 1, last)
            rows = self._rows(_FINDINGS.format(table=table), start, end)
            yield from (AuditFinding(*row[1:]) for row in rows)
            start, size = end + 1, min(size * 4, PAGE_ROWS)

    def _rows(self, sql: str, *parameters: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(sql, parameters).fetchall()
