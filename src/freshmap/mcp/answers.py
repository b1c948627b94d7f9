"""What the tools answer, and how an answer is kept small. Its fields make its JSON schema."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import TypeVar

from freshmap.common.formatting import to_json

LONGEST_ANSWER = 16_000  # Characters of Markdown, or of a list's items: about 4,000 tokens.
_LONGEST_TEXT, _LONGEST_URL = 500, 2500


@dataclass(frozen=True)
class Hit:
    url: str
    section_url: str
    title: str
    headings: list[str]
    snippet: str
    fetched_at: datetime | None


@dataclass(frozen=True)
class Hits:
    hits: list[Hit]
    next_offset: int | None


@dataclass(frozen=True)
class Part:
    url: str
    section_url: str
    title: str
    headings: list[str]
    lang: str | None
    fetched_at: datetime
    part: int
    parts: int
    markdown: str


@dataclass(frozen=True)
class Change:
    id: int
    url: str
    kind: str
    at: datetime
    fetched_at: datetime | None
    moved_to: str | None
    edits: list[str]


@dataclass(frozen=True)
class Changes:
    changes: list[Change]
    next_before: int | None


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str
    message: str
    url: str | None
    found_on: str | None
    line: int | None
    fix: str
    fetched_at: datetime | None


@dataclass(frozen=True)
class Findings:
    audited_at: datetime
    caveats: list[str]
    totals: dict[str, int]
    findings: list[Finding]
    next_offset: int | None


Item = TypeVar("Item")


def first(items: Iterable[Item], limit: int) -> tuple[list[Item], bool]:
    """Return as many items as fit an answer, at least one, and whether there are more."""
    kept: list[Item] = []
    size = 0
    for item in islice(items, limit + 1):
        size += len(to_json(item))
        if len(kept) == limit or (kept and size > LONGEST_ANSWER):
            return kept, True
        kept.append(item)
    return kept, False


def short(text: str | None, longest: int = _LONGEST_TEXT) -> str:
    return f"{text[: longest - 1]}…" if text and len(text) > longest else text or ""


def address(url: str | None) -> str:
    return short(url, _LONGEST_URL)
