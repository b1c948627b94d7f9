"""Cutting a version's tree down to the parts in which it differs from the other."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from turbohtml import Comment, Element, Node, Text

from freshmap.parse.content.blocks import EMBEDS
from freshmap.parse.content.regions import Regions
from freshmap.parse.differing import Part
from freshmap.parse.text import HEADING_LEVELS

GAP_TAG = "freshmap-gap"  # The element that stands for what was cut before a part.
_GAP_TEXT = "\ufdd1"  # Unicode keeps it for such uses.


def fence(parts: list[Part]) -> list[tuple[Node, Node]]:
    """Put a comment on each side of each part, to find it again once the tree has been edited."""
    fences: list[tuple[Node, Node]] = [(Comment(""), Comment("")) for _ in parts]
    for part, (first, last) in zip(reversed(parts), reversed(fences), strict=True):
        part.box.insert(part.start + len(part.nodes), last)
        part.box.insert(part.start, first)
    return fences


def fenced_parts(body: Element, fences: list[tuple[Node, Node]]) -> list[Part] | None:
    """Return what now lies between the comments, unless some are no longer in the body."""
    parts = []
    for first, last in fences:
        box = first.parent
        if not isinstance(box, Element) or last.parent != box or body not in first.ancestors:
            return None
        children = list(box.children)
        start = children.index(first) + 1
        parts.append(Part(box, start, children[start : children.index(last)]))
    return parts


def keep_only(body: Element, parts: list[Part], regions: Regions, *others: Regions) -> None:
    """Leave the parts in their boxes, each after a gap that holds the headings it comes under.

    Those are headings that any of the regions hold. In the first, the gaps are marked as content.
    """
    gaps = [Element(GAP_TAG, children=[Text(_GAP_TEXT)]) for _ in parts]
    for part, gap in zip(reversed(parts), reversed(gaps), strict=True):
        part.box.insert(part.start, gap)
    for n in range(len(parts) - 1, 0, -1):
        if _comes_next(gaps[n], {gaps[n - 1], *parts[n - 1].nodes}):
            gaps[n].clear()  # So the two make one edit, as they do in the whole page.
    own = {x for part in parts for x in part.elements(HEADING_LEVELS)}
    around = [x for x in body.iter_elements((*HEADING_LEVELS, GAP_TAG)) if x not in own]
    leads = list(_leads(around, (regions, *others)))
    is_apart = [x and not _comes_next(gap, {x[-1]}) for gap, x in zip(gaps, leads, strict=True)]
    paths = [_path(body, part.box) for part in parts]
    for box in {box for path in paths for box in path}:
        box.clear()
    for part, gap, lead, path, apart in zip(parts, gaps, leads, paths, is_apart, strict=True):
        for outer, box in pairwise(path):
            if box.parent is None:
                outer.append(box)
        gap.extend(lead)
        if apart:  # Or a date far below the heading `Update` would pass for a stamp.
            gap.append(Text(_GAP_TEXT))
        part.box.extend([gap, *part.nodes])
        regions.marks.update(dict.fromkeys([gap, *lead], True))


def _comes_next(gap: Element, nodes: set[Node]) -> bool:
    """Tell whether no text or image lies between these nodes and a gap."""
    for node in gap.preceding:
        if node.text.strip() if isinstance(node, Text) else _is_embed(node):
            return not nodes.isdisjoint([node, *node.ancestors])
    return False


def _is_embed(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in EMBEDS


def _leads(headings_and_gaps: list[Element], regions: Sequence[Regions]) -> Iterator[list[Element]]:
    """Yield for each gap those of its headings that came since the gap before it."""
    headings: list[Element] = []
    for element in headings_and_gaps:
        if element.tag != GAP_TAG:
            headings.append(element)
            continue
        lead: list[Element] = []
        level = len(HEADING_LEVELS) + 1
        while headings:
            heading = headings.pop()
            if HEADING_LEVELS[heading.tag] < level and any(x.is_content(heading) for x in regions):
                lead, level = [heading, *lead], HEADING_LEVELS[heading.tag]
        yield lead


def _path(body: Element, box: Element) -> list[Element]:
    path = [box]
    while path[-1] != body and isinstance(parent := path[-1].parent, Element):
        path.append(parent)
    return path[::-1]
