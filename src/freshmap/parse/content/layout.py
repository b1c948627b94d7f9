"""Learning where the template is on pages that do not mark their content.

On each page of a sample, go down from `body` into whichever child holds most of the text that is
the page's own, as long as that keeps the title. What is passed on the way, if it is mostly links
or repeats across the site, votes for its CSS path. Paths that many pages agree on are template.
Where the descent stops is the main content: in there, repetition alone means nothing.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from turbohtml import Document, Element, Node, Text

from freshmap.parse.content.markup import attribute_values
from freshmap.parse.content.regions import find_regions
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import NEVER_CONTENT, is_offer, spaced, without_numbers
from freshmap.settings import Settings

SAMPLE_PAGES = 24
LARGEST_SAMPLE = 500_000  # Bytes.

_WRAPPERS = {"div", "section", "article", "table", "tbody", "tr", "td", "center", "form", "font"}
# These are most of a manual's elements, and no path leads to one.
_WITHIN_PROSE = ":is(p, pre, dt) :is(code, em, i, span, tt, var)"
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


@dataclass(slots=True)
class _Box:
    """An element, and sums over the text in it."""

    element: Element
    parent: "_Box | None"
    children: list["_Box"] = field(default_factory=list)
    size: int = 0
    linked: int = 0
    repeated: int = 0
    own: float = 0.0  # Each text's length, divided by the number of pages that have it.
    has_title: bool = False
    has_price: bool = False


@dataclass(slots=True)
class _Piece:
    box: _Box
    text: str
    key: tuple[str, str | None]  # What must be equal for it to repeat: wording, and link target.


def learn_template(pages: Sequence[tuple[str, Document]]) -> list[str]:
    """Return selectors for the template of these pages: URLs, and documents that it may edit."""
    read = [_read(url, document) for url, document in pages]
    page_counts = Counter(key for _, pieces in read for key in {piece.key for piece in pieces})
    quorum = min(len(pages), max(2, round(len(pages) * _REPEATED_ON)))
    names = Counter(name for _, document in pages for name in _names(document))
    stable = {name for name, count in names.items() if count >= quorum}
    votes: Counter[str] = Counter()
    content: list[set[Element]] = []
    for (boxes, pieces), (_, document) in zip(read, pages, strict=True):
        _sum_text(boxes, pieces, document, page_counts, max(2, quorum))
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


def _pages_against(
    path: str, pages: Sequence[tuple[str, Document]], content: list[set[Element]]
) -> int:
    """Count the pages on which a path selects content."""
    pairs = zip(pages, content, strict=True)
    return sum(not kept.isdisjoint(document.select(path)) for (_, document), kept in pairs)


def _read(url: str, document: Document) -> tuple[list[_Box], list[_Piece]]:
    """Return the boxes and texts that the markup does not mark as template, body first."""
    if (body := document.select_one("body")) is None:
        return [], []
    marks, targets = find_regions(document, Settings(), ()).marks, Targets(document, url)
    body.strip_tags(_WITHIN_PROSE).normalize()
    boxes, pieces = [_Box(body, None)], []
    # Of each element that is not left out: its box, and the link that it is in.
    kept: dict[Node | None, tuple[_Box, str | None]] = {body: (boxes[0], None)}
    for node in body.descendants:
        if (above := kept.get(node.parent)) is None:
            continue
        box, link = above
        if isinstance(node, Text):
            if text := " ".join(node.text.split()):
                pieces.append(_Piece(box, text, (_wording(text), link)))
        elif isinstance(node, Element) and node.tag not in NEVER_CONTENT and marks.get(node, True):
            boxes.append(_Box(node, box))
            box.children.append(boxes[-1])
            if node.tag == "a" and (href := node.attr("href")) is not None:
                link = targets.of(href) or href
            kept[node] = boxes[-1], link
            if node.tag == "img" and link:
                pieces.append(_Piece(boxes[-1], "[an image link]", ("", link)))
    return boxes, pieces


def _wording(text: str) -> str:
    """Return the text to compare across pages: `824 views` repeats, but a price does not."""
    if len(text) > _LONGEST_COUNTER or not _DIGIT.search(text):
        return text
    if sum(map(str.isalpha, text[:50])) < 4 or _is_offer(text):
        return text
    return without_numbers(text)


def _sum_text(
    boxes: list[_Box],
    pieces: list[_Piece],
    document: Document,
    page_counts: Counter[tuple[str, str | None]],
    quorum: int,
) -> None:
    """Total each box's text: all of it, and what is linked, repeated or the page's own."""
    element = document.select_one("title")
    title = "" if element is None else spaced(element)
    for piece in pieces:
        box, size, pages = piece.box, len(piece.text), page_counts[piece.key]
        is_link = piece.key[1] is not None
        is_repeated = pages >= quorum or (is_link and _PAGING.fullmatch(piece.text))
        box.size += size
        box.linked += size if is_link else 0
        box.repeated += size if is_repeated else 0
        box.own += size / pages / (2 if is_link else 1)
        box.has_price |= size < 30 and not is_link and _is_offer(piece.text)
        box.has_title |= size > 2 and piece.text in title and not is_link and pages < quorum
    for box in reversed(boxes):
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
        is_wrapper = core.element.tag in _WRAPPERS or "-" in core.element.tag
        if not is_wrapper or core.own < _DOMINANT * box.own or core.has_title < box.has_title:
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
