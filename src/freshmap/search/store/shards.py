"""The inverted index: where each key stands in the pages.

A key's positions are one array, which numpy scores whole. So a question with common words stays
quick on a large manual, where FTS5 would score each of its sections in turn.

1. A shard holds some pages, and is never edited. A page that changes goes into a new shard, and
   its old copy is merely ignored. Shards that are small, or mostly ignored, are made again.
2. A shard numbers its words. Each field of each passage starts a new slot of 256 positions, so a
   position tells its passage and its field by one look-up, and no phrase runs from one to the next.
3. Searches read the snapshot, which names the shard of each page. A shard is deleted only in the
   commit that replaces the snapshot, so they never see half of an update.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from freshmap.search.passages import Text
from freshmap.search.store import cached_pages
from freshmap.search.store.cache import Cache
from freshmap.search.words import address_key, keys_of, whole_name_key

Numbers = NDArray[np.signedinteger]
Positions = Numbers  # Sorted.

SLOT_BITS = 8
GAP = 8  # Positions left empty between texts, so that their words are not near each other.
FULL = 2_000_000  # Words in a shard. A search looks each key up in each shard.
_SMALL = 100_000
_MOST_SMALL_SHARDS = 8
_LEAD_WORDS = 60
_LONGEST_IN_TRAIL = 200  # Characters of a heading, which each passage below it repeats.
_FIELD_BITS = 3
_PASSAGE = np.dtype([("page", "i4"), ("length", "f4"), ("linked", "f4")])
_PAGE = np.dtype(
    [
        *((name, "i8") for name in ("id", "shard", "place", "site")),
        *((name, "f8") for name in ("rank", "fresh_at", "is_document")),
    ]
)


class Field(IntEnum):
    BODY = 0
    LEAD = 1  # The body of the passages that open a page, and so sum it up.
    NAME = 2  # The heading or the defined term that opens a passage.
    TRAIL = 3  # The headings above it.
    TITLE = 4  # This and the next are kept with the page's first heading.
    LINKS = 5  # The text of the links that lead to the page.


class ShardWriter:
    def __init__(self) -> None:
        self.size = 0
        self._pages: list[tuple[int, int]] = []
        self._passages: list[tuple[int, int, float]] = []
        self._slots = array("I")
        self._positions: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))

    def add(self, page: int, text: Text, links: Sequence[str]) -> None:
        before, words, anchors = self.size, 0, set[str]()
        opening = next((passage for passage in text.passages if passage.headings), text.passages[0])
        for passage in text.passages:
            write = partial(self._write, text.language)
            if passage is opening:
                write(Field.TITLE, [text.title], address_key(text.url))
                write(Field.LINKS, links)
            trail = (x for x in passage.headings or [text.title] if x not in passage.names)
            write(Field.TRAIL, [heading[:_LONGEST_IN_TRAIL] for heading in trail])
            body = Field.LEAD if words < _LEAD_WORDS else Field.BODY
            address = None
            if passage.anchor and passage.anchor not in anchors:
                address = address_key(text.url, passage.anchor)
                anchors.add(passage.anchor)
            length = write(Field.NAME, passage.names, address) + write(body, [passage.text])
            words += length
            self._passages.append((len(self._pages), length, passage.linked))
        self.size += 1  # An empty page takes room too.
        self._pages.append((page, self.size - before))

    def _write(
        self, language: str, field: Field, texts: Sequence[str], address: str | None = None
    ) -> int:
        """Index a field of the next passage, and return how many words it has."""
        positions = self._positions
        at = start = len(self._slots) << SLOT_BITS
        are_names = field in (Field.NAME, Field.TITLE, Field.LINKS)
        for text in texts:
            if are_names and (name := whole_name_key(text)):
                positions[name].append(at)
            for token in text.split():
                width, keys = keys_of(token, language)
                for offset, key in keys:
                    positions[key].append(at + offset)
                at += width
            at += GAP
        if words := at - start - GAP * len(texts):
            if address:
                positions[address].append(start)
            count = ((at - start) >> SLOT_BITS) + 1
            self._slots.extend([len(self._passages) << _FIELD_BITS | field] * count)
        self.size += words
        return words

    def save(self, cache: Cache) -> None:
        if not self._pages:
            return
        slots, passages = self._slots.tobytes(), np.array(self._passages, _PASSAGE).tobytes()
        shard = cache.value(
            "INSERT INTO shard (size, pages, slots, passages, checksum) VALUES (?, ?, ?, ?, ?)"
            " RETURNING id",
            (self.size, len(self._pages), slots, passages, _checksum(slots, passages)),
        )
        cache.execute_many(
            "INSERT INTO posting (shard, key, positions) VALUES (?, ?, ?)",
            ((shard, key, self._positions[key].tobytes()) for key in sorted(self._positions)),
        )
        cache.execute_many(
            "UPDATE page SET shard = ?, place = ?, size = ? WHERE id = ?",
            ((shard, place, size, page) for place, (page, size) in enumerate(self._pages)),
        )


def _checksum(slots: bytes, passages: bytes) -> int:
    return (xxh3_64_intdigest(slots) ^ xxh3_64_intdigest(passages)) >> 1


def dissolve_wasteful(cache: Cache) -> None:
    """Have the pages indexed again whose shards are mostly ignored, or are many and small."""
    shards = cache.rows(
        "SELECT shard, sum(page.size), shard.size FROM page JOIN shard ON shard.id = page.shard"
        " GROUP BY shard"
    )
    wasteful = {shard for shard, used, size in shards if 2 * used < size}
    if len(small := [x for x, used, _ in shards if used < _SMALL]) > _MOST_SMALL_SHARDS:
        wasteful.update(small)
    for shard in wasteful:
        cache.rows("INSERT OR IGNORE INTO unindexed SELECT id FROM page WHERE shard = ?", (shard,))
        cache.rows("UPDATE page SET shard = NULL WHERE shard = ?", (shard,))


def version(cache: Cache) -> str | None:
    """Return the version of the index that the snapshot is known to match."""
    found: str | None = cache.value("SELECT version FROM snapshot")
    return found


def publish(cache: Cache, version: str | None) -> None:
    """Replace the snapshot. Every page must have been indexed."""
    rows = cache.rows(
        "SELECT id, shard, place, site, rank, fresh_at, is_document"
        " FROM temp.current JOIN page USING (id) ORDER BY url"
    )
    languages = cache.value("SELECT group_concat(DISTINCT language) FROM page") or ""
    cache.rows("DELETE FROM snapshot")
    row = version, languages, np.array(rows, _PAGE).tobytes()
    cache.rows("INSERT INTO snapshot (version, languages, pages) VALUES (?, ?, ?)", row)
    for row in cache.rows("SELECT id FROM shard EXCEPT SELECT shard FROM page"):
        cache.rows("DELETE FROM posting WHERE shard = ?", row)
        cache.rows("DELETE FROM shard WHERE id = ?", row)


class Snapshot:
    """All the shards, read as one. Use it within a single transaction.

    `pages` is in the order of the URLs, and a page is known by its place there. `page_of` gives
    that for each passage, or -1 for one that is ignored.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        try:
            self._load()
        except (ValueError, TypeError, IndexError):
            raise cache.damaged() from None

    def _load(self) -> None:
        [(languages, packed)] = self._cache.rows("SELECT languages, pages FROM snapshot")
        self.languages: list[str] = sorted(filter(None, languages.split(",")))
        self.pages = np.frombuffer(packed, _PAGE)
        self._starts: dict[int, int] = {}
        all_slots, all_passages, owners = [np.empty(0, "i4")], [b""], [np.empty(0, "i4")]
        slots_before = passages_before = 0
        for shard in sorted(set(self.pages["shard"].tolist())):
            sql = "SELECT pages, slots, passages, checksum FROM shard WHERE id = ?"
            [(count, slots, passages, checksum)] = self._cache.rows(sql, (shard,))
            if checksum != _checksum(slots, passages):
                raise self._cache.damaged()
            here, page_at = np.flatnonzero(self.pages["shard"] == shard), np.full(count, -1, "i4")
            page_at[self.pages["place"][here]] = here
            owners.append(page_at.take(np.frombuffer(passages, _PASSAGE)["page"]))
            all_slots.append(np.frombuffer(slots, "i4") + (passages_before << _FIELD_BITS))
            all_passages.append(passages)
            self._starts[shard] = slots_before << SLOT_BITS
            slots_before += len(all_slots[-1])
            passages_before += len(owners[-1])
        self._slots, self.page_of = np.concatenate(all_slots), np.concatenate(owners)
        self.passages = np.frombuffer(b"".join(all_passages), _PASSAGE)
        # Moving memory is the main cost of a search, so numbers are as narrow as they can be.
        self._position = np.int32 if (slots_before + 1) << SLOT_BITS < 2**31 else np.int64
        self._postings = (
            f"posting WHERE shard IN ({','.join(map(str, self._starts))}) AND key BETWEEN ? AND ?"
        )

    def count(self, keys: Collection[str]) -> int:
        """Return about how often the keys occur, without reading where."""
        sql = f"SELECT length(positions) / 4 FROM {self._postings}"
        return sum(count for key in keys for (count,) in self._cache.rows(sql, (key, key)))

    def positions(self, keys: Collection[str], *, as_prefixes: bool = False) -> Positions:
        """Return where any of the keys stands."""
        sql = f"SELECT shard, positions FROM {self._postings} ORDER BY shard"
        ending = "\U0010ffff" if as_prefixes else ""
        rows = [row for key in keys for row in self._cache.rows(sql, (key, key + ending))]
        runs = []
        try:
            for shard, group in groupby(rows, itemgetter(0)):
                run = np.frombuffer(b"".join(blob for _, blob in group), "u4")
                runs.append(
                    np.add(run, self._starts[shard], dtype=self._position, casting="unsafe")
                )
        except (ValueError, TypeError, KeyError):
            raise self._cache.damaged() from None
        found: Positions = np.concatenate([np.empty(0, self._position), *runs])
        if len(found) and not 0 <= found.min() <= found.max() < len(self._slots) << SLOT_BITS:
            raise self._cache.damaged()
        return united(found) if as_prefixes or len(keys) > 1 else found

    def linked_from(self, page: int, most: int) -> Numbers:
        """Return the pages that a page's content links to, unless it has over `most` links."""
        targets = cached_pages.linked_from(self._cache, int(self.pages["id"][page]), most)
        ids, places = self._by_id
        at = ids.searchsorted(targets).clip(max=len(ids) - 1)
        found: Numbers = places[at[ids[at] == targets]]  # Later pages are not in the snapshot.
        return found

    @cached_property
    def _by_id(self) -> tuple[Numbers, Numbers]:
        places = self.pages["id"].argsort()
        return self.pages["id"][places], places

    def locate(self, slots: Positions) -> tuple[Numbers, Numbers]:
        """Return the passage and the field of each slot."""
        packed = self._slots.take(slots)
        return packed >> _FIELD_BITS, packed & ((1 << _FIELD_BITS) - 1)


def united(*all_positions: Positions) -> Positions:
    found = np.concatenate(all_positions)
    found.sort()
    return found.take(run_starts(found))


def run_starts(values: Numbers) -> Numbers:
    """Return where each run of equal values starts."""
    is_start = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return np.flatnonzero(is_start)
