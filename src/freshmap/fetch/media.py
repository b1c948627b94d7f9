"""Telling pages from other files, by their declared type or else their first bytes."""

import re

PAGE_TYPES = ("text/html", "application/xhtml+xml")
_UNKNOWN_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a"
    rb"|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)


def media_type(content_type: str | None) -> str | None:
    """Return a Content-Type without its parameters, or None if it says nothing."""
    essence = (content_type or "").partition(";")[0].partition(",")[0].strip().lower()
    return None if essence in _UNKNOWN_TYPES or "/" not in essence else essence[:200]


def looks_like_html(start: bytes) -> bool:
    return _LOOKS_LIKE_HTML.match(start) is not None
