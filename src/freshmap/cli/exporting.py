"""The commands that write an index out: export and copy."""

from argparse import Namespace

import freshmap
from freshmap.cli.arguments import (
    Commands,
    add_command,
    add_settings,
    add_site,
    add_url_filters,
    given_settings,
)
from freshmap.cli.output import write_object
from freshmap.cli.terminal import say
from freshmap.common.formatting import counted
from freshmap.export.run import INCREMENTAL, Format

_LEFT_OUT = {
    "noindex": "noindex page",
    "redirect": "redirect stub",
    "not-found": "error page",
    "duplicate": "exact duplicate",
    "canonical": "canonicalised duplicate",
}


def register(commands: Commands) -> None:
    summary = "write the pages, the tables or the link graph out for other tools"
    example = "--as jsonl --out chunks.jsonl --after 528"
    parser = add_command(commands, "export", export, summary, example, formats=("table", "json"))
    parser.add_argument(
        "--as",
        dest="kind",
        required=True,
        type=str.lower,
        choices=list(map(str, Format)),
        help="markdown, jsonl and llms hold main content; csv and parquet, the tables",
    )
    parser.add_argument(
        "--out",
        metavar="PATH",
        required=True,
        help="a folder for markdown, llms, csv and parquet, else a file (for jsonl, - is stdout)",
    )
    parser.add_argument(
        "--after",
        type=int,
        metavar="ID",
        help="only what changed since the export that gave this cursor",
    )
    parser.add_argument(
        "--all", action="store_true", help="keep noindex pages, duplicates, stubs and error pages"
    )
    add_url_filters(parser)
    add_site(parser)
    add_settings(parser, ["chunk_size"])


def export(args: Namespace) -> None:
    if args.out == "-" and args.format != "table":
        raise freshmap.UsageError("The chunks take stdout. Drop --format, or give --out a file.")
    index = freshmap.open(args.index)
    done = index.export(
        args.out,
        format=args.kind,
        after=args.after,
        site=args.site,
        all=args.all,
        include=args.include,
        exclude=args.exclude,
        **given_settings(args),
    )
    for notice in done.notices:
        say(notice, "yellow")
    if args.format != "table":
        write_object(args, done)
        return
    shown = {name: count for name, count in done.counts.items() if count or name != "deletions"}
    held = ", ".join(counted(count, name.removesuffix("s")) for name, count in shown.items())
    say(f"Exported to {'stdout' if done.out == '-' else done.out}: {held}.")
    if done.left_out:
        kinds = ", ".join(counted(count, _LEFT_OUT[why]) for why, count in done.left_out.items())
        say(f"Left out: {kinds}. --all keeps them.")
    if args.kind in INCREMENTAL:
        say(f"For what changes next, pass --after {done.cursor}")
    else:
        say(f"For what changes next: freshmap changes --after {done.cursor}")


def register_copy(commands: Commands) -> None:
    summary = "copy an index whole, between SQLite and PostgreSQL"
    example = "freshmap.db postgresql://me@localhost/sites"
    parser = add_command(
        commands, "copy", copy, summary, example, formats=("table", "json"), uses_index=False
    )
    parser.add_argument("source", metavar="FROM", help="a file's path, or postgresql://...")
    parser.add_argument("destination", metavar="TO", help="likewise, with no index there yet")


def copy(args: Namespace) -> None:
    done = freshmap.copy(args.source, args.destination)
    if done.shortened:
        say(f"Shortened {counted(done.shortened, 'URL')} too long for PostgreSQL.", "yellow")
    if args.format != "table":
        write_object(args, done)
        return
    say(
        f"Copied {counted(done.sites, 'site')} to {freshmap.open(args.destination).path}:"
        f" {counted(done.urls, 'URL')}, {counted(done.links, 'link')}"
        f" and {counted(done.changes, 'change')}."
    )
