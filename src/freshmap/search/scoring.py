"""BM25, for every passage and every page at once.

A page's relevance is that of its best passages, which show that it answers, plus that of its whole
text, its title and the links to it, which show that the answer is what the page is about.
"""

import numpy as np
from numpy.typing import NDArray

from freshmap.search.store.shards import SLOT_BITS, Field, Positions, Snapshot, run_starts

Scores = NDArray[np.floating]
Mask = NDArray[np.bool_]

# A passage needs a word only once or twice, but a page that is about it says it many times.
_K1, _PAGE_K1 = 0.8, 5.0
_PASSAGE_B, _PAGE_B = 0.25, 0.6
_WEIGHTS = {  # What a word in each field counts for: in its passage, and in its page.
    Field.BODY: (1, 1),
    Field.LEAD: (1, 4),
    Field.NAME: (3, 3),
    Field.TRAIL: (1, 0),
    Field.TITLE: (3, 3),
    Field.LINKS: (0, 1),
}
_IN_PASSAGE, _IN_PAGE = np.array([_WEIGHTS[field] for field in Field], np.float32).T
_TITLE, _LINKS = 0.3, 0.2  # On their own, beside 1 for the best passage and 1 for the whole text.
_BEST_PASSAGES = (1, 0.35, 0.35)  # One may match by chance. Three seldom do.
_PART = 0.5  # Beside 1 for a whole word.
_LIST_LOSS = 0.6  # For a passage or a page of nothing but links, such as an index.
_USUALLY_NAMED = 0.1  # See `_topicality`.


class Scorer:
    """Sums the scores of pieces of evidence."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, page_of, pages = snapshot, snapshot.page_of, len(snapshot.pages)
        self._starts = run_starts(page_of)  # Each page's passages lie together.
        self._owners = page_of[self._starts]
        self._count = max(int(np.count_nonzero(page_of >= 0)), 1)
        self._page_lengths = self._by_page(np.add, snapshot.passages["length"])
        words = max(self._page_lengths.sum(), 1)
        lengths = snapshot.passages["length"] * float(self._count / words)
        self._passage_norms = 1 - _PASSAGE_B + _PASSAGE_B * lengths
        self._page_norms = 1 - _PAGE_B + _PAGE_B * self._page_lengths * pages / words
        self._passages, self._pages = np.zeros(len(page_of), np.float32), np.zeros(pages)

    def add_term(self, positions: Positions, *parts: Positions) -> Mask:
        """Score a term, which `parts` hold within other words. Tell which pages have it."""
        return self._add(None, *_tally(positions, parts))

    def add(self, weight: float, positions: Positions, *parts: Positions) -> Mask:
        """Score other evidence, by its weight beside a usual term."""
        return self._add(weight, *_tally(positions, parts))

    def _add(self, weight: float | None, slots: Positions, counts: Scores) -> Mask:
        passages, fields = self._snapshot.locate(slots)
        pages = self._snapshot.page_of.take(passages)
        if not (is_live := pages >= 0).all():
            passages, fields, pages = passages[is_live], fields[is_live], pages[is_live]
            counts = counts[is_live]
        has = np.zeros(len(self._pages), bool)
        if not len(pages):
            return has

        # A row for each page that has it, and a column for each field.
        cells = np.bincount(pages * len(Field) + fields, counts, len(has) * len(Field))
        pages = pages.take(run_starts(pages))
        table = cells.reshape(-1, len(Field)).take(pages, axis=0).astype(float)
        weight = _topicality(table) if weight is None else weight

        firsts = run_starts(passages)
        frequency = np.add.reduceat(counts * _IN_PASSAGE.take(fields), firsts)
        passages = passages.take(firsts)
        rarity = weight * _rarity(len(passages), self._count)
        frequency /= self._passage_norms.take(passages)
        np.add.at(self._passages, passages, rarity * _saturated(frequency, _K1))

        whole = (table * _IN_PAGE).sum(axis=1) / self._page_norms[pages]
        self._pages[pages] += (
            weight * _rarity(len(pages), len(has)) * _saturated(whole, _PAGE_K1)
            + _TITLE * rarity * _saturated(table[:, Field.TITLE], _K1)
            + _LINKS * rarity * _saturated(table[:, Field.LINKS], _K1)
        )
        has[pages] = True
        return has

    def finish(self) -> Scores:
        """Return the relevance of each page."""
        lengths, linked = self._snapshot.passages["length"], self._snapshot.passages["linked"]
        page_linked = self._by_page(np.add, lengths * linked) / self._page_lengths.clip(1)
        self._passages *= 1 - _LIST_LOSS * linked
        relevance: Scores = (self._best_passages() + self._pages) * (1 - _LIST_LOSS * page_linked)
        return relevance

    def _best_passages(self) -> Scores:
        total = np.zeros(len(self._pages))
        scored = np.flatnonzero(self._passages)
        scores, pages = self._passages.take(scored), self._snapshot.page_of.take(scored)
        starts = run_starts(pages)
        sizes = np.diff(starts, append=len(scores))
        for weight in _BEST_PASSAGES:
            best = np.maximum.reduceat(scores, starts)
            total[pages.take(starts)] += weight * best
            equals = np.flatnonzero(scores == best.repeat(sizes))
            scores[equals.take(run_starts(pages.take(equals)))] = 0
        return total

    def prefer(self, positions: Positions, *wanted: Field) -> None:
        """Have each page shown by a passage that has one of the positions in a wanted field."""
        passages, fields = self._snapshot.locate(positions >> SLOT_BITS)
        self._passages[passages[np.isin(fields, wanted)]] += self._passages.max(initial=0) + 1

    def best_passage(self, page: int) -> int:
        """Return the place of a page's best passage among its own."""
        [run] = np.flatnonzero(self._owners == page)
        start, *end = self._starts[run : run + 2]
        return int(self._passages[start : end[0] if end else None].argmax())

    def _by_page(self, reduce: np.ufunc, values: NDArray[np.floating]) -> Scores:
        found = np.zeros(len(self._snapshot.pages) + 1)  # Ignored passages set the last.
        found[self._owners] = reduce.reduceat(values, self._starts)
        return found[:-1]


def _topicality(table: Scores) -> float:
    """Weigh a term by how often authors name things with it.

    A question's casual words, such as "best" and "right now", are rare in a manual, and so
    would count for much. But they are never in its headings.
    """
    named = np.count_nonzero(table[:, [Field.NAME, Field.TITLE, Field.LINKS]].any(axis=1))
    share = (named + 2 * _USUALLY_NAMED) / (len(table) + 2)
    return float(np.cbrt(share / _USUALLY_NAMED))


def _rarity(having: int, count: int) -> float:
    return float(np.log(1 + (count - having + 0.5) / (having + 0.5)))


def _saturated(frequency: Scores, k1: float) -> Scores:
    return frequency * (k1 + 1) / (frequency + k1)


def _tally(positions: Positions, parts: tuple[Positions, ...]) -> tuple[Positions, Scores]:
    """Return the slots that hold any of the positions, in order, and how many each holds."""
    # The last bit marks a part, so that one sort merges them all.
    marked = (positions >> SLOT_BITS) << 1
    if others := [(part >> SLOT_BITS) << 1 | 1 for part in parts if len(part)]:
        marked = np.concatenate([marked, *others])
        marked.sort(kind="stable")
    starts = run_starts(marked)
    counts = np.diff(starts, append=len(marked)).astype(np.float32)
    marked = marked.take(starts)
    if others:
        np.multiply(counts, _PART, out=counts, where=(marked & 1).astype(bool))
    return marked >> 1, counts
