"""The values that freshmap returns. Their fields are those of the CLI's machine formats."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any


def moment_at(seconds: float) -> datetime:
    """Make a record's time, which is in UTC and to the second, of a Unix time."""
    return datetime.fromtimestamp(int(seconds), UTC)


def timestamp(moment: datetime) -> str:
    """Spell a record's time as every output does."""
    return moment.isoformat().replace("+00:00", "Z")


class State(StrEnum):
    """Where a URL stands. `crawl.pipeline.lifecycle` holds the moves between these."""

    QUEUED = "queued"
    OK = "ok"
    REDIRECT = "redirect"
    BROKEN = "broken"
    BLOCKED = "blocked"
    SKIPPED = "skipped"


class LinkState(StrEnum):
    """Where a link stands: derived from its target, through redirects."""

    OK = "ok"
    BROKEN = "broken"
    DANGLING = "dangling"
    UNCHECKED = "unchecked"


class WhyNot(StrEnum):
    """Why a search engine would not index a URL. See `index.verdict`."""

    NOINDEX = "noindex"
    CANONICAL = "canonical"
    REDIRECT = "redirect"
    BLOCKED = "blocked"
    BROKEN = "broken"
    NOT_FOUND = "not-found"


class ChangeKind(StrEnum):
    NEW = "new"
    CONTENT = "content"
    TEMPLATE = "template"
    SIGNALS = "signals"
    GONE = "gone"
    RESTORED = "restored"
    MOVED = "moved"


class AlertKind(StrEnum):
    INCIDENT = "incident"
    INDEXABILITY = "indexability"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    BROKEN_LINKS = "broken-links"
    CERTIFICATE = "certificate"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTICE = "notice"


@dataclass(frozen=True, slots=True)
class Url:
    """One URL, fetched or not. These are the columns of the view `urls`, so new ones go last."""

    url: str
    state: str
    status: int | None
    error: str | None
    reason: str | None
    site: str | None
    content_type: str | None
    title: str | None
    depth: int | None
    redirect_to: str | None
    in_sitemap: bool
    first_seen: datetime
    fetched_at: datetime | None
    changed_at: datetime | None
    failing_since: datetime | None
    ttl: int | None
    due_at: datetime | None
    freshness: float | None
    rank: float | None
    content_rank: float | None
    size: int | None
    response_time: float | None
    canonical: str | None
    noindex: bool | None
    description: str | None
    h1: str | None
    inlinks: int
    duplicate_of: str | None
    indexable: bool | None
    why_not: str | None
    lang: str | None
    words: int | None


@dataclass(frozen=True, slots=True)
class Link:
    """One occurrence of a link. `target` is None where the address cannot be parsed."""

    source: str
    target: str | None
    fragment: str | None
    text: str
    kind: str
    rel: str
    element: int
    href: str
    line: int | None
    region: str
    state: str


@dataclass(frozen=True, slots=True)
class Element:
    """One element of a numbered DOM. `parent`, `depends` and `heading` are ids."""

    id: int
    tag: str
    parent: int | None
    depends: int | None
    heading: int | None
    region: str
    text: str
    attrs: dict[str, str]
    line: int | None


@dataclass(frozen=True, slots=True)
class Heading:
    """One line of a page's outline. `element` is its id in the numbered DOM."""

    element: int
    level: int
    text: str


@dataclass(frozen=True, slots=True)
class Rank:
    """A page's PageRank. The ranks of one site sum to 1."""

    url: str
    rank: float


@dataclass(frozen=True, slots=True)
class Inlink:
    """A link to a page. `rank` is that of its source."""

    source: str
    text: str
    region: str
    rank: float | None


@dataclass(frozen=True, slots=True)
class Hit:
    """A page that a search found, and the section of it that answers best.

    `score` is 1 for a search's best page. `highlights` holds the start and end of each match in
    `snippet`, which is plain text. `section_url` is `url` with the section's `anchor`, if it has
    one, and `headings` is the trail down to the section's own.
    """

    url: str
    title: str | None
    score: float
    snippet: str
    highlights: tuple[tuple[int, int], ...]
    section_url: str
    anchor: str | None
    headings: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Document:
    """A stored page's document as Markdown, or one section of it with its subsections.

    For a section, `section_url` is its address, `headings` is the trail down to its own, and `line`
    is the line of `markdown` that the fragment leads to.
    """

    url: str
    title: str | None
    lang: str | None
    fetched_at: datetime
    section_url: str
    headings: tuple[str, ...]
    line: int
    markdown: str


