"""Comparing two versions of a page block by block, without template and plain noise."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from freshmap.freshness.kinds import is_download, is_prose
from freshmap.freshness.noise import without_noise
from freshmap.freshness.stamps import without_stamps
from freshmap.models import Block, Reading

_MOST_PAIRS = 10**9  # Matching takes a bit of memory for each. Past this, all is one difference.


@dataclass(slots=True)
class Hunk:
    """Blocks that were replaced, and where the new ones begin. Either side may be empty."""

    old: list[Block]
    new: list[Block]
    at: int

    @property
    def blocks(self) -> list[Block]:
        return self.old + self.new


@dataclass(slots=True)
class Comparison:
    titles: tuple[str, str]
    descriptions: tuple[str, str]
    old: list[Block]
    new: list[Block]
    kept: list[tuple[Block, int]]  # Each old block that is still there, and its place in `new`.
    hunks: list[Hunk]
    is_new_theme: bool

    def without(self, noise: set[Block]) -> "Comparison":
        if not noise:
            return self
        old, new = ([b for b in side if b not in noise] for side in (self.old, self.new))
        kept, hunks = _match(old, new)
        return replace(self, old=old, new=new, kept=kept, hunks=hunks)


def compare(old: Reading, new: Reading, ignored: Sequence[re.Pattern[str]] = ()) -> Comparison:
    """Diff the content of two versions, which must have been read under the same rules."""
    clean = partial(_without_noise_in, tuple(ignored))
    sides = [_Side(page, ignored) for page in (old, new)]
    before, after = sides[0].against(sides[1]), sides[1].against(sides[0])
    kept, hunks = _match(before, after)
    moved = sum(_shape(block.slot) != _shape(after[place].slot) for block, place in kept)
    return Comparison(
        (clean(old.title), clean(new.title)),
        (clean(old.description), clean(new.description)),
        before,
        after,
        kept,
        hunks,
        is_new_theme=moved * 2 > len(kept) or _templates_differ(old, new),
    )


@lru_cache(maxsize=16)  # A title or description is mostly the same in both versions.
def _without_noise_in(ignored: tuple[re.Pattern[str], ...], text: str) -> str:
    return "".join(block.text for block in without_noise([Block(text)], ignored))


class _Side:
    """The blocks of one version that are watched: the document, and what it may have lost."""

    def __init__(self, page: Reading, ignored: Sequence[re.Pattern[str]]) -> None:
        blocks = list(
            without_noise([b for b in page.blocks if b.is_content or b.in_region], ignored)
        )
        places = [place for place, block in enumerate(blocks) if block.is_content]
        span = range(places[0], places[-1]) if places else range(0)
        slots = {blocks[place].slot for place in places}
        self._watched: list[Block] = []
        self._others: Counter[Hashable] = Counter(
            without_stamps(block) or block.embeds
            for block in page.blocks
            if not (block.is_content or block.in_region)
        )
        for place, block in enumerate(blocks):
            is_near = place in span or block.slot in slots
            if is_near or (page.is_marked and (is_prose(block) or is_download(block))):
                self._watched.append(_without_credits(block))
            else:
                self._others[_name(block)] += 1

    def against(self, other: "_Side") -> list[Block]:
        """Return the watched blocks, less those that the other version holds unwatched."""
        if not (arrived := other._others - self._others):
            return self._watched
        surplus = Counter(map(_name, self._watched)) - Counter(map(_name, other._watched))
        crossed = surplus & arrived
        blocks = []
        for block in self._watched:
            if crossed[_name(block)]:
                crossed[_name(block)] -= 1
            else:
                blocks.append(block)
        return blocks


def _name(block: Block) -> Hashable:
    return block.text or block.embeds


def _without_credits(block: Block) -> Block:
    """Drop the addresses from a byline: an author's profile and portrait are not the article."""
    is_byline = block.is_about and not is_prose(block) and not is_download(block)
    return replace(block, links=(), embeds=()) if is_byline and block.text else block


def _match(old: list[Block], new: list[Block]) -> tuple[list[tuple[Block, int]], list[Hunk]]:
    kept: list[tuple[Block, int]] = []
    hunks = []
    for is_same, olds, news in align([b.key for b in old], [b.key for b in new]):
        if is_same:
            kept += zip(old[olds], range(news.start, news.stop), strict=True)
        elif _reflowed(old[olds]) != _reflowed(new[news]):
            hunks.append(Hunk(old[olds], new[news], news.start))
    return kept, hunks


def align(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[bool, slice, slice]]:
    """Yield the runs of two sequences: whether each is equal, and its slice of each."""
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    yield True, slice(0, head), slice(0, head)
    done_old = done_new = head
    for a, b, size in _common_runs(old[head:old_end], new[head:new_end]):
        if (head + a, head + b) != (done_old, done_new):
            yield False, slice(done_old, head + a), slice(done_new, head + b)
        done_old, done_new = head + a + size, head + b + size
        yield True, slice(head + a, done_old), slice(head + b, done_new)
    yield True, slice(old_end, len(old)), slice(new_end, len(new))


def _common_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int]]:
    """Return where each common run starts on both sides, and its size. The last is empty."""
    if len(old) * len(new) > _MOST_PAIRS or set(old).isdisjoint(new):
        return [(len(old), len(new), 0)]
    from rapidfuzz.distance import Indel  # Unlike difflib, it stays fast on repeated items.

    numbers: dict[Hashable, int] = {}
    sides = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (old, new))
    return [(run.a, run.b, run.size) for run in Indel.editops(*sides).as_matching_blocks()]


def _reflowed(blocks: list[Block]) -> tuple[object, ...]:
    """Return the words, links and embeds of blocks, ignoring where the blocks break."""
    is_code = any(block.tag == "pre" for block in blocks)
    text = "\n".join(block.text for block in blocks)
    return (
        text if is_code else text.split(),
        [link for block in blocks for link in block.links],
        [embed for block in blocks for embed in block.embeds],
    )


@lru_cache(maxsize=1024)
def _shape(slot: str) -> tuple[str, ...]:
    """Return the tags round a block. Classes would not do: some builds hash them anew each time."""
    return tuple(step.partition(".")[0] for step in slot.split("/")[1:])


def _templates_differ(old: Reading, new: Reading) -> bool:
    """Tell whether most of the template's structure changed."""
    before, after = (
        {_shape(b.slot) for b in page.blocks if not b.in_region} for page in (old, new)
    )
    return len(before ^ after) >= 4 and len(before ^ after) > len(before & after)
