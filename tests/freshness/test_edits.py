"""Edits that must never be missed, noise that must never be reported, and how diffs read."""

import pytest

from freshmap.freshness.classify import Titles, content_edits
from freshmap.freshness.compare import compare
from freshmap.freshness.evidence import Evidence
from freshmap.freshness.stamps import without_stamps
from freshmap.models import Block, Reading
from tests.freshness.test_classes import PAGES, page, prose
from tests.support.servers import links

SOURCE = "https://code.invalid/acme/docs/blob/{}/guide.md"
WRAPPED = "<div class='page has-sidebar'><h1>Kettle</h1>{prose}<p>It boils in {} minutes.</div>"
EDITS = {
    "dollars": ("<div class=price>{} CAD</div>", "49.00", "79.00"),
    "yen": ("<div class=price>{}円</div>", "4,900", "7,900"),
    "stock": ("<div class=availability>{}</div>", "Auf Lager", "Ausverkauft"),
    "recall": ("{}", "", "<div class=alert>Safety recall: stop using this kettle.</div>"),
    "button": ("{}", "<button>Add to cart</button>", "<button disabled>Sold out</button>"),
    "input button": ("<form><input type=submit value='{}'></form>", "Add to cart", "Sold out"),
    "heading": ("<h2 id=s><a href='#s'>{}</a></h2><p>Text", "Setting up", "Taking down"),
    "relative time": ("<p>The bridge was closed {} ago", "3 days", "2 years"),
    "date": ("<p>Il ponte è stato aggiornato il {} marzo 2026 dal comune.", "3", "9"),
    "deadline": ("<p>Deadline: {} March 2026", "3", "9"),
    "shared sentence": ("<p>Always wear a {} when you work on this part.", "lifejacket", "helmet"),
    "wiki template": ("<div class=notice>Always wear a {} on deck.</div>", "lifejacket", "helmet"),
    "Chinese": ("<div class=k>本产品保修{}年。</div>", "一", "两"),
    "lazy image": ("<img src=/blank.gif data-src=/{}.jpg>", "red", "blue"),
    "alt text": ("<p><img src=/chart.png alt='Sales {} in May'>", "rose", "fell"),
    "exponent": ("<p>It holds {} litres.", "102", "10<sup>2</sup>"),
    "price in a menu": ("<select><option>Small, $5<option>Large, ${}</select>", "7", "9"),
    "download": ("<ul><li><a href=/x/manual-{0}.pdf>Manual {0}</a></ul>", "one", "two"),
    "download's parameter": ("<a href=/x/download?id={}>Manual</a>", "1", "2"),
    "download by its words": ("<p><a href=/x?n={}>Handbuch herunterladen</a>", "12", "13"),
    "link to another thing": ("<p>First see <a href=/x?id={}>the part</a> that fits.", "12", "13"),
    "video": ("<p>First see <a href=/x/watch?v={}>the film</a> about it.", "dQw4w9", "kT3zYp"),
    "struck out": ("<p>Price: {}", "49 €", "<del>49 €</del>"),
    "column": ("<table><tr><th><th>Free<th>Pro<tr><td>SSO{}</table>", "<td>✓<td>", "<td><td>✓"),
    "linked figure": ("<div><a href=/x/{0}>Version {0}</a></div>", "1.2", "1.3"),
    "linked price": ("<div><a href=/x/{}</a></div>", "a>From $49", "b>Now only $39"),
    "linked price in yen": ("<ul><li><a href=/x/{}</a></ul>", "a>通常 4,900円", "b>特価 3,900円"),
    "card's title": ("<div class=card><div class=card-title>{}</div></div>", "Basic", "Premium"),
    "caption": ("<figure><div class=wp-caption-text>{}</div></figure>", "Red kettle", "Blue one"),
    "date in a cell": ("<table><tr><td>Form A<td>Revised {} May 2026</table>", "3", "9"),
    "date in a cell's paragraph": ("<table><td><p>A<td><p>Last updated 2026-05-0{}</table>", 3, 9),
    "revision in a lone cell": ("<table><tr><td>Rev. {}</table>", "a1b2c3", "d4e5f6"),
    "date of a download": ("<ul><li><a href=/x.pdf>Form</a> · Revised {} May 2026</ul>", "3", "9"),
    "short sentence": ("<p>Recalled {} years ago.", "2", "3"),
    "copyright in a sentence": ("<p>The score is © {} by its composer.", "1998", "2004"),
    "download's hash": ("<p><a href=/x/get?f={}>Manual</a>", "3fa9c2e1", "77b0d1aa"),
    "download's version": ("<p><a href=/x/manual.pdf?v={}>Manual</a>", "3fa9c2e1", "77b0d1aa"),
    "mended link": ("<ul><li><a href=/x/{}>Guide</a></ul>", "old", "new"),
    "prose beside the article": (
        "<div class='comments related'><p>Mine has pointed {} since the storm.</div>",
        "north",
        "south",
    ),
}
NOISE = {
    "label": ("<div class=note><p class=note-title>{}</p><p>Mind the step.</div>", "Note", "Info"),
    "fragment": ("<p>See <a href='/x#{}'>the operator</a> too.", "a(b)", "a%28b%29"),
    "commit": (f"<a href={SOURCE}>View source</a>", "3fa9c2e" * 5 + "12345", "b" * 39 + "1"),
    "branch": (f"<a href={SOURCE}>Edit this page</a>", "master", "main"),
    "versions": ("<select><option>1.0{}</select>", "", "<option>1.1"),
    "tracker": ("<noscript><iframe src=/x?id={}></iframe></noscript>", "GTM-A", "GTM-B"),
    "last updated": ("<p>Ultimo aggiornamento: {} 2026", "3 marzo", "9 aprile"),
    "footer in a table": ("<table><tr><td>Last updated on {} May 2026</table>", "3", "9"),
    "table as layout": ("<table><td><h3>Hi</h3><td>Revised {} May 2026</table>", "3", "9"),
    "copyright notice": ("<p>Acme Ltd © {}", "2025", "2026"),
    "download's session": ("<p><a href=/x/manual.pdf?sid={}>Manual</a>", "3fa9c2e1", "77b0d1aa"),
    "its label apart": ("<dl><dt>Last updated<dd>2026-03-{}</dl>", "03", "09"),
}


