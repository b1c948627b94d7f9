"""A page as passages of text, in boxes that sum what they hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter

from turbohtml import Element, Node, Text

from freshmap.parse.text import HEADING_LEVELS, HEADINGS, INLINE_TAGS
from freshmap.parse.tree import ancestors_of

PROSE = 80  # The size, outside links, that makes a passage prose.

_TAG = attrgetter("tag")
_IN_A_PASSAGE = INLINE_TAGS | {"br"}
_WHOLE_TAGS = {"p", "pre", "button", *HEADING_LEVELS}
_WHOLE = (
    f"dl:not(:has({HEADINGS})),"
    f" table:not(:has(table, form, {HEADINGS}))"
    ":is(:has(th, caption), :not(:has(div, p, ul, br)))"
)
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")
# These name a state (`has-sidebar`), a subject (`tag-social-media`) or a style, not the element.
_NOT_A_NAME = re.compile(r"(?:^|[-_])(?:has|with|no|without)[-_]|^(?:tag|category)-|[:\[]")


@dataclass(slots=True, eq=False)
class Box:
    """An element that holds text. Its own passage is the text that is in no box within it.

    Sizes are in bytes of UTF-8, so that a sentence of Chinese weighs as much as one of English.
    """

    element: Element
    tag: str
    parent: "Box | None"
    names: frozenset[str]  # Its tag and the words of its class, id and role.
    is_content: bool  # Whether it is in a content region.
    number: int = 0  # How many boxes come before it,
    start: int = 0  # and how many passages.
    text: str = ""
    own_size: int = 0
    own_linked: int = 0
    own_images: int = 0
    # Sums over its own passage and all within it.
    boxes: int = 1
    size: int = 0
    linked: int = 0
    prose: int = 0
    passages: int = 0
    images: int = 0
    content: int = 0  # The size of what is in content regions.

    def lineage(self) -> Iterator["Box"]:
        """Yield this box and those around it, from the inside out."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent


def read_boxes(body: Element, marks: dict[Element, bool], left_out: set[Element]) -> list[Box]:
    """Return the boxes in document order, `body` first. `marks` are those of its regions."""
    around_marks = ancestors_of(marks)
    around_content = ancestors_of(root for root in marks if marks[root])

    def is_divided(element: Element) -> bool:
        if element.tag in _WHOLE_TAGS or (
            element.tag in ("dl", "table") and element.matches(_WHOLE)
        ):
            return element in around_content
        return element in around_marks or not _IN_A_PASSAGE.issuperset(
            map(_TAG, element.iter_elements())
        )

    boxes: list[Box] = []
    passages = 0
    pending: list[tuple[Element, Box | None, bool]] = [(body, None, False)]
    while pending:
        element, parent, is_link = pending.pop()
        tag, attr = element.tag, element.attr
        if parent:
            names = names_of(tag, attr("class"), attr("id"), attr("role"))
            is_content = marks.get(element, parent.is_content)
            box = Box(element, tag, parent, names, is_content, len(boxes), passages)
        else:
            box = Box(element, tag, None, names_of(tag), marks.get(element, False))
        boxes.append(box)
        is_link = is_link or (tag == "a" and attr("href") is not None)
        own: list[Node] = [element]
        is_blank = False
        if is_divided(element):
            own, is_blank = [], True
            for child in reversed(element.children):
                if isinstance(child, Text):
                    own.append(child)
                    is_blank = is_blank and child.text.isspace()
                elif not isinstance(child, Element) or child in left_out:
                    continue
                elif child.tag not in _IN_A_PASSAGE or child in marks or is_divided(child):
                    pending.append((child, box, is_link))
                else:
                    own.append(child)
                    is_blank = False
        if not is_blank:
            _read_passage(box, own[::-1], is_link=is_link)
            passages += box.own_size > 0
    _sum(boxes)
    return boxes


@lru_cache(maxsize=8192)
def names_of(tag: str, *labels: str | None) -> frozenset[str]:
    """Return `<tag>` and the words of these classes or ids."""
    words = [_words_of(name) for label in labels if label for name in label.split()[:12]]
    return frozenset([f"<{tag}>"]).union(*words)


@lru_cache(maxsize=8192)
def _words_of(name: str) -> tuple[str, ...]:
    return () if _NOT_A_NAME.search(name) else tuple(map(str.lower, _WORD.findall(name[:80])))


def _read_passage(box: Box, nodes: list[Node], *, is_link: bool) -> None:
    box.text = " ".join("".join([node.text for node in nodes]).split())
    box.own_size = _size(box.text)
    for node in nodes:
        if isinstance(node, Element):
            for part in (node, *node.iter_elements(("a", "img", "iframe", "video"))):
                if (tag := part.tag) == "a":
                    box.own_linked += _size(part.text.strip()) if part.attr("href") else 0
                elif tag in ("img", "iframe", "video"):
                    box.own_images += 1
    box.own_linked = box.own_size if is_link else min(box.own_linked, box.own_size)


def _size(text: str) -> int:
    return len(text if text.isascii() else text.encode(errors="replace"))


def _sum(boxes: list[Box]) -> None:
    for box in reversed(boxes):
        size = box.own_size
        box.size += size
        box.linked += box.own_linked
        box.prose += size if size - box.own_linked >= PROSE else 0
        box.passages += size > 0
        box.images += box.own_images
        box.content += size if box.is_content else 0
        if parent := box.parent:
            parent.boxes += box.boxes
            parent.size += box.size
            parent.linked += box.linked
            parent.prose += box.prose
            parent.passages += box.passages
            parent.images += box.images
            parent.content += box.content
