"""Turning alerts into one short message, in which crawled text can mention or link no one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from freshmap import urls
from freshmap.alerts.queries.store import StoredAlert
from freshmap.common.formatting import counted
from freshmap.records import AlertKind, Severity, moment_at

_DETAILED_CHARACTERS, _MOST_CHARACTERS = 900, 1500  # Discord refuses a message over 2,000.
_LONGEST_TITLE, _LONGEST_LINE = 140, 240
_FILE_ENDINGS = "html?|php|aspx?|jsp|xml|gz|txt|pdf|json|css|js|png|jpe?g|gif|svg|webp"
# Chat and mail programs find mentions and links in plain text too, and each has markup of its
# own. So the characters are replaced, and not escaped.
_MARKUP = str.maketrans({"<": "‹", ">": "›", "[": "(", "]": ")", "@": "(at)", "\\": "⧵", "`": "'"})
_LINKS = [
    (re.compile(r"&(?=#?\w+;)"), "＆"),  # An entity.
    (re.compile(r"(?<=[^\W\d]):(?=[^\s)])|:(?=//)"), "(:)"),  # A scheme.
    (re.compile(r"(?<![^\s(])//"), "/ /"),
    (re.compile(rf"(?<=[\w-])[.。．｡](?=[^\W\d_])(?!(?:{_FILE_ENDINGS})(?![\w-]))", re.I), "[.]"),
    (re.compile(r"(?<=\d)\.(?=\d+\.\d+\.\d)"), "[.]"),  # An IP address.
]


class Message(NamedTuple):
    title: str
    body: str
    tone: str  # One of Apprise's types.


def defused(text: str) -> str:
    """Return text on one line, with nothing left that makes a mention, a link or a tag."""
    text = "".join(x if x.isprintable() else " " for x in text[:_LONGEST_LINE])
    text = text.replace(" -> ", " → ").translate(_MARKUP)
    for pattern, harmless in _LINKS:
        text = pattern.sub(harmless, text)
    return text


def compose(news: Sequence[tuple[StoredAlert, bool]]) -> Message:
    """Make one message of alerts, the most important first. Each may have been told before."""
    alerts = [alert for alert, _ in news]
    still_open = [alert for alert in alerts if alert.closed_at is None]
    sites = list(dict.fromkeys(map(_site, alerts)))
    where = sites[0] if len(sites) == 1 else counted(len(sites), "site")
    if len(alerts) == 1:
        what = _gist(alerts[0])
    else:
        counts = {"open": len(still_open), "closed": len(alerts) - len(still_open)}
        what = ", ".join(f"{counted(n, 'alert')} {state}" for state, n in counts.items() if n)
    parts: list[str] = []
    for place, (alert, is_known) in enumerate(news):
        size = sum(len(part) + 2 for part in parts)
        head, *rest = _lines(alert, is_known, names_site=len(sites) > 1)
        part = "\n".join([head, *rest])
        part = part if not parts or size + len(part) <= _DETAILED_CHARACTERS else head
        if parts and size + len(part) > _MOST_CHARACTERS:
            parts.append(f"And {len(news) - place:,} more. To list them, run freshmap alerts.")
            break
        parts.append(part[:_MOST_CHARACTERS])
    tone = "warning" if still_open else "success"
    if any(alert.severity == Severity.ERROR for alert in still_open):
        tone = "failure"
    return Message(f"{where}: {what}"[:_LONGEST_TITLE], "\n\n".join(parts), tone)


def _gist(alert: StoredAlert) -> str:
    """A locked phone shows only the title, so that of an incident says what was seen."""
    if alert.closed_at is not None:
        return f"{alert.kind} alert closed"
    is_incident = alert.kind == AlertKind.INCIDENT
    return defused(alert.details.partition("\n")[0] if is_incident else alert.headline)


def _site(alert: StoredAlert) -> str:
    """Only the host may become a link: it is the user's own."""
    host = urls.origin(alert.site_name).partition("://")[2]
    return host + defused(urls.path_and_query(alert.site_name)).rstrip("/")


def _lines(alert: StoredAlert, is_known: bool, *, names_site: bool) -> list[str]:
    label = "Update" if is_known else alert.severity.capitalize()
    if alert.closed_at is not None:
        label = f"Closed after {_duration(alert.closed_at - alert.opened_at)}"
    site = f" on {_site(alert)}" if names_site else ""
    lines = [f"{label}{site}: {defused(alert.headline)}"]
    if alert.closed_at is None or not is_known:
        lines += (f"• {defused(line)}" for line in alert.details.splitlines())
    if alert.held_until:
        until = f"{moment_at(alert.held_until):%Y-%m-%d %H:%M} UTC"
        lines.append(f"A sitemap that freshmap writes stays as it is until {until}.")
    return [*lines, alert.ending] if alert.ending else lines


def _duration(seconds: float) -> str:
    for unit, size in ("day", 86400), ("hour", 3600), ("minute", 60):
        if seconds >= 2 * size:
            return counted(round(seconds / size), unit)
    return counted(round(seconds), "second")