@pytest.fixture
def on_five_then_one(serve, index, clock):
    """Edit five pages of twelve, and later a sixth. Return each step's pages with `content`."""

    def run(version):
        site = serve({"/": links(*PAGES)} | {f"/{n}": version(n, False) for n in PAGES})
        index.crawl(site.url, exclude=["/x*"])
        steps = []
        for edited in range(5), [5]:
            cursor = max(change.id for change in index.changes())
            site.pages |= {f"/{n}": version(n, True) for n in edited}
            clock.now += 3600
            index.crawl()
            changes = index.changes(after=cursor, kind="content")
            steps.append(sorted(int(change.url.removeprefix(site.url)) for change in changes))
        return steps

    return run


ALL_SIX = [[0, 1, 2, 3, 4], [5]]


@pytest.mark.parametrize("name", [*EDITS, *NOISE])
def test_a_change_inside_main(on_five_then_one, name):
    html, *values = (EDITS | NOISE)[name]
    found = on_five_then_one(lambda n, is_new: page(n, html.format(values[is_new])))
    assert found == (ALL_SIX if name in EDITS else [[], []])


def test_an_edit_in_a_wrapper_that_is_named_after_a_sidebar(on_five_then_one):
    assert on_five_then_one(lambda n, is_new: WRAPPED.format(3 + is_new, prose=prose(n))) == ALL_SIX


@pytest.mark.parametrize("name", ["dollars", "stock", "recall", "heading", "Chinese"])
def test_an_edit_that_comes_with_a_new_theme(on_five_then_one, name):
    html, *values = EDITS[name]

    def version(n, is_new):
        text = page(n, html.format(values[is_new]) + prose(n + 20, 1))
        return text.replace("<main>", "<div><main><section>") if is_new else text

    assert on_five_then_one(version) == ALL_SIX


def test_a_new_theme_may_cut_excerpts_shorter_and_add_a_slogan(on_five_then_one):
    def listing(n, is_new):
        cards = (
            f"<h2><a href=/{m}>Story {m}</a></h2><p>{prose(n + m, 1)[3 : 60 if is_new else 80]}…"
            for m in range(3)
        )
        if is_new:
            return f"<main><p>A blog about the sea.</p><ul><li>{'<li>'.join(cards)}</ul></main>"
        return f"<main><article>{'</article><article>'.join(cards)}</article></main>"

    assert on_five_then_one(listing) == [[], []]


def test_a_date_that_a_new_theme_shows_is_no_edit_of_one_beside_the_article():
    def version(slot, date):
        return Reading("Sea", [Block(prose(0, 1)[3:-4], slot=f"{slot}/p."), date, Block("Sea")])

    old = version("/main./div.", Block("May 3, 2024 at 10:00", slot="/time.", is_content=False))
    new = version("/main./section.", Block("May 3, 2024", slot="/div.date"))
    comparison = compare(old, new)
    comparison.is_new_theme = True
    assert content_edits(comparison, 0, Evidence({}), Titles([])) == []


