import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshmap.export.chunks import chunks_of
from freshmap.export.splitting import split
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import read_sections
from freshmap.settings import Settings

URL, SIZE = "https://e.test/", 2000
GUIDE = (
    "<h1>Guide</h1><h2 id=get>Get</h2><p>Fetch it.<h3>Example</h3><p>curl"
    "<h2 id=id1>Run</h2><p>Start it.<h3>Example</h3><p>run"
)


def chunks(html):
    sections = read_sections(read_document(URL, (), html.encode(), Settings()))
    return list(chunks_of(URL, sections, SIZE))


def test_heading_paths_and_anchors():
    assert [(c.headings, c.anchor, c.text) for c in chunks(GUIDE)][:2] == [
        (("Guide", "Get"), "get", "## Get\n\nFetch it."),
        (("Guide", "Get", "Example"), None, "### Example\n\ncurl"),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Fetch it.", "Fetch it. " * 900),
        ("Guide", "Manual"),
        ("<h2 id=get>", "<h2>New</h2><p>More<h3>Example</h3><p>other<h2 id=get>"),
        ("<h2 id=id1>", "<h2 id=id1>New</h2><p>More<h2 id=id2>"),
    ],
)
def test_ids_outlast_edits(old, new):
    before, after = chunks(GUIDE), chunks(GUIDE.replace(old, new))
    openings = {chunk.id: chunk.text[:6] for chunk in after}
    assert [openings[chunk.id] for chunk in before] == [chunk.text[:6] for chunk in before]


def test_namesakes_keep_their_ids():
    notes = [f"<h2>Note</h2><p>{text}" for text in ("new", "a", "b", "b")]
    assert [c.id for c in chunks("".join(notes[1:]))] == [c.id for c in chunks("".join(notes))][1:]
    assert len({chunk.id for chunk in chunks("".join(notes))}) == 4


@given(
    st.lists(st.sampled_from(["x" * 2500, "ab " * 300, "\n", "\n\n", "```\n", "| - |\n", "y"])),
    st.sampled_from([100, SIZE]),
)
def test_chunks_are_bounded_and_lose_no_text(pieces, size):
    text = "".join(pieces)
    parts = list(split(text, size))
    assert all(0 < len(part) <= size for part in parts)
    assert all("".join(parts).count(letter) >= text.count(letter) for letter in "xaby")


@pytest.mark.parametrize(
    ("head", "line", "foot"), [("```py\n", "x = 1\n\n", "```"), ("| A |\n| --- |\n", "| 1 |\n", "")]
)
def test_long_code_and_tables_are_whole_in_each_chunk(head, line, foot):
    parts = list(split(head + line * 1000 + foot, SIZE))
    assert len(parts) > 1
    assert all(part.startswith(head) and part.endswith(foot) for part in parts)
    assert sum(part.count("1") for part in parts) == 1000


CODE = "<pre>" + "x = 1\n\n" * 150 + "end</pre>"
ROWS = "".join(f"<tr><td>begin {'w ' * n}<td>end" for n in (300, 950, 985, 500))


@pytest.mark.parametrize(
    "html",
    [
        f"<ul><li>{'word ' * 250}{CODE}<li>{'word ' * 250}{CODE}</ul>",
        f"<blockquote><p>{'word ' * 250}</p>{CODE}<p>{'word ' * 250}</blockquote>",
        f"<p>{'word ' * 250}<pre>{'x = 1; ' * 280}end</pre>",
    ],
    ids=["list", "quotation", "nearly a chunk"],
)
def test_code_that_fits_is_never_cut(html):
    texts = [chunk.text for chunk in chunks(html) if "x = 1" in chunk.text]
    assert len(texts) == html.count("<pre>")
    assert all(text.count("```") == 2 and "end" in text for text in texts)


@pytest.mark.parametrize("box", ["{}", "<blockquote>{}</blockquote>", "<ul><li>Item{}</ul>"])
def test_a_row_that_fits_is_never_cut(box):
    found = chunks(box.format(f"<table><tr><th>Name<th>Meaning{ROWS}</table>"))
    rows = [line for chunk in found for line in chunk.text.split("\n") if "begin" in line]
    assert [row.endswith("| end |") for row in rows] == [True] * 4
