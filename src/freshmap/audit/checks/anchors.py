"""Checks of link fragments, link text and addresses that name nothing."""

import re
from collections.abc import Iterator
from itertools import chain

from freshmap.audit.check import Fault, check, flaw_faults, link_fault
from freshmap.audit.queries import links, pages
from freshmap.audit.subject import Subject
from freshmap.models import MAX_REDIRECTS
from freshmap.parse.scan.flaws import Kind
from freshmap.parse.scan.scan import Scan
from freshmap.records import Severity

# The top of the page, and a script's routes and parameters.
_NO_ANCHOR = re.compile(r"(?:top)?\Z|[/!?]|[\w.-]+=", re.IGNORECASE)
_TEXT_DIRECTIVE = ":~:"
_BLANKS = str.maketrans("", "", "\t\n\r")


def _lacks(scan: Scan, fragment: str) -> bool:
    # GitHub's Markdown prefixes each id, and leaves it to a script to find.
    spellings = fragment, f"user-content-{fragment}"
    return not _NO_ANCHOR.match(fragment) and not any(map(scan.has_anchor, spellings))


def _scans_by_target(subject: Subject) -> dict[int, Scan]:
    """Map URL ids to the scan of the page served there, unless scripts may add its anchors."""
    scans = {n: x for n, x in subject.scans.items() if not (x.is_shell or n in subject.stubs)}
    onward = subject.stubs | pages.twins(subject.db, subject.site)
    onward |= {start: route.end.id for start, route in subject.routes.items() if route.steps[1:]}
    for _ in range(MAX_REDIRECTS):
        scans |= {start: scans[end] for start, end in onward.items() if end in scans}
    return scans


@check(
    "broken-anchor",
    Severity.ERROR,
    "A link leads to a section that does not exist",
    "Correct the part after the #, or give the element that id.",
)
def broken_anchor(subject: Subject) -> Iterator[Fault]:
    db, scans = subject.db, _scans_by_target(subject)
    reported: set[str] = set()  # Of links that are no repeats. Judged pages come first.
    judged = [page for page in subject.scans if subject.is_judged(page)]
    others = [page for page in subject.scans if not subject.is_judged(page)]
    found = chain(links.with_fragments(db, judged), links.with_fragments(db, others))
    for target, href, source, place in found:
        scan, written = scans.get(target), href.partition("#")[2]
        if scan is None or scan.has_anchor(written):
            continue
        fragment = written.translate(_BLANKS).rstrip().partition(_TEXT_DIRECTIVE)[0]
        if _lacks(scan, fragment):
            link, page = links.link_at(db, source, place), links.target(db, target)
            message = f"The page exists, but the section does not: it has no anchor #{fragment}"
            fault = link_fault(link, page.url, message, page.status)
            # A menu's link to a place in "this page" is one mistake, on however many pages.
            is_shared = link.region == "template" and href.lstrip().startswith("#")
            cause = f"{'' if is_shared else page.url}#{fragment}"
            if not subject.is_repeated(link):
                reported.add(cause)
            elif cause in reported:
                continue
            yield fault._replace(cause=cause)


@check(
    "unusable-address",
    Severity.WARNING,
    "A src, mailto:, tel: or usemap names nothing",
    "Fill in the address, or remove the element.",
)
def unusable_address(subject: Subject) -> Iterator[Fault]:
    return flaw_faults(subject, Kind.UNUSABLE_ADDRESS, "Its {}.")


@check(
    "empty-link-text",
    Severity.NOTICE,
    "A link has no text",
    "Give it text, an aria-label, or an image with an alt that says where it leads.",
)
def empty_link_text(subject: Subject) -> Iterator[Fault]:
    return flaw_faults(subject, Kind.EMPTY_LINK, "Nothing names its link to {}")
