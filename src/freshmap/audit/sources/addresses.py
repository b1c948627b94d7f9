"""Addresses as source files write them, and whether one can have become a link of a built page."""

import re
from collections.abc import Iterator
from enum import IntEnum
from html import unescape
from typing import NamedTuple, Self
from urllib.parse import unquote

INDEX_NAMES = frozenset({"index", "_index", "readme"})

_PAGE_ENDING = re.compile(r"\.(?:md|mdx|markdown|qmd|rst|adoc|html?)\Z")
_ESCAPE = re.compile(r"\\(?=[_*()#&])")  # Markdown's. Any other backslash is Windows' slash.
_PARTS = re.compile(r"(?:(?:[a-z][\w+.-]*:)?//([^/?#]*))?([^?#]*)\??([^#]*)#?(.*)", re.DOTALL)
_ENDS = r"""\s"'`<>()\[\]{}|\\"""
_WRITTEN = re.compile(
    rf"""\][(:]\s*+<([^<>\n]++)>                                    # [text](<a b.md>)
    | \]\(\s*+((?:[^()"{{}}<\n]|\([^()\s]*+\))++)(?=[)"\n])         # [text](a.md "title")
    | <(https?://[^<>\s]++)>
    | \b(?:href|src)=(?:"([^"{{}}<\n]++)"|'([^'{{}}<\n]++)')
    | </[\w.-]++>(?!`)                                              # An end tag is no path.
    | (?<![^{_ENDS}])([^{_ENDS}/.\#]*+(?:[/.\#][^{_ENDS}]++|/))     # Whatever looks like one.
    # A single word counts only where an address is expected.
    | (?:\]|\b(?:url|href|link|to|page[Rr]ef)["']?)[ ]*+[:=][ ]*+["']?([\w-]++)(?![^{_ENDS},])
    | (?:<|:`)([\w-]++)(?=>?`)                                      # `text <a>`_ and :doc:`a`
    | ["']([\w-]++)["'](?=[^{{}}\n]{{0,40}}[}}%]\}})                # A shortcode's argument.
    """,
    re.VERBOSE,
)
_LEAD_IN = re.compile(r"[\w-]+=|[^/?]*?(?=https?://)|(?:link|xref|image)::?|[*,]+")


class Fit(IntEnum):
    NONE = 0
    NAME = 1  # Only the last name agrees, as when a generator moves an image.
    PATH = 2


class Address(NamedTuple):
    """An address without what generators change: its base, `..`, letter case, `.md` and `index`."""

    host: str
    path: tuple[str, ...]
    query: str
    fragment: str

    @classmethod
    def of(cls, written: str) -> Self:
        written = _ESCAPE.sub("", unescape(written)).replace("\\", "/")
        found = _PARTS.match(written.strip().lower())
        host, path, query, fragment = map(unquote, found.groups("") if found else [""] * 4)
        names = [x for x in _PAGE_ENDING.sub("", path).split("/") if x not in ("", ".", "..")]
        if names and names[-1] in INDEX_NAMES:
            names.pop()
        return cls(host, tuple(names), query, fragment)

    @classmethod
    def of_link(cls, url: str | None, href: str) -> Self:
        """Return a built link's address. Its URL lacks the fragment, and is None if invalid."""
        return cls.of(url or href)._replace(fragment=cls.of(href).fragment)

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else self.host

    @property
    def key(self) -> str:
        """The part that survives a build, by which mentions are looked up."""
        return f"#{self.fragment}" if self.fragment else self.name

    def fit(self, built: "Address") -> Fit:
        """Tell how well this, as written in a source, explains an address of a built page."""
        pairs = (self.host, built.host), (self.query, built.query), (self.fragment, built.fragment)
        if any(ours and ours != theirs for ours, theirs in pairs):
            return Fit.NONE
        is_tail = self.path == built.path[max(len(built.path) - len(self.path), 0) :]
        if self.host and self.path != built.path:
            return Fit.NONE
        if is_tail and self.fragment == built.fragment:
            return Fit.PATH
        return Fit.NAME if self.name == built.name or self.fragment else Fit.NONE


def find_addresses(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the key, start and end of everything in a text that may be an address."""
    for found in _WRITTEN.finditer(text):
        if found.lastindex:
            start, written = found.start(found.lastindex), found[found.lastindex]
            if lead_in := _LEAD_IN.match(written):
                start, written = start + lead_in.end(), written[lead_in.end() :]
            written = written.partition(" '")[0].rstrip(" .,;:!?*")
            if key := Address.of(written).key:
                yield key, start, start + len(written)
