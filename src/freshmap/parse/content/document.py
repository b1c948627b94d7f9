"""From a stored response to its content, in two ways.

`read_document` gives a page's document, which Markdown, chunks, search, diffs and change detection
all read. `read_content` finds only the regions, and is cheap enough for every page of a crawl:
links, the numbered DOM and the audit start from it.
"""

from typing import NamedTuple

from turbohtml import Document

from freshmap.models import Headers
from freshmap.parse.content.regions import ContentRules, Regions, find_regions
from freshmap.parse.text import NEVER_CONTENT
from freshmap.parse.tree import document_of
from freshmap.settings import Settings

_NOT_FINGERPRINTED = (*sorted(NEVER_CONTENT), "noscript")


class Content(NamedTuple):
    """A page's tree, and which of its elements are content.

    Markdown, lines and the audit's scan edit the tree as they read it, so each needs its own.
    """

    url: str
    document: Document
    regions: Regions


def read_content(url: str, headers: Headers, body: bytes, rules: ContentRules) -> Content:
    """Parse a stored response and find its content. No per-URL rule applies to an empty `url`."""
    document = document_of(headers, body)
    settings = rules.settings.for_url(url) if url else rules.settings
    return Content(url, document, find_regions(document, settings, rules.learnt))


def read_document(url: str, headers: Headers, body: bytes, settings: Settings) -> Content:
    """Return a page's document, decided from its bytes, its address and the user's selectors."""
    # It brings numpy, which a first crawl has no use for.
    from freshmap.parse.content.selection import select_document

    document, settings = document_of(headers, body), settings.for_url(url) if url else settings
    return Content(url, document, select_document(document, settings))


def take_text(content: Content) -> tuple[bytes, list[str]]:
    """Return the content's text in UTF-8, and the addresses of what it embeds.

    This takes the tree apart, which is far quicker than walking it.
    """
    _, document, regions = content
    # The parser has an index for a lone tag, until the tree is edited.
    for unseen in [x for tag in _NOT_FINGERPRINTED for x in document.select(tag)]:
        unseen.extract()
    for root in regions.marks:
        root.extract()
    roots = [root for root, is_content in regions.marks.items() if is_content]
    embeds = (x for root in roots for x in root.iter_elements(("img", "iframe", "video", "source")))
    addresses = [embed.attr("data-src") or embed.attr("src") or "" for embed in embeds]
    return " ".join(root.text for root in roots).encode(errors="replace"), addresses
