"""What a site says, apart from how it looks. Labels are computed from these values."""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Paragraph:
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Figure:
    """A sentence that ends in a number."""

    lead: str
    value: int


@dataclass(frozen=True)
class Link:
    """A sentence that ends in an outbound link."""

    lead: str
    text: str
    url: str


@dataclass(frozen=True)
class Image:
    name: str
    caption: str


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Notice:
    text: str


Block = Paragraph | Heading | Figure | Link | Image | Table | Notice


@dataclass
class Post:
    """An article's body, or one message of a thread."""

    author: str
    written: datetime
    blocks: list[Block]


@dataclass
class Document:
    """An article, a thread or, without a section, a standing page such as "About"."""

    path: str
    title: str
    section: str | None
    posts: list[Post]


@dataclass(frozen=True)
class Entry:
    """A row of a listing. A reply count is arguably a counter, so equality ignores it."""

    path: str
    title: str
    author: str
    written: datetime
    excerpt: str = ""
    replies: int = field(default=0, compare=False)


@dataclass
class Listing:
    path: str
    title: str
    entries: list[Entry]


Page = Document | Listing


def newest_first(documents: list[Document], section: str | None = None) -> list[Document]:
    """Return the documents of one section, or of all, leaving out standing pages."""
    chosen = [doc for doc in documents if doc.section and section in (None, doc.section)]
    return sorted(chosen, key=lambda doc: doc.posts[0].written, reverse=True)
