"""The command that serves the web view, and the metrics that `watch` serves."""

from __future__ import annotations

import os
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

import freshmap
from freshmap.cli.arguments import Commands, Parser, add_command, add_settings, given_settings
from freshmap.cli.progress import stop_on_signal
from freshmap.cli.terminal import say
from freshmap.web.serving import DEFAULT_PORT, LOOPBACK


def register(commands: Commands) -> None:
    summary = "show the index in a browser, with a JSON API and metrics"
    parser = add_command(commands, "serve", serve, summary, "--port 8000", formats=())
    add = parser.add_argument
    add("--port", type=int, metavar="N", help=f"default: the first free one from {DEFAULT_PORT}")
    add("--host", default=LOOPBACK, help=f"the address to listen on (default: {LOOPBACK})")
    add("--token", help="require this (default: $FRESHMAP_TOKEN; off loopback, a new one)")
    add("--site", metavar="URL", help="with --against, the index's site that is the new version")
    add_settings(parser, ["against", "old_base_url"])


def serve(args: Namespace) -> int:
    index, compared = freshmap.open(args.index), given_settings(args) | {"site": args.site}
    with (
        stop_on_signal() as stop,
        freshmap.serve(
            index, port=args.port, host=args.host, token=args.token, **compared
        ) as server,
    ):
        print(server.url, flush=True)
        say(f"Serving {index.path}, read-only. Ctrl-C stops.", "dim")
        stop.wait()
    return 130 if stop.by_keyboard else 0


def add_metrics(parser: Parser) -> None:
    text = "serve Prometheus metrics here, at /metrics"
    parser.add_argument("--metrics", type=_host_and_port, metavar="[HOST:]PORT", help=text)


@contextmanager
def metrics(args: Namespace, index: freshmap.Index) -> Iterator[None]:
    if args.metrics is None:
        yield
        return
    host, port = args.metrics
    with freshmap.serve(index, host=host, port=port, metrics_only=True) as server:
        is_secret = server.token == os.environ.get("FRESHMAP_TOKEN", "").strip()
        say(f"Metrics are at {server.url.partition('?')[0] if is_secret else server.url}", "dim")
        yield


def _host_and_port(text: str) -> tuple[str, int]:
    if not (found := re.fullmatch(r"(?:([^/]*):)?([0-9]{1,5})", text.strip())):
        raise ArgumentTypeError("must be a port or HOST:PORT, such as 9464 or 0.0.0.0:9464")
    return found[1] or LOOPBACK, int(found[2])
