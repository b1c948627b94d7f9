"""One page in depth: its facts, its document and its numbered DOM."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from freshmap.errors import UsageError
from freshmap.inspection import page as inspection
from freshmap.records import Document, Element, Page
from freshmap.settings import Sources
from freshmap.web.background import Age
from freshmap.web.queries import figures
from freshmap.web.queries.filters import stored_url
from freshmap.web.responses import columns
from freshmap.web.view import Paged, View, Wait, not_found

Address = Annotated[str, "The page's URL.", stored_url]


@dataclass(frozen=True, slots=True)
class PageDocument(Document):
    """What a page says. `left_out` tells why exports and search lack the URL, if they do.

    For a copy, `stands_for` is the page that they hold in its place. `age` is that of these two.
    """

    left_out: str | None
    stands_for: str | None
    age: Age


@dataclass(frozen=True)
class Elements(Paged):
    items: Sequence[Element]


def page(view: View, url: Address) -> Page:
    """One URL's facts, the path from the start, and its TTL with the visits behind it."""
    view.require(url)
    return inspection.show(view.db, url, view.now)


def facts(view: View, url: str) -> Page:
    """Leave out the outline, which no screen shows and a large page is slow to give."""
    view.require(url)
    return inspection.show(view.db, url, view.now, with_outline=False)


def document(view: View, url: Address, wait: Wait = False) -> PageDocument:
    """A stored page's document as Markdown, as `freshmap read` gives it."""
    from freshmap.inspection.document import read

    try:
        found = read(view.db, url)
    except UsageError as error:
        raise not_found(str(error)) from None
    counts, age = view.counts(wait)
    left_out, stands_for = figures.omission(counts, url) if counts else (None, None)
    return PageDocument(**columns(found), left_out=left_out, stands_for=stands_for, age=age)


def dom(
    view: View,
    url: Address,
    offset: Annotated[int, "How many to skip."] = 0,
    limit: Annotated[int, "How many to return.", range(1, 20_001)] = 5000,
) -> Elements:
    """A stored page's numbered DOM, in document order, so a parent comes before its children."""
    sources = Sources.gather({})
    try:
        elements = inspection.dom_of(view.db, url, sources)
    except UsageError as error:
        raise not_found(str(error)) from None
    return Elements(len(elements), offset, limit, elements[offset : offset + limit])