def test_a_prefix_on_many_titles_is_content(on_five_then_one):
    titles = "{name} - Acme", "Sale: {name} - Acme"
    assert on_five_then_one(lambda n, is_new: page(n, title=titles[is_new])) == ALL_SIX


@pytest.mark.parametrize(
    ("old", "new", "is_edit"),
    [
        ("{}", "Sale: {}", True),
        ("Sale: {} - Acme", "{} - Acme", True),
        ("New: {} - Acme", "Sale: {} - Acme", True),
        ("Acme | {}", "Acme | Sale: {}", True),
        ("Acme | {}", "Acme | {} | Sold out", True),
        ("{} - Acme", "{} - Sold out - Acme", True),
        ("{} - Acme", "Sale: {} - Bolt", True),
        ("{} - $49 - Acme", "{} - $39 - Acme", True),
        ("{} - Acme", "{} - Bolt", False),
        ("Acme: {}", "Bolt: {}", False),
        ("{}", "{} - Acme", False),
        ("{} - Acme", "{} - Acme - Fine kettles", False),
        ("{} - Acme", "Acme Ltd | {}", False),
        ("API: {} - Acme 1.0", "API: {} - Acme 1.1", False),
        ("Docs: 15: {} - Acme", "Docs: 16: {} - Acme", False),
    ],
)
def test_a_change_of_every_title_is_an_edit_unless_it_is_of_the_sites_name(old, new, is_edit):
    titles = Titles([form.format(name) for form in (old, new) for name in "ABCDEFGHIJKL"])
    assert titles.differ(old.format("A"), new.format("A"), is_new_theme=False) == is_edit


def test_a_description_is_content(on_five_then_one):
    meta = "<meta name=Description content='A kettle of {} litres'>"
    assert on_five_then_one(lambda n, is_new: meta.format(1 + is_new) + page(n)) == ALL_SIX


@pytest.mark.parametrize(
    ("new", "is_edit"),
    [
        ("The moon pulls the sea up once in a day.", True),
        ("The moon pulls the sea up twice in a day. So does the sun, by a good deal less.", True),
        ("", True),
        ("A bowline will not slip or jam under load.", False),
    ],
)
def test_prose_that_the_document_leaves_out_is_noise_only_if_it_takes_turns(new, is_edit):
    def version(text):
        beside = Block(text, slot="/main./aside./p.", is_content=False)
        return Reading("Sea", [Block("The sea", slot="/main./h1."), beside], is_marked=True)

    comparison = compare(version("The moon pulls the sea up twice in a day."), version(new))
    evidence = Evidence({})
    for n in PAGES:
        evidence.note(n, 0, comparison)
    evidence.weigh(0, lambda *_: len(PAGES))
    assert bool(content_edits(comparison, 0, evidence, Titles([]))) == is_edit


def test_a_block_that_only_crosses_the_edge_of_the_document_is_no_edit(on_five_then_one):
    box = "<{0}><p>Written in the harbour office, on a wet day in spring.</{0}>"
    found = on_five_then_one(lambda n, is_new: page(n, box.format(["div", "nav"][is_new])))
    assert found == [[], []]


@pytest.mark.parametrize(
    ("start", "found"), [("", []), ("<meta name=robots content=noindex>", [1])]
)
def test_a_noindex_view_has_no_content_unless_the_site_is_private(serve, index, start, found):
    view = "<meta name=robots content=noindex><h1>Recent changes</h1><p>{} edits were made today."
    site = serve({"/": start + links(1), "/1": view.format(3)})
    index.crawl(site.url)
    site.pages["/1"] = view.format(4)
    index.crawl()
    assert [int(change.url[-1]) for change in index.changes(kind="content")] == found


