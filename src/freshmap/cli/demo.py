"""The `demo` command: a tour of freshmap on a sample site."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import freshmap
from freshmap.cli.arguments import Commands, add_command
from freshmap.cli.changes import print_edits
from freshmap.cli.crawling import print_summary
from freshmap.cli.progress import stop_on_signal
from freshmap.cli.table import write_table
from freshmap.cli.terminal import paint


def register(commands: Commands) -> None:
    summary = "crawl a bundled sample site on loopback, change it, and show what is found"
    parser = add_command(commands, "demo", demo, summary, "--serve", formats=(), uses_index=False)
    parser.add_argument("--serve", action="store_true", help="end in the web view, until Ctrl-C")


def demo(args: Namespace) -> None:
    from contextlib import chdir
    from tempfile import TemporaryDirectory

    from freshmap.cli.demo_site import SampleSite

    # In a folder of its own, the demo meets none of the user's files.
    with TemporaryDirectory() as folder, chdir(folder), SampleSite() as site:
        index = freshmap.open(Path(folder, "demo.db"))
        _step(f"freshmap crawl {site.url}")
        print_summary(index.crawl(site.url, notify=()))

        _step("freshmap urls --state ok")
        pages = [(url.url, url.depth, url.inlinks, url.title) for url in index.urls(state="ok")]
        write_table(("url", "depth", "inlinks", "title"), pages, is_limited=True)

        _step("freshmap links --broken")
        broken = [(x.source, x.line, x.target, x.text) for x in index.links(state="broken")]
        write_table(("source", "line", "target", "text"), broken, is_limited=True)

        print("\nNow one article is edited, and so is the sidebar of every page.")
        seen = max(change.id for change in index.changes())
        site.edit()
        _step("freshmap crawl")
        print_summary(index.crawl(site.url, notify=()))

        _step(f"freshmap changes --after {seen}")
        changes = list(index.changes(after=seen))
        write_table(
            ("id", "kind", "url"), [(x.id, x.kind, x.url) for x in changes], is_limited=True
        )
        for diff in filter(None, (index.diff(change.url) for change in changes)):
            _step(f"freshmap diff {diff.url}")
            print_edits(diff.edits)
        if args.serve:
            _serve(index)
    print("\nThe sample's index is gone again. Now try your own site: freshmap crawl URL")
    if not args.serve:
        print("Or see this one in a browser: freshmap demo --serve")


def _serve(index: freshmap.Index) -> None:
    _step("freshmap serve")
    with stop_on_signal() as stop, freshmap.serve(index) as server:
        print(f"Open {server.url} in a browser. Ctrl-C ends the demo.", flush=True)
        stop.wait()


def _step(command: str) -> None:
    print(paint(f"\n$ {command}", "cyan"))
