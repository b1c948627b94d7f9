"""Compare the cost of a freshmap crawl with that of its peers, start-up included."""

import json
import shutil
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import stored_site
from measure import Cost, least_cost, measure, print_table
from sites import DEFAULT_SITES, PEERS_FOLDER, Site, add_peer_python, parse_site, require_served

FIRST_CRAWL = "freshmap"
FIRST_INDEX = "freshmap.db"
ROWS = {  # All but the first begin with a copy of the first crawl's index.
    "alone": "--workers 1",
    "unchanged": "recrawl: unchanged",
    "template": "recrawl: new template",
    "text": "recrawl: new text",
}
PEERS = {  # The script, and the file that it writes.
    "floor": ("floor.py", "floor.db"),
    "scrapy": ("scrapy_spider.py", "scrapy.db"),
    "advertools": ("advertools_crawl.py", "advertools.jl"),
    "crawlee": ("crawlee_crawl.py", "crawlee.jl"),
}
WGET2 = "wget2"  # It only mirrors, so its pages are counted as files.
WGET2_MET_A_404 = 8


class Tool(NamedTuple):
    name: str
    command: Sequence[str | Path]  # Prints a JSON object, with the number of 2xx URLs in `ok`.
    output: str
    row: str = ""


class Run(NamedTuple):
    cost: Cost
    pages: int
    stored_bytes: int


def tools_for(url: str, rows: Sequence[str], peers: Sequence[str], python: Path) -> Iterator[Tool]:
    if find_spec("freshmap"):
        crawl = [sys.executable, "-m", "freshmap", "crawl", url, "--format", "json", "--index"]
        yield Tool(FIRST_CRAWL, [*crawl, FIRST_INDEX], FIRST_INDEX)
        for row in rows:
            flags = ["--workers", "1"] if row == "alone" else []
            yield Tool(ROWS[row], [*crawl, f"{row}.db", *flags], f"{row}.db", row)
    else:
        print("freshmap is not installed here: measuring the peers alone.", file=sys.stderr)
    if WGET2 in peers:
        flags = "--quiet", "--recursive", "--level=0", "--no-parent"
        yield Tool(WGET2, [WGET2, *flags, "--directory-prefix=mirror", url], "mirror/**/")
    for name in filter(PEERS.__contains__, peers):
        script, output = PEERS[name]
        # The floor must run on the very libraries that freshmap runs on.
        program = sys.executable if name == "floor" else python
        yield Tool(name, [program, PEERS_FOLDER / script, url, output], output)


def run_tool(url: str, tool: Tool, folder: Path) -> Run:
    is_mirror = tool.name == WGET2
    if tool.name.startswith("recrawl"):
        shutil.copy(folder / FIRST_INDEX, folder / tool.output)
    with stored_site.edited(url, tool.row) if tool.row in stored_site.EDITS else nullcontext():
        cost, summary = measure(tool.command, folder, *[WGET2_MET_A_404] * is_mirror)
    files = [file for file in folder.glob(f"{tool.output}*") if file.is_file()]
    pages = len(files) if is_mirror else json.loads(summary)["ok"]
    if not pages:
        sys.exit(f"{tool.name} found no page. Does the start URL answer with 200?")
    return Run(cost, pages, sum(file.stat().st_size for file in files))


def run_rounds(url: str, tools: Sequence[Tool], repeat: int) -> dict[str, Run]:
    """Run the tools in turn, so that a busy spell on the machine falls on all of them."""
    rounds: dict[str, list[Run]] = defaultdict(list)
    for _ in range(repeat):
        with TemporaryDirectory() as folder:
            for tool in tools:
                rounds[tool.name].append(run_tool(url, tool, Path(folder)))
    return {
        name: runs[-1]._replace(cost=least_cost([run.cost for run in runs]))
        for name, runs in rounds.items()
    }


def cpu_ratio(name: str, runs: dict[str, Run]) -> str:
    if name == FIRST_CRAWL or FIRST_CRAWL not in runs:
        return ""
    first, this = runs[FIRST_CRAWL].cost.cpu_seconds, runs[name].cost.cpu_seconds
    if name.startswith("recrawl"):
        return f"recrawl / first = {this / first:.2f}"
    return f"freshmap / {name} = {first / this:.2f}"


def report(site: Site, runs: dict[str, Run]) -> None:
    # One divisor for all, or a tool would gain by fetching a few more small files.
    pages = next(iter(runs.values())).pages
    print(f"\n{site.name} ({site.url}), CPU divided by {pages:,} pages\n")
    print_table(
        ["Tool", "Pages", "CPU ms/page", "Wall s", "Peak MB", "Stored MB", "CPU ratio"],
        [
            [
                name,
                f"{run.pages:,}",
                f"{run.cost.cpu_seconds * 1000 / pages:.2f}",
                f"{run.cost.wall_seconds:.1f}",
                f"{run.cost.peak_bytes / 1e6:.0f}",
                f"{run.stored_bytes / 1e6:.1f}",
                cpu_ratio(name, runs),
            ]
            for name, run in runs.items()
        ],
    )


def some_of(*known: str) -> Callable[[str], list[str]]:
    def parse(argument: str) -> list[str]:
        names = [] if argument == "none" else argument.split(",")
        if not set(names) <= set(known):
            raise ArgumentTypeError(f"choose from {', '.join(known)}, or none")
        return list(dict.fromkeys(names))

    return parse


def parse_source(argument: str) -> Site | str:
    if argument == stored_site.MENU or Path(argument.partition("#")[0]).exists():
        return argument
    return parse_site(argument)


def compare_on(source: Site | str, args: Namespace) -> None:
    with ExitStack() as servers:
        if isinstance(source, Site):  # Another program serves it, so it cannot be edited.
            site, rows = source, [row for row in args.rows if row not in stored_site.EDITS]
        else:
            url = servers.enter_context(stored_site.served(source))
            site, rows = Site(source, url), args.rows
        tools = list(tools_for(site.url, rows, args.peers, args.peer_python))
        report(site, run_rounds(site.url, tools, args.repeat))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "sites",
        nargs="*",
        type=parse_source,
        default=DEFAULT_SITES,
        metavar="NAME=URL|SOURCE",
        help="a site on loopback, or a folder, an archive, a file of pages or `menu`, which is"
        " served for the run (see stored_site.py; default: the three manuals)",
    )
    add_peer_python(parser)
    parser.add_argument(
        "--rows",
        type=some_of(*ROWS),
        default=list(ROWS),
        metavar="NAME,...",
        help="what to measure beside a first crawl: alone (with one worker), and recrawls that are"
        " unchanged, or find a new template or new text on every page of a SOURCE (default: all)",
    )
    parser.add_argument(
        "--peers",
        type=some_of(*PEERS, WGET2),
        default="floor,scrapy",
        metavar="NAME,...",
        help="any of floor, scrapy, wget2, crawlee, and advertools, which takes minutes"
        " (default: %(default)s)",
    )
    parser.add_argument(
        "--repeat", type=int, default=1, metavar="N", help="report the best of N runs"
    )
    args = parser.parse_args()
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")
    require_served(site for site in args.sites if isinstance(site, Site))
    for source in args.sites:
        compare_on(source, args)


if __name__ == "__main__":
    main()
