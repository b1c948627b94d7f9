"""The internal types that several packages share. The public ones are in `records`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

Headers = Sequence[tuple[str, str]]
"""A response's header fields in order, with names in lower case."""


def header(headers: Headers, name: str) -> str | None:
    """Return the last value of a header field."""
    for key, value in reversed(headers):
        if key == name:
            return value
    return None


class Role(IntEnum):
    """How strongly a link asks for its target. A URL has the role of its strongest link."""

    MENTION = 1  # Never fetched, such as a preconnect hint or a link that does something.
    ASSET = 2  # Fetched with --assets.
    PAGE = 3  # Followed.
    VOTE = 4  # Followed, and passes rank.


Label = tuple[str, str, str, str]
"""A link's kind, rel, href and text: its wording, which menus repeat on many pages."""

LINKS_OF_AN_ELEMENT = 64  # At most. A srcset makes several.


class Links(NamedTuple):
    """A page's links, column by column."""

    places: Sequence[int] = ()  # The element's id times LINKS_OF_AN_ELEMENT, plus 0, 1, 2...
    lines: Sequence[int] = ()  # 0 where unknown.
    in_content: Sequence[int] = ()  # 1 or 0.
    roles: Sequence[int] = ()
    labels: Sequence[Label] = ()
    targets: Sequence[str | None] = ()  # None where the address is invalid.


NO_LINKS = Links()


@dataclass(slots=True, eq=False)
class Block:
    """A run of text, with the addresses of its links and of its images and other embeds."""

    text: str
    links: tuple[str, ...] = ()
    embeds: tuple[str, ...] = ()
    slot: str = ""  # Its place in the layout: a path of tags and classes.
    tag: str = ""
    linked: int = 0  # Characters of link text.
    is_content: bool = True  # In the page's document.
    is_about: bool = False  # A note about the article, such as its byline.
    in_region: bool = True  # In the content region, from which the document was picked.
    row: int = 0  # Which table row of the page it is in, from 1.

    @property
    def key(self) -> tuple[object, ...]:
        return self.text, self.links, self.embeds


class Reading(NamedTuple):
    """A page, as change detection sees it."""

    title: str
    blocks: list[Block]
    description: str = ""
    is_marked: bool = False  # Whether the page or the user said where the content is.


class Admission(NamedTuple):
    """The site that a URL belongs to, and why it is not to be fetched, if so."""

    site: int | None
    refusal: str | None = None
    alias: str | None = None  # A URL to fetch in its place.


class Provenance(NamedTuple):
    """How a URL was found."""

    role: int
    depth: int
    hops: int  # Redirects in a row.
    action: str | None = None  # The evidence, from a link to it, that it does something.
    is_listed: bool = False  # In a sitemap.


AdmissionRule = Callable[[str, Provenance], Admission]

MAX_REDIRECTS = 20  # As in browsers.
OUT_OF_SCOPE = "out of scope"
FAMILY = "family: "  # How the reason begins for a URL that crawl.families has cut.
OUTSIDE = 0  # Stands for the site of a URL that has none, while it is checked.
UNLINKED = -1  # The depth of a URL that came from a sitemap, until a path to it is found.


class QueuedUrl(NamedTuple):
    """A URL taken from the frontier, with what is known of it."""

    id: int
    url: str
    site: int
    host: int
    state: str
    role: int
    depth: int = 0
    hops: int = 0
    failures: int = 0
    failing_since: float | None = None
    stored_status: int | None = None
    etag: str | None = None
    last_modified: str | None = None
    digest: int | None = None
    was_postponed: bool = False
    size: int | None = None
    error: str | None = None
    is_named: bool = False  # By a list, or as a sample of its family.
    is_recheck: bool = False  # It is not due, but may have changed with the rest of its site.
    is_probe: bool = False  # Its answer only tells how its site is. See crawl.health.


class QueuedSitemap(NamedTuple):
    """A sitemap file taken from the frontier."""

    id: int
    url: str
    site: int
    host: int
    etag: str | None
    last_modified: str | None


Queued = QueuedUrl | QueuedSitemap
QueueKey = tuple[type, int]


def key_of(item: Queued) -> QueueKey:
    """URLs and sitemaps have ids of their own."""
    return type(item), item.id
