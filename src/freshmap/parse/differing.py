"""Finding where two versions of a tree differ.

The parser compares whole branches, so Python sees only those that hold a difference.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Comment, Element, Node, Text

from freshmap.parse.text import INLINE_TAGS, NEVER_CONTENT

# What these hold reads the same without its siblings. A row's cell does not.
# fmt: off
_BOXES = frozenset({
    "article", "aside", "blockquote", "center", "dd", "details", "div", "dl", "figure", "footer",
    "form", "header", "li", "main", "nav", "ol", "section", "table", "tbody", "ul",
})
# fmt: on
_IN_A_LINE = INLINE_TAGS | NEVER_CONTENT | {"br", "input", "noscript", "svg"}


class Part(NamedTuple):
    """Children of a box, from one break between blocks to another. There may be none."""

    box: Element
    start: int
    nodes: list[Node]

    def elements(self, tags: Iterable[str]) -> Iterator[Element]:
        return (x for node in self.nodes for x in node.iter_elements(tags, include_self=True))

    @property
    def size(self) -> int:
        """How many characters of text it holds, outside scripts and the like."""
        unseen = self.elements(NEVER_CONTENT)
        return sum(len(node.text) for node in self.nodes) - sum(len(x.text) for x in unseen)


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
    a = b = old_start = new_start = start
    while a < old_end and b < new_end:
        is_same = _breaks(olds[a]) and (a, b) != (first, first) and olds[a].equals(news[b])
        if not is_same and (surplus := (new_end - b) - (old_end - a)):
            # If this is where children came or went, those that follow face each other again.
            later_a, later_b = a - min(surplus, 0), b + max(surplus, 0)
            if is_same := _breaks(olds[later_a]) and olds[later_a].equals(news[later_b]):
                a, b = later_a, later_b
        if is_same or _are_twins(olds[a], news[b]):
            if not _are_equal(olds[old_start:a], news[new_start:b]):
                yield slice(old_start, a), slice(new_start, b), False
            if not is_same:
                yield slice(a, a + 1), slice(b, b + 1), True
            old_start, new_start = a + 1, b + 1
        a, b = a + 1, b + 1
    if not _are_equal(olds[old_start:old_end], news[new_start:new_end]):
        yield slice(old_start, old_end), slice(new_start, new_end), False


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