@pytest.mark.parametrize(
    "text",
    [
        "Last updated on Jan 2, 2026.",
        "Last updated on 2 January 2026 by Ann Lee",
        "This page was last edited on 3 March 2026, at 12:05.",
        "Updated: Tue, 03 Mar 2026 12:05:00 GMT",
        "Zuletzt aktualisiert am 3. März 2026",
        "Diese Seite wurde zuletzt am 3. März 2026 um 12:05 Uhr bearbeitet.",
        "Stand: 03.03.2026",
        "Dernière mise à jour le 1er mars 2026",
        "Última actualización: 3 de marzo de 2026",
        "Laatst bijgewerkt op 3 maart 2026",
        "Senast uppdaterad 2026-03-03",
        "Ostatnia aktualizacja: 3 marca 2026",
        "Son güncelleme: 3 Mart 2026",
        "Последнее обновление: 3 марта 2026 г.",
        "Cập nhật lần cuối: 03/03/2026",
        "最終更新日：2026年3月3日",
        "最后更新于 2026年3月3日",
        "최종 수정일: 2026년 3월 3일",
        "آخر تحديث: 3 مارس 2026",
        "अंतिम अपडेट: 3 मार्च 2026",
        "vor 3 Tagen",
        "3分前",
        "Posted 2 years ago.",
        "Viewed 1,204 times.",
        "Harbour Office. Copyright 2026 Ann Lee",
        "更新于3天前。",
        "Page generated in 0.042 seconds with 17 queries.",
        "Page created in 0.04 seconds. Queries: 17",
        "23 people are viewing this product right now.",
        "This documentation was built from commit 3f9a2c1.",
        "Copyright © 2026 The Harbour Office and its friends. All rights reserved.",
        "This document was generated with Folio version 1.2 on 3 May 2026. Using Lua version 5.4.",
    ],
)
def test_a_stamp_is_masked(text):
    assert not any(map(str.isdigit, without_stamps(Block(text))))


@pytest.mark.parametrize(
    "text",
    [
        "The law was updated on 3 March 2026.",
        "The bridge was last modified on 3 May 1990",
        "Update: the fair opens on 3 March 2026",
        "Updated to 2.4 on 3 March 2026",
        "Die Preise wurden am 3. März 2026 geändert.",
        "价格于2026年3月3日更新。",
        "Built in 1990",
        "Built: May 1990",
        "Next update: 3 March 2026",
        "Termin: 3. März 2026",
        "Three days ago, or 4 days ago, the old bridge fell.",
        "100 downloads",
        "Built in 1920s style, this house has 4 bedrooms.",
        "Made in 1960s Denmark. Price: 400 EUR",
        "Made in 30 seconds, this drink has 200 calories.",
        "Powered by Android 14.1, the tablet runs for 12 hours.",
        "The flaw is fixed in commit 77ab01e, so please upgrade now.",
        "Over 300 people are reading the book, and the club meets on Friday.",
        "5,000 visitors per month",
        "10k views/mo",
        "Minimum order: 500 shares",
        "Updates April 2026",
        "大桥于5天前关闭。",
        "Closed 3 days ago!",
        "Vor 3 Tagen zurückgerufen.",
        "We had 300 visitors.",
        "Copyright 1998 covers the first edition only.",
    ],
)
def test_a_date_or_number_of_the_author_is_kept(text):
    assert without_stamps(Block(text)) == text


@pytest.mark.parametrize(
    "block",
    [
        Block("2 visits", tag="h2"),
        Block("40 EUR", slot="/div.last-edition"),
        Block("We raised the fee to 40 EUR for all new members.", slot="/div.last-updated/p."),
    ],
)
def test_a_heading_or_a_sentence_is_no_stamp_whatever_its_class(block):
    assert without_stamps(block) == block.text


TABLE = "<table><tr><th>Load<th>Fee<th>Days<tr><td>Crate<td>$12<td>1<tr><td>Pallet<td>{}</table>"


@pytest.mark.parametrize(
    ("html", "old", "new", "pieces"),
    [
        ("<p>It is {} now.", "red", "blue", ["It is", "-red", "+blue", "now."]),
        (
            "<pre>if a:\n    {}\n    c()</pre>",
            "b(1)",
            "b(2)",
            ["if a:\n", "-    b(1)\n", "+    b(2)\n", "    c()\n"],
        ),
        (TABLE, "$40<td>2", "$45<td>2", ["Pallet |", "-$40", "+$45", "| 2"]),
        ("<table><td>{0}<td>$40<td>{0}</table>", "A", "B", ["-A", "+B", "| $40 |", "-A", "+B"]),
        (
            "<p>今天天气{}，适合出门。",
            "晴朗",
            "多云",
            ["今天天气", "-晴朗", "+多云", "，适合出门。"],
        ),
        ("<p>この API は{}です。", "有料", "無料", ["この API は", "-有", "+無", "料です。"]),
    ],
)
def test_how_an_edit_reads(serve, index, html, old, new, pieces):
    site = serve({"/": page(0, html.format(old))})
    index.crawl(site.url, max_depth=0)
    site.pages["/"] = page(0, html.format(new))
    index.crawl()
    [edit] = index.diff(site.url).edits
    signs = {"same": "", "removed": "-", "added": "+"}
    assert [signs[kind] + text for kind, text in edit.pieces] == pieces
    assert edit.heading == "Page ax > More"
