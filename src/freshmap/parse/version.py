"""A page's versions, as change detection reads them: whole, or only where they differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from turbohtml import Document, Element, Text

from freshmap.models import Block, Headers, Reading
from freshmap.parse.content.blocks import read_blocks
from freshmap.parse.content.document import Content, read_document
from freshmap.parse.content.regions import ContentRules, Regions, find_regions, main_elements
from freshmap.parse.content.selection import select_document
from freshmap.parse.content.shown import keep_shown, show_streamed
from freshmap.parse.cutting import fence, fenced_parts, keep_only
from freshmap.parse.differing import Part, differing_parts
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import collapse, title_of
from freshmap.parse.tree import ancestors_of, document_of

_ROW_START = "\ufdd0"  # Unicode keeps it for a program's own use.
_EMPTY_CELL, _STRUCK = "–", "~~"
_TABLES = "table:not(pre *)"
_LONGEST_BYLINE, _LONG_FOOTER = 400, 500
_MOST_PARTS, _LONGEST_PARTS = 12, 12_000  # The second is in characters, of both versions.


class Differing(NamedTuple):
    """A version, and the parts in which it differs from the other."""

    document: Document
    title: str
    body: Element
    parts: list[Part]


def read_version(url: str, headers: Headers, body: bytes, rules: ContentRules) -> Reading:
    """Return all of a page's blocks, marked by its document and by its content region."""
    content = read_document(url, headers, body, rules.settings)
    regions = find_regions(content.document, rules.settings.for_url(url), rules.learnt)
    _spell_out(content.document, _with_headers(content.document.select(_TABLES)))
    return _read_marked(content, regions)._replace(description=_description(content.document))


def find_difference(url: str, versions: Sequence[tuple[Headers, bytes]]) -> list[Differing] | None:
    """Return where two versions differ, unless it takes whole pages to judge that."""
    documents = [document_of(*version) for version in versions]
    for document in documents:
        show_streamed(document)
    old, new = (document.select_one("body") for document in documents)
    heads = {(Targets(x, url).of(""), _description(x)) for x in documents}
    if old is None or new is None or len(heads) > 1:
        return None
    pairs = list(islice(differing_parts(old, new), _MOST_PARTS + 1))
    if len(pairs) > _MOST_PARTS or sum(a.size + b.size for a, b in pairs) > _LONGEST_PARTS:
        return None
    olds, news = [part for part, _ in pairs], [part for _, part in pairs]
    found = [
        Differing(document, title_of(document) or "", body, parts)
        for document, body, parts in zip(documents, (old, new), (olds, news), strict=True)
    ]
    return None if any(map(_is_in_a_long_footer, found)) else found


def _is_in_a_long_footer(version: Differing) -> bool:
    """On a page with no `main`, a footer that holds much of the text may be content."""
    footers = [x for part in version.parts if (x := part.box.closest("footer")) is not None]
    footers += [x for part in version.parts for x in part.elements(["footer"])]
    size = max((len(footer.text) for footer in footers), default=0)
    if size < _LONG_FOOTER or main_elements(version.document):
        return False
    return size * 4 > len(version.body.text)


def read_differing(url: str, version: Differing, rules: ContentRules) -> Reading | None:
    """Return the blocks of the parts that differ, marked by the content region alone.

    Return None if it takes the rest of the page to tell whether a reader can open them.
    """
    document, title, body, _ = version
    regions = find_regions(document, rules.settings.for_url(url), rules.learnt)
    tables = _cut(version, regions)
    if body.matches("[hidden]") or body.select_one("[hidden]") is not None:
        return None
    keep_shown(document)
    _spell_out(document, {*tables, *_with_headers(document.select(_TABLES))})
    blocks = list(_with_rows(read_blocks(Content(url, document, regions)).blocks))
    for block in blocks:
        block.in_region = block.is_content
    return Reading(title, blocks, is_marked=regions.is_marked)


