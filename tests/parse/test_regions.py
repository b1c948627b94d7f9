"""In these pages, a text that starts with T is template, and one that starts with C is content."""

import random

import pytest

import freshmap
from tests.support.servers import links

PROSE = "Content that runs on for a while, as the text of an article does. " * 4


def assert_regions(dom):
    found = {e.text: e.region for e in dom if e.text[:1] in ("T", "C")}
    assert found
    assert found == {text: "content" if text[0] == "C" else "template" for text in found}


@pytest.mark.parametrize(
    "html",
    [
        "<p>Top</p><main><header><h1>C1</h1></header><p>C2<footer>C3</footer></main><p>Tail",
        "<p>Top</p><div role=main><div class=header><h1>C1</h1></div><nav>Toc</nav></div>",
        f"<main><ol class=breadCrumbs_x1><li>Trail</ol><p>{PROSE}<div class=ad-slot>Try</div>",
        f"<main><p>{PROSE}<aside>C note</aside><aside><a href=a>Tag</a></aside></main>",
        f"<main><section id=navigation><h2>C1</h2><p>{PROSE}</section><ul class=menu><li>Cod</ul>",
        f"<header>Top</header><article><header>C1</header><p>{PROSE}</article><footer>Tail",
        f"<div id=top-bar>Top</div><div class=post-header>C1</div><p>{PROSE}<div id=footer>Tail",
        f"<div class=sidebar-layout><div class=sidebar><a href=a>T1</a></div><p>{PROSE}</div>",
        f"<div class=header><h1>C1</h1></div><p>{PROSE}<main></main>",
        f"<aside><article><h1>C1</h1><p>{PROSE}</article></aside><p>{PROSE * 4}",
        f"<table><tr><td><a href=a>T1</a><br><a href=b>T2</a><td><h1>C1</h1><p>{PROSE}</table>",
        "<ul><li><a href=a>C1</a><li><a href=b>C2</a></ul>",
        f"<div class='builder-widget text'><p>{PROSE}</div>" * 5,
        f"<main><p>{PROSE}<div class=css-412a1d>C1</div><div class=css-3ad4f1>C2</div></main>",
        f"<main><p>{PROSE}<aside class=footnote><a href=a>C1</a></aside></main>",
        "<div class=menu-item><h3>Cod</h3><p>Costs $9</div>" * 5,
        f"<main><div class='post tag-social-media category-newsletter'>C1</div><p>{PROSE}</main>",
        f"<main><b class=ad-price>C1</b><pre><i class=ad>C2</i></pre><p>{PROSE}</main>",
        f"<header><h1><a href=/>T1</a></h1></header><div><header><h1>C1</h1></header>{PROSE}",
        f"<header><a href=/>T1</a><h1>C1</h1></header><main><p>{PROSE}</main>",
        f"<nav><a href=/>Back</a><h1>C1</h1><p>{PROSE}",
        f"<main><script>start()</script></main><p>{PROSE}",
        f"<h1>C1</h1><p>{PROSE}<section id=feedback><h2>Feedback</h2><p>C2</section>",
        f"<p>{PROSE}<aside class=footnote>C1</aside><blockquote><footer>C2</footer></blockquote>",
        f"<main><p>{PROSE}</p>"
        + "".join(f"<p class='share s{n}'><a href=a>T{n}</a>" for n in range(60)),
    ],
)
def test_one_page(html):
    assert_regions(freshmap.dom(html))


def test_selectors_win():
    html = "<main>Teaser</main><nav class=story>C1<p class=stamp>Today</p></nav>"
    assert_regions(freshmap.dom(html, content_selector=".story", template_selector=".stamp"))
    with pytest.raises(freshmap.UsageError, match="CSS selector"):
        freshmap.dom(html, content_selector="a[")


TABLES = """<title>C{n} - Shop</title>
<table><tr><td><b>The Shop</b><td>Telephone 555</table>
<table><tr><td>Topics<br>{menu}<td><font><b>C{n}</b></font><br>
  <table><tr><td>Colour<td>Copper<tr><td>Cost £5</table>{prose}<p>Call us for a quote.</p>
  <a href="/{next}">C{next}</a>
<td>Try our app</table>
<center>Trading since 1990. {n} visitors</center>"""
DIVS = """<title>C{n}</title><div class=a><div class=b>{menu}</div><div class=b>The best shop</div>
<div class="c page-{n}"><div><div>C{n}</div><div>{prose}</div></div><div>Cost £{n}</div>
<div>Comes with {prose} <a href="/{next}">C{next}</a></div></div>
</div><div>Terms apply</div>"""
FLAT = """<title>C{n}</title><p>{menu}</p><hr><h1>C{n}</h1>{prose}<p>Call us for a quote.</p>
<p><a href="/{next}">C{next}</a> {prose}</p><hr><p>Top: <a href="/">The start</a></p>"""


def unmarked_site(layout, size=12):
    chance = random.Random(1)
    menu = "".join(f'<a href="/{n}">Topic {n}</a> ' for n in range(3))

    def prose():
        words = ("".join(chance.choices("abcdefg", k=6)) for _ in range(20))
        return f"<span>C {' '.join(words)}</span>" * chance.randint(1, 3)

    pages = {
        f"/{n}": layout.format(n=n, next=(n + 1) % size, menu=menu, prose=prose())
        for n in range(size)
    }
    return pages | {"/": pages["/0"]}


@pytest.mark.parametrize("layout", [TABLES, DIVS, FLAT], ids=["tables", "divs", "flat"])
def test_a_site_with_no_semantic_markup(serve, index, layout):
    site = serve(unmarked_site(layout))
    index.crawl(site.url)
    for url in index.urls():
        dom = index.dom(url.url)
        assert_regions(dom)
        for link in index.links(source=url.url):
            element = dom[link.element - 1]
            assert (link.href, link.region, link.line) == (
                element.attrs["href"],
                element.region,
                element.line,
            )


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_changed_selectors_reach_stored_pages_that_are_not_modified(serve, index):
    site = serve(
        {"/": f"<main><p class=x>{links('/a')}</p></main>", "/a": f"<main><p class=x>{links('/')}"}
    )
    index.crawl(site.url)
    assert index.crawl(rules=[{"match": "/a", "template_selector": ".x"}]).not_modified == 2
    assert [link.region for link in index.links()] == ["content", "template"]
    assert index.dom(f"{site.url}a")[-1].region == "template"


def test_a_template_selector_wins_over_a_content_selector():
    html = "<div class=promo><div class=post>Teaser</div></div><div class=post>C1</div>"
    assert_regions(freshmap.dom(html, content_selector=".post", template_selector=".promo"))


@pytest.mark.parametrize(
    "data",
    [
        "<table><tr><td>{n}1<td>{n}2.5</table>",
        "<div>$19.99</div>",
        "<div>In stock: {n}</div>",
        '<ul><li><a href="/f{n}.zip">The archive of part {n}</a></ul>',
    ],
)
def test_data_beside_the_text_is_content(serve, index, data):
    layout = "<title>C{n}</title><div>{menu}</div><div><h1>C{n}</h1>{prose}</div><div id=data>"
    site = serve(unmarked_site(layout + data + "</div><div><a href=/{next}>Next</a></div>"))
    index.crawl(site.url)
    assert [e.region for e in index.dom(site.url) if e.attrs.get("id") == "data"] == ["content"]
