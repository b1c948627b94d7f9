"""Boosted trees that give the chance that a passage is main content.

The trees are data, in `scorer.json`, which `scripts/train_scorer.py` writes and credits.
"""

import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROWS_AT_ONCE = 200  # So few keep the work in the processor's cache.


class Scorer:
    """A tree is a number, or a list: a column, a limit, the tree up to it, and the tree above."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self._tree_count, self._depth = len(trees), 0
        # All nodes in one table, roots first. A node's children are adjacent; a leaf is its own.
        nodes, table = [(tree, 0) for tree in trees], []
        for place, (node, depth) in enumerate(nodes):
            if isinstance(node, list):
                table.append((node[0], node[1], len(nodes)))
                nodes += [(node[2], depth + 1), (node[3], depth + 1)]
            else:
                table.append((0, np.iinfo(np.int16).max, place))
                self._depth = depth
        self._columns, self._limits, self._children = np.array(table).T.copy()
        self._values = np.array([0 if isinstance(node, list) else node for node, _ in nodes])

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


@cache
def shipped_scorer() -> Scorer:
    return Scorer(json.loads(files(__package__).joinpath("scorer.json").read_bytes())["trees"])
