"""The causes of alerts. Each compares a site with its baseline, and says what is wrong now.

One cause gives one alert, so each leaves to another what that one explains: a ban belongs to
robots.txt and not to indexability, and a sitemap may drop the pages that have gone.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from freshmap import urls
from freshmap.alerts.queries import evidence
from freshmap.alerts.queries.evidence import LostPage
from freshmap.alerts.queries.store import Baseline
from freshmap.common.formatting import counted
from freshmap.fetch.robots import Robots
from freshmap.index import sitemap_files
from freshmap.index.engine.database import Database
from freshmap.index.sites import SiteRecord
from freshmap.records import AlertKind, Severity, WhyNot, moment_at
from freshmap.settings import Settings

DAY = 86400
_EXAMPLES, _ROBOTS_LINES, _LONGEST_EXAMPLE = 3, 8, 100
_FEWEST_SITE_WIDE, _NEARLY_ALL = 5, 0.95
_FEWEST_DROPPED, _DROPPED_SHARE = 5, 0.2
_DIRECTIVE = re.compile(
    r"(user.?agent|allow|dis?s?all?[oa]w|diasllow|site-?map|crawl-delay)\s*[:\s]\s*(.*)", re.I
)
_REASONS = {
    WhyNot.NOINDEX: "noindex",
    WhyNot.CANONICAL: "canonical to another URL",
    WhyNot.NOT_FOUND: "reads as an error page",
}


class Trouble(NamedTuple):
    """What is wrong, as an alert tells it."""

    headline: str
    details: list[str]
    pages: int
    rank: float
    is_error: bool = False
    is_site_wide: bool = False  # The written sitemap is then held.
    meant_after: float | None = 7 * DAY  # If it stays as it is. None: it must be mended.
    due_at: float | None = None  # When it will read otherwise.

    @property
    def severity(self) -> Severity:
        if self.is_error or self.is_site_wide:
            return Severity.ERROR
        return Severity.WARNING if self.pages else Severity.NOTICE


class Unknown(Exception):  # noqa: N818
    """The evidence is in flux, so an alert stays as it is until the next review."""


@dataclass
class Subject:
    """A site under review."""

    db: Database
    id: int
    record: SiteRecord
    settings: Settings
    baseline: Baseline
    now: float
    open_kinds: set[str]
    held_kinds: set[str]  # Those of them that have been site-wide.
    has_lost_start: bool = False  # Such a switch often takes the sitemap down too.
    has_moved_sitemaps: bool = False  # In robots.txt.

    @property
    def origin(self) -> str:
        return urls.origin(self.record.folder)

    def shown(self, url: str) -> str:
        """Spell a URL briefly: the site's own by their paths."""
        return _cut(url.removeprefix(self.origin) if url.startswith(f"{self.origin}/") else url)


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_EXAMPLE else f"{text[: _LONGEST_EXAMPLE - 1]}…"


def _some(lines: Iterable[str], total: int, most: int = _EXAMPLES) -> list[str]:
    shown = [line for line, _ in zip(lines, range(most), strict=False)]
    return [*shown, f"and {total - most:,} more"] if total > most else shown


def _weigh(site: Subject, kind: AlertKind, lost: list[LostPage]) -> tuple[float, bool]:
    """Return the rank of lost pages, and whether their loss is site-wide."""
    total = len(lost) + evidence.indexable_pages(site.db, site.id)
    rank = sum(1 / total if page.rank is None else page.rank for page in lost)
    is_most = len(lost) >= _FEWEST_SITE_WIDE and 2 * len(lost) > total
    is_telling = lost[0].is_start or len(lost) >= _NEARLY_ALL * total or kind in site.held_kinds
    return min(rank, 1), is_most and is_telling


def lost_indexability(site: Subject) -> Trouble | None:
    evidence.drop_recovered(site.db, site.id)
    if not (lost := evidence.lost_pages(site.db, site.id, AlertKind.INDEXABILITY)):
        return None
    rank, is_site_wide = _weigh(site, AlertKind.INDEXABILITY, lost)
    site.has_lost_start = bool(lost[0].is_start) or is_site_wide
    reasons = Counter(page.why_not for page in lost)

    def example(page: LostPage) -> str:
        if page.why_not == WhyNot.CANONICAL and page.canonical:
            return f"{site.shown(page.url)} -> {site.shown(page.canonical)}"
        return site.shown(page.url)

    why = ", ".join(_REASONS[WhyNot(reason)] for reason, _ in reasons.most_common())
    who = counted(len(lost), "page")
    if is_site_wide:
        who = f"The site ({who})"
    elif lost[0].is_start:
        who = "The start page" + (f" and {len(lost) - 1:,} more" if len(lost) > 1 else "")
    headline, details = f"{who} lost indexability ({why})", _some(map(example, lost), len(lost))
    return Trouble(headline, details, len(lost), rank, site.has_lost_start, is_site_wide)


