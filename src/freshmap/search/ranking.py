"""Ranking the pages for a query, and choosing the passage of each that answers best.

The evidence is each term, each identifier as it is written, neighbouring terms side by side or
near each other, and the whole query as a phrase and as a name. Unless the query is a question, the
pages that have every term come first. First among those are the ones that spell its identifiers as
it does, and before them the ones that define one.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from freshmap.search.matching import NOWHERE, Matcher, near
from freshmap.search.query import Query, Role, Term
from freshmap.search.scoring import Mask, Scorer
from freshmap.search.standing import standing, support
from freshmap.search.store.shards import Field, Positions, Snapshot, united
from freshmap.search.words import name_key

# Beside 1 for a usual term.
_PAIR, _NEAR, _WRITTEN, _PHRASE, _NAME, _HINT = 0.35, 0.2, 0.5, 0.5, 2.0, 0.3
_NEAR_WORDS = 4
_MOST_TERMS, _MOST_POSITIONS = 16, 400_000  # Past these, a question's commonest are passed over.
_MOST_FUNCTION_POSITIONS = 500_000  # The same for its function words, which count only in pairs.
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
        self._topics = query.topics
        if query.is_question:
            self._topics = self._affordable(query.topics, _MOST_POSITIONS, least=2)
        self._named = snapshot.positions([name_key(query.words)])
        self._definitions: list[Positions] = []
        self._add_terms()
        self._add_pairs()
        self._add_combinations()
        self._matches = self._matching()
        self._scores = self._scorer.finish() * standing(snapshot, now)
        self._defining = self._matcher.pages(united(NOWHERE, *self._definitions))
        self._scorer.prefer(self._named, Field.TITLE)
        for positions in self._definitions:
            self._scorer.prefer(positions, Field.TITLE, Field.NAME)

    def _affordable(self, terms: list[Term], most_positions: int, *, least: int = 0) -> list[Term]:
        """Return the terms, less those that say least and cost most on a large site."""
        costs = {term: self._matcher.cost(term) for term in terms}
        rarest_first = sorted(filter(costs.get, costs), key=costs.__getitem__)
        totals = zip(rarest_first, accumulate(costs[term] for term in rarest_first), strict=True)
        dear = {term for term, total in list(totals)[least:] if total > most_positions}
        dear.update(rarest_first[_MOST_TERMS:])
        return [term for term in terms if term.role is Role.EXACT or term not in dear]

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

    def _add_pairs(self) -> None:
        """Score neighbouring terms that stand as they were typed, function words included.

        Those say nothing alone, but they tell a word's sense: `to list` is not `a list`.
        """
        terms = [term for term in self._query.terms if term.role is not Role.HINT]
        topics, matcher = set(self._topics), self._matcher
        pairs = [pair for pair in dict.fromkeys(pairwise(terms)) if topics.intersection(pair)]
        function_words = [term for pair in pairs for term in pair if term.role is Role.FUNCTION]
        usable = topics.union(self._affordable(function_words, _MOST_FUNCTION_POSITIONS))
        for first, second in filter(usable.issuperset, pairs):
            gap = len(first.words)
            self._scorer.add(_PAIR, near(matcher.term(first), matcher.term(second), gap, gap))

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
        scores *= support(self._snapshot, pages, scores)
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
