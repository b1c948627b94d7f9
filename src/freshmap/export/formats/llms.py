"""llms.txt, a site's list of pages as llmstxt.org specifies it, and llms-full.txt, their text."""

import re
from collections.abc import Iterator
from pathlib import Path

from freshmap.common.outputs import make_folder, replacing
from freshmap.errors import UsageError
from freshmap.export import queries
from freshmap.export.chunks import SectionReader
from freshmap.export.contents import Contents, contents_of
from freshmap.export.queries import Listed
from freshmap.export.run import ExportRequest
from freshmap.index import documents, sites
from freshmap.parse.content.sections import Section

_SHORTEST_LEAD, _LONGEST_NOTE = 30, 300
_CONTROLS = re.compile("[\0-\x1f\x7f-\x9f]")
_MARKUP = re.compile(
    r"[\\`*<~] | &(?=\#?\w+;) | (?<![^\W_])_ | _(?![^\W_]) | ^[-+>\#] | \#$", re.VERBOSE
)
_LINKED_HEADING = re.compile(r"#+ \[")
_ORDINAL = re.compile(r"^(\d+)([.)](?: |$))")
# Readers of llms.txt find links by pattern, and would end one at an escaped bracket.
_BRACKETS = str.maketrans({"[": "&#91;", "]": "&#93;"})
_NOT_IN_A_LINK = re.compile(r"[()\\`]")
_INLINE = re.compile(
    r"""
    \\(?P<escaped>.) | `+(?P<code>[^`]*)`+ | \]\((?:\\.|[^\\()]|\([^()]*\))*\) | !?\[ | \*+
    | </?(?:em|strong|br|sub|sup)>
    """,
    re.VERBOSE,
)
_SENTENCE = re.compile(rf".{{{_SHORTEST_LEAD},}}?(?:[.!?](?= [^a-z]|$)|[。！？])")


def write(request: ExportRequest, out: Path) -> dict[str, int]:
    contents, reader, count = _contents(request), SectionReader(request), 0

    def read(listed: Listed) -> list[Section] | None:
        page = queries.page(request.db, listed.url)
        return reader.sections(page) if page else None

    head = f"# {_text(contents.name)}\n"
    if home := contents.home:
        head += _quoted(home.description or _lead(read(home) or []) or contents.tagline)
    make_folder(out)
    with (
        replacing(out / "llms.txt", request.db.location) as short,
        replacing(out / "llms-full.txt", request.db.location) as full,
    ):
        for file in (short, full):
            file.write(head.encode(errors="replace"))
        for name, pages in contents.sections.items():
            short.write(f"\n## {_text(name)}\n\n".encode(errors="replace"))
            for page in pages:
                if (sections := read(page)) is not None:
                    short.write(_item(page, sections).encode(errors="replace"))
                    full.writelines(x.encode(errors="replace") for x in _whole(page, sections))
                    count += 1
    return {"pages": count}


def _contents(request: ExportRequest) -> Contents:
    pages = [x for x in queries.listed(request.db, request.site) if request.holds(x.url)]
    if not pages:
        raise UsageError(
            "There is no page to list in llms.txt. Check --site, --include and --exclude, or see:"
            " freshmap status"
        )
    if other := next((page for page in pages if page.site != pages[0].site), None):
        raise UsageError(
            f"llms.txt describes one site, and {pages[0].url} and {other.url} are of two. Choose"
            " one with --site."
        )
    start = documents.start_page(request.db, sites.load(request.db)[pages[0].site])
    return contents_of(pages, start)


def _item(page: Listed, sections: list[Section]) -> str:
    note = page.description or _lead(sections)
    if len(note) > _LONGEST_NOTE:
        note = note[:_LONGEST_NOTE].rsplit(" ", 1)[0] + "…"
    link = f"[{_text(page.title)}]({_address(page.url)})"
    return f"- {link}: {_text(note)}\n" if note else f"- {link}\n"


def _whole(page: Listed, sections: list[Section]) -> Iterator[str]:
    """Give a page's blocks: its own first heading or else its title, its address, and the rest."""
    heading, texts = f"# {_text(page.title)}", [section.markdown for section in sections]
    if texts and texts[0].startswith("# "):
        heading, _, texts[0] = texts[0].partition("\n")
    blocks = (heading, f"Source: <{page.url}>", *(text.strip("\n") for text in texts))
    return (f"\n{block}\n" for block in blocks if block)


def _lead(sections: list[Section]) -> str:
    """Return, as plain text, the first sentence of the prose that opens a document."""
    for section in sections[:2]:
        if section.level > 1 and _LINKED_HEADING.match(section.markdown):
            break  # It is an entry in a list of other pages.
        for block in section.markdown.partition("```")[0].split("\n\n"):
            if block[:1].isalpha():
                plain = _INLINE.sub(lambda x: x["escaped"] or x["code"] or "", block[:2000])
                if sentence := _SENTENCE.match(" ".join(plain.split())):
                    return sentence[0]
    return ""


def _text(text: str) -> str:
    """Spell crawled text on one line, so that Markdown finds no markup in it."""
    line = " ".join(_CONTROLS.sub(" ", text).split())
    return _MARKUP.sub(r"\\\g<0>", line).translate(_BRACKETS)


def _quoted(text: str) -> str:
    line = _ORDINAL.sub(r"\1\\\2", _text(text))
    return f"\n> {line}\n" if line else ""


def _address(url: str) -> str:
    return _NOT_IN_A_LINK.sub(lambda found: f"%{ord(found[0]):02X}", url)
