"""Telling from its attributes and words that a link does something."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress

from turbohtml import Element, Node

from freshmap import urls
from freshmap.parse.actions.addresses import Address, is_id
from freshmap.parse.actions.words import Force, Verb, may_open_with_a_verb, verb_of, words

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method", "up-method")
_WRITING_ATTRIBUTES = ("hx-post", "hx-put", "hx-patch", "hx-delete", "data-nonce", "data-csrf")
_CONFIRM_ATTRIBUTES = ("data-confirm", "data-turbo-confirm", "hx-confirm")
_ATTRIBUTES = (*_METHOD_ATTRIBUTES, *_WRITING_ATTRIBUTES, *_CONFIRM_ATTRIBUTES)
_MARKED = f"a:is({', '.join(f'[{name}]' for name in _ATTRIBUTES)}, [onclick*='confirm' i])"
_REMARK = re.compile(r"\s*[(\[（“„«\"].*[)\]）”“»\"]$")  # As in: Log out (Ada)
_ICON_TEXT = re.compile(r"\W*\w?\W*|[a-z]+(?:_[a-z]+)+")  # A sign, or an icon font's ligature.
_ICON_AFFIX = re.compile(r"(?:fa|bi|mdi|icon|glyphicon|btn|js)[-_]|[-_](?:icon|link|button|alt)$")
_SHOWS = re.compile(r"(?:view|show)\w*|node|issues?|t|threads?|topics?|articles?", re.IGNORECASE)

Anchor = tuple[Element, str, str | None]  # With its text and its target.


def doubtful_links(
    root: Node, anchors: Sequence[Element], texts: Sequence[str], targets: Sequence[str | None]
) -> set[int]:
    """Return the places in `anchors` of those that may do something."""
    places = range(len(anchors))
    # No words make an action of a plain HTML file, and most links of a manual lead to one.
    opaque = {x for x in set(targets) if x and ("?" in x or not x.endswith(".html"))}
    doubtful = {
        x for x in compress(places, map(opaque.__contains__, targets)) if _may_be_command(texts[x])
    }
    if marked := set(root.select(_MARKED)):
        doubtful.update(compress(places, map(marked.__contains__, anchors)))
    return doubtful


def action_links(url: str, doubtful: Mapping[int, Anchor]) -> dict[int, str]:
    """Return the evidence against each of a page's anchors that does something, by its key."""
    found = {}
    for key, (anchor, text, target) in sorted(doubtful.items()):
        if target and target != url and urls.is_web(target):
            is_own = urls.origin(target) == urls.origin(url)
            if evidence := _attribute(anchor, is_own) or _wording(anchor, text, target, is_own):
                found[key] = evidence
    # An icon beside such a link often leads to the same place.
    by_target = {doubtful[key][2]: evidence for key, evidence in found.items()}
    for key, (_, text, target) in doubtful.items() if found else ():
        if key not in found and target in by_target and _ICON_TEXT.fullmatch(text):
            found[key] = by_target[target]
    return found


def labels(element: Element, text: str) -> Iterator[str]:
    """Yield what a link or a button is called. An icon is called by its title or its classes."""
    yield text
    if _ICON_TEXT.fullmatch(text):
        for part in (element, *element.select("i, span, svg, img")[:3]):
            yield from filter(None, map(part.attr, ("aria-label", "title")))
            for name in f"{part.attr('class') or ''} {part.attr('id') or ''}".split():
                yield _ICON_AFFIX.sub("", name)


@lru_cache(maxsize=16_384)
def command_of(label: str) -> Verb | None:
    """Return the verb of a label that is a command, such as "Delete post" or "Log out ada"."""
    if not may_open_with_a_verb(label.lstrip()):
        return None
    if verb := verb_of(_REMARK.sub("", label)):
        return verb
    parts = label.split()
    openings = (verb_of(" ".join(parts[:size])) for size in (2, 1) if size < len(parts) <= 4)
    return next((x for x in openings if x and x.force is Force.SIGN_OUT), None)


@lru_cache(maxsize=16_384)
def _may_be_command(text: str) -> bool:
    return _ICON_TEXT.fullmatch(text) is not None or command_of(text) is not None


def _attribute(anchor: Element, is_own: bool) -> str | None:
    for name in _METHOD_ATTRIBUTES:
        if (anchor.attr(name) or "").lower() in ("post", "put", "patch", "delete"):
            return f"its link has {name}"
    for name in _WRITING_ATTRIBUTES:
        if anchor.attr(name) is not None:
            return f"its link has {name}"
    script = (anchor.attr("onclick") or "").lower()
    asks = "confirm" in script or any(map(anchor.attr, _CONFIRM_ATTRIBUTES))
    # Some sites ask before every link that leaves them.
    return "its link asks for confirmation" if asks and is_own else None


def _wording(anchor: Element, text: str, target: str, is_own: bool) -> str | None:
    """Words count only where the address is opaque: a page is often named as its links are."""
    if "?" not in target and "#" in (anchor.attr("href") or ""):
        return None
    if (verb := next(filter(None, map(command_of, labels(anchor, text))), None)) is None:
        return None
    address = Address.of(target)
    values = [value for _, value in address.parameters]
    is_named = "".join(words(verb.word)) in "".join(words(" ".join(address.segments)))
    is_named = verb in map(verb_of, values) or (is_named and not values)
    if is_named or address.is_file or any(map(_SHOWS.fullmatch, address.segments[-2:])):
        return None
    is_page = address.is_for_reading or address.is_markup or address.segments == [""]
    if verb.force is Force.SIGN_OUT:
        is_action = bool(values) or not is_page
    elif verb.force is Force.STRONG:
        has_id = any(map(is_id, address.segments))
        is_action = bool(values) or (
            not is_page and (has_id or (is_own and not address.ends_in_slash))
        )
    else:
        least = Force.WEAK if "nofollow" in (anchor.attr("rel") or "") else Force.INVITING
        is_action = verb.force >= least and any(
            map(is_id, values if is_page else values + address.segments)
        )
    return f'its link says "{verb.word}"' if is_action else None
