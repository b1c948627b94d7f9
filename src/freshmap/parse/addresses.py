"""Resolving a page's references."""

import re
from functools import lru_cache
from urllib.parse import quote

from turbohtml import Document

from freshmap import urls

LONGEST_ADDRESS = 16_384  # Past every allowed max_url_length, so that what is cut is skipped.
_WHITESPACE = "".join(map(chr, range(0x21)))
# These take more from the base than its folder: `` and `?q`, also after the base's own scheme.
_NEEDS_WHOLE_BASE = re.compile(r"(?:https?:)?(?:\?|\Z)|.*[\t\n\r]", re.IGNORECASE | re.DOTALL)
_PYTHON_CODECS = {"windows-874": "cp874", "x-mac-cyrillic": "mac-cyrillic", "Shift_JIS": "cp932"}

_resolve_in_folder = lru_cache(maxsize=30_000)(urls.resolve)


def trim(reference: str) -> str:
    """Drop what a browser ignores at the ends, and the bulk of inline data."""
    reference = reference.strip(_WHITESPACE)
    if reference[:5].lower() == "data:":
        return reference[:100].partition(",")[0] + ","
    return reference[:LONGEST_ADDRESS]


class Targets(dict[str, str | None]):
    """Maps references, trimmed and without fragment, to their URLs. None marks an invalid one."""

    def __init__(self, document: Document, url: str) -> None:
        element = document.select_one("base[href]:not(template *)")
        declared = None if element is None else urls.resolve(element.attr("href") or "", url)
        is_usable = declared and not declared.startswith(("data:", "javascript:"))
        self._base = declared if declared and is_usable else url
        self._folder = urls.folder(self._base) if urls.is_web(self._base) else self._base
        self._encoding = document.encoding or "UTF-8"

    def __missing__(self, reference: str) -> str | None:
        spelled = reference if reference.isascii() else self._encode_query(reference)
        if _NEEDS_WHOLE_BASE.match(spelled):
            target = urls.resolve(spelled + "#", self._base)
        else:  # The `#` keeps a space before a fragment from being trimmed.
            target = _resolve_in_folder(spelled + "#", self._folder)
        self[reference] = target
        return target

    def of(self, reference: str) -> str | None:
        return self[trim(reference).partition("#")[0]]

    def _encode_query(self, reference: str) -> str:
        """A browser writes the query, unlike the path, in the page's own encoding."""
        path, mark, query = reference.partition("?")
        if not mark or self._encoding.upper().startswith("UTF"):
            return reference
        codec = _PYTHON_CODECS.get(self._encoding, self._encoding)
        try:
            return path + mark + re.sub(r"[^\0-\x7f]+", lambda run: _escape(run[0], codec), query)
        except LookupError:
            return reference


def _escape(text: str, codec: str) -> str:
    return quote(text.encode(codec, "xmlcharrefreplace"), safe="")
