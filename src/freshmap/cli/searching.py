"""The commands that read the stored pages: search and extract."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice

import freshmap
from freshmap.cli.arguments import Commands, add_command, add_limit, add_site, add_url_filters
from freshmap.cli.output import write_records, write_rows
from freshmap.cli.terminal import inert, paint, say
from freshmap.errors import UsageError

_HITS_SHOWN = 10


def register(commands: Commands) -> None:
    summary = "find the sections that answer a question or hold some words, best first"
    parser = add_command(commands, "search", search, summary, "how do I change my password")
    parser.add_argument(
        "words",
        nargs="+",
        metavar="WORDS",
        help='also "a phrase", this AND that, this OR that, -without, pre*',
    )
    parser.takes_dashed_words = True
    parser.add_argument(
        "--all", action="store_true", help="also noindex pages, duplicates, stubs and error pages"
    )
    add_site(parser)
    add_limit(parser)

    summary = "pull fields from the stored pages by CSS or XPath, in the order of their URLs"
    example = "heading=h1 'images[]=img@src' 'tables=count(//table)' --format csv"
    parser = add_command(commands, "extract", extract, summary, example)
    parser.add_argument(
        "fields",
        nargs="+",
        metavar="NAME=SELECTOR",
        help="the text of the first match; SELECTOR@ATTRIBUTE for an attribute;"
        " NAME[] for a list of all the matches",
    )
    add_url_filters(parser)
    add_site(parser)
    add_limit(parser)


def search(args: Namespace) -> None:
    left_out = [0]
    with _indexing_progress() as show:
        hits = freshmap.open(args.index).search(
            " ".join(args.words),
            site=args.site,
            limit=args.limit,
            all=args.all,
            progress=show,
            on_notice=_notice,
            on_left_out=left_out.append,
        )
    if args.format == "table":
        _write_hits(args, hits)
    else:
        write_records(args, freshmap.Hit, hits, (), "")
    if left_out[-1]:
        kinds = "noindex pages, duplicates, stubs or error pages"
        say(f"Matches left out as {kinds}: {left_out[-1]:,}. --all lists them.", "dim")


def _write_hits(args: Namespace, hits: Iterator[freshmap.Hit]) -> None:
    shown = 0
    for shown, hit in enumerate(islice(hits, args.limit or _HITS_SHOWN), 1):
        name, address = paint(inert(_trail(hit)), "bold"), paint(inert(hit.section_url), "cyan")
        lines = name, address, _marked(hit)
        print("\n" * (shown > 1) + "\n".join(filter(None, lines)))
    if not shown and args.limit != 0:
        say("No pages match.")
    elif next(hits, None):
        say(f"These are the best {shown}. For more, add --limit N or --format csv.", "dim")


def _trail(hit: freshmap.Hit) -> str:
    """Name a hit by its headings, after its title unless the first of them says the same."""
    title, first = hit.title or "", next(iter(hit.headings), "")
    is_repeated = bool(first) and (first in title or title in first)
    return " › ".join(filter(None, ("" if is_repeated else title, *hit.headings)))


def _notice(text: str) -> None:
    say(text, "yellow")


def _marked(hit: freshmap.Hit) -> str:
    text, done = "", 0
    for start, end in hit.highlights:
        text += inert(hit.snippet[done:start]) + paint(inert(hit.snippet[start:end]), "yellow")
        done = end
    return text + inert(hit.snippet[done:])


@contextmanager
def _indexing_progress() -> Iterator[Callable[[int, int], None] | None]:
    """Most searches index nothing, so the bar is made only when there is work to show."""
    with ExitStack() as stack:

        @cache
        def bar() -> Callable[[int, int], None]:
            from rich.console import Console
            from rich.progress import Progress

            display = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = display.add_task("Indexing new and changed pages")
            return lambda done, total: display.update(task, completed=done, total=total)

        yield (lambda done, total: bar()(done, total)) if sys.stderr.isatty() else None


def extract(args: Namespace) -> None:
    fields: dict[str, str] = {}
    for argument in args.fields:
        name, equals, selector = map(str.strip, argument.partition("="))
        if not equals:
            raise UsageError(f"{argument!r} has no name. Write NAME=SELECTOR, such as heading=h1.")
        if name in fields:
            raise UsageError(f"There is already a column named {name}. Choose another name.")
        fields[name] = selector
    rows = freshmap.open(args.index).extract(
        fields,
        include=args.include,
        exclude=args.exclude,
        site=args.site,
        limit=args.limit,
        on_notice=_notice,
    )
    cells = (list(row.values()) for row in rows)
    if args.format == "table":
        cells = ([_joined(value) for value in row] for row in cells)
    write_rows(args, rows.columns, cells, "No stored pages match.")


def _joined(value: object) -> object:
    return " | ".join(map(str, value)) if isinstance(value, list) else value
