"""Reading a stored page as sections, and cutting those into chunks for search.

A chunk never spans two sections, and its id comes from its section's anchor or heading and not
from its position.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from freshmap.export.queries import StoredPage
from freshmap.export.run import ExportRequest
from freshmap.export.splitting import split
from freshmap.index import sites
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import Section, read_sections
from freshmap.parse.tree import unreadable
from freshmap.settings import Settings, Sources


class SectionReader:
    """Reads stored pages as Markdown sections, each under the settings of its site."""

    def __init__(self, request: ExportRequest) -> None:
        self._unreadable = request.unreadable
        self._sites = {
            site: Sources({}).settings(record.memory)
            for site, record in sites.load(request.db).items()
        }

    def sections(self, page: StoredPage) -> list[Section] | None:
        """Return None for a page that cannot be read, and note it in the request."""
        # A crawl may have added the site since the export began.
        settings = self._sites.get(page.site, Settings())
        try:
            return read_sections(read_document(page.url, page.headers, page.body, settings))
        except Exception as error:  # noqa: BLE001 (one bad page never stops an export)
            self._unreadable[page.url] = unreadable(page.url, error)
            return None


class Chunk(NamedTuple):
    id: str
    headings: tuple[str, ...]
    anchor: str | None
    text: str
    hash: str


def chunks_of(url: str, sections: Sequence[Section], size: int) -> Iterator[Chunk]:
    kept = list(_with_text(sections))
    names = Counter(map(_name, kept))
    seen: Counter[str] = Counter()
    for section in kept:
        name = _name(section)
        if names[name] > 1:  # Sections of one name are told apart by text, then by order.
            name += f"\n{section.markdown}"
        seen[name] += 1
        for part, text in enumerate(split(section.markdown, size)):
            key = _digest(f"{url}\n{seen[name]}\n{part}\n{name}")
            yield Chunk(key, section.headings, section.anchor, text, _digest(text))


def _with_text(sections: Sequence[Section]) -> Iterator[Section]:
    """Skip each bare heading above subsections, whose trails name it."""
    for place, section in enumerate(sections, 1):
        heads_others = place < len(sections) and sections[place].level > section.level > 0
        if "\n" in section.markdown or not heads_others:
            yield section


def _name(section: Section) -> str:
    # Generators number the anchors that they make up, such as `id3`, so those shift.
    if section.anchor and not section.anchor[-1].isdigit():
        return f"#{section.anchor}"
    return "\n".join((str(section.level), *section.headings[1:-1], section.heading))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:32]
