"""The commands that write an index: crawl, worker and reparse."""

from __future__ import annotations

import shlex
from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, Parser, add_command, add_settings, given_settings
from freshmap.cli.output import write_object
from freshmap.cli.progress import live_progress, stop_on_signal
from freshmap.cli.terminal import paint, say
from freshmap.common.formatting import counted
from freshmap.settings import CRAWL_OPTIONS, WORKER_OPTIONS

_STAGES = ("fetch", "parse", "batch")
_WHY_INCOMPLETE = {
    "max-pages": "it stopped at --max-pages",
    "interrupted": "it was interrupted",
    "host-unavailable": "a host was not available",
    "incident": "a site has an incident",
}


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "crawl",
        crawl,
        "crawl sites into the index: find new URLs, revalidate known ones, resume if cut short",
        "https://example.com/docs/ --exclude '/docs/old/*' --max-pages 1000",
    )
    parser.add_argument(
        "urls",
        nargs="*",
        metavar="URL|DIR",
        help="where to start, or a built site's folder (default: every site in the index)",
    )
    parser.add_argument(
        "--base-url", metavar="URL", help="where the folder, or a list's paths, are published"
    )
    parser.add_argument(
        "--list", metavar="FILE|URL", help="fetch only the URLs of this list or sitemap"
    )
    parser.add_argument(
        "--due", action="store_true", help="fetch only what is new or whose TTL has run out"
    )
    add_ray(parser)
    add_settings(parser, [*CRAWL_OPTIONS, "notify"])

    summary = "rebuild links and facts from the stored pages, with no network"
    parser = add_command(commands, "reparse", reparse, summary, "--index site.db")
    add_settings(parser, ["content_selector", "template_selector", "max_links"])


def crawl(args: Namespace) -> int:
    settings, ray = given_settings(args), given_ray(args)
    try:
        with stop_on_signal() as stop, live_progress() as progress:
            index = freshmap.open(args.index)
            summary = index.crawl(
                *args.urls,
                base_url=args.base_url,
                url_list=args.list,
                due=args.due,
                ray=ray,
                progress=progress,
                stop=stop,
                **settings,
            )
    except freshmap.CrawlError as error:
        if args.format != "table":
            write_object(args, error.summary)
        elif error.summary.stopped_because == "incident" and error.summary.fetched:
            print_summary(error.summary)
        for notice in error.summary.notices:  # Such as other sites' alerts.
            if notice not in str(error):
                say(notice, "yellow")
        raise
    if args.format == "table":
        print_summary(summary)
    else:
        write_object(args, summary)
    for notice in summary.notices:
        say(notice, "yellow")
    if args.format == "table":
        say(f"Next: {_next_step(args, summary)}")
    return 130 if summary.stopped_because == "interrupted" else 0


def print_summary(summary: freshmap.Summary) -> None:
    unchanged = f" ({summary.not_modified:,} not modified)" if summary.not_modified else ""
    if summary.complete:
        ending = paint("The crawl is complete.", "green")
    else:
        why = _WHY_INCOMPLETE.get(summary.stopped_because or "", summary.stopped_because)
        ending = paint(f"The crawl is not complete: {why}.", "yellow")
    fetched = counted(summary.fetched, "URL")
    print(f"Fetched {fetched}{unchanged} in {summary.seconds:.1f} s. {ending}")
    if changes := [f"{count:,} {kind}" for kind, count in summary.changes.items() if count]:
        print(f"Changes: {', '.join(changes)}.")
    states = ("ok", "redirect", "broken", "queued", "blocked", "skipped")
    counts = [f"{getattr(summary, state):,} {state}" for state in states if getattr(summary, state)]
    links = counted(summary.links, "link")
    print(f"The index holds {links}, and these URLs: {', '.join(counts)}.", flush=True)


def _next_step(args: Namespace, summary: freshmap.Summary) -> str:
    index = f" --index {shlex.quote(str(freshmap.open(args.index).path))}" if args.index else ""
    if not summary.complete:
        return "run the same command again to resume."
    if any(count for kind, count in summary.changes.items() if kind not in ("new", "template")):
        return f"freshmap changes --since 1h{index}"
    return f"freshmap {'links --broken' if summary.broken else 'urls'}{index}"


def reparse(args: Namespace) -> None:
    result = freshmap.open(args.index).reparse(**given_settings(args))
    if args.format != "table":
        write_object(args, result)
        return
    pages, links = counted(result.pages, "page"), counted(result.links, "link")
    print(f"Parsed {pages} in {result.seconds:.1f} s. The index holds {links}.")
    if result.queued:
        say(f"Still queued: {counted(result.queued, 'URL')}. `freshmap crawl` fetches them.")


def register_worker(commands: Commands) -> None:
    summary = "be one more worker on an index: fetch and parse its queue, and detect changes"
    example = "--index postgresql://crawler@db.example.com/sites --stage parse --stay"
    parser = add_command(commands, "worker", worker, summary, example)
    parser.add_argument(
        "--stage",
        action="append",
        type=str.lower,
        choices=_STAGES,
        help="do only this; batch is depths, changes and rank (may be repeated)",
    )
    parser.add_argument(
        "--idle", default=10, metavar="DURATION", help="end after this long with no work (10s)"
    )
    parser.add_argument("--stay", action="store_true", help="wait for more work, until stopped")
    add_settings(parser, WORKER_OPTIONS)


def worker(args: Namespace) -> int:
    with stop_on_signal() as stop:
        done = freshmap.open(args.index).work(
            stages=args.stage or _STAGES,
            idle=None if args.stay else args.idle,
            on_notice=lambda notice: say(notice, "yellow"),
            stop=stop,
            **given_settings(args),
        )
    if args.format == "table":
        print(f"Fetched {counted(done.fetched, 'URL')}, and parsed {counted(done.parsed, 'page')}.")
    else:
        write_object(args, done)
    return 130 if stop.by_keyboard else 0


def add_ray(parser: Parser) -> None:
    parser.add_argument(
        "--ray",
        nargs="?",
        const=True,
        default=False,
        metavar="ADDRESS",
        help="run the workers as Ray actors: here, or on the cluster at HOST:PORT",
    )


def given_ray(args: Namespace) -> bool | str:
    """Return the value of `--ray`. In `--ray URL`, the URL is a seed, and joins `args.urls`."""
    address: bool | str = args.ray
    if isinstance(address, str) and address.lower().startswith(("http://", "https://")):
        args.urls = [address, *args.urls]
        return True
    return address
