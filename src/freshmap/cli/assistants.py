"""The commands that give pages to a reader or an assistant: read and mcp."""

import sys
from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, add_command
from freshmap.cli.output import write_object
from freshmap.cli.terminal import inert, say


def register(commands: Commands) -> None:
    summary = "print a stored page as Markdown, or with a #fragment one section of it"
    example = "'https://example.com/docs/api#errors'"
    parser = add_command(commands, "read", read, summary, example, formats=("markdown", "json"))
    parser.add_argument("url", metavar="URL")

    summary = "let an assistant search and read the index, over MCP on standard input and output"
    add_command(commands, "mcp", mcp, summary, "--index /data/site.db", formats=())


def read(args: Namespace) -> None:
    document = freshmap.open(args.index).read(args.url)
    if args.format == "json":
        write_object(args, document)
    elif not document.markdown:
        say(f"{document.url} has no text. If scripts write it, crawl with --render.", "yellow")
    elif sys.stdout.isatty():
        print(*(inert(line.expandtabs(4)) for line in document.markdown.split("\n")), sep="\n")
    else:
        print(document.markdown)


def mcp(args: Namespace) -> None:
    if sys.stdin.isatty():
        say("This is for an MCP client to start, and waits for its messages. Ctrl-D stops.", "dim")
    freshmap.serve_mcp(freshmap.open(args.index))
