"""The addresses that each kind of element holds, and the role of each link."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from turbohtml import Element

from freshmap import urls
from freshmap.models import NO_LINKS, Links, Role
from freshmap.parse.links.resolve import as_stored
from freshmap.parse.text import collapse

# Comments and strings are matched too, so that what they hold is passed over. Each kind of token
# begins with a sign, so the search skips all else at once.
_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)
    | @(?i:namespace)[^;]*+
    | @(?i:import)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')
    | \((?<=\b(?i:url)\()\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|((?:[^\s"'()\\]|\\.)*+)\s*+\))
    | "[^"\n]*+" | '[^'\n]*+'
    """,
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\([^0-9A-Fa-f])")


def style_addresses(css: str) -> Iterator[tuple[str, int]]:
    """Yield each address that names a file, with the number of line breaks before it."""
    line = read = 0
    for token in _TOKEN.finditer(css):
        address = token[token.lastindex].strip() if token.lastindex else ""
        if address and not address.lower().startswith(("#", "%23", "data:")):
            line, read = line + css.count("\n", read, token.start()), token.start()
            yield _ESCAPE.sub(r"\1", address), line


def stylesheet_links(url: str, body: bytes, limit: int) -> Links:
    found = islice(style_addresses(body.decode("utf-8-sig", "replace")), limit)
    rows = [
        (nth, line + 1, 0, Role.ASSET.value, ("css", "", href, ""), urls.resolve(href, url))
        for nth, (address, line) in enumerate(found)
        if (href := as_stored(address))
    ]
    return Links._make(zip(*rows, strict=True)) if rows else NO_LINKS


# Scripts that load images lazily keep the real address in a `data-` attribute.
_SOURCES = ("src", "srcset", "data-src", "data-srcset", "data-lazy-src", "data-lazy-srcset")
ADDRESS_ATTRIBUTES = {
    "a": ("xlink:href",),
    "area": ("href",),
    "audio": ("src",),
    "embed": ("src",),
    "frame": ("src",),
    "iframe": ("src", "data-src", "data-lazy-src"),
    "image": ("href", "xlink:href"),
    "img": (*_SOURCES, "data-original"),
    "input": ("src",),
    "link": ("href",),
    "meta": (),
    "object": ("data",),
    "script": ("src",),
    "source": _SOURCES,
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "video": ("src", "poster", "data-src", "data-poster"),
}
_FOLLOWED_RELS = {"canonical", "alternate", "next", "prev"}
_ASSET_RELS = {"stylesheet", "icon", "apple-touch-icon", "manifest", "preload", "modulepreload"}
_PREVIEW_IMAGES = {"og:image", "og:image:url", "og:image:secure_url", "twitter:image"}
_REFRESH = re.compile(
    r"""\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""",
    re.IGNORECASE | re.DOTALL,
)
_SRCSET_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+(?=\s|$)|[^,]*)")


def addresses(element: Element) -> Iterator[str]:
    tag = element.tag
    if tag == "input" and (element.attr("type") or "").lower() != "image":
        return
    if tag == "meta" and (element.attr("http-equiv") or "").lower() == "refresh":
        refresh = _REFRESH.match(element.attr("content") or "")
        if refresh and (address := refresh[1] or refresh[2] or refresh[3]):
            yield address
    elif preview_rel(element) and (image := element.attr("content")) and image.strip():
        yield image
    for name in ADDRESS_ATTRIBUTES[tag]:
        if (value := element.attr(name)) is None:
            continue
        if tag in ("image", "use") and value.lstrip().startswith("#"):
            continue  # A shape in the same page.
        if name.endswith("srcset"):
            yield from _SRCSET_CANDIDATE.findall(value.rstrip(", \t\n\r\f"))
        elif value.strip() or tag == "area":
            yield value


def preview_rel(element: Element) -> str | None:
    """Return the name of a `meta` that gives a page's preview image. It serves as its `rel`."""
    if element.tag != "meta":
        return None
    name = (element.attr("property") or element.attr("name") or "").strip().lower()
    return name if name in _PREVIEW_IMAGES else None


@lru_cache(maxsize=256)
def relation(kind: str, written: str | None, nofollow: bool) -> tuple[str, int]:
    """Return a link's `rel` and its role. With `nofollow`, it passes no rank."""
    rel = collapse(written or "").lower()
    rels = set(rel.replace(",", " ").split())
    if kind in ("a", "area"):
        role = Role.PAGE if nofollow or "nofollow" in rels else Role.VOTE
    elif kind in ("frame", "iframe", "meta") and rel not in _PREVIEW_IMAGES:
        role = Role.PAGE
    elif kind != "link" or rels & _ASSET_RELS:
        role = Role.ASSET
    else:
        role = Role.PAGE if rels & _FOLLOWED_RELS else Role.MENTION
    return rel, role.value  # SQLite binds a plain int several times faster than an enum.
