"""The report that an audit returns."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from freshmap.audit.check import Check
from freshmap.audit.extent import CrawlExtent
from freshmap.audit.priorities import Priority, plain_advice, prioritize
from freshmap.audit.queries.findings import AuditFinding, FindingStore
from freshmap.common.formatting import counted, summary_line
from freshmap.common.outputs import replacing
from freshmap.errors import UsageError
from freshmap.index.engine.database import Location
from freshmap.records import Problem, Redirect, Severity
from freshmap.settings.finding_rules import threshold


class NotRun(NamedTuple):
    """The checks that could not run on a site for one reason."""

    site: str
    why: str
    checks: Sequence[Check]

    def note(self, names: str) -> str:
        return f"Checks that did not run on {self.site}, as {self.why}: {names}."

    @property
    def by_code(self) -> str:
        return self.note(", ".join(check.code for check in self.checks))

    @property
    def by_title(self) -> str:
        return self.note(", ".join(f"“{check.title}”" for check in self.checks))


class Report:
    """Iterate over it for the findings: by severity, then by the pages that each cause touches.

    `counts` holds the number of findings of each severity.
    `crawls` tells how much of each site was crawled.
    After a comparison, `against` names the old version, and `redirects` would mend what was lost.
    """

    against: str | None = None
    redirects: tuple[Redirect, ...] = ()

    def __init__(
        self,
        store: FindingStore,
        index: Location,
        crawls: Sequence[CrawlExtent],
        notes: Sequence[str],
        not_run: Sequence[NotRun],
        fail_on: str = "error",
        file_finders: Sequence[Callable[[str | None], str | None]] = (),
    ) -> None:
        self._store, self.fail_on, self._file_finders = store, fail_on, file_finders
        self.crawls, self.counts = tuple(crawls), store.counts()
        self._notes, self._not_run = notes, not_run
        self.sites, self._index = tuple(crawl.site for crawl in crawls), index

    @property
    def title(self) -> str:
        first, *others = self.sites
        sites = f"{first} and {counted(len(others), 'more site')}" if others else first
        if self.against == first:
            return f"Comparison of two versions of {sites}"
        return f"Comparison of {sites} with {self.against}" if self.against else f"Audit of {sites}"

    @property
    def pages(self) -> int:
        """How many pages were crawled. In a comparison, how many old URLs were compared."""
        return sum(crawl.pages for crawl in self.crawls)

    @property
    def crawl_date(self) -> str:
        """The day of the last fetch, in words."""
        last = max((x.crawled_at for x in self.crawls if x.crawled_at), default=None)
        return f"{last.day} {last:%B %Y}" if last else ""

    @property
    def verdict(self) -> str:
        """The findings, summed up in a line. Only a whole crawl is ever called clean."""
        if self.caveats and not any(self.counts.values()):
            return "No findings, but the audit is incomplete."
        return summary_line(self.counts)

    @property
    def caveats(self) -> list[str]:
        """Why the findings do not speak for the whole site as it is now. Empty if they do."""
        return [crawl.caveat for crawl in self.crawls if crawl.caveat]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was not checked."""
        return tuple(dict.fromkeys([*self._notes, *(x.by_code for x in self._not_run)]))

    @property
    def plain_notes(self) -> list[str]:
        """The notes for the site's owner, with no flag, command or check's code."""
        about_the_site = (note for note in self._notes if not note.startswith("Wrote "))
        notes = [*about_the_site, *(x.by_title for x in self._not_run)]
        return list(dict.fromkeys(filter(None, map(plain_advice, notes))))

    def priorities(self) -> list[Priority]:
        """List what to fix, the most pressing first, in words for the site's owner."""
        return prioritize(self._store.tallies(), self.pages)

    def __iter__(self) -> Iterator[AuditFinding]:
        return self._store.findings(None)

    def totals(self) -> list[tuple[str, str, int]]:
        """List each severity and code that was found, with its number of findings."""
        return [(x.severity, x.code, x.findings) for x in self.priorities()]

    def problems(self, of: Priority | None = None, *, after: int = 0) -> Iterator[Problem]:
        """List the findings, or those `of` a priority, grouped by cause. Ids count from 1."""
        return self._store.problems(after, of)

    def findings(self, problem: Problem, *, skip: int = 0) -> Iterator[AuditFinding]:
        """List one problem's findings, from the highest-ranked page."""
        return self._store.findings(problem.id, skip)

    def repeats(self, problem: Problem) -> Iterator[AuditFinding]:
        """List the other pages of the findings that say "Likewise on 24 more pages", one for each.

        They are not counted as findings, and have the fingerprint of the one that they repeat.
        """
        return self._store.repeats(problem.id)

    def built_file(self, url: str | None) -> str | None:
        """Return the file that serves a URL, if its site was read from a folder."""
        return next(filter(None, (find(url) for find in self._file_finders)), None)

    def write_xlsx(self, path: str | os.PathLike[str], *, limit: int | None = None) -> None:
        """Write an Excel workbook: a summary, then a sheet for each kind of finding.

        With `limit`, a sheet lists only so many findings.
        """
        from freshmap.audit.workbook import write_workbook

        with replacing(Path(path).expanduser(), self._index) as file:
            write_workbook(self, file, limit)

    def fails(self, on: str | None = None) -> bool:
        """Tell whether any finding is as severe as `on`, which defaults to `fail_on`."""
        try:
            level = threshold(on or self.fail_on)
        except ValueError as expected:
            raise UsageError(f"{on!r} is not {expected}.") from None
        return any(self.counts[severity] for severity in as_severe_as(level))


def as_severe_as(level: str) -> list[Severity]:
    """Return `level` and the severities above it, or none for `never`."""
    order = list(Severity)
    return [] if level == "never" else order[: order.index(Severity(level)) + 1]
