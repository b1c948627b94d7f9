"""How alike texts are. All of it is pure.

A text is the set of its pairs of words, as sorted hashes. Two texts' likeness is the cosine of
those sets, in which a pair weighs less the more texts have it.
"""

import re
from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Phrases = NDArray[np.uint64]

_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|\w+")  # Scripts with no spaces go by character.
_MOST_TEXTS = 500  # A pair that more texts have says nothing, and would make the search slow.


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def phrases_of(words: Sequence[str]) -> Phrases:
    hashes = np.fromiter(map(crc32, map(str.encode, words)), np.uint64, len(words))
    return np.unique(hashes[:-1] << np.uint64(32) | hashes[1:])


def without(text: Phrases, other: Phrases) -> Phrases:
    return np.setdiff1d(text, other, assume_unique=True)


def share_kept(text: Phrases, other: Phrases) -> float:
    """Return the share of a text that another has too."""
    return 1 - len(without(text, other)) / len(text) if len(text) else 1.0


class Corpus:
    """An inverted index of texts, which are known by their positions."""

    def __init__(self, texts: Sequence[Phrases]) -> None:
        self._texts = texts
        phrases = np.concatenate(texts)
        order = phrases.argsort(kind="stable")
        self._owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])[order]
        self._phrases, self._starts, self._counts = np.unique(
            phrases[order], return_index=True, return_counts=True
        )
        # What one text alone has is an edit, and must not outweigh what a true pair shares.
        self._weights = np.log1p(len(texts) / np.maximum(self._counts, 2)) ** 2
        self._weights[self._counts > _MOST_TEXTS] = 0
        squares = np.bincount(self._owners, np.repeat(self._weights, self._counts), len(texts))
        self._norms = np.sqrt(np.maximum(squares, 1e-9))

    def likeness(self, text: int) -> NDArray[np.float64]:
        """Return how alike one text is to each, from 0 to 1."""
        at = self._phrases.searchsorted(self._texts[text])
        at = at[self._weights[at] > 0]
        counts = self._counts[at]
        postings = np.repeat(self._starts[at] - counts.cumsum() + counts, counts)
        postings += np.arange(len(postings))
        weights = np.repeat(self._weights[at], counts)
        shared = np.bincount(self._owners[postings], weights, len(self._texts))
        return np.asarray(shared / (self._norms * self._norms[text]), np.float64)
