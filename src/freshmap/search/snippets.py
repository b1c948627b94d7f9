"""Choosing the part of a passage that best shows why it was found."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from freshmap.search.query import Role, Term
from freshmap.search.words import PART, WORD, normal, stem_keys, word_keys

Span = tuple[int, int]

_LENGTH = 200
_LEAD = 50  # Characters before the first match, at most.
_MOST_MATCHES = 2000


class _Match(NamedTuple):
    start: int
    end: int
    term: int


def snippet(text: str, terms: Sequence[Term], language: str) -> tuple[str, tuple[Span, ...]]:
    """Return an excerpt, and where the terms are in it. With no match, it is the opening."""
    matches = sorted(_matches(text, terms, language))
    best = max(range(len(matches)), key=lambda at: _score(text, matches[at : at + 20]), default=-1)
    start, end = _excerpt(text, matches[best].start if matches else 0)
    opening = "…" if start and text[start - 1] != "\n" else ""
    shift = len(opening) - start
    spans: list[Span] = []
    for match in matches:
        if start <= match.start < end and (not spans or match.start + shift >= spans[-1][1]):
            spans.append((match.start + shift, min(match.end, end) + shift))
    closing = "…" if end < len(text) else ""
    return opening + text[start:end].replace("\n", " ") + closing, tuple(spans)


def _matches(text: str, terms: Sequence[Term], language: str) -> Iterator[_Match]:
    found = list(WORD.finditer(text))
    places: defaultdict[str, set[int]] = defaultdict(set)
    for place, word in enumerate(found):
        for key in word_keys(normal(word[0]), language):
            places[key].add(place)
    for number, term in enumerate(terms):
        *first, last = (set(stem_keys(word, language)) for word in term.words)
        if term.is_prefix:
            last = {key for key in places if key.startswith(tuple(last))}
        elif term.role is Role.PLAIN and not first:
            last |= {PART + key for key in last}
        ends = set().union(*(places[key] for key in last))
        for back, keys in enumerate(reversed(first), 1):
            ends = {end for end in ends if any(end - back in places[key] for key in keys)}
        for end in sorted(ends)[:_MOST_MATCHES]:
            yield _Match(found[end - len(first)].start(), found[end].end(), number)


def _score(text: str, matches: Sequence[_Match]) -> tuple[int, int, bool]:
    """Score an excerpt: by terms shown, then adjacent ones, then prose over a menu."""
    start = matches[0].start
    shown = [match for match in matches if match.end <= start + _LENGTH - _LEAD]
    run = 1
    while run < len(shown) and shown[run].term == shown[run - 1].term + 1:
        if shown[run].start - shown[run - 1].end > 3:
            break
        run += 1
    is_prose = "\n" not in text[start : start + 40]
    return len({match.term for match in shown}), run, is_prose


def _excerpt(text: str, match: int) -> Span:
    """Return the span to show around a match, cut at a block's start or between words."""
    start = max(match - _LEAD, 0)
    if (block := text.rfind("\n", start, match)) >= 0:
        start = block + 1
    elif start:
        start = text.find(" ", start, match) + 1 or start
    end = start + _LENGTH
    if end >= len(text):
        return start, len(text)
    gap = max(text.rfind(space, end - 30, end + 1) for space in " \n")
    return start, gap if gap > 0 else end
