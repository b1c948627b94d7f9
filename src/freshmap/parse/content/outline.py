"""The outline of a page: its title, its core of prose, and the parts that its markup names."""

import re
from enum import Enum, auto

from turbohtml import Document

from freshmap.parse.content.hints import word_set
from freshmap.parse.content.passages import Box, names_of
from freshmap.parse.text import HEADING_LEVELS

_ASIDES = word_set(
    "<aside> <dialog> advert ads bio breadcrumb breadcrumbs consent cookie cookies cta"
    " drawer facet facets filter filters latest login menu modal nav navigation newsletter"
    " pagination popular popup promo recent recommend recommendations recommended related share"
    " sharing sidebar signup similar social subscribe toc trending upsell upsells"
)
_NOTICES = word_set(
    "admonition alert availability callout catlinks caution danger footnote note notice stock"
    " warning"
)
_NEVER_NOTICES = word_set("browser cookie cookies consent modal newsletter related")
_REPLIES = word_set("comment comments commentlist review reviews")
_PROFILES = word_set("flair postprofile profile signature user")
_FOOTERS = word_set("<footer> footer")
_NAMED = _ASIDES | _NOTICES | _REPLIES | _PROFILES | _FOOTERS
_GENERATORS = re.compile(
    "sphinx|docutils|mkdocs|docusaurus|vitepress|starlight|antora|asciidoc|docbook|javadoc|rustdoc"
    "|doxygen|pandoc|gitbook|wiki",
    re.IGNORECASE,
)
_FEW_PASSAGES = 45
_LONGEST_PROFILE = 600  # Bytes.
_CORE = 0.6  # The share of the page's prose that its core holds.


class Part(Enum):
    """What the markup calls a box, or the nearest named one around it."""

    ASIDE = auto()
    NOTICE = auto()
    REPLY = auto()  # Readers' comments and reviews, and who wrote them.


class Page:
    """A page's boxes, in document order, and the few that the others are placed by."""

    def __init__(self, document: Document, boxes: list[Box], *, is_marked: bool) -> None:
        self.document, self.boxes, self.is_marked = document, boxes, is_marked
        self.body = boxes[0]
        self.passages = [box for box in boxes if box.text]
        headings = [x for x in self.passages if x.is_content and x.tag in HEADING_LEVELS]
        self.h1 = next((x for x in headings if x.tag == "h1"), None)
        self.title = self.h1 or next(iter(headings), None)
        self.around_title = set(self.title.lineage()) if self.title else set()
        least = _CORE * self.body.prose
        self.core = [self.body, *(x for x in boxes if x.prose > least and x.passages > 1)][-1]
        self.is_manual = self._is_manual()
        self.parts = self._find_parts()
        # Small pages and manuals hold little furniture, and the scorer has seen only English pages.
        is_small = sum(box.is_content for box in self.passages) < _FEW_PASSAGES
        self.is_plain = is_small or self.is_manual or not self._is_english()

    def within(self, box: Box) -> set[Box]:
        """Return a box and all that it holds."""
        return set(self.boxes[box.number : box.number + box.boxes])

    def is_wrapper(self, box: Box) -> bool:
        """Tell whether a box holds nearly all the page, so its name says nothing of its parts."""
        return box.size > 0.9 * self.body.size

    def _is_manual(self) -> bool:
        """Tell whether the page shows code, or was built by a wiki or a tool for manuals."""
        generators = self.document.select("head > meta[name='generator' i]")
        return any(_GENERATORS.search(x.attr("content") or "") for x in generators) or any(
            box.tag == "pre" and box.is_content for box in self.passages
        )

    def _is_english(self) -> bool:
        """Tell whether neither the declared language nor the script says otherwise."""
        language = self.document.select_one("html[lang]:not([lang=''], [lang^='en' i])")
        return language is None and self.body.size < 1.2 * sum(len(x.text) for x in self.passages)

    def _find_parts(self) -> dict[Box, Part]:
        parts: dict[Box, Part] = {}
        for box in self.boxes:
            part = parts.get(box.parent) if box.parent else None
            if not _NAMED.isdisjoint(box.names) and box not in self.around_title:
                part = self._part_named(box, part)
            if part:
                parts[box] = part
        return parts

    def _part_named(self, box: Box, outer: Part | None) -> Part | None:
        is_small = box.content * 2 < self.body.content
        if is_small and _is_named(box, _NOTICES) and self._may_be_a_notice(box):
            return Part.NOTICE
        # A manual's section may be about cookies or filters, but it is not made of links.
        is_text = self.is_manual and box.linked * 3 < box.size
        if outer is Part.ASIDE or (is_small and not is_text and _is_aside(box)):
            return Part.ASIDE
        is_profile = box.size < _LONGEST_PROFILE and _is_named(box, _PROFILES)
        return Part.REPLY if is_profile or _is_named(box, _REPLIES) else outer

    def _may_be_a_notice(self, box: Box) -> bool:
        return all(_NEVER_NOTICES.isdisjoint(x.names) or self.is_wrapper(x) for x in box.lineage())


def _is_aside(box: Box) -> bool:
    """An article's own footer, with its date and its tags, is no aside."""
    return _is_named(box, _ASIDES) or (
        _is_named(box, _FOOTERS) and box.element.closest("article") is None
    )


def _is_named(box: Box, known: frozenset[str]) -> bool:
    """Tell whether a box's tag, class or role holds one of these words."""
    if known.isdisjoint(box.names):
        return False
    element = box.element
    # An id is often the slug of a heading, such as `related-work`.
    is_slug = box.tag not in ("div", "ul", "form") or element.has_class("section")
    names = names_of(box.tag, element.attr("class"), element.attr("role"))
    return not is_slug or not known.isdisjoint(names)
