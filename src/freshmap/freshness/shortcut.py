"""Comparing two versions by the parts in which they differ, without reading the rest.

Reading two whole pages costs ten times what crawling one does. So there are three steps, and the
first at which every difference is plain (see `parts`) decides:
1. the parts are read, and only the content region is known;
2. the page's document is selected too, but still only the parts are read;
3. both pages are read whole.

Each page's parts are read, even where every page has the same edit: the headings above it, the size
of the page and the boxes round it all have a say in what it means.
"""

import re
from collections.abc import Sequence

from freshmap.freshness.compare import Comparison, compare
from freshmap.freshness.parts import Parts
from freshmap.freshness.precedents import Precedents
from freshmap.models import Headers, Reading
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.version import find_difference, read_differing, read_selected, read_version


def compare_responses(
    url: str,
    versions: Sequence[tuple[Headers, bytes]],
    rules: ContentRules,
    ignored: Sequence[re.Pattern[str]],
    precedents: Precedents,
) -> Comparison:
    """Compare a page's old response with its new one, reading no more of them than it takes."""
    precedents.trim()
    if comparison := _compare_in_part(url, versions, rules, ignored, precedents):
        return comparison
    old, new = (read_version(url, *version, rules) for version in versions)
    comparison = compare(old, new, ignored)
    precedents.note(old, new, comparison)
    return comparison


def _compare_in_part(
    url: str,
    versions: Sequence[tuple[Headers, bytes]],
    rules: ContentRules,
    ignored: Sequence[re.Pattern[str]],
    precedents: Precedents,
) -> Comparison | None:
    """Return None if the whole pages must decide."""
    if not (differing := find_difference(url, versions)):
        return None
    if not differing[0].parts:
        return compare(Reading(differing[0].title, []), Reading(differing[1].title, []), ignored)
    old, new = (read_differing(url, version, rules) for version in differing)
    if not (old and new):
        return None
    parts = Parts((old, new), ignored, precedents, is_selected=False)
    if wanted := parts.to_select():
        if any(wanted):  # Reading the parts has cut the trees, so this takes fresh ones.
            if not (fresh := find_difference(url, versions)):
                return None
            old = read_selected(url, fresh[0], rules) if wanted[0] else old
            new = read_selected(url, fresh[1], rules) if wanted[1] else new
        if not (old and new):
            return None
        parts = Parts((old, new), ignored, precedents, is_selected=True)
    return parts.comparison if parts.is_plain else None
