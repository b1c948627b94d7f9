"""The audit as an Excel workbook: a summary, then a sheet for each kind of finding.

Text is only ever written as text, so nothing that was crawled becomes a formula, a link, a number
or a date. Rows are streamed, and those past a sheet's limit go on in another.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, BinaryIO

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from freshmap.audit.priorities import Priority, plain_message
from freshmap.common.formatting import counted, legal_in_xml
from freshmap.errors import StorageError

if TYPE_CHECKING:
    from freshmap.audit.queries.findings import AuditFinding
    from freshmap.audit.report import Report

Cell = str | int | float | None
Rows = Callable[[], Iterable[Sequence[Cell]]]
"""Returns a table's rows. They are read twice: to lay out the columns, and to be written."""

SHEET_ROWS = 1_048_575  # Excel's limit, less the header.
_LONGEST_NAME, _LONGEST_CELL = 31, 32_767
_WIDEST_COLUMN, _MARGIN, _FILTER_BUTTON = 70, 3, 3  # In characters.
_LINE_HEIGHT, _PADDING = 15, 4  # In points.
_MOST_LINES = 8

_FINDING_COLUMNS = "Severity", "URL", "Finding", "Status", "Found on", "File", "Line", "Region"
_SUMMARY_COLUMNS = {
    "No.": 9,
    "Severity": 14,
    "Problem": 36,
    "Pages": 11,
    "Findings": 14,
    "Why it matters": 46,
    "What to do": 46,
    "Sheet": 26,
}
_COLOURS = {"error": "#B02A20", "warning": "#845400", "notice": "#27599C"}
_PARAGRAPH = {"num_format": "@", "valign": "vcenter", "text_wrap": True}
_CELL = {"align": "left", "valign": "vcenter", "indent": 1, "bottom": 1, "bottom_color": "#E1E1DB"}
_TEXT = _CELL | _PARAGRAPH
_STYLES: dict[str, dict[str, object]] = {
    "paragraph": _PARAGRAPH,
    "title": _PARAGRAPH | {"bold": True, "font_size": 16},
    "heading": _PARAGRAPH | {"bold": True},
    "caveat": _PARAGRAPH | {"bold": True, "bg_color": "#FBEFD5"},
    "header": _TEXT | {"bold": True, "font_color": "#FFFFFF", "bg_color": "#0B6A5D"},
    "prose": _TEXT,
    "link": _TEXT | {"font_color": "#0B6A5D", "underline": 1},
    "number": _CELL,
    "count": _CELL | {"num_format": "#,##0"},
    "share": _CELL | {"num_format": "0%"},
    **{name: _TEXT | {"bold": True, "font_color": x} for name, x in _COLOURS.items()},
}


def write_workbook(report: Report, file: BinaryIO, limit: int | None = None) -> None:
    """Write a report. With `limit`, list only so many findings of each kind, and count them all."""
    priorities = report.priorities()
    try:
        with (
            TemporaryDirectory(prefix="freshmap-") as scratch,
            Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as workbook,
        ):
            workbook.use_zip64()
            workbook.set_properties({"title": _cell_text(report.title)})
            book = _Book(workbook)
            summary, sheets = book.add_sheet("Summary"), {}
            for code in dict.fromkeys(x.code for x in priorities):
                of_code = [x for x in priorities if x.code == code]
                rows = partial(_findings, report, of_code, limit)
                sheets[code] = book.add_table(code, _FINDING_COLUMNS, rows, of_code[0].severity)
            repeated = partial(_repeated, report, priorities, limit)
            repeats = book.add_table("Repeats", ("Problem", *_FINDING_COLUMNS), repeated)
            redirects = [(x.old, x.new, x.confidence) for x in report.redirects]
            book.add_table("Redirects", ("Old URL", "New URL", "Confidence"), lambda: redirects)
            _write_summary(summary, report, sheets, _notes(report, repeats, limit))
    except FileCreateError as error:
        raise StorageError(f"Cannot write the workbook: {error}.") from None


