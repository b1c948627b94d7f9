"""Cutting a document into sections: the unit that exports, search and readers all share."""

from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element

from freshmap.parse.content.document import Content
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


def read_sections(content: Content) -> list[Section]:
    """Return a document's sections, in order. Their Markdown, joined, is the whole of it."""
    url, document, regions = content
    targets = Targets(document, url)
    if (root := document.select_one("body")) is None:
        return []
    keep_content(root, regions)
    anchors = {heading: _anchor(heading) for heading in root.select(HEADINGS)}
    tidy(root, targets)
    names = {x: name for x in root.select(_OPENS_A_SECTION) if (name := visible_text(x))}
    opening, *texts = render(root, names)
    sections = [Section((), 0, None, opening)] if opening else []
    trail: dict[int, str] = {}
    for (heading, name), text in zip(names.items(), texts, strict=False):
        if text:
            level = int(heading.tag[1])
            trail = {outer: trail[outer] for outer in trail if outer < level} | {level: name}
            sections.append(Section(tuple(trail.values()), level, anchors.get(heading), text))
    return sections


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
