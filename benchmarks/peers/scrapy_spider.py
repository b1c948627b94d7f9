"""A hand-tuned Scrapy spider that stores pages (without bodies) and links in SQLite.

It follows the same kinds of link as freshmap, with another HTTP client, HTML parser and URL
library, so agreement.py also uses it as a second opinion. A redirect is a link like any other:
every request passes the one scope check in `discover`.

    python benchmarks/peers/scrapy_spider.py URL DATABASE
"""

import json
import re
import sqlite3
import sys
from collections.abc import AsyncIterator, Iterator
from functools import cache
from typing import Any
from urllib.parse import urljoin

from lxml import etree
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from twisted.python.failure import Failure
from w3lib.url import safe_url_string

BATCH_PAGES = 200
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE pages (url TEXT, status INTEGER, is_html INTEGER, title TEXT, redirect_to TEXT);
CREATE TABLE links (source TEXT, target TEXT, text TEXT);
"""
SETTINGS = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
    "DOWNLOADER_MIDDLEWARES_BASE": {},
    "SPIDER_MIDDLEWARES_BASE": {},
    "EXTENSIONS_BASE": {},
    "DUPEFILTER_CLASS": "scrapy.dupefilters.BaseDupeFilter",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "STATS_CLASS": "scrapy.statscollectors.DummyStatsCollector",
    "LOG_LEVEL": "ERROR",
}
FOLLOWED_RELS = {"canonical", "alternate", "next", "prev"}
REFRESH_URL = re.compile(r"""url\s*=\s*['"]?([^'"]+)""", re.IGNORECASE)


@cache
def html_parser(encoding: str) -> etree.HTMLParser:
    return etree.HTMLParser(encoding=encoding, collect_ids=False, huge_tree=True)


def references(root: etree._Element) -> Iterator[tuple[str, str]]:
    """Yield the address, as written, and the text of each link."""
    for element in root.iter("a", "area", "frame", "iframe", "link", "meta"):
        href, text = None, ""
        match element.tag:
            case "a" | "area":
                href = element.get("href")
                text = "".join(element.itertext()) if len(element) else element.text or ""
            case "frame" | "iframe":
                href = element.get("src")
            case "link" if FOLLOWED_RELS.intersection(element.get("rel", "").lower().split()):
                href = element.get("href")
            case "meta" if element.get("http-equiv", "").lower() == "refresh":
                found = REFRESH_URL.search(element.get("content", ""))
                href = found[1] if found else None
        if href is not None:
            yield href, text


class SiteSpider(Spider):
    name = "site"

    def __init__(self, start_url: str, db: sqlite3.Connection, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.start_url = safe_url_string(start_url)
        self.scope = urljoin(self.start_url, ".")
        self.db = db
        self.seen: set[str] = set()
        self.found: list[Request] = []
        self.stored = 0
        self.resolve = cache(self.discover)

    async def start(self) -> AsyncIterator[Request]:
        self.discover(self.scope, self.start_url)
        yield self.found.pop()

    def discover(self, base: str, href: str) -> str:
        """Make `href` absolute, and request it if it is new and in scope."""
        try:
            url = urljoin(base, href.strip())
        except ValueError:
            self.store(href)
            return href
        if url.startswith(self.scope) and url not in self.seen:
            url = safe_url_string(url)
            if url not in self.seen:
                self.seen.add(url)
                self.found.append(Request(url, self.parse, errback=self.failed))
        return url

    def parse(self, response: Response, **_: Any) -> list[Request]:
        url, status = response.url, response.status
        if status // 100 == 3 and (location := response.headers.get("Location")):
            target = self.resolve(url, location.decode("latin-1").partition("#")[0])
            self.store(url, status, redirect_to=target)
        elif status // 100 == 2 and isinstance(response, HtmlResponse):
            self.parse_html(response)
        else:
            self.store(url, status)
        found, self.found = self.found, []
        return found

    def parse_html(self, response: HtmlResponse) -> None:
        url = base = response.url
        root = etree.fromstring(response.body, html_parser(response.encoding))
        if root is None:  # A blank page.
            root = etree.Element("html")
        if (element := root.find("head/base[@href]")) is not None:
            base = urljoin(url, element.get("href"))
        folder, rows = urljoin(base, "."), []
        for reference, text in references(root):
            href = reference.partition("#")[0]
            rows.append((url, self.resolve(base if href[:1] in ("", "?") else folder, href), text))
        self.db.executemany("INSERT INTO links VALUES (?, ?, ?)", rows)
        self.store(url, response.status, is_html=True, title=root.findtext("head/title"))

    def failed(self, failure: Failure) -> None:
        self.store(failure.request.url)

    def store(
        self,
        url: str,
        status: int | None = None,
        *,
        is_html: bool = False,
        title: str | None = None,
        redirect_to: str | None = None,
    ) -> None:
        row = (url, status, is_html, title, redirect_to)
        self.db.execute("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", row)
        self.stored += 1
        if self.stored % BATCH_PAGES == 0:
            self.db.commit()


def main(start_url: str, database: str) -> None:
    db = sqlite3.connect(database)
    db.executescript(SCHEMA)
    process = AsyncCrawlerProcess(SETTINGS)
    process.crawl(SiteSpider, start_url=start_url, db=db)
    process.start()
    db.commit()
    (ok,) = db.execute("SELECT count(*) FROM pages WHERE status / 100 = 2").fetchone()
    db.close()
    print(json.dumps({"ok": ok}))


if __name__ == "__main__":
    main(*sys.argv[1:])
