"""The commands `sitemap read` and `sitemap check`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import freshmap
from freshmap.cli.arguments import (
    Commands,
    Parser,
    add_command,
    add_limit,
    add_settings,
    given_settings,
)
from freshmap.cli.audit.wording import SEVERITY_STYLES, place_of
from freshmap.cli.output import write_records
from freshmap.cli.terminal import inert, paint, say
from freshmap.common.formatting import summary_line
from freshmap.records import Finding, Severity, SitemapEntry

_SETTINGS = ("timeout", "retries", "delay", "user_agent", "header", "proxy", "allow_private")
_COLUMNS = ("loc", "lastmod", "changefreq", "priority")
_UNREAD = ("unreadable", "not-a-sitemap", "too-large")
_ALWAYS_SAID = (*_UNREAD, "remote-part")
_EXAMPLES = 10


def register(commands: Commands) -> None:
    summary, example = "list the entries of a sitemap", "example.com --format csv"
    parser = add_command(commands, "read", read, summary, example, uses_index=False)
    _add_source(parser, "list an index's own entries, and not those of its parts")

    summary, example = "check a sitemap against the protocol", "https://example.com/sitemap.xml"
    parser = add_command(commands, "check", check, summary, example, uses_index=False)
    _add_source(parser, "check an index alone, without its parts")
    parser.add_argument("--base-url", metavar="URL", help="where a local file will be served from")


def _add_source(parser: Parser, no_follow: str) -> None:
    parser.add_argument(
        "source", metavar="FILE|URL|-", help="a sitemap, a site or folder that has one, or stdin"
    )
    parser.add_argument("--no-follow", dest="follow", action="store_false", help=no_follow)
    add_limit(parser)
    add_settings(parser, _SETTINGS)


def read(args: Namespace) -> int:
    counts: Counter[str] = Counter()

    def warn(finding: Finding) -> None:
        counts[finding.code] += 1
        if counts[finding.code] <= _EXAMPLES or finding.code in _ALWAYS_SAID:
            say(f"{place_of(finding)}: {finding.message}", "yellow")

    entries = freshmap.read_sitemap(
        args.source, follow=args.follow, on_finding=warn, **given_settings(args)
    )
    shown = islice(entries, args.limit)
    write_records(args, SitemapEntry, shown, _COLUMNS, "There are no entries.")
    for code, count in counts.items():
        if count > _EXAMPLES and code not in _ALWAYS_SAID:
            say(f"{count - _EXAMPLES:,} more of {code}. `freshmap sitemap check` lists them.")
    return int(any(counts[code] for code in _UNREAD))


def check(args: Namespace) -> int:
    limit, counts = args.limit, Counter[str]()

    def limited(findings: Iterable[Finding]) -> Iterator[Finding]:
        """Yield findings up to the limit, but count them all for the exit code."""
        for finding in findings:
            counts[finding.severity] += 1
            if limit is None or counts.total() <= limit:
                yield finding
            elif finding.code == "remote-part":
                say(finding.message)

    settings = given_settings(args)
    found = freshmap.check_sitemap(
        args.source, follow=args.follow, base_url=args.base_url, **settings
    )
    with suppress(BrokenPipeError):
        if args.format == "table":
            _print_by_cause(limited(found), _EXAMPLES if limit is None else limit)
            say(summary_line({level: counts[level] for level in Severity}))
        else:
            write_records(args, Finding, limited(found), (), "")
    counts.update(finding.severity for finding in found)  # `| head` must not hide a failure.
    return int(counts[Severity.ERROR] > 0)


def _print_by_cause(findings: Iterable[Finding], most: int) -> None:
    counts: Counter[str] = Counter()
    examples: dict[str, list[Finding]] = {}
    for finding in findings:
        counts[finding.code] += 1
        if counts[finding.code] <= most:
            examples.setdefault(finding.code, []).append(finding)
    order = list(SEVERITY_STYLES)
    for group in sorted(examples.values(), key=lambda group: order.index(group[0].severity)):
        first = group[0]
        severity = paint(first.severity, SEVERITY_STYLES[first.severity])
        print(f"{severity} {paint(first.code, 'bold')} ({counts[first.code]:,}): {first.fix}")
        for finding in group:
            url = finding.url if finding.url and finding.url not in finding.message else ""
            print(f"  {inert(f'{place_of(finding)}: {finding.message}')}", end="")
            print(f"  {paint(inert(url[:200]), 'dim')}" if url else "")
        if more := counts[first.code] - len(group):
            print(paint(f"  and {more:,} more: --format csv lists them all", "dim"))
