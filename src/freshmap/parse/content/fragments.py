"""Finding the section of a document that a URL's fragment leads to."""

import secrets
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element, Node, Text

from freshmap.parse.content.document import Content
from freshmap.parse.content.sections import Section, read_sections
from freshmap.parse.text import spaced
from freshmap.parse.tree import walk


class Place(NamedTuple):
    section: int  # Among the document's sections, from 0.
    line: int  # In that section's Markdown, from 1.


def anchors_of(content: Content) -> dict[str, Element]:
    """Return the elements that a fragment can lead to, by name. The first of a name wins."""
    found: dict[str, Element] = {}
    for selector, attribute in ("[id]", "id"), ("a[name]", "name"):
        for element in content.document.select(selector):
            found.setdefault(element.attr(attribute) or "", element)
    return found


def target_of(content: Content, fragment: str) -> Element | None:
    anchors = anchors_of(content)
    return anchors.get(unquote(fragment), anchors.get(fragment))


def place_of(content: Content, target: Element) -> Place | None:
    """Return where the document goes on from an element, or None if that lies outside it.

    Like `read_sections`, this uses up the tree.
    """
    if (first := _first_shown(content, target)) is None:
        return None
    # Rendering drops and rebuilds elements, but a word outlives it.
    mark = f"mark{secrets.token_hex(16)}"
    first.insert_before(Text(mark))
    for number, section in enumerate(read_sections(content)):
        before, found, _ = section.markdown.partition(mark)
        if found:
            return Place(number, before.count("\n") + 1)
    return None


def with_subsections(sections: Sequence[Section], number: int) -> list[Section]:
    first, *later = sections[number:]
    return [first, *takewhile(lambda section: section.level > first.level > 0, later)]


def _first_shown(content: Content, target: Element) -> Node | None:
    """Return the document's first word or image, in an element or after an empty one."""
    is_outside = bool(spaced(target)) and not content.regions.is_content(target)
    nodes = walk(target) if is_outside else dropwhile(lambda x: x != target, walk(content.document))
    for node in nodes:
        if isinstance(node, Text):
            holder = node.parent if any(map(str.isalnum, node.text)) else None
        else:
            holder = node if isinstance(node, Element) and node.matches("img[src]") else None
        if isinstance(holder, Element) and content.regions.is_content(holder):
            return node
    return None
