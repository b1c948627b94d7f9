"""Finding a page's links.

This is the crawl's hot path: the parser's C code walks the tree, and what Python does for each
anchor is a few look-ups.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import indexOf

from turbohtml import Document, Element

from freshmap.messages import FoundLink, Label, Role
from freshmap.parse.addresses import Targets, trim
from freshmap.parse.text import BREAKING_TAGS, UNSEEN_TAGS, collapse, image_text, visible_text

_ADDRESS_ATTRIBUTES = {
    "a": ("href", "xlink:href"),
    "area": ("href",),
    "audio": ("src",),
    "embed": ("src",),
    "frame": ("src",),
    "iframe": ("src",),
    "img": ("src", "srcset"),
    "link": ("href",),
    "meta": (),
    "object": ("data",),
    "script": ("src",),
    "source": ("src", "srcset"),
    "track": ("src",),
    "video": ("src", "poster"),
}
_LINK_TAGS = tuple(_ADDRESS_ATTRIBUTES)
_FOLLOWED_RELS = {"canonical", "alternate", "next", "prev"}
_ASSET_RELS = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"}
_INERT = "template:not([shadowrootmode])"
_TEXT_SPOILERS = tuple(BREAKING_TAGS | UNSEEN_TAGS)
_SPOILERS_IN_ANCHORS = f"a :is({','.join(_TEXT_SPOILERS)})"
_REFRESH = re.compile(
    r"""\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_SRCSET_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|[^,]*)")
_LONGEST_CACHED = 500


def find_links(document: Document, targets: Targets, *, nofollow: bool) -> Iterator[FoundLink]:
    """Yield a page's links in document order. With `nofollow`, none of them passes rank."""
    every_element = document.iter_elements()
    inert = _inert_elements(document)
    spoiled = {inner.closest("a") for inner in document.select(_SPOILERS_IN_ANCHORS)}
    number = 0
    for element in document.iter_elements(_LINK_TAGS):
        number += indexOf(every_element, element) + 1
        if inert and element in inert:
            continue
        tag = element.tag
        if tag == "a" and (href := element.attr("href")) is not None:
            text = visible_text(element) if spoiled and element in spoiled else element.text
            if not text or text.isspace():
                text = image_text(element)
            describe = _describe_once if len(href) + len(text) < _LONGEST_CACHED else _describe
            label, reference = describe(tag, element.attr("rel"), href, text, nofollow)
            yield number, element.source_line or 0, label, targets[reference]
            continue
        for href in _addresses(element):
            text = visible_text(element) if tag == "a" else image_text(element)
            describe = _describe_once if len(href) + len(text) < _LONGEST_CACHED else _describe
            label, reference = describe(tag, element.attr("rel"), href, text, nofollow)
            yield number, element.source_line or 0, label, targets[reference]


def _inert_elements(document: Document) -> set[Element]:
    """A template's content is a script's raw material: its addresses are often placeholders."""
    return {
        element
        for template in document.select(_INERT)
        for element in template.iter_elements(_LINK_TAGS)
    }


def _addresses(element: Element) -> Iterator[str]:
    if element.tag == "meta" and (element.attr("http-equiv") or "").lower() == "refresh":
        refresh = _REFRESH.match(element.attr("content") or "")
        if refresh and (address := refresh[1] or refresh[2] or refresh[3]):
            yield address
    for name in _ADDRESS_ATTRIBUTES[element.tag]:
        value = element.attr(name)
        if value and name == "srcset":
            yield from _SRCSET_CANDIDATE.findall(value.rstrip(", \t\n\r\f"))
        elif (value and not value.isspace()) or (value is not None and element.tag == "area"):
            yield value


def _describe(
    kind: str, rel: str | None, href: str, text: str, nofollow: bool
) -> tuple[Label, str]:
    """Return a link's label, and the part of its address that names the target."""
    trimmed = trim(href)
    reference, mark, fragment = trimmed.partition("#")
    rel = collapse(rel).lower() if rel else ""
    written = href if len(href) < _LONGEST_CACHED else trimmed
    role = _role(kind, rel, nofollow)
    return Label(kind, rel, written, mark + fragment, collapse(text), role), reference


_describe_once = lru_cache(maxsize=30_000)(_describe)


@lru_cache(maxsize=256)
def _role(kind: str, rel: str, nofollow: bool) -> int:
    rels = set(rel.replace(",", " ").split())
    if kind in ("a", "area"):
        role = Role.PAGE if nofollow or "nofollow" in rels else Role.VOTE
    elif kind in ("frame", "iframe", "meta"):
        role = Role.PAGE
    elif kind != "link" or rels & _ASSET_RELS:
        role = Role.ASSET
    else:
        role = Role.PAGE if rels & _FOLLOWED_RELS else Role.MENTION
    return role.value  # SQLite binds a plain int several times faster than an enum.
