"""Scanning a stored page for the audit, in one parse and with a small result."""

import re
from array import array
from bisect import bisect_left
from sys import intern
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from turbohtml import Element
from xxhash import xxh3_64_intdigest

from freshmap.models import Headers, header
from freshmap.parse.alternates import find_languages
from freshmap.parse.content.document import Content, read_content, take_text
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.scan.anchors import anchor_names
from freshmap.parse.scan.flaws import Flaw, find_flaws
from freshmap.parse.scan.sketch import sketch
from freshmap.parse.shells import has_empty_app
from freshmap.parse.text import is_permalink, visible_text

_SHORT_TEXT = 200  # Bytes. Less than this says too little to tell a page by.
_PLACEHOLDER = re.compile(rb"\A\Z|loading|javascript|\.\.\.|\xe2\x80\xa6", re.IGNORECASE)
_LONGEST_INTRODUCTION = 400  # Bytes of content before the first entry of a list of pages.


class Scan(NamedTuple):
    """What the audit's checks need from one page's HTML."""

    anchors: "array[int]"  # Sorted hashes of the names that a fragment can point to.
    flaws: tuple[Flaw, ...]
    alternates: tuple[str, ...]  # The URLs that it names with hreflang.
    has_h1: bool
    content_h1: str | None  # The first h1 outside the template.
    is_listing: bool  # Its content introduces other pages, as an archive's does.
    is_shell: bool  # Its content is a placeholder, so a browser may show much more.
    fingerprint: int | None  # Of its content's text and images. None if it has no text.
    sketch: bytes | None  # None if its text is short.

    def has_anchor(self, fragment: str) -> bool:
        """Tell whether a fragment has a target, as written or percent-decoded, as browsers do."""
        return self._has(fragment) or self._has(unquote(fragment))

    def _has(self, name: str) -> bool:
        at = bisect_left(self.anchors, key := crc32(name.encode()))
        return at < len(self.anchors) and self.anchors[at] == key


def _first_entry(content: Content) -> bytes:
    """Return the content's first subheading, if it and most others link to other pages."""
    headings = content.document.iter_elements(("h2", "h3"))
    headings_in_content = list(filter(content.regions.is_content, headings))
    if not headings_in_content or not _leads_away(first := headings_in_content[0]):
        return b""
    is_most = 2 * sum(map(_leads_away, headings_in_content)) > len(headings_in_content)
    return visible_text(first).encode() if is_most else b""


def _leads_away(heading: Element) -> bool:
    link = heading.select_one("a[href]") or heading.closest("a[href]")
    return link is not None and "#" not in (link.attr("href") or "")


def scan_page(url: str, headers: Headers, body: bytes, rules: ContentRules) -> Scan:
    content = read_content(url, headers, body, rules)
    document = content.document
    names = anchor_names(document)
    flaws = tuple(find_flaws(content, headers))
    head = document.iter_elements("link")
    may_name_languages = header(headers, "link") or any(x.attr("hreflang") for x in head)
    languages = find_languages(document, url, headers).alternates if may_name_languages else []
    h1s = (x for x in document.iter_elements("h1") if content.regions.is_content(x))
    content_h1 = next((visible_text(x, is_permalink) for x in h1s), None)
    first_entry = _first_entry(content)
    has_h1 = any(
        h1.text.strip() or h1.select_one("img, svg") is not None
        for h1 in document.iter_elements("h1")
    )
    has_script = document.select_one("script[src], script[type='module']") is not None
    has_app = has_script and has_empty_app(document)
    title = document.select_one("title")
    name = "" if title is None else title.text
    spaced, images = take_text(content)
    text = b" ".join(spaced.split())
    is_short = len(text) < _SHORT_TEXT
    is_waiting = has_script and not has_h1 and _PLACEHOLDER.search(text) is not None
    hashed = text + repr((images, is_short and name)).encode()
    return Scan(
        anchors=array("I", sorted(map(crc32, map(str.encode, names)))),
        flaws=flaws,
        alternates=tuple(intern(language.href) for language in languages),
        has_h1=has_h1,
        content_h1=content_h1,
        is_listing=bool(first_entry) and 0 <= text.find(first_entry) <= _LONGEST_INTRODUCTION,
        is_shell=is_short and (has_app or is_waiting),
        fingerprint=xxh3_64_intdigest(hashed) if text else None,
        sketch=None if is_short else sketch(text),
    )
