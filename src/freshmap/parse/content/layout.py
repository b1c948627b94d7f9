"""Learning where the template is on pages that do not mark their content.

On each page of a sample, go down from `body` into whichever child holds most of the text that is
the page's own, as long as that keeps the title. What is passed on the way, if it is mostly links
or repeats across the site, votes for its CSS path. Paths that many pages agree on are template.
Where the descent stops is the main content: in there, repetition alone means nothing.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, takewhile

from turbohtml import Document, Element, Text

from freshmap.models import Headers
from freshmap.parse.content.markup import attribute_values
from freshmap.parse.content.regions import find_regions
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import NEVER_CONTENT, is_offer, spaced, without_numbers
from freshmap.parse.tree import ancestors_of, document_of
from freshmap.settings import Settings

SAMPLE_PAGES = 24
LARGEST_SAMPLE = 500_000  # Bytes.

_WRAPPERS = {"div", "section", "article", "table", "tbody", "tr", "td", "center", "form", "font"}
# These are most of a manual's elements, and no path leads to one.
_WITHIN_PROSE = ":is(p, pre, dt) :is(code, em, i, span, tt, var)"
_LOOKED_AT = "a, img, h1"
_IMAGE_LINK = "[an image link]"
_MOST_VOTES = 25  # Of one page.
_MOST_EDGE_BOXES = 15
_LONGEST_COUNTER = 300  # Characters of a text that repeats with other numbers.
_DOMINANT = 0.6
_MOSTLY_LINKS = 0.3
_MOSTLY_REPEATED = 0.5
_REPEATED_ON = 0.15  # The share of pages that makes a text repeated, or a path agreed on.
_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_DIGIT = re.compile(r"\d")
_PAGING = re.compile(r"\W*(prev(ious)?|next|up|home|top|back|contents|index)\b.{0,12}", re.I)

_is_offer = lru_cache(maxsize=2048)(is_offer)  # Short texts repeat.

_Key = tuple[str, str | None]  # What must be equal for a text to repeat: wording, and link target.


@dataclass(slots=True)
class _Box:
    """An element, and sums over the text in it."""

    element: Element
    parent: "_Box | None"
    children: list["_Box"] = field(default_factory=list)
    texts: list[tuple[str, _Key]] = field(default_factory=list)  # Those in none of its children.
    size: int = 0
    linked: int = 0
    repeated: int = 0
    own: float = 0.0  # Each text's length, divided by the number of pages that have it.
    has_title: bool = False
    has_price: bool = False

    def add(self, strings: Iterable[str], link: str | None) -> None:
        for words in filter(None, map(str.split, strings)):
            text = " ".join(words)
            self.texts.append((text, (_wording(text), link)))


class SamplePage:
    """A page as the learning reads it, which may serve in one sample after another."""

    def __init__(self, url: str, headers: Headers, body: bytes) -> None:
        self.document = document_of(headers, body)
        self.boxes = _read(url, self.document)
        self.keys = {key for box in self.boxes for _, key in box.texts}
        self.names = _names(self.document)


def learn_template(pages: Sequence[SamplePage]) -> list[str]:
    """Return selectors for the template of these pages."""
    page_counts = Counter(chain.from_iterable(page.keys for page in pages))
    quorum = min(len(pages), max(2, round(len(pages) * _REPEATED_ON)))
    names = Counter(chain.from_iterable(page.names for page in pages))
    stable = {name for name, count in names.items() if count >= quorum}
    votes: Counter[str] = Counter()
    content: list[set[Element]] = []
    for page in pages:
        _sum_text(boxes := page.boxes, page.document, page_counts, max(2, quorum))
        classified = list(_descend(boxes[0], is_alone=len(pages) == 1)) if boxes else []
        chrome = [(box, after) for box, after, is_template in classified if is_template]
        votes.update({_path(box, after, stable) for box, after in chrome[:_MOST_VOTES]})
        content.append(
            {box.element for box, _, template in classified if not template}
            | {box.element for box in boxes if box.own * 2 > boxes[0].own}
        )
    return sorted(
        path
        for path, count in sorted(votes.items(), key=lambda vote: (-vote[1], vote[0]))[:50]
        if count >= quorum and 3 * _pages_against(path, pages, content) <= count
    )


def _pages_against(path: str, pages: Sequence[SamplePage], content: list[set[Element]]) -> int:
    """Count the pages on which a path selects content."""
    pairs = zip(pages, content, strict=True)
    return sum(not kept.isdisjoint(page.document.select(path)) for page, kept in pairs)


def _read(url: str, document: Document) -> list[_Box]:
    """Return the boxes that the markup does not mark as template, each before those in it."""
    if (body := document.select_one("body")) is None:
        return []
    marks, targets = find_regions(document, Settings(), ()).marks, Targets(document, url)
    body.strip_tags(_WITHIN_PROSE).normalize()
    left_out = {x for x in marks if not marks[x]}.union(body.iter_elements(NEVER_CONTENT))
    holders, boxes = ancestors_of(left_out), [_Box(body, None)]
    pending: list[tuple[Element, _Box, str | None]] = [(body, boxes[0], None)]
    while pending:
        element, box, link = pending.pop()
        is_wrapper = element is box.element and (box.parent is None or _is_wrapper(element))
        if not (is_wrapper or element in holders or element.select_one(_LOOKED_AT)):
            box.add(element.strings, link)  # Most of a page ends here, and takes no walk.
            continue
        for node in element:
            if isinstance(node, Text):
                box.add([node.text], link)
            elif isinstance(node, Element) and node not in left_out:
                inner = box
                if is_wrapper or node.tag == "h1":  # The descent meets no others.
                    boxes.append(inner := _Box(node, box))
                    box.children.append(inner)
                href = node.attr("href") if node.tag == "a" else None
                if node.tag == "img" and link:
                    inner.texts.append((_IMAGE_LINK, ("", link)))
                pending.append((node, inner, link if href is None else targets.of(href) or href))
    return boxes


def _is_wrapper(element: Element) -> bool:
    return element.tag in _WRAPPERS or "-" in element.tag


def _wording(text: str) -> str:
    """Return the text to compare across pages: `824 views` repeats, but a price does not."""
    if len(text) > _LONGEST_COUNTER or not _DIGIT.search(text):
        return text
    if sum(map(str.isalpha, text[:50])) < 4 or _is_offer(text):
        return text
    return without_numbers(text)


def _sum_text(
    boxes: list[_Box], document: Document, page_counts: Counter[_Key], quorum: int
) -> None:
    """Total each box's text: all of it, and what is linked, repeated or the page's own."""
    element = document.select_one("title")
    title = "" if element is None else spaced(element)
    for box in boxes:
        box.size = box.linked = box.repeated = 0
        box.own, box.has_title, box.has_price = 0.0, False, False
    for box in reversed(boxes):
        for text, key in box.texts:
            size, pages = len(text), page_counts[key]
            box.size += size
            if key[1] is None:
                box.own += size / pages
                box.repeated += size if pages >= quorum else 0
                box.has_price |= size < 30 and _is_offer(text)
                box.has_title |= size > 2 and pages < quorum and text in title
            else:
                box.own += size / pages / 2
                box.repeated += size if pages >= quorum or _PAGING.fullmatch(text) else 0
                box.linked += size
        box.has_title |= box.element.tag == "h1" and box.linked < box.size and not box.repeated
        if parent := box.parent:
            parent.size += box.size
            parent.linked += box.linked
            parent.repeated += box.repeated
            parent.own += box.own
            parent.has_title |= box.has_title
            parent.has_price |= box.has_price


def _descend(box: _Box, *, is_alone: bool) -> Iterator[tuple[_Box, bool, bool]]:
    """Yield each box around the content, whether it comes after it, and whether it is template."""
    while children := [child for child in box.children if child.size]:
        core = max(children, key=lambda child: child.own)
        is_core = core.own >= _DOMINANT * box.own and core.has_title >= box.has_title
        if not is_core or not _is_wrapper(core.element):
            yield from _edges(children)
            return
        is_after = False
        for child in children:
            is_after |= child is core
            is_repeated = _is_repeated(child) and not child.has_price
            # Links that no other page has, after the text, are the author's.
            is_menu = _is_links(child) and (
                is_alone or not is_after or child.own * 2.5 < child.size
            )
            yield child, is_after, child is not core and (is_menu or is_repeated)
        box = core


def _edges(children: list[_Box]) -> Iterator[tuple[_Box, bool, bool]]:
    """Classify the children of the content's box: menus at its top and bottom are template."""
    has_title = any(child.has_title for child in children)

    def opens(box: _Box) -> bool:
        is_menu = _is_links(box) and (has_title or _is_repeated(box))
        return not box.has_title and (is_menu or (has_title and box.repeated == box.size))

    def closes(box: _Box) -> bool:
        is_footer = box.linked > 0 or "©" in box.element.text or box.element.tag == "address"
        return is_footer and _is_repeated(box) and not box.has_title and not box.has_price

    top = list(takewhile(opens, children))
    top = top if len(top) <= _MOST_EDGE_BOXES else []  # So many are a listing.
    bottom = list(takewhile(closes, reversed(children[len(top) :])))
    if len(top) + len(bottom) < len(children):
        yield from ((box, False, True) for box in top)
        yield from ((box, True, True) for box in bottom)
        yield from ((box, False, False) for box in children[len(top) : len(children) - len(bottom)])


