"""What the scorer knows about a passage: measures of it, its place, and the boxes around it.

None depends on the page's language. After any change here, train the scorer again: see
`scripts/train_scorer.py`.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from freshmap.parse.content.hints import word_set
from freshmap.parse.content.outline import Page, Part
from freshmap.parse.content.passages import PROSE, Box
from freshmap.parse.text import HEADING_LEVELS, title_of

Numbers = NDArray[Any]

# Words of tags, classes and ids, by what they suggest.
_NAME_GROUPS = (
    word_set("<article> article entry post prose markdown story"),
    word_set("description rte rich richtext wysiwyg editor features specs details"),
    word_set("<footer> footer legal disclaimer disclosure copyright footnotes"),
    word_set("<header> header nav menu navigation navbar toolbar breadcrumb breadcrumbs"),
    word_set("<form> <button> <label> form button btn actions search filter sort dropdown"),
    word_set("<dialog> modal popup dialog drawer overlay tooltip popover hidden sr cookie consent"),
    word_set("author byline meta date time user signature avatar profile tags share caption"),
    word_set("carousel slider slide swiper slick testimonial testimonials"),
    word_set("card cards tile teaser excerpt"),
    word_set("faq faqs accordion <details> question answer"),
    word_set("product products price"),
    word_set("message topic thread reply postbody cooked"),
)
_GROUPED_NAMES = frozenset[str]().union(*_NAME_GROUPS)
_TAGS = ("p", "li", "div", "button")
_SENTENCE_ENDS = tuple('.!?。！？:”"')
_PRICE = re.compile(r"[$£€¥₹]")
_PAGE_TYPES = tuple(
    re.compile(rf'[/"](?:{names})"')
    for names in ("Product", "Article|BlogPosting|NewsArticle", "DiscussionForumPosting|QAPage")
)
_NEAR = 6  # Passages.
_TITLE_WORDS = 4  # So many make a passage wholly about the title.


class _Places(NamedTuple):
    """Where each box lies. Other boxes are given by their number."""

    group: Numbers  # The nearest box around it that holds more text.
    half: Numbers  # The largest around it with under half of the page's text,
    sixth: Numbers  # or under a sixth.
    branch: Numbers  # The largest that holds neither the title nor the core.
    with_core: Numbers  # The nearest that holds the core,
    with_title: Numbers  # or the title.
    level: Numbers  # How many groups lie around it.


def measure(page: Page, sure: Collection[Box], boxes: Sequence[Box]) -> NDArray[np.int16]:
    """Return a row of measures for each of these passages."""
    measures = _Measures(page, sure, np.array([box.start for box in boxes]))
    rows = [*measures.own(), *measures.position(), *measures.around()]
    return np.vstack(rows, dtype=np.int16, casting="unsafe").T


class _Measures:
    """Each method yields measures, as arrays with an item for each of the passages `at`."""

    def __init__(self, page: Page, sure: Collection[Box], at: Numbers) -> None:
        self._page, self._at = page, at
        self._starts, self._counts, self._sizes, self._images, own_sizes, parents = _columns(
            (x.start, x.passages, x.size, x.images, x.own_size, (x.parent or x).number)
            for x in page.boxes
        )
        self._places = _places(page, parents, self._sizes)
        self._boxes = np.flatnonzero(own_sizes)
        self._kinds, self._name_groups = _kinds(page)
        self._size = size = own_sizes[self._boxes]
        facts = _columns(_facts(page, sure))
        self._levels, self._copies, self._prices, linked = facts[:4]
        self._prose, self._content = size * (size - linked >= PROSE), size * facts[4]
        # What is summed over a run of passages. All but the first two are parts of its size.
        parts = [self._prose, linked, size * facts[4:-1], size * facts[-1] / _TITLE_WORDS]
        self._amounts = np.vstack([np.ones_like(size), size, *parts])

    def own(self) -> Iterator[Numbers]:
        page, at, body = self._page, self._at, self._page.body
        yield _scale(self._size[at])
        yield _share(self._amounts[3:, at], self._size[at])
        yield self._levels[at]
        yield _scale(self._copies[at])
        yield np.array([page.passages[place].tag for place in at]) == np.array(_TAGS)[:, None]
        yield self._name_groups[self._boxes[at]] >> np.arange(len(_NAME_GROUPS))[:, None] & 1
        data = " ".join(x.text for x in page.document.select("script[type$='ld+json']"))
        data += "".join(f'{x.attr("itemtype")}"' for x in page.document.select("[itemtype]"))
        of_page = [
            page.is_marked,
            *(kind.search(data) is not None for kind in _PAGE_TYPES),
            *_scale(np.array([body.content, self._prices.sum()])) // 3,
            *_share(np.array([body.content, page.core.size, body.linked, body.prose]), body.size)
            // 4,
        ]
        yield np.repeat(np.array(of_page)[:, None], len(at), axis=1)

    def position(self) -> Iterator[Numbers]:
        page, at, places = self._page, self._at, self._places
        box, title = self._boxes[at], page.title.start if page.title else 0
        level, with_title = places.level[box], places.with_title[box]
        yield level
        yield places.level[places.with_core].max() - places.level[places.with_core[box]]
        yield level - places.level[with_title]
        yield places.level[self._boxes[title]] - places.level[with_title]
        yield _share(self._sizes[with_title], page.body.size)
        yield np.sign(at - page.core.start)
        yield _scale(abs(at - title)) * np.sign(at - title)
        yield _scale(len(self._size) - at)
        before = _before(np.array([self._prose, self._content, self._levels == 2]))
        yield _share(before[:, at], before[:, -1:])
        yield _scale(abs(before[:, at] - before[:, [title]]))
        yield _scale(before[:, -1:] - before[:, at + 1])

    def around(self) -> Iterator[Numbers]:
        at, places, end = self._at, self._places, len(self._size)
        box = self._boxes[at]
        group = places.group[box]
        outer = places.group[group]
        groups = np.array([group, outer, places.half[box], places.sixth[box], places.branch[box]])
        starts, ends = self._starts[groups], self._starts[groups] + self._counts[groups]
        prices = _before(self._prices)
        yield _scale(self._images[groups])
        yield _scale(np.bincount(self._kinds)[self._kinds[groups]])
        yield _scale(prices[ends] - prices[starts])
        headings = np.concatenate([[0], np.flatnonzero(self._levels), [end]])
        after = np.searchsorted(headings, at, side="right")
        heading = headings[after - 1]
        yield self._levels[heading]
        yield _scale(at - heading)
        # Besides those boxes: what lies under the same heading, just before, and just after.
        starts = np.vstack([starts, heading, np.maximum(at - _NEAR, 0), at + 1])
        ends = np.vstack([ends, headings[after], at, np.minimum(at + 1 + _NEAR, end)])
        before, kind = _before(self._amounts), self._kinds[self._boxes]
        of_kind = np.array([np.bincount(kind, x) for x in self._amounts])[:, None, kind[at]]
        sums = np.hstack([before[:, ends] - before[:, starts], of_kind])
        yield from _scale(sums[:2])
        yield _share(sums[2], self._page.body.prose)
        yield from _share(sums[2:], sums[1])


def _facts(page: Page, sure: Collection[Box]) -> Iterator[tuple[int, ...]]:
    """Yield for each passage four amounts, six things that it is or not, and its title words."""
    title = f"{title_of(page.document) or ''} {page.title.text if page.title else ''}"
    topic = {word for word in title[:200].lower().split() if len(word) > 3}
    copies, seen = Counter(box.text for box in page.passages), set()
    for box in page.passages:
        text, part = box.text, page.parts.get(box)
        yield (
            HEADING_LEVELS.get(box.tag, 0),
            copies[text],
            _PRICE.search(text, 0, 60) is not None,
            box.own_linked,
            box.is_content,
            box in sure,
            part is Part.ASIDE,
            part is Part.REPLY,
            text in seen,
            text.endswith(_SENTENCE_ENDS),
            min(len(topic.intersection(text[:120].lower().split())), _TITLE_WORDS),
        )
        seen.add(text)


def _places(page: Page, parents: Numbers, sizes: Numbers) -> _Places:
    numbers, around = np.arange(len(parents)), sizes[parents]
    holds_core, holds_title = np.zeros((2, len(parents)), bool)
    holds_core[[box.number for box in page.core.lineage()]] = True
    holds_title[[box.number for box in page.around_title]] = True
    is_part = sizes < around
    is_end = [is_part, around * 2 >= sizes[0], around * 6 >= sizes[0]]
    is_end += [(holds_core | holds_title)[parents], holds_core, holds_title]
    # Climb from every box at once to the nearest of each end, twice as far in each round.
    nearest, level, above = np.where(is_end, numbers, parents), is_part.astype(int), parents
    while above.any():
        nearest = np.take_along_axis(nearest, nearest, axis=1)
        level, above = level + level[above], above[above]
    part, half, sixth, branch, with_core, with_title = nearest
    return _Places(parents[part], half, sixth, branch, with_core, with_title, level)


def _kinds(page: Page) -> Numbers:
    """Return for each box its kind, and a bit for each group of names on it or around it.

    Boxes of a kind have the same names, all the way up.
    """
    known: dict[tuple[int, frozenset[str]], int] = {}
    kinds, groups = [0], [0]
    for box in page.boxes[1:]:
        outer = kinds[(box.parent or box).number]
        kinds.append(kind := known.setdefault((outer, box.names), len(groups)))
        if kind == len(groups):
            groups.append(0 if page.is_wrapper(box) else groups[outer] | _name_groups(box.names))
    return np.array([kinds, np.take(groups, kinds)])


@lru_cache(maxsize=8192)
def _name_groups(names: frozenset[str]) -> int:
    known = names & _GROUPED_NAMES
    return sum(1 << bit for bit, group in enumerate(_NAME_GROUPS if known else ()) if group & known)


def _columns(rows: Iterable[tuple[int, ...]]) -> Numbers:
    return np.array(list(rows)).T


def _before(amounts: Numbers) -> Numbers:
    """Return the sum of all before each item, and then the total."""
    return np.concatenate([amounts[..., :1] * 0, amounts.cumsum(axis=-1)], axis=-1)


def _scale(counts: Numbers) -> Numbers:
    return np.asarray(np.rint(3 * np.log2(1 + counts)))


def _share(parts: Numbers, whole: Numbers | int) -> Numbers:
    return np.asarray(np.rint(parts * (32 / np.maximum(whole, 1))))
