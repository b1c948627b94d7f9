"""The commands that read an index: status, urls, links, show and sql."""

from __future__ import annotations

from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, add_command, add_limit, add_site
from freshmap.cli.output import field_names, write_object, write_records, write_rows
from freshmap.cli.table import cell, cut, write_fields
from freshmap.cli.terminal import paint
from freshmap.common.formatting import counted
from freshmap.records import State, WhyNot

_URL_COLUMNS: dict[str | None, tuple[str, ...]] = {
    None: ("url", "state", "status", "depth", "inlinks", "title"),
    State.OK: ("url", "status", "depth", "inlinks", "title"),
    State.QUEUED: ("url", "depth", "inlinks", "error"),
    State.REDIRECT: ("url", "status", "inlinks", "redirect_to"),
    State.BROKEN: ("url", "status", "inlinks", "error"),
    State.BLOCKED: ("url", "inlinks", "reason"),
    State.SKIPPED: ("url", "inlinks", "reason"),
}
_WHY_NOT_COLUMNS: dict[str, tuple[str, ...]] = {
    WhyNot.CANONICAL: ("url", "inlinks", "canonical", "duplicate_of"),
    WhyNot.REDIRECT: _URL_COLUMNS[State.REDIRECT],
    WhyNot.BROKEN: _URL_COLUMNS[State.BROKEN],
}


def register(commands: Commands) -> None:
    summary = "count the URLs by state, and describe the last crawl"
    add_site(add_command(commands, "status", status, summary, "--format json"))

    parser = add_command(commands, "urls", urls, "list URLs, by address", "--state broken")
    parser.add_argument(
        "--state", type=str.lower, choices=list(map(str, State)), help="only URLs in this state"
    )
    verdict = parser.add_mutually_exclusive_group()
    verdict.add_argument(
        "--indexable", action="store_const", const=True, help="only what a search engine may index"
    )
    verdict.add_argument(
        "--why-not",
        type=str.lower,
        choices=list(map(str, WhyNot)),
        help="only URLs that are not indexable for this reason",
    )
    add_site(parser)
    add_limit(parser)

    summary = "list links, by source and then in the page's order"
    parser = add_command(commands, "links", links, summary, "--broken --format csv")
    parser.add_argument("--broken", action="store_true", help="only links whose target fails")
    parser.add_argument("--dangling", action="store_true", help="only links to queued URLs")
    parser.add_argument("--from", dest="source", metavar="URL", help="only links on this page")
    parser.add_argument("--to", dest="target", metavar="URL", help="only links to this URL")
    add_site(parser)
    add_limit(parser)

    summary = "show all that is known of one URL"
    parser = add_command(commands, "show", show, summary, "https://example.com/docs/")
    parser.add_argument("url", metavar="URL")

    summary = "run a read-only query on the relations urls and links"
    example = '"SELECT url, inlinks FROM urls ORDER BY inlinks DESC LIMIT 10"'
    parser = add_command(commands, "sql", sql, summary, example)
    parser.add_argument("query", metavar="QUERY")
    add_limit(parser)


def status(args: Namespace) -> None:
    index = freshmap.open(args.index)
    result = index.status(site=args.site)
    if args.format != "table":
        write_object(args, result)
        return
    sites, more = result.sites[:10], len(result.sites) - 10
    failing = f"{result.failing:,} still ok, but failed last time" if result.failing else None
    is_waiting = result.next_due_at and not result.due
    next_due = f", the next at {cell(result.next_due_at)}" if is_waiting else ""
    alerts = len(list(index.alerts(only_open=True, site=args.site)))
    write_fields(
        {
            "sites": ", ".join(sites) + (f" and {more:,} more" if more > 0 else ""),
            **{name: f"{getattr(result, name):,}" for name in ("urls", *State, "links")},
            "failing": failing,
            "queue": f"{counted(result.queue, 'URL')} to fetch",
            "due": f"{result.due:,}{next_due}",
            "last crawl": result.last_crawl and _describe(result.last_crawl),
            "alerts": f"{alerts:,} open. See `freshmap alerts`." if alerts else None,
        }
    )


def _describe(run: freshmap.LastCrawl) -> str:
    ending = "complete" if run.complete else f"not complete ({run.stopped_because})"
    ending = ending if run.finished_at else "still running, or killed"
    return f"{cell(run.started_at)}, {run.fetched:,} fetched, {ending}"


def urls(args: Namespace) -> None:
    rows = freshmap.open(args.index).urls(
        state=args.state,
        indexable=args.indexable,
        why_not=args.why_not,
        site=args.site,
        limit=args.limit,
    )
    columns = _WHY_NOT_COLUMNS.get(args.why_not, _URL_COLUMNS[args.state])
    write_records(args, freshmap.Url, rows, columns, "No URLs match.")


def links(args: Namespace) -> None:
    states = [state for state in ("broken", "dangling") if getattr(args, state)]
    rows = freshmap.open(args.index).links(
        state=states, source=args.source, target=args.target, site=args.site, limit=args.limit
    )
    if args.format != "table":
        write_records(args, freshmap.Link, rows, (), "")
        return
    table = ((x.source, x.line, x.kind, x.target or x.href, x.state, x.text) for x in rows)
    columns = ("source", "line", "kind", "target", "state", "text")
    write_rows(args, columns, table, f"No {' or '.join(states) or 'such'} links.")


def show(args: Namespace) -> None:
    page = freshmap.open(args.index).show(args.url)
    if args.format != "table":
        write_object(args, page)
        return
    fields = {name: getattr(page, name) for name in field_names(page)}
    write_fields({name: value for name, value in fields.items() if not isinstance(value, tuple)})
    _section(
        "Path from the start", [f"{depth}  {cell(url)}" for depth, url in enumerate(page.path)]
    )
    _section(
        "Top incoming links",
        [f'{cell(x.source)}  "{cut(cell(x.text), 60)}" ({x.region})' for x in page.top_inlinks],
    )
    _section("Outline", [f"{'  ' * (x.level - 1)}h{x.level} {cell(x.text)}" for x in page.outline])
    _section("Visits", [f"{cell(x.at)}  {x.outcome:9}  ttl {cell(x.ttl)}" for x in page.history])
    _section("Headers", [f"{cell(name)}: {cell(value)}" for name, value in page.headers])


def _section(title: str, lines: list[str]) -> None:
    if lines:
        print(f"\n{paint(title, 'bold')}", *lines, sep="\n  ")


def sql(args: Namespace) -> None:
    rows = freshmap.open(args.index).sql(args.query, limit=args.limit)
    write_rows(args, rows.columns, (list(row.values()) for row in rows), "No rows.")
