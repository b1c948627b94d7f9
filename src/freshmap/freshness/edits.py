"""Writing changed blocks as edits: text by word, code by line, and a table cell in its row."""

from collections.abc import Iterator, Sequence
from itertools import groupby, takewhile

from freshmap.freshness.compare import Comparison, Hunk, align
from freshmap.freshness.kinds import MOST_IN_A_ROW, TOKEN
from freshmap.models import Block
from freshmap.parse.text import HEADING_LEVELS
from freshmap.records import Edit

_LONGEST_ADDRESS = 200


def edits(hunks: Sequence[Hunk], comparison: Comparison) -> Iterator[Edit]:
    """Yield an edit for each hunk, under the headings that it has in the new version."""
    headings: dict[int, str] = {}
    read = 0
    for hunk in _in_whole_rows(hunks, comparison):
        for block in comparison.new[read : hunk.at]:
            if level := HEADING_LEVELS.get(block.tag):
                headings = {n: text for n, text in headings.items() if n < level}
                headings[level] = block.text
        read = hunk.at
        for part in _code_apart(hunk):
            unchanged = _addresses(part.old) & _addresses(part.new)
            old, new = _text(part.old, unchanged), _text(part.new, unchanged)
            if old == new:  # Links changed places.
                old, new = _text(part.old, set()), _text(part.new, set())
            is_code = all(block.tag == "pre" for block in part.blocks)
            yield edit_of(" > ".join(headings.values()), old, new, is_code=is_code)


def edit_of(heading: str, old: str, new: str, *, is_code: bool = False) -> Edit:
    """Return the edit between two texts. The pieces of code are whole lines, with their ends."""
    sides = [_lines(text) if is_code else _tokens(text) for text in (old, new)]
    keys = sides if is_code else [[token.rstrip() for token in side] for side in sides]
    pieces = []
    for is_same, before, after in align(*keys):
        gone, come = "".join(sides[0][before]), "".join(sides[1][after])
        for kind, text in [("same", come)] if is_same else [("removed", gone), ("added", come)]:
            if text:
                pieces.append((kind, text if is_code else text.rstrip()))
    return Edit(heading, old, new, tuple(pieces))


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.split("\n")] if text else []


def _tokens(text: str) -> list[str]:
    """Split text into tokens, each with the space that follows it."""
    starts = [token.start() for token in TOKEN.finditer(text)]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], None], strict=False)]


def _in_whole_rows(hunks: Sequence[Hunk], comparison: Comparison) -> list[Hunk]:
    """Widen hunks that begin or end within a table row to all of it, and join those that meet."""
    olds = {place: block for block, place in comparison.kept}
    widened: list[Hunk] = []
    end = 0

    def cells(places: range, edges: list[Block]) -> list[int]:
        rows = {block.row for block in edges} - {0}
        run = list(takewhile(lambda n: n in olds and comparison.new[n].row in rows, places))
        return sorted(run) if len(run) <= MOST_IN_A_ROW else []

    for hunk in hunks:
        before = cells(range(hunk.at - 1, end - 1, -1), hunk.new[:1])
        after = cells(range(hunk.at + len(hunk.new), len(comparison.new)), hunk.new[-1:])
        old = [*(olds[n] for n in before), *hunk.old, *(olds[n] for n in after)]
        new = [*(comparison.new[n] for n in before), *hunk.new, *(comparison.new[n] for n in after)]
        last = widened[-1].new[-1:] if widened else []
        if last and new and last[0].row == new[0].row != 0 and end == hunk.at:
            widened[-1].old += old
            widened[-1].new += new
        else:
            widened.append(Hunk(old, new, hunk.at - len(before)))
        end = hunk.at + len(hunk.new) + len(after)
    return widened


def _code_apart(hunk: Hunk) -> Iterator[Hunk]:
    """Split a hunk into runs of code and runs of text, pairing those of its two sides in order."""
    old, new = (
        [(is_code, list(run)) for is_code, run in groupby(side, lambda block: block.tag == "pre")]
        for side in (hunk.old, hunk.new)
    )
    for is_paired, olds, news in align([kind for kind, _ in old], [kind for kind, _ in new]):
        if is_paired:
            pairs = zip(old[olds], new[news], strict=True)
            yield from (Hunk(gone, come, hunk.at) for (_, gone), (_, come) in pairs)
        else:
            yield from (Hunk(gone, [], hunk.at) for _, gone in old[olds])
            yield from (Hunk([], come, hunk.at) for _, come in new[news])


def _addresses(blocks: list[Block]) -> set[str]:
    return {address for block in blocks for address in (*block.links, *block.embeds)}


def _text(blocks: list[Block], unchanged: set[str]) -> str:
    """Join blocks, each followed by its addresses that changed. Bars part the cells of a row."""
    parts = []
    for place, block in enumerate(blocks):
        if place:
            is_next_cell = block.row and block.row == blocks[place - 1].row
            parts.append("\n" if block.tag == "pre" else " | " if is_next_cell else " ")
        words = [block.text]
        for kind, addresses in (("link", block.links), ("image", block.embeds)):
            words += [f"<{kind}:{x[:_LONGEST_ADDRESS]}>" for x in addresses if x not in unchanged]
        parts.append(" ".join(filter(None, words)))
    return "".join(parts)
