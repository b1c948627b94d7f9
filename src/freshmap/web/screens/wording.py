"""Numbers, times and addresses as people read them. What is unknown is a dash."""

import re
from collections.abc import Iterable
from datetime import datetime

from markupsafe import Markup, escape

from freshmap.common.formatting import counted
from freshmap.records import WhyNot
from freshmap.urls import readable

UNKNOWN = "–"
VERDICTS = {
    "indexable": "Indexable",
    WhyNot.NOINDEX: "Marked noindex",
    WhyNot.CANONICAL: "Not canonical",
    WhyNot.REDIRECT: "Redirects",
    WhyNot.BLOCKED: "Blocked by robots.txt",
    WhyNot.BROKEN: "Broken",
    WhyNot.NOT_FOUND: "Error page",
}
COVERAGE = {
    "both": "Listed, indexable and linked",
    "orphan": "Listed, but no links lead there",
    "unfit": "Listed, but not indexable",
    "unlisted": "Indexable, but not listed",
}
_TONES = {
    "green": ("ok", "new", "restored", "unchanged", "indexable", "both"),
    "red": ("broken", "error", "gone", "failed", "not-found", "unfit"),
    "amber": ("redirect", "warning", "moved", "signals", "noindex", "orphan"),
    "blue": ("queued", "dangling", "notice", "content", "canonical", "unlisted"),
}
_UNITS = {"day": 86400, "hour": 3600, "minute": 60}


def tone(word: str) -> str:
    """Return the class that colours a state, a severity, a verdict or a kind of change."""
    return next((name for name, words in _TONES.items() if word in words), "grey")


def status_tone(status: int | None) -> str:
    if not status or status >= 400:
        return "red"
    return "amber" if status >= 300 and status != 304 else "green"


def label(word: str) -> str:
    return "OK" if word == "ok" else word.replace("-", " ").capitalize()


def number(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f}".removesuffix(".0")


def percent(share: float | None) -> str:
    if share is None:
        return UNKNOWN
    if share < 1e-4:
        return "<0.01%" if share else "0%"
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"


def size(count: int | None) -> str:
    if count is None:
        return UNKNOWN
    if count < 1000:
        return f"{count} B"
    return f"{count / 1e3:.0f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def relative(time: datetime, now: float) -> str:
    ahead = time.timestamp() - now
    for unit, length in _UNITS.items():
        if abs(ahead) >= length:
            span = counted(round(abs(ahead) / length), unit)
            return f"in {span}" if ahead > 0 else f"{span} ago"
    return "in a moment" if ahead > 5 else "just now"


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def shortened(text: str, sites: Iterable[str]) -> str:
    """Leave out the origin of the addresses in a text, if all the sites have the same."""
    origins = {"/".join(site.split("/")[:3]) for site in sites}
    if len(origins) == 1:
        text = re.sub(rf"(?<![^\s(]){re.escape(min(origins))}(?=/\S)", "", text)
    return readable(text)


def with_code(text: str) -> Markup:
    """Escape a message, and set what it has in backticks as code."""
    parts = re.split(r"`([^`]+)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(x) if n % 2 else escape(x) for n, x in enumerate(parts))
