"""Check that freshmap finds the same HTML pages and broken links as the Scrapy spider.

The two share no HTTP client, HTML parser or URL library. Every difference is printed, and the
exit code is 1 if there is one.
"""

import json
import sqlite3
import sys
from argparse import ArgumentParser
from contextlib import closing
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import unquote

from measure import measure
from sites import PEERS_FOLDER, add_arguments, require_served

HTML_TYPES = ("text/html", "application/xhtml+xml")


class Findings(NamedTuple):
    pages: set[str]
    broken_links: set[str]


class Answer(NamedTuple):
    status: int | None
    redirect_to: str | None


def spelling(*urls: str) -> str:
    """Write a page, or a link's two ends, without the escapes in which crawlers may differ."""
    return " -> ".join(unquote(url, errors="backslashreplace") for url in urls)


def freshmap_findings(url: str, folder: Path) -> Findings:
    def freshmap(*arguments: str) -> StringIO:
        command = [sys.executable, "-m", "freshmap", *arguments, "--index", "freshmap.db"]
        _, output = measure(command, folder)
        return StringIO(output)

    freshmap("crawl", url)
    urls = map(json.loads, freshmap("urls", "--format", "jsonl"))
    links = map(json.loads, freshmap("links", "--broken", "--format", "jsonl"))
    return Findings(
        {
            spelling(row["url"])
            for row in urls
            if row["state"] == "ok" and (row["content_type"] or "").startswith(HTML_TYPES)
        },
        {spelling(row["source"], row["target"] or row["href"]) for row in links},
    )


def scrapy_findings(url: str, folder: Path, python: Path) -> Findings:
    measure([python, PEERS_FOLDER / "scrapy_spider.py", url, "scrapy.db"], folder)
    with closing(sqlite3.connect(folder / "scrapy.db")) as db:
        rows = db.execute("SELECT url, status, redirect_to FROM pages")
        answers = {page: Answer(status, redirect_to) for page, status, redirect_to in rows}
        broken = {page for page in answers if is_broken(page, answers)}
        links = db.execute("SELECT source, target FROM links")
        return Findings(
            {spelling(page) for (page,) in db.execute("SELECT url FROM pages WHERE is_html")},
            {spelling(source, target) for source, target in links if target in broken},
        )


def is_broken(url: str, answers: dict[str, Answer]) -> bool:
    """Follow redirects to their end. A loop is broken; an end outside the site is not."""
    visited = set()
    while url in answers and url not in visited:
        visited.add(url)
        status, redirect_to = answers[url]
        if redirect_to is None:
            return status is None or status >= 400
        url = redirect_to
    return url in visited


def compare(label: str, ours: set[str], theirs: set[str]) -> bool:
    verdict = "the same" if ours == theirs else "DIFFERENT"
    print(f"  {label}: freshmap {len(ours):,}, Scrapy {len(theirs):,}, {verdict}")
    for tool, extra in ("freshmap", ours - theirs), ("Scrapy", theirs - ours):
        for item in sorted(extra):
            print(f"    only {tool}: {item}")
    return ours == theirs


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    add_arguments(parser)
    args = parser.parse_args()
    require_served(args.sites)
    agreed = True
    for name, url in args.sites:
        print(f"{name} ({url})", flush=True)
        with TemporaryDirectory() as folder:
            ours = freshmap_findings(url, Path(folder))
            theirs = scrapy_findings(url, Path(folder), args.peer_python)
        agreed &= compare("HTML pages", ours.pages, theirs.pages)
        agreed &= compare("Broken links", ours.broken_links, theirs.broken_links)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
