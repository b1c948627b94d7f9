"""Crawl generated sites of growing size into SQLite, and time `status` and `show` on each."""

import json
import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from generated_site import GeneratedSite
from measure import least_cost, measure, print_table

FRESHMAP = [sys.executable, "-m", "freshmap"]
TRIES = 3
HEADER = [
    *("Pages", "Links", "CPU ms a page", "To the first", "Peak MB", "Index MB"),
    *("Written, times that", "kB a page"),
    *("status s", "show s", "show a hub s"),
]


def crawl(site: GeneratedSite, folder: Path) -> tuple[float, list[str]]:
    """Return the CPU seconds of a page, and the other figures."""
    with site.served() as [start]:
        flags = ["--format", "json", "--workers", "1"]
        cost, output = measure([*FRESHMAP, "crawl", start, *flags], folder)
    summary = json.loads(output)
    if (summary["ok"], summary["links"]) != (site.pages, site.pages * site.links):
        sys.exit(f"The crawl missed part of the site: {output}")
    # The last page is among the deepest, and every page links to page 1.
    reads = ["status"], ["show", f"{start}{site.pages - 1}"], ["show", f"{start}1"]
    size = (folder / "freshmap.db").stat().st_size
    return cost.cpu_seconds / site.pages, [
        f"{cost.peak_bytes / 1e6:.0f}",
        f"{size / 1e6:,.0f}",
        f"{cost.written_bytes / size:.1f}",
        f"{cost.written_bytes / site.pages / 1000:.1f}",
        *(f"{wall_seconds(arguments, folder):.2f}" for arguments in reads),
    ]


def wall_seconds(arguments: list[str], folder: Path) -> float:
    costs = [measure([*FRESHMAP, *arguments], folder)[0] for _ in range(TRIES)]
    return least_cost(costs).wall_seconds


def sizes(argument: str) -> list[int]:
    return [int(size) for size in argument.split(",")]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=sizes, default=[40_000, 400_000, 1_000_000], metavar="N,N")
    parser.add_argument("--links", type=int, default=GeneratedSite.links, help="of each page")
    parser.add_argument("--weight", type=int, default=GeneratedSite.weight, help="bytes a page")
    args = parser.parse_args()
    rows, first = [], None
    for pages in args.pages:
        with TemporaryDirectory() as folder:
            cpu, figures = crawl(GeneratedSite(pages, args.links, args.weight), Path(folder))
        first = first or cpu
        size = f"{pages:,}", f"{pages * args.links:,}"
        rows.append([*size, f"{cpu * 1000:.2f}", f"{cpu / first:.2f}", *figures])
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
