"""Editing a page's tree down to what reads well as Markdown."""

import re
from urllib.parse import quote, unquote

from turbohtml import Element, Text

from freshmap.parse.content.regions import undo_layout
from freshmap.parse.links.resolve import Targets
from freshmap.parse.text import HEADINGS, spaced

_PLAYERS = "iframe, object, embed, audio, video"
_LINK_SCHEMES = ("http:", "https:", "mailto:", "tel:", "ftp:")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight(?:-source)?)-([\w+#-]+)")
_NOT_LANGUAGES = {"default", "none", "text", "plaintext"}
_BLANK_IMAGE = re.compile(r"data:image/svg[^,]*,<svg[^<>]*></svg>")  # As lazy loaders write.
_KEPT_IN_TABLES = {"href", "src", "alt", "colspan", "rowspan"}


def tidy(root: Element, targets: Targets) -> None:
    """Remove what Markdown cannot show, and rewrite links, code, tables and definition lists."""
    root.remove(_PLAYERS)
    _tidy_links(root, targets)
    _tidy_code(root)
    _undo_layout(root)
    for grid in root.select("div:has(> div.table-header)"):
        _grid_to_table(grid)
    for table in root.select("table:not(table *)"):
        _tidy_table(table)
    _tidy_terms(root)


def _tidy_terms(root: Element) -> None:
    """Rewrite definition lists: as bold terms, or as a bullet list if they hold only links."""
    for box in root.select("dl:has(> dt a)"):
        terms = box.select(":scope > dt")
        is_outline = box.select_one(":scope > dd:not(:has(> dl))") is None
        if is_outline and all(_is_one_link(term) for term in terms):
            box.tag = "ul"
            for term in terms:
                term.tag = "li"
            for detail in box.select(":scope > li + dd"):
                term = next(x for x in detail.previous_siblings if isinstance(x, Element))
                term.extend(list(detail.children))
                detail.extract()
    for term in root.select("dt:not(:has(b, strong, p, div, pre)), p.admonition-title"):
        if term.has_class("sig"):  # A signature, whose every word Sphinx sets in its own style.
            term.set_text(spaced(term))
            term.wrap_children(Element("code"))
        else:
            term.wrap_children(Element("strong"))


def _is_one_link(term: Element) -> bool:
    link = term.select_one("a")
    return link is not None and spaced(link) == spaced(term)


def _tidy_links(root: Element, targets: Targets) -> None:
    for link in root.select("a[href]"):
        is_bare = link.select_one("img") is None
        if (is_bare and not link.text.strip()) or _is_heading_anchor(link):
            link.unwrap()
        else:
            _set_address(link, "href", link.attr("href"), targets)
    for image in root.select("img"):
        if not (address := image.attr("src")) or _BLANK_IMAGE.match(unquote(address)):
            image.extract()  # A place that a script would fill.
        elif not _set_address(image, "src", address, targets):
            image.replace_with(Text(image.attr("alt") or ""))


def _is_heading_anchor(link: Element) -> bool:
    return (link.attr("href") or "").startswith("#") and link.closest(HEADINGS) is not None


def _set_address(element: Element, name: str, address: str | None, targets: Targets) -> bool:
    """Make an address absolute. Drop one that holds a script or data, and return False."""
    target = targets.of(address or "")
    element.attrs.pop("title", None)
    if target is None or not target.startswith(_LINK_SCHEMES):
        if element.tag == "a":
            element.unwrap()
        return False
    fragment = quote((address or "").partition("#")[2].strip(), safe="%/?:@!$&'()*+,;=")
    element.attrs[name] = f"{target}#{fragment}" if fragment else target
    return True


def _tidy_code(root: Element) -> None:
    """Put each code block's language in its own class, from wherever the highlighter put it."""
    for signature in root.select("div.member-signature, div.type-signature"):  # Javadoc's.
        signature.tag = "pre"
        signature.set_text(spaced(signature).replace("\u200b", ""))
    for block in root.select("pre"):
        boxes = [block, *list(block.ancestors)[:2]]
        classes = " ".join(box.attr("class") or "" for box in boxes if isinstance(box, Element))
        if (named := _LANGUAGE.search(classes)) and named[1] not in _NOT_LANGUAGES:
            block.attrs["class"] = f"language-{named[1]}"


def _undo_layout(root: Element) -> None:
    """Turn layout tables and lists into boxes: those with headings, or one row of columns."""
    columns = [
        table
        for table in root.select(
            "table:has(ul, ol, dl, table, form, br ~ br):not(:has(> * > tr > th))"
        )
        if len(table.select(":scope > * > tr")) == 1
    ]
    for box in [*columns, *root.select(f":is(ul, ol, table):has({HEADINGS}), .highlighttable")]:
        undo_layout(box)


def _grid_to_table(grid: Element) -> None:
    """Make a table of Javadoc's CSS grid, which is a flat run of cells with the headers first."""
    cells, width = grid.select(":scope > *"), len(grid.select(":scope > .table-header"))
    if len(cells) % width == 0:
        grid.tag = "table"
        for place, cell in enumerate(cells):
            cell.tag = "th" if place < width else "td"
        for start in range(0, len(cells), width):
            grid.append(row := Element("tr"))
            row.extend(cells[start : start + width])


def _tidy_table(table: Element) -> None:
    """Keep line breaks in cells, and strip attributes from a table that may stay HTML."""
    for block in table.select("pre"):
        lines = block.text.strip("\n").splitlines()
        block.clear()
        block.tag = "p"
        for place, line in enumerate(lines):
            indent = "\xa0" * (len(line) - len(line.lstrip()))
            block.extend([Element("br")] if place else [])
            block.append(Element("code", children=[Text(indent + line.lstrip())]))
    for paragraph in table.select(":is(td, th, td > div) > p + p"):
        paragraph.insert_before(Element("br"))
    for element in (table, *table.iter_elements()):
        for name in [name for name in element.attrs if name not in _KEPT_IN_TABLES]:
            del element.attrs[name]
    table.strip_tags("span, font, form, a:not([href])")
