"""Comparing only the parts that differ gives the edits that comparing whole pages does."""

import numpy as np
import pytest

from freshmap.freshness import shortcut
from freshmap.freshness.classify import Titles, content_edits
from freshmap.freshness.compare import compare
from freshmap.freshness.evidence import Evidence, Slot
from freshmap.freshness.precedents import Precedents
from freshmap.parse.content.regions import ContentRules
from freshmap.parse.content.scorer import Scorer
from freshmap.parse.version import read_version
from tests.freshness.test_classes import prose

URL, RULES = "http://a.test/page", ContentRules()
SENTENCE = "The kettle boils a litre of water in {} minutes, and then stops."
PAGE = """<title>Kettle</title><body>{head}<nav><a href=/a>{menu}</a></nav>
<main><h1>Kettle</h1><section><h2>Use<a class=headerlink href=#use>¶</a></h2>{prose}
<div><h3>Care</h3>{first}</div></section><section><h2>Parts</h2>{prose}{second}</section></main>
<footer>{footer}</footer>"""
PLAIN = dict(head="", menu="Home", first="<p>Dry it.", second="<p>Lid.", footer="Acme")


def items(*numbers):
    return "".join(f"<li>{SENTENCE.format(n)}" for n in numbers)


def edits(comparison):
    return content_edits(comparison, 0, Evidence({}), Titles([]))


@pytest.mark.parametrize(
    ("places", "html", "old", "new", "is_edit", "whole_readings"),
    [
        (["head"], "<script src=/{}.js></script><!-- c -->", "a", "b", False, 0),
        (["menu"], "{}", "Home", "Start", False, 0),
        (["footer"], "Last updated on {} May 2026", "3", "9", False, 0),
        (["footer"], "Release {}", "2.1", "2.2", False, 0),
        (["footer"], "Call 555 {}", "0100", "0199", False, 0),
        (["footer"], f"<p>{SENTENCE}", "3", "4", False, 0),
        (["head"], f"<div class=sidebar><p>{SENTENCE}</div>", "3", "4", False, 0),
        (["first"], f"<p>{SENTENCE}", "3", "4", True, 0),
        (["first", "second"], f"<ul><li>One<li>{SENTENCE}<li>Two</ul>", "3", "<b>4</b>", True, 0),
        (["second"], "<p>Lid.</p>{}", "", f"<p>{SENTENCE}", True, 0),
        (["second"], f"Loose <i>text</i>{{}}<i>here</i>. {SENTENCE[:30]}", "", " ", True, 0),
        (["second"], "<div class=price>{} €</div>", "49", "79", True, 1),
        (["second"], "<table><tr><th>A<th>B<tr>{}</table>", "<td>✓<td>", "<td><td>✓", True, 1),
        (["second"], "<dl><dt>Last updated<dd>2026-03-{}</dl>", "03", "09", False, 12),
        (["second"], f"<div hidden role=tabpanel><p>{SENTENCE}</div>", "3", "4", True, 12),
        (["second"], "<h3>{}</h3>", "Lid", "Spout", True, 1),
        (["first", "second"], f"<h3>{{0}}</h3><p>{SENTENCE.format('{0}')}", "two", "ten", True, 1),
        (
            ["second"],
            f"<p>{SENTENCE}<h3>Lid</h3><div><p>{SENTENCE}".replace("{}", "{0}"),
            "3",
            "4",
            True,
            0,
        ),
        (["second"], "<ul>{}</ul>", items(1, 2), items(3, 4), True, 0),
        (["second"], "<ul>{}</ul>", items(*range(1, 20)), items(*range(19), 99), True, 0),
        (["footer"], f"<script>{'x' * 20_000}</script><p>{{}}", "Acme", "Acme Ltd", False, 0),
    ],
    ids=lambda value: str(value)[:20],
)
def test_twelve_pages_with_one_edit(monkeypatch, places, html, old, new, is_edit, whole_readings):
    read, precedents = [], Precedents()
    monkeypatch.setattr(shortcut, "read_version", lambda *x: read.append(x) or read_version(*x))
    for n in range(12):
        parts = (PLAIN | dict.fromkeys(places, html.format(value)) for value in (old, new))
        versions = [([], PAGE.format(prose=prose(n, 2), **x).encode()) for x in parts]
        found = edits(shortcut.compare_responses(URL, versions, RULES, [], precedents))
        assert bool(found) == is_edit
    assert found == edits(compare(*(read_version(URL, *version, RULES) for version in versions)))
    assert len(read) == 2 * whole_readings


def test_a_page_with_no_main_is_read_in_part_once_the_site_is_known():
    precedents, unmarked = Precedents(), PAGE.replace("main>", "div>")
    for n in range(4):
        parts = (PLAIN | {"first": f"<p>{SENTENCE.format(value)}"} for value in (3, 4))
        versions = [([], unmarked.format(prose=prose(n, 2), **x).encode()) for x in parts]
        [edit] = edits(shortcut.compare_responses(URL, versions, RULES, [], precedents))
        assert (edit.heading, edit.new) == ("Kettle > Use > Care", SENTENCE.format(4))
    assert precedents.whole_pages == 1


