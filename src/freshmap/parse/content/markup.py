"""What a page's own markup marks as template: landmarks, roles, classes and ids.

A hint alone is not enough, since `<div class="sidebar-layout">` may hold the whole article. It
must be borne out by what the element holds.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import cast

from turbohtml import Document, Element, Node

from freshmap.parse.content.hints import Hint, class_hint, id_hint
from freshmap.parse.text import spaced

_LANDMARK_TAGS = ("nav", "aside", "header", "footer", "dialog", "search")
_ROLE_HINTS = {"navigation": Hint.CHROME, "search": Hint.CHROME, "complementary": Hint.LINKS}
_ROLE_HINTS |= {"banner": Hint.LAYOUT, "contentinfo": Hint.LAYOUT, "dialog": Hint.LAYOUT}
_NEVER_HINTED = {"html", "body", "main", "article", "code", "pre", "h1", "h2", "h3", "h4", "th"}
_IN_AN_ARTICLE = "article, section, blockquote, figure, .post, .entry, .hentry"
_ALL = ("descendant::*",)
_BOXES_IN_MAIN = ("descendant::div", "*", "*/*")  # Its thousands of spans would only cost time.
_MOSTLY_LINKS = 0.4
_SHORT_TEXT = 600
_MOST_NAMES_SELECTED = 8
_FREE_WORK = 100_000
_MOST_WORK = 30  # Times the page's text. Only hints nested hundreds deep come near it.


class Markup:
    """Finds the template elements under `root`, which is `main` or else `body`."""

    def __init__(self, document: Document, root: Element, *, in_main: bool) -> None:
        self._document, self._root, self._in_main = document, root, in_main

    @cached_property
    def _size(self) -> int:
        return len(self._root.text)

    @cached_property
    def _around_the_heading(self) -> set[Node]:
        heading = own_heading(self._document)
        return set() if heading is None else {heading, *heading.ancestors}

    def template(self, *, nested: bool) -> Iterator[Element]:
        """Yield the template elements. Most hints lie in a menu, and count only if `nested`."""
        hints: dict[Element, Hint] = {}
        for element, hint in self._hinted():
            if hint > hints.get(element, Hint.NONE):
                hints[element] = hint
        menus: set[Node] = set()
        small: list[tuple[Element, int]] = []
        work = 0
        for element, hint in hints.items():
            if not (nested or menus.isdisjoint(element.ancestors)) or _is_never_hinted(element):
                continue
            size = len(element.text)
            if (work := work + size) > _FREE_WORK and work > _MOST_WORK * self._size:
                break
            if element.tag == "a":
                if hint is Hint.CHROME or not self._in_main:
                    yield element
            elif self.is_the_article(element) or _is_footnote(element):
                continue
            elif _is_navigation(element) or _link_share(element) >= _MOSTLY_LINKS:
                menus.add(element)
                yield element
            elif self._is_small_enough(element, hint, size):
                small.append((element, size))
        # Many small boxes of one kind, such as a restaurant's `menu-item`s, can be the page.
        totals: Counter[str | None] = Counter()
        for element, size in small:
            totals[element.attr("class") or element.tag] += size
        for element, size in small:
            total = totals[element.attr("class") or element.tag]
            if total == size or total * 2 < self._size:
                yield element

    def is_the_article(self, element: Element) -> bool:
        """Tell whether an element holds the page's own heading or most of its text."""
        if element in self._around_the_heading:
            return not _is_navigation(element) or _link_share(element) < _MOSTLY_LINKS
        if _is_navigation(element):
            return False
        is_large = (size := len(element.text)) > _SHORT_TEXT and size > 0.7 * self._size
        holds_one = element.select_one("article") is not None
        return (is_large or holds_one) and _link_share(element) < _MOSTLY_LINKS

    def _is_small_enough(self, element: Element, hint: Hint, size: int) -> bool:
        """Tell whether a hinted element that is not mostly links is small enough to be template."""
        if hint is Hint.CHROME:
            return size < _SHORT_TEXT or size * 2 < self._size
        if self._in_main or hint is Hint.WIDGET:
            return False
        if hint is Hint.LAYOUT and size < min(_SHORT_TEXT, self._size):
            return not self._repeats_the_title(element)
        return element.closest("article") is None and size * 3 < self._size

    def _repeats_the_title(self, element: Element) -> bool:
        """Tell whether a `header` holds only the page's name, as in generated manuals."""
        title, text = self._document.select_one("title"), spaced(element)
        return title is not None and len(text) > 10 and spaced(title).endswith(f": {text}")

    def _hinted(self) -> Iterator[tuple[Element, Hint]]:
        root, least = self._root, Hint.LINKS if self._in_main else Hint.WIDGET
        for element in root.iter_elements(_LANDMARK_TAGS):
            if element.tag not in ("header", "footer"):
                yield element, Hint.LINKS if element.tag == "aside" else Hint.CHROME
            elif not self._in_main and element.closest(_IN_AN_ARTICLE) is None:
                yield element, Hint.LAYOUT
        for element in root.select("[role]"):
            if (hint := _ROLE_HINTS.get(element.attr("role") or "", Hint.NONE)) >= least:
                yield element, hint
        # Most classes hint nothing, so check the distinct values before looking for their elements.
        classes = attribute_values(root, "class", _BOXES_IN_MAIN if self._in_main else _ALL)
        yield from _with_classes(root, {x: h for x in classes if (h := class_hint(x)) >= least})
        if not self._in_main:
            for element in root.select("[id]"):
                hint = id_hint(element.attr("id") or "")
                if hint and not _is_named_after_its_heading(element):
                    yield element, hint


