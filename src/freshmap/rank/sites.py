"""Computing and storing PageRank, for each site separately.

Nodes are `ok` HTML pages. Edges are distinct `a` and `area` links between them, with redirects
and duplicates collapsed, and without self-links and `nofollow`.
"""

from array import array
from collections.abc import Iterator, Sequence
from itertools import chain

from freshmap.index import counters
from freshmap.index.engine.database import Database
from freshmap.rank import queries, small

_MOST_EDGES_IN_PYTHON = 30_000  # Below this, ranking takes less time than importing numpy.


def rank_all(db: Database) -> None:
    """Rank every site from one snapshot, so a crawl may be running. Only storing takes a lock."""
    for site in queries.sites(db, only_unranked=False):
        queries.store_ranks(db, site, _ranks(db, site))


def refresh(db: Database) -> None:
    """Rank the sites whose graphs changed. The caller holds the crawl's lock."""
    for site in queries.sites(db, only_unranked=True):
        if queries.is_unranked(db, site):
            queries.store_ranks(db, site, _ranks(db, site))
            queries.mark_ranked(db, site)


def help_refresh(db: Database) -> bool:
    """Rank a site that `refresh` would come to late, if there are several. Tell if there were."""
    passes, waiting = counters.read(db, counters.SWEEPS), queries.sites(db, only_unranked=True)
    if len(waiting) < 2:
        return False
    import random

    site = random.choice(waiting[len(waiting) // 2 :])  # So that helpers seldom meet.
    ranks = _ranks(db, site)
    with db.transaction():
        if counters.read(db, counters.SWEEPS) == passes:  # Or they are of an older graph.
            queries.store_ranks(db, site, ranks)
            queries.mark_ranked(db, site)
    return True


def _ranks(db: Database, site: int) -> Iterator[tuple[int, float, float]]:
    with db.transaction(writes=False):
        nodes = array("q", queries.nodes(db, site))
        whole, content = (_solve(db, site, nodes, content=x) for x in (False, True))
    return zip(nodes, whole, content, strict=True)


def _solve(db: Database, site: int, nodes: Sequence[int], *, content: bool) -> Sequence[float]:
    outlinks, aliases = queries.outlinks(db, site, content=content), queries.aliases(db, site)
    read, size = [], len(nodes)
    for targets in outlinks:
        read.append(targets)
        size += targets.count(",") + 1
        if size > _MOST_EDGES_IN_PYTHON:
            from freshmap.rank import large

            with large.spooled(nodes, aliases, chain(read, outlinks)) as edges:
                return array("d", large.pagerank(edges).tobytes())
    return small.pagerank(nodes, aliases, read)
