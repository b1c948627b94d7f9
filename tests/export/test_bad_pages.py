"""One page that cannot be read stops no job, is named, and is not lost."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest

from freshmap.parse import tree
from tests.support.servers import links


@pytest.fixture
def site(serve, index):
    site = serve({"/": links("/bad", "/good"), "/bad": "<p>Fragile tea", "/good": "<p>Sound tea"})
    index.crawl(site.url)
    return site


@pytest.fixture
def failing(monkeypatch):
    parse = tree._parse

    def fail_on_one(body, encoding):
        if b"Fragile" in body:
            raise RuntimeError("a fault in the parser")
        return parse(body, encoding)

    @contextmanager
    def failing():
        with monkeypatch.context() as patch:
            patch.setattr(tree, "_parse", fail_on_one)
            yield

    return failing


def lines():
    return list(map(json.loads, Path("out").read_text().splitlines()))


@pytest.mark.parametrize(
    "html",
    [
        '<nav><template><nav><a href="#a">x</a></nav></template></nav>',
        '<template class=sidebar><nav><a href="#a">x</a></nav></template>',
        "<footer><template><template><aside><a href=/>x</a></aside></template></template></footer>",
    ],
)
@pytest.mark.same_sql
def test_landmarks_in_a_template_element(serve, index, html):
    index.crawl(serve({"/": f"{html}<p>The words"}).url)
    assert index.export("out", format="jsonl").notices == ()
    assert [line["text"] for line in lines()] == ["The words"]


@pytest.mark.parametrize("kind", ["jsonl", "markdown"])
def test_an_increment_keeps_the_page_and_the_next_sends_it(site, index, failing, kind):
    def held():
        files = [Path("out")] if kind == "jsonl" else Path("out").rglob("bad.md")
        return "".join(path.read_text() for path in files)

    cursor = index.export("out", format=kind).cursor
    site.pages |= {"/bad": "<p>Fragile coffee, and much else", "/good": "<p>Other words by now"}
    index.crawl()
    with failing():
        done = index.export("out", format=kind, after=cursor)
    assert f"{site.origin}/bad could not be read" in done.notices[0]
    assert done.counts["pages"] == 1
    assert "/bad" not in held() if kind == "jsonl" else "Fragile tea" in held()

    assert index.export("out", format=kind, after=done.cursor).counts["pages"] == 1
    assert "Fragile coffee" in held()


@pytest.mark.parametrize("command", [("search", "tea"), ("extract", "text=p"), ("audit",)])
def test_a_command_goes_on_and_names_the_page(site, cli, failing, command):
    with failing():
        for _ in range(2):  # A search's cache must not hide it the second time.
            result = cli(*command)
            assert f"{site.origin}/bad could not be read" in result.out + result.err
            assert f"{site.origin}/good" in result.out


def test_a_search_finds_the_page_once_it_can_be_read(site, index, failing):
    with failing(), pytest.warns(RuntimeWarning, match="/bad could not be read"):
        assert list(index.search("fragile")) == []
    assert [hit.url for hit in index.search("fragile")] == [f"{site.origin}/bad"]
