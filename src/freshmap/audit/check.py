"""The `@check` decorator for built-in checks, and helpers that build the faults they yield."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from freshmap.audit.queries import links
from freshmap.audit.queries.links import Link
from freshmap.audit.queries.pages import Page
from freshmap.audit.subject import Subject
from freshmap.parse.scan.flaws import Kind
from freshmap.records import Severity


class Fault(NamedTuple):
    """One occurrence of a problem. A check's faults that share a `cause` are grouped.

    Those that share a `pattern` are one mistake, which `audit.repeats` reports once.
    """

    url: str | None
    message: str
    source: str | None = None
    line: int | None = None
    cause: str = ""
    region: str | None = None
    status: int | None = None
    element: int | None = None
    pattern: str = ""
    is_generated: bool = False  # Nobody wrote it by hand, so even a few are reported once.
    identity: str = ""  # What a baseline knows it by, if not by its URL.

    @property
    def anchored_url(self) -> str | None:
        """For a missing anchor, the URL with that fragment."""
        page, mark, fragment = self.cause.partition("#")
        is_anchor = mark and self.url and page in ("", self.url)
        return f"{self.url}#{fragment}" if is_anchor else None


Finder = Callable[[Subject], Iterable[Fault]]
Need = Callable[[Subject], str | None]
"""What a check needs of a site. It returns why the check cannot run, or None if it can."""


@dataclass(frozen=True)
class Check:
    code: str
    severity: Severity
    title: str
    fix: str
    find: Finder
    needs: tuple[Need, ...] = ()


def check(
    code: str, severity: Severity, title: str, fix: str, *needs: Need
) -> Callable[[Finder], Check]:
    """Make a built-in check of a function in `audit/checks/` that yields a site's faults."""
    return lambda find: Check(code, severity, title, fix, find, needs)


def needs_indexable(subject: Subject) -> str | None:
    return None if subject.indexable else "none of its pages can be indexed"


def needs_links(subject: Subject) -> str | None:
    return "it was crawled from a list" if subject.record.is_list else None


def needs_whole_crawl(subject: Subject) -> str | None:
    return None if subject.is_whole else "its crawl is partial"


def link_fault(link: Link, url: str | None, message: str, status: int | None = None) -> Fault:
    """Return a fault located at a link, and grouped by the link's target."""
    return Fault(url, message, link.source, link.line, url or "", link.region, status, link.element)


def page_fault(page: Page, message: str, cause: str = "") -> Fault:
    """Return a fault of a page as a whole."""
    return Fault(page.url, message, page.url, cause=cause, status=page.status)


def flaw_faults(subject: Subject, kind: Kind, wording: str) -> Iterator[Fault]:
    """Yield a fault for each flaw of this kind in the pages that are judged as content.

    `wording` is formatted with the flaw's detail. Flaws in the template are grouped by detail.
    """
    for number, scan in subject.scans.items():
        flaws = [flaw for flaw in scan.flaws if flaw.kind is kind]
        if flaws and subject.is_judged(number):
            page = links.target(subject.db, number)
            for _, detail, element, line, in_content in flaws:
                cause, region = ("", "content") if in_content else (detail, "template")
                message = wording.format(detail or "(no address)")
                yield Fault(page.url, message, page.url, line, cause, region, page.status, element)
