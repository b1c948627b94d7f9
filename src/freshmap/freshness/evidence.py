"""Site-wide statistics of change, which show the parts of a layout that are volatile.

A slot is a place in the layout: a path of tags and classes. For each, this keeps the last pages on
which something was replaced there. A query parameter and a theme's label each count as a slot of
their own.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from freshmap.freshness.compare import Comparison, Hunk
from freshmap.freshness.kinds import is_caption
from freshmap.models import Block

_PAGES_KEPT = 24
_SLOTS_KEPT = 500
_LEAST_PAGES = 4
_WIDE_SHARE = 0.2
_VOLATILE_SECONDS = 180 * 86400
# These say which thing an address leads to, so they are no tokens however many pages change them.
_NAMING_PARAMETERS = {"id", "f", "file", "doc", "sku", "item", "product", "article", "video"}
_PLAYERS = ("/watch", "/embed")  # Their `v` is the video, where elsewhere it is a version.
# A theme words the title of a note or of the contents. That of a card or a product is the author's.
_LABEL_SLOT = re.compile(
    r"/(?:summary|legend)\.[^/]*$|(?:rubric|\btoc)[^/]*$"
    r"|\b(?:admonition|callout|note(?![a-z])|toc)(?:[^/]*/)?[^/]*(?:title|caption|heading)[^/]*$"
)


@dataclass(slots=True)
class Slot:
    # Each begins with a page and a time.
    changes: list[Sequence[float]] = field(default_factory=list)
    wide_at: float | None = None  # When it was last seen to change across the site.


class Evidence:
    """One site's recent changes, by slot."""

    def __init__(self, slots: dict[str, Slot]) -> None:
        self.slots = slots
        self._touched: set[str] = set()

    def note(self, page: int, now: float, comparison: Comparison) -> None:
        """Record the slots in which something was replaced on a page."""
        names = {block.slot for hunk in comparison.hunks for block in hunk.old}
        if comparison.is_new_theme:
            blocks = (block for hunk in comparison.hunks for block in hunk.blocks)
            names.update(block.text for block in blocks if is_caption(block))
        for name in sorted(names.union(*map(details, comparison.hunks))):
            slot = self.slots[name] = self.slots.pop(name, Slot())
            others = [change for change in slot.changes if change[0] != page]
            slot.changes = [*others[1 - _PAGES_KEPT :], (page, now)]
            self._touched.add(name)

    def weigh(self, now: float, fetched_since: Callable[[float, bool], int]) -> None:
        """Mark the slots that changed on a good share of the pages that were fetched meanwhile.

        `fetched_since` counts the site's pages fetched since a time, or, if its second argument is
        true, since the start of the run if that is earlier.
        """
        for slot in map(self.slots.__getitem__, self._touched):
            times = sorted(change[1] for change in slot.changes)
            is_complete = len(times) < _PAGES_KEPT
            counts = {len(times), _LEAST_PAGES} if len(times) >= _LEAST_PAGES else ()
            if any(n >= _WIDE_SHARE * fetched_since(times[-n], is_complete) for n in counts):
                slot.wide_at = now
        self._touched.clear()
        for name in list(self.slots)[:-_SLOTS_KEPT]:
            del self.slots[name]

    def is_volatile(self, name: str, now: float) -> bool:
        """Tell whether a slot has lately changed on many of the site's pages."""
        wide_at = self.slots.get(name, Slot()).wide_at
        return wide_at is not None and now - wide_at < _VOLATILE_SECONDS


def details(hunk: Hunk) -> set[str]:
    """If only query parameters or a theme's labels differ, return a slot's name for each."""
    if len(hunk.old) != len(hunk.new):
        return set()
    if [block.text for block in hunk.old] == [block.text for block in hunk.new]:
        return _changed_parameters(hunk)
    if not all(map(_is_label, hunk.blocks)):
        return set()
    return {f"{old.text} > {new.text}" for old, new in zip(hunk.old, hunk.new, strict=True)}


def _is_label(block: Block) -> bool:
    """Tell whether a block only names what follows it, as `Note` or `Parameters:` does."""
    is_named = block.text.endswith((":", "：")) or bool(_LABEL_SLOT.search(block.slot))
    return is_caption(block) and (is_named or block.linked > 0)


def _changed_parameters(hunk: Hunk) -> set[str]:
    old, new = (list(_addresses(side)) for side in (hunk.old, hunk.new))
    if [path for path, _ in old] != [path for path, _ in new]:
        return set()
    pairs = (before ^ after for (_, before), (_, after) in zip(old, new, strict=True))
    names = {pair.partition("=")[0] for differing in pairs for pair in differing}
    is_another_video = "v" in names and any(path.endswith(_PLAYERS) for path, _ in new)
    if is_another_video or names & _NAMING_PARAMETERS:
        return set()
    return {f"?{name}" for name in names}


def _addresses(blocks: list[Block]) -> Iterator[tuple[str, set[str]]]:
    for block in blocks:
        for address in (*block.links, *block.embeds):
            path, _, query = address.partition("?")
            yield path, set(filter(None, query.split("&")))