def _is_links(box: _Box) -> bool:
    return box.linked >= _MOSTLY_LINKS * box.size


def _is_repeated(box: _Box) -> bool:
    return box.repeated >= _MOSTLY_REPEATED * box.size


def _names(document: Document) -> set[str]:
    classes = {name for value in attribute_values(document, "class") for name in value.split()}
    return {f".{name}" for name in classes} | {
        f"#{name}" for name in attribute_values(document, "id")
    }


def _path(box: _Box, is_after: bool, stable: set[str]) -> str:
    """Return a CSS path to a box, using positions only where ids and classes are ambiguous."""
    steps = []
    while box.parent:
        element = box.element
        names = [
            f"#{element.attr('id')}",
            *(f".{n}" for n in (element.attr("class") or "").split()),
        ]
        usable = [name for name in names if name in stable and _NAME.fullmatch(name, 1)]
        step = (element.tag if _NAME.fullmatch(element.tag) else "*") + "".join(usable[:3])
        siblings = [node for node in box.parent.element.children if isinstance(node, Element)]
        if not usable or any(node != element and node.matches(step) for node in siblings):
            peers = [node for node in siblings if node.tag == element.tag]
            place = peers.index(element)
            step += (
                f":nth-last-of-type({len(peers) - place})"
                if is_after
                else f":nth-of-type({place + 1})"
            )
        steps.append(step)
        box, is_after = box.parent, False
    return " > ".join(["body", *reversed(steps)])
