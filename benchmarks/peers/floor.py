"""The floor: the least that a crawl on freshmap's own libraries can cost.

It fetches, parses, and stores compressed bodies and link rows. It has no robots.txt,
politeness, limits, retries or resuming, and its frontier lives in memory.

    python benchmarks/peers/floor.py URL DATABASE
"""

import json
import sqlite3
import sys
from collections import deque
from functools import cache

import pycurl
import turbohtml
import zstandard
from ada_url import join_url

CONNECTIONS = 8
BATCH_PAGES = 200
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT);
CREATE TABLE pages (id INTEGER PRIMARY KEY, status INTEGER, body BLOB);
CREATE TABLE links (
    source INTEGER, ordinal INTEGER, target INTEGER, text TEXT, PRIMARY KEY (source, ordinal)
) WITHOUT ROWID;
"""


def crawl(start: str, db: sqlite3.Connection) -> None:
    scope = join_url(start, ".")
    compress = zstandard.ZstdCompressor(level=1).compress
    ids: dict[str, int] = {}
    queue: deque[str] = deque()

    @cache
    def url_id(base: str, href: str) -> int | None:
        try:
            url = join_url(base, href)
        except ValueError:
            return None
        if url not in ids:
            ids[url] = len(ids)
            db.execute("INSERT INTO urls VALUES (?, ?)", (ids[url], url))
            if url.startswith(scope):
                queue.append(url)
        return ids[url]

    def store(url: str, curl: pycurl.Curl, body: bytes) -> None:
        source, status = ids[url], curl.getinfo(pycurl.RESPONSE_CODE)
        db.execute("INSERT INTO pages VALUES (?, ?, ?)", (source, status, compress(body)))
        if status == 200 and "html" in (curl.getinfo(pycurl.CONTENT_TYPE) or ""):
            folder, rows = join_url(url, "."), []
            for ordinal, a in enumerate(turbohtml.parse(body, positions=False).select("a[href]")):
                href = (a.attr("href") or "").partition("#")[0]
                base = url if href[:1] in ("", "?") else folder
                rows.append((source, ordinal, url_id(base, href), a.text))
            db.executemany("INSERT INTO links VALUES (?, ?, ?, ?)", rows)
        elif location := curl.getinfo(pycurl.REDIRECT_URL):
            url_id(url, location.partition("#")[0])

    multi = pycurl.CurlMulti()
    idle = [pycurl.Curl() for _ in range(CONNECTIONS)]
    busy: dict[pycurl.Curl, tuple[str, list[bytes]]] = {}
    fetched = 0
    url_id(start, "")
    while queue or busy:
        while queue and idle:
            curl = idle.pop()
            url, chunks = busy[curl] = queue.popleft(), []
            curl.setopt(pycurl.URL, url)
            curl.setopt(pycurl.WRITEFUNCTION, chunks.append)
            multi.add_handle(curl)
        multi.perform()
        _, done, failed = multi.info_read()
        for curl in done + [failure[0] for failure in failed]:
            url, chunks = busy.pop(curl)
            store(url, curl, b"".join(chunks))
            multi.remove_handle(curl)
            idle.append(curl)
            fetched += 1
            if fetched % BATCH_PAGES == 0:
                db.commit()
        if not done and not failed:
            multi.select(0.1)
    db.commit()


def main(start: str, database: str) -> None:
    db = sqlite3.connect(database)
    db.executescript(SCHEMA)
    crawl(start, db)
    (ok,) = db.execute("SELECT count(*) FROM pages WHERE status / 100 = 2").fetchone()
    db.close()
    print(json.dumps({"ok": ok}))


if __name__ == "__main__":
    main(*sys.argv[1:])