def both_ways(old, new, precedents):
    """Return the shortcut's comparison, and that of the whole pages."""
    versions = [([], page.encode()) for page in (old, new)]
    whole = compare(*(read_version(URL, *version, RULES) for version in versions))
    return shortcut.compare_responses(URL, versions, RULES, [], precedents), whole


@pytest.mark.parametrize("texts", [("Open today", "Closed today"), ("Seats: 3", "Seats: 2")])
def test_what_other_pages_left_out_is_an_edit_where_the_document_holds_it(texts):
    precedents, page = Precedents(), "<h1>Hall</h1>{}<aside>{}<p>{}</aside>"
    for menu in ["<ul><li><a href=/a>Map</a></ul>"] * 11 + [""]:  # Without one, it is a notice.
        pages = (page.format(prose(1, 3), menu, text) for text in texts)
        short, whole = map(edits, both_ways(*pages, precedents))
        assert short == whole
        assert [(edit.old, edit.new) for edit in short] == ([] if menu else [texts])


def test_no_document_holds_the_sites_footer_whatever_the_scorer_thinks(monkeypatch):
    monkeypatch.setattr(Scorer, "chances", lambda _, measures: np.ones(len(measures)))
    rows = "".join(f"<p>Row {n}" for n in range(50))
    page = f"<main><h1>Hall</h1>{rows}</main><footer>{prose(1, 20)}<p>Seats: {{}}</footer>"
    short, whole = both_ways(page.format(3), page.format(2), Precedents())
    assert edits(short) == edits(whole) == []


@pytest.mark.parametrize("chance", [0, 1])
@pytest.mark.parametrize(
    ("html", "old", "new", "is_whole"),
    [
        (f"<h2>News</h2><p>{SENTENCE}", "3", "4", False),
        ("<p>{} today", "Open", "Closed", False),
        ("{}", "", f"<p>{SENTENCE}", False),
        ("{}", f"<p>{SENTENCE}", "", False),
        ("<p>Lid</p><select><option>{} €</select>", "49", "79", True),
        ("<dl><dt>Last updated<dd>2026-03-{}</dl>", "03", "09", True),
    ],
)
def test_the_document_decides_outside_the_region(monkeypatch, chance, html, old, new, is_whole):
    def chances(_, measures):  # The last passage is the one that it is sure to leave out.
        return np.array([chance] * (len(measures) - 1) + [0.0])

    monkeypatch.setattr(Scorer, "chances", chances)
    rows = "".join(f"<p>Row {n}" for n in range(50))
    page = f"<main><h1>Hall</h1>{rows}</main><div>{prose(1, 20)}{html}</div><p>End"
    short, whole = both_ways(page.format(old), page.format(new), precedents := Precedents())
    assert edits(short) == edits(whole)
    assert bool(edits(short)) == (chance and "updated" not in html)
    assert precedents.whole_pages == (chance and is_whole)


@pytest.mark.parametrize("box", ["main", "div"])
def test_a_heading_that_only_the_document_holds_is_not_edited(monkeypatch, box):
    monkeypatch.setattr(Scorer, "chances", lambda _, x: np.array([1] * (len(x) - 1) + [0.0]))
    rows = "".join(f"<p>Row {n}" for n in range(50))
    links = "".join(f"<p><a href=/{n}>{SENTENCE.format(n)}</a>" for n in range(20))
    page = (
        f"<{box}><h1>Hall</h1>{rows}</{box}><div class=sidebar><h2>News</h2>{links}</p>{{}}<p>End"
    )
    pages = page.format(""), page.format("<p>Closed today</p>")
    short, whole = map(edits, both_ways(*pages, Precedents()))
    assert short == whole
    assert [(edit.heading, edit.new) for edit in short] == [("Hall > News", "Closed today")]


def test_prose_that_moves_to_the_footer_and_a_new_theme_are_no_edits():
    moved = f"<p>{SENTENCE}"
    parts = ({"second": f"<p>Lid.{moved}"}, {"footer": f"Acme{moved}"})
    pages = [PAGE.format(prose=prose(1, 2), **PLAIN | x) for x in parts]
    assert [edits(x) for x in both_ways(*pages, Precedents())] == [[], []]
    old = f"<title>About</title><div><h1>About</h1>{moved}</div><p>One<p>Two<p>Three"
    new = f"<title>Acme - About</title><section><div><h1>About</h1>{moved}</div></section>"
    short, whole = both_ways(old, f"{new}<p>One<p>Two<p>Three", Precedents())
    assert edits(short) == edits(whole)


def test_a_new_menu_stays_template_beside_a_token_that_changes_across_the_site():
    first = f"<p>{SENTENCE.format(3)} <a href=/a?key={{}}>More</a>"
    pages = (
        PAGE.format(prose=prose(1, 2), **PLAIN | {"menu": x, "first": first.format(x)})
        for x in ("Home", "Start")
    )
    for comparison in both_ways(*pages, Precedents()):
        assert not content_edits(comparison, 0, Evidence({"?key": Slot(wide_at=0)}), Titles([]))


