"""Finding a page's links.

This is the crawl's hot path. The parser's C code walks and serialises the tree, and an element
whose markup was seen before, as most are on any site, costs one look-up.
"""

from operator import indexOf

from turbohtml import Document, Element

from freshmap.messages import Label, Links
from freshmap.parse.addresses import Targets
from freshmap.parse.labels import ADDRESS_ATTRIBUTES, read_labels
from freshmap.parse.regions import Regions

_LINK_TAGS = tuple(ADDRESS_ATTRIBUTES)
_LONGEST_REMEMBERED = 2000
_REMEMBERED = 8000  # More would fall out of the processor's cache, and be slower.

_labels_by_markup: dict[str, tuple[Label, ...]] = {}


def find_links(
    document: Document, targets: Targets, regions: Regions, *, nofollow: bool, limit: int
) -> Links:
    """Return a page's links in document order, stopping once there are more than `limit`."""
    if len(_labels_by_markup) > _REMEMBERED:
        _labels_by_markup.clear()
    remembered = {} if nofollow else _labels_by_markup
    every_element, inert = document.iter_elements(), _inert_elements(document)
    content = regions.content_elements(_LINK_TAGS)
    numbers, lines, in_content, labels = [], [], [], []
    number = 0
    for element in document.iter_elements(_LINK_TAGS):
        number += indexOf(every_element, element) + 1
        if inert and element in inert:
            continue
        markup = element.html
        if (found := remembered.get(markup)) is None:
            found = read_labels(element, markup, nofollow)
            if len(markup) <= _LONGEST_REMEMBERED:
                remembered[markup] = found
        for label in found:
            numbers.append(number)
            lines.append(element.source_line or 0)
            in_content.append(1 if element in content else 0)
            labels.append(label)
        if len(labels) > limit:
            break
    return Links(numbers, lines, in_content, labels, targets.of_all(labels))


def _inert_elements(document: Document) -> set[Element]:
    """A template's content is a script's raw material: its addresses are often placeholders."""
    return {
        element
        for template in document.select("template:not([shadowrootmode])")
        for element in template.iter_elements(_LINK_TAGS)
    }