def attribute_values(root: Node, name: str, paths: Iterable[str] = _ALL) -> set[str]:
    found = (cast("list[str]", root.xpath(f"{path}/@{name}")) for path in paths)
    return set().union(*found)


def own_heading(document: Document) -> Element | None:
    """Return the page's only h1 that is not the site's name or logo."""
    found = document.select("h1")
    own = [h1 for h1 in found[:5] if h1.closest("a") is None and not _links_away(h1)]
    if len(found) > 5 or len(own) != 1:
        return None
    # A lone h1 is the site's name if a lesser heading gives the other part of the title.
    title = document.select_one("title")
    rest = "" if title is None else spaced(title).replace(spaced(own[0]), "")
    headings = map(spaced, document.select("h2")[:10])
    return None if any(len(text) > 2 and text in rest for text in headings) else own[0]


def _with_classes(root: Element, hints: dict[str, Hint]) -> list[tuple[Element, Hint]]:
    if not hints:
        return []
    escaped = (re.sub(r"[^\w -]", lambda found: f"\\{ord(found[0]):x} ", x) for x in hints)
    exact = (f'[class="{x}"]' for x in escaped)
    found = root.select(", ".join(exact) if len(hints) <= _MOST_NAMES_SELECTED else "[class]")
    return [(x, hint) for x in found if (hint := hints.get(x.attr("class") or ""))]


def _is_never_hinted(element: Element) -> bool:
    return element.tag in _NEVER_HINTED or element.closest("pre, code") is not None


def _links_away(heading: Element) -> bool:
    return heading.select_one("a[href]:not([href^='#'])") is not None


def _is_footnote(element: Element) -> bool:
    """Tell whether an element is a footnote, which is content even if it is only a link."""
    return element.tag == "aside" and "note" in (element.attr("class") or "")


def _is_navigation(element: Element) -> bool:
    return element.tag in ("nav", "search") or element.attr("role") in ("navigation", "search")


def _is_named_after_its_heading(element: Element) -> bool:
    heading = element.select_one("h1, h2, h3, h4")
    words = re.findall("[a-z]+", "" if heading is None else heading.text.lower())
    is_slug = words == re.findall("[a-z]+", (element.attr("id") or "").lower())
    return is_slug and _link_share(element) < _MOSTLY_LINKS


def _link_share(element: Element) -> float:
    unseen = sum(map(_text_size, element.iter_elements(("script", "style"))))
    links = sum(_text_size(link) or 1 for link in element.iter_elements(("a", "button", "label")))
    return links / max(_text_size(element) - unseen, 1)


def _text_size(element: Element) -> int:
    return len("".join(element.text.split()))
