"""The PageRank of `small`, on a sparse matrix: twelve bytes for each edge."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from freshmap.rank.small import DAMPING, TOLERANCE

_TARGETS_AT_ONCE = 5000


def load(
    nodes: Sequence[int], aliases: Sequence[tuple[int, int]], votes: Iterator[tuple[int, str]]
) -> Any:
    """Return the adjacency matrix, with a row for each target and a column for each source."""
    pairs = np.array(aliases, dtype=np.int64).reshape(-1, 2)
    # The last place stays -1, and stands for every id past it.
    place = np.full(max(max(nodes), pairs.max(initial=0)) + 2, -1, dtype=np.int32)
    place[nodes] = np.arange(len(nodes))
    place[pairs[:, 0]] = place[pairs[:, 1]]
    rows, columns = [], []
    while chunk := list(islice(votes, _TARGETS_AT_ONCE)):
        targets, texts = zip(*chunk, strict=True)
        row = place.take(targets, mode="clip").repeat([text.count(",") + 1 for text in texts])
        column = place.take(np.fromstring(",".join(texts), np.int64, sep=","), mode="clip")
        is_edge = (row >= 0) & (column >= 0) & (row != column)
        rows.append(row[is_edge])
        columns.append(column[is_edge])
    ends = _joined(rows), _joined(columns)
    # As truth values, repeated edges add up to one.
    return sparse.csr_array((np.ones(len(ends[0]), dtype=bool), ends), shape=(len(nodes),) * 2)


def _joined(parts: list[NDArray[np.int32]]) -> NDArray[np.int32]:
    whole = np.concatenate(parts)
    parts.clear()
    return whole


def pagerank(adjacency: Any) -> NDArray[np.float64]:
    count = adjacency.shape[0]
    degree = np.bincount(adjacency.indices, minlength=count)
    weights = (DAMPING / np.maximum(degree, 1))[adjacency.indices]
    passing = sparse.csr_array((weights, adjacency.indices, adjacency.indptr), shape=(count, count))
    ranks, change = np.full(count, 1 / count), 1.0
    while change > TOLERANCE:
        last, ranks = ranks, passing @ ranks
        ranks += (1 - ranks.sum()) / count
        change = np.abs(ranks - last).sum()
    return ranks
