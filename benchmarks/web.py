"""Time each screen of the web view on a large index: at rest, and while a crawl writes to it.

The index is a copy of the one given, or else a crawl of the JDK manual. The crawl that writes to it
is of a generated site. The server's background work runs meanwhile, as that crawl keeps putting it
out of date. The server runs in this process, so CPU time is that of the answer and its reading.
"""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from shutil import copyfile
from statistics import median
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from generated_site import GeneratedSite
from measure import print_table
from sites import DEFAULT_SITES, require_served

import freshmap

LIMIT_MS = 1000
_open = build_opener(ProxyHandler({})).open
Times = dict[str, list[tuple[float, float]]]  # Wall and CPU milliseconds, by screen.


def call(home: str, name: str, **query: object) -> Any:
    with _open(f"{home}api/{name}?{urlencode(query)}") as answer:
        return json.load(answer)


def screens_of(home: str, word: str) -> dict[str, str]:
    """Choose the address of each screen, and the heaviest uses of those that have filters."""

    def url_at(sort: str, offset: int = 0) -> str:
        found = call(home, "urls", indexable=True, sort=sort, offset=offset, limit=1)
        return str(found["items"][0]["url"])

    def at(path: str, **query: object) -> str:
        return f"{path}?{urlencode(query)}"

    problem = call(home, "problems", sort="-findings")["items"][0]["id"]
    urls, links = call(home, "urls", indexable=True)["total"], call(home, "links")["total"]
    popular, large = url_at("-inlinks"), url_at("-size", urls // 100)
    return {
        "Overview": "",
        "Findings": "findings",
        "Findings, searched": at("findings", q=word),
        "The largest problem": f"findings/{problem}",
        "Alerts": "alerts",
        "Changes": "changes",
        "Changes, grouped": at("changes", group=True),
        "URLs": "urls",
        "URLs, searched": at("urls", q=word),
        "URLs by inlinks": at("urls", sort="-inlinks"),
        "Links": "links",
        "Links, halfway down": at("links", offset=links // 2),
        "Links, broken": at("links", state="broken"),
        "Links, searched": at("links", q=word),
        "Links by target": at("links", sort="target", offset=links // 2),
        "Links to the most linked page": at("links", target=popular),
        "The most linked page": at("page", url=popular),
        "A page larger than 99%": at("page", url=large),
        "Its document and DOM": at("document", url=large),
        "Map": "map",
        "Sitemaps": "sitemaps",
    }


def time_screens(home: str, screens: dict[str, str], rounds: int) -> Times:
    times: Times = {name: [] for name in screens}
    for _ in range(rounds):
        for name, address in screens.items():
            wall, cpu = time.perf_counter(), time.process_time()
            with _open(home + address) as answer:
                answer.read()
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            times[name].append((1000 * wall, 1000 * cpu))
    return times


@contextmanager
def crawling(index: Path, home: str) -> Iterator[None]:
    def fetched() -> int:
        crawl = call(home, "status")["crawl"]
        return int(crawl["running"] and crawl["fetched"])

    with GeneratedSite(10**7, links=50, latency=0.05).served() as [site]:
        command = [sys.executable, "-m", "freshmap", "crawl", site, "--index", str(index)]
        with subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as crawl:
            try:
                while not (before := fetched()):
                    if crawl.poll() is not None:
                        sys.exit("The crawl did not start.")
                    time.sleep(0.5)
                yield
                print(f"Meanwhile the crawl stored {fetched() - before:,} pages.\n")
            finally:
                crawl.terminate()


def measure(index: Path, home: str, word: str, rounds: int) -> float:
    """Print the table, and return the worst time."""
    began = time.perf_counter()
    overview = call(home, "overview", wait=True)
    print(
        f"{overview['states']['ok']:,} URLs and {overview['figures']['links']:,} links. The charts"
        f" and the audit were ready after {time.perf_counter() - began:.0f} s."
    )
    screens = screens_of(home, word)
    at_rest = time_screens(home, screens, rounds)
    with crawling(index, home):
        busy = time_screens(home, screens, rounds)
    rows = []
    for name in screens:
        (rest, rest_cpu), (wall, cpu) = (zip(*x[name], strict=True) for x in (at_rest, busy))
        figures = median(rest_cpu), median(rest), median(cpu), median(wall), max(*rest, *wall)
        rows.append([name, *(f"{ms:.0f}" for ms in figures)])
    print_table(["Screen, ms", "CPU", "Wall", "CPU, crawling", "Wall, crawling", "Worst"], rows)
    return max(float(row[-1]) for row in rows)


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("index", nargs="?", type=Path, help="a SQLite index, which is not changed")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--search", default="string", metavar="WORD", help="a common word")
    args = parser.parse_args()
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory()), "freshmap.db")
        if args.index:
            copyfile(args.index, path)
        else:
            require_served([jdk := DEFAULT_SITES[-1]])
            freshmap.open(path).crawl(jdk.url)
        server = stack.enter_context(freshmap.serve(freshmap.open(path), port=0))
        worst = measure(path, server.url, args.search, args.rounds)
    if worst > LIMIT_MS:
        sys.exit(f"\nThe slowest answer took {worst:,.0f} ms, and the limit is {LIMIT_MS:,}.")


if __name__ == "__main__":
    main()
