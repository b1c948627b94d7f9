"""What `read` returns: a stored page's document, or one section of it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from rapidfuzz import fuzz, process

from freshmap import urls
from freshmap.errors import FreshmapError, UsageError
from freshmap.index import documents, listings, responses, sites
from freshmap.index.engine.database import Database
from freshmap.inspection import queries
from freshmap.inspection.page import no_html
from freshmap.parse.content.document import Content, read_document
from freshmap.parse.content.fragments import (
    Place,
    anchors_of,
    place_of,
    target_of,
    with_subsections,
)
from freshmap.parse.content.sections import (
    Section,
    read_definition,
    read_plain_sections,
    read_sections,
    section_url,
)
from freshmap.records import Document
from freshmap.settings import Settings, Sources

_SUGGESTIONS, _LIKENESS = 3, 65  # Out of 100.
_ANCHORS_SHOWN, _LONGEST_ANCHOR = 10, 200


class _Part(NamedTuple):
    markdown: str
    anchor: str | None = None
    headings: tuple[str, ...] = ()
    line: int = 1


def read(db: Database, typed: str) -> Document:
    fragment = typed.strip().partition("#")[2].partition(":~:")[0]  # The rest marks text.
    with db.transaction(writes=False):
        asked = _known(db, urls.identity(_completed(db, typed.strip())))
        url = documents.document_of(db, asked)
        if (page := listings.id_of(db, url)) is None:
            raise UsageError(f"{asked} leads to {url}, which is not in the index.")
        about = listings.page(db, page, 0, (), (), (), None, ())
        if (stored := responses.load_current(db, page)) is None:
            raise no_html(about, asked)
        site = sites.of_url(db, page)
    settings = Sources({}).settings(site.memory) if site else Settings()
    parse = partial(read_document, url, stored.headers, stored.body, settings)
    try:
        part = (fragment and _definition(fragment, parse)) or _section(url, fragment, parse)
    except FreshmapError:
        raise
    except Exception as error:
        raise FreshmapError(f"{url} could not be read: {error!r:.200}") from error
    return Document(
        url=url,
        title=about.title,
        lang=about.lang,
        fetched_at=about.fetched_at or about.first_seen,
        section_url=section_url(url, part.anchor),
        headings=part.headings,
        line=part.line,
        markdown=part.markdown,
    )


def _definition(fragment: str, parse: Callable[[], Content]) -> _Part | None:
    """Return the definition whose term a fragment leads to, if it does."""
    content = parse()
    target = target_of(content, fragment)
    if target is None or (term := target.closest("dt")) is None:
        return None
    if (found := read_definition(content, term)) is None:
        return None
    anchor, markdown = found
    trails = (x.headings for x in read_plain_sections(parse()) if x.anchor == anchor)
    return _Part(markdown, anchor, next(trails, ()))


def _section(url: str, fragment: str, parse: Callable[[], Content]) -> _Part:
    """Return the section that a fragment leads into, with its subsections, or else the page."""
    sections = read_sections(parse())
    if not fragment or (place := _find(url, fragment, sections, parse)) is None:
        return _Part("\n\n".join(section.markdown for section in sections))
    chosen = with_subsections(sections, place.section)
    markdown = "\n\n".join(section.markdown for section in chosen)
    return _Part(markdown, chosen[0].anchor, chosen[0].headings, place.line)


def _completed(db: Database, typed: str) -> str:
    """Put the index's one origin before a path."""
    if not typed.startswith("/") or typed.startswith("//"):
        return typed
    origins = sorted({urls.origin(site.folder) for site in sites.load(db).values()})
    if len(origins) != 1:
        raise UsageError("A path will do only in an index of one host. Give the whole URL.")
    return origins[0] + typed


def _known(db: Database, url: str) -> str:
    """Return a URL as the index spells it, or raise an error that names the nearest pages."""
    for spelling in (url, urls.plain_twin(url)):
        if listings.id_of(db, spelling) is not None:
            return spelling
    near = process.extract(
        url,
        queries.page_urls(db),
        scorer=fuzz.ratio,
        processor=lambda x: unquote(urls.path_and_query(x)).casefold(),
        score_cutoff=_LIKENESS,
        limit=_SUGGESTIONS,
    )
    names = [name for name, *_ in near]
    if same := [name for name in names if unquote(name) == unquote(url)]:
        return same[0]
    advice = f"Did you mean {' or '.join(names)}?" if names else "Search for the page instead."
    raise UsageError(f"{url} is not in the index. {advice}")


def _find(
    url: str, fragment: str, sections: list[Section], parse: Callable[[], Content]
) -> Place | None:
    """Return the place that a fragment leads to, or None if it stands for the whole page."""
    name = unquote(fragment)
    for number, section in enumerate(sections):
        if section.anchor in (name, fragment):
            return Place(number, 1)
    if name.lower() == "top":
        return None
    content = parse()
    if (target := target_of(content, fragment)) is not None:
        if (place := place_of(content, target)) and place.section < len(sections):
            return place
        raise UsageError(
            f"#{name} is outside the document of {url}, as menus, footers and forms are."
            f" {_choices(sections)}"
        )
    inside = [
        x for x, element in anchors_of(content).items() if content.regions.is_content(element)
    ]
    names = dict.fromkeys([*(x.anchor for x in sections if x.anchor), *inside])
    near = process.extract(
        name,
        [x for x in names if 0 < len(x) <= _LONGEST_ANCHOR],
        scorer=_likeness,
        processor=str.casefold,
        score_cutoff=_LIKENESS,
        limit=_SUGGESTIONS,
    )
    guesses = " or ".join(f"#{guess}" for guess, *_ in near)
    advice = f"Did you mean {guesses}?" if near else _choices(sections)
    raise UsageError(f"{url} has no anchor #{name}. {advice}")


def _likeness(typed: str, name: str, **_: object) -> float:
    """Score a name out of 100. One that holds all that was typed is near: `join` in `path.join`."""
    ratio = fuzz.ratio(typed, name)
    return 75 + ratio / 4 if typed in name else ratio


def _choices(sections: list[Section]) -> str:
    names = [f"#{x.anchor}" for x in sections if x.anchor and len(x.anchor) <= _LONGEST_ANCHOR]
    more = ", ..." if len(names) > _ANCHORS_SHOWN else ""
    listed = f"Its sections are {', '.join(names[:_ANCHORS_SHOWN])}{more}. " if names else ""
    return f"{listed}Without a fragment, the whole page is read."
