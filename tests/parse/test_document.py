import numpy as np
import pytest

from freshmap.parse.content.blocks import read_blocks
from freshmap.parse.content.document import read_document
from freshmap.parse.content.scorer import Scorer
from freshmap.parse.content.sections import read_plain_sections, read_sections
from freshmap.settings import Settings

PROSE = "".join(
    f"<p>On day {day} the harbour master walked the quay, counted the boats at their moorings, and"
    " wrote down which of them needed paint before the winter.</p>"
    for day in range(12)
)
LATER = PROSE.replace("On day", "In week")
MENU = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(30))
CARDS = "".join(
    f"<div class=card><div><a href=/p{n}>Oar {n}</a></div><div>Ash, {n} feet</div></div>"
    for n in range(30)
)


def document(html, **settings):
    headers = (("content-type", "text/html; charset=utf-8"),)
    return read_document("https://e.test/a", headers, html.encode(), Settings(**settings))


def markdown(html, **settings):
    return "\n\n".join(section.markdown for section in read_sections(document(html, **settings)))


def forms(html, **settings):
    """Return the document as Markdown, as lines and as blocks."""
    blocks = read_blocks(document(html, **settings)).blocks
    sections = read_plain_sections(document(html, **settings))
    lines = "\n".join(line.text for section in sections for line in section.lines)
    assert lines == "\n".join(block.text for block in blocks if block.is_content and block.text)
    return markdown(html, **settings), lines


def article(part, box="main"):
    return (
        f"<title>Boats</title><nav><ul>{MENU}</ul></nav>"
        f"<{box}><h1>Boats</h1>{PROSE}{part}</{box}><footer>© The port</footer>"
    )


def busy(part, html="<html>"):
    """Return a page with so much round its article that the scorer has a say."""
    return (
        f"{html}<title>Boats</title><main><div><h1>Boats</h1><div>{PROSE}{LATER}{part}</div></div>"
        f"<div><div><h2>More from the shop</h2>{CARDS}</div></div></main>"
    )


@pytest.mark.parametrize("box", ["main", "div", "div class='wrap has-sidebar'"])
@pytest.mark.parametrize(
    ("part", "text"),
    [
        ("<div class=price>49.00 CAD</div>", "49.00 CAD"),
        ("<div class=x>4900円</div>", "4900円"),
        ("<div class=availability>Auf Lager</div>", "Auf Lager"),
        ("<div class=alert>Safety recall: stop using it</div>", "Safety recall"),
        ("<button disabled>Sold out</button>", "Sold out"),
        ("<h2 id=s><a href=#s>Moorings</a></h2>", "Moorings"),
        ("<section id=related-work><h2>Related work</h2><p>Little.</section>", "Little."),
        ("<table><tr><th>Fee<tr><td>12</table>", "12"),
        ("<div class=toc><dl><dt><a href=/1>Chapter one</a></dl></div>", "Chapter one"),
        ("<pre>moor()</pre>", "moor()"),
        ("<div class=cta><a href=/tides.pdf>Tides</a></div>", "Tides"),
        ("<div role=tablist><button>Linux</button><button>Mac</button></div>", "Mac"),
        ("<div role=tabpanel hidden><p>Use brew.</div>", "Use brew."),
        ("<button aria-controls=q>Why?</button><hr><p id=q hidden>Because.</p>", "Because."),
        ("<details><summary>More</summary>Inside</details>", "Inside"),
        ("<ol class=comment-list><li class=comment><p>Where can I buy one?</ol>", "can I buy"),
        ("<div id=catlinks class=catlinks><ul><li><a href=/c>Ships</a></ul></div>", "Ships"),
        ("<p><span>Colour</span><span>red</span>", "Colour red"),
        ("<p><span>Price:</span><!-- --><span>$5</span>", "Price: $5"),
        ("<p><span>T</span><span>he end</span>", "The end"),
        ("<p><span>$</span><span>49</span><span>.99</span>", "$49.99"),
        ("<pre><span>a</span><span>b</span></pre>", "ab"),
        ("<aside>Closed on Monday</aside>", "Closed on Monday"),
        ("<aside class=alert><a href=/r>Recall</a>: stop using it</aside>", "stop using it"),
        ("<select><option>Small, $5<option>Large, $7</select>", "Large, $7"),
        ("<p><label>Size <select><option>大 4900円</select></label>", "4900円"),
        ("<p>About 10<sup>2</sup> boats", "10^2"),
        ("<p>See the <a rel=next href=/n>next chapter</a> for all of the details.", "next chapter"),
    ],
)
def test_kept(part, text, box):
    for form in forms(article(part, box).replace(f"</{box}>", f"</{box.split()[0]}>")):
        assert text in form
        assert "On day 11" in form
        assert "Section 3" not in form
        assert "©" not in form


