"""What a page says, and what surrounds each of its elements, to compare with its source files."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from html import unescape
from typing import NamedTuple

from turbohtml import Element, Node

from freshmap.models import Headers
from freshmap.parse.links.kinds import ADDRESS_ATTRIBUTES, addresses
from freshmap.parse.links.resolve import Targets, as_stored
from freshmap.parse.text import BREAKING_TAGS, is_permalink, title_of, visible_text
from freshmap.parse.tree import document_of

_REACH = 1500  # Characters of HTML on each side of an element.
_UNSEEN = re.compile(r"<(script|style|svg)\b.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_TAG = re.compile(r'<img\b[^<>]*?\balt="([^"]*)"[^<>]*>|<[^<>]*(?:>|\Z)|\A[^<>]*>')
_BLOCKS = ", ".join(sorted(BREAKING_TAGS))


class Excerpt(NamedTuple):
    """An element's own words, the text on each side of it, and the HTML of all three."""

    label: str
    before: str
    after: str
    html: tuple[str, str, str]


class Reference(NamedTuple):
    """An address that an element holds, as it is written and as it resolves."""

    href: str
    url: str | None


class PageText:
    """A parsed page. Its elements go by their ids in the numbered DOM."""

    def __init__(self, url: str, headers: Headers, body: bytes) -> None:
        self.url, self._document = url, document_of(headers, body)
        self.excerpt = lru_cache(1000)(self._excerpt)

    @cached_property
    def text(self) -> str:
        return _as_text(self._document.html)

    @cached_property
    def titles(self) -> list[str]:
        """Its `title`, and each `h1` unless there are as many as on a list of pages."""
        headings = [visible_text(x, is_permalink) for x in self._document.select("h1")]
        return [title_of(self._document) or "", *(headings if len(headings) < 3 else ())]

    @cached_property
    def references(self) -> dict[int, list[Reference]]:
        """The addresses of each element that can hold any."""
        targets = Targets(self._document, self.url)
        return {
            number: [
                Reference(href, targets.of(as_stored(href)))
                for href in filter(None, (element.attr("href"), *addresses(element)))
            ]
            for number, element in enumerate(self._elements, 1)
            if element.tag in ADDRESS_ATTRIBUTES
        }

    def _excerpt(self, number: int) -> Excerpt:
        element = self._elements[number - 1]
        own = element.html[:_REACH]
        before = "".join(reversed(_enough(_html_before(element))))[-_REACH:]
        after = "".join(_enough(_html_after(element)))[:_REACH]
        return Excerpt(_as_text(own), _as_text(before), _as_text(after), (before, own, after))

    def tells_of(self, phrase: str) -> bool:
        """Tell whether the page shows `phrase` in a sentence, or shows it and a block of code."""
        if phrase not in self.text:
            return False
        if self._document.select_one("pre") or phrase in self._without_links(self._document):
            return True
        links = (link for link in self._document.select("a") if phrase in link.text)
        blocks = (link.closest(_BLOCKS) for link in links)
        return any(
            re.search(r"\w", self._without_links(x)) for x in blocks if x and x.tag != "body"
        )

    @staticmethod
    def _without_links(node: Node) -> str:
        return _as_text(re.sub(r"(?s)<a\b.*?</a>", " ", node.html))

    @cached_property
    def _elements(self) -> list[Element]:
        return list(self._document.iter_elements())


def _as_text(html: str) -> str:
    """Reduce serialised HTML, which may be cut at either end, to its text and its images' alts."""
    return unescape(_TAG.sub(r" \1 ", _UNSEEN.sub(" ", html)))


def _html_before(node: Node) -> Iterator[str]:
    """Yield the HTML before a node in pieces, from the nearest."""
    while isinstance(parent := node.parent, Element):
        yield from (sibling.html for sibling in node.previous_siblings)
        values = ((x, re.sub("[<>]", " ", parent.attr(x) or "")) for x in parent.attrs)
        attributes = "".join(f' {name}="{value}"' for name, value in values)
        yield f"<{parent.tag}{attributes}>"
        node = parent


def _html_after(node: Node) -> Iterator[str]:
    while isinstance(parent := node.parent, Element):
        yield from (sibling.html for sibling in node.next_siblings)
        yield f"</{parent.tag}>"
        node = parent


def _enough(pieces: Iterator[str]) -> list[str]:
    taken, size = [], 0
    while size < _REACH and (piece := next(pieces, None)) is not None:
        taken.append(piece)
        size += len(piece)
    return taken
