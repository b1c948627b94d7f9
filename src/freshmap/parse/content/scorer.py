"""Boosted trees that give the chance that a passage is main content.

The trees are data, in `scorer.json`, which `scripts/train_scorer.py` writes and credits.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BETA = 1.5  # How many times more recall counts than precision, as in the F-score.
_SURE = 0.9  # The chance that stands for a sure passage.
_ROWS_AT_ONCE = 200  # So few keep the work in the processor's cache.


class Scorer:
    """A tree is a number, or a list: a column, a limit, the tree up to it, and the tree above."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self._tree_count, self._depth = len(trees), 0
        # All nodes in one table, roots first. A node's children are adjacent; a leaf is its own.
        nodes, level = list(trees), trees
        while level := [child for node in level if type(node) is list for child in node[2:]]:
            nodes += level
            self._depth += 1
        is_fork = np.array([type(node) is list for node in nodes])
        forks = list(compress(nodes, is_fork.tolist()))
        self._columns = np.zeros(len(nodes), int)
        self._columns[is_fork] = [fork[0] for fork in forks]
        self._limits = np.full(len(nodes), np.iinfo(np.int16).max)
        self._limits[is_fork] = [fork[1] for fork in forks]
        self._children = np.arange(len(nodes))
        self._children[is_fork] = np.arange(len(trees), len(nodes), 2)
        self._values = np.array([0 if type(node) is list else node for node in nodes])

    def chances(self, measures: NDArray[np.int16]) -> NDArray[np.float64]:
        """Return a chance for each row of measures."""
        sums = np.empty(len(measures))
        for start in range(0, len(measures), _ROWS_AT_ONCE):
            matrix = np.ascontiguousarray(measures[start : start + _ROWS_AT_ONCE])
            rows = np.arange(len(matrix))[:, None] * matrix.shape[1]
            at = np.arange(self._tree_count)[None, :]
            for _ in range(self._depth):
                is_above = matrix.take(rows + self._columns.take(at)) > self._limits.take(at)
                at = self._children.take(at) + is_above
            sums[start : start + _ROWS_AT_ONCE] = self._values.take(at).sum(axis=1)
        return np.asarray(1 / (1 + np.exp(-sums)))


def best_cut(chances: NDArray[np.float64], sizes: Sequence[int], sure_size: int) -> float:
    """Return the chance above which to keep passages, for the best expected F-score.

    It is low on a page where nothing stands out, and high beside a clear article.
    """
    order = np.argsort(-chances)
    kept = np.cumsum([sure_size, *np.take(sizes, order)])
    right = np.cumsum([_SURE * sure_size, *(chances * sizes)[order]])
    return float((right / (kept + _BETA**2 * right[-1])).max())


@cache
def shipped_scorer() -> Scorer:
    return Scorer(json.loads(files(__package__).joinpath("scorer.json").read_bytes())["trees"])
