"""The commands that follow changes: watch, changes and diff."""

from __future__ import annotations

import sys
import uuid
from argparse import Namespace
from collections import deque
from collections.abc import Iterable
from datetime import UTC, datetime
from html import escape
from threading import Event

import freshmap
from freshmap.cli.alerts import tell
from freshmap.cli.arguments import (
    FORMATS,
    Commands,
    add_command,
    add_limit,
    add_settings,
    add_site,
    given_settings,
)
from freshmap.cli.crawling import add_ray, given_ray
from freshmap.cli.output import write_object, write_records, write_rows
from freshmap.cli.progress import stop_on_signal
from freshmap.cli.serving import add_metrics, metrics
from freshmap.cli.table import cell
from freshmap.cli.terminal import inert, paint, say
from freshmap.common.formatting import counted, describe_signals, excerpt, is_code, marked
from freshmap.errors import UsageError
from freshmap.records import Change, ChangeKind, Status, timestamp
from freshmap.settings import CRAWL_OPTIONS

_GROUP_COLUMNS = ("id", "at", "kind", "pages", "url", "summary")
_COLOURS = {"removed": "red", "added": "green"}


def register(commands: Commands) -> None:
    summary = "keep the index fresh: fetch each URL when it falls due, and print each change"
    example = "https://example.com/docs/ --max-ttl 7d --notify slack://T0/B0/TOKEN"
    parser = add_command(commands, "watch", watch, summary, example, formats=("table", "jsonl"))
    parser.add_argument(
        "urls", nargs="*", metavar="URL", help="where to start (default: every site in the index)"
    )
    parser.add_argument("--for", dest="duration", metavar="DURATION", help="stop after this long")
    parser.add_argument("--webhook", metavar="URL", help="post each change here, as JSON")
    parser.add_argument(
        "--webhook-after",
        type=int,
        metavar="ID",
        help="start the webhook after this change, and not from now (0: the whole feed)",
    )
    add_ray(parser)
    add_metrics(parser)
    add = parser.add_argument_group("after changes").add_argument
    add("--write-sitemap", metavar="DIR", help="rewrite the sitemap in this folder")
    add("--base-url", metavar="URL", help="where the site is published, if not where it is crawled")
    add("--gzip", action="store_true", help="compress the sitemap's parts")
    add("--submit", metavar="ROUTE", help="tell indexnow, google or bing (see sitemap submit)")
    add("--sitemap-url", metavar="URL", help="what to submit (default: the site's sitemap.xml)")
    add("--endpoint", metavar="URL", help="submit here instead")
    add("--key", help="the route's key, or a file that holds it")
    add_settings(parser, [*CRAWL_OPTIONS, "notify"])

    summary = "list the change feed, by id"
    formats = (*FORMATS, "atom")
    parser = add_command(commands, "changes", changes, summary, "--since 7d", formats=formats)
    parser.add_argument("--after", type=int, default=0, metavar="ID", help="only later changes")
    parser.add_argument("--since", metavar="DURATION", help="only changes this recent")
    parser.add_argument(
        "--kind",
        action="append",
        metavar="KIND",
        help=f"only these, of {', '.join(ChangeKind)} (default: all but template)",
    )
    parser.add_argument(
        "--group", action="store_true", help="one row for an edit that was made on many pages"
    )
    add_site(parser)
    add_limit(parser)

    summary = "show a page's last content change, word by word"
    parser = add_command(commands, "diff", diff, summary, "https://example.com/docs/")
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--change", type=int, metavar="ID", help="an earlier change, by its id")
    add_limit(parser)


def watch(args: Namespace) -> int:
    def log(change: freshmap.Change) -> None:
        if args.format == "jsonl":
            write_object(args, change)
        else:
            moved = f" -> {change.to}" if change.to else ""
            line = f"{cell(change.at)}  {change.kind:8}  {change.url}{moved}  {_details(change)}"
            print(inert(line.rstrip()))
        sys.stdout.flush()

    settings, ray = given_settings(args), given_ray(args)
    index = freshmap.open(args.index)
    with stop_on_signal() as stop, metrics(args, index):
        if sys.stderr.isatty():
            say("Watching. Ctrl-C stops.", "dim")
        summary = index.watch(
            *args.urls,
            duration=args.duration,
            webhook=args.webhook,
            webhook_after=args.webhook_after,
            ray=ray,
            on_alert=tell,
            on_change=log,
            on_notice=lambda notice: say(notice, "yellow"),
            after_changes=_sitemap_keeper(args, index, stop),
            stop=stop,
            **settings,
        )
    changed = sum(count for kind, count in summary.changes.items() if kind != ChangeKind.TEMPLATE)
    fetched, found = counted(summary.fetched, "URL"), counted(changed, "change")
    say(f"Stopped. Fetched {fetched}, and found {found}.")
    if summary.stopped_because == "incident":
        say(" ".join(notice for notice in summary.notices if "has an incident" in notice), "red")
        return 1
    return 130 if stop.by_keyboard else 0  # SIGTERM is how a service is asked to end.


