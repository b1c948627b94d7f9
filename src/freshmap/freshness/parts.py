"""Comparing only the parts in which two versions differ, and telling whether that is enough.

Most differences are plain without the page's document:
- one that is masked even in a document, such as a stamp, is none;
- links outside the content region are template, even if the document holds them;
- so are a few words in the site's footer, which no document holds, and any beside a marked region;
- prose that is added, cut or reworded in a marked region is content, in the document or not.

What the site's earlier pages have shown can make more of them content.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from freshmap.freshness.classify import are_unrelated, is_substance
from freshmap.freshness.compare import Comparison, Hunk, compare
from freshmap.freshness.kinds import are_links, has_number, is_prose
from freshmap.freshness.precedents import Precedents
from freshmap.freshness.stamps import is_lone_date
from freshmap.models import Block, Reading
from freshmap.parse.cutting import GAP_TAG
from freshmap.parse.text import is_offer

_IN_THE_FOOTER = re.compile(r"(?!.*/(?:article|section)\.).*/footer\.")  # The site's own.


class Parts:
    """What changed between two readings of parts, less what is plainly template.

    `is_selected` says that the readings tell which of the doubted blocks a document holds.
    """

    def __init__(
        self,
        readings: tuple[Reading, Reading],
        ignored: Sequence[re.Pattern[str]],
        precedents: Precedents,
        *,
        is_selected: bool,
    ) -> None:
        old, new = readings
        self._precedents, self._is_selected = precedents, is_selected
        self._is_marked = old.is_marked and new.is_marked
        blocks = old.blocks + new.blocks
        self._bylines = {block.slot for block in blocks if block.is_about}
        self._left_out = {b.slot for b in blocks if b.in_region and not b.is_content}
        found = compare(self._presumed(old), self._presumed(new), ignored)
        # The blocks go with their hunks, or those would be back when the rest is aligned again.
        template = {block for hunk in found.hunks for block in _template_of(hunk)}
        found = found.without(template)
        self._held_links = {block.slot for block in template} if is_selected else set()
        # What moved outside the region would be no edit without the blocks that it moved past.
        if not is_selected and all(map(_is_inside, found.hunks)):
            found = found.without(set(_kept_outside(found)))
        self.comparison = found
        self._doubts = [x for x in _by_slot(self.comparison.hunks) if not self._is_content(x)]

    @property
    def is_plain(self) -> bool:
        """Whether the whole pages would give the same edits."""
        found = self.comparison
        is_same = not found.hunks and found.titles[0] == found.titles[1]
        return is_same or not (self._doubts or self._may_be_a_new_theme())

    def to_select(self) -> tuple[bool, bool] | None:
        """Tell which of the two documents may settle the doubts, unless it takes whole pages."""
        if not self._doubts or self._may_be_a_new_theme():
            return None
        if not all(map(self._is_up_to_the_document, self._doubts)):
            return None
        near = [changed for changed in self._doubts if not self._is_out_of_reach(changed)]
        if near and not self._is_marked:  # A document may add headings, and must on both sides.
            return True, True
        return any(changed.old for changed in near), any(changed.new for changed in near)

    def _may_be_a_new_theme(self) -> bool:
        found = self.comparison
        return found.is_new_theme or any(x.slot != found.new[place].slot for x, place in found.kept)

    def _presumed(self, page: Reading) -> Reading:
        """Take all that a document may hold for its text, in which the least is masked."""
        blocks = []
        for block in page.blocks:
            may_be_held = block.is_content or block.in_region or not self._is_selected
            is_changed = may_be_held and (block.is_about or not block.is_content)
            blocks.append(replace(block, is_content=True, is_about=False) if is_changed else block)
        return page._replace(blocks=blocks)

    def _is_content(self, changed: Hunk) -> bool:
        blocks, slot, precedents = changed.blocks, changed.blocks[0].slot, self._precedents
        is_astride = len({block.in_region for block in blocks}) > 1
        if is_astride or GAP_TAG in slot or slot in self._bylines:
            return False
        if slot in self._held_links:  # Beside an edit in their slot, they may be part of it.
            return False
        if self._is_selected and slot not in self._left_out and _needs_no_context(blocks):
            return True
        if not blocks[0].in_region:
            return False
        if precedents.is_document.get(slot, False) and _never_take_turns(blocks):
            return not any(map(is_lone_date, blocks))
        if not (any(map(is_prose, blocks)) and (self._is_marked or precedents.is_for_prose(slot))):
            return False
        is_extended = all(any(old.text in new.text for new in changed.new) for old in changed.old)
        return is_extended or not are_unrelated(changed)

    def _is_up_to_the_document(self, changed: Hunk) -> bool:
        blocks, slot = changed.blocks, changed.blocks[0].slot
        if slot in self._precedents.watched:
            return slot not in self._bylines and _needs_no_context(blocks)
        return not any(block.in_region for block in blocks)  # Whole pages teach of the others.

    def _is_out_of_reach(self, changed: Hunk) -> bool:
        """Tell whether it is in the site's footer, where no marked page's document reaches."""
        return self._is_marked and all(
            not block.in_region and _IN_THE_FOOTER.match(block.slot) for block in changed.blocks
        )


def _never_take_turns(blocks: list[Block]) -> bool:
    """Tell whether these could not be links that rotate across the site."""
    return any(map(is_substance, blocks)) or not are_links(blocks)


def _needs_no_context(blocks: list[Block]) -> bool:
    """Tell whether these are an edit in any document. A lone date may follow `Last updated`."""
    return _never_take_turns(blocks) and all(is_prose(x) or not has_number(x) for x in blocks)


def _template_of(hunk: Hunk) -> list[Block]:
    """Return a hunk's blocks if all are plainly template."""
    blocks = [block for block in hunk.blocks if block.tag != GAP_TAG]
    is_template = all(
        not (block.in_region or is_substance(block) or is_offer(block.text))
        and (are_links([block]) or _IN_THE_FOOTER.match(block.slot))
        for block in blocks
    )
    return blocks if is_template else []


def _is_inside(hunk: Hunk) -> bool:
    return all(block.in_region and GAP_TAG not in block.slot for block in hunk.blocks)


def _kept_outside(comparison: Comparison) -> Iterator[Block]:
    """Yield the template's blocks that stayed, lest an edit come under one of its headings."""
    for block, place in comparison.kept:
        if not (block.in_region or comparison.new[place].in_region):
            yield from (block, comparison.new[place])


def _by_slot(hunks: list[Hunk]) -> list[Hunk]:
    by_slot: dict[str, Hunk] = defaultdict(lambda: Hunk([], [], 0))
    for hunk in hunks:
        for block in hunk.old:
            by_slot[block.slot].old.append(block)
        for block in hunk.new:
            by_slot[block.slot].new.append(block)
    return list(by_slot.values())