def _forget_lost_pages(site: Subject) -> None:
    evidence.note_urls(site.db, site.id, AlertKind.INDEXABILITY, ())


def _directives(body: bytes) -> dict[tuple[str, str], None]:
    """Return each line of a robots.txt that means something, with each agent that it is for."""
    found: dict[tuple[str, str], None] = {}
    agents, has_rules = list[str](), False
    for line in body.decode("utf-8-sig", "replace").splitlines():
        if not (directive := _DIRECTIVE.fullmatch(line.partition("#")[0].strip())):
            continue
        key, value = directive[1].capitalize(), directive[2]
        if key.startswith("User"):
            agents, has_rules = [value] if has_rules else [*agents[-999:], value], False
        elif key.startswith("Site"):
            found[f"Sitemap: {value}", ""] = None
        else:
            has_rules |= key != "Crawl-delay"
            found |= dict.fromkeys((f"{key}: {value}".strip(), agent) for agent in agents)
    return found


def _lines_only_in(sign: str, body: bytes, other: bytes) -> list[str]:
    known = {(line, agent.lower()) for line, agent in _directives(other)}
    agents: dict[str, list[str]] = {}
    for line, agent in _directives(body):
        if (line, agent.lower()) not in known:
            agents.setdefault(line, []).append(agent)

    def whom(names: list[str]) -> str:
        listed = _cut(", ".join(_some(names, len(names), 2)))
        return "" if names in ([""], ["*"]) else f" (for {listed})"

    return [f"{sign} {_cut(line)}{whom(names)}" for line, names in agents.items()]


def changed_robots(site: Subject) -> Trouble | None:
    if evidence.has_new_robots(site.db, site.origin):
        raise Unknown
    old, new = site.baseline.robots, evidence.applied_robots(site.db, site.origin)
    lines = []
    if old is not None and new is not None and old != new:
        lines = _lines_only_in("Added", new, old) + _lines_only_in("Removed", old, new)
    if old is None or not lines:
        _take_robots(site)
        return None
    sitemap_lines = [line for line in lines if line.split()[1] == "Sitemap:"]
    site.has_moved_sitemaps = bool(sitemap_lines)
    if lines == sitemap_lines and site.has_lost_start and AlertKind.ROBOTS not in site.open_kinds:
        return None
    before = Robots(old, site.settings.judge_as)
    barred = (
        page
        for page, url in evidence.barred_pages(site.db, site.id)
        if urls.origin(url) == site.origin and not before.refusal(urls.path_and_query(url))
    )
    evidence.note_urls(site.db, site.id, AlertKind.ROBOTS, list(barred))
    details = _some(lines, len(lines), _ROBOTS_LINES)
    if not (lost := evidence.lost_pages(site.db, site.id, AlertKind.ROBOTS)):
        return Trouble("robots.txt changed", details, 0, 0, meant_after=DAY)
    rank, is_site_wide = _weigh(site, AlertKind.ROBOTS, lost)
    site.has_lost_start |= bool(lost[0].is_start) or is_site_wide
    headline = f"robots.txt now bars {site.settings.judge_as} from {counted(len(lost), 'page')}"
    return Trouble(headline, details, len(lost), rank, bool(lost[0].is_start), is_site_wide)


def _take_robots(site: Subject) -> None:
    site.baseline.robots = evidence.applied_robots(site.db, site.origin)
    evidence.note_urls(site.db, site.id, AlertKind.ROBOTS, ())


class Sitemaps(NamedTuple):
    """How a site's sitemaps stood."""

    at: float
    listed: int
    unlisted: int  # Indexable pages,
    unlisted_rank: float  # and their rank.
    failing: list[str]
    guessed: list[str]  # Files that work, though nothing names them.


def _sitemaps(site: Subject, files: list[sitemap_files.File]) -> Sitemaps:
    failing = [file.url for file in files if file.error]
    guessed = [file.url for file in files if file.is_guess and file.kind and not file.error]
    return Sitemaps(site.now, *evidence.sitemap_coverage(site.db, site.id), failing, guessed)


