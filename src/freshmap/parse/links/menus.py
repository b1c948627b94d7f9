"""Long menus, which a site repeats on every page. Each is read once, and known again by its markup.

A page has the same links whether or not its menus were known.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from turbohtml import Document, Element
from xxhash import xxh3_128_intdigest

from freshmap.models import Label
from freshmap.parse.actions.links import doubtful_links
from freshmap.parse.content.regions import Regions
from freshmap.parse.links.columns import LINK_TAGS, read_columns
from freshmap.parse.links.resolve import Targets, is_rooted
from freshmap.parse.tree import ancestors_of

LEAST_LINKS = 150
_MOST_CHILDREN = 100  # A box with more is the list itself.
_MOST_GLIMPSES, _MOST_LINKS_KNOWN = 200, 20_000
# These mark the current item, and say nothing of a link. In serialized text, `>` is escaped.
_STATE = re.compile(r' (?:class|aria-current)="[^"<>]*"(?=[^<>]*>)')


@dataclass(slots=True)
class Menu:
    """A menu's links, with places counted from its own."""

    size: int  # In link elements.
    places: list[int]
    owners: list[int]  # Which of those each link is in.
    roles: list[int]
    labels: list[Label]
    targets: list[str | None]
    relative: dict[int, str]  # The addresses whose targets depend on the page.
    doubtful: dict[int, str]  # The texts of the anchors that may be actions.

    def lines_of(self, elements: list[Element]) -> list[int]:
        """Serializing drops the line breaks within tags, so equal menus may differ in lines."""
        return [elements[nth].source_line or 0 for nth in self.owners]

    def targets_on(self, page: Targets) -> list[str | None]:
        found, hrefs = self.targets.copy(), list(self.relative.values())
        for nth, target in zip(self.relative, page.of_all(hrefs), strict=True):
            found[nth] = target
        return found


_glimpsed: set[tuple[object, ...]] = set()
_known: dict[tuple[object, ...], Menu] = {}


def repeated_menus(document: Document, regions: Regions) -> list[Element]:
    """Return the template's long boxes of links that an earlier page seemed to have, in order."""
    body = document.select_one("body")
    if body is None:
        return []
    boxes = (box for root in _template_roots(body, regions) for box in _long_lists(root))
    glimpses = {box: _glimpse(box) for box in filter(_is_live, boxes)}
    repeated = [box for box, glimpse in glimpses.items() if glimpse in _glimpsed]
    if len(_glimpsed) > _MOST_GLIMPSES:
        _glimpsed.clear()
    _glimpsed.update(glimpses.values())
    return repeated


def read_menu(box: Element, targets: Targets, *, nofollow: bool) -> Menu:
    key = xxh3_128_intdigest(_STATE.sub("", box.html).encode()), targets.origin, nofollow
    if menu := _known.get(key):
        return menu
    found = list(box.iter_elements(LINK_TAGS))
    read = read_columns(box, found, len(found), nofollow=nofollow)
    urls, numbers = targets.of_all(read.hrefs), {x: nth for nth, x in enumerate(found)}
    if sum(known.size for known in list(_known.values())) > _MOST_LINKS_KNOWN:
        _known.clear()
    menu = _known[key] = Menu(
        size=len(found),
        places=read.places,
        owners=[numbers[element] for element in read.elements],
        roles=read.roles,
        labels=read.labels,
        targets=urls,
        relative={nth: href for nth, href in enumerate(read.hrefs) if not is_rooted(href)},
        doubtful={x: read.texts[x] for x in doubtful_links(box, read.anchors, read.texts, urls)},
    )
    return menu


def _template_roots(body: Element, regions: Regions) -> Iterator[Element]:
    """Yield the outermost elements that hold no content."""
    marks = regions.marks
    around_marks = ancestors_of(marks)
    around_content = ancestors_of(root for root in marks if marks[root])
    pending = [(body, regions.is_content(body))]
    while pending:
        box, is_content = pending.pop()
        if box in (around_marks if is_content else around_content):
            pending += [(x, marks.get(x, is_content)) for x in reversed(_children(box))]
        elif not is_content:
            yield box


def _long_lists(box: Element) -> list[Element]:
    """Go down to the lists themselves: what lies beside them often differs from page to page."""
    if (length := _length(box)) < LEAST_LINKS:
        return []
    while len(box) <= _MOST_CHILDREN:
        parts = {x: size for x in _children(box) if (size := _length(x)) >= LEAST_LINKS}
        if sum(parts.values()) * 2 < length:
            break
        if len(parts) > 1:
            return list(parts)
        (box,) = parts
    return [box]


def _is_live(box: Element) -> bool:
    """The links in a `template` may be placeholders, which are not the page's."""
    return box.closest("template") is None and box.select_one("template") is None


def _glimpse(box: Element) -> tuple[object, ...]:
    """A page's own table of contents is long too, and is not worth serializing."""
    anchors = box.select("a[href]")
    return len(anchors), *(anchor.attr("href") for anchor in anchors[:: len(anchors) // 8])


def _length(box: Element) -> int:
    return len(box.select("a[href]"))


def _children(box: Element) -> list[Element]:
    return [child for child in box.children if isinstance(child, Element)]
