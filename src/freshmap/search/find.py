"""Running a search: update the cache, rank the pages, and cut their snippets."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

from freshmap.index.engine.database import Database
from freshmap.index.listings import site_id
from freshmap.records import Hit
from freshmap.search import words
from freshmap.search.indexing import Notice, OnProgress, update
from freshmap.search.query import Query
from freshmap.search.snippets import snippet
from freshmap.search.store import cached_pages, fulltext
from freshmap.search.store.cache import Cache, DamagedCacheError


def search(
    db: Database,
    query: Query,
    site: str | None,
    now: float,
    on_progress: OnProgress | None,
    notice: Notice,
    *,
    everything: bool = False,
    on_left_out: Callable[[int], None] | None = None,
) -> Iterator[Hit]:
    chosen, given = site_id(db, site), 0
    if not query.wanted:
        return

    def attempt(*, afresh: bool) -> Iterator[Hit]:
        with closing(Cache(db.location, words.VERSION, afresh=afresh)) as cache:
            update(db, cache, on_progress, notice)
            if on_left_out and not everything:
                on_left_out(fulltext.count_left_out(cache, query.wanted, query.unwanted, chosen))
            yield from _hits(cache, query, chosen, now, everything)

    try:
        for hit in attempt(afresh=False):
            yield hit
            given += 1
    except DamagedCacheError:
        yield from islice(attempt(afresh=True), given, None)


def _hits(
    cache: Cache, query: Query, site: int | None, now: float, everything: bool
) -> Iterator[Hit]:
    stem = partial(fulltext.stems, cache)
    ranked = fulltext.ranked(
        cache, query.wanted, query.unwanted, query.signals(), site, now, everything
    )
    for page, url, score in ranked:
        title, _, content = cached_pages.text(cache, page)
        shown = snippet(content, query.phrases, stem)
        yield Hit(url, title or None, round(score, 4), *shown, url, None, ())
