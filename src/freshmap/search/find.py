"""Running a search: update the cache, rank the pages, and cut their snippets."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from freshmap.index.engine.database import Database
from freshmap.index.listings import site_id
from freshmap.parse.content.sections import section_url
from freshmap.records import Hit
from freshmap.search import words
from freshmap.search.indexing import Notice, OnProgress, update
from freshmap.search.passages import Text
from freshmap.search.query import Query, read_query
from freshmap.search.ranking import Ranking
from freshmap.search.snippets import snippet
from freshmap.search.store import cached_pages
from freshmap.search.store.cache import Cache, DamagedCacheError
from freshmap.search.store.shards import Snapshot

_MOST_BARE_HEADINGS = 6  # In a row, that a snippet looks past for some text.


def search(
    db: Database,
    typed: str,
    site: str | None,
    now: float,
    on_progress: OnProgress | None,
    notice: Notice,
    *,
    everything: bool = False,
    on_left_out: Callable[[int], None] | None = None,
) -> Iterator[Hit]:
    chosen, given = site_id(db, site), 0
    if not words.words_of(typed):
        return

    def attempt(*, afresh: bool) -> Iterator[Hit]:
        with closing(Cache(db.location, words.VERSION, afresh=afresh)) as cache:
            update(db, cache, on_progress, notice)
            with cache.transaction(writes=False):
                snapshot = Snapshot(cache)
                query = read_query(typed, snapshot.languages)
                ranking = Ranking(snapshot, query, now)
            pages = snapshot.pages
            in_site = np.full(len(pages), True) if chosen is None else pages["site"] == chosen
            is_listed = (pages["is_document"] > 0) | everything
            if on_left_out and not everything:
                on_left_out(ranking.count(in_site & ~is_listed))
            for ranked in ranking.best_first(in_site & is_listed):
                part = slice(ranked.passage, ranked.passage + _MOST_BARE_HEADINGS)
                # A later search may have dropped the page, or put a shorter one in its place.
                if (text := cached_pages.text(cache, ranked.page, part)) and text.passages:
                    yield _hit(text, ranked.score, query)

    try:
        for hit in attempt(afresh=False):
            yield hit
            given += 1
    except DamagedCacheError:
        yield from islice(attempt(afresh=True), given, None)


def _hit(text: Text, score: float, query: Query) -> Hit:
    best, *later = text.passages
    body = best.text or next((passage.text for passage in later if passage.text), "")
    # The hit shows its section's heading, so the snippet does only if the match is there alone.
    terms = [name for name in best.names if name not in best.headings]
    shown, highlights = snippet("\n".join([*terms, body]), query.topics, text.language)
    if not highlights:
        shown, highlights = snippet("\n".join([*best.names, body]), query.topics, text.language)
    return Hit(
        text.url,
        text.title or None,
        round(score, 4),
        shown.rstrip(),
        highlights,
        section_url(text.url, best.anchor),
        best.anchor,
        tuple(best.headings),
    )
