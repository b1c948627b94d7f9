"""Reading the links that one element makes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from turbohtml import Element

from freshmap.messages import Label, Role
from freshmap.parse.addresses import cut
from freshmap.parse.text import collapse, image_text, visible_text

ADDRESS_ATTRIBUTES = {
    "a": ("xlink:href",),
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
_FOLLOWED_RELS = {"canonical", "alternate", "next", "prev"}
_ASSET_RELS = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"}
_MORE_THAN_PHRASES = re.compile(r"<(?!/|(?:a|b|code|em|i|img|span|strong|tt)[ >])")
_REFRESH = re.compile(
    r"""\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_SRCSET_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|[^,]*)")


def read_labels(element: Element, markup: str, nofollow: bool) -> tuple[Label, ...]:
    """Return an element's links. With `nofollow`, none of them passes rank."""
    kind = element.tag
    rel, role = _relation(kind, element.attr("rel") if "rel=" in markup else None, nofollow)
    if kind == "a" and (href := element.attr("href")) is not None:
        is_simple = markup.count("<") == 2 or not _MORE_THAN_PHRASES.search(markup, 1)
        text = collapse(element.text) if is_simple else visible_text(element)
        href, point, tail, fragment = cut(href)
        return (Label((kind, rel, href, fragment, text or image_text(element)), role, point, tail),)
    text = visible_text(element) if kind == "a" else image_text(element)
    return tuple(
        Label((kind, rel, href, fragment, text), role, point, tail)
        for href, point, tail, fragment in map(cut, _addresses(element))
    )


def _addresses(element: Element) -> Iterator[str]:
    if element.tag == "meta" and (element.attr("http-equiv") or "").lower() == "refresh":
        refresh = _REFRESH.match(element.attr("content") or "")
        if refresh and (address := refresh[1] or refresh[2] or refresh[3]):
            yield address
    for name in ADDRESS_ATTRIBUTES[element.tag]:
        value = element.attr(name)
        if value and name == "srcset":
            yield from _SRCSET_CANDIDATE.findall(value.rstrip(", \t\n\r\f"))
        elif value is not None and (value.strip() or element.tag == "area"):
            yield value


@lru_cache(maxsize=256)
def _relation(kind: str, written: str | None, nofollow: bool) -> tuple[str, int]:
    rel = collapse(written or "").lower()
    rels = set(rel.replace(",", " ").split())
    if kind in ("a", "area"):
        role = Role.PAGE if nofollow or "nofollow" in rels else Role.VOTE
    elif kind in ("frame", "iframe", "meta"):
        role = Role.PAGE
    elif kind != "link" or rels & _ASSET_RELS:
        role = Role.ASSET
    else:
        role = Role.PAGE if rels & _FOLLOWED_RELS else Role.MENTION
    return rel, role.value  # SQLite binds a plain int several times faster than an enum.
