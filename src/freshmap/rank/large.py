"""PageRank for large sites, with numpy. Memory grows with the pages and not with their links.

The edges are kept in a temporary file, at four bytes each, and each step reads them in blocks.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from freshmap.errors import StorageError
from freshmap.rank.small import DAMPING, TOLERANCE

_TEXT_AT_ONCE = 500_000  # Characters of ids.
_BLOCK = 2**16  # Edges.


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
        sizes = [text.count(",") + bool(text) for text in texts]
        row = np.arange(len(texts), dtype=np.int64).repeat(sizes)  # Windows may default to 32 bits.
        target = numbering.of(np.fromstring(",".join(filter(None, texts)), np.int64, sep=","))
        is_edge = (target >= 0) & (target != first + row)
        pairs = np.sort(row[is_edge] * numbering.count + target[is_edge])
        sources, targets = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], numbering.count)
        file.write(targets.astype(np.int32).tobytes())
        degrees[first : first + len(texts)] = np.bincount(sources, minlength=len(texts))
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
    ranks, change = np.full(count, 1 / count), 1.0
    while change > TOLERANCE:
        last, ranks = ranks, np.zeros(count)
        edges.file.seek(0)
        for sources in blocks:
            degrees = edges.degrees[sources]
            shares = (last[sources] * DAMPING / degrees.clip(min=1)).repeat(degrees)
            np.add.at(ranks, np.frombuffer(edges.file.read(4 * len(shares)), np.int32), shares)
        ranks += (1 - ranks.sum()) / count
        last -= ranks
        change = np.abs(last, out=last).sum()
    return ranks


def _blocks(degrees: NDArray[np.int32]) -> list[slice]:
    """Split the nodes into ranges that have about as many edges each."""
    ends = degrees.cumsum(dtype=np.int64)
    cuts = sorted({0, *ends.searchsorted(range(_BLOCK, ends[-1], _BLOCK)), len(degrees)})
    return [slice(first, end) for first, end in pairwise(cuts)]
