"""What `audit` and `sitemap audit` share: arguments, the table of formats and the exit code."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING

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


def add_audit_command(
    commands: Commands,
    run: Callable[[Namespace], int],
    summary: str,
    example: str,
    settings: Collection[str],
) -> None:
    parser = add_command(commands, "audit", run, summary, example, formats=list(WRITERS))
    add = parser.add_argument
    add("urls", nargs="*", metavar="DIR|URL", help="crawl this first (default: the index as it is)")
    add("--base-url", metavar="URL", help="where the folder will be published")
    add("--list", metavar="FILE|URL", help="first fetch only the URLs of this list or sitemap")
    add("--baseline", metavar="FILE", help="leave out the findings of this earlier --format json")
    add_site(parser)
    add_limit(parser)
    add_settings(parser, sorted(settings, key=CRAWL_OPTIONS.__contains__))  # The audit's first.


def run_audit(args: Namespace, audit: Callable[..., Report]) -> int:
    settings = given_settings(args)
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
        WRITERS[args.format](report, args.limit)
        for note in report.notes:
            say(note, "yellow")
    return int(report.fails())