def _findings(
    report: Report, priorities: Sequence[Priority], limit: int | None
) -> Iterator[Sequence[Cell]]:
    problems = chain.from_iterable(map(report.problems, priorities))
    return map(_cells, islice(chain.from_iterable(map(report.findings, problems)), limit))


def _repeated(
    report: Report, priorities: Sequence[Priority], limit: int | None
) -> Iterator[Sequence[Cell]]:
    """List every page of each problem that has repeats, those of its findings too."""
    problems = chain.from_iterable(map(report.problems, priorities))
    rows = (
        (problem.title, *_cells(x))
        for problem in problems
        if any(report.repeats(problem))
        for x in chain(report.findings(problem), report.repeats(problem))
    )
    return islice(rows, limit)


def _cells(x: AuditFinding) -> Sequence[Cell]:
    is_about_its_page = x.source_url == x.url and not x.region
    page = None if is_about_its_page else x.source_url
    file = None if x.source == x.source_url else x.source
    return x.severity, x.url, plain_message(x), x.status, page, file, x.line, x.region


def _cell_text(text: str) -> str:
    """Return text that a cell can hold. Excel counts its length in UTF-16, so an emoji as two."""
    text = legal_in_xml(text)
    if len(units := text.encode("utf-16-le")) <= 2 * _LONGEST_CELL:
        return text
    return units[: 2 * (_LONGEST_CELL - 1)].decode("utf-16-le", "ignore") + "…"


class _Sheet:
    """A worksheet that is filled from the top, a row at a time."""

    def __init__(self, worksheet: Any, styles: dict[str, Any]) -> None:
        self.worksheet, self._styles, self.row = worksheet, styles, 0
        self._widths: Sequence[int] = ()

    def add_header(self, names: Iterable[str], rows: int) -> None:
        """Start a table of `rows` rows, with filters and a header that stays in view."""
        self.worksheet.autofilter(self.row, 0, self.row + rows, len(self._widths) - 1)
        self.worksheet.freeze_panes(self.row + 1, 0)
        self.worksheet.repeat_rows(self.row)
        self.add_row((name, "header") for name in names)

    def set_widths(self, widths: Iterable[int]) -> None:
        self._widths = list(widths)
        for column, width in enumerate(self._widths):
            self.worksheet.set_column(column, column, width)

    def add_row(self, cells: Iterable[tuple[Cell, str]]) -> None:
        row = list(cells)
        self._set_height(max(map(_lines, (value for value, _ in row), self._widths)))
        for column, (value, style) in enumerate(row):
            place, look = (self.row, column), self._styles[style]
            if value is None:
                self.worksheet.write_blank(*place, None, look)
            elif style == "link":
                self.worksheet.write_url(*place, f"internal:'{value}'!A1", look, value)
            elif isinstance(value, str):
                self.worksheet.write_string(*place, _cell_text(value), look)
            else:
                self.worksheet.write_number(*place, value, look)
        self.row += 1

    def add_paragraph(self, text: str, style: str = "paragraph") -> None:
        """Write across all columns."""
        look = self._styles[style]
        self._set_height(_lines(text, sum(self._widths)) + (style == "title"))
        self.worksheet.merge_range(self.row, 0, self.row, len(self._widths) - 1, "", look)
        self.worksheet.write_string(self.row, 0, _cell_text(text), look)
        self.row += 1

    def _set_height(self, lines: int) -> None:
        """Fit the next row to its text, which not every spreadsheet does by itself."""
        if lines > 1:
            self.worksheet.set_row(self.row, min(lines, _MOST_LINES) * _LINE_HEIGHT + _PADDING)


def _width(value: Cell) -> int:
    return cell_len(str(value or ""))


def _lines(value: Cell, width: int) -> int:
    return math.ceil(_width(value) / (width - _MARGIN))