def _sitemap_keeper(
    args: Namespace, index: freshmap.Index, stop: Event
) -> freshmap.SitemapKeeper | None:
    if not (args.write_sitemap or args.submit):
        return None
    return freshmap.SitemapKeeper(
        index,
        out=args.write_sitemap,
        base_url=args.base_url,
        gzip=args.gzip,
        to=args.submit,
        sitemap_url=args.sitemap_url,
        endpoint=args.endpoint,
        key=args.key,
        site=args.urls[0] if len(args.urls) == 1 else None,
        on_notice=say,
        stop=stop,
        **given_settings(args),
    )


def changes(args: Namespace) -> None:
    kinds = [kind for given in args.kind or () for kind in given.split(",")]
    index = freshmap.open(args.index)
    chosen = {"after": args.after, "since": args.since, "kind": kinds, "site": args.site}
    if args.group and args.format == "atom":
        raise UsageError("Atom has an entry for each change. Drop --group, or use another format.")
    if args.group:
        rows, shown = index.changes(**chosen, limit=args.limit, group=True), _GROUP_COLUMNS
        write_records(args, freshmap.ChangeGroup, rows, shown, "No changes.")
    elif args.format == "atom":  # A feed reader wants the latest, where a cursor wants the next.
        rows = index.changes(**chosen)
        latest = rows if args.limit is None else deque(rows, args.limit)
        _write_atom(index.status(site=args.site), latest)
    elif args.format == "table":
        rows = index.changes(**chosen, limit=args.limit)
        lines = ((x.id, x.at, x.kind, x.url, x.to, _details(x)) for x in rows)
        write_rows(args, ("id", "at", "kind", "url", "to", "details"), lines, "No changes.")
    else:
        write_records(args, Change, index.changes(**chosen, limit=args.limit), (), "")


def _details(change: Change) -> str:
    return describe_signals(change.details or {})


def diff(args: Namespace) -> None:
    found = freshmap.open(args.index).diff(args.url, change=args.change)
    edits = found.edits[: args.limit] if found else ()
    if args.format != "table":
        write_records(args, freshmap.Edit, edits, (), "")
    elif found is None:
        say("The feed has no content change of this page.")
    else:
        print(paint(f"{cell(found.url)}  {cell(found.at)}  change {found.change}", "dim"))
        print_edits(edits)


def print_edits(edits: tuple[freshmap.Edit, ...]) -> None:
    heading = ""
    for edit in edits:
        if edit.heading != heading:
            print(f"\n{paint(inert(heading := edit.heading), 'bold')}")
        if is_code(edit):
            print(*(_code_line(*piece) for piece in excerpt(edit)), sep="\n")
        else:
            print("  " + " ".join(_piece(kind, inert(text)) for kind, text in excerpt(edit)))


def _code_line(kind: str, text: str) -> str:
    line, sign = inert(text.expandtabs(4)), "-" if kind == "removed" else "+"
    return paint(f"{sign} {line}", _COLOURS[kind]) if kind in _COLOURS else f"  {line}"


def _piece(kind: str, text: str) -> str:
    return paint(marked(kind, text), _COLOURS[kind]) if kind in _COLOURS else text


def _write_atom(status: Status, changes: Iterable[Change]) -> None:
    """Print the change feed as Atom (RFC 4287)."""
    sites = ", ".join(status.sites[:3])
    print('<?xml version="1.0" encoding="UTF-8"?>\n<feed xmlns="http://www.w3.org/2005/Atom">')
    print(f"<id>{_urn(sites)}</id>\n<title>Changes to {_xml_text(sites)}</title>")
    print(f"<updated>{timestamp(datetime.now(UTC).replace(microsecond=0))}</updated>")
    print("<author><name>freshmap</name></author>")
    for change in changes:
        at, moved = timestamp(change.at), f" to {change.to}" if change.to else ""
        print(
            f"<entry><id>{_urn(f'{change.url} {at} {change.id}')}</id>"
            f"<title>{change.kind}: {_xml_text(change.url + moved)}</title>"
            f"<summary>{_xml_text(_details(change))}</summary>"
            f'<link href="{_xml_text(change.url)}"/><category term="{change.kind}"/>'
            f"<updated>{at}</updated></entry>"
        )
    print("</feed>")


def _urn(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_URL, name).urn


def _xml_text(text: str) -> str:
    return escape(inert(text))
