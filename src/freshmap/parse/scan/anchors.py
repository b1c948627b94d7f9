"""A page's anchors: every name that a fragment can point to, and those that people link to."""

import re
from typing import NamedTuple

from turbohtml import Document, Element

from freshmap.models import Headers
from freshmap.parse.content.document import read_content
from freshmap.parse.content.markup import attribute_values
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.tree import document_of

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6", "dt")
# Their ids are for scripts and styles.
_NO_TARGET = (
    "button, input, label, link, meta, script, select, style, textarea, svg, button *, pre *, svg *"
)
_GENERATED = re.compile(
    r"""
    (?:id|ID|index)[-_.]?\d[-\d.]*\Z                   # Sphinx's id3, DocBook's id-1.5.8
    | (?:.*[-_])?[:«_][rR]\w*[:»_]                     # React's :r1:
    | (?:.*[-_:]|[a-z]{0,3}) (?=[a-f]*\d+[a-f]) [\da-f]{8,} \Z           # A hash
    | .*\d{10} | .*[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}                 # A time, a UUID
    """,
    re.VERBOSE,
)
# As cb17-2 or fn:1, which each edit renumbers, or tabs-x7Kq2Z. A heading may well be step-2.
_GENERATED_UNLESS_A_HEADING = re.compile(
    r"(?<!\d)\d{1,3}\Z | [A-Za-z]\d+[A-Za-z]+\d | [-_](?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{5,}\Z",
    re.VERBOSE,
)


class Anchor(NamedTuple):
    name: str
    is_heading: bool  # It marks a heading or a defined term.


def anchor_names(document: Document) -> set[str]:
    ids = attribute_values(document, "id")
    return ids | attribute_values(document, "name", ["descendant::a"])


def lost_anchors(
    url: str, old: tuple[Headers, bytes], new: tuple[Headers, bytes], rules: ContentRules
) -> list[Anchor]:
    """List the anchors in a page's content that its new version lacks, but for generated ones."""
    gone = anchor_names(document_of(*old)) - anchor_names(document_of(*new))
    if not (gone := {name for name in gone if name.strip() and not _GENERATED.match(name)}):
        return []
    _, document, regions = read_content(url, *old, rules)
    found: dict[str, bool] = {}
    for element in document.select("[id], a[name]"):
        for name in gone & {element.attr("id") or "", element.attr("name") or ""}:
            if regions.is_content(element) and not element.matches(_NO_TARGET):
                is_heading = _marks_a_heading(element)
                if is_heading or not _GENERATED_UNLESS_A_HEADING.search(name):
                    found.setdefault(name, is_heading)
    return list(map(Anchor._make, found.items()))


def _marks_a_heading(element: Element) -> bool:
    """Tell whether it is a heading, lies in one, is a section, or is an empty mark before one."""
    headings = ", ".join(_HEADINGS)
    if element.closest(headings) is not None:
        return element.select_one("button") is None or element.select_one("a") is not None
    return element.matches(f"section, a[name], :is(a, span):empty:has(+ :is({headings}))")
