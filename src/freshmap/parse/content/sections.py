"""Cutting a document into sections: the unit that exports, search and readers all share."""

from typing import NamedTuple
from urllib.parse import quote

from turbohtml import Element

from freshmap.parse.content.blocks import mark_exponents
from freshmap.parse.content.definitions import definitions_of, own_anchor
from freshmap.parse.content.document import Content
from freshmap.parse.content.lines import Line, read_lines
from freshmap.parse.content.markdown import render
from freshmap.parse.content.markdown_tidying import tidy
from freshmap.parse.content.regions import keep_content
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import HEADINGS, spaced, visible_text

_END = "freshmap-end"  # An element that marks where a definition ends.
# The title of a box such as "Note" heads only that box, and the section goes on after it.
_BOX_TITLE = (
    ":is(.admonition, .alert, .callout, .caution, .important, .note, .tip, .warning, [role=note])"
    " > :is(h3, h4, h5, h6):not([id])"
)
_OPENS_A_SECTION = f":is({HEADINGS}):not(:is(a, blockquote, pre, {HEADINGS}) *, {_BOX_TITLE})"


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
    """A section or a definition as search reads it, which costs much less than Markdown."""

    headings: tuple[str, ...]
    anchor: str | None
    lines: list[Line]
    is_headed: bool  # Whether its heading is its first line. Not so where it resumes.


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
    """Return the same text as plain lines. Here a definition is a section too, under its term.

    The section that holds a definition resumes after it.
    """
    mark_exponents(content.document)
    if (root := _kept(content)) is None:
        return []
    outline, definitions = _outline(root, _anchors(root)), definitions_of(root)
    ends = {x.parts[-1]: Element(_END) for x in definitions.values()}
    for last, end in ends.items():
        last.insert_after(end)
    wanted = {*outline, *definitions, *ends.values()}
    cuts = [x for x in root.select(f"{HEADINGS}, dt, {_END}") if x in wanted]
    opening, *pieces = read_lines(root, cuts)
    sections = [PlainSection((), None, opening, is_headed=False)]
    inside: dict[Element, PlainSection] = {root: sections[0]}  # Outermost first, by their ends.
    for cut, lines in zip(cuts, pieces, strict=False):
        if heading := outline.get(cut):
            section = PlainSection(heading.headings, heading.anchor, lines, is_headed=True)
            inside = {root: section}
        else:
            definition = definitions.get(cut)
            end = ends[definition.parts[-1]] if definition else cut
            inside.pop(end, None)
            section = next(reversed(inside.values()))._replace(lines=lines, is_headed=False)
            if definition and lines:
                trail = (*section.headings, lines[0].text)
                inside[end] = section = PlainSection(trail, definition.anchor, lines, True)
        sections.append(section)
    return [section for section in sections if section.lines]


def read_definition(content: Content, term: Element) -> tuple[str, str] | None:
    """Return the anchor and the Markdown of a term's definition, if it has one."""
    targets = Targets(content.document, content.url)
    if (root := _kept(content)) is None or not (definition := definitions_of(root).get(term)):
        return None
    alone = Element("div", children=[box := Element("dl")])
    box.extend(definition.parts)
    tidy(alone, targets)
    return definition.anchor, render(alone, ())[0]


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
    if found := own_anchor(heading):
        return found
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