def failed_sitemap(site: Subject) -> Trouble | None:
    db, baseline = site.db, site.baseline
    if evidence.is_filling(db, site.id):
        raise Unknown
    files = sitemap_files.of_site(db, site.id)
    now = _sitemaps(site, files)
    old = Sitemaps(*json.loads(baseline.sitemaps)) if baseline.sitemaps else now
    is_explained = site.has_lost_start or site.has_moved_sitemaps
    if is_explained and AlertKind.SITEMAP not in site.open_kinds:
        old = now
    # Pages that have gone or turned noindex are rightly dropped, so only the others count.
    dropped = max(min(old.listed - now.listed, now.unlisted - old.unlisted), 0)
    rank = max(now.unlisted_rank - old.unlisted_rank, 0) if dropped else 0
    failing = set(old.failing)
    if broken := [
        file
        for file in files
        if (file.has_failed or (file.error and file.url in old.guessed)) and file.url not in failing
    ]:
        kept, kept_rank = evidence.listed_in(db, [file.id for file in broken])
        details = _some(
            (f"{site.shown(x.url)} ({_cut(x.error or '')})" for x in broken), len(broken)
        )
        headline = f"{counted(len(broken), 'sitemap')} cannot be read"
        return Trouble(headline, details, dropped + kept, min(rank + kept_rank, 1), is_error=True)
    if dropped >= max(_FEWEST_DROPPED, _DROPPED_SHARE * old.listed) or (dropped and not now.listed):
        headline = f"The sitemap shrank from {counted(old.listed, 'URL')} to {now.listed:,}"
        details = [f"it dropped {counted(dropped, 'indexable page')}"]
        return Trouble(headline, details, dropped, rank, is_error=2 * dropped > old.listed)
    # A small loss is remembered for a day, since the parts of a sitemap are read one by one.
    if dropped and site.now - old.at < DAY:
        now = old._replace(failing=now.failing, guessed=now.guessed)
    baseline.sitemaps = json.dumps(now)
    return None


def _take_sitemaps(site: Subject) -> None:
    site.baseline.sitemaps = json.dumps(_sitemaps(site, sitemap_files.of_site(site.db, site.id)))


def _sort_targets(site: Subject, *, takes_all: bool) -> list[int]:
    """Note the broken URLs that are linked to, and return those that are news."""
    known, noted = evidence.known_targets(site.db, site.id), {}
    for target in evidence.broken_targets(site.db, site.id):
        if target.id in known:  # Ranks move, so a page's new importance is not a new link.
            was_new, minor_links = known[target.id]
            is_new = was_new or target.links > (
                target.links if minor_links is None else minor_links
            )
        else:  # An outside URL may have been broken long before --external first checked it.
            is_new = (target.first_seen or site.now) >= (site.baseline.whole_at or 0)
        is_new = is_new and bool(target.is_important) and not takes_all
        noted[target.id] = is_new, None if target.is_important else target.links
    if noted != known:
        evidence.note_targets(site.db, site.id, noted)
    return [target for target, (is_new, _) in noted.items() if is_new]


def new_broken_links(site: Subject) -> Trouble | None:
    if not (targets := _sort_targets(site, takes_all=False)):
        return None
    ranks, examples, is_on_start = dict[str, float](), dict[str, str](), False
    for link in evidence.links_to(site.db, site.id, targets):
        ranks[link.source], is_on_start = link.rank, is_on_start or bool(link.is_on_start)
        if link.target not in examples:
            target, source = site.shown(link.target), site.shown(link.source)
            examples[link.target] = f"{target} ({link.status or 'no answer'}), linked from {source}"
    headline = f"{counted(len(targets), 'link')} broke, on {counted(len(ranks), 'page')}"
    details = _some(examples.values(), len(targets))
    return Trouble(headline, details, len(ranks), min(sum(ranks.values()), 1), is_on_start)


def _take_links(site: Subject) -> None:
    _sort_targets(site, takes_all=True)


def expiring_certificate(site: Subject) -> Trouble | None:
    if not (found := evidence.expiring_certificate(site.db, site.record)):
        return None
    origin, warn_at, end = found
    urgent_at = end - min(3 * DAY, (end - warn_at) / 2)
    verb = "expires" if site.now < end else "expired"
    whose = "" if origin == site.origin else f" of {origin}"
    return Trouble(
        f"The TLS certificate{whose} {verb} on {moment_at(end):%Y-%m-%d at %H:%M} UTC",
        [],
        max(evidence.indexable_pages(site.db, site.id), 1),
        1,
        is_error=site.now >= urgent_at,
        meant_after=None,
        due_at=min((time for time in (urgent_at, end) if time > site.now), default=None),
    )


class Cause(NamedTuple):
    find: Callable[[Subject], Trouble | None]
    accept: Callable[[Subject], None]  # Makes the site as it is now the baseline.
    mended: str
    needs_whole_site: bool = False


# In this order, since each may explain those that follow.
CAUSES = {
    AlertKind.INDEXABILITY: Cause(
        lost_indexability, _forget_lost_pages, "The pages are indexable again, or have gone."
    ),
    AlertKind.ROBOTS: Cause(changed_robots, _take_robots, "robots.txt is as it was."),
    AlertKind.SITEMAP: Cause(failed_sitemap, _take_sitemaps, "The sitemap is sound again.", True),
    AlertKind.BROKEN_LINKS: Cause(new_broken_links, _take_links, "The links are mended.", True),
}
CERTIFICATE = Cause(expiring_certificate, lambda _: None, "The certificate was renewed.")
