"""What a URL's families are, and what their fetched members have shown. All of it is pure.

A family is the URLs that share a parameter, or a place in the path. It is *barren* once enough of
its members have been junk (noindex, copies, missing, canonical to a known page, or a combination of
known filters), and none real.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from freshmap import urls
from freshmap.parse.actions.addresses import missing_page

ENOUGH_FOR_A_QUERY = 8
ENOUGH_FOR_A_PATH = 20  # Pages in one folder have less in common than those with one parameter.
_MOST_REMEMBERED = 50_000
_FEWEST_WORDS = 10  # Shorter pages are alike by chance.
_NUMBER = re.compile(r"(?<=/)\d+(?=/|$)")
_NAMESPACE = re.compile(r"[^:]+:")  # As in a wiki's Special:Log.
_VIEW_NAME = re.compile(r"action|act|do|op|cmd|task|view|mode|format|type|output|tab")
# What joins several filters in one value, as in ?f=red,small, or in one segment of the path.
_IN_A_VALUE = re.compile(r"[,|;~/]|%2C|%7C|%3B|%2F")
_IN_A_SEGMENT = re.compile(r"[,|;~+_]|%2C|%7C")
_MOST_FOLDERS_OF_FILTERS = 10
_MANY_FILTERS = 3
_DATA_TYPE = re.compile(r"[/+](?:xml|json)$")


class Kind(Enum):
    """What a fetched member turned out to be. Junk is named as a summary says it."""

    REAL = ""
    VARIANT = "variants of a listing"  # Other text under a known page's title.
    COMBINATION = "combinations of filters"
    NOINDEX = "noindex"
    CANONICAL = "canonical to other pages"
    DUPLICATE = "duplicates"
    DATA = "feeds or data"
    MISSING = "missing"


class Member(NamedTuple):
    """A fetched URL, with the columns of its `page` row."""

    url: str
    status: int | None
    redirect_to: str | None = None
    content_type: str | None = None
    title: str | None = None
    h1: str | None = None
    canonical: str | None = None
    is_alternate: bool | None = None
    agent_noindex: bool | None = None
    fingerprint: int | None = None
    words: int | None = None


def parameters(url: str) -> list[tuple[str, str]]:
    return [pair.partition("=")[::2] for pair in url.partition("?")[2].split("&") if pair]


def filters(url: str) -> list[tuple[str, str]]:
    """Return a URL's parameters, with a pair for each value of a list such as ?f=red,small."""
    return [(name, x) for name, value in parameters(url) for x in _IN_A_VALUE.split(value)]


def _taken_apart(url: str, known: Container[str]) -> Iterator[set[str]]:
    """Yield ways to read a URL as several filters, as the URLs that have one of them each.

    A way is passed over if its last URL is not `known`, which is so of nearly all.
    """
    path, _, query = url.partition("?")
    if query:
        yield {f"{path}?{name}={value}" for name, value in filters(url)}
        return
    ending = next(filter(path.endswith, ("/", ".html", ".htm", "")))
    segments = path.removesuffix(ending).split("/")
    for count in range(1, min(len(segments) - 3, _MOST_FOLDERS_OF_FILTERS) + 1):
        terms = segments[-count:] if count > 1 else _IN_A_SEGMENT.split(segments[-1])
        folder = "/".join(segments[:-count])
        # Chapter 2 of book 1 is not books 1 and 2.
        if f"{folder}/{terms[-1]}{ending}" in known and not any(map(str.isdecimal, terms)):
            yield {f"{folder}/{term}{ending}" for term in terms}
        # As in /color/red/size/small.
        if count % 2 == 0 and f"{folder}/{terms[-2]}/{terms[-1]}{ending}" in known:
            yield {f"{folder}/{terms[n]}/{terms[n + 1]}{ending}" for n in range(0, count, 2)}


def _more(text: str, joint: re.Pattern[str]) -> str:
    """Return what a pattern gains if a text lists two filters, or more."""
    return ",…" * min(len(joint.findall(text)), 2)


def signature(url: str) -> str:
    """Return a URL without its values: all pages of one paged list share it."""
    if "?" not in url:
        return families_of(url)[0]
    names = sorted({name for name, _ in parameters(url)})
    return f"{_NUMBER.sub('N', url.partition('?')[0])}?{'&'.join(names)}"


@lru_cache(maxsize=1024)  # It is asked before a fetch, and again once the page is stored.
def families_of(url: str) -> tuple[str, ...]:
    """Return a URL's families as patterns, the narrowest first.

    One filter, two, and more are families apart, since shops often have only the first indexed.
    """
    origin, (path, _, query) = urls.origin(url), urls.path_and_query(url).partition("?")
    *folders, name = _NUMBER.sub("N", path).rstrip("/").split("/")
    parent = f"{origin}{'/'.join(folders)}/"
    if not query:
        above = [
            f"{origin}{'/'.join(folders[:size])}/{'*/*/*' if len(folders) - size > 1 else '*/*'}"
            for size in range(len(folders) - 1, 1, -1)
        ]
        spaced = [f"{parent}{found[0]}*"] if (found := _NAMESPACE.match(name)) else []
        joined = [f"{parent}*{more}"] if (more := _more(name, _IN_A_SEGMENT)) else []
        named = spaced or joined
        return *named, f"{parent}*", *above, f"{origin}{'/*' * (len(folders) - 1)}/{name}"
    pairs = parameters(url)
    others = "&…" * min(len(pairs) - 1, 2)
    asked = [f"{x}={value}" for x, value in pairs if _VIEW_NAME.fullmatch(x)]
    asked += [f"{x}=*{_more(value, _IN_A_VALUE)}" for x, value in pairs]
    places = [f"{origin}{path}"] if "." in name else [f"{origin}{path}", f"{parent}*"]
    return tuple(dict.fromkeys(f"{place}?{x}{others}" for place in places for x in asked))


