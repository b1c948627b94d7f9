"""Resolving a page's references.

Most references are plain: a point on the base URL (its folder, a parent, its origin) and a tail
that is already in normal form. Those are cut once, and then resolve on any page by joining two
strings. All others go through the URL parser, which takes fifty times as long.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import quote

from turbohtml import Document

from freshmap import urls

_LONGEST_ADDRESS = 16_384  # Past every allowed max_url_length, so that what is cut is skipped.

# The points of a base URL that a tail is joined to. FOLDER + n is n folders further up.
_NOT_PLAIN, _WHOLE_BASE, _NOTHING, _ORIGIN, _FOLDER = range(5)
_MOST_PARENTS = 12
_MOST_OF_A_FOLDER = 10_000
_TAIL = r"((?:[\w~-][\w.~+,=@-]*+/?)++(?:\?[\w.~+,=&/:@-]*+)?|)"
_PLAIN = re.compile(rf"(?:(/)|(?:\./)?((?:\.\./){{0,{_MOST_PARENTS}}}+)){_TAIL}", re.ASCII)
_PLAIN_ABSOLUTE = re.compile(rf"(https?://[\w.:-]++/){_TAIL}", re.ASCII)
_WHITESPACE = "".join(map(chr, range(0x21)))
_PYTHON_CODECS = {"windows-874": "cp874", "x-mac-cyrillic": "mac-cyrillic", "Shift_JIS": "cp932"}


def as_stored(href: str) -> str:
    """Return an address as it is stored: without inline data, and cut if far too long."""
    if href[:5].lower() == "data:":
        return href[:100].partition(",")[0] + ","
    return href[:_LONGEST_ADDRESS]


@lru_cache(maxsize=8192)
def _cut(href: str) -> tuple[int, str]:
    """Split an address into a point on the base URL and a tail."""
    if not (reference := href.strip(_WHITESPACE).partition("#")[0]):
        return _WHOLE_BASE, ""
    if plain := _PLAIN.fullmatch(reference):
        root, parents, tail = plain.groups("")
        return _ORIGIN if root else _FOLDER + len(parents) // 3, tail
    if urls.is_web(reference) and reference.isascii() and (url := _absolute(reference)):
        return _NOTHING, url
    return _NOT_PLAIN, reference


def _absolute(reference: str) -> str | None:
    """A site links to few origins, so the parser sees each once."""
    if (plain := _PLAIN_ABSOLUTE.fullmatch(reference)) and (root := _resolve_once(plain[1])):
        return root + plain[2]
    return urls.resolve(f"{reference}#")


def is_rooted(href: str) -> bool:
    """Tell whether an address surely has the same target on every page of an origin."""
    return _cut(href)[0] in (_NOTHING, _ORIGIN)


class Targets:
    """Resolves one page's references."""

    def __init__(self, document: Document, url: str) -> None:
        element = document.select_one("base[href]:not(template *)")
        declared = None if element is None else urls.resolve(element.attr("href") or "", url)
        self.url = url
        self._base = declared if declared and urls.is_web(declared) else url
        self._encoding = document.encoding or "UTF-8"
        self._points = ("", self._base, "", *_points_of(urls.folder(self._base)))

    @property
    def origin(self) -> str:
        return self._points[_ORIGIN]

    def of(self, href: str) -> str | None:
        point, tail = _cut(href)
        return self._points[point] + tail if point else self._resolve(tail)

    def of_all(self, hrefs: Sequence[str]) -> list[str | None]:
        """Resolve many references. An invalid one gives None."""
        references = [href.partition("#")[0] for href in hrefs]
        points, own = self._points, dict[str, str | None]()
        shared = _resolved_in(points[_FOLDER])
        if len(shared) > _MOST_OF_A_FOLDER:
            _resolved_in.cache_clear()
        for reference in set(references).difference(shared):
            if reference and reference[-1] <= " ":  # A last space counts if a fragment follows it.
                return list(map(self.of, hrefs))
            point, tail = _cut(reference)
            if point > _WHOLE_BASE:
                shared[reference] = points[point] + tail
            else:
                own[reference] = self._base if point else self._resolve(tail)
        return list(map(own.get, references, map(shared.get, references)))

    def _resolve(self, reference: str) -> str | None:
        spelled = reference if reference.isascii() else self._encode_query(reference)
        # Pages share a result unless it takes more from their address than its folder.
        is_shared = spelled[0] != "?" and not spelled.lower().startswith("http")
        base = self._points[_FOLDER] if is_shared else self._base
        return _resolve_once(f"{spelled}#", base)  # The `#` keeps a last space from being cut.

    def _encode_query(self, reference: str) -> str:
        """Percent-encode the query in the page's own encoding, as browsers do."""
        path, mark, query = reference.partition("?")
        if not mark or self._encoding.upper().startswith("UTF"):
            return reference
        codec = _PYTHON_CODECS.get(self._encoding, self._encoding)
        try:
            return path + mark + re.sub(r"[^\0-\x7f]+", lambda run: _escape(run[0], codec), query)
        except LookupError:
            return reference


_resolve_once = lru_cache(maxsize=4096)(urls.resolve)


@lru_cache(maxsize=8)
def _resolved_in(_folder: str) -> dict[str, str]:
    """Return the plain references that a folder's pages have had, with their targets."""
    return {}


@lru_cache(maxsize=256)
def _points_of(folder: str) -> list[str]:
    """Return a folder's origin, itself, and its parents, which end at the origin."""
    root = f"{urls.origin(folder)}/"
    points = [root, folder]
    for _ in range(_MOST_PARENTS):
        points.append(root if points[-1] == root else urls.folder(points[-1][:-1]))
    return points


def _escape(text: str, codec: str) -> str:
    return quote(text.encode(codec, "xmlcharrefreplace"), safe="")