class _Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._styles = {name: workbook.add_format(style) for name, style in _STYLES.items()}
        self._taken = {"history"}  # Excel keeps that name for itself.

    def add_sheet(self, name: str) -> _Sheet:
        """Add a sheet under `name`, cut and numbered as need be. A code is always legal in one."""
        marks = chain([""], (f" ({n})" for n in count(2)))
        names = (name[: _LONGEST_NAME - len(mark)] + mark for mark in marks)
        free = next(x for x in names if x.lower() not in self._taken)
        self._taken.add(free.lower())
        worksheet = self._workbook.add_worksheet(free)
        worksheet.set_default_row(_LINE_HEIGHT + _PADDING)
        worksheet.hide_gridlines(2)
        worksheet.set_landscape()
        worksheet.set_margins(left=0.4, right=0.4)
        worksheet.fit_to_pages(1, 0)
        worksheet.set_footer("&L&A&R&P")  # The sheet's name, and the page's number.
        worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        return _Sheet(worksheet, self._styles)

    def add_table(
        self, name: str, columns: Sequence[str], rows: Rows, severity: str | None = None
    ) -> str | None:
        """Write rows, less the columns that none fills. Return the name of their first sheet."""
        total, lengths = 0, [0] * len(columns)
        for row in rows():
            total += 1
            lengths = [max(n, _width(x)) for n, x in zip(lengths, row, strict=True)]
        used = [n for n, length in enumerate(lengths) if length]
        widths = [max(lengths[n], len(columns[n]) + _FILTER_BUTTON) + _MARGIN for n in used]
        first, rest = None, iter(rows())
        for start in range(0, total, SHEET_ROWS):
            sheet = self.add_sheet(name)
            first = first or sheet.worksheet.name
            if severity:
                sheet.worksheet.set_tab_color(_COLOURS[severity])
            sheet.set_widths(min(width, _WIDEST_COLUMN) for width in widths)
            sheet.add_header((columns[n] for n in used), min(total - start, SHEET_ROWS))
            for row in islice(rest, SHEET_ROWS):
                sheet.add_row((row[n], _style_of(columns[n], row[n])) for n in used)
        return first


def _style_of(column: str, value: Cell) -> str:
    if column == "Severity":
        return str(value)
    if column == "Confidence":
        return "share"
    return "prose" if isinstance(value, str) else "number"


def _write_summary(
    sheet: _Sheet, report: Report, sheets: dict[str, str | None], notes: Sequence[str]
) -> None:
    sheet.set_widths(_SUMMARY_COLUMNS.values())
    sheet.add_paragraph(report.title, "title")
    sheet.add_paragraph(_facts(report))
    if report.caveats:
        sheet.add_paragraph(f"This report is incomplete. {report.caveats[0]}", "caveat")
    sheet.row += 1
    priorities = report.priorities()
    if priorities:
        sheet.add_header(_SUMMARY_COLUMNS, len(priorities))
    for x in priorities:
        what = (x.number, "number"), (x.severity, x.severity), (x.title, "prose")
        how_much = (x.pages, "count"), (x.findings, "count")
        sheet.add_row(
            (*what, *how_much, (x.why, "prose"), (x.fix, "prose"), (sheets[x.code], "link"))
        )
    if notes:
        sheet.row += 1
        sheet.add_paragraph("Notes", "heading")
    for note in notes:
        sheet.add_paragraph(note)


def _notes(report: Report, repeats: str | None, limit: int | None) -> list[str]:
    notes = [*report.caveats[1:], *report.plain_notes]
    if repeats:
        advice = f'The sheet "{repeats}" lists each of those pages.'
        notes.insert(0, f"A mistake that many pages repeat is one finding. {advice}")
    if limit is not None:
        notes.append(f"Each sheet lists at most {counted(limit, 'finding')}.")
    return notes


def _facts(report: Report) -> str:
    extent = "old URL" if report.against else "page"
    facts = [
        report.crawl_date,
        f"{counted(report.pages, extent)} {'compared' if report.against else 'crawled'}",
        report.verdict.rstrip("."),
    ]
    return "  ·  ".join(filter(None, facts))
