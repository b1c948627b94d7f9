"""The command `alerts`, and the line that tells of an alert as it opens or closes."""

from argparse import Namespace

import freshmap
from freshmap.cli.arguments import Commands, add_command, add_limit, add_site
from freshmap.cli.output import write_records
from freshmap.cli.table import cell
from freshmap.cli.terminal import inert, paint, say
from freshmap.common.formatting import counted, describe_alert
from freshmap.records import Alert, Severity

_STYLES: dict[str, str] = {Severity.ERROR: "red", Severity.WARNING: "yellow"}


def register(commands: Commands) -> None:
    summary = "list the open alerts, the most important first, and those that closed lately"
    parser = add_command(commands, "alerts", alerts, summary, "--open --format json")
    parser.add_argument("--open", action="store_true", help="only those that are open")
    add_site(parser)
    add_limit(parser)


def alerts(args: Namespace) -> None:
    rows = freshmap.open(args.index).alerts(only_open=args.open, site=args.site, limit=args.limit)
    if args.format != "table":
        write_records(args, Alert, rows, (), "")
    elif listed := list(rows):  # A table's cell would cut off the message, which matters most.
        print("\n\n".join(map(_paragraph, listed)))
    elif args.limit != 0:
        say("No open alerts." if args.open else "No alerts.")


def _paragraph(alert: Alert) -> str:
    closed = f"closed {cell(alert.closed_at)}" if alert.closed_at else "still open"
    head = f"{alert.id}  {alert.severity}  {alert.kind}  {cell(alert.site)}"
    times = f"{counted(alert.pages, 'page')}, opened {cell(alert.opened_at)}, {closed}"
    style = "dim" if alert.closed_at else _STYLES.get(alert.severity)
    return f"{paint(head, style)}\n   {inert(alert.message)}\n   {paint(times, 'dim')}"


def tell(alert: Alert) -> None:
    """Print an alert's news, to standard error."""
    say(describe_alert(alert), "green" if alert.closed_at else _STYLES.get(alert.severity))
