"""Parsing a stored response for the index: its facts and links, and hashes of the inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from xxhash import xxh3_64_intdigest

from freshmap.models import NO_LINKS, Headers, Links
from freshmap.parse.content.document import read_content
from freshmap.parse.content.markup import attribute_values
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.facts import Facts, read_facts, read_metas
from freshmap.parse.links.extract import find_links
from freshmap.parse.links.resolve import Targets
from freshmap.parse.signals import robots_directives
from freshmap.parse.tree import document_of
from freshmap.settings import Settings
from freshmap.version import PRODUCT_TOKEN

# Raise this when the same bytes would parse differently: stored pages are then parsed again.
_PARSER_VERSION = 4
_SELECTOR_KEYS = ("content_selector", "template_selector")
_PARSED_HEADERS = ("content-type", "content-language", "link", "refresh", "x-robots-tag")


@dataclass(slots=True)
class Parsed:
    """The facts and links that a crawl stores for one page."""

    facts: Facts
    links: Links = NO_LINKS
    actions: Mapping[str, str] = field(default_factory=dict)  # Why a link's target is an action.
    problem: str | None = None
    is_marked: bool = True  # Whether its content is marked, so that nothing learnt applies.
    method: int = 0  # See method_digest.


def parse_page(
    url: str, headers: Headers, body: bytes, settings: Settings, learnt: Sequence[str] = ()
) -> Parsed:
    """Read a page's facts and links. `learnt` holds the site's learnt template selectors."""
    limit = settings.max_links
    try:
        content = read_content(url, headers, body, ContentRules(settings, learnt))
        (_, document, regions), metas = content, read_metas(content)
        agents = PRODUCT_TOKEN, settings.judge_as
        nofollow = any(robots_directives(metas, headers, agent).nofollow for agent in agents)
        targets = Targets(document, url)
        links, actions = find_links(document, targets, regions, settings, nofollow=nofollow)
        facts = read_facts(content, targets, metas, headers, len(body), settings.judge_as)
    except Exception as error:  # noqa: BLE001 (one bad page never stops a crawl)
        problem = f"could not be parsed: {error!r}"
        return Parsed(Facts(), problem=problem, method=method_digest(settings, None))
    parsed = Parsed(facts, links, actions, is_marked=regions.is_marked)
    parsed.method = method_digest(settings, None if regions.is_marked else learnt)
    if len(links.labels) > limit:
        first_rows = sorted(zip(*links, strict=True))[:limit]
        parsed.links = Links._make(zip(*first_rows, strict=True))
        parsed.problem = f"only the first {limit:,} links kept (--max-links)"
    return parsed


def visible_digest(headers: Headers, body: bytes) -> int:
    """Hash a page's text and images, whatever its markup and links."""
    document = document_of(headers, body)
    document.remove("script, style")
    shown = document.text, sorted(attribute_values(document, "src"))
    return _digest(ascii(shown).encode())


def input_digest(headers: Headers, body: bytes) -> int:
    """Hash the body and the headers that `parse_page` reads."""
    return _digest(body) ^ _digest(repr(parsed_headers(headers)).encode())


def parsed_headers(headers: Headers) -> Headers:
    return [x for x in headers if x[0] in _PARSED_HEADERS]


def method_digest(settings: Settings, learnt: Sequence[str] | None) -> int:
    """Hash the parser version and settings that a parse used, to tell when to parse again.

    `learnt` is None for a page that marks its own content.
    """
    rules = [
        (rule["match"], *(list(rule.get(key, "-")) for key in _SELECTOR_KEYS))
        for rule in settings.rules
        if not rule.keys().isdisjoint(_SELECTOR_KEYS)
    ]
    selectors = settings.content_selector, settings.template_selector, rules, learnt
    chosen = settings.max_links, settings.allow_actions, settings.judge_as
    method = _PARSER_VERSION, Facts._fields, chosen, selectors
    return _digest(repr(method).encode())


def _digest(data: bytes) -> int:
    return xxh3_64_intdigest(data) >> 1  # Databases store signed integers.
