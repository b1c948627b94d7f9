"""Telling content changes from noise. In doubt, a difference is a content change.

What the site's other pages did may explain a token, a label or links that take turns. It never
explains the document's prose, numbers, headings or downloads.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import product

from freshmap.freshness.compare import Comparison, Hunk
from freshmap.freshness.edits import edit_of, edits
from freshmap.freshness.evidence import Evidence, details
from freshmap.freshness.kinds import (
    are_alike,
    are_links,
    has_price,
    is_caption,
    is_download,
    is_heading,
    is_prose,
)
from freshmap.freshness.themes import authored_hunks
from freshmap.models import Block
from freshmap.parse.text import without_numbers
from freshmap.records import Edit

_SEPARATOR = re.compile(r"\s+(?:[-–—·•»«|/~]|::)\s+|\s*\|\s*|:\s+")
_MOST_TEASERS = 12
_BULK = 0.4  # Of a page's text.


def content_edits(
    comparison: Comparison, now: float, evidence: Evidence, titles: "Titles"
) -> list[Edit]:
    """Return the edits of a page's content. With none, only its template changed."""
    noise = set(_Noise(comparison, now, evidence).blocks())
    # Align again without the noise, or an advert that moved makes a paragraph seem moved.
    comparison = comparison.without(noise)
    is_new_theme, found = comparison.is_new_theme, []
    if titles.differ(*comparison.titles, is_new_theme=is_new_theme):
        found.append(edit_of("(title)", *comparison.titles))
    if _descriptions_differ(comparison):
        found.append(edit_of("(description)", *comparison.descriptions))

    def is_the_themes(hunk: Hunk) -> bool:
        """Tell whether a caption came or went with the theme, as it did on many pages."""
        is_common = all(is_caption(b) and evidence.is_volatile(b.text, now) for b in hunk.blocks)
        return is_common and not (hunk.old and hunk.new)

    hunks = comparison.hunks
    if is_new_theme:
        hunks = [hunk for hunk in authored_hunks(comparison) if not is_the_themes(hunk)]
    return [*found, *edits(hunks, comparison)]


def _descriptions_differ(comparison: Comparison) -> bool:
    """A theme may start or stop writing a description, or quote more of the page in it."""
    short, long = sorted((text.rstrip(" .…") for text in comparison.descriptions), key=len)
    if not long.startswith(short):
        return True
    if short == long or (comparison.is_new_theme and not short):
        return False
    return long not in " ".join([*comparison.titles, *(block.text for block in comparison.new)])


class _Noise:
    """Finds the blocks that rotate across the site, such as adverts and related links."""

    def __init__(self, comparison: Comparison, now: float, evidence: Evidence) -> None:
        self._comparison, self._now, self._evidence = comparison, now, evidence

    @cached_property
    def _authored(self) -> set[str]:
        return _authored_slots(self._comparison)

    def blocks(self) -> Iterator[Block]:
        # What changed in each slot. Text that changed far from any link is judged apart.
        groups: dict[tuple[str, bool], Hunk] = defaultdict(lambda: Hunk([], [], 0))
        for hunk in self._comparison.hunks:
            names = details(hunk)
            has_download = any(map(is_download, hunk.blocks))
            if names and all(map(self._is_volatile, names)) and not has_download:
                yield from hunk.blocks
                continue
            has_links = any(block.linked or block.links for block in hunk.blocks)
            for block in hunk.old:
                groups[block.slot, has_links].old.append(block)
            for block in hunk.new:
                groups[block.slot, has_links].new.append(block)
        for (slot, _), changed in groups.items():
            if self._is_noise(slot, changed):
                yield from changed.blocks

    def _is_volatile(self, slot: str) -> bool:
        return self._evidence.is_volatile(slot, self._now)

    def _is_noise(self, slot: str, changed: Hunk) -> bool:
        """Tell whether all that changed in a slot is noise."""
        blocks = changed.blocks
        if any(block.is_content and is_substance(block) for block in blocks):
            return False
        if not any(block.in_region for block in blocks):  # The site repeats it round its pages.
            return are_links(blocks)
        if not self._is_volatile(slot) or slot in self._authored:
            return False
        if are_links(blocks) and _take_turns(changed):
            return True
        if any(block.is_content for block in blocks):
            return False
        return not any(map(is_prose, blocks)) or are_unrelated(changed)


