import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from freshmap import UsageError
from freshmap.export.contents import contents_of
from freshmap.export.formats.llms import _address, _quoted, _text
from freshmap.export.queries import Listed
from tests.support.servers import links


def page(title, body, head=""):
    return f"<title>{title} | Kettle</title>{head}<main><h1>{title}</h1>{body}</main>"


def test_pages_by_section_and_rank(serve, index, cli):
    pages = {
        "/about": page(
            "About", "<p>We have <a href=/>written</a> on <code>tea</code> since 1999. So."
        ),
        "/blog/a": page("A", links("/docs/z")),
        "/blog/b": page("B", links("/docs/z")),
        "/docs/": page("Manual", links("/docs/z")),
        "/docs/z": page("Z", links("/docs/"), '<meta name=description content="The last">'),
        "/hidden": page("Hidden", "<p>No", "<meta name=robots content=noindex>"),
    }
    home = page("Home", links(*pages), '<meta name=description content="Notes on tea">')
    site = serve(pages | {"/": home})
    index.crawl(site.url)
    assert cli("export", "--as", "llms", "--out", "out").code == 0
    short = Path("out/llms.txt").read_text().replace(site.origin, "")
    assert short == (
        "# Kettle\n\n> Notes on tea\n\n"
        "## Pages\n\n- [Home](/): Notes on tea\n"
        "- [About](/about): We have written on tea since 1999.\n\n"
        "## Manual\n\n- [Z](/docs/z): The last\n- [Manual](/docs/)\n\n"
        "## blog\n\n- [A](/blog/a)\n- [B](/blog/b)\n"
    )
    full = Path("out/llms-full.txt").read_text().replace(site.origin, "")
    assert re.findall("Source: <(.*)>", full) == re.findall(r"\]\((.*?)\)", short)
    assert "\n# About\n\nSource: </about>\n\nWe have [written](/) on `tea`" in full

    assert index.export("out", format="llms", include="/blog/*").counts == {"pages": 2}
    with pytest.raises(UsageError, match="no page to list"):
        index.export("out", format="llms", include="/hidden")
    index.crawl(serve({"/": page("Other", "<p>Coffee")}).url)
    with pytest.raises(UsageError, match="--site"):
        index.export("out", format="llms")
    assert "/blog/a" in Path("out/llms.txt").read_text()


def test_a_folder_that_holds_nearly_all_is_no_section():
    paths = ["wiki/Main", "index.php?title=A", "wiki/Help/a", "wiki/Help/b"]
    paths += [f"wiki/{n}" for n in range(10)]
    pages = [Listed(f"https://e.test/{path}", 1, path, "", 0, 1) for path in paths]
    sections = contents_of(pages, "https://e.test/wiki/Main").sections
    assert {name: len(listed) for name, listed in sections.items()} == {"Pages": 12, "Help": 2}
    assert sections["Pages"][0].title == "wiki/Main"


@pytest.mark.parametrize(
    "text",
    [
        "x](https://evil.test) [y",
        "<script>alert(1)</script> &amp; <https://a.test>",
        "`a` *b* __init__ sort_keys ~~c~~ \\",
        "# One\n\n## Two #",
        "1. First",
        "- ![i](j)",
    ],
)
def test_crawled_text_stays_text(text):
    parser, line = MarkdownIt().enable("strikethrough"), " ".join(text.split())
    link = f"- [{_text(text)}]({_address('https://e.test/a)b')})"
    assert re.fullmatch(r"- \[[^\]]+\]\([^)]+\)", link)
    for markdown, shape in [
        (link, ["link_open", "text", "link_close"]),
        (_quoted(text), ["text"]),
        (f"# {_text(text)}", ["text"]),
    ]:
        [inline] = [x.children for x in parser.parse(markdown) if x.type == "inline"]
        assert [(x.type, x.content) for x in inline] == [(x, line * (x == "text")) for x in shape]
