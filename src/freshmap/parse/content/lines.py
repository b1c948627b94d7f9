"""Reading a page's main content as lines of plain text."""

from collections.abc import Iterable
from typing import NamedTuple

from turbohtml import Element, Text

from freshmap.parse.text import INLINE_TAGS

_BLOCKS = f":not({', '.join(sorted(INLINE_TAGS))}):not(pre *), br"
# No parsed text holds a null, so one that is followed by a sign can mark a place in it.
_CUT, _BREAK, _TERM, _LINK, _LINK_END = "S", "B", "T", "[", "]"


class Line(NamedTuple):
    """The text of one block."""

    text: str
    linked: int  # About how many of its characters are in links.
    is_term: bool  # Whether it is what a definition list defines.
    opens_with_link: bool


def read_lines(root: Element, cuts: Iterable[Element]) -> list[list[Line]]:
    """Return a tree's lines, in pieces: a new one starts at each of `cuts`.

    Marking the tree lets the parser gather its text in C, which is several times faster.
    """
    for element in cuts:
        element.insert_before(Text("\0" + _CUT))
    for element in root.select(_BLOCKS):
        _mark(element, _TERM if element.tag == "dt" else _BREAK, _BREAK)
    for element in root.select("a[href]"):
        _mark(element, _LINK, _LINK_END)
    pieces: list[list[Line]] = [[]]
    text, linked, is_term, opens_with_link, is_link = "", 0, False, False, False
    for run in f"{_BREAK}{root.text}\0{_BREAK}".split("\0"):
        sign, rest = run[:1], run[1:]
        if sign in (_LINK, _LINK_END):
            is_link = sign == _LINK
        else:
            if words := text.split():
                pieces[-1].append(Line(" ".join(words), linked, is_term, opens_with_link))
            if sign == _CUT:
                pieces.append([])
            text, linked, is_term = "", 0, sign == _TERM
        if not text:
            rest, opens_with_link = rest.lstrip(), is_link
        text += rest
        linked += len(rest.strip()) if is_link else 0
    return pieces


def _mark(element: Element, before: str, after: str) -> None:
    element.insert_before(Text("\0" + before))
    element.insert_after(Text("\0" + after))
