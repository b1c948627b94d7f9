"""Cutting a document into sections: the unit that exports, search and readers all share."""

from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element

from freshmap.parse.content.blocks import mark_exponents
from freshmap.parse.content.document import Content
from freshmap.parse.content.lines import Line, read_lines
from freshmap.parse.content.markdown import render
from freshmap.parse.content.markdown_tidying import tidy
from freshmap.parse.content.regions import keep_content
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import HEADINGS, spaced, visible_text

_OPENS_A_SECTION = f":is({HEADINGS}):not(:is(a, blockquote, pre, {HEADINGS}) *)"


class Section(NamedTuple):
    """A heading and all up to the next. What comes before the first has level 0."""

    headings: tuple[str, ...]  # The trail from the outermost heading down to its own.
    level: int
    anchor: str | None
    markdown: str  # Its heading included.

    @property
    def heading(self) -> str:
        return self.headings[-1] if self.headings else ""


_OPENING = Section((), 0, None, "")


class PlainSection(NamedTuple):
    """A section as search reads it, which costs much less than Markdown."""

    headings: tuple[str, ...]
    anchor: str | None
    lines: list[Line]  # Its heading included.


def read_sections(content: Content) -> list[Section]:
    """Return a document's sections, in order. Their Markdown, joined, is the whole of it."""
    targets = Targets(content.document, content.url)
    if (root := _kept(content)) is None:
        return []
    anchors = _anchors(root)
    tidy(root, targets)
    outline = _outline(root, anchors)
    sections = zip([_OPENING, *outline.values()], render(root, outline), strict=False)
    return [section._replace(markdown=text) for section, text in sections if text]


def read_plain_sections(content: Content) -> list[PlainSection]:
    """Return the same sections as lines of plain text."""
    mark_exponents(content.document)
    if (root := _kept(content)) is None:
        return []
    outline = _outline(root, _anchors(root))
    sections = zip([_OPENING, *outline.values()], read_lines(root, outline), strict=False)
    return [PlainSection(x.headings, x.anchor, lines) for x, lines in sections if lines]


def _kept(content: Content) -> Element | None:
    if (root := content.document.select_one("body")) is not None:
        keep_content(root, content.regions)
    return root


def _outline(root: Element, anchors: dict[Element, str | None]) -> dict[Element, Section]:
    """Return the headings that open sections, each with its section, still empty."""
    outline: dict[Element, Section] = {}
    trail: dict[int, str] = {}
    for heading in root.select(_OPENS_A_SECTION):
        if name := visible_text(heading):
            level = int(heading.tag[1])
            trail = {outer: trail[outer] for outer in trail if outer < level} | {level: name}
            outline[heading] = Section(tuple(trail.values()), level, anchors.get(heading), "")
    return outline


def _anchors(root: Element) -> dict[Element, str | None]:
    return {heading: _anchor(heading) for heading in root.select(HEADINGS)}


def section_url(url: str, anchor: str | None) -> str:
    """Return the address of a page's section: the page's own, if the section has no anchor."""
    return url + "#" + quote(anchor, safe="/?:@!$&'()*+,;=") if anchor else url


def _anchor(heading: Element) -> str | None:
    """Return the fragment that leads to a heading: an id on it, in it, or on its section."""
    if found := heading.attr("id"):
        return found
    if (inner := heading.select_one("[id], a[name]")) is not None:
        return inner.attr("id") or inner.attr("name")
    opening = heading
    while isinstance(box := opening.parent, Element):
        for before in opening.previous_siblings:
            if spaced(before):
                return None
            if isinstance(before, Element) and before.matches("a[id], a[name], span[id]"):
                return before.attr("id") or before.attr("name")
        if box.tag in ("body", "main"):
            break
        if found := box.attr("id"):
            return found
        opening = box
    return None
