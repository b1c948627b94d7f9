"""Updating the search cache from the index.

1. A cached page is stamped with all that it was made from, its URL included. So a cache of any
   other index, or of any earlier moment, is merely out of date.
2. Pages are read first and indexed after, when all the anchor text that leads to them is known.
3. Each batch is one commit, and is checked again under the write lock. So a build resumes where
   it stopped, and two at once share the work.
4. Pages that are no documents are cached too, and each search leaves them out or not.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from freshmap.index import documents, responses, sites
from freshmap.index.engine.database import Database
from freshmap.parse.content.document import read_document
from freshmap.parse.tree import unreadable
from freshmap.search import queries
from freshmap.search.passages import read_text
from freshmap.search.queries import Entry
from freshmap.search.store import cached_pages, shards
from freshmap.search.store.cache import Cache
from freshmap.settings import Sources

OnProgress = Callable[[int, int], None]
Notice = Callable[[str], None]
_PAGES_PER_COMMIT = 100


def update(db: Database, cache: Cache, on_progress: OnProgress | None, notice: Notice) -> None:
    """Index the pages that changed. Progress counts two steps a page: reading and indexing."""
    if (version := queries.version(db)) == shards.version(cache):
        return
    report = on_progress or (lambda *_: None)
    compared = documents.Comparisons(cached_pages.comparisons(cache))
    cached_pages.note_current(cache, queries.entries(db, documents.left_out(db, None, compared)))
    if compared.current != compared.earlier:
        cached_pages.keep_comparisons(cache, compared.current)
    done, total = 0, 2 * cached_pages.count_outdated(cache)
    for batch in _batches(cached_pages.outdated(cache)):
        report(done, total)
        with cache.transaction():
            for entry in batch:
                if not cached_pages.is_current(cache, entry):
                    _replace(db, cache, entry, notice)
        done += len(batch)
    while cached_pages.gone(cache, 1):
        with cache.transaction():
            for page in cached_pages.gone(cache, _PAGES_PER_COMMIT):
                cached_pages.drop(cache, page)
    with cache.transaction():
        shards.dissolve_wasteful(cache)
    while True:
        if left := cached_pages.count_unindexed(cache):
            report(done, done + left)
        with cache.transaction():
            done += _fill_shard(cache)
            if cached_pages.next_unindexed(cache) is None:
                # With no version, the next search looks again for what this one could not read.
                shards.publish(cache, None if cached_pages.count_outdated(cache) else version)
                return


def _batches(entries: Iterator[Entry]) -> Iterator[list[Entry]]:
    return iter(lambda: list(islice(entries, _PAGES_PER_COMMIT)), [])


def _replace(db: Database, cache: Cache, entry: Entry, notice: Notice) -> None:
    cached_pages.drop(cache, entry.id)
    with db.transaction(writes=False):
        stored, site = responses.load_current(db, entry.id), sites.of_url(db, entry.id)
        anchors, language = queries.anchors_from(db, entry.id), queries.language(db, entry.id)
    if stored is None or site is None or stored.url != entry.url:
        return  # A crawl has just removed it.
    settings = Sources({}).settings(site.memory)
    try:
        text = read_text(read_document(stored.url, stored.headers, stored.body, settings), language)
    except Exception as error:  # noqa: BLE001 (one bad page never stops a search)
        notice(unreadable(stored.url, error))  # It stays outdated, so each search tries it again.
    else:
        cached_pages.add(cache, entry, text, anchors)


def _fill_shard(cache: Cache) -> int:
    """Index waiting pages until they fill a shard, and return how many no longer wait."""
    shard, done = shards.ShardWriter(), 0
    while shard.size < shards.FULL and (page := cached_pages.next_unindexed(cache)) is not None:
        links = cached_pages.anchors_to(cache, page)
        if not cached_pages.is_indexed(cache, page, links):
            if (text := cached_pages.text(cache, page)) is None:
                raise cache.damaged()
            shard.add(page, text, links)
        cached_pages.mark_indexed(cache, page, links)
        done += 1
    shard.save(cache)
    return done