def is_substance(block: Block) -> bool:
    """Tell whether a block is of a kind that nothing but its own page may explain away."""
    is_text = is_prose(block) or is_heading(block) or block.tag == "pre"
    return is_text or is_download(block) or has_price(block.text)


def _take_turns(changed: Hunk) -> bool:
    """Tell whether links gave way to others. A list that grows, or a new figure, is an edit."""
    old, new = ({link for b in side for link in b.links} for side in (changed.old, changed.new))
    wordings = [[without_numbers(b.text) for b in side] for side in (changed.old, changed.new)]
    is_reordered = Counter(b.key for b in changed.old) == Counter(b.key for b in changed.new)
    is_swap = bool(changed.old and changed.new) and old != new and wordings[0] != wordings[1]
    return is_reordered or (is_swap and not any(x and x <= y for x, y in ((old, new), (new, old))))


def are_unrelated(changed: Hunk) -> bool:
    """Tell whether text gave way to other text, as one teaser does to the next, and was no edit."""
    pairs = product(changed.old[:_MOST_TEASERS], changed.new[:_MOST_TEASERS])
    is_edited = any(old.text != new.text and are_alike(old, new) for old, new in pairs)
    return bool(changed.old and changed.new) and not is_edited


def _authored_slots(comparison: Comparison) -> set[str]:
    """Return the slots that hold the document's prose, or most of its text."""
    prose = Counter(b.slot for b, _ in comparison.kept if b.is_content and is_prose(b))
    authored = {slot for slot, count in prose.items() if count > 1}
    for side in comparison.old, comparison.new:
        sizes: Counter[str] = Counter()
        for block in side:
            sizes[block.slot] += len(block.text) if block.is_content and block.in_region else 0
        least = min(max(sizes.values(), default=0), _BULK * sizes.total())
        authored.update(slot for slot, size in sizes.items() if size >= least)
    return authored


class Titles:
    """What a sample of a site's titles has in common."""

    def __init__(self, sample: Collection[str]) -> None:
        parts = self._uses = Counter(part for title in set(sample) for part in set(_parts(title)))
        words = Counter(word for title in set(sample) for word in set(title.split()))
        least = max(2, len(set(sample)) / 4)
        self._parts = {part for part, count in parts.items() if count >= least}
        self._words = {word for word, count in words.items() if count >= max(2, least * 1.5)}

    def differ(self, old: str, new: str, *, is_new_theme: bool) -> bool:
        """Tell whether a title changed in more than the site's name and version."""
        before, after = _parts(old), _parts(new)
        gone, come = set(before) - set(after), set(after) - set(before)
        if not (gone or come):
            return False
        if any(map(has_price, gone | come)):
            return True
        if self._is_relabelled(before, after, is_new_theme=is_new_theme):
            return True
        own_gone, own_come = gone - self._parts, come - self._parts
        if own_gone and own_come:
            return not self._is_stamp(set(old.split()), set(new.split()))
        # Early in a deploy the new name is not common yet, and late in one the old is no longer.
        is_swap = len(gone) == len(come)
        return bool(own_gone or own_come) and not is_swap and not is_new_theme

    def _is_relabelled(self, old: list[str], new: list[str], *, is_new_theme: bool) -> bool:
        """Tell whether a label such as `Sale` came, went or changed, beside the site's name.

        The page's own name is the rarest part that stayed. The site's follows it, if anything does.
        """
        name = min((part for part in old if part in new), key=self._uses.__getitem__, default=None)
        if name is None:
            return False
        heads = [parts[: parts.index(name)] for parts in (old, new)]
        tails = [parts[parts.index(name) + 1 :] for parts in (old, new)]
        if tails[0] and tails[0] == tails[1]:
            return without_numbers(" ".join(heads[0])) != without_numbers(" ".join(heads[1]))
        if is_new_theme:
            return False
        if grown := len(heads[1]) - len(heads[0]):
            return grown * (len(tails[1]) - len(tails[0])) >= 0  # Or the site's name changed ends.
        short, long = sorted(tails, key=len)
        return len(short) < len(long) and (long[-len(short) :] == short if short else any(heads))

    def _is_stamp(self, old: set[str], new: set[str]) -> bool:
        """Tell whether only a site-wide version number changed, with no separator around it."""
        gone, come = old - new, new - old
        has_numbers = all(any(map(str.isdigit, word)) for word in gone | come)
        return bool(gone and come) and has_numbers and (gone <= self._words or come <= self._words)


def _parts(title: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(title)))
