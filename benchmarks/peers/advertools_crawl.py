"""advertools as an SEO would run it: `crawl` with `follow_links`, kept to the one site.

It writes one JSON line for each URL, with the links and the page's SEO facts.

    python benchmarks/peers/advertools_crawl.py URL OUTPUT.jl
"""

import json
import os
import re
import sys
from pathlib import Path
from typing import Self
from urllib.parse import urljoin, urlsplit

import advertools
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

OK_STATUS = re.compile(rb'"status": 2\d\d')


class SameOrigin:
    """Drops redirects to another origin. Scrapy's own offsite filter ignores the port."""

    def __init__(self, origin: str) -> None:
        self.origin = origin

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler.settings["START_ORIGIN"])

    def process_request(self, request: Request) -> None:
        if not request.url.startswith(self.origin):
            raise IgnoreRequest


def prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def main(start: str, output: str) -> None:
    # advertools starts the `scrapy` command, which in turn must import SameOrigin.
    prepend("PATH", Path(sys.executable).parent)
    prepend("PYTHONPATH", Path(__file__).parent)
    advertools.crawl(
        start,
        output,
        follow_links=True,
        allowed_domains=[urlsplit(start).hostname],
        include_url_regex="^" + re.escape(urljoin(start, ".")),
        custom_settings={
            "START_ORIGIN": urljoin(start, "/"),
            "DOWNLOADER_MIDDLEWARES": {"advertools_crawl.SameOrigin": 0},
            "COOKIES_ENABLED": False,  # A cookie can set off a download of the public suffix list.
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "LOG_LEVEL": "ERROR",
        },
    )
    with Path(output).open("rb") as lines:
        print(json.dumps({"ok": sum(1 for line in lines if OK_STATUS.search(line))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
