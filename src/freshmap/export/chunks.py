"""Reading a stored page as sections, and cutting those into chunks for search.

A chunk never spans two sections, and its id comes from its section's anchor or heading and not
from its position.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from freshmap.export.queries import StoredPage
from freshmap.export.run import ExportRequest
from freshmap.index import sites
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import Section, read_sections
from freshmap.parse.tree import unreadable
from freshmap.settings import Settings, Sources

LONGEST_CHUNK = 2000  # Characters: about 500 tokens.
_FENCE = re.compile(r"([ >]*(?:(?:[-*+]|\d+\.) +)*)(`{3,})[^`]*")
_TABLE_HEAD = re.compile(r" *\|.*\n *\|[-:| ]+\n")
_BREAKS = ("\n", "</tr>", ". ", "。", " ")  # From the best place to cut.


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


def chunks_of(url: str, sections: Sequence[Section]) -> Iterator[Chunk]:
    kept = list(_with_text(sections))
    names = Counter(map(_name, kept))
    seen: Counter[str] = Counter()
    for section in kept:
        name = _name(section)
        if names[name] > 1:  # Sections of one name are told apart by text, then by order.
            name += f"\n{section.markdown}"
        seen[name] += 1
        for part, text in enumerate(split(section.markdown)):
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


def split(markdown: str) -> Iterator[str]:
    """Cut Markdown into chunks of at most LONGEST_CHUNK, between blocks where possible."""
    pieces = (piece for block in _blocks(markdown) for piece in _pieces(block))
    return _packed(pieces)


def _packed(pieces: Iterable[str]) -> Iterator[str]:
    chunk = ""
    for piece in pieces:
        if chunk and len(chunk) + 2 + len(piece) > LONGEST_CHUNK:
            yield chunk
            chunk = ""
        chunk = f"{chunk}\n\n{piece}" if chunk else piece
    if chunk:
        yield chunk


def _blocks(markdown: str) -> Iterator[str]:
    """Split at the blank lines that are not in code."""
    lines: list[str] = []
    fence = None
    for line in markdown.split("\n"):
        if fence:
            fence = None if line.strip(" >") == fence else fence
        elif "```" in line and (opening := _FENCE.fullmatch(line)):
            fence = opening[2]
        if fence or line.strip():
            lines.append(line)
        elif lines:
            yield "\n".join(lines)
            lines = []
    if lines:
        yield "\n".join(lines)


def _pieces(block: str) -> Iterator[str]:
    """Cut a block that is too long. Each piece of code has its fence, and of a table its head."""
    # Room is left for a heading, so that it is not a chunk on its own.
    room, head, foot = LONGEST_CHUNK * 9 // 10, "", ""
    if len(block) > LONGEST_CHUNK:
        first, last = block.partition("\n")[0], block.rpartition("\n")[2]
        if (fence := _FENCE.fullmatch(first)) and last.strip(" >") == fence[2]:
            head, foot = f"{first}\n", f"\n{last}"
        elif table := _TABLE_HEAD.match(block):
            head = table[0]
        if len(head + foot) > room // 2:
            head = foot = ""
        body = block[len(head) : len(block) - len(foot)]
        yield from (head + piece + foot for piece in _cut(body, room - len(head + foot)))
    else:
        yield block


def _cut(text: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + room
        if end < len(text):
            found = ((text.rfind(mark, start + 1, end), mark) for mark in _BREAKS)
            end = next((place + len(mark) for place, mark in found if place > 0), end)
        if piece := text[start:end].rstrip():
            yield piece
        start = end