def read_selected(url: str, version: Differing, rules: ContentRules) -> Reading | None:
    """Return the blocks of the parts that differ, marked by the page's document too."""
    document, settings, fences = version.document, rules.settings.for_url(url), fence(version.parts)
    content = Content(url, document, select_document(document, settings))
    if (parts := fenced_parts(version.body, fences)) is None:
        return None
    regions = find_regions(document, settings, rules.learnt)
    tables = _cut(version._replace(parts=parts), regions, content.regions)
    _spell_out(document, {*tables, *_with_headers(document.select(_TABLES))})
    return _read_marked(content, regions)._replace(title=version.title)


def _cut(version: Differing, *regions: Regions) -> list[Element]:
    """Cut a version down to its parts. Return the tables round them that had headers."""
    around = {table for part in version.parts if (table := part.box.closest(_TABLES)) is not None}
    tables = _with_headers(around)
    keep_only(version.body, version.parts, *regions)
    version.document.remove("head > :not(base)")
    return tables


def _read_marked(content: Content, regions: Regions) -> Reading:
    page = read_blocks(content)
    _empty_content(regions)
    template = read_blocks(content._replace(regions=regions)).blocks
    # The two readings may break a line at different places. In doubt, a block is inside.
    outside = Counter((block.slot, block.text) for block in template if not block.is_content)
    inside = Counter((block.slot, block.text) for block in page.blocks) - outside
    blocks = list(_with_rows(page.blocks))
    for block in blocks:
        block.in_region = (block.slot, block.text) in inside
    _limit_bylines(blocks)
    return Reading(page.title, blocks, is_marked=regions.is_marked)


def _empty_content(regions: Regions) -> None:
    """Empty the elements that hold nothing but content, so that the template is quick to read."""
    around_marks = ancestors_of(regions.marks)
    for box in around_marks | regions.marks.keys():
        if isinstance(box, Element) and regions.is_content(box):
            for child in box.children:
                is_plain = child not in around_marks and child not in regions.marks
                if is_plain and isinstance(child, Element):
                    child.clear()


def _with_headers(tables: Iterable[Element]) -> list[Element]:
    return [table for table in tables if table.select_one("th") is not None]


def _spell_out(document: Document, tables: Iterable[Element]) -> None:
    """Put into the text what markup alone says: rows, empty cells, struck words and alt text."""
    for cell in (cell for table in tables for cell in table.select("td")):
        if not cell.text.strip() and cell.select_one("img") is None:
            cell.insert(0, Text(_EMPTY_CELL))  # Or a tick could change its column unseen.
    for struck in document.select("del, s, strike"):
        if struck.text.strip():
            struck.insert(0, Text(_STRUCK))
            struck.append(Text(_STRUCK))
    # A linked image outside a figure is mostly a badge or a thumbnail.
    for image in document.select("img[src][alt]:not([alt='']):is(figure *, :not(a *))"):
        image.append(Text(f" [{image.attr('alt')}] "))
    for row in document.select("tr:not(pre *)"):
        row.insert(0, Text(_ROW_START))


def _with_rows(blocks: list[Block]) -> Iterator[Block]:
    row, cells = 0, ""
    for block in blocks:
        if block.text == _ROW_START:
            row, cells = row + 1, f"{block.slot}/"
        else:
            block.row = row if block.slot.startswith(cells) else 0
            yield block


def _limit_bylines(blocks: list[Block]) -> None:
    """A long run is no note about the article, even in a box named `category` or `author`."""
    for is_about, group in groupby(blocks, attrgetter("is_about")):
        run = list(group)
        if is_about and sum(len(block.text) for block in run) > _LONGEST_BYLINE:
            for block in run:
                block.is_about = False


def _description(document: Document) -> str:
    meta = document.select_one("meta[name='description' i][content]")
    return "" if meta is None else collapse(meta.attr("content") or "")
