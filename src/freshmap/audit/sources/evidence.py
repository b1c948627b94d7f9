"""A mention of an address in a source file, and the measures of how well it suits an element."""

import re
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from freshmap.audit.sources.addresses import Address
from freshmap.audit.sources.files import Kind, SourceFile
from freshmap.audit.sources.likeness import Neighbours, share, words
from freshmap.parse.excerpts import PageText

WINDOW, NEAR = 400, 150  # Characters of a source on each side of a mention.

_LABEL_POINTS = 3
_MARKUP_PAIRS = 10  # Of a template, on each side of a mention.
_DEFINITION = re.compile(
    r"""(?: \[([^\[\]]+)\]:\s*<?(?:\{[{%].*)?  # [name]: {{ base }}/address
    | \.\.[ ]_`?([^:`\n]+)`?:\s*              # .. _name: address
    | \.\.[ ]\|([^|\n]+)\|.*                  # .. |name| image:: address
    )\Z""",
    re.VERBOSE,
)
_KEY = re.compile(r"""\b([\w-]+)["']? *[:=][ (]*["']?\Z""")
_COMMON_KEYS = {"href", "src", "url", "link", "from", "to", "target", "path"}


class Place(NamedTuple):
    path: str
    line: int | None


class Mention(NamedTuple):
    """A stretch of a source file: an address, or the point at which a link's text begins."""

    file: SourceFile
    start: int
    end: int

    @property
    def place(self) -> Place:
        return Place(self.file.path, self.file.line_at(self.start))

    @property
    def address(self) -> Address:
        return Address.of(self.file.text[self.start : self.end])

    @property
    def definition(self) -> str:
        """The name that it is defined under, as in `[name]: address` or `.. _name: address`."""
        return self._named_by(_DEFINITION)

    @property
    def key(self) -> str:
        """The setting whose value it is, unless that is named as any address might be."""
        return "" if (key := self._named_by(_KEY)) in _COMMON_KEYS else key

    def _named_by(self, pattern: re.Pattern[str]) -> str:
        found = pattern.search(self.sides(self.file.text, NEAR)[0])
        return " ".join(words(found[found.lastindex or 0])) if found else ""

    def sides(self, text: str, reach: int) -> tuple[str, str]:
        """Return what lies before and after it, in one of the forms of its file's text."""
        return text[max(self.start - reach, 0) : self.start], text[self.end : self.end + reach]


class Element:
    """An element of a built page, and the measures of how well a mention suits it."""

    def __init__(self, page: PageText, number: int) -> None:
        self.number, self._excerpt = number, page.excerpt(number)
        self._around = Neighbours(self._excerpt.before, self._excerpt.label, self._excerpt.after)
        self.label = self._around.label

    def agreement(self, mention: Mention) -> float:
        """Count the pairs of words around the mention that are around the element too."""
        before, after = mention.sides(mention.file.plain, WINDOW)
        return self._around.agreement(words(before), words(after))

    def has_label(self, mention: Mention) -> bool:
        """Tell whether the element's own words are beside the mention, or are the address."""
        written = mention.file.text[mention.start : mention.end]
        if "/" in self._excerpt.label and self.label == words(written):
            return True
        near = " ".join(mention.sides(mention.file.live, NEAR + len(self._excerpt.label)))
        return share(self.label, set(words(near.replace(written, " ")))) > 0.6

    def markup_agreement(self, mention: Mention) -> float:
        """Return the share of a template's fixed markup around the mention that the page has."""
        before, after = map(_fixed_pairs, mention.sides(mention.file.literal, WINDOW))
        pairs = [*before[-_MARKUP_PAIRS:], *after[:_MARKUP_PAIRS]]
        return share(pairs, self._markup)

    def score(self, mention: Mention) -> float:
        label = _LABEL_POINTS * self.has_label(mention)
        if mention.file.kind is Kind.TEMPLATE:
            return label + 8 * (self.markup_agreement(mention) - 0.5)
        if mention.file.kind is Kind.SETTINGS:  # In a menu, keys lie between the neighbours.
            near = set(words(" ".join(mention.sides(mention.file.live, WINDOW // 2))))
            return label + 2 * share([*self._around.before[-3:], *self._around.after[:3]], near)
        before, after = mention.sides(mention.file.plain, NEAR)
        last, first = words(before.rpartition("\n")[2])[-1:], words(after.partition("\n")[0])[:1]
        is_adjacent = last == self.label[-1:] or first == self.label[:1]
        return label + is_adjacent + self.agreement(mention)

    @cached_property
    def _markup(self) -> set[tuple[str, str]]:
        before, own, after = map(words, self._excerpt.html)
        return set(pairwise([*before[-40:], *own, *after[:40]]))


def _fixed_pairs(literal: str) -> list[tuple[str, str]]:
    """Return a template's pairs of words, except those that its code comes between."""
    return [pair for piece in literal.split("\0") if piece for pair in pairwise(words(piece))]
