"""Telling a page's content from its template.

The first of these that applies to an element wins:
1. the user's selectors;
2. the page's markup: `main`, landmarks such as `nav`, and classes such as `sidebar`;
3. on a page with no `main`, what repeats across its site (see `layout`).

In doubt, an element is content.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

from turbohtml import Document, Element, Node

from freshmap.parse.hints import Hint, class_hint, id_hint

_LANDMARK_TAGS = ("nav", "aside", "header", "footer", "dialog", "search")
_ROLE_HINTS = {"navigation": Hint.CHROME, "search": Hint.CHROME, "complementary": Hint.LINKS}
_ROLE_HINTS |= {"banner": Hint.LAYOUT, "contentinfo": Hint.LAYOUT, "dialog": Hint.LAYOUT}
_NEVER_HINTED = {"html", "body", "main", "article", "code", "pre", "h1", "h2", "h3", "h4", "th"}
_MOSTLY_LINKS = 0.4
_SHORT_TEXT = 600


class Selectors(NamedTuple):
    """What is known of a page's regions besides its own markup."""

    content: Sequence[str] = ()
    template: Sequence[str] = ()
    learnt: Sequence[str] = ()  # Template too, but only on pages that mark no content.


class Regions(NamedTuple):
    """An element is in the region of the nearest mark at or above it; with none, in template."""

    marks: dict[Element, bool]  # True for content.
    is_marked: bool  # Whether the page or the user said where the content is.

    def content_elements(self, tags: tuple[str, ...]) -> set[Element]:
        """Return the elements with these tags that are content."""
        found: set[Element] = set()
        for root in sorted(self.marks, key=lambda root: sum(1 for _ in root.ancestors)):
            change = found.update if self.marks[root] else found.difference_update
            change(root.iter_elements(tags), [root])
        return found


def find_regions(document: Document, selectors: Selectors) -> Regions:
    roots = _select(document, selectors.content)
    marks, is_marked = dict.fromkeys(roots, True), True
    if not roots:
        roots = _main_elements(document)
        if not (is_marked := bool(roots)):
            roots = document.select("body") or document.select("frameset")[:1]
        marks = dict.fromkeys(roots, True)
        for root in roots:
            marks |= dict.fromkeys(_marked_as_template(root, in_main=is_marked), False)
        if not is_marked:
            marks |= dict.fromkeys(_select(document, selectors.learnt), False)
    marks |= dict.fromkeys(_select(document, selectors.template), False)
    return Regions(marks, is_marked)


def _select(document: Document, selectors: Sequence[str]) -> list[Element]:
    return document.select(", ".join(selectors)) if selectors else []


def _main_elements(document: Document) -> list[Element]:
    found = document.select("main") or document.select("[role='main' i]")
    return [
        element
        for element in found[:20]
        # An empty one is a skip link's target, or waits for a script.
        if element.attr("hidden") is None
        and element.closest("template") is None
        and (element.select_one("img") is not None or next(element.stripped_strings, None))
    ]


def _marked_as_template(root: Element, *, in_main: bool) -> Iterator[Element]:
    hints: dict[Element, Hint] = {}
    for element, hint in _hinted(root, in_main):
        hints[element] = max(hint, hints.get(element, hint))
    page_text = len(root.text) if hints else 0
    for element, hint in hints.items():
        if element.tag not in _NEVER_HINTED and _is_borne_out(element, hint, in_main, page_text):
            yield element


def _hinted(root: Element, in_main: bool) -> Iterator[tuple[Element, Hint]]:
    least = Hint.LINKS if in_main else Hint.LAYOUT
    for element in root.iter_elements(_LANDMARK_TAGS):
        if element.tag in ("header", "footer"):
            if not in_main and element.closest("article, section") is None:
                yield element, Hint.LAYOUT
        else:
            yield element, Hint.LINKS if element.tag == "aside" else Hint.CHROME
    for element in root.select("[role]"):
        if (hint := _ROLE_HINTS.get(element.attr("role") or "", Hint.NONE)) >= least:
            yield element, hint
    # Most names say nothing, so judge the distinct values before looking for their elements.
    for name, judge in [("class", class_hint)] + ([] if in_main else [("id", id_hint)]):
        hints = {
            value: hint for value in attribute_values(root, name) if (hint := judge(value)) >= least
        }
        if hints:
            for element in root.select(
                ", ".join(f"[{name}={_quoted(value)}]" for value in sorted(hints)[:50])
            ):
                yield element, hints[element.attr(name) or ""]


def _quoted(value: str) -> str:
    return '"' + re.sub(r"[^\w -]", lambda found: f"\\{ord(found[0]):x} ", value) + '"'


def attribute_values(root: Node, name: str) -> set[str]:
    return set(cast("list[str]", root.xpath(f"descendant::*/@{name}")))


def _is_borne_out(element: Element, hint: Hint, in_main: bool, page_text: int) -> bool:
    """A hint alone is not enough: `<div class="sidebar-layout">` may hold the whole article."""
    if element.tag == "a":
        return hint is Hint.CHROME or not in_main
    if element.tag in ("nav", "search") or element.attr("role") in ("navigation", "search"):
        return True
    if element.select_one("article") is not None and _link_share(element) < _MOSTLY_LINKS:
        return False
    if _holds_the_title(element):
        return False
    size = len(element.text)
    if hint is Hint.CHROME:
        return size < _SHORT_TEXT or size * 2 < page_text
    is_minor = not in_main and element.closest("article") is None and size * 3 < page_text
    is_brief = not in_main and hint is Hint.LAYOUT and size < _SHORT_TEXT and size < page_text
    return is_minor or is_brief or _link_share(element) >= _MOSTLY_LINKS


def _link_share(element: Element) -> float:
    def size(node: Element) -> int:
        return sum(map(len, node.stripped_strings))

    unseen = sum(map(size, element.iter_elements(("script", "style"))))
    links = sum(size(link) or 1 for link in element.iter_elements(("a", "button", "label")))
    return links / max(size(element) - unseen, 1)


def _holds_the_title(element: Element) -> bool:
    """Tell whether an element holds the page's only h1, and that is not a logo linking home."""
    h1 = element.select_one("h1")
    if h1 is None or h1.select_one("a[href]:not([href^='#'])") is not None or h1.closest("a"):
        return False
    html = element.closest("html")
    return html is not None and len(html.select("h1")) == 1 and not _names_the_site(h1, html)


def _names_the_site(h1: Element, html: Element) -> bool:
    """A lone h1 is the site's name if a lesser heading gives the other part of the title."""
    title = html.select_one("title")
    rest = " ".join(title.text.split()).replace(" ".join(h1.text.split()), "") if title else ""
    headings = (" ".join(heading.text.split()) for heading in html.select("h2")[:10])
    return any(len(text) > 2 and text in rest for text in headings)
