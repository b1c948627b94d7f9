"""Cutting Markdown into pieces of a given size.

A code block, a table or a row is cut only if it is too long to be a piece by itself, also where it
lies in a list or a quotation.
"""

import re
from collections.abc import Iterable, Iterator

_MARGIN = r"[ >]*(?:(?:[-*+]|\d+\.) +)*"  # Of a line in quotations and lists.
_FENCE = re.compile(rf"{_MARGIN}(`{{3,}})[^`]*")
_ROW = re.compile(rf"{_MARGIN}\|")
_TABLE_HEAD = re.compile(rf"{_MARGIN}\|.*\n[ >]*\|[-:| ]+\n")
_AFTER_A_LINE = re.compile(r"(?<=\n)")
_AFTER_A_ROW = re.compile(r"(?<=\n)|(?<=</tr>)")
_BREAKS = (". ", "。", " ")  # From the best place to cut a line.


def split(markdown: str, size: int) -> Iterator[str]:
    """Cut Markdown into pieces of at most `size` characters, between blocks where possible."""
    pieces = (piece for block in _blocks(markdown) for piece in _cut_block(block, size))
    return _packed(pieces, size, "\n\n")


def _packed(parts: Iterable[str], room: int, glue: str) -> Iterator[str]:
    """Join as many parts in a row as there is room for. A longer one is given by itself."""
    run = ""
    for part in parts:
        if run and len(run) + len(glue) + len(part) > room:
            yield run
            run = ""
        run = run + glue + part if run else part
    if run:
        yield run


def _blocks(markdown: str) -> Iterator[list[str]]:
    """Split at blank lines outside code. A block is a list of units: code, tables and lines."""
    units: list[list[str]] = []
    fence = None
    for line in markdown.split("\n"):
        if fence:
            units[-1].append(line)
            fence = None if line.strip(" >") == fence else fence
        elif not line.strip():
            yield list(map("\n".join, units))
            units = []
        elif units and _ROW.match(line) and _ROW.match(units[-1][0]):
            units[-1].append(line)
        else:
            units.append([line])
            fence = opening[1] if "```" in line and (opening := _FENCE.fullmatch(line)) else None
    yield list(map("\n".join, units))


def _cut_block(units: list[str], size: int) -> Iterator[str]:
    if len(block := "\n".join(units)) > size:
        parts = (part for unit in units for part in _cut_unit(unit, size))
        yield from _packed(parts, _room(size), "\n")
    elif block:
        yield block


def _room(size: int) -> int:
    """Leave some space in a piece, so that the heading before it is not a piece by itself."""
    return size * 9 // 10


def _cut_unit(unit: str, size: int) -> Iterator[str]:
    """Cut between lines or rows. Each part of code has its fence, and of a table its head."""
    if len(unit) <= size:
        yield unit
        return
    head, foot = _frame(unit)
    if len(head + foot) > size // 2:
        head = foot = ""
    rows = (_AFTER_A_LINE if foot else _AFTER_A_ROW).split(unit[len(head) : len(unit) - len(foot)])
    room = _room(size) - len(head + foot)
    for run in filter(None, map(str.rstrip, _packed(rows, room, ""))):
        if len(head + run + foot) <= size:
            yield head + run + foot
        elif len(run) <= size and not foot:  # A whole row is worth more than the table's head.
            yield run
        else:
            yield from (head + part + foot for part in _cut_line(run, room))


def _frame(unit: str) -> tuple[str, str]:
    first, last = unit.partition("\n")[0], unit.rpartition("\n")[2]
    if (fence := _FENCE.fullmatch(first)) and last.strip(" >") == fence[1]:
        return f"{first}\n", f"\n{last}"
    return table[0] if (table := _TABLE_HEAD.match(unit)) else "", ""


def _cut_line(line: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(line):
        end = start + room
        if end < len(line):
            found = ((line.rfind(mark, start + 1, end), mark) for mark in _BREAKS)
            end = next((place + len(mark) for place, mark in found if place > 0), end)
        if part := line[start:end].rstrip():
            yield part
        start = end
