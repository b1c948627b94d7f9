"""Stored responses: headers and compressed bodies."""

import json
from collections.abc import Collection, Iterator
from typing import NamedTuple

import zstandard

from freshmap.index.frontier import id_list
from freshmap.index.sqlite import Database, corrupt
from freshmap.messages import Headers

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


def load(db: Database, url_id: int) -> Stored | None:
    rows = db.rows(
        "SELECT u.id, u.url, u.site, u.depth, r.headers, r.body"
        " FROM url u JOIN response r ON r.url = u.id WHERE u.id = ? AND r.body IS NOT NULL",
        (url_id,),
    )
    for number, url, site, depth, headers, body in rows:
        return Stored(number, url, site, depth, unpack_headers(headers), unpack_body(db, body))
    return None


def pages(db: Database, sites: Collection[int], unless_parsed_with: int | None) -> Iterator[Stored]:
    """Yield the stored HTML pages of some sites, holding no cursor open between them."""
    last = 0
    while ids := db.rows(
        f"""
        SELECT p.url FROM page p CROSS JOIN url u ON u.id = p.url
        WHERE p.url > ? AND p.digest IS NOT NULL AND u.site IN {id_list(sites)}
            AND (?2 IS NULL OR p.parsed_with IS NOT ?2)
        ORDER BY p.url LIMIT 1000
        """,
        (last, unless_parsed_with),
    ):
        for (last,) in ids:
            if stored := load(db, last):
                yield stored