@pytest.mark.parametrize(
    "part",
    [
        "<h2>Use<span class=mw-editsection>[<a href=/e>gone</a>]</span></h2>",
        "<a href=https://github.com/o/r/edit/main/a.md>gone</a>",
        "<div id=respond class=comment-respond><h2>gone</h2><form><p>gone</form></div>",
        "<form><label>gone</label><textarea name=comment></textarea><button>gone</button></form>",
        "<div><a rel=prev href=/p>gone</a> <a rel=next href=/n>gone</a></div>",
        "<p><a href=/n>Next post: gone</a>",
        "<div><pre>x</pre><button>gone</button></div>",
        "<select><option>gone</select>",
        "<select><option>gone 22.04 LTS<option>gone (USD $)</select>",
        "<p><img alt=gone>",
        "<noscript><iframe src=/gone></iframe>gone</noscript>",
        "<div hidden>gone</div><svg><text>gone</text></svg><video src=/v>gone</video>",
    ],
)
def test_left_out(part):
    for form in forms(article(part)):
        assert "gone" not in form
        assert "On day 11" in form


def test_the_scorer_leaves_out_what_no_rule_names():
    card = "<div class=card><h3><a href=/{0}>Story {0}</a></h3><p>The start of a story…</p></div>"
    cards = "".join(card.format(number) for number in range(3))
    box = f"<div class=related-posts><h2>Related posts</h2>{cards}</div>"
    page = f"<main><article><h1>Boats</h1>{PROSE}</article>"
    assert markdown(page + box) == markdown(page)


@pytest.mark.parametrize(
    "part",
    [
        "<h2>Kept</h2>",
        "<div><div><span>Kept</span></div></div>",
        "<ul><li><a href=/k>Kept</a></ul>",
        "<table><tr><th>Fee<tr><td>Kept</table>",
        "<button disabled>Kept</button>",
    ],
)
def test_a_busy_page_keeps_its_article_and_not_the_cards(part):
    for form in forms(busy(part)):
        assert "Kept" in form
        assert form.count("harbour master") == 24
        assert "Ash" not in form


@pytest.mark.parametrize(
    "html", ["<html lang=de>", "<html><head><meta name=generator content='MediaWiki 1.39'>"]
)
def test_wikis_and_other_languages_are_not_left_to_the_scorer(html):
    assert markdown(busy("", html)).count("Ash") == 30


@pytest.mark.parametrize("notice", ["<div class=alert>{}</div>", "<p class=x1><b>{}</b></p>"])
@pytest.mark.parametrize("place", range(3))
def test_a_busy_product_page_keeps_its_offer_and_a_notice(notice, place):
    notices = [notice.format("Do not use it") if n == place else "" for n in range(3)]
    html = (
        f"<main>{notices[0]}<div><div><h1>Oar</h1><div><span>49.00 CAD</span></div>"
        f"<div><div>Only 2 left</div></div>{notices[1]}</div></div>"
        f"<div class=related>{CARDS}</div><div class=reviews>{PROSE}</div>{notices[2]}</main>"
    )
    assert {"Oar", "49.00 CAD", "Only 2 left", "Do not use it"} <= {*forms(html)[1].splitlines()}


PLAN = "<ul><li>A mooring for the whole of the summer<li>Fresh water and power on the quay</ul>"
FEE = "<p>A mooring for the summer, with water and power, is <a href=/{}>{} a month</a>.</p>"


@pytest.mark.parametrize(
    ("part", "text", "count"),
    [
        (f"<div>{PROSE}</div>", "On day 3", 1),
        (f"{PLAN}<div class=mobile-only>{PLAN}</div>", "Fresh water", 1),
        (f"{PLAN}<blockquote>{PLAN}</blockquote>", "Fresh water", 1),
        (f"<h2>Dinghy</h2>{PLAN}<h2>Yacht</h2>{PLAN}", "Fresh water", 2),
        (f"{FEE.format('a', 40)}<div class=mobile>{FEE.format('a', 45)}</div>", "A mooring", 2),
        (f"{FEE.format('a', 40)}<div class=mobile>{FEE.format('b', 40)}</div>", "A mooring", 2),
        (f"<pre>moor()</pre><div>{PROSE}</div>", "On day 3", 2),
    ],
    ids=["long", "for phones", "quoted", "two plans", "edited", "another link", "in a manual"],
)
def test_a_copy_is_left_out(part, text, count):
    assert markdown(article(part)).count(text) == count


@pytest.mark.parametrize("head", ["", "<meta name=generator content=javadoc>"])
def test_a_nearly_empty_page_does_not_take_in_its_footer(head):
    html = f"{head}<main><h1>Uses of Oar</h1>None</main><footer>{PROSE}</footer>"
    assert forms(html)[1] == "Uses of Oar\nNone"


def test_a_manuals_section_is_no_aside_for_its_name():
    section = "<div id=SQL-FOR-SHARE><h3>Locks</h3><p>Share it.</p><pre>FOR SHARE</pre></div>"
    assert "Locks\nShare it.\nFOR SHARE" in forms(article(section, "div"))[1]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>-3</sup> m<sup>2</sup>", "10^-3 m^2"),
        ("101<sub>2</sub>", "101_2"),
        ("H<sub>2</sub>O on the 1<sup>st</sup>", "H2O on the 1st"),
    ],
)
def test_raised_and_lowered_digits_do_not_join_a_number(html, text):
    assert forms(f"<p>{html}")[1] == text


