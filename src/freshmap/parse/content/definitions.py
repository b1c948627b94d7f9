"""The definitions that a link can lead to, such as those of an API manual's functions."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from turbohtml import Element

from freshmap.parse.text import spaced

_MOST_TERMS = 100  # That share a description. More are an index.


class Definition(NamedTuple):
    anchor: str
    parts: list[Element]  # Its term, the later terms that share its description, and that.


def definitions_of(root: Element) -> dict[Element, Definition]:
    """Return the definitions that have an anchor, by their terms."""
    return {
        term: Definition(anchor, [*terms[place:], *details])
        for terms, details in _entries(root)
        for place, term in enumerate(terms)
        if (anchor := own_anchor(term)) and spaced(term)
    }


def own_anchor(element: Element) -> str | None:
    """Return the id of an element, or else the first anchor in it."""
    named = element if element.attr("id") else element.select_one("[id], a[name]")
    return None if named is None else named.attr("id") or named.attr("name")


def _entries(root: Element) -> Iterator[tuple[list[Element], list[Element]]]:
    """List each run of terms with its description, unless that is only a list of more terms."""
    for box in root.select("dl, dl > div"):
        runs = (list(run) for _, run in groupby(box.select(":scope > *"), lambda x: x.tag))
        for terms, details in pairwise(runs):
            is_entry = (terms[0].tag, details[0].tag) == ("dt", "dd")
            if is_entry and len(terms) <= _MOST_TERMS and not _is_sublist(details[0]):
                yield terms, details


def _is_sublist(detail: Element) -> bool:
    """Tell the subentries of an index or a table of contents from a description."""
    only = detail.select_one(":scope > dl:only-child")
    return only is not None and only.select_one(":scope > dd") is None
