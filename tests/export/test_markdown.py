import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshmap import UsageError, urls
from freshmap.export.paths import path_of
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import read_sections
from freshmap.settings import Settings
from tests.support.servers import Reply, links, redirect


def sections(html):
    headers = (("content-type", "text/html; charset=utf-8"),)
    return read_sections(read_document("https://e.test/a/b", headers, html.encode(), Settings()))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<nav><a href=/>Home</a></nav><main><p>Hi</p></main><footer>Bye</footer>", "Hi"),
        ("<header><h1>Name</h1><p>Motto</p></header><main><p>Hi</main>", "# Name\n\nHi"),
        ("<h2 id=x>Use<a href=#x>¶</a></h2>", "## Use"),
        ("<h2><a href=#x>Use</a></h2>", "## Use"),
        ("<p><a href='../c#d' title=t>go</a>", "[go](https://e.test/c#d)"),
        ("<base href=/z/><p><img src=i.png alt=I>", "![I](https://e.test/z/i.png)"),
        ("<p><a href='javascript:x()'>go</a> <img src='data:,x' alt=dot>", "go dot"),
        ("<p>See <a href=#op><code>**</code></a>", "See [`**`](https://e.test/a/b#op)"),
        ("<p>sort_keys, __init__, <code>a\\_b</code>", "sort_keys, \\_\\_init\\_\\_, `a\\_b`"),
        ("<p>&lt;script>x\x1b<script>y</script><span hidden>z</span>", "\\<script>x"),
        ("<p>2<sup>8</sup>", "2^8^"),
        (
            "<div class=highlight-sh><div><pre># no\n\n  a\\_b</pre><button>Copy</button>",
            "```sh\n# no\n\n  a\\_b\n```",
        ),
        ("<table><tr><th>A<tr><td><p>x|y<p>z</table>", "| A |\n| --- |\n| x\\|y<br> z |"),
        ("<table><tr><th><pre>a\nb</pre></table>", "| `a`<br>`b` |\n| --- |"),
        ("<h2>1.&nbsp;Use <code>&amp;#160;</code></h2>", "## 1. Use `&#160;`"),
        (
            "<dl><dt><a href=/x>X</a><dd><dl><dt><a href=/y>Y</a></dl></dl>",
            "- [X](https://e.test/x)\n  - [Y](https://e.test/y)",
        ),
        ("<div><div class=table-header>A</div><div>1</div></div>", "| A |\n| --- |\n| 1 |"),
        ("<table><tr><td><ul><li>A</ul><td>B</table>", "- A\n\nB"),
        ("<dl><dt>Term<dd>Sense</dl>", "**Term**\n\nSense"),
        ("<ul><li><h3>One</h3><p>Text</ul>", "### One\n\nText"),
        ("<frameset><frame src=a></frameset>", ""),
    ],
)
def test_content(html, expected):
    assert "\n\n".join(section.markdown for section in sections(html)) == expected


def test_a_table_that_stays_html_holds_no_script():
    [section] = sections("<table><tr><th><ul onclick=x><li style=y>a<script>z</script></table>")
    assert "<li>a</li>" in section.markdown
    assert "onclick" not in section.markdown


@pytest.mark.parametrize(
    ("html", "anchor"),
    [
        ("<h2 id=a>T</h2>", "a"),
        ("<section id=a><div><h2>T</h2></div></section>", "a"),
        ("<h2><a name=a></a>T</h2>", "a"),
        ("<a id=a></a><h2>T</h2>", "a"),
        ("<div id=a><p>Before</p><h2>T</h2></div>", None),
    ],
)
def test_anchors(html, anchor):
    assert sections(html)[-1][:3] == (("T",), 2, anchor)


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("https://e.test/", "e.test/index.md"),
        ("https://e.test/a", "e.test/a.md"),
        ("https://e.test/a/", "e.test/a/index.md"),
        ("http://e.test:81/a/b.html", "e.test@81/a/b.html.md"),
        ("https://e.test/A", "e.test/A~559aead08264.md"),
    ],
)
def test_paths_mirror_urls(url, path):
    assert str(path_of(url)) == path


PIECES = ["a", "A", "/", "/", ".md", ".MD", "index", "?", ".", "..", "%2F", "%2e", "%5C", "\\"]
PIECES += ["con", "NUL", "%00", "%20", "é", "e\u0301", "~", ":", "x" * 150, "語" * 90]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=30))
def test_paths_are_safe_and_never_collide(tails):
    paths = [path_of(url) for url in {urls.identity(f"https://e.test/{tail}") for tail in tails}]
    files = {str(path).casefold() for path in paths}
    assert len(files) == len(paths)
    assert files.isdisjoint(str(folder).casefold() for path in paths for folder in path.parents)
    for path in paths:
        assert path.parts[0] == "e.test"
        assert len(str(path).encode()) <= 203
        for part in path.parts:
            assert part == part.strip(". ")
            assert set(part).isdisjoint('\\:?*"<>|\0')
            assert part.partition(".")[0].lower() not in ("con", "nul")


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


def test_front_matter_holds_any_title(serve, index):
    title = '"\\ --- x: [ \x85 </b> \x7f'
    index.crawl(serve({"/": f"<meta charset=utf-8><title>{title}</title><p>Text"}).url)
    index.export("out", format="markdown")
    [text] = contents("out").values()
    _, front, body = text.decode().split("---")
    fields = dict(line.split(": ", 1) for line in front.strip().splitlines())
    assert json.loads(fields["title"]) == next(index.urls()).title
    assert body == "\n\nText\n"


def test_an_increment_leaves_what_a_full_export_would(serve, index, clock):
    paths = ["/same", "/edited", "/d/gone", "/moved", "/away"]
    site = serve({"/": links(*paths)} | {path: f"<p>On {path}" for path in paths})
    index.crawl(site.url)
    cursor = index.export("out", format="markdown").cursor
    Path("out/notes.md").write_text(f'---\nurl: "{site.url}d/gone"\n---\n')
    site.pages |= {"/edited": "<p>Other words", "/d/gone": Reply(status=404)}
    site.pages |= {"/moved": redirect("/same"), "/away": redirect("/same", 302)}
    clock.sleep(60)
    index.crawl()
    done = index.export("out", format="markdown", after=cursor)
    assert done.counts == {"pages": 1, "deletions": 3}
    Path("out/notes.md").unlink()  # It is the user's, so it stayed.
    index.export("full", format="markdown")
    assert contents("out") == contents("full")
    assert not list(Path("out").glob("*/d"))


def test_other_sites_files_stay(serve, index):
    first, second = serve({"/": "<p>One"}), serve({"/": "<p>Two"})
    index.crawl(first.url, second.url)
    assert index.export("out", format="markdown", site=first.url).counts["pages"] == 1
    index.export("out", format="markdown", site=second.url)
    assert len(contents("out")) == 2


def test_symlinks_are_not_followed(serve, index, tmp_path):
    site = serve({"/": links("/d/a"), "/d/a": "<p>A"})
    index.crawl(site.url)
    (outside := tmp_path / "outside").mkdir()
    (outside / "file").write_text("mine")
    (home := Path("out", path_of(site.url))).parent.mkdir(parents=True)
    home.symlink_to(outside / "file")
    (home.parent / "d").symlink_to(outside)
    with pytest.raises(UsageError, match="symbolic link"):
        index.export("out", format="markdown")
    assert contents(outside) == {Path("file"): b"mine"}
    assert not home.is_symlink()
