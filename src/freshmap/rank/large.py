"""PageRank for large sites, with SciPy. Memory grows with the pages and not with their links.

The edges are kept in a temporary file, at four bytes each, and each step reads them in blocks.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from freshmap.errors import StorageError
from freshmap.rank.small import DAMPING, TOLERANCE

_TEXT_AT_ONCE = 500_000  # Characters of ids.
_LEAST_BLOCK = 2**19  # Edges.


class Edges(NamedTuple):
    """Nodes are numbered from 0. The file holds the targets of each in turn."""

    degrees: NDArray[np.int32]
    file: IO[bytes]


@contextmanager
def spooled(
    nodes: Sequence[int], aliases: Iterable[tuple[int, int]], outlinks: Iterable[str]
) -> Iterator[Edges]:
    """Write the edges to a temporary file. `nodes` must be in ascending order."""
    try:
        with TemporaryFile() as file:
            yield Edges(_write(file, _Numbering(nodes, aliases), outlinks), file)
    except OSError as error:
        raise StorageError(f"No room to rank the pages: {error.strerror}. Set TMPDIR.") from None


class _Numbering:
    """Maps URL ids to node numbers by binary search: a table would grow with the whole index."""

    def __init__(self, nodes: Sequence[int], aliases: Iterable[tuple[int, int]]) -> None:
        self.count = len(nodes)
        self._ids, self._numbers = np.asarray(nodes), np.arange(self.count, dtype=np.int32)
        pairs = np.fromiter(chain.from_iterable(aliases), np.int64).reshape(-1, 2)
        alias, node = pairs[pairs[:, 0].argsort()].T
        places = self._ids.searchsorted(alias)
        self._numbers = np.insert(self._numbers, places, self.of(node))
        self._ids = np.insert(self._ids, places, alias)

    def of(self, ids: NDArray[np.int64]) -> NDArray[np.int32]:
        """Give -1 for an id that is no node."""
        distinct, back = np.unique(ids, return_inverse=True)  # In order, they are found faster.
        places = self._ids.searchsorted(distinct).clip(max=len(self._ids) - 1)
        return np.where(self._ids[places] == distinct, self._numbers[places], -1)[back]


def _write(file: IO[bytes], numbering: _Numbering, outlinks: Iterable[str]) -> NDArray[np.int32]:
    degrees, first = np.zeros(numbering.count, np.int32), 0
    for texts in _batches(outlinks):
        row = np.arange(len(texts)).repeat([text.count(",") + bool(text) for text in texts])
        target = numbering.of(np.fromstring(",".join(filter(None, texts)), np.int64, sep=","))
        is_edge = (target >= 0) & (target != first + row)
        # As truth values, repeated edges add up to one.
        rows = sparse.csr_array(
            (is_edge[is_edge], (row[is_edge], target[is_edge])), (len(texts), numbering.count)
        )
        file.write(rows.indices.astype(np.int32).tobytes())
        degrees[first : first + len(texts)] = np.diff(rows.indptr)
        first += len(texts)
    return degrees


def _batches(outlinks: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for text in outlinks:
        batch.append(text)
        if (size := size + len(text) + 1) >= _TEXT_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def pagerank(edges: Edges) -> NDArray[np.float64]:
    count, blocks = len(edges.degrees), _blocks(edges.degrees)
    ones = np.ones(max(starts[-1] for _, starts in blocks))
    ranks, change = np.full(count, 1 / count), 1.0
    while change > TOLERANCE:
        last, ranks = ranks, np.zeros(count)
        edges.file.seek(0)
        for sources, starts in blocks:
            targets = np.frombuffer(edges.file.read(4 * int(starts[-1])), np.int32)
            shares = last[sources] * DAMPING / edges.degrees[sources].clip(min=1)
            block = sparse.csc_array((ones[: len(targets)], targets, starts), (count, len(shares)))
            ranks += block @ shares
        ranks += (1 - ranks.sum()) / count
        last -= ranks
        change = np.abs(last, out=last).sum()
    return ranks


def _blocks(degrees: NDArray[np.int32]) -> list[tuple[slice, NDArray[np.int32]]]:
    """Split the nodes into ranges, each with the offsets at which its nodes' targets start."""
    starts = np.append(0, degrees.cumsum(dtype=np.int64))
    size = max(_LEAST_BLOCK, len(degrees) // 2)  # Each block's product costs a pass over the ranks.
    cuts = sorted({0, *starts.searchsorted(range(size, starts[-1], size)), len(degrees)})
    return [
        (slice(first, end), (starts[first : end + 1] - starts[first]).astype(np.int32))
        for first, end in pairwise(cuts)
    ]
