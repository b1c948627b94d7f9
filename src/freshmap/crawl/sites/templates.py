"""Learning a site's template from a sample of its pages, early enough to parse the rest once.

The sample is the pages whose paths have the lowest hashes, so it does not depend on the order of
fetches. A first crawl fetches those of its queue ahead of the others, and learns from them before
it parses them. That is a guess, as more URLs are yet to be found. The graph pass learns from the
whole site's sample, and parses again the pages that were parsed by any other template.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from freshmap.crawl.sites.registry import SiteRegistry
from freshmap.crawl.sites.scope import Site
from freshmap.crawl.store.visits import Content, Visit
from freshmap.index import responses
from freshmap.index.engine.database import Database, id_list
from freshmap.index.frontier import REVISIT
from freshmap.models import Role
from freshmap.parse.content.layout import LARGEST_SAMPLE, SAMPLE_PAGES, SamplePage, learn_template
from freshmap.urls import path_and_query

_GROWTH = 4  # Once a site has so many times the URLs, most of its sample is new.
_HURRIED_AT_ONCE = SAMPLE_PAGES * 3 // 2  # Some will be no pages.
_SMALLEST_BATCH = 8
_AHEAD = 0  # The priority of a start URL. Any other has at least 1.

_Row = tuple[str, int]  # A URL, and its digest or its id.


@dataclass
class _FirstCrawl:
    unmarked: int = 0  # Pages that mark no content, less those that do.
    next_look: int = 1  # At that many, count the queue.
    guessed_among: int = 0  # How many URLs there were at the last guess.
    hurried: list[int] = field(default_factory=list)  # URLs that the next guess waits for.


class TemplateLearner:
    def __init__(self, db: Database, registry: SiteRegistry) -> None:
        self._db, self._registry = db, registry
        self._first_crawls: dict[int, _FirstCrawl] = defaultdict(_FirstCrawl)
        self._learnt: dict[int, tuple[int, list[str]]] = {}  # With a hash of its sample.
        self._read: dict[_Row, SamplePage] = {}  # The last guess's. The next needs many again.
        self._awaited = 0

    def learn(self, site: Site, *, is_guess: bool = False) -> None:
        """Learn a site's template from the pages that are stored now."""
        self._learn(site, self._sample(site.id), {}, is_guess=is_guess)

    def note_fetched(self, visits: Sequence[Visit]) -> None:
        """Make a site's first guess if these, which are about to be parsed, fill its sample."""
        fetched: dict[int, dict[str, Content]] = defaultdict(dict)
        for visit in visits if self._awaited else ():
            if (content := visit.content) and 0 < len(content.body or b"") <= LARGEST_SAMPLE:
                fetched[visit.queued.site][visit.queued.url] = content
        for site_id, pages in fetched.items():
            site, crawl = self._registry.sites.get(site_id), self._first_crawls.get(site_id)
            if site and crawl and crawl.hurried and not site.record.is_template_a_guess:
                known = [
                    *self._sample(site.id),
                    *((url, x.digest or 0) for url, x in pages.items()),
                ]
                distinct = {digest: url for url, digest in sorted(known, reverse=True)}
                sample = _lowest((url, digest) for digest, url in distinct.items())
                if len(sample) == SAMPLE_PAGES:
                    self._learn(site, sample, pages, is_guess=True)

    def _learn(
        self, site: Site, sample: list[_Row], unstored: Mapping[str, Content], *, is_guess: bool
    ) -> None:
        key = hash(tuple(sample))
        if site.id not in self._learnt or self._learnt[site.id][0] != key:
            self._read = {row: page for row, page in self._read.items() if row in sample}
            for url, digest in (row for row in sample if row not in self._read):
                if page := unstored.get(url) or responses.load_by_url(self._db, url):
                    self._read[url, digest] = SamplePage(url, page.headers, page.body or b"")
            self._learnt[site.id] = key, learn_template(list(self._read.values()))
        if not is_guess:
            self._read.clear()
        self._registry.note_template(site, self._learnt[site.id][1], is_guess=is_guess)

    def wants_commit(self, visits: int) -> bool:
        """A batch ends as soon as it may hold the sample: what follows would be parsed twice."""
        return self._awaited > 0 and visits >= max(self._awaited, _SMALLEST_BATCH)

    def note_stored(self, visits: Sequence[Visit]) -> bool:
        """Take the next step towards a guess. Return whether URLs moved ahead in the queue."""
        sites: dict[int, Site] = {}
        for visit in visits:
            site = self._registry.sites.get(visit.queued.site)
            if site and self._may_guess(site):
                sites[site.id] = site
                if (content := visit.content) and content.body and content.parsed:
                    self._first_crawls[site.id].unmarked += -1 if content.parsed.is_marked else 1
        moved = [site for site in sites.values() if self._advance(site)]
        if visits:
            self._awaited = sum(len(self._first_crawls[site].hurried) for site in sites)
        return bool(moved)

    def _may_guess(self, site: Site) -> bool:
        is_known = bool(site.record.template) and not site.record.is_template_a_guess
        return not (is_known or site.record.has_been_crawled)

    def _advance(self, site: Site) -> bool:
        crawl = self._first_crawls[site.id]
        if crawl.hurried:
            crawl.hurried = self._still_queued(crawl.hurried)
            if crawl.hurried:
                return False
        elif not self._is_due(site.id, crawl):
            return False
        crawl.hurried = self._hurry(site.id) if crawl.unmarked > 0 else []
        if not crawl.hurried:
            self.learn(site, is_guess=True)
        return bool(crawl.hurried)

    def _is_due(self, site: int, crawl: _FirstCrawl) -> bool:
        if crawl.unmarked < crawl.next_look:
            return False
        crawl.next_look = 2 * crawl.unmarked
        queued = self._db.value(f"SELECT count(*) FROM {_queue(site)}")
        if queued < SAMPLE_PAGES or queued + crawl.unmarked < _GROWTH * crawl.guessed_among:
            return False
        crawl.guessed_among = queued + crawl.unmarked
        return True

    def _still_queued(self, hurried: list[int]) -> list[int]:
        waiting = f"SELECT id FROM url WHERE id IN {id_list(hurried)} AND priority = {_AHEAD}"
        return [url_id for (url_id,) in self._db.rows(waiting)]

    def _hurry(self, site: int) -> list[int]:
        """Move to the head of the queue the URLs that would join the sample, and return them."""
        sample = self._sample(site)
        highest = _hash_of(sample[-1]) if len(sample) == SAMPLE_PAGES else math.inf
        queue = self._db.stream(f"SELECT url, id FROM {_queue(site)}")
        lowest = heapq.nsmallest(_HURRIED_AT_ONCE, queue, _hash_of)
        if hurried := [row[1] for row in lowest if _hash_of(row) < highest]:
            with self._db.transaction():
                self._db.execute(
                    f"UPDATE url SET priority = {_AHEAD}"
                    f" WHERE id IN {id_list(hurried)} AND priority IS NOT NULL"
                )
        return hurried

    def _sample(self, site: int) -> list[_Row]:
        """Pick pages that do not mark their content, and return their URLs and digests."""
        rows = self._db.stream(
            "SELECT min(u.url), p.digest FROM url u CROSS JOIN page p ON p.url = u.id"
            " WHERE u.site = ? AND u.state = 'ok' AND NOT p.is_marked AND p.size <= ?"
            " GROUP BY p.digest",
            (site, LARGEST_SAMPLE),
        )
        return _lowest(rows)


def _queue(site: int) -> str:
    """SQL for the pages that wait in their usual place for a first visit."""
    return (
        f"url WHERE site = {site} AND state = 'queued' AND role >= {Role.PAGE}"
        f" AND priority > {_AHEAD} AND priority < {REVISIT}"
    )


def _lowest(pages: Iterable[_Row]) -> list[_Row]:
    return heapq.nsmallest(SAMPLE_PAGES, pages, _hash_of)


def _hash_of(row: _Row) -> int:
    return crc32(path_and_query(row[0]).encode())
