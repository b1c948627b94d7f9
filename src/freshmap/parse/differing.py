"""Finding where two versions of a tree differ, and cutting both down to those parts.

The parser compares whole branches, so Python sees only those that hold a difference.
"""

from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from turbohtml import Comment, Element, Node, Text

from freshmap.parse.content.regions import Regions
from freshmap.parse.text import HEADING_LEVELS, HEADINGS, INLINE_TAGS, NEVER_CONTENT

GAP = "\ufdd1"  # The text that stands for all that was cut. Unicode keeps it for such uses.
# What these hold reads the same without its siblings. A row's cell does not.
# fmt: off
_BOXES = frozenset({
    "article", "aside", "blockquote", "center", "dd", "details", "div", "dl", "figure", "footer",
    "form", "header", "li", "main", "nav", "ol", "section", "table", "tbody", "ul",
})
# fmt: on
_IN_A_LINE = INLINE_TAGS | NEVER_CONTENT | {"br", "input", "noscript", "svg"}
_GAP_TAG = "freshmap-gap"


class Part(NamedTuple):
    """Children of a box, from one break between blocks to another. There may be none."""

    box: Element
    start: int
    nodes: list[Node]

    @property
    def markup(self) -> str:
        """Its HTML, after the names of the boxes that it is in."""
        boxes = (x for x in (self.box, *self.box.ancestors) if isinstance(x, Element))
        names = [(x.tag, x.attr("class"), x.attr("id")) for x in boxes if x.tag in _BOXES]
        return f"{names}{''.join(node.html for node in self.nodes)}"


def differing_parts(old: Element, new: Element) -> Iterator[tuple[Part, Part]]:
    """Yield the parts in which two boxes differ, in order, but for those that nobody sees."""
    olds, news = list(old.children), list(new.children)
    for a, b, is_box in _differing_ranges(olds, news):
        if is_box:
            yield from differing_parts(olds[a.start], news[b.start])
        elif not all(map(_is_unseen, olds[a] + news[b])):
            yield Part(old, a.start, olds[a]), Part(new, b.start, news[b])


def _differing_ranges(olds: list[Node], news: list[Node]) -> Iterator[tuple[slice, slice, bool]]:
    """Yield the children that differ on each side, and whether they are one box to look into."""
    old_end, new_end = len(olds), len(news)
    start = first = _common_start(olds, news)
    # To find that a branch differs takes reading it that far, so the first is not asked again.
    rest = start + (old_end == new_end)
    same_end = _common_start(olds[rest:][::-1], news[rest:][::-1])
    while same_end and not _breaks(olds[old_end - same_end]):
        same_end -= 1
    old_end, new_end = old_end - same_end, new_end - same_end
    while start and not _breaks(olds[start - 1]):
        start -= 1
    # Blocks that face each other part one difference from the next, if they are equal or twins.
    for place in range(start, min(old_end, new_end)):
        one, other = olds[place], news[place]
        if not _breaks(one):
            continue
        if (is_same := place != first and one.equals(other)) or _are_twins(one, other):
            if not _are_equal(olds[start:place], news[start:place]):
                yield slice(start, place), slice(start, place), False
            if not is_same:
                yield slice(place, place + 1), slice(place, place + 1), True
            start = place + 1
    if not _are_equal(olds[start:old_end], news[start:new_end]):
        yield slice(start, old_end), slice(start, new_end), False


def _common_start(olds: list[Node], news: list[Node]) -> int:
    return sum(takewhile(bool, map(Node.equals, olds, news)))


def _are_equal(olds: list[Node], news: list[Node]) -> bool:
    return len(olds) == len(news) == _common_start(olds, news)


def _breaks(node: Node) -> bool:
    return isinstance(node, Element) and node.tag not in _IN_A_LINE


def _are_twins(one: Node, other: Node) -> bool:
    if not (isinstance(one, Element) and isinstance(other, Element)):
        return False
    is_box = one.tag in _BOXES or "-" in one.tag
    return is_box and one.tag == other.tag and one.attrs.copy() == other.attrs.copy()


def _is_unseen(node: Node) -> bool:
    if isinstance(node, Element):  # A script may hold a formula.
        return node.tag in NEVER_CONTENT and "math" not in (node.attr("type") or "")
    return isinstance(node, Comment) or (isinstance(node, Text) and node.text.isspace())


def keep_only(body: Element, parts: list[Part], regions: Regions) -> None:
    """Leave the parts in their boxes, each after a `GAP` and the headings that it comes under."""
    gaps = [Element(_GAP_TAG, children=[Text(GAP)]) for _ in parts]
    for part, gap in zip(reversed(parts), reversed(gaps), strict=True):
        part.box.insert(part.start, gap)
    leads = list(_leads(body.select(f"{HEADINGS}, {_GAP_TAG}"), regions))
    paths = [_path(body, part.box) for part in parts]
    for box in {box for path in paths for box in path}:
        box.clear()
    for part, lead, path in zip(parts, leads, paths, strict=True):
        for outer, box in pairwise(path):
            if box.parent is None:
                outer.append(box)
        part.box.extend([*lead, *part.nodes])


def _leads(headings_and_gaps: list[Element], regions: Regions) -> Iterator[list[Element]]:
    """Yield each gap, after those of its headings that came since the gap before it."""
    headings: list[Element] = []
    for element in headings_and_gaps:
        if element.tag != _GAP_TAG:
            headings.append(element)
            continue
        lead, level = [element], len(HEADING_LEVELS) + 1
        while headings:
            heading = headings.pop()
            if HEADING_LEVELS[heading.tag] < level and regions.is_content(heading):
                lead, level = [heading, *lead], HEADING_LEVELS[heading.tag]
        yield lead


def _path(body: Element, box: Element) -> list[Element]:
    path = [box]
    while path[-1] != body and isinstance(parent := path[-1].parent, Element):
        path.append(parent)
    return path[::-1]
