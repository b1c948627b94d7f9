import pytest
from hypothesis import given
from hypothesis import strategies as st

from freshmap.export.chunks import LONGEST_CHUNK, chunks_of, split
from freshmap.parse.content.document import read_document
from freshmap.parse.content.sections import read_sections
from freshmap.settings import Settings

URL = "https://e.test/"
GUIDE = (
    "<h1>Guide</h1><h2 id=get>Get</h2><p>Fetch it.<h3>Example</h3><p>curl"
    "<h2 id=id1>Run</h2><p>Start it.<h3>Example</h3><p>run"
)


def chunks(html):
    return list(chunks_of(URL, read_sections(read_document(URL, (), html.encode(), Settings()))))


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


@given(st.lists(st.sampled_from(["x" * 2500, "ab " * 300, "\n", "\n\n", "```\n", "| - |\n", "y"])))
def test_chunks_are_bounded_and_lose_no_text(pieces):
    text = "".join(pieces)
    parts = list(split(text))
    assert all(0 < len(part) <= LONGEST_CHUNK for part in parts)
    assert all("".join(parts).count(letter) >= text.count(letter) for letter in "xaby")


@pytest.mark.parametrize(
    ("head", "line", "foot"), [("```py\n", "x = 1\n\n", "```"), ("| A |\n| --- |\n", "| 1 |\n", "")]
)
def test_long_code_and_tables_are_whole_in_each_chunk(head, line, foot):
    parts = list(split(head + line * 1000 + foot))
    assert len(parts) > 1
    assert all(part.startswith(head) and part.endswith(foot) for part in parts)
    assert sum(part.count("1") for part in parts) == 1000
