"""A page's signals to search engines, read by Google's documented rules.

- Robots directives come from `meta` tags anywhere in the page and from `X-Robots-Tag`. Those for
  all agents and those for the named one add up, and the most restrictive wins.
- A canonical counts in the `head` or a `Link` header, unless it also has the attributes of an
  alternate. Canonicals that disagree cancel each other.
- A refresh to another URL is a redirect, and so is a script that does nothing else.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element

from freshmap import urls
from freshmap.models import Headers
from freshmap.parse.dates import http_date, iso_date
from freshmap.parse.links.resolve import Targets, as_stored

_WITH_VALUE = re.compile(r"max-|unavailable_after")
# The comma after a weekday does not end the date.
_EXPIRY = re.compile(r"unavailable_after\s*:\s*((?:[a-z]+,\s*)?[^,;]*)")
_LINK_FIELD = re.compile(r"<([^<>]*)>([^<]*)")
_CANONICAL_REL = re.compile(r'\brel\s*=\s*(?:"(?:[^"]*\s)?)?canonical(?![\w-])', re.IGNORECASE)
_OF_ALTERNATES = ("hreflang", "lang", "media", "type")
_ALTERNATE_PARAMETER = re.compile(rf";\s*(?:{'|'.join(_OF_ALTERNATES)})\s*=", re.IGNORECASE)
_CANONICAL_LINK = "link[rel~='canonical' i][href]:not(template *)"
# An image in `noscript` ends the head for our parser, but not for one that runs scripts.
_BODY_AS_HEAD = "head:has(> noscript:last-child) + body"
_REFRESH = re.compile(
    r"""\s*(\d+)[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.IGNORECASE
)
_SCRIPTED = re.compile(
    r"""(?:^|;)\s*(?:(?:window|document|top|self)\.)?location"""
    r"""(?:(?:\.href)?\s*=|\.(?:replace|assign)\()\s*["']([^"']+)["']"""
)
_PROMPT_SECONDS = 5
_STUB_SECONDS = 60
_STUB_WORDS = 60


class Directives(NamedTuple):
    noindex: bool
    nofollow: bool
    expires_at: float | None  # From unavailable_after.


def robots_directives(metas: Iterable[tuple[str, str]], headers: Headers, agent: str) -> Directives:
    """Return what a page asks of an agent. `metas` are names in lower case, and their content."""
    names = _names_of(agent)
    values = [content for name, content in metas if name in names]
    values += [value for name, value in headers if name == "x-robots-tag"]
    return _read_directives(tuple(values), names)


@lru_cache(maxsize=16)
def _names_of(agent: str) -> frozenset[str]:
    """Google's other crawlers, such as Googlebot-News, also obey what is said to Googlebot."""
    name = agent.partition("/")[0].lower()
    obeys_googlebot = name.startswith(("googlebot-", "google-inspectiontool"))
    return frozenset({"robots", "*", name, "googlebot" if obeys_googlebot else name})


@lru_cache(maxsize=64)  # Most pages of a site say the same.
def _read_directives(values: tuple[str, ...], names: frozenset[str]) -> Directives:
    found = {directive for value in values for directive in _directives(value.lower(), names)}
    dates = [iso_date(x.upper()) or http_date(x) for x in found if x[:1].isdigit() or " " in x]
    return Directives(
        noindex=not found.isdisjoint(("noindex", "none")),
        nofollow=not found.isdisjoint(("nofollow", "none")),
        expires_at=min(filter(None, dates), default=None),
    )


def _directives(value: str, names: frozenset[str]) -> Iterator[str]:
    """Yield the plain directives for these agents, and any date of expiry.

    `agent:` addresses all that follow it.
    """
    dates, is_ours = iter(_EXPIRY.findall(value)), True
    for item in re.split("[,;]", _EXPIRY.sub("unavailable_after:", value)):
        prefix, colon, rest = item.partition(":")
        if colon and len(prefix.split()) == 1 and not _WITH_VALUE.match(prefix.strip()):
            is_ours, item = prefix.strip() in names, rest
        date = next(dates, "").strip() if "unavailable_after:" in item else ""
        if is_ours:
            yield from re.sub(r"[\w-]+\s*:\s*\S*", "", item).split()
            yield date


def canonicals(document: Document | None, url: str, headers: Headers) -> list[str | None]:
    """Return the distinct canonical URLs that a page names, those in its markup first."""
    found = []
    if document is not None and (links := document.select(_CANONICAL_LINK)):
        targets = Targets(document, url)
        plain = (x for x in links if _is_in_head(x) and not any(map(x.attr, _OF_ALTERNATES)))
        found = [targets.of(as_stored(link.attr("href") or "")) for link in plain]
    for name, value in headers:
        for address, parameters in _LINK_FIELD.findall(value) if name == "link" else ():
            if _CANONICAL_REL.search(parameters) and not _ALTERNATE_PARAMETER.search(parameters):
                found.append(urls.resolve(address, url))
    return list(dict.fromkeys(found))


def _is_in_head(link: Element) -> bool:
    return link.closest("head") is not None or link.closest(_BODY_AS_HEAD) is not None


def names_another(url: str, canonical: str | None) -> bool:
    """Tell whether a canonical is another page. `/` and `/index.html` count as one."""
    is_web = canonical is not None and urls.is_web(canonical)
    return is_web and urls.plain_twin(canonical or "") != urls.plain_twin(url)


class Refresh(NamedTuple):
    seconds: float
    target: str

    def redirects(self, words: int) -> bool:
        """A page that refreshes after a while, as when a session ends, is no redirect."""
        return self.seconds <= (_STUB_SECONDS if words <= _STUB_WORDS else _PROMPT_SECONDS)


def refresh(document: Document, targets: Targets, headers: Headers) -> Refresh | None:
    """Return a page's first refresh, if that leads to another URL."""
    metas = document.select("meta[http-equiv='refresh' i]:not(noscript *, template *)")
    values = [value for name, value in headers if name == "refresh"]
    values += [meta.attr("content") or "" for meta in metas]
    found = _REFRESH.match(values[0]) if values else None
    reference = found and (found[2] or found[3] or found[4])
    target = _elsewhere(reference, targets) if reference else None
    return Refresh(float(found[1]), target) if found and target else None


def scripted_redirect(document: Document, targets: Targets) -> str | None:
    """Return the URL that an inline script goes to, with no block or condition around that."""
    for script in document.select("script:not([src], template *)"):
        code = re.sub(r"(?m)^\s*//.*", "", script.text)
        found = _SCRIPTED.search(code)
        if found and not re.search(r"[{?]|\bif\b|=>", _SCRIPTED.sub("", code)):
            return _elsewhere(found[1], targets)
    return None


def _elsewhere(reference: str, targets: Targets) -> str | None:
    target = targets.of(as_stored(reference.strip()))
    return target if target and urls.is_web(target) and target != targets.url else None
