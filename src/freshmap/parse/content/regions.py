"""Telling a page's content from its template.

The first of these that applies to an element wins:
1. the user's selectors;
2. the page's markup: `main`, landmarks such as `nav`, and classes such as `sidebar`;
3. on a page with no `main`, what repeats across its site (see `layout.learn_template`).

In doubt, an element is content.
"""

from collections.abc import Sequence
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from freshmap.parse.content.markup import Markup, own_heading
from freshmap.parse.text import INLINE_TAGS, visible_text
from freshmap.parse.tree import ancestors_of
from freshmap.settings import Settings

_TABLE_PARTS = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}


class ContentRules(NamedTuple):
    """A site's rules for finding content: the selectors in its settings, and those it learnt."""

    settings: Settings = Settings()
    learnt: Sequence[str] = ()  # They select template, but only on pages that mark no content.


class Regions(NamedTuple):
    """An element is in the region of the nearest mark at or above it; with none, in template."""

    marks: dict[Element, bool]  # True for content.
    is_marked: bool  # Whether the page or the user said where the content is.

    def is_content(self, element: Element) -> bool:
        node = element
        while node not in self.marks:
            if not isinstance(parent := node.parent, Element):
                return False
            node = parent
        return self.marks[node]

    def content_elements(self, tags: tuple[str, ...]) -> set[Element]:
        """Return the elements with these tags that are content."""
        found: set[Element] = set()
        for root in sorted(self.marks, key=lambda root: len(list(root.ancestors))):
            change = found.update if self.marks[root] else found.difference_update
            change(root.iter_elements(tags), [root])
        return found


def find_regions(
    document: Document, settings: Settings, learnt: Sequence[str], *, nested: bool = False
) -> Regions:
    """Mark the roots of content and of template. `settings` are those of the page's own URL.

    `nested` also marks the template within menus, which takes longer and seldom moves a region.
    """
    roots = select_all(document, settings.content_selector)
    marks, is_marked = dict.fromkeys(roots, True), True
    if not roots:
        roots = main_elements(document)
        if not (is_marked := bool(roots)):
            roots = document.select("body") or document.select("frameset")[:1]
        marks = dict.fromkeys(roots, True)
        markups = [Markup(document, root, in_main=is_marked) for root in roots]
        for markup in markups:
            marks |= dict.fromkeys(markup.template(nested=nested), False)
        if not is_marked and roots and learnt:
            # A path learnt on one layout may lead to the article in another.
            marks |= {
                e: False for e in select_all(document, learnt) if not markups[0].is_the_article(e)
            }
        elif is_marked and (title := _title_outside(document, roots[0])) is not None:
            marks[title] = True
    if settings.template_selector:
        within = ", ".join(settings.template_selector)
        marks = {
            element: mark for element, mark in marks.items() if element.closest(within) is None
        }
        marks |= dict.fromkeys(select_all(document, settings.template_selector), False)
    return Regions(marks, is_marked)


def keep_content(root: Element, regions: Regions) -> None:
    """Remove the template from the tree, keeping the ancestors of content as plain boxes."""
    marks = regions.marks
    holders = ancestors_of(marks)
    around = ancestors_of(element for element in marks if marks[element])
    for cell in [x for x in marks if x.tag in ("td", "th") and not marks[x]]:
        if (table := cell.closest("table")) is not None:
            undo_layout(table)  # A table that loses a cell was there for layout.
    pending = [(root, marks.get(root, any(marks[x] for x in marks if x.tag == "html")))]
    while pending:
        element, is_content = pending.pop()
        if not is_content and element != root:
            element.tag = "div"
        for child in list(element.children):
            is_kept = marks.get(child, is_content) if isinstance(child, Element) else is_content
            if isinstance(child, Element) and child in holders and (is_kept or child in around):
                pending.append((child, is_kept))
            elif not is_kept:
                _leave_out(child)
            elif not is_content and isinstance(child, Element) and child.tag in _TABLE_PARTS:
                child.tag = "table" if child.tag == "table" else "div"


def undo_layout(box: Element) -> None:
    """Turn a table or a list, with its own rows and cells or items, into plain boxes."""
    parts = box.select("tr, td, th, tbody, thead, tfoot, li")
    for element in (box, *[part for part in parts if part.closest("ul, ol, table") == box]):
        element.tag = "div"


def _leave_out(node: Node) -> None:
    """Remove a node. An empty box stays where a block parted two runs of text."""
    is_block = isinstance(node, Element) and node.tag not in INLINE_TAGS
    before = node.previous_sibling if is_block else None
    if isinstance(before, Text) and before.text.isspace():
        before = before.previous_sibling
    if isinstance(before, Text) or (isinstance(before, Element) and before.tag in INLINE_TAGS):
        node.insert_before(Element("div"))
    node.extract()


def select_all(document: Document, selectors: Sequence[str]) -> list[Element]:
    return document.select(", ".join(selectors)) if selectors else []


def main_elements(document: Document) -> list[Element]:
    found = document.select("main") or document.select("[role='main' i]")
    return [
        element
        for element in found[:20]
        # An empty one is a skip link's target, or waits for a script.
        if element.attr("hidden") is None
        and element.closest("template") is None
        and (element.select_one("h1, p, img") is not None or visible_text(element))
    ]


def _title_outside(document: Document, main: Element) -> Element | None:
    """Return the page's h1 if it lies outside `main`, as in themes with a banner."""
    if main.select_one("h1") is not None:
        return None
    heading = own_heading(document)
    return heading if heading is not None and heading.closest("nav, aside") is None else None
