"""Ranking the pages for a query, and choosing the passage of each that answers best.

The evidence is each term, each identifier as it is written, neighbouring terms near each other,
and the whole query as a phrase and as a name. Unless the query is a question, the pages that have
every term come first. First among those are the ones that spell its identifiers as it does, and
before them the ones that define one.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from freshmap.index.views import HALF_FRESH_SECONDS
from freshmap.search.matching import NOWHERE, Matcher, near
from freshmap.search.query import Query, Role, Term
from freshmap.search.scoring import Mask, Scorer, Scores
from freshmap.search.store.shards import Field, Positions, Snapshot, united
from freshmap.search.words import name_key

_NEAR, _WRITTEN, _PHRASE, _NAME, _HINT = 0.4, 0.5, 0.5, 2.0, 0.3  # Beside 1 for a usual term.
_NEAR_WORDS = 4
_MOST_TERMS, _MOST_POSITIONS = 16, 400_000  # Past these, a question's commonest are passed over.
# These multiply relevance, and gently: they order the pages that the words leave close.
_RANK_GAIN = 0.3  # At most. A page of its site's mean PageRank gains a third of this.
_FRESHNESS_GAIN = 0.1
_MOST_PARTIAL = 100  # Pages that lack some of the words are listed only among so many of the best.


class Ranked(NamedTuple):
    page: int  # Its id.
    passage: int  # The place of the best one in its page.
    score: float


class Ranking:
    def __init__(self, snapshot: Snapshot, query: Query, now: float) -> None:
        self._snapshot, self._query, self._matcher = snapshot, query, Matcher(snapshot)
        self._scorer = Scorer(snapshot)
        count = len(snapshot.pages)
        # Which pages have any term, every term, and every identifier as it is written.
        self._any, self._every, self._written = np.zeros(count, bool), *np.ones((2, count), bool)
        self._topics = self._affordable() if query.is_question else query.topics
        self._named = snapshot.positions([name_key(query.words)])
        self._definitions: list[Positions] = []
        self._add_terms()
        self._add_combinations()
        self._matches = self._matching()
        self._scores = self._scorer.finish() * _standing(snapshot, now)
        self._defining = self._matcher.pages(united(NOWHERE, *self._definitions))
        self._scorer.prefer(self._named, Field.TITLE)
        for positions in self._definitions:
            self._scorer.prefer(positions, Field.TITLE, Field.NAME)

    def _affordable(self) -> list[Term]:
        """Return the query's terms, less those that say least and cost most on a large site."""
        costs = {term: self._matcher.cost(term) for term in self._query.topics}
        rarest_first = sorted(filter(costs.get, costs), key=costs.__getitem__)
        totals = zip(rarest_first, accumulate(costs[term] for term in rarest_first), strict=True)
        dear = {term for term, total in list(totals)[2:] if total > _MOST_POSITIONS}
        dear.update(rarest_first[_MOST_TERMS:])
        return [x for x in self._query.topics if x.role is Role.EXACT or x not in dear]

    def _add_terms(self) -> None:
        joined = self._joined()
        for term in dict.fromkeys(self._topics):
            positions = self._matcher.term(term)
            if term.role is Role.HINT:
                self._scorer.add(_HINT, positions)
                continue
            is_word = term.role is Role.PLAIN and len(term.words) == 1 and not term.identifier
            parts = [self._matcher.inside(term.words[0]), *joined.get(term, ())] if is_word else []
            has = self._scorer.add_term(positions, *parts)
            if is_word:
                self._add_halves(term.words[0], may_find=not has.any())
            if term.identifier:
                has |= self._add_identifier(term.identifier)
            if term.role is Role.PLAIN:
                self._any |= has
                self._every &= has

    def _add_identifier(self, identifier: str) -> Mask:
        """Score an identifier as it is written. Tell which pages define it: they may not say it."""
        ending, whole = self._matcher.definitions(identifier)
        self._definitions += [ending, whole]
        defining = self._scorer.add(_NAME, ending)
        writing = self._scorer.add(_WRITTEN, self._snapshot.positions([identifier]))
        self._written &= writing | defining
        return defining

    def _add_halves(self, word: str, *, may_find: bool) -> None:
        """Score the words that a compound is made of. A page that has both may be found by them."""
        matcher = self._matcher
        if halves := matcher.halves(word):
            first, last = (
                self._scorer.add(_HINT, matcher.word(x), matcher.inside(x)) for x in halves
            )
            self._any |= first & last & may_find

    def _joined(self) -> dict[Term, list[Positions]]:
        """Find neighbouring words written as one: `time zone` may well mean `timezone`."""
        found: dict[Term, list[Positions]] = {}
        for pair in pairwise(self._query.terms):
            if all(len(term.words) == 1 for term in pair) and pair[0].role is Role.PLAIN:
                positions = self._matcher.word(pair[0].words[0] + pair[1].words[0])
                for term in pair:
                    found.setdefault(term, []).append(positions)
        return found

    def _add_combinations(self) -> None:
        query, matcher = self._query, self._matcher
        topics = [term for term in self._topics if term.role is not Role.HINT]
        for first, second in dict.fromkeys(pairwise(topics)):
            if first != second:
                before, after = _NEAR_WORDS + len(second.words), _NEAR_WORDS + len(first.words)
                close = near(matcher.term(first), matcher.term(second), 1 - before, after - 1)
                self._scorer.add(_NEAR, close)
        whole = Term(query.words)
        if 1 < len(query.terms) <= _NEAR_WORDS and matcher.cost(whole) < _MOST_POSITIONS:
            self._scorer.add(_PHRASE, matcher.term(whole))
        self._scorer.add(_NAME, self._named)

    def _matching(self) -> Mask:
        def having(terms: list[Term]) -> Mask:
            found = np.concatenate([NOWHERE, *map(self._matcher.term, terms)])
            return self._matcher.pages(found)

        required = list(map(having, self._query.required))
        wanted: Mask = np.logical_and.reduce(required) if required else self._any
        return wanted & ~having(self._query.unwanted)

    def count(self, among: Mask) -> int:
        """Count the pages that have all that the query asks for."""
        return int(np.count_nonzero(self._matches & self._every & among))

    def best_first(self, among: Mask) -> Iterator[Ranked]:
        """List the matching pages. The best scores 1."""
        pages = np.flatnonzero(self._matches & among)
        if not len(pages):
            return
        scores, every = self._scores[pages] + 1e-9, self._every[pages]
        if not self._query.is_question:
            written = every & self._written[pages]
            for is_ahead in (written & self._defining[pages], written, every):
                scores[is_ahead] += scores[~is_ahead].max(initial=0)
        # Rounded, so that the order of additions cannot part equals, which go by URL.
        scores = (scores / scores.max()).round(9)
        order = np.argsort(-scores, kind="stable")
        for place in order[every[order] | (np.arange(len(order)) < _MOST_PARTIAL)]:
            page = pages[place]
            number = int(self._snapshot.pages["id"][page])
            yield Ranked(number, self._scorer.best_passage(page), float(scores[place]))


def _standing(snapshot: Snapshot, now: float) -> Scores:
    """Return what each page's PageRank and freshness multiply its relevance by."""
    pages = snapshot.pages
    rank = np.nan_to_num(pages["rank"]) * np.bincount(pages["site"])[pages["site"]]
    freshness = np.nan_to_num(1 / (1 + (now - pages["fresh_at"]).clip(0) / HALF_FRESH_SECONDS))
    standing: Scores = (1 + _RANK_GAIN * rank / (rank + 2)) * (1 + _FRESHNESS_GAIN * freshness)
    return standing
