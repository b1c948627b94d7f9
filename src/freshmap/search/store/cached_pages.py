"""The pages in the search cache: their text, their links, and which of them need work."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import zstandard
from xxhash import xxh3_64_intdigest

from freshmap.index.engine.database import PAGE_ROWS
from freshmap.search.passages import Passage, Text
from freshmap.search.queries import Entry
from freshmap.search.store.cache import Cache

_MOST_WORDINGS = 2000  # Of the links to one page.
_OUTDATED = "temp.current c LEFT JOIN page p USING (id) WHERE p.stamp IS NOT c.stamp"


def note_current(cache: Cache, entries: Iterator[Entry]) -> None:
    """Copy what the index holds now, for this connection alone."""
    with cache.transaction(writes=False):
        while rows := [(*entry, _stamp(entry)) for entry in islice(entries, PAGE_ROWS)]:
            cache.execute_many("INSERT INTO temp.current VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def comparisons(cache: Cache) -> dict[str, bool]:
    return dict(cache.rows("SELECT pair, is_alike FROM compared"))


def keep_comparisons(cache: Cache, compared: dict[str, bool]) -> None:
    with cache.transaction():
        cache.rows("DELETE FROM compared")
        cache.execute_many("INSERT INTO compared (pair, is_alike) VALUES (?, ?)", compared.items())


def count_outdated(cache: Cache) -> int:
    return int(cache.value(f"SELECT count(*) FROM {_OUTDATED}"))


def outdated(cache: Cache) -> Iterator[Entry]:
    last = 0
    while rows := cache.rows(
        f"SELECT c.* FROM {_OUTDATED} AND id > ? ORDER BY id LIMIT {PAGE_ROWS}", (last,)
    ):
        yield from (Entry(*row[:-1]) for row in rows)
        last = rows[-1][0]


def is_current(cache: Cache, entry: Entry) -> bool:
    return bool(cache.value("SELECT stamp = ? FROM page WHERE id = ?", (_stamp(entry), entry.id)))


def gone(cache: Cache, limit: int) -> list[int]:
    sql = "SELECT id FROM page WHERE id NOT IN (SELECT id FROM temp.current) LIMIT ?"
    return [page for (page,) in cache.rows(sql, (limit,))]


def add(cache: Cache, entry: Entry, text: Text, anchors: Iterable[tuple[str, str]]) -> None:
    lines = "\n".join(map(json.dumps, [(text.url, text.title, text.language), *text.passages]))
    packed = zstandard.ZstdCompressor(1, write_checksum=True).compress(lines.encode())
    row = entry.id, _stamp(entry), text.language
    cache.rows("INSERT INTO page (id, stamp, language) VALUES (?, ?, ?)", row)
    cache.rows("INSERT INTO text (page, packed) VALUES (?, ?)", (entry.id, packed))
    cache.rows("INSERT INTO unindexed (page) VALUES (?)", (entry.id,))
    addresses = {(entry.id, _hash(url)) for url in (entry.url, *entry.aliases.split())}
    cache.execute_many("INSERT INTO address (page, hash) VALUES (?, ?)", addresses)
    rows = [(entry.id, _hash(target), wording) for target, wording in anchors]
    cache.execute_many("INSERT INTO anchor (source, hash, text) VALUES (?, ?, ?)", rows)
    _reindex_targets(cache, entry.id)


def drop(cache: Cache, page: int) -> None:
    cache.rows("UPDATE snapshot SET version = NULL WHERE version NOT NULL")
    _reindex_targets(cache, page)
    cache.rows("DELETE FROM page WHERE id = ?", (page,))
    cache.rows("DELETE FROM anchor WHERE source = ?", (page,))
    for table in ("text", "address", "unindexed"):
        cache.rows(f"DELETE FROM {table} WHERE page = ?", (page,))


def _reindex_targets(cache: Cache, source: int) -> None:
    cache.rows(
        "INSERT OR IGNORE INTO unindexed (page)"
        " SELECT page FROM anchor JOIN address USING (hash) WHERE source = ?",
        (source,),
    )


def text(cache: Cache, page: int, part: slice = slice(None)) -> Text | None:
    """Return a page's text, with that `part` of its passages."""
    if (packed := cache.value("SELECT packed FROM text WHERE page = ?", (page,))) is None:
        return None  # A later search has dropped it.
    try:
        head, *lines = zstandard.decompress(packed).split(b"\n")
    except (zstandard.ZstdError, TypeError):
        raise cache.damaged() from None
    url, title, language = json.loads(head)
    passages = json.loads(b"[%s]" % b",".join(lines[part]))
    return Text(url, title, language, list(map(Passage._make, passages)))


def anchors_to(cache: Cache, page: int) -> list[str]:
    """Return the commonest wordings of the links to a page, once per doubling of their pages."""
    counted = cache.rows(
        "SELECT text, count(DISTINCT source) FROM address JOIN anchor USING (hash)"
        " WHERE page = ? AND source != page GROUP BY text ORDER BY 2 DESC, 1 LIMIT ?",
        (page, _MOST_WORDINGS),
    )
    return [text for text, count in counted for _ in range(count.bit_length())]


def linked_from(cache: Cache, page: int, most: int) -> list[int]:
    """Return the other pages that a page's content links to, unless it has over `most` links."""
    if cache.value("SELECT count(*) FROM anchor WHERE source = ?", (page,)) > most:
        return []
    sql = "SELECT page FROM anchor JOIN address USING (hash) WHERE source = ? AND page != source"
    return list({target for (target,) in cache.rows(sql, (page,))})


def count_unindexed(cache: Cache) -> int:
    return int(cache.value("SELECT count(*) FROM unindexed"))


def next_unindexed(cache: Cache) -> int | None:
    page: int | None = cache.value("SELECT min(page) FROM unindexed")
    return page


def is_indexed(cache: Cache, page: int, links: Sequence[str]) -> bool:
    """Tell whether a page is in a shard, with this text of the links to it."""
    sql = "SELECT shard NOT NULL AND links = ? FROM page WHERE id = ?"
    return bool(cache.value(sql, (_hash("\n".join(links)), page)))


def mark_indexed(cache: Cache, page: int, links: Sequence[str]) -> None:
    cache.rows("UPDATE page SET links = ? WHERE id = ?", (_hash("\n".join(links)), page))
    cache.rows("DELETE FROM unindexed WHERE page = ?", (page,))


def _stamp(entry: Entry) -> int:
    return _hash(f"{entry.version} {entry.url} {entry.aliases}")


def _hash(text: str) -> int:
    return xxh3_64_intdigest(text.encode()) >> 1