class Evidence:
    """What one site's fetched URLs have shown of their families."""

    def __init__(self, *, heeds_noindex: bool = True) -> None:
        self.heeds_noindex = heeds_noindex  # On a staging site every page is noindex.
        self.junk: dict[str, Counter[Kind]] = {}
        self.fertile: set[str] = set()  # Families with a real member.
        self._headings: dict[str, tuple[str | None, str | None]] = {}  # By URL.
        self._seen: set[object] = set()  # Fingerprints, and the titles at each path.
        self._lone: dict[object, set[str]] = {}  # Parameters that work alone, by path and heading.

    def note(self, member: Member) -> Kind | None:
        """Count a member towards its families. Return None if it says nothing of them."""
        kind = self._classify(member)
        if kind is Kind.REAL:
            self.fertile.update(families_of(member.url))
        elif kind:
            for family in families_of(member.url):
                self.junk.setdefault(family, Counter())[kind] += 1
        for memory in (self._headings, self._seen, self._lone, self.junk):
            if len(memory) > _MOST_REMEMBERED:
                memory.clear()
        if len(self.fertile) > _MOST_REMEMBERED:
            self.fertile.clear()
            self.junk.clear()
        return kind

    def _classify(self, member: Member) -> Kind | None:
        url, path = member.url, member.url.partition("?")[0]
        is_combined = "&" in url
        if member.status in (404, 410) or missing_page(url):
            return Kind.MISSING
        if target := member.redirect_to:
            return Kind.DUPLICATE if target.startswith(f"{path}?") and "&" in target else None
        if member.content_type is None:
            return None
        if member.agent_noindex and self.heeds_noindex:
            return Kind.NOINDEX
        if member.fingerprint is None:
            return Kind.DATA if _DATA_TYPE.search(member.content_type) else Kind.REAL
        if member.is_alternate and self._is_a_view_of(member, member.canonical or ""):
            return Kind.CANONICAL
        if member.fingerprint in self._seen and (
            is_combined or (member.words or 0) >= _FEWEST_WORDS
        ):
            return Kind.DUPLICATE
        if self._is_a_combination(member):
            return Kind.COMBINATION
        if len(pairs := parameters(url)) == 1:
            self._lone.setdefault((path, member.title, member.h1), set()).add(pairs[0][0])
        is_variant = is_combined and (path, member.title) in self._seen
        self._seen.update((member.fingerprint, (path, member.title)))
        self._headings[url] = member.title, member.h1
        return Kind.VARIANT if is_variant else Kind.REAL

    def _is_a_combination(self, member: Member) -> bool:
        """Tell whether a page only joins filters that are each a known page.

        Two prove little, as ?id=5&lang=de shows. They count if the page is canonical to another, or
        has the heading of a listing with several filters.
        """
        url, heading = member.url, (member.title, member.h1)
        for parts in _taken_apart(url, self._headings):
            if len(parts) > 1 and parts <= self._headings.keys():
                names = self._lone.get((url.partition("?")[0], *heading), ())
                is_listing = len(dict(parameters(url))) < 2 or len(names) >= _MANY_FILTERS
                is_alike = all(self._headings[part] == heading for part in parts)
                if len(parts) >= _MANY_FILTERS or member.is_alternate or (is_listing and is_alike):
                    return True
        return False

    def _is_a_view_of(self, member: Member, canonical: str) -> bool:
        """Some sites name their home page as the canonical of every article. Those stay real."""
        if (known := self._headings.get(canonical)) is None:
            return "&" in member.url and canonical.partition("?")[0] == member.url.partition("?")[0]
        is_within = member.url.startswith(canonical) and urls.path_and_query(canonical) != "/"
        is_filtered = "&" in member.url or (
            is_within and member.url[len(canonical) :].strip("/").count("/") > 0
        )
        return is_filtered or known == (member.title, member.h1)

    def barren(self) -> dict[str, str]:
        """Return each barren family, with what it gave."""
        return {x: junk.value for x in self.junk if (junk := self.verdict_on(x))}

    def verdict_on(self, family: str) -> Kind | None:
        """Return the commonest kind of junk in a family, if it is barren."""
        if family in self.fertile or (kinds := self.junk.get(family)) is None:
            return None
        enough = ENOUGH_FOR_A_QUERY if "?" in family else ENOUGH_FOR_A_PATH
        if kinds.total() - kinds[Kind.VARIANT] < max(enough, kinds[Kind.VARIANT]):
            return None
        return max((x for x in Kind if x is not Kind.VARIANT), key=kinds.__getitem__)
