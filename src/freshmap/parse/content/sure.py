"""The passages that belong in a document whatever the scorer says.

The rules read tags, classes and sizes, never the wording, so they hold in any language.
"""

import re
from collections.abc import Iterator
from itertools import chain

from freshmap.parse.content.furniture import is_step
from freshmap.parse.content.outline import Page, Part
from freshmap.parse.content.passages import Box
from freshmap.parse.text import HEADING_LEVELS

_ALWAYS = {"h1", "pre"}
_STRUCTURE = {"p", "table", *HEADING_LEVELS}
_OFFERS = {"price", "sku"}
_BODIES = (
    ".entry-content, .post-content, .wp-block-post-content, .markdown-body, .markdown,"
    " [itemprop='articleBody']"
)
_DOWNLOAD = re.compile(r"\.(?:pdf|epub|docx?|xlsx?|pptx?|csv|zip|t?gz|bz2|xz|exe|dmg)(?:$|[?#])")
_SHORT_PAGE = 500  # Bytes.
_BEFORE_TITLE, _AFTER_TITLE = 3, 15  # Passages.


def sure_passages(page: Page) -> set[Box]:
    """Return what is kept for its markup, and the boxes of images that go with it.

    On a plain page that is all of the article but its asides. On others it is the article's heart.
    """
    # Without `main`, the article is the box that holds the title and most of the prose.
    article = next((x for x in page.core.lineage() if x in page.around_title), page.core)
    is_short = page.body.content < _SHORT_PAGE
    inside = page.within(page.body if page.is_marked or is_short else article)
    notices = {box for box, part in page.parts.items() if part is Part.NOTICE}
    held = [x for x in page.boxes if x.is_content and (x.text or x.own_images)]
    candidates = [x for x in held if x in inside or x in notices]
    firm = {box for box in candidates if box.tag in _ALWAYS or _offers_a_file(box)}
    firm.update(x for x in candidates if x.tag == "dl" and page.parts.get(x) is not Part.REPLY)
    firm.update(notices.intersection(candidates))
    rest = [x for x in candidates if page.parts.get(x) is not Part.ASIDE]
    sure = firm.union(x for x in rest if x.own_linked * 2 <= x.own_size)
    sure.update(_authors_links(page, rest, sure))
    if page.is_plain:
        return sure
    heart = set(_heart(page, [x for x in rest if x.text and x in sure]))
    return firm | {x for x in sure if x in heart and page.parts.get(x) is not Part.REPLY}


def _authors_links(page: Page, boxes: list[Box], sure: set[Box]) -> list[Box]:
    """Return the links that are the page's point, as in a listing, or that lie among its prose."""
    is_listing = 2 * sum(box.own_linked for box in boxes) > sum(box.own_size for box in boxes)
    is_short = page.body.content < _SHORT_PAGE
    is_whole = is_listing or (is_short and (page.is_marked or page.h1 is not None))
    own = set() if page.core is page.body else page.within(page.core)
    if not page.is_marked:  # What comes before the first heading, or any text, is a menu.
        headings = (n for n, x in enumerate(boxes) if x.tag in HEADING_LEVELS)
        texts = (n for n, x in enumerate(boxes) if x.text and x in sure)
        start = next(chain(headings, texts), 0)
        around = set(boxes[start].lineage()) if boxes else set()
        boxes = [box for place, box in enumerate(boxes) if place >= start or box in around]
    links = [box for box in boxes if box not in sure and not is_step(box.text)]
    if page.is_manual and page.is_marked and page.title:
        own.update(x for x in links if x.start > page.title.start)
    return [x for x in links if is_whole or x in own or x.tag in _STRUCTURE]


def _heart(page: Page, passages: list[Box]) -> Iterator[Box]:
    """Yield the body of the text, what stands by it or by the title, and tables and prices."""
    text = page.core
    while text.parent and text not in page.around_title and _is_section(page, text):
        text = text.parent
    yield from page.within(text)
    named = set(page.body.element.select(_BODIES))
    if bodies := [box for box in page.boxes if box.element in named]:
        yield from page.within(max(bodies, key=lambda box: box.content))
    if page.title:
        place = sum(box.start < page.title.start for box in passages)
        yield from passages[max(place - _BEFORE_TITLE, 0) : place + _AFTER_TITLE]
    spine = page.around_title.union(text.lineage())
    for box in passages:
        group = next((x for x in box.lineage() if x.size > box.own_size), box)
        if group in spine or box.tag == "table" or not _OFFERS.isdisjoint(box.names | group.names):
            yield box


def _is_section(page: Page, box: Box) -> bool:
    """Tell whether a box is one of several parts of a text: it opens with a lesser heading."""
    return box.passages > 0 and HEADING_LEVELS.get(page.passages[box.start].tag, 0) > 1


def _offers_a_file(box: Box) -> bool:
    if not box.own_linked or box.boxes > 1:
        return False
    links = (box.element, *box.element.iter_elements(("a",)))
    return any(
        x.attr("download") is not None or _DOWNLOAD.search(x.attr("href") or "") for x in links
    )
