"""Comparing two versions by the parts in which they differ, without selecting their documents.

Selecting a document costs several times what crawling its page does, and most differences are
plain without it:
- one that is masked even in a document, such as a stamp, is none;
- links outside the content region are template, even if the document holds them;
- so are a few words in the site's footer, which no document holds;
- prose that is added, cut or reworded in a marked region is content, even if it does not.

What the site's earlier pages have shown can make more of them content, and spares reading the very
same edit of the template again. It cannot tell that this page's document leaves some words out.
If any difference is not plain, whole pages are compared.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from freshmap.freshness.classify import are_unrelated, is_substance
from freshmap.freshness.compare import Comparison, Hunk, compare
from freshmap.freshness.kinds import are_links, is_prose
from freshmap.models import Headers, Reading
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.text import is_offer
from freshmap.parse.version import find_difference, read_differing, read_version

_ENOUGH_PAGES = 5
_MOST_KEPT = 20_000
_IN_THE_FOOTER = re.compile(r"(?!.*/(?:article|section)\.).*/footer\.")  # The site's own.


class Precedents:
    """What a site's pages that were compared earlier in a run have shown."""

    def __init__(self) -> None:
        self.whole_pages = 0
        self.watched: set[str] = set()  # Slots.
        self.is_document: dict[str, bool] = {}  # Whether all of a slot's blocks were, unmasked.
        self.template_edits: Counter[int] = Counter()  # By a hash of their markup.

    def note(self, old: Reading, new: Reading, comparison: Comparison) -> None:
        """Take in the comparison of two whole versions."""
        self.whole_pages += 1
        for page, watched in (old, comparison.old), (new, comparison.new):
            document = {(block.slot, block.text) for block in watched if block.is_content}
            for block in page.blocks:
                is_so_far = self.is_document.get(block.slot, True)
                self.is_document[block.slot] = is_so_far and (block.slot, block.text) in document
            self.watched.update(block.slot for block in watched)

    def is_for_prose(self, slot: str) -> bool:
        """Tell whether a slot is watched, or is on too few pages to be the template's."""
        is_rare = self.whole_pages >= _ENOUGH_PAGES and slot not in self.is_document
        return is_rare or slot in self.watched

    def trim(self) -> None:
        if len(self.is_document) + len(self.template_edits) > _MOST_KEPT:
            for known in (self.watched, self.is_document, self.template_edits):
                known.clear()
            self.whole_pages = 0


def compare_responses(
    url: str,
    versions: Sequence[tuple[Headers, bytes]],
    rules: ContentRules,
    ignored: Sequence[re.Pattern[str]],
    precedents: Precedents,
) -> Comparison:
    """Compare a page's old response with its new one, reading no more of them than it takes."""
    precedents.trim()
    if differing := find_difference(url, versions):
        settings = rules.settings.for_url(url)
        markup = [part.markup for version in differing for part in version.parts]
        edit = hash(repr((markup, settings.content_selector, settings.template_selector, ignored)))
        if not markup or precedents.template_edits[edit] >= _ENOUGH_PAGES:
            return compare(
                Reading(differing[0].title, []), Reading(differing[1].title, []), ignored
            )
        old, new = (read_differing(url, version, rules) for version in differing)
        if old and new and (comparison := _compare_parts(old, new, ignored, precedents)):
            if comparison.hunks:
                precedents.template_edits.pop(edit, None)
            else:
                precedents.template_edits[edit] += 1
            return comparison
    old, new = (read_version(url, *version, rules) for version in versions)
    comparison = compare(old, new, ignored)
    precedents.note(old, new, comparison)
    return comparison


def _compare_parts(
    old: Reading, new: Reading, ignored: Sequence[re.Pattern[str]], precedents: Precedents
) -> Comparison | None:
    """Compare readings of only what differs. Return None if the whole pages must decide."""
    bylines = {block.slot for block in old.blocks + new.blocks if block.is_about}
    for block in old.blocks + new.blocks:  # As such, the least is masked.
        block.is_content, block.is_about = True, False
    comparison = compare(old, new, ignored)
    # The blocks go with their hunks, or those would be back when the rest is aligned again.
    template = {block for hunk in filter(_is_template, comparison.hunks) for block in hunk.blocks}
    comparison = comparison.without(template)
    by_slot: dict[str, Hunk] = defaultdict(lambda: Hunk([], [], 0))
    for hunk in comparison.hunks:
        for block in hunk.old:
            by_slot[block.slot].old.append(block)
        for block in hunk.new:
            by_slot[block.slot].new.append(block)
    is_marked = old.is_marked and new.is_marked
    is_plain = bylines.isdisjoint(by_slot) and all(
        _is_content(changed, precedents, is_marked=is_marked) for changed in by_slot.values()
    )
    return replace(comparison, is_new_theme=False) if is_plain else None


def _is_template(hunk: Hunk) -> bool:
    return all(
        not (block.in_region or is_substance(block) or is_offer(block.text))
        and (are_links([block]) or _IN_THE_FOOTER.match(block.slot))
        for block in hunk.blocks
    )


def _is_content(changed: Hunk, precedents: Precedents, *, is_marked: bool) -> bool:
    blocks, slot = changed.blocks, changed.blocks[0].slot
    if not all(block.in_region for block in blocks):
        return False
    has_prose = any(map(is_prose, blocks))
    is_extended = all(any(old.text in new.text for new in changed.new) for old in changed.old)
    is_edited = has_prose and (is_extended or not are_unrelated(changed))
    if is_edited and (is_marked or precedents.is_for_prose(slot)):
        return True
    return precedents.is_document.get(slot, False) and (has_prose or not are_links(blocks))
