"""A page as search holds it: its sections, with the long ones cut into passages.

A reference page may have a hundred entries under one heading. Words that stand in one passage are
far better evidence than the same words strewn over all of them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from freshmap.parse.content.document import Content
from freshmap.parse.content.lines import Line
from freshmap.parse.content.sections import PlainSection, read_plain_sections
from freshmap.parse.text import title_of
from freshmap.search.languages import language_of_page
from freshmap.search.words import words_of

_LONG_ENOUGH = 800  # Bytes of UTF-8, which hold about as much in any script.
_LONGEST_ENTRY = 120  # Characters.
_SAMPLE_LINES, _SAMPLE_LENGTH = 40, 200  # For telling the language.


class Passage(NamedTuple):
    headings: Sequence[str]  # The trail of its section.
    anchor: str | None
    names: Sequence[str]  # The lines that it opens with: its section's heading, or terms.
    text: str  # The other lines.
    linked: float  # The share of it that is links.


class Text(NamedTuple):
    url: str
    title: str
    language: str
    passages: list[Passage]  # One at least.


def read_text(content: Content, declared_language: str | None) -> Text:
    title, sections = title_of(content.document) or "", read_plain_sections(content)
    lines = [line.text for section in sections for line in section.lines]
    prose = sorted(lines, key=len, reverse=True)[:_SAMPLE_LINES]
    sample = " ".join([title, *(line[:_SAMPLE_LENGTH] for line in prose)]).lower()
    passages = [passage for section in sections for passage in _passages(section)]
    language = language_of_page(declared_language, words_of(sample))
    return Text(content.url, title, language, passages or [Passage((), None, (), "", 0)])


def _passages(section: PlainSection) -> Iterator[Passage]:
    """Cut a section between lines: at each defined term, and where a passage is long enough."""
    names: list[Line] = []
    body: list[Line] = []
    size = 0
    for place, line in enumerate(section.lines):
        is_heading = place == 0 and section.is_headed
        is_name = is_heading or _is_defined(line)
        if body and (is_name or size >= _LONG_ENOUGH):
            yield _passage(section, names, body)
            names, body, size = [], [], 0
        if is_name:
            names.append(line)
        else:
            body.append(line)
            size += len(line.text.encode(errors="replace"))
    yield _passage(section, names, body)


def _is_defined(line: Line) -> bool:
    """Tell a defined term from an entry of an index, and from a label such as "Returns:"."""
    is_entry = line.opens_with_link or 2 * line.linked > len(line.text)
    return line.is_term and not is_entry and not line.text.endswith(":")


def _linked(line: Line) -> int:
    """Count a line's characters in links. A short one that opens with a link is all an entry."""
    is_entry = line.opens_with_link and len(line.text) <= _LONGEST_ENTRY
    return len(line.text) if is_entry else line.linked


def _passage(section: PlainSection, names: list[Line], body: list[Line]) -> Passage:
    text = "\n".join(line.text for line in body)
    linked = min(sum(map(_linked, body)) / (len(text) or 1), 1)
    return Passage(
        section.headings, section.anchor, [x.text for x in names], text, round(linked, 2)
    )
