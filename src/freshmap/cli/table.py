"""Tables that stream: the first rows set the widths. Only on a terminal is anything cut."""

import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice

from freshmap.cli.terminal import inert, paint, say
from freshmap.records import timestamp

ROWS_ON_A_TERMINAL = 200
_NARROWEST = 12
_WIDEST_PADDING = 100
_STATE_STYLES = {"ok": "green", "broken": "red", "redirect": "cyan", "blocked": "yellow"}
_STATE_STYLES |= {"skipped": "dim", "unchecked": "dim"}


def cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
        case datetime():
            return timestamp(value)
        case bytes():
            return value.hex()
    return inert(str(value))


def write_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, is_limited: bool
) -> int:
    """Print rows under a heading, and return how many there were."""
    rest, on_terminal = iter(rows), sys.stdout.isatty()
    sample = list(islice(rest, ROWS_ON_A_TERMINAL))
    if not sample:
        return 0
    by_column = list(zip(*sample, strict=True))
    is_figure = [all(isinstance(v, int | float | None) for v in values) for values in by_column]
    widths = [
        min(_WIDEST_PADDING, max(_width(cell(value)) for value in (name, *values)))
        for name, values in zip(columns, by_column, strict=True)
    ]
    if on_terminal:
        _fit(widths, columns)

    def line(row: Sequence[object]) -> str:
        cells = []
        for name, value, width, right in zip(columns, row, widths, is_figure, strict=True):
            text = cut(cell(value), width) if on_terminal else cell(value)
            gap = " " * (width - _width(text))
            text = paint(text, _STATE_STYLES.get(text)) if name == "state" else text
            cells.append(gap + text if right else text + gap)
        return "  ".join(cells).rstrip()

    print(paint(line(columns), "bold"))
    is_cut = on_terminal and not is_limited
    count = 0
    for row in sample if is_cut else chain(sample, rest):
        print(line(row))
        count += 1
    if is_cut and next(rest, None):
        say(f"These are the first {count} rows. For more, add --limit N or --format csv.", "dim")
    return count


def write_fields(fields: Mapping[str, object]) -> None:
    """Print one record, a field to a line, leaving out the empty ones."""
    shown = {name: cell(value) for name, value in fields.items() if value not in (None, "")}
    width = max(map(len, shown), default=0)
    for name, text in shown.items():
        style = _STATE_STYLES.get(text) if name == "state" else None
        print(f"{paint(name.ljust(width), 'dim')}  {paint(text, style)}")


def _fit(widths: list[int], columns: Sequence[str]) -> None:
    """Narrow the widest columns until the table fits the terminal. URLs give way last."""
    room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
    weights = [1 if name in ("url", "source", "target") else 2 for name in columns]
    while sum(widths) > room and max(widths) > _NARROWEST:
        roomy = (place for place, width in enumerate(widths) if width > _NARROWEST)
        widths[max(roomy, key=lambda place: widths[place] * weights[place])] -= 1


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def cut(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    if text.startswith(("http://", "https://")):  # The end of a URL tells most.
        return "…" + text[1 - width :]
    from rich.cells import set_cell_size

    return set_cell_size(text, width - 1) + "…"
