"""Finding the page of the new version that takes a lost page's place.

- A candidate is a page at a new address, or the text that a surviving page has gained. So a
  sibling that always resembled the lost page is never taken for its successor.
- Confidence is how far the best candidate stands out from its rivals: the next best, and the old
  pages that explain it as well as the lost one does.
- Where nothing is alike, there is no successor.
"""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from freshmap.audit.compare.likeness import Corpus, without
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.reading import Reader
from freshmap.audit.compare.versions import Version, stem

SURE = 0.75  # The confidence from which a redirect is written.

_WORTH_NAMING = 0.4
_LEAST_LIKENESS = 0.25
_SAME_ADDRESS = 0.9  # The confidence in `/a/` for `/a.html`, whatever they say.
_DOUBT_OF_A_NAMESAKE = 0.2  # What is left of the doubt, where no rival has the same heading.
_NEIGHBOURS = 3  # On each side of a lost page, in the order of addresses.
_FEWEST_WORDS = 10  # Shorter pages are the same by accident.


class Successor(NamedTuple):
    url: str
    confidence: float


class SuccessorFinder:
    """`before` maps the URL of each new page that continues an old one to that old page.

    `moved` translates an old URL to the new version's host and base path.
    """

    def __init__(
        self,
        old: Version,
        new: Version,
        moved: Callable[[str], str],
        before: Mapping[str, Answer],
        reader: Reader,
    ) -> None:
        self._old, self._new, self._moved, self._reader = old, new, moved, reader
        self._before = {stem(url): page for url, page in before.items()}
        served = (x for x in new.answers.values() if x.fingerprint or x.digest)
        served = (x for x in served if not x.leads_to and not x.is_not_found)
        self._served = sorted(served, key=lambda x: x.preference)

    def find(self, lost: Sequence[Answer]) -> dict[str, Successor]:
        """Return the successors, by the lost pages' URLs. Documents are read as a last step."""
        by_stem = {stem(x.url): x for x in reversed(self._served)}
        copies = defaultdict(list)
        for page in self._served:
            copies[page.fingerprint].append(page)
        found = {}
        for page in lost:
            same = copies[page.fingerprint] if page.fingerprint else []
            if twin := by_stem.get(stem(self._moved(page.url))):
                found[page.url] = Successor(
                    twin.url, 1.0 if page.is_copy_of(twin) else _SAME_ADDRESS
                )
            elif same and (page.digest is None or (page.words or 0) >= _FEWEST_WORDS):
                best = min(same, key=lambda x: (bool(self._new.why_not(x)), not self._is_new(x)))
                found[page.url] = Successor(best.url, 1.0)
        rest = [page for page in lost if page.url not in found and page.digest is not None]
        settled = {x.url: self._old.answers[url] for url, x in found.items()}
        self._before |= {stem(url): page for url, page in settled.items()}
        return found | self._by_likeness(rest) if rest else found

    def _is_new(self, page: Answer) -> bool:
        return stem(page.url) not in self._before

    def _candidates(self, lost: Sequence[Answer]) -> list[Answer]:
        """List the pages that are new, grew enough to hold a lost one, or took its heading."""
        least = max(min(page.words or 0 for page in lost) / 2, _FEWEST_WORDS)
        headings = {page.h1 or page.title for page in lost}
        found: dict[object, Answer] = {}
        for page in self._served:
            if page.digest is None or self._new.is_view(page):
                continue
            if before := self._before.get(stem(page.url)):
                heading = page.h1 or page.title
                is_renamed = heading != (before.h1 or before.title) and heading in headings
                if not is_renamed and (page.words or 0) - (before.words or 0) < least:
                    continue
            found.setdefault(page.fingerprint or page.url, page)
        return list(found.values())

    def _neighbours(self, lost: Sequence[Answer]) -> list[Answer]:
        """List the surviving old pages beside the lost ones, which show what is boilerplate."""
        kept = sorted({page.url for page in self._before.values() if page.digest is not None})
        places = (bisect(kept, page.url) for page in lost)
        near = {url for at in places for url in kept[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]}
        return [self._old.answers[url] for url in sorted(near)]

    def _by_likeness(self, lost: Sequence[Answer]) -> dict[str, Successor]:
        if not (candidates := self._candidates(lost)):
            return {}
        texts = [text.phrases for text in self._reader.texts(self._new, candidates)]
        grown = {n: x for n, y in enumerate(candidates) if (x := self._before.get(stem(y.url)))}
        for n, text in zip(grown, self._reader.texts(self._old, [*grown.values()]), strict=True):
            texts[n] = without(texts[n], text.phrases)
        olds = [*lost, *self._neighbours(lost)]
        texts += (text.phrases for text in self._reader.texts(self._old, olds))
        corpus, pages, found = Corpus(texts), [*candidates, *olds], {}
        for n, page in enumerate(lost, len(candidates)):
            successor = _best_match(corpus, pages, len(candidates), n)
            if successor and successor.confidence >= _WORTH_NAMING:
                found[page.url] = successor
        return found


def _best_match(
    corpus: Corpus, pages: Sequence[Answer], candidates: int, lost: int
) -> Successor | None:
    """The first `candidates` of the corpus's `pages` are new, and the others old."""
    scores = corpus.likeness(lost)
    best = int(scores[:candidates].argmax())
    if (score := min(float(scores[best]), 1.0)) < _LEAST_LIKENESS:
        return None
    # An old page is a rival only as far as it resembles both, so two pages may merge into one.
    rivals = np.minimum(scores, corpus.likeness(best))
    rivals[:candidates] = scores[:candidates]
    rivals[[best, lost]] = 0
    nearest = [int(n) for n in rivals.argsort()[::-1][:5]]
    nearest = [n for n in nearest if n < candidates or not pages[n].is_copy_of(pages[lost])]
    rival = float(rivals[nearest[0]]) if nearest else 0.0
    doubt = min((1 - score) / max(1 - rival, 1e-6), 1.0) ** 2 if rival < score else 1.0
    if _is_namesake(pages[lost], pages[best], [pages[n] for n in nearest if rivals[n] > score / 2]):
        doubt *= _DOUBT_OF_A_NAMESAKE
    return Successor(pages[best].url, min(round(1 - doubt, 2), 0.99))


def _is_namesake(page: Answer, other: Answer, rivals: Iterable[Answer]) -> bool:
    """Tell whether two pages share a title or an h1 that none of the rivals has."""
    shared = {page.title, page.h1} & {other.title, other.h1}
    return bool(shared - {None, "", *(name for x in rivals for name in (x.title, x.h1))})