@pytest.mark.parametrize("box", ["main", "div"])
@pytest.mark.parametrize("wrapper", ["ul", "ul class=index"])
def test_a_page_of_links_keeps_them(box, wrapper):
    assert markdown(f"<{box}><h1>Index</h1><{wrapper}>{MENU}</ul></{box}>").count("Section") == 30


def test_a_table_of_contents_can_be_the_page():
    assert "Section 7" in markdown(f"<main><h1>Book</h1><nav class=toc><ul>{MENU}</ul></nav>")


@pytest.mark.parametrize("text", ["本日休業", "Закрыто", "مغلق اليوم", "42"])
def test_short_pages_are_whole(text):
    assert forms(f"<div>{text}</div>") == (text, text)


def test_what_react_streams_takes_the_place_of_its_fallback():
    html = (
        "<main><h1>Boats</h1><!--$?--><template id=B:0></template><p>Loading<!--$-->…<!--/$--></p>"
        "<!--/$--><p>End</p></main><div hidden id=S:0><p>One</p><template id=P:1></template></div>"
        "<div hidden id=S:1><p>Two</p></div>"
    )
    assert forms(html)[1] == "Boats\nOne\nTwo\nEnd"


def test_streaming_loses_nothing_where_a_minifier_took_the_comments():
    html = (
        "<main><h1>Boats</h1><template id=B:0></template><p>Loading</p><template id=B:1></template>"
        "</main><div hidden id=S:0><p>One</p></div><div hidden id=S:1><p>Two</p></div>"
    )
    assert forms(html)[1] == "Boats\nOne\nTwo"


TEX = r"a_1 * \frac{b}{c}"
MATHML = f"<math><semantics><mi>a</mi><annotation encoding=application/x-tex>{TEX}</annotation>"
KATEX = f"<span class=katex><span>{MATHML}</math></span><span class=katex-html>a1</span></span>"


@pytest.mark.parametrize(
    ("html", "sign"),
    [
        (KATEX, "$"),
        (f"<span class=katex-display>{KATEX}</span>", "$$"),
        (f"<span class=MathJax>a1</span><script type=math/tex>{TEX}</script>", "$"),
        (f"<script type='math/tex; mode=display'>{TEX}</script>", "$$"),
        (f"<mjx-container><mjx-math>a1</mjx-math>{MATHML}</math></mjx-container>", "$"),
        (f"<span class=mwe-math-element><math alttext='{TEX}'></math><img src=/m></span>", "$"),
        (rf"<span class='math notranslate'>\({TEX}\)</span>", "$"),
    ],
)
def test_a_formula_is_written_once_as_tex(html, sign):
    assert set(forms(f"<p>So {html} holds.")) == {f"So {sign}{TEX}{sign} holds."}


def test_a_formula_holds_no_markup():
    html = "<p><math alttext='<img src=x> [a](b)'></math>"
    assert markdown(html) == "$< img src=x> [a] (b)$"


@pytest.mark.parametrize(
    "image",
    [
        "<img src=/blank.gif data-src=/boat.png>",
        "<img src='data:,' data-lazy-src=/boat.png>",
        "<img data-srcset='/boat.png 1x, /big.png 2x'>",
        "<img data-delay-src=/boat.png>",
        "<picture><source srcset='/boat.png 2x'><img></picture>",
        "<img src='data:,'><noscript><img src=/boat.png></noscript>",
    ],
)
def test_a_lazy_image_has_its_true_address(image):
    html = article(f"<figure>{image}</figure>")
    assert markdown(html).count("![](https://e.test/boat.png)") == 1
    embeds = [x for b in read_blocks(document(html)).blocks if b.is_content for x in b.embeds]
    assert set(embeds) == {"https://e.test/boat.png"}


@pytest.mark.parametrize(("shape", "text"), [("", "Free:"), ("%3Cpath/%3E", "Free: Yes")])
def test_an_inline_image_gives_way_to_its_alt_text_unless_it_is_blank(shape, text):
    address = f"data:image/svg+xml,%3Csvg%20viewBox='0%200%209%209'%3E{shape}%3C/svg%3E"
    assert markdown(f'<p>Free: <img alt=Yes src="{address}">') == text


def test_the_users_selectors_win():
    html = article("<p class=own>Mine <span class=edit-link>too</span>")
    assert forms(html, content_selector=(".own",))[1] == "Mine too"
    assert forms(html, template_selector=("p",))[1] == "Boats"


def test_trees_add_up():
    scorer = Scorer([[0, 3, -2.0, [1, 0, 0.0, 3.0]], -1.0])
    rows = np.array([[3, 0], [4, 0], [4, 1]], np.int16)
    assert scorer.chances(rows) == pytest.approx([0.047, 0.269, 0.881], abs=0.001)
