import pytest

from freshmap.parse.content.blocks import read_blocks, read_lines
from freshmap.parse.content.document import read_document
from freshmap.parse.content.features import Features
from freshmap.parse.content.scorer import Scorer
from freshmap.parse.content.sections import read_sections
from freshmap.settings import Settings

PROSE = "".join(
    f"<p>On day {day} the harbour master walked the quay, counted the boats at their moorings, and"
    " wrote down which of them needed paint before the winter.</p>"
    for day in range(12)
)
MENU = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(30))


def document(html, **settings):
    headers = (("content-type", "text/html; charset=utf-8"),)
    return read_document("https://e.test/a", headers, html.encode(), Settings(**settings))


def markdown(html, **settings):
    return "\n\n".join(section.markdown for section in read_sections(document(html, **settings)))


def forms(html, **settings):
    """Return the document as Markdown, as lines and as blocks."""
    blocks = read_blocks(document(html, **settings)).blocks
    lines = read_lines(document(html, **settings))[2]
    assert lines == "\n".join(block.text for block in blocks if block.is_content and block.text)
    return markdown(html, **settings), lines


def article(part, box="main"):
    return (
        f"<title>Boats</title><nav><ul>{MENU}</ul></nav>"
        f"<{box}><h1>Boats</h1>{PROSE}{part}</{box}><footer>© The port</footer>"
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
        "<img src='data:,'><noscript><img src=/boat.png></noscript>",
    ],
)
def test_a_lazy_image_has_its_true_address(image):
    html = article(f"<figure>{image}</figure>")
    assert markdown(html).count("![](https://e.test/boat.png)") == 1
    embeds = [x for b in read_blocks(document(html)).blocks if b.is_content for x in b.embeds]
    assert embeds == ["https://e.test/boat.png"]


def test_the_users_selectors_win():
    html = article("<p class=own>Mine <span class=edit-link>too</span>")
    assert forms(html, content_selector=(".own",))[1] == "Mine too"
    assert forms(html, template_selector=("p",))[1] == "Boats"


def test_trees_add_up():
    scorer = Scorer(["red"], [[0, 3, -2.0, [1, 0, 0.0, 3.0]], -1.0])
    rows = [Features([3], frozenset()), Features([4], frozenset()), Features([4], {"red", "x"})]
    assert scorer.chances(rows) == pytest.approx([0.047, 0.269, 0.881], abs=0.001)
