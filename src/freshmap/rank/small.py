"""PageRank in plain Python, which is also its definition."""

from collections import Counter
from collections.abc import Iterable, Sequence
from operator import mul, sub

DAMPING = 0.85
TOLERANCE = 5e-8  # On one step's change (L1). The error left is under six times this.


def pagerank(
    nodes: Sequence[int], aliases: Iterable[tuple[int, int]], votes: Iterable[tuple[int, str]]
) -> list[float]:
    place = {node: number for number, node in enumerate(nodes)}
    place |= {alias: place[node] for alias, node in aliases if node in place}
    voters: list[set[int]] = [set() for _ in nodes]
    for target, sources in votes:
        if target in place:
            known = (place[source] for source in map(int, sources.split(",")) if source in place)
            voters[place[target]].update(voter for voter in known if voter != place[target])
    degree = Counter(voter for group in voters for voter in group)
    weights = [DAMPING / degree[node] if degree[node] else 0.0 for node in range(len(nodes))]
    ranks, change = [1 / len(nodes) for _ in nodes], 1.0
    while nodes and change > TOLERANCE:
        share = list(map(mul, ranks, weights)).__getitem__
        passed = [sum(map(share, group)) for group in voters]
        # What was not passed on, the damped part and the rank of dead ends, is spread evenly.
        rest = (1 - sum(passed)) / len(nodes)
        last, ranks = ranks, [rank + rest for rank in passed]
        change = sum(map(abs, map(sub, ranks, last)))
    return ranks
