"""What `audit` and `sitemap audit` share: arguments, the table of formats and the exit code."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from functools import partial
from io import TextIOWrapper
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import freshmap
from freshmap.cli import output
from freshmap.cli.arguments import (
    Commands,
    add_command,
    add_limit,
    add_settings,
    add_site,
    given_settings,
)
from freshmap.cli.audit.ci import write_github, write_junit, write_sarif
from freshmap.cli.audit.html import write_html
from freshmap.cli.audit.markdown import write_markdown
from freshmap.cli.audit.table import write_table
from freshmap.cli.output import field_names
from freshmap.cli.progress import live_progress
from freshmap.cli.terminal import say
from freshmap.errors import UsageError
from freshmap.settings import CRAWL_OPTIONS

if TYPE_CHECKING:
    from freshmap import Report

Writer = Callable[["freshmap.Report", int | None], None]

_NEED_A_CRAWL = set(CRAWL_OPTIONS) - {"external_grace"}


def _by_row(write: Callable[[Sequence[str], Iterable[Sequence[object]]], None]) -> Writer:
    def write_report(report: freshmap.Report, limit: int | None) -> None:
        columns = field_names(freshmap.AuditFinding)
        write(columns, map(attrgetter(*columns), islice(report, limit)))

    return write_report


WRITERS: dict[str, Writer] = {
    "table": write_table,
    "json": _by_row(output.write_json),
    "jsonl": _by_row(output.write_jsonl),
    "csv": _by_row(output.write_csv),
    "html": write_html,
    "markdown": write_markdown,
    "sarif": write_sarif,
    "junit": write_junit,
    "github": write_github,
}
_FORMAT_OF_SUFFIX = {f".{name}": name for name in ("json", "jsonl", "csv", "html", "sarif", "xlsx")}
_FORMAT_OF_SUFFIX |= {".htm": "html", ".md": "markdown", ".xml": "junit", ".txt": "table"}


def add_audit_command(
    commands: Commands,
    run: Callable[[Namespace], int],
    summary: str,
    example: str,
    settings: Collection[str],
) -> None:
    parser = add_command(commands, "audit", run, summary, example, formats=[*WRITERS, "xlsx"])
    parser.set_defaults(format=None)  # So that the name of --out can choose it.
    add = parser.add_argument
    add("urls", nargs="*", metavar="DIR|URL", help="crawl this first (default: the index as it is)")
    add("--base-url", metavar="URL", help="where the folder will be published")
    add("--list", metavar="FILE|URL", help="first fetch only the URLs of this list or sitemap")
    add("--baseline", metavar="FILE", help="leave out the findings of this earlier --format json")
    add("--out", metavar="FILE", help="write the report here, in the format that its name suggests")
    add_site(parser)
    add_limit(parser)
    add_settings(parser, sorted(settings, key=CRAWL_OPTIONS.__contains__))  # The audit's first.


def run_audit(args: Namespace, audit: Callable[..., Report]) -> int:
    settings = given_settings(args)
    with _destination(args) as write:
        with live_progress() as progress:
            report = audit(
                *args.urls,
                site=args.site,
                crawl=not _NEED_A_CRAWL.isdisjoint(settings),
                base_url=args.base_url,
                url_list=args.list,
                baseline=args.baseline,
                progress=progress,
                **settings,
            )
        with suppress(BrokenPipeError):  # `| head` must not hide a failure.
            write(report, args.limit)
    with suppress(BrokenPipeError):
        for note in report.notes:
            say(note, "yellow")
        if args.out not in (None, "-"):
            say(f"{report.verdict} Wrote {args.out}.")
    return int(report.fails())


@contextmanager
def _destination(args: Namespace) -> Iterator[Writer]:
    """Yield what writes the report. It is entered before the crawl, so that mistakes fail early."""
    from freshmap.common.outputs import replacing

    if args.out == "":
        raise UsageError("--out is empty. Give it a path.")
    if args.out in (None, "-"):
        if args.format == "xlsx":
            raise UsageError("A workbook cannot be printed. Name its file: --out audit.xlsx")
        yield WRITERS[args.format or "table"]
        return
    path = Path(args.out).expanduser()
    if not (chosen := args.format or _FORMAT_OF_SUFFIX.get(path.suffix.lower())):
        raise UsageError(
            f"The name {args.out} does not tell the report's format. End it in .html, .xlsx or"
            " .csv, or add --format."
        )
    with replacing(path, freshmap.open(args.index).path) as file:
        yield partial(_write_file, file, chosen)


def _write_file(file: BinaryIO, chosen: str, report: Report, limit: int | None) -> None:
    if chosen == "xlsx":
        from freshmap.audit.workbook import write_workbook

        write_workbook(report, file, limit)
        return
    # Without a byte order mark, Excel reads a CSV file in the system's code page.
    text = TextIOWrapper(file, "utf-8-sig" if chosen == "csv" else "utf-8", "backslashreplace")
    try:
        with redirect_stdout(text):
            WRITERS[chosen](report, limit)
    finally:
        text.detach()  # It flushes, and leaves the file open for its owner.
