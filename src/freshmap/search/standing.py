"""What links and age say of a page.

These multiply its relevance, and gently: they order the pages that the words leave close.
"""

import numpy as np

from freshmap.index.views import HALF_FRESH_SECONDS
from freshmap.search.scoring import Scores
from freshmap.search.store.shards import Numbers, Snapshot

_RANK_GAIN = 0.3  # At most. A page of its site's mean PageRank gains a third of this.
_FRESHNESS_GAIN = 0.1
_SUPPORT_GAIN = 0.3  # For a whole vote, to a page of about the mean PageRank.
_VOTERS = 20
_MOST_LINKS = 500  # A page with more singles none out, and is slow to read.


def standing(snapshot: Snapshot, now: float) -> Scores:
    """Return the factor for each page's PageRank and freshness."""
    rank, age = _rank(snapshot), (now - snapshot.pages["fresh_at"]).clip(0)
    freshness = np.nan_to_num(1 / (1 + age / HALF_FRESH_SECONDS))
    factors: Scores = (1 + _RANK_GAIN * rank / (rank + 2)) * (1 + _FRESHNESS_GAIN * freshness)
    return factors


def support(snapshot: Snapshot, pages: Numbers, scores: Scores) -> Scores:
    """Return the factor for the links to each of the pages from the best of them.

    The pages that mention a subject link to the one that explains it.
    """
    votes, shares = np.zeros(len(snapshot.pages)), (scores / scores.max()).round(9)
    for voter in np.argsort(-shares, kind="stable")[:_VOTERS]:
        targets = snapshot.linked_from(pages[voter], _MOST_LINKS)
        votes[targets] += shares[voter] ** 4 / np.sqrt(len(targets) + 1)
    # A page that the whole site links to has votes whatever the query.
    factors: Scores = 1 + _SUPPORT_GAIN * np.sqrt(votes / (_rank(snapshot) + 0.3))[pages]
    return factors


def _rank(snapshot: Snapshot) -> Scores:
    """Return each page's PageRank, where the mean of its site is 1."""
    sites = snapshot.pages["site"]
    rank: Scores = np.nan_to_num(snapshot.pages["rank"]) * np.bincount(sites)[sites]
    return rank
