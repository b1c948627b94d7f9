"""A site as a tree of folders, with its links summed between the children of each.

A link is counted once: in the deepest folder that holds both of its ends.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from freshmap.web.queries.nodes import DEEPEST, Mapped, Node, folders_of, worst

MOST_NODES = 150  # Of one folder.
MOST_EDGES = 400
_LINKS_AT_ONCE = 200_000


class Tree:
    def __init__(self, pages: Iterable[Mapped]) -> None:
        self._nodes: list[Node] = []
        self._parents: list[int | None] = []
        self._dated: Counter[int] = Counter()  # How many pages each node's freshness is a mean of.
        self._folders = {"": self._add("folder", "", None)}
        self._leaves = {page.id: self._place(page) for page in pages}
        self._is_shown = self._fold_crowds()

    def nodes(self) -> Iterator[tuple[int | None, bool, Node]]:
        """Yield each node after its parent's id and whether its parent shows it."""
        for node, parent, is_shown in zip(self._nodes, self._parents, self._is_shown, strict=True):
            if is_shown or node.kind == "folder":
                yield parent, is_shown, node

    def edges(
        self, votes: Iterable[tuple[int, str]], aliases: dict[int, int]
    ) -> Iterator[tuple[int, int, int, int]]:
        """Yield the edges worth drawing: the folder, the source, the target and the count."""
        size, lineage, is_shown = len(self._nodes), self._lineage(), np.array(self._is_shown)
        pairs, sums = np.zeros(0, np.int64), np.zeros(0, np.int64)
        for sources, targets in self._links(votes, aliases):
            ours, theirs = lineage[sources], lineage[targets]
            fork = np.arange(len(ours)), (ours != theirs).argmax(axis=1)
            ends = ours[fork], theirs[fork]
            counts = (ends[0] != ends[1]) & is_shown[ends[0]] & is_shown[ends[1]]
            more = (ends[0].astype(np.int64) * size + ends[1])[counts]
            pairs, which = np.unique(np.append(pairs, more), return_inverse=True)
            sums = np.bincount(which, np.append(sums, np.ones(len(more)))).astype(np.int64)
        starts, finishes = np.divmod(pairs, size)
        folders = np.array([parent or 0 for parent in self._parents])[starts]
        rows = np.column_stack([folders, starts, finishes, sums])
        ranks = np.array([node.rank for node in self._nodes])
        return (tuple(row.tolist()) for row in _worth_drawing(rows, ranks))

    def _add(self, kind: Any, url: str, parent: int | None) -> Node:
        name = url if parent is None else url.removeprefix(self._nodes[parent].url)
        self._nodes.append(Node(len(self._nodes), kind, name, url, None, 0, 0.0, None, 0, {}))
        self._parents.append(parent)
        return self._nodes[-1]

    def _place(self, page: Mapped) -> int:
        above = [self._folders[""]]
        for url in folders_of(page.url):
            if url not in self._folders:
                self._folders[url] = self._add("folder", url, above[-1].id)
            above.append(self._folders[url])
        leaf = self._add("page", page.url, above[-1].id)
        leaf.name, leaf.title, leaf.states = leaf.name or "./", page.title, {page.state: 1}
        leaf.pages, leaf.rank, leaf.freshness = 1, page.rank, page.freshness
        leaf.broken_links = page.broken_links
        self._dated[leaf.id] = int(page.freshness is not None)
        for folder in above:
            self._absorb(folder, leaf)
        return leaf.id

    def _absorb(self, whole: Node, part: Node) -> None:
        whole.pages += part.pages
        whole.rank += part.rank
        whole.broken_links += part.broken_links
        for state, count in part.states.items():
            whole.states[state] = whole.states.get(state, 0) + count
        if part.freshness is not None:
            self._dated[whole.id] += self._dated[part.id]
            mean, share = whole.freshness or 0, self._dated[part.id] / self._dated[whole.id]
            whole.freshness = mean + (part.freshness - mean) * share

    def _fold_crowds(self) -> list[bool]:
        """Gather the least of a crowded folder in one node. Tell of each node if it is shown."""
        families, folded = defaultdict(list), set()
        for node, parent in zip(self._nodes, self._parents, strict=True):
            families[parent].append(node)
        for parent, family in families.items():
            if parent is not None and len(family) > MOST_NODES:
                rest, least = self._add("rest", self._nodes[parent].url, parent), _least(family)
                rest.name = f"{len(least):,} more"
                for node in least:
                    self._absorb(rest, node)
                    folded.add(node.id)
        return [node.id not in folded for node in self._nodes]

    def _lineage(self) -> Any:
        """A row for each node: the ids from the root down to its own, which fills the rest."""
        rows = np.zeros((len(self._nodes), DEEPEST + 2), np.int32)
        depths = [0] * len(self._nodes)
        for node, parent in enumerate(self._parents):
            if parent is not None:
                depths[node] = depths[parent] + 1
                rows[node] = rows[parent]
                rows[node, depths[node] :] = node
        return rows

    def _links(
        self, votes: Iterable[tuple[int, str]], aliases: dict[int, int]
    ) -> Iterator[tuple[list[int], list[int]]]:
        """Yield batches of the leaves that links come from, and of those that they lead to."""
        sources: list[int] = []
        targets: list[int] = []
        by_text = {str(url_id): leaf for url_id, leaf in self._leaves.items()}
        for url_id, voters in _merged(votes, aliases):
            if target := self._leaves.get(url_id):
                sources += filter(None, map(by_text.get, voters))
                targets += [target] * (len(sources) - len(targets))
            if len(sources) >= _LINKS_AT_ONCE:
                yield sources, targets
                sources, targets = [], []
        if sources:
            yield sources, targets


def _least(family: list[Node]) -> list[Node]:
    """Choose the nodes to fold away, by rank. Those with the most errors stay."""
    ranked = sorted(family, key=lambda node: (-node.rank, -node.pages, node.name))
    spared = worst(ranked)
    ranked.sort(key=lambda node: node.id not in spared)
    return ranked[MOST_NODES - 1 :]


def _worth_drawing(edges: Any, ranks: Any) -> Any:
    """Keep each folder's heaviest edges, and each node's edge to its highest-ranked neighbour.

    Between pages nearly all edges weigh the same, so the rank of their ends decides.
    """
    rank = ranks[edges[:, 1]] + ranks[edges[:, 2]]
    order = np.lexsort((-rank, -edges[:, 3], edges[:, 0]))
    edges, by_rank = edges[order], np.argsort(-rank[order], kind="stable")
    is_kept = np.arange(len(edges)) - np.searchsorted(edges[:, 0], edges[:, 0]) < MOST_EDGES
    _, first_ends = np.unique(edges[by_rank, 1:3], return_index=True)
    is_kept[by_rank[first_ends // 2]] = True
    return edges[is_kept]


def _merged(
    votes: Iterable[tuple[int, str]], aliases: dict[int, int]
) -> Iterator[tuple[int, set[str]]]:
    """Count a link once, even if it reaches its target both directly and through a redirect."""
    pooled: dict[int, set[str]] = {page: set() for page in aliases.values()}
    for url_id, voters in votes:
        if (page := aliases.get(url_id, url_id)) in pooled:
            pooled[page].update(voters.split(","))
        else:
            yield page, set(voters.split(","))
    yield from pooled.items()