@pytest.mark.parametrize(("between", "is_edit"), [("<p>Doors open", True), ("", False)])
def test_only_the_date_right_under_a_heading_is_its_stamp(between, is_edit):
    page = f"<main><h1>Hall</h1>{prose(1, 3)}<h2>Update</h2>{between}<p>{{}} May 2026</main>"
    short, whole = map(edits, both_ways(page.format(4), page.format(9), Precedents()))
    assert short == whole
    assert [edit.new for edit in short] == ["9 May 2026"] * is_edit


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<p>Tea</p><p>Milk</p>", "<p>Milk</p><p>Tea</p>"),
        ("<p>Tea</p><p>One</p><h2>Sold out</h2>", "<p>One</p><h2>Sold out</h2><p>Tea</p>"),
        (
            "<p><a href=/a>Tea</a></p><p>One</p><p>Open today, see <a href=/x>it</a></p>",
            "<p><a href=/b>Milk</a></p><p>One</p><p>Closed today, see <a href=/x>it</a></p>",
        ),
    ],
    ids=["swapped", "moved", "links"],
)
def test_no_edit_is_lost_where_the_document_reaches_outside_the_region(monkeypatch, old, new):
    monkeypatch.setattr(Scorer, "chances", lambda _, x: np.array([1] * (len(x) - 1) + [0.0]))
    rows = "".join(f"<p>Row {n}" for n in range(50))
    page = f"<main><h1>Hall</h1>{rows}</main><div>{prose(1, 20)}{{}}<p>Last</div><p>End"
    short, whole = map(edits, both_ways(page.format(old), page.format(new), Precedents()))
    assert short == whole
    assert len(short) == 2


@pytest.mark.parametrize("notice", ["<p>{} today</p>", "<aside><p>{} today</p></aside>"])
def test_a_footer_that_is_much_of_a_page_with_no_main_hides_no_edit(monkeypatch, notice):
    monkeypatch.setattr(Scorer, "chances", lambda _, x: np.ones(len(x)))
    precedents, found = Precedents(), []
    for length in [90] * 5 + [3]:
        page = f"<h1>Hall</h1>{prose(1, length)}<footer>{prose(2, 12)}{notice}</footer>"
        short, whole = both_ways(page.format("Open"), page.format("Closed"), precedents)
        assert edits(short) == edits(whole)
        found += [edit.new for edit in edits(short)]
    assert found == ["Closed today"]


NOTICES, LINKS = ("Open today", "Closed today"), ("<a href=/a>Summer</a>", "<a href=/b>Winter</a>")


@pytest.mark.parametrize(
    ("box", "texts"),
    [
        ("<footer data-build={}>{}<p>{}</footer>", NOTICES),
        ("<footer data-build={}>{}<aside>{}</aside></footer>", NOTICES),
        ("<div class=footer>{1}<p>{2}</div>", LINKS),
        ("<div role=contentinfo data-build={}>{}<p>{}</div>", LINKS),
        ("<div class=sidebar>{1}<p>{2}</div>", LINKS),
    ],
)
def test_longer_pages_hide_no_edit_in_a_box_that_is_a_short_ones_content(monkeypatch, box, texts):
    monkeypatch.setattr(Scorer, "chances", lambda _, x: np.ones(len(x)))
    precedents, boxes = Precedents(), [box.format(n, prose(2, 12), x) for n, x in enumerate(texts)]
    for length in [90] * 5 + [3]:
        short, whole = both_ways(
            *(f"<h1>Hall</h1>{prose(1, length)}{x}" for x in boxes), precedents
        )
    assert edits(short) == edits(whole) != []


def test_pages_with_a_main_hide_no_edit_on_a_page_without_one():
    precedents = Precedents()
    for tag in ["main"] * 5 + ["div"]:
        page = f"<{tag}><h1>Hall</h1>{prose(1, 3)}</{tag}><div>{prose(2, 3)}<p>{{}}</div>"
        short, whole = both_ways(*map(page.format, LINKS), precedents)
    assert edits(short) == edits(whole) != []


DATES = ("1 March 2026", "9 April 2026")


@pytest.mark.parametrize("place", [0, 7])
@pytest.mark.parametrize("html", ["<h2>{}</h2><p>{}", "<dl><dt>{}<dd>{}</dl>"])
def test_a_deadline_is_an_edit_among_pages_that_have_a_stamp_there(html, place):
    precedents, page = Precedents(), f"<main><h1>Hall</h1>{prose(1, 3)}{html}</main>"
    for n in range(8):
        label = "Deadline" if n == place else "Last updated"
        short, _ = both_ways(*(page.format(label, date) for date in DATES), precedents)
        assert [edit.new for edit in edits(short)] == [DATES[1]] * (n == place)
