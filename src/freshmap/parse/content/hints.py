"""Template hints in classes and ids: `site-footer` is one, and `post-footer` is not."""

import re
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    NONE = 0
    WIDGET = 1  # Template outside the main content, if it is mostly links.
    LAYOUT = 2  # Template, unless it is inside the main content.
    LINKS = 3  # Template anywhere, if it is mostly links.
    CHROME = 4  # Template anywhere.


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_HINT_WORDS = {
    Hint.WIDGET: word_set("widget widgets"),
    Hint.LAYOUT: word_set(
        "header footer masthead banner topbar bottombar copyright colophon logo branding"
        " navheader navfooter sitefooter siteheader"
    ),
    Hint.LINKS: word_set(
        "nav navbar navigation navlinks topnav subnav sidenav bottomnav menu menubar toolbar"
        " sidebar sphinxsidebar related recommended recommendations popular trending recent skip"
        " social share sharing pager pagination prevnext tableofcontents onthispage"
    ),
    Hint.CHROME: word_set(
        "breadcrumb breadcrumbs crumbs ad ads advert adverts advertisement adsbygoogle sponsored"
        " cookiebanner cookieconsent cookienotice cookiebar newsletter feedback"
    ),
}
_PARTS_OF_CONTENT = word_set(
    "entry post article content section card panel table row col cell product item story code"
    " comment accordion admonition tab doc"
)
# These name a state (`has-sidebar`) or a subject (`tag-social-media`), not the element.
_NOT_NAMES = word_set("has with no without is not show hide hidden open toggle tag category cat")
_AD_WORDS = word_set("ad ads slot unit banner space block google leaderboard sidebar header footer")
# An id is often the slug of a heading, so it hints only if it holds nothing but these and hints.
_PLACES = word_set(
    "site main page top bottom left right side primary secondary global wrap wrapper container"
    " bar box area inner outer links the"
)
_ID_STARTS = tuple(_PLACES.union(*_HINT_WORDS.values()))
_HINT_STARTS = {x[:n] for words in _HINT_WORDS.values() for x in words for n in range(len(x) + 1)}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HASH = re.compile(r"(?<![^-_])(?:[^-_]*\d[A-Za-z]|[a-f]+\d{3})[^-_]*")


@lru_cache(maxsize=8192)
def class_hint(classes: str) -> Hint:
    return max(map(_name_hint, classes.split()[:30]), default=Hint.NONE)


@lru_cache(maxsize=8192)
def _name_hint(name: str) -> Hint:
    # A utility such as `md:pt-[var(--header)]` names a style, not the element.
    return Hint.NONE if ":" in name or "[" in name else _hint(_split(name))


@lru_cache(maxsize=1024)
def id_hint(name: str) -> Hint:
    if not name.lower().startswith(_ID_STARTS):
        return Hint.NONE
    words = _split(name)
    is_plain = all(word in _PLACES or _hint([word]) for word in words)
    return _hint(words) if is_plain else Hint.NONE


def _split(name: str) -> list[str]:
    """Split a name into words. A hash such as `3ad4f1` is none."""
    return [word.lower() for word in _WORD.findall(_HASH.sub("", name[:80])) if len(word) > 1]


def _hint(words: list[str]) -> Hint:
    if _HINT_STARTS.isdisjoint(words):
        return Hint.NONE
    is_classified = not {"ad", "ads"}.isdisjoint(words) and not {*words} <= _AD_WORDS | _PLACES
    if is_classified or not _NOT_NAMES.isdisjoint(words):
        return Hint.NONE
    runs = {
        "".join(words[start : start + size]) for start in range(len(words)) for size in (1, 2, 3)
    }
    hint = max((hint for hint, known in _HINT_WORDS.items() if runs & known), default=Hint.NONE)
    return Hint.NONE if hint is Hint.LAYOUT and runs & _PARTS_OF_CONTENT else hint
