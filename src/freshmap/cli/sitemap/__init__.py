"""The `sitemap` command group, with `sitemap audit` and `sitemap write`."""

from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, Parser, add_command, add_site
from freshmap.cli.audit.command import add_audit_command, run_audit
from freshmap.cli.output import write_object
from freshmap.cli.sitemap import reading, submitting
from freshmap.cli.terminal import inert, say
from freshmap.common.formatting import counted
from freshmap.settings import CRAWL_OPTIONS


def register(commands: Commands) -> None:
    summary = "read, check, audit, write and submit sitemaps"
    parser = commands.add_parser(
        "sitemap",
        help=summary,
        description=f"{summary.capitalize()}.",
        epilog="example:\n  freshmap sitemap check https://example.com/sitemap.xml",
    )
    subcommands = parser.add_subparsers(
        title="commands", metavar="COMMAND", parser_class=Parser, required=True
    )
    for add in (reading.register, _register_audit, _register_write, submitting.register):
        add(subcommands)


def _register_audit(commands: Commands) -> None:
    summary = "set the sitemaps against the crawl: orphans, missing pages, broken entries"
    settings = [*CRAWL_OPTIONS, "fail_on", "ignore", "severity"]
    add_audit_command(commands, audit, summary, "https://example.com/docs/", settings)


def audit(args: Namespace) -> int:
    return run_audit(args, freshmap.open(args.index).audit_sitemaps)


def _register_write(commands: Commands) -> None:
    summary = "write a sitemap of the indexable pages, or of a list of URLs"
    example = "--out public --base-url https://example.com/"
    parser = add_command(commands, "write", write, summary, example)
    add = parser.add_argument
    add("--out", metavar="DIR", required=True, help="the folder to write sitemap.xml in")
    add(
        "--base-url", metavar="URL", help="where the site is published, if not where it was crawled"
    )
    add("--from", dest="source", metavar="FILE", help="a URL list or CSV file to use (- for stdin)")
    add("--gzip", action="store_true", help="compress the parts; sitemap.xml is then their index")
    add("--images", action="store_true", help="list the images in each page's content")
    add(
        "--force",
        action="store_true",
        help="write though the crawl is unfinished, is held or lists nothing",
    )
    add_site(parser)


def write(args: Namespace) -> None:
    options = {"base_url": args.base_url, "gzip": args.gzip, "force": args.force}
    if args.source is None:
        index = freshmap.open(args.index)
        written = index.write_sitemap(args.out, images=args.images, site=args.site, **options)
    elif args.images or args.site:
        raise freshmap.UsageError("--images and --site read the index. Drop them, or drop --from.")
    else:
        written = freshmap.write_sitemap(args.source, args.out, **options)
    for notice in written.notices:
        say(notice, "yellow")
    if args.format != "table":
        write_object(args, written)
        return
    entry_point, *parts = written.files
    held = counted(written.urls, "URL") + (f" in {counted(len(parts), 'part')}" if parts else "")
    said = f"Wrote {entry_point}" if written.changed else f"{entry_point} is up to date"
    said = f"{entry_point} stays as it was" if written.held and not written.changed else said
    print(inert(f"{said}: {held}."))
    print(f"Name it in robots.txt with this line:\n{written.robots_line}")
