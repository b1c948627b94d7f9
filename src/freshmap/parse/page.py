"""From a stored response to all that the index keeps of it."""

from xxhash import xxh3_64_intdigest

from freshmap.messages import Facts, Headers, Links, Parsed, header
from freshmap.parse.addresses import Targets
from freshmap.parse.document import read_document
from freshmap.parse.facts import read_facts
from freshmap.parse.links import find_links
from freshmap.settings import Settings

# Raise this when the same bytes would parse differently: stored pages are then parsed again.
_PARSER_VERSION = 1
_TELLING_HEADERS = ("content-type", "x-robots-tag", "link")


def parse_page(url: str, headers: Headers, body: bytes, settings: Settings) -> Parsed:
    try:
        document = read_document(body, header(headers, "content-type"))
        targets = Targets(document, url)
        facts, nofollow = read_facts(document, url, headers, targets)
        links = find_links(document, targets, nofollow=nofollow, limit=settings.max_links)
    except Exception as error:  # noqa: BLE001 (one bad page never stops a crawl)
        return Parsed(Facts(), problem=f"could not be parsed: {error!r}")
    if len(links.labels) <= settings.max_links:
        return Parsed(facts, links)
    kept = Links._make(column[: settings.max_links] for column in links)
    return Parsed(facts, kept, f"only the first {settings.max_links:,} links kept (--max-links)")


def visible_digest(headers: Headers, body: bytes) -> int:
    """Hash a page's text, whatever its markup and addresses."""
    document = read_document(body, header(headers, "content-type"))
    document.remove("script, style")
    return _digest(document.text.encode(errors="replace"))


def input_digest(headers: Headers, body: bytes) -> int:
    """Hash all of a response that `parse_page` reads."""
    telling = repr([field for field in headers if field[0] in _TELLING_HEADERS])
    return _digest(body) ^ _digest(telling.encode())


def method_digest(settings: Settings) -> int:
    """Hash all else that `parse_page` depends on."""
    return _digest(repr((_PARSER_VERSION, settings.max_links)).encode())


def _digest(data: bytes) -> int:
    return xxh3_64_intdigest(data) >> 1  # Databases store signed integers.
