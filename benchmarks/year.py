"""Watch a changing site for a year, on a simulated clock, and print what is held each month.

The site keeps its size, so whatever still grows once the longest retention has passed is a leak.
"""

import gc
import resource
import sqlite3
import sys
from argparse import ArgumentParser
from contextlib import closing
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

from measure import MAXRSS_BYTES, print_table

import freshmap

DAY, MONTH = 86400, 365 * 86400 / 12
BEGINNING = 1_800_000_000
LIFE = 60  # Days, of a story.
TABLES = ("url", "link", "label", "response", "change", "revision", "listing", "sitemap")


class Newspaper:
    """A story is edited daily for a week, and removed at `LIFE` days. The template changes every
    fortnight, its query strings every third day, and the server is down for a day in every 45.
    """

    def __init__(self, stories: int, days_down: float = 1) -> None:
        self._gap, self._days_down = LIFE / stories, days_down

    def answer(self, origin: str, path: str, day: float) -> tuple[int, str]:
        if day % 45 >= 45 - self._days_down:
            return 500, ""
        newest = int(day / self._gap)
        stories = range(newest - round(LIFE / self._gap) + 1, newest + 1)
        edited = {f"/story/{n}": int(min(day, n * self._gap + 7)) for n in stories}
        path = path.partition("?")[0]
        if path == "/robots.txt":
            return 200, f"Sitemap: {origin}/sitemap.xml"
        if path == "/sitemap.xml":  # Its part has a new name every month.
            part = f"<sitemap><loc>{origin}/part-{day // 30:.0f}.xml</loc></sitemap>"
            return 200, f"<sitemapindex>{part}</sitemapindex>"
        if path == f"/part-{day // 30:.0f}.xml":
            entry = "<url><loc>{}{}</loc><lastmod>{:%Y-%m-%d}</lastmod></url>"
            entries = (entry.format(origin, at, self._date(on)) for at, on in edited.items())
            return 200, f"<urlset>{''.join(entries)}</urlset>"
        if path == "/":
            return 200, self._page(path, "".join(f'<a href="{at}">{at}</a>' for at in edited), day)
        if path == "/about":
            return 200, self._page(path, "<p>We print the news.", day)
        if path in edited:
            text = f"<p>On day {edited[path]}, more was known of {path}." + "<p>So it goes." * 40
            return 200, self._page(path, text, day)
        return 404, ""

    def _date(self, day: int) -> datetime:
        return datetime.fromtimestamp(BEGINNING + day * DAY, UTC)

    def _page(self, title: str, content: str, day: float) -> str:
        token, theme = int(day // 3), int(day // 14)
        return (
            f'<title>{title}</title><link rel="stylesheet" href="/site.css?v={token}">'
            f'<nav><a href="/">Home</a> <a href="/about?from={token}">About</a>'
            f' <a href="https://sponsor-{theme}.example/">Sponsor {theme}</a></nav>'
            f"<main><h1>{title}</h1>{content}</main><footer>Edition {theme}</footer>"
        )


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        day = (self.server.clock() - BEGINNING) / DAY
        status, text = self.server.site.answer(f"http://{self.headers['Host']}", self.path, day)
        self.send_response(status)
        self.send_header("Content-Type", "text/xml" if ".xml" in self.path else "text/html")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: object) -> None:
        pass


class SamplingClock:
    """Sleeping takes no time, and the first sleep in each month takes a sample."""

    def __init__(self, index: Path) -> None:
        self._index, self._now, self._largest_log = index, float(BEGINNING), 0
        self.samples: list[dict[str, float]] = []

    def __call__(self) -> float:
        return self._now

    def sleep(self, seconds: float) -> None:
        self._now += seconds
        self._largest_log = max(self._largest_log, Path(f"{self._index}-wal").stat().st_size)
        if self._now - BEGINNING >= (len(self.samples) + 1) * MONTH:
            self.samples.append(self._sample())
            self._largest_log = 0

    def _sample(self) -> dict[str, float]:
        gc.collect()
        with closing(sqlite3.connect(self._index)) as db:
            [[pages]], [[page_size]] = map(db.execute, ("PRAGMA page_count", "PRAGMA page_size"))
            rows = {x: db.execute(f"SELECT count(*) FROM {x}").fetchone()[0] for x in TABLES}
        return {
            "Peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_BYTES / 1e6,
            "Python blocks": sys.getallocatedblocks(),
            "Index kB": pages * page_size / 1e3,
            "Log MB": self._largest_log / 1e6,
            **rows,
        }


def simulate(folder: Path, months: int, site: Newspaper, min_ttl: str) -> list[dict[str, float]]:
    clock = SamplingClock(folder / "year.db")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.site, server.clock = site, clock
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            freshmap.open(folder / "year.db", clock=clock).watch(
                f"http://127.0.0.1:{server.server_port}/",
                duration=months * MONTH + 1,
                retries=0,  # The pauses between tries are in real time.
                min_ttl=min_ttl,
                check_every="12h",  # Each check is two real requests.
            )
        finally:
            server.shutdown()
    return clock.samples


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=12)
    parser.add_argument("--stories", type=int, default=30, help="at any one time")
    parser.add_argument("--min-ttl", default="6h")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        samples = simulate(Path(folder), args.months, Newspaper(args.stories), args.min_ttl)
    rows = [[str(n), *(f"{x:,.0f}" for x in row.values())] for n, row in enumerate(samples, 1)]
    print_table(["Month", *samples[0]], rows)


if __name__ == "__main__":
    main()
