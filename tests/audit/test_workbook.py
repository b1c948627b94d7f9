"""The workbook, as an independent reader sees it."""

from pathlib import Path

import pytest
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

import freshmap
from tests.audit.ci_site import build, page
from tests.audit.planted import page as article
from tests.support.servers import links

pytestmark = pytest.mark.sqlite

BASE = "https://example.com/"
PAGES = {"/": page("Home", links("a", "gone", "lost", "a#no")), "/a.html": page("A", links("./"))}
TEXTS = [
    *("=1+1", "{=SUM(A1)}", "+49 30 1", "@home", "007", "1e5", "2026-01-02", "TRUE", "#N/A"),
    *("https://example.com/", "mailto:a@example.com", "<r><t>rich</t></r>", "_x0041_", "Über 日本"),
]


def rows(sheet):
    return list(sheet.iter_rows(values_only=True))


def saying(code, *texts):
    return freshmap.check(code)(lambda page: texts if page.url == BASE else ())


@pytest.fixture
def workbook(index):
    def write(limit=None, **options):
        report = index.audit(build("site", PAGES), base_url=BASE, **options)
        report.write_xlsx("audit.xlsx", limit=limit)
        return load_workbook("audit.xlsx")

    return write


@pytest.mark.postgresql
def test_a_summary_leads_to_a_sheet_for_each_kind(cli):
    flags = "--base-url", BASE, "--format", "xlsx", "--out", "new/audit.xlsx"
    result = cli("audit", build("site", PAGES), *flags)
    assert (result.code, result.out) == (1, "")
    book = load_workbook("new/audit.xlsx")
    title, facts, _, header, first, *_ = summary = rows(book["Summary"])
    assert book.sheetnames == ["Summary", *(x[-1] for x in summary if isinstance(x[0], int))]
    assert title[0] == f"Audit of {BASE}"
    assert "2 pages crawled  ·  3 errors" in facts[0]
    assert header[:5] == ("No.", "Severity", "Problem", "Pages", "Findings")
    assert first[:5] == (1, "error", "A link is broken", 1, 2)
    assert book["Summary"]["H5"].hyperlink.location == "'broken-link'!A1"
    failure = "It fails: HTTP 404 Not Found.", 404, BASE, "site/index.html"
    assert [x[:7] for x in rows(book["broken-link"])] == [
        ("Severity", "URL", "Finding", "Status", "Found on", "File", "Line"),
        *(("error", BASE + path, *failure, line) for path, line in (("gone", 4), ("lost", 5))),
    ]
    assert "--" not in str(list(map(rows, book)))


def test_crawled_text_stays_text(workbook):
    changed = {"a\x00\x1bb": "a\ufffd\ufffdb", "😀" * 20_000: "😀" * 16_383 + "…"}
    cells = workbook(checks=[saying("odd", *TEXTS, *changed)])["odd"]["C"][1:]
    assert {unescape(x.value) for x in cells} == {*TEXTS, *changed.values()}
    assert {(x.data_type, x.number_format, x.hyperlink) for x in cells} == {("s", "@", None)}


def test_sheets_keep_to_the_names_and_rows_that_excel_allows(workbook, monkeypatch):
    monkeypatch.setattr("freshmap.audit.workbook.SHEET_ROWS", 2)
    long = "x" * 31
    checks = [saying(code, "a") for code in ("summary", "history", f"{long}-a", f"{long}-b")]
    book = workbook(checks=[*checks, saying("many", *"abcde")])
    assert {"summary (2)", "history (2)", long, f"{long[:27]} (2)"} < set(book.sheetnames)
    parts = [[x[2] for x in rows(book[name])[1:]] for name in ("many", "many (2)", "many (3)")]
    assert parts == [["a", "b"], ["c", "d"], ["e"]]


def test_a_limit_shortens_the_sheets_and_not_the_counts(workbook):
    book = workbook(limit=1)
    assert (book["broken-link"].max_row, book["Summary"]["E5"].value) == (2, 2)
    assert rows(book["Summary"])[-1][0] == "Each sheet lists at most 1 finding."


def test_a_partial_crawl_is_not_called_clean(workbook):
    [summary] = workbook(max_pages=1, ignore=["*"])
    assert summary["A2"].value.endswith("No findings, but the audit is incomplete")
    assert summary["A3"].value.startswith("This report is incomplete. Only part of")


def test_a_comparison_has_its_losses_and_redirects(cli):
    old = build("old", {"/": article("Home", links("a.html")), "/a.html": article("A")})
    new = build("new", {"/": article("Home", links("z.html")), "/z.html": article("A")})
    flags = "--against", old, "--base-url", BASE, "--write-redirects", "map.csv"
    assert cli("audit", new, *flags, "--out", "move.xlsx").code == 1
    book = load_workbook("move.xlsx")
    assert book["Summary"]["A1"].value.startswith("Comparison of")
    assert book["lost-page"]["B2"].value == f"{BASE}a.html"
    assert rows(book["Redirects"])[1:] == [(f"{BASE}a.html", f"{BASE}z.html", 1)]
    assert "map.csv" not in str(rows(book["Summary"]))


def test_a_workbook_never_replaces_the_index(index):
    report = index.audit(build("site", PAGES), base_url=BASE)
    with pytest.raises(freshmap.UsageError, match="the index's own file"):
        report.write_xlsx(index.path)
    assert Path(index.path).read_bytes().startswith(b"SQLite")


def test_every_page_of_a_repeated_finding_is_listed(index):
    def with_menu(name):
        return f'<title>{name}</title><nav><a href="/#no">Up</a></nav><main>{links(*names)}</main>'

    names = [f"{n}.html" for n in range(21)]
    pages = {"/": with_menu("Home")} | {f"/{name}": with_menu(name) for name in names}
    report = index.audit(build("site", pages), base_url=BASE)
    report.write_xlsx("audit.xlsx")
    book = load_workbook("audit.xlsx")
    assert book["broken-anchor"].max_row == 2
    header, *repeats = rows(book["Repeats"])
    listed = [dict(zip(header, x, strict=True)) for x in repeats if "#no" in x[3]]
    assert sorted((x["Found on"], x["File"]) for x in listed) == [
        (BASE, "site/index.html"),
        *((BASE + name, f"site/{name}") for name in sorted(names)),
    ]
