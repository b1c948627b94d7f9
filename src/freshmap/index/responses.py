"""Stored responses: headers and compressed bodies."""

import heapq
import json
from collections.abc import Collection, Iterator
from typing import NamedTuple
from zlib import crc32

import zstandard

from freshmap.index.frontier import id_list
from freshmap.index.sqlite import Database, corrupt
from freshmap.messages import Headers
from freshmap.urls import path_and_query

_SECRET_HEADERS = {"set-cookie", "set-cookie2", "authorization", "authentication-info", "cookie"}


class Stored(NamedTuple):
    id: int
    url: str
    site: int
    depth: int
    headers: Headers
    body: bytes


class Packer:
    """Turns a response into its row. One serves one thread."""

    def __init__(self) -> None:
        self._compress = zstandard.ZstdCompressor(level=1, write_checksum=True).compress

    def pack(self, headers: Headers, body: bytes | None) -> tuple[str, bytes | None]:
        kept = [field for field in headers if field[0] not in _SECRET_HEADERS]
        return json.dumps(kept), None if body is None else self._compress(body)


def unpack_headers(packed: str | None) -> tuple[tuple[str, str], ...]:
    return tuple((name, value) for name, value in json.loads(packed or "[]"))


def unpack_body(db: Database, packed: bytes) -> bytes:
    try:
        return zstandard.decompress(packed)
    except zstandard.ZstdError:
        raise corrupt(db.path) from None


def load_current(db: Database, url_id: int) -> Stored | None:
    """Return the stored page of a URL, if it is `ok` and HTML."""
    rows = db.rows(
        "SELECT u.id, u.url, u.site, u.depth, r.headers, r.body FROM url u"
        " JOIN page p ON p.url = u.id JOIN response r ON r.url = u.id"
        " WHERE u.id = ? AND p.digest IS NOT NULL",
        (url_id,),
    )
    for number, url, site, depth, headers, body in rows:
        return Stored(number, url, site, depth, unpack_headers(headers), unpack_body(db, body))
    return None


def pages(db: Database, site: int, unless_parsed_with: Collection[int]) -> Iterator[Stored]:
    """Yield a site's stored HTML pages, holding no cursor open between them."""
    last = 0
    while ids := db.rows(
        f"""
        SELECT p.url FROM page p CROSS JOIN url u ON u.id = p.url
        WHERE p.url > ? AND p.digest IS NOT NULL AND u.site = ?
            AND p.parsed_with NOT IN {id_list(unless_parsed_with)}
        ORDER BY p.url LIMIT 1000
        """,
        (last, site),
    ):
        for (last,) in ids:
            if stored := load_current(db, last):
                yield stored


def sample_unmarked(db: Database, site: int, count: int, largest: int) -> list[Stored]:
    """Pick pages that do not mark their content. The same URLs always give the same sample."""
    rows = db.execute(
        "SELECT u.id, u.url FROM page p CROSS JOIN url u ON u.id = p.url"
        " WHERE NOT p.is_marked AND u.site = ? AND p.size <= ? GROUP BY p.digest"
        " HAVING u.url = min(u.url)",
        (site, largest),
    )
    picked = heapq.nsmallest(count, rows, lambda row: crc32(path_and_query(row[1]).encode()))
    return [stored for url_id, _ in picked if (stored := load_current(db, url_id))]
