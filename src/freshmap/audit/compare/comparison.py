"""Two versions of a site side by side: each old address, its fate, and its successor."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from freshmap import urls
from freshmap.audit.compare.addresses import addresses_of
from freshmap.audit.compare.fates import Fate, Pair, fate_of, unrelated
from freshmap.audit.compare.queries import Answer
from freshmap.audit.compare.reading import Reader
from freshmap.audit.compare.successors import SURE, Successor, SuccessorFinder
from freshmap.audit.compare.translation import translation
from freshmap.audit.compare.versions import Route, Version, stem
from freshmap.records import Redirect
from freshmap.sitemaps.protocol import Move


class Kept(NamedTuple):
    old: Answer
    new: Answer


class Comparison:
    """Give the new version the answers to `unasked` first: what is worked out is cached."""

    def __init__(self, old: Version, new: Version, workers: int | None = None) -> None:
        self.old, self.new, self.move = old, new, translation(old, new)
        self.notes: list[str] = []
        self.reader = Reader(workers, self.notes)
        self._addresses = addresses_of(old)
        self._ranks: dict[str | None, float] = {url: page.rank for url, page in self._addresses}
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
        return [url for url in dict.fromkeys(wanted) if url.startswith(self.new.reach)]

    @cached_property
    def pairs(self) -> list[Pair]:
        routes = ((url, page, self._route(url)) for url, page in self._addresses)
        pairs = [
            Pair(url, page, x, fate_of(self.old, self.new, page, x)) for url, page, x in routes
        ]
        kept = (pair for pair in pairs if pair.fate is Fate.KEPT)
        astray = unrelated(self.old, self.new, kept, self.address_in_new, self.reader)
        return [x._replace(fate=Fate.UNRELATED) if x.url in astray else x for x in pairs]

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
        wanting = [pair for pair in self.pairs if pair.is_gone or pair.fate is Fate.UNRELATED]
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

    def inlinks(self) -> tuple[Counter[str], Counter[str]]:
        """Count the links to each page of the old version and of the new, by its stem."""
        return self.old.inlinks(), self.new.inlinks(self._homes)

    def _route(self, url: str) -> Route:
        return self.new.follow(self.address_in_new(url), self._homes)
