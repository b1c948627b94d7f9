"""Comparing a source's words with a page's, whatever markup lay between them."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

T = TypeVar("T")
Shingle = tuple[str, str, str]

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: a word a letter.
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_NEIGHBOURS = 10  # Words on each side of a link.
_SLACK = 3  # A pair of words that is this far out of place counts half.


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def shingles(found: Sequence[str]) -> list[Shingle]:
    """Return each run of three words."""
    return list(zip(found, found[1:], found[2:], strict=False))


def phrase_pattern(found: Sequence[str]) -> re.Pattern[str]:
    """Match these words in order, with any punctuation or line break between them."""
    return re.compile(r"[\W_]*".join(map(re.escape, found)), re.IGNORECASE)


def share(wanted: Sequence[object], found: Container[object]) -> float:
    return sum(item in found for item in wanted) / len(wanted) if wanted else 0


def leaders(items: Iterable[T], score: Callable[[T], float], margin: float = 0) -> list[T]:
    """Return the items that score within `margin` of the best."""
    scored = [(score(item), item) for item in items]
    best = max((points for points, _ in scored), default=0)
    return [item for points, item in scored if points >= best - margin]


class Neighbours:
    """The words around an element of a page, by their distance from its first word."""

    def __init__(self, before: str, label: str, after: str) -> None:
        self.label = words(label)
        self.before, self.after = words(before)[-_NEIGHBOURS:], words(after)[:_NEIGHBOURS]
        line = [*self.before, *self.label, *self.after]
        pairs = enumerate(pairwise(line), -len(self.before))
        self._pairs = [(at, pair) for at, pair in pairs if not 0 <= at < len(self.label) - 1]

    def agreement(self, before: Sequence[str], after: Sequence[str]) -> float:
        """Count the pairs of words that a source has in the same place around some point.

        The point may lie anywhere in the label: Markdown puts an address after it, HTML before.
        """
        places = defaultdict(list)
        for at, pair in enumerate(pairwise([*before, *after]), -len(before)):
            places[pair].append(at)
        total = 0.0
        for at, pair in self._pairs:
            if pair in places:
                drift = min(max(x - at, at - x - len(self.label), 0) for x in places[pair])
                total += _SLACK / (_SLACK + drift)
        return total
