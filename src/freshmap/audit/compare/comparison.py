"""What becomes of each address of the old version of a site in the new one.

- An address is lost only on evidence. One that the new version's crawl did not meet is listed by
  `unasked`, so that the caller can fetch it and `add_answers`.
- Where nobody can ask, an address that a whole crawl did not meet counts as lost. One that a
  partial crawl did not meet never does.
- Neither index is written to.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from freshmap import urls
from freshmap.audit.compare import queries
from freshmap.audit.compare.likeness import share_kept
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.reading import Reader
from freshmap.audit.compare.successors import SURE, Successor, SuccessorFinder
from freshmap.audit.compare.versions import Route, Version, stem, translation
from freshmap.audit.extent import CrawlExtent
from freshmap.common.formatting import counted
from freshmap.records import Redirect, State
from freshmap.sitemaps.protocol import Move

_GONE = (404, 410)
_KEPT_IF_RELATED, _KEPT_BY_A_START_PAGE = 0.3, 0.6  # Shares of the old page's text.


class Fate(Enum):
    KEPT = auto()  # It answers, or redirects to its like.
    LOST = auto()
    UNRELATED = auto()  # It redirects to something else.
    ELSEWHERE = auto()  # It redirects out of the site.
    UNKNOWN = auto()


class Pair(NamedTuple):
    """An address of the old version, and where it leads in the new."""

    url: str
    page: Answer  # What it served, itself or through redirects.
    route: Route
    fate: Fate

    @property
    def is_alias(self) -> bool:
        """Whether it was only another way to a page that has a pair of its own."""
        return self.url != self.page.url


class Kept(NamedTuple):
    old: Answer
    new: Answer


class Comparison:
    """Two versions side by side. Add any answers first: what is worked out is cached."""

    def __init__(self, old: Version, new: Version, workers: int | None = None) -> None:
        self.old, self.new, self.move = old, new, translation(old, new)
        self.notes: list[str] = []
        self.reader = Reader(workers, self.notes)
        self._has_asked = False
        roots = filter(None, (new.published, old.published))
        self._homes = [*(Move(root, new.root) for root in roots), self.move]

    @property
    def is_same_host(self) -> bool:
        """Whether the new version stands in the old one's place, and not on a staging server."""
        return urls.same_site(self.old.root, self.new.root)

    def unasked(self) -> list[str]:
        """List the new version's URLs whose answers are still needed, those of high rank first."""
        routes = (self._route(url) for url, _ in self._addresses)
        wanted = (x.url for x in routes if not x.is_loop and (not x.end or x.end.is_queued))
        return list(filter(self._is_within, dict.fromkeys(wanted)))

    def add_answers(self, asked: Version) -> None:
        """Take in what the new version's server or folder answered to `unasked`."""
        self._has_asked = True
        answered = (
            x for x in asked.answers.values() if x.state not in (State.QUEUED, State.SKIPPED)
        )
        known = self.new.answers
        for answer in answered:
            if not (x := known.get(answer.url)) or x.is_queued or x.state == State.SKIPPED:
                known[answer.url] = answer

    @cached_property
    def pairs(self) -> list[Pair]:
        pairs = [
            Pair(url, page, x := self._route(url), self._fate(page, x))
            for url, page in self._addresses
        ]
        unrelated = self._unrelated([pair for pair in pairs if pair.fate is Fate.KEPT])
        pairs = [x._replace(fate=Fate.UNRELATED) if x.url in unrelated else x for x in pairs]
        self._note_gaps(pairs)
        return pairs

    def with_fate(self, fate: Fate) -> Iterator[Pair]:
        """Yield the pairs to report. `/a/index.html` is left out if `/a/` fares the same."""
        pairs = [pair for pair in self.pairs if pair.fate is fate]
        stems = {stem(pair.url) for pair in pairs if not pair.is_alias}
        return (pair for pair in pairs if not pair.is_alias or stem(pair.url) not in stems)

    @cached_property
    def kept(self) -> list[Kept]:
        """Each old page that lives on, with its new version."""
        pairs = (x for x in self.pairs if x.fate is Fate.KEPT and not x.is_alias)
        return [Kept(x.page, x.route.end) for x in pairs if x.route.end]

    @cached_property
    def successors(self) -> dict[str, Successor]:
        """The successor of each address that is gone or lands on something unrelated, if any."""
        wanting = [pair for pair in self.pairs if is_gone(pair) or pair.fate is Fate.UNRELATED]
        living = {old.url: new for old, new in self.kept}
        lost = {x.page.url: x.page for x in wanting if x.page.url not in living}
        before = {new.url: old for old, new in self.kept}
        finder = SuccessorFinder(self.old, self.new, self.address_in_new, before, self.reader)
        found = finder.find(list(lost.values()))
        found |= {url: Successor(new.url, 1.0) for url, new in living.items()}
        named = ((x, found.get(x.page.url)) for x in wanting)
        return {x.url: y for x, y in named if y and y.url != x.route.url}

    def redirects(self) -> list[Redirect]:
        """List the redirects that surely mend a loss, those of high rank first."""
        sure = ((url, x) for url, x in self.successors.items() if x.confidence >= SURE)
        return [Redirect(url, x.url, x.confidence) for url, x in sure]

    def address_in_new(self, url: str) -> str:
        """Translate an old URL. A list may hold the site with and without `www.` or https."""
        if urls.same_site(url, self.old.root):
            url = urls.origin(self.old.root) + urls.path_and_query(url)
        return self.move(url)

    def rank_of(self, url: str | None) -> float:
        return self._ranks.get(url, 0.0)

    def inlinks(self, version: Version) -> Counter[str]:
        """Count the pages that link to each, through redirects and by any spelling, by its stem."""
        homes = self._homes if version is self.new else ()
        sources: dict[str, list[str]] = defaultdict(list)
        for url, ids in queries.inlinks(version.db, version.site) if version.db else ():
            sources[stem(version.follow(url, homes).url)].append(ids)
        return Counter({page: len(set(",".join(x).split(","))) for page, x in sources.items()})

    @cached_property
    def _ranks(self) -> dict[str | None, float]:
        return {url: page.rank for url, page in self._addresses}

    @cached_property
    def _addresses(self) -> list[tuple[str, Answer]]:
        """Each old URL that led to a page or a document, with that page, by falling rank."""
        old, homes = self.old, [Move(self.old.published or self.old.root, self.old.root)]
        fetched = (x.url for x in old.answers.values() if x.state != State.SKIPPED)
        # A temporary redirect, such as to a random page, promised nothing.
        routes = ((url, old.follow(url, homes)) for url in fetched)
        ends = ((url, route.end) for url, route in routes if not route.temporary_hop)
        found = [(url, page) for url, page in ends if page and self._is_worth_keeping(page)]
        # The spellings of one page are one page, which has the highest of their ranks.
        best: dict[object, Answer] = {}
        for _, page in sorted(found, key=lambda address: address[1].preference):
            first = best.setdefault(_identity(page), page)
            best[_identity(page)] = first._replace(rank=max(first.rank, page.rank))
        found = [(url, best[_identity(page)]) for url, page in found]
        return sorted(found, key=lambda address: (-address[1].rank, address[0]))

    def _is_worth_keeping(self, page: Answer) -> bool:
        """Media, error pages and unindexed views, such as a wiki's diffs, are not compared."""
        if page.db is None:
            return True
        is_view = "?" in page.url and self.old.why_not(page) is not None
        has_content = page.digest is not None or page.fingerprint is not None
        return page.state == State.OK and has_content and not page.is_not_found and not is_view

    def _route(self, url: str) -> Route:
        return self.new.follow(self.address_in_new(url), self._homes)

    def extent(self, new: CrawlExtent) -> CrawlExtent:
        """Return how much was compared. It goes by the old URLs, however the new crawl ended."""
        unknown = sum(pair.fate is Fate.UNKNOWN for pair in self.pairs)
        known = replace(new, pages=len(self.pairs) - unknown)
        if new.state in ("empty", "held"):
            return known
        if not self.pairs:
            return replace(known, state="empty", caveat="The old version has no page to compare.")
        if unknown:
            caveat = f"The comparison left out {counted(unknown, 'old URL')}, which may be lost."
        elif self._is_old_partial:
            caveat = "Only part of the old version was crawled. The rest may be lost."
        else:
            return replace(known, state="whole", caveat=None)
        return replace(known, state="partial", caveat=caveat)

    @property
    def _is_old_partial(self) -> bool:
        return not (self.old.is_whole or self.old.record.is_list or self.old.record.directory)

    def _is_within(self, url: str) -> bool:
        new = self.new
        return url.startswith(new.root if new.record.directory else f"{urls.origin(new.root)}/")

    def _fate(self, page: Answer, route: Route) -> Fate:
        if route.is_loop:
            return Fate.LOST
        if (end := route.end) is None:
            if route.hops and not self._is_within(route.url):
                return Fate.ELSEWHERE
            is_unmet = not self._has_asked and route.url not in self.new.answers
            return Fate.LOST if is_unmet and self.new.would_have_met(route.url) else Fate.UNKNOWN
        if end.state == State.BLOCKED and not end.why_not:  # To freshmap alone.
            return Fate.UNKNOWN
        is_dead = end.state == State.BROKEN or end.is_not_found
        return Fate.LOST if is_dead or self._is_fallback(page, route) else Fate.KEPT

    def _is_fallback(self, page: Answer, route: Route) -> bool:
        """Tell whether the server gives its start page for an address that it does not know."""
        before, start, end = self.old.start, self.new.start, route.end
        if route.hops or not (before and start and end and end.fingerprint and page.fingerprint):
            return False
        was_apart = page.fingerprint not in (before.fingerprint, end.fingerprint)
        return was_apart and end.fingerprint == start.fingerprint and not self.is_start(end.url)

    def is_start(self, url: str) -> bool:
        starts = self.new.root, self.new.start.url if self.new.start else self.new.root
        return stem(url) in map(stem, starts)

    def _unrelated(self, pairs: list[Pair]) -> set[str]:
        """Return the old URLs that redirect to a page which lacks their name and their text."""
        found, doubtful = set(), []
        names = Counter(x for page in self.old.pages() for x in {page.title, page.h1} if x)
        for pair in pairs:
            old, new = pair.page, pair.route.end
            if not pair.route.hops or not new or self.is_start(self.address_in_new(old.url)):
                continue
            is_home = self.is_start(new.url)
            shared = {old.title, old.h1} & {new.title, new.h1}
            has_its_name = any(0 < names[x or ""] <= 2 for x in shared)  # It may have a twin.
            is_same = old.fingerprint is not None and old.fingerprint == new.fingerprint
            if is_same or has_its_name or (not is_home and _slug(old.url) == _slug(new.url)):
                continue
            if old.digest is not None and new.digest is not None:
                doubtful.append((pair.url, Kept(old, new)))
            elif is_home:
                found.add(pair.url)
        befores = self.reader.texts(self.old, [x.old for _, x in doubtful])
        afters = self.reader.texts(self.new, [x.new for _, x in doubtful])
        for (url, pages), before, after in zip(doubtful, befores, afters, strict=True):
            needed = _KEPT_BY_A_START_PAGE if self.is_start(pages.new.url) else _KEPT_IF_RELATED
            if share_kept(before.phrases, after.phrases) < needed:
                found.add(url)
        return found

    def _note_gaps(self, pairs: list[Pair]) -> None:
        note = self.notes.append
        where = f", with {self.move.old} read as {self.move.new}" * (self.move.old != self.move.new)
        note(f"Compared {counted(len(pairs), 'old URL')}{where}.")
        if self._is_old_partial:
            note("The crawl of the old version is partial, so it may have had more pages.")
        if self.new.is_held and not self._has_asked:
            note("The new version's index holds back an incident, so its pages may be out of date.")
        for fate, what in (
            (Fate.UNKNOWN, "that were not fetched in the new version, and may be lost"),
            (Fate.ELSEWHERE, "that redirect out of the site, and were not followed"),
        ):
            if some := [pair.url for pair in pairs if pair.fate is fate]:
                note(f"Old URLs {what}: {len(some):,}, as {some[0]}")


def is_gone(pair: Pair) -> bool:
    """Tell a page that is no longer there from one that fails, which a redirect would not mend."""
    end = pair.route.end
    is_failing = end is not None and end.state == State.BROKEN and end.status not in _GONE
    # A server that lists no folders answers 403 for one that has lost its index file.
    is_bare_folder = end is not None and end.status == 403 and end.url.endswith("/")
    return pair.fate is Fate.LOST and (not is_failing or is_bare_folder)


def _identity(page: Answer) -> object:
    return stem(page.url), page.fingerprint or page.digest or page.url


def _slug(url: str) -> str:
    return stem(url).rpartition("/")[2].lower()
