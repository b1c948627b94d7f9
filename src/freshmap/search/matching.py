"""Finding where the terms of a query stand in the pages."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from freshmap.search.languages import COMPOUNDING
from freshmap.search.query import Term
from freshmap.search.store.shards import SLOT_BITS, Field, Positions, Snapshot, united
from freshmap.search.words import PART, SHORTEST_PART, address_prefix, stem_keys

NOWHERE: Positions = np.empty(0, np.int32)
_MOST_DEFINING = 5  # An anchor that more pages have is a label, and defines nothing.


class Matcher:
    """Looks a word up in each language of the site, so each page is searched in its own."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._words: dict[tuple[str, bool], Positions] = {}

    def term(self, term: Term) -> Positions:
        """Return where a term starts."""
        found = NOWHERE
        for place, word in enumerate(term.words):
            here = self.word(word, is_prefix=term.is_prefix and place == len(term.words) - 1)
            found = near(found, here, place, place) if place else here
            if not len(found):
                break
        return found

    def word(self, word: str, *, is_prefix: bool = False) -> Positions:
        if (word, is_prefix) not in self._words:
            keys = self._keys(word, self._snapshot.languages)
            self._words[word, is_prefix] = self._snapshot.positions(keys, as_prefixes=is_prefix)
        return self._words[word, is_prefix]

    def definitions(self, identifier: str) -> tuple[Positions, Positions]:
        """Return the titles and terms whose addresses end in a name, and those that are just it."""
        if (address := address_prefix(identifier)) is None:
            return NOWHERE, NOWHERE
        found = self._snapshot.positions([address], as_prefixes=True)
        if np.count_nonzero(self.pages(found)) > _MOST_DEFINING:
            _, fields = self._snapshot.locate(found >> SLOT_BITS)
            return found[fields == Field.TITLE], NOWHERE
        return found, self._snapshot.positions([address])

    def cost(self, term: Term) -> int:
        """Return about how many positions must be read to find a term."""
        keys = [key for word in term.words for key in self._keys(word, self._snapshot.languages)]
        return self._snapshot.count([*keys, *(PART + key for key in keys)])

    def inside(self, word: str) -> Positions:
        """Return where a word is a part of a longer one."""
        snapshot = self._snapshot
        found = snapshot.positions([PART + key for key in self._keys(word, snapshot.languages)])
        keys = self._keys(word, [x for x in snapshot.languages if x in COMPOUNDING])
        if openings := [key for key in keys if len(key.partition(" ")[2]) > SHORTEST_PART]:
            longer = snapshot.positions(openings, as_prefixes=True)
            found = united(found, np.setdiff1d(longer, self.word(word), assume_unique=True))
        return found

    def halves(self, word: str) -> Sequence[str]:
        """Return the two words that a compound is most likely made of, if the pages have both."""
        if not (languages := COMPOUNDING.intersection(self._snapshot.languages)):
            return ()

        def count(half: str) -> int:
            return self._snapshot.count(self._keys(half, list(languages)))

        cuts = range(SHORTEST_PART, min(len(word), 40) - SHORTEST_PART + 1)
        counted = [(count(word[:cut]) * count(word[cut:]), cut) for cut in cuts]
        most, cut = max(counted, default=(0, 0))
        return (word[:cut], word[cut:]) if most else ()

    def pages(self, positions: Positions) -> NDArray[np.bool_]:
        """Tell of each page whether any of the positions is in it."""
        found = np.zeros(len(self._snapshot.pages) + 1, bool)  # Ignored passages set the last.
        found[self._snapshot.page_of[self._snapshot.locate(positions >> SLOT_BITS)[0]]] = True
        return found[:-1]

    @staticmethod
    def _keys(word: str, languages: Sequence[str]) -> list[str]:
        return [key for language in languages for key in stem_keys(word, language)]


def near(first: Positions, second: Positions, least: int, most: int) -> Positions:
    """Return those of `first` that have one of `second` from `least` to `most` words after."""
    if not len(first) or not len(second):
        return NOWHERE
    if least == most and len(second) < len(first):
        return near(second, first, -least, -least) - least
    if least == most and len(second) < 16 * len(first):  # Merging beats so many look-ups.
        merged = np.concatenate([first, second - least])
        merged.sort(kind="stable")
        twice: Positions = merged[1:][merged[1:] == merged[:-1]]
        return twice
    if len(first) > 4 * len(second):  # Look only at those of `first` that may be near.
        starts, ends = (
            first.searchsorted(second - most),
            first.searchsorted(second - least, "right"),
        )
        places = [
            (starts + step)[starts + step < ends] for step in range(int((ends - starts).max()))
        ]
        return first.take(united(NOWHERE, *places))
    distance = second.take(second.searchsorted(first + least), mode="clip") - first
    return first[(least <= distance) & (distance <= most)]
