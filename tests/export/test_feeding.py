"""Chunks in Python, their size, URL filters, and the guide's vector store."""

import csv
import json
import re
from pathlib import Path

import psycopg
import pytest

import freshmap
from freshmap import UsageError
from tests.export.test_increments import files_in
from tests.support.living import page, words
from tests.support.servers import Reply, links

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "exporting.md"


def article(name, text=None, lang="de"):
    second = f"</p><h2 id=more>More</h2><p>{text or words(name + 'more')}"
    return page(name, words(name) + second).replace("<html>", f"<html lang={lang}>")


@pytest.fixture
def site(serve, index):
    pages = {path: article(path) for path in ("/docs/a", "/docs/b", "/blog/c")}
    site = serve(pages | {"/": links(*pages)})
    index.crawl(site.url)
    return site


def paths(rows):
    return {"/" + row["url"].split("/", 3)[3] for row in rows}


def test_chunks_are_what_jsonl_holds(site, index):
    def both(after):
        chunks = index.chunks(after=after)
        with pytest.raises(UsageError, match="Read all the chunks first"):
            _ = chunks.cursor
        rows, exported = list(chunks), index.export("out", format="jsonl", after=after)
        assert rows == list(map(json.loads, Path("out").read_text().splitlines()))
        assert (chunks.cursor, chunks.summary.counts) == (exported.cursor, exported.counts)
        return rows, chunks.cursor

    rows, cursor = both(None)
    assert (rows[-1]["lang"], rows[-1]["section_url"]) == ("de", f"{site.origin}/docs/b#more")
    site.pages |= {"/docs/a": article("/docs/a", lang="fr"), "/docs/b": Reply(status=410)}
    index.crawl()
    next(index.chunks(after=cursor))  # A reader that gives up loses nothing.
    rows, cursor = both(cursor)
    assert [row.get("lang", "delete") for row in rows] == ["delete", "fr", "fr", "delete"]
    assert both(cursor) == ([], cursor)


def test_increments_keep_to_their_filters_and_size(site, index):
    shapes = [{"include": "/docs/*"}, {"exclude": ["/docs/*", "/"], "chunk_size": 100}, {}]
    firsts, held = [], []
    for shape in shapes:
        firsts.append(index.chunks(**shape))
        held.append(list(firsts[-1]))
    docs, blog, _ = held
    assert (paths(docs), paths(blog)) == ({"/docs/a", "/docs/b"}, {"/blog/c"})
    assert 50 < max(len(row["text"]) for row in blog) <= 100
    site.pages |= {"/docs/a": Reply(status=410), "/blog/c": article("/blog/c", "Rewritten.")}
    index.crawl()
    changed = [{"/docs/a"}, {"/blog/c"}, {"/docs/a", "/blog/c"}]
    for shape, first, expected in zip(shapes, firsts, changed, strict=True):
        assert paths(second := index.chunks(after=first.cursor, **shape)) == expected
        assert list(index.chunks(after=second.cursor, **shape)) == []
        for other in ({"chunk_size": 500}, {"exclude": "/docs/b"}):
            with pytest.raises(UsageError, match="another --include, --exclude or --chunk-size"):
                index.chunks(after=first.cursor, **shape | other)


@pytest.mark.sqlite
def test_filters_and_size_on_the_command_line(site, index, cli):
    def export(kind, out, *flags):
        return cli("export", "--as", kind, "--out", out, *flags)

    export("markdown", "md", "--include", "/docs/*", "--exclude", "*/b")
    assert [path.name for path in files_in("md")] == ["a.md"]
    export("markdown", "md", "--include", "/blog/*")  # It leaves the other's files alone.
    assert sorted(path.name for path in files_in("md")) == ["a.md", "c.md"]
    assert "1 page" in export("warc", "w", "--include", "/blog/*").err
    assert "3 nodes, 4 edges" in export("graphml", "g", "--exclude", "/blog/*").err
    export("csv", "csv", "--include", "/blog/*")
    for name, column in ("urls", "url"), ("links", "source"), ("changes", "url"):
        rows = csv.DictReader(Path(f"csv/{name}.csv").read_text().splitlines())
        assert {row[column] for row in rows} == {f"{site.origin}/blog/c"}
    for kind, flags, code, cause in [
        ("jsonl", ["--include", "/docs"], 2, "must match the whole path"),
        ("jsonl", ["--include", "docs/*"], 2, "starts with / or *"),
        ("jsonl", ["--chunk-size", "5"], 2, "--chunk-size must be a whole number from 100"),
        ("csv", ["--chunk-size", "500"], 2, "has no chunks"),
    ]:
        result = export(kind, "out", *flags)
        assert (result.code, cause in result.err) == (code, True)
    Path("freshmap.toml").write_text("chunk_size = 120")
    lines = export("jsonl", "-").out.splitlines()
    assert 60 < max(len(json.loads(line)["text"]) for line in lines) <= 120


@pytest.mark.postgresql
def test_a_role_that_may_only_read(site, index, location):
    with psycopg.connect(location) as db:
        [(schema,)] = db.execute("SELECT current_schema()")
        db.execute(f"CREATE ROLE {schema} LOGIN; GRANT USAGE ON SCHEMA {schema} TO {schema}")
        db.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {schema}")
    reader = freshmap.open(location.replace("freshmap@", f"{schema}@"))
    assert list(chunks := reader.chunks()) == list(index.chunks())
    assert "cannot be written to" in chunks.summary.notices[0]
    assert reader.read(next(reader.search("more")).section_url).markdown.startswith("## More")


@pytest.mark.sqlite
def test_a_copy_stands_in_for_a_page_that_is_not_included(site, index):
    site.pages |= {"/v2/docs/a": site.pages["/docs/a"], "/": site.pages["/"] + links("/v2/docs/a")}
    index.crawl()
    assert paths(index.chunks(include="/v2/*")) == {"/v2/docs/a"}
    assert paths(index.chunks(exclude="/docs/*")) == {"/", "/blog/c"}


@pytest.mark.sqlite
def test_the_guide_keeps_a_vector_store_equal_to_the_site(site, index):
    [code] = re.findall(r"^```python\n(.*?)^```", GUIDE.read_text("utf-8"), re.M | re.S)
    guide, embedded = {}, []
    exec(code, guide)
    store, embed = guide["store"], guide["embed"]
    guide["embed"] = lambda text: embedded.append(text) or embed(text)

    def check():
        joined = "SELECT id, section_url, text, embedding FROM vector LEFT JOIN chunk"
        held = set(store.execute(f"{joined} ON chunk.number = vector.rowid"))
        chunks = index.chunks()
        assert held == {(x["id"], x["section_url"], x["text"], embed(x["text"])) for x in chunks}
        assert store.execute("SELECT count(*) FROM chunk").get == len(held) > 0

    check()
    site.pages["/docs/a"] = article("/docs/a", "Oolong is rolled by hand.")
    site.pages["/docs/b"] = Reply(status=404)
    index.crawl()
    guide["sync"](index, store)
    check()
    assert embedded == ["## More\n\nOolong is rolled by hand."]
    assert guide["nearest"](store, "how is oolong rolled")[0][0] == f"{site.origin}/docs/a#more"
    assert not store.execute("SELECT 1 FROM chunk WHERE url LIKE '%/docs/b'").get
    store.close()
