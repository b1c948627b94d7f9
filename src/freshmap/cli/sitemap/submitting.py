"""The commands that tell search engines: sitemap submit, submissions and key."""

from __future__ import annotations

from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, add_command, add_limit, add_settings, given_settings
from freshmap.cli.output import write_object, write_records
from freshmap.cli.terminal import inert, say
from freshmap.common.formatting import counted


def register(commands: Commands) -> None:
    summary = "tell a search engine of a sitemap, or of the pages that changed"
    example = "https://example.com/sitemap.xml --to indexnow --dry-run"
    parser = add_command(commands, "submit", submit, summary, example, formats=("table", "json"))
    add = parser.add_argument
    add("sitemap", metavar="SITEMAP_URL", help="where the sitemap is published")
    add(
        "--to",
        required=True,
        metavar="ROUTE",
        help="indexnow, google, bing, or a retired ping:NAME (google, bing, yahoo, live, ask)",
    )
    add(
        "--key",
        help="the route's key or access token, or a file that holds it or a service account"
        " (default: $FRESHMAP_INDEXNOW_KEY, $FRESHMAP_GOOGLE_KEY or $FRESHMAP_BING_KEY)",
    )
    add("--endpoint", metavar="URL", help="send here instead (for google, an origin)")
    add("--dry-run", action="store_true", help="show the request, and make none")
    add("--all", action="store_true", help="indexnow: also the URLs that it has accepted before")
    add("--site", metavar="URL", help="indexnow: take the pages from this staging site's crawl")
    add("--key-location", metavar="URL", help="indexnow: the key's file or folder, if not the root")
    add(
        "--property",
        metavar="SITE",
        help="google, bing: the site's name there, such as sc-domain:example.com"
        " (default: the sitemap's origin)",
    )
    add_settings(parser, ("timeout", "retries", "max_wait", "user_agent", "proxy"))

    summary = "list the requests made to search engines, the latest first"
    add_limit(add_command(commands, "submissions", submissions, summary, "--limit 10"))

    summary = "put an IndexNow key's file in a site's folder, and print the key"
    parser = add_command(
        commands, "key", key, summary, "--out public", formats=(), uses_index=False
    )
    parser.add_argument("--out", required=True, metavar="DIR", help="the site's root folder")


def submit(args: Namespace) -> None:
    try:
        result = freshmap.open(args.index).submit_sitemap(
            args.sitemap,
            to=args.to,
            endpoint=args.endpoint,
            key=args.key,
            key_location=args.key_location,
            site_property=args.property,
            site=args.site,
            everything=args.all,
            dry_run=args.dry_run,
            **given_settings(args),
        )
    except freshmap.SubmitError as error:
        _report(args, error.result)
        raise
    _report(args, result)


def _report(args: Namespace, result: freshmap.Submitted) -> None:
    if args.format == "json":
        write_object(args, result)
    elif result.preview:
        print(*map(inert, result.preview.split("\n")), sep="\n", flush=True)
        say(_summary(result))
    elif not result.error:
        print(inert(_summary(result)), flush=True)
    for notice in result.notices:
        say(notice, "yellow")


def _summary(result: freshmap.Submitted) -> str:
    if result.held:
        return "Nothing was sent."
    if not result.requests:
        return "No page is due since the last accepted submission. Nothing was sent."
    what = counted(result.urls, "URL") if result.urls else result.sitemap
    if result.requests > 1:
        what += f" in {result.requests:,} requests"
    if result.dry_run:
        shown = " The first is shown." if result.requests > 1 else ""
        return f"Dry run: nothing was sent. This would submit {what}.{shown}"
    verb = "received" if result.route.startswith("ping:") else "accepted"
    return f"{result.endpoint} {verb} {what} (HTTP {result.status})."


def submissions(args: Namespace) -> None:
    rows = freshmap.open(args.index).submissions(limit=args.limit)
    columns = ("at", "route", "sitemap", "urls", "status", "error")
    write_records(args, freshmap.Submission, rows, columns, "Nothing has been submitted.")


def key(args: Namespace) -> None:
    print(freshmap.indexnow_key(args.out), flush=True)
    say(
        f"Its file, KEY.txt, is in {args.out}. Publish that at the site's root, and give the key to"
        " `freshmap sitemap submit --to indexnow` in FRESHMAP_INDEXNOW_KEY."
    )
