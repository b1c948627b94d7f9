"""Formatting values for JSON, CSV and XML, the same in listings and in exports."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from datetime import datetime

from freshmap.records import Alert, Edit, timestamp


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary_line(counts: dict[str, int]) -> str:
    parts = [counted(count, severity) for severity, count in counts.items() if count]
    return f"{', '.join(parts) or 'No problems found'}."


_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTEXT_WORDS, _CONTEXT_LINES = 12, 3  # Kept on each side of an edit.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return timestamp(value)
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return value.hex() if isinstance(value, bytes) else str(value)


to_json = json.JSONEncoder(default=_plain, allow_nan=False).encode


def csv_cell(value: object) -> object:
    match value:
        case str():  # A leading quote keeps a spreadsheet from running text as a formula.
            text = f"'{value}" if value.lstrip(" \n").startswith(_FORMULA_STARTS) else value
            return text.replace("\r", "\n")
        case bool():
            return "true" if value else "false"
        case None | int() | float():
            return value
        case datetime() | bytes():
            return _plain(value)
    return to_json(value)


def legal_in_xml(text: str) -> str:
    """Replace the characters that XML cannot hold, even escaped."""
    return _NOT_IN_XML.sub("\ufffd", text)


def marked(kind: str, text: str) -> str:
    """Mark a piece of an edit as `git diff --word-diff` does: [-removed-] or {+added+}."""
    return f"[-{text}-]" if kind == "removed" else f"{{+{text}+}}"


def is_code(edit: Edit) -> bool:
    return bool(edit.pieces) and edit.pieces[0][1].endswith("\n")


def excerpt(edit: Edit) -> Iterator[tuple[str, str]]:
    """Yield an edit's pieces, or its lines if it is code, less the middle of long context."""
    for kind, text in edit.pieces:
        parts = text.split("\n")[:-1] if is_code(edit) else text.split(" ")
        kept = _CONTEXT_LINES if is_code(edit) else _CONTEXT_WORDS
        if kind == "same" and len(parts) > 2 * kept + 1:
            parts[kept:-kept] = ["…"]
        yield from ((kind, x) for x in (parts if is_code(edit) else [" ".join(parts)]))


def describe_alert(alert: Alert) -> str:
    state = "closed" if alert.closed_at else f"is open ({alert.severity})"
    return f"Alert {alert.id} {state} on {alert.site}: {alert.message}"


def describe_signals(details: dict[str, dict[str, object]]) -> str:
    """Spell the `details` of a change on one line."""
    moves = ((name, *map(json.dumps, move.values())) for name, move in details.items())
    return "; ".join(f"{name}: {before} -> {after}" for name, before, after in moves).replace(
        '"', ""
    )