@dataclass(frozen=True, slots=True)
class Change:
    """One row of the change feed.

    `to` is where a page has moved. `details` has each signal that changed, `before` and `after`.
    """

    id: int
    url: str
    at: datetime
    kind: str
    to: str | None
    details: dict[str, Any] | None


@dataclass(frozen=True, slots=True)
class ChangeGroup(Change):
    """The first of the rows that tell of one edit, with all of its pages."""

    pages: int
    urls: tuple[str, ...]
    summary: str | None


@dataclass(frozen=True, slots=True)
class Alert:
    """One thing that went wrong on a site. It is open until it has a `closed_at`."""

    id: int
    site: str
    kind: str
    severity: str
    opened_at: datetime
    closed_at: datetime | None
    pages: int
    message: str


@dataclass(frozen=True, slots=True)
class Edit:
    """One passage that changed. Each piece is `same`, `removed` or `added`, and its words."""

    heading: str
    old: str
    new: str
    pieces: tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Diff:
    """A content change in full. `change` is its id in the feed."""

    url: str
    change: int
    at: datetime
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class PastVisit:
    """What a visit found, and the TTL that came of it."""

    at: datetime
    outcome: str
    ttl: int | None


@dataclass(frozen=True, slots=True)
class Page(Url):
    """All that is known of one URL."""

    outlinks: int
    broken_links: int
    headers: tuple[tuple[str, str], ...]
    path: tuple[str, ...]
    top_inlinks: tuple[Inlink, ...]
    outline: tuple[Heading, ...]
    ttl_reason: str | None
    history: tuple[PastVisit, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    """What one crawl did (up to `changes`, which counts by kind), and what the index then held."""

    fetched: int
    not_modified: int
    seconds: float
    complete: bool
    stopped_because: str | None
    changes: dict[str, int]
    ok: int
    redirect: int
    broken: int
    queued: int
    blocked: int
    skipped: int
    links: int
    notices: tuple[str, ...]
    sites: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Worked:
    """What one worker did."""

    fetched: int
    parsed: int
    seconds: float


@dataclass(frozen=True, slots=True)
class Progress:
    """A running crawl's figures so far."""

    fetched: int
    failed: int
    waiting: int
    seconds: float
    pause: str | None


@dataclass(frozen=True, slots=True)
class LastCrawl:
    """The latest run. One that is still going, or was killed, has no `finished_at`."""

    started_at: datetime
    finished_at: datetime | None
    fetched: int
    complete: bool
    stopped_because: str | None


@dataclass(frozen=True, slots=True)
class Status:
    """The index at a glance. `queue` counts new URLs and those that await revalidation."""

    sites: tuple[str, ...]
    urls: int
    ok: int
    redirect: int
    broken: int
    queued: int
    blocked: int
    skipped: int
    failing: int
    links: int
    queue: int
    due: int
    next_due_at: datetime | None
    last_crawl: LastCrawl | None


@dataclass(frozen=True, slots=True)
class Reparsed:
    """What `reparse` did. `queued` counts the index's unfetched URLs afterwards."""

    pages: int
    links: int
    queued: int
    seconds: float


@dataclass(frozen=True, slots=True)
class Finding:
    """One occurrence of a fault, in the page or file `source`. A link's `url` is its target."""

    code: str
    severity: str
    url: str | None
    message: str
    source: str | None = None
    line: int | None = None
    fix: str | None = None
    region: str | None = None


@dataclass(frozen=True, slots=True)
class Redirect:
    """An address of a site's old version, and the page that takes its place in the new one."""

    old: str
    new: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Problem:
    """The findings that have one cause. `rank` is the sum of that of the pages at fault."""

    id: int
    code: str
    severity: str
    title: str
    fix: str
    cause: str | None
    findings: int
    pages: int
    region: str | None
    rank: float


@dataclass(frozen=True, slots=True)
class Alternate:
    """The same page in another language."""

    hreflang: str
    href: str


@dataclass(frozen=True, slots=True)
class SitemapEntry:
    """One entry of a sitemap. `lastmod` is a date (2026-01-31), or a time in UTC to the second."""

    loc: str
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    sitemap: str | None = None
    line: int | None = None
    alternates: tuple[Alternate, ...] = ()
    images: tuple[str, ...] = ()
    videos: tuple[dict[str, str], ...] = ()
    news: dict[str, str] | None = None


class Rows:
    """A query's result: `columns`, and its rows as dictionaries, which can be read once."""

    def __init__(self, columns: tuple[str, ...], rows: Iterator[tuple[Any, ...]]) -> None:
        self.columns = columns
        self._rows = rows

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return self

    def __next__(self) -> dict[str, Any]:
        return dict(zip(self.columns, next(self._rows), strict=True))
