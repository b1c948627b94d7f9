"""Baselines: suppressing the findings that an earlier report already holds.

A fingerprint is `WHAT-WHERE`: a hash of the code and the URL, and a hash of the page at fault.
URLs are relative to the site's root. Lines, wording, severity and file paths are no part of it.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from freshmap import urls
from freshmap.audit.check import Fault
from freshmap.common import textfiles
from freshmap.errors import UsageError

_LARGEST_FILE = 500 * 10**6
_BLANK = re.compile(r"\s*")
_KEPT = object()  # Stands for a finding that has been read.
_HOW = "Make one with: freshmap audit --format json --fail-on never > baseline.json"


def fingerprint(code: str, fault: Fault, root: str) -> str:
    what = fault.identity or fault.anchored_url or fault.url or fault.cause or fault.message
    return f"{_hash(code, _relative(what, root))}-{_hash(_relative(fault.source, root))}"


def _relative(url: str | None, root: str) -> str:
    if url is None:
        return ""
    if url.startswith(root):
        return "./" + urls.without_index_file(url).removeprefix(root)
    origin = urls.origin(root)
    return url.removeprefix(origin) if url.startswith(f"{origin}/") else url


def _hash(*parts: object) -> str:
    return xxh3_64_hexdigest(ascii(parts).encode())


class Baseline:
    """Each known finding suppresses one occurrence, or every page's if it is in the template."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._path = Path(path).expanduser()
        self._left, self._in_template = Counter[str](), set[str]()
        self._has_plain_entries = False
        self.suppressed = 0
        self._read()

    def suppresses(self, code: str, fault: Fault, source: str | None, mark: str) -> bool:
        """`mark` is the fault's fingerprint, and `source` its source as a report names it."""
        if self._has_plain_entries and not self._left[mark]:
            mark = _hash(code, fault.url, source)
        if self._left[mark]:
            self._left[mark] -= 1
        elif fault.region != "template" or mark.partition("-")[0] not in self._in_template:
            return False
        self.suppressed += 1
        return True

    def _read(self) -> None:
        try:
            for value in self._values(self._text()):
                if any(x is not _KEPT for x in (value if isinstance(value, list) else [value])):
                    raise self._error("is not a list of findings")
        except json.JSONDecodeError as error:
            raise self._error(f"is not valid JSON (line {error.lineno}: {error.msg})") from None
        except (ValueError, RecursionError):
            raise self._error("is not JSON that can be read") from None

    def _text(self) -> str:
        try:
            if self._path.stat().st_size > _LARGEST_FILE:
                raise self._error("is over 500 MB")
            raw = self._path.read_bytes()
        except OSError as error:
            raise self._error(f"cannot be read: {error.strerror}") from None
        if not (text := textfiles.decode(raw).strip()):
            raise self._error("is empty; `>` empties a file before the audit can read it")
        return text

    def _values(self, text: str) -> Iterator[object]:
        """Yield the file's JSON values: one array, or one object per line."""
        decoder, at = json.JSONDecoder(object_hook=self._keep), 0
        while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
            value, at = decoder.raw_decode(text, blank.end())
            yield value

    def _keep(self, entry: dict[str, Any]) -> object:
        """Keep only a finding's fingerprint as it is decoded, to save memory."""
        if "code" not in entry or "url" not in entry:
            return None
        if isinstance(mark := entry.get("fingerprint"), str):
            if entry.get("region") == "template":
                self._in_template.add(mark.partition("-")[0])
        else:  # Written by hand, or cut down by another tool.
            mark = _hash(entry["code"], entry["url"], entry.get("source"))
            self._has_plain_entries = True
        self._left[mark] += 1
        return _KEPT

    def _error(self, why: str) -> UsageError:
        return UsageError(f"The baseline {self._path} {why}. {_HOW}")
