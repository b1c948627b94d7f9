"""The facts that are stored about a page, read from its markup, its headers and its content."""

import re
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from freshmap.models import Headers, header
from freshmap.parse import signals
from freshmap.parse.content.document import Content, take_text
from freshmap.parse.dates import served_date, stated_date
from freshmap.parse.links.resolve import Targets
from freshmap.parse.not_found import is_not_found
from freshmap.parse.text import LONGEST_TEXT, collapse, title_of, visible_text
from freshmap.version import PRODUCT_TOKEN

_LANGUAGE = re.compile(r"\s*([A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,4})\s*(?:,|$)")
# Each byte of UTF-8 as a space, as the start of a kana or Han character, or as any other.
_BYTE_KINDS = bytes(b" hx"[0 if x <= 32 else 1 if 0xE3 <= x <= 0xE9 else 2] for x in range(256))
_SMALL_PAGE = 4000  # Bytes. Only such a page can be there for its script's redirect alone.
_SCRIPTED_STUB_WORDS = 30


class Facts(NamedTuple):
    """What is read from a page. Each field is stored in the `page` column of its name."""

    title: str | None = None
    description: str | None = None
    h1: str | None = None
    canonical: str | None = None
    noindex: bool = False  # For all agents, or for freshmap.
    dated_at: float | None = None  # When it says that it last changed.
    lang: str | None = None
    words: int | None = None
    fingerprint: int | None = None  # Of its title, and its content's text and images.
    # The verdict is made of these.
    agent_noindex: bool = False  # For all agents, or for that of --judge-as.
    expires_at: float | None = None  # When it turns noindex for that agent.
    is_alternate: bool = False  # It names another page as canonical.
    forwards_to: str | None = None
    is_not_found: bool = False
    file_digest: int | None = None  # Of the bytes of a file that is not a page.


def read_metas(content: Content) -> list[tuple[str, str]]:
    """Return each `meta` tag's name in lower case, and its content."""
    metas = content.document.select("meta[name]:not(template *)")
    return [((x.attr("name") or "").strip().lower(), x.attr("content") or "") for x in metas]


def read_facts(
    content: Content,
    targets: Targets,
    metas: list[tuple[str, str]],
    headers: Headers,
    size: int,
    agent: str,
) -> Facts:
    """Read a page of `size` bytes. This takes its tree apart, so it comes last."""
    url, document, _ = content
    title = title_of(document)
    heading = document.select_one("h1:not(template *)")
    h1 = None if heading is None else visible_text(heading)
    facts = _signal_facts(url, signals.canonicals(document, url, headers), metas, headers, agent)
    root = document.select_one("html")
    declared = (root and (root.attr("lang") or root.attr("xml:lang"))) or None
    language = _LANGUAGE.match(declared or header(headers, "content-language") or "")
    dated_at = stated_date(document) or facts.dated_at
    refresh = signals.refresh(document, targets, headers)
    scripted = signals.scripted_redirect(document, targets) if size <= _SMALL_PAGE else None

    text, embeds = take_text(content)
    words = _count_words(text)
    forwards_to = scripted if words <= _SCRIPTED_STUB_WORDS else None
    return facts._replace(
        title=title and title[:LONGEST_TEXT],
        description=next((collapse(text) for name, text in metas if name == "description"), None),
        h1=h1,
        dated_at=dated_at,
        lang=language and language[1].replace("_", "-"),
        words=words,
        fingerprint=xxh3_64_intdigest(text.strip() + repr((title, embeds)).encode()) >> 1,
        forwards_to=refresh.target if refresh and refresh.redirects(words) else forwards_to,
        is_not_found=is_not_found(url, title, h1, words),
    )


def header_facts(url: str, headers: Headers, agent: str) -> Facts:
    """Return the facts of a file that is not a page."""
    return _signal_facts(url, signals.canonicals(None, url, headers), [], headers, agent)


def _signal_facts(
    url: str, named: list[str | None], metas: list[tuple[str, str]], headers: Headers, agent: str
) -> Facts:
    theirs = signals.robots_directives(metas, headers, agent)
    return Facts(
        canonical=named[0] if named else None,
        noindex=signals.robots_directives(metas, headers, PRODUCT_TOKEN).noindex,
        dated_at=served_date(headers),
        agent_noindex=theirs.noindex,
        expires_at=theirs.expires_at,
        is_alternate=len(named) == 1 and signals.names_another(url, named[0]),
    )


def _count_words(text: bytes) -> int:
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    kinds = b" " + text.translate(_BYTE_KINDS)
    return kinds.count(b" x") + (kinds.count(b"h") // 2 if b"h" in kinds else 0)
