"""Stored responses: headers and compressed bodies."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import zstandard
from zstandard import ZstdCompressionDict, ZstdCompressor, ZstdDecompressor

from freshmap.index.engine.database import Database, corrupt, id_list
from freshmap.models import Headers

_TRAINED_AFTER = 1200  # Pages of a site. A smaller one is not worth the training.
_SAMPLES, _SAMPLE_BYTES, _DICTIONARY_BYTES = 250, 16_384, 65_536
_MOST_DICTIONARIES = 32  # Each takes memory while it is used, so later sites go without.
_FIRST_ID = 32_768  # The format reserves those below.

_decompressors: WeakKeyDictionary[Database, dict[int, ZstdDecompressor]] = WeakKeyDictionary()


class Packer:
    """Call its methods inside a write transaction."""

    def __init__(self, db: Database) -> None:
        self._db, self._plain = db, _compressor(None)
        self._trained: dict[int, ZstdCompressor] = {}
        self._packed: Counter[int] = Counter()

    def pack(self, site: int, body: bytes) -> bytes:
        if site not in self._trained:
            is_ripe = self._packed[site] == _TRAINED_AFTER
            if (is_ripe or not self._packed[site]) and (found := self._dictionary(site, is_ripe)):
                self._trained[site] = _compressor(ZstdCompressionDict(found))
            self._packed[site] += 1
        return self._trained.get(site, self._plain).compress(body)

    def _dictionary(self, site: int, may_train: bool) -> bytes | None:
        db = self._db
        found: bytes | None = db.value("SELECT content FROM dictionary WHERE site = ?", (site,))
        if found or not may_train:
            return found
        if (count := db.value("SELECT count(*) FROM dictionary")) >= _MOST_DICTIONARIES:
            return None
        bodies = db.stream(
            "SELECT body FROM url u CROSS JOIN response r ON r.url = u.id"
            " WHERE u.site = ? AND u.state = 'ok' AND body IS NOT NULL ORDER BY u.id DESC LIMIT ?",
            (site, _SAMPLES),
        )
        samples = [unpack_body(db, body)[:_SAMPLE_BYTES] for (body,) in bodies]
        try:
            trained = zstandard.train_dictionary(
                _DICTIONARY_BYTES,
                [*samples],
                k=1000,
                d=8,
                steps=1,
                level=1,
                dict_id=_FIRST_ID + count,
            )
        except zstandard.ZstdError:  # The pages are too small to learn from.
            return None
        db.execute(
            "INSERT INTO dictionary (id, site, content) VALUES (?, ?, ?)",
            (trained.dict_id(), site, trained.as_bytes()),
        )
        return trained.as_bytes()


def _compressor(dictionary: ZstdCompressionDict | None) -> ZstdCompressor:
    return ZstdCompressor(level=1, dict_data=dictionary, write_checksum=True)


def unpack_body(db: Database, packed: bytes) -> bytes:
    known = _decompressors.setdefault(db, {})
    try:
        if (number := zstandard.get_frame_parameters(packed).dict_id) not in known:
            content = db.value("SELECT content FROM dictionary WHERE id = ?", (number,))
            known[number] = ZstdDecompressor(ZstdCompressionDict(content) if content else None)
        return known[number].decompress(packed)
    except zstandard.ZstdError:
        raise corrupt(db.location) from None


UNPARSED = -1  # In place of the digest of how a page was parsed.
_LOADED_AT_ONCE = 16
# These may hold a secret that is the server's own, and so one that the fetcher cannot know.
_SECRET_HEADERS = {"set-cookie", "set-cookie2", "authorization", "authentication-info", "cookie"}


class Stored(NamedTuple):
    id: int
    url: str
    site: int
    depth: int
    headers: Headers
    body: bytes
    digest: int


def pack_headers(headers: Headers) -> str:
    return json.dumps([field for field in headers if field[0] not in _SECRET_HEADERS])


def unpack_headers(packed: str | None) -> tuple[tuple[str, str], ...]:
    return tuple((name, value) for name, value in json.loads(packed or "[]"))


def load_current(db: Database, url_id: int) -> Stored | None:
    """Return the stored page of a URL, if it is `ok` and HTML."""
    return next(load(db, [url_id]), None)


def load_by_url(db: Database, url: str) -> Stored | None:
    url_id = db.value("SELECT id FROM url WHERE url = ?", (url,))
    return None if url_id is None else load_current(db, url_id)


def load(db: Database, url_ids: Sequence[int]) -> Iterator[Stored]:
    """Yield those of the URLs that have stored pages, by id, holding no cursor open."""
    for start in range(0, len(url_ids), _LOADED_AT_ONCE):
        rows = db.rows(
            "SELECT u.id, u.url, u.site, u.depth, r.headers, r.body, p.digest FROM url u"
            " JOIN page p ON p.url = u.id JOIN response r ON r.url = u.id"
            " WHERE p.digest IS NOT NULL"
            f" AND u.id IN {id_list(url_ids[start : start + _LOADED_AT_ONCE])} ORDER BY u.id"
        )
        for number, url, site, depth, headers, body, digest in rows:
            unpacked = unpack_headers(headers), unpack_body(db, body)
            yield Stored(number, url, site, depth, *unpacked, digest)


def headers_of(db: Database, url_ids: Collection[int]) -> dict[int, Headers]:
    rows = db.rows(f"SELECT url, headers FROM response WHERE url IN {id_list(url_ids)}")
    return {url_id: unpack_headers(packed) for url_id, packed in rows}


def body_of(db: Database, url_id: int) -> bytes:
    return unpack_body(db, db.value("SELECT body FROM response WHERE url = ?", (url_id,)))


def neighbours(db: Database, site: int, url_id: int, count: int) -> list[Stored]:
    """Return the stored pages of a site that were found just before or after a URL."""
    rows = db.rows(
        "SELECT u.id FROM url u CROSS JOIN page p ON p.url = u.id WHERE u.site = ?1"
        " AND u.state = 'ok' AND u.id != ?2 AND p.digest IS NOT NULL"
        " ORDER BY abs(u.id - ?2), u.id LIMIT ?3",
        (site, url_id, count),
    )
    return list(load(db, [near for (near,) in rows]))


def pages(db: Database, site: int, unless_parsed_with: Collection[int]) -> Iterator[Stored]:
    """Yield a site's stored HTML pages."""
    last = 0
    while rows := db.rows(
        f"""
        SELECT u.id FROM url u CROSS JOIN page p ON p.url = u.id
        WHERE u.site = ? AND u.state = 'ok' AND u.id > ? AND p.digest IS NOT NULL
            AND p.parsed_with NOT IN {id_list(unless_parsed_with)}
        ORDER BY u.id LIMIT 1000
        """,
        (site, last),
    ):
        yield from load(db, [url_id for (url_id,) in rows])
        last = rows[-1][0]
