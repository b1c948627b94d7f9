"""Reading the elements that hold links.

This is the crawl's hot path. Nearly all links are anchors, so those are read column by column,
with no Python call for each. The few other elements are read one by one.
"""

from dataclasses import dataclass
from itertools import accumulate, compress, islice, repeat
from operator import indexOf, not_

from turbohtml import Document, Element, Node
from xxhash import xxh3_128_intdigest

from freshmap.models import LINKS_OF_AN_ELEMENT, Label, Role
from freshmap.parse.links.kinds import (
    ADDRESS_ATTRIBUTES,
    addresses,
    preview_rel,
    relation,
    style_addresses,
)
from freshmap.parse.links.resolve import as_stored
from freshmap.parse.text import LONGEST_TEXT, image_text, visible_text

LINK_TAGS = tuple(ADDRESS_ATTRIBUTES)
_ANCHORS_WITH_BLOCKS = "a:has(br, div, p, h1, h2, h3, h4, li, script, style)"
_MOST_ATTRIBUTE_LINKS = 32
_MOST_STYLE_LINKS = LINKS_OF_AN_ELEMENT - _MOST_ATTRIBUTE_LINKS
_BULKY_ADDRESS = 200
_BULKY_ELEMENT = 1000
_MOST_CACHED = 2000

_cached_styles: dict[int, list[tuple[str, int]]] = {}
_cached_links: dict[tuple[str, bool], list[tuple[Label, int]]] = {}


@dataclass(slots=True)
class Columns:
    """The links of some elements. Those of anchors come first."""

    elements: list[Element]
    places: list[int]
    lines: list[int]
    roles: list[int]
    labels: list[Label]
    hrefs: list[str]
    texts: list[str]  # Of the anchors.

    @property
    def anchors(self) -> list[Element]:
        return self.elements[: len(self.texts)]

    def append(self, element: Element, place: int, line: int, role: int, label: Label) -> None:
        self.elements.append(element)
        self.places.append(place)
        self.lines.append((element.source_line or 0) + line)
        self.roles.append(role)
        self.labels.append(label)
        self.hrefs.append(label[2])


def read_columns(root: Node, found: list[Element], limit: int, *, nofollow: bool) -> Columns:
    """Read link elements under `root`, from which places count, up to `limit` anchors and one."""
    found_places = places_of(root, found)
    found_hrefs = [element.attr("href") if element.tag == "a" else None for element in found]
    is_anchor = [href is not None for href in found_hrefs]
    anchors = list(islice(compress(found, is_anchor), limit + 1))
    places = list(islice(compress(found_places, is_anchor), limit + 1))
    hrefs = [href for href in found_hrefs if href is not None][: limit + 1]
    if max(map(len, hrefs), default=0) > _BULKY_ADDRESS:
        hrefs = [as_stored(href) if len(href) > _BULKY_ADDRESS else href for href in hrefs]
    rels, roles = _relations(root, anchors, nofollow)
    texts, lines = _texts(root, anchors), [anchor.source_line or 0 for anchor in anchors]
    labels = list(zip(repeat("a"), rels, hrefs, texts))
    columns = Columns(anchors, places, lines, roles, labels, hrefs, texts)
    for other in compress(range(len(found)), map(not_, is_anchor)):
        for nth, (label, role) in enumerate(_read_other(found[other], nofollow)):
            columns.append(found[other], found_places[other] + nth, 0, role, label)
    return columns


def add_styles(document: Document, columns: Columns) -> set[str]:
    """Add the addresses in a page's CSS. Return the tags of the elements that hold CSS."""
    tags = set()
    # Apart, each of these selectors takes a quick way through the parser's tree.
    sheets, inline = document.select("style"), document.select("[style*='url(' i]")
    for candidates in sheets, [element for element in inline if element.tag != "style"]:
        styled = {x: found for x in candidates if (found := _in_style(x))}
        for element, place in zip(styled, places_of(document, list(styled)), strict=True):
            # They take an element's last places, as it may have addresses of its own.
            for nth, (href, line) in enumerate(styled[element], place + _MOST_ATTRIBUTE_LINKS):
                columns.append(element, nth, line, Role.ASSET.value, ("style", "", href, ""))
            tags.add(element.tag)
    return tags


def _in_style(element: Element) -> list[tuple[str, int]]:
    """Many themes put the same long style sheet in every page."""
    if element.closest("template") is not None:
        return []
    css = element.text if element.tag == "style" else element.attr("style") or ""
    key = xxh3_128_intdigest(css.encode(errors="replace"))
    if (found := _cached_styles.get(key)) is None:
        if len(_cached_styles) > _MOST_CACHED:
            _cached_styles.clear()
        first = islice(style_addresses(css), _MOST_STYLE_LINKS)
        found = _cached_styles[key] = [(as_stored(href), line) for href, line in first]
    return found


def _read_other(element: Element, nofollow: bool) -> list[tuple[Label, int]]:
    """Read an element that is not an anchor. Most are in the head, the same on every page."""
    if element.tag == "script" and element.attr("src") is None:  # It may be most of the page.
        return []
    key = element.html, nofollow
    if (links := _cached_links.get(key)) is None:
        kind = element.tag
        rel, role = relation(kind, preview_rel(element) or element.attr("rel"), nofollow)
        text = visible_text(element) if kind == "a" else image_text(element)
        found = islice(addresses(element), _MOST_ATTRIBUTE_LINKS)
        links = [((kind, rel, as_stored(href), text), role) for href in found]
        if len(_cached_links) > _MOST_CACHED:
            _cached_links.clear()
        if len(key[0]) < _BULKY_ELEMENT:
            _cached_links[key] = links
    return links


def link_elements(document: Document) -> list[Element]:
    """Return the elements that may hold links, except in `template`s, which hold placeholders."""
    found = list(document.iter_elements(LINK_TAGS))
    templates = document.select("template:not([shadowrootmode])")
    inert = {element for root in templates for element in root.iter_elements(LINK_TAGS)}
    return [element for element in found if element not in inert] if inert else found


def places_of(root: Node, elements: list[Element]) -> list[int]:
    """Return the link positions of elements that are in document order, in one pass."""
    skipped = accumulate(map(indexOf, repeat(root.iter_elements()), elements))
    return [(count + nth) * LINKS_OF_AN_ELEMENT for nth, count in enumerate(skipped, 1)]


def _relations(root: Node, anchors: list[Element], nofollow: bool) -> tuple[list[str], list[int]]:
    rels, roles = [""] * len(anchors), [relation("a", None, nofollow)[1]] * len(anchors)
    if related := set(root.select("a[rel]")):
        for nth in compress(range(len(anchors)), map(related.__contains__, anchors)):
            rels[nth], roles[nth] = relation("a", anchors[nth].attr("rel"), nofollow)
    return rels, roles


def _texts(root: Node, anchors: list[Element]) -> list[str]:
    texts = [" ".join(anchor.text.split()) for anchor in anchors]
    with_blocks = set(root.select(_ANCHORS_WITH_BLOCKS))
    if with_blocks or max(map(len, texts), default=0) > LONGEST_TEXT:
        pairs = zip(anchors, texts, strict=True)
        texts = [visible_text(a) if a in with_blocks else text[:LONGEST_TEXT] for a, text in pairs]
    for empty in list(compress(range(len(texts)), map(not_, texts))):
        texts[empty] = image_text(anchors[empty])
    return texts
