import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import freshmap
from freshmap.search import indexing, words
from freshmap.search.store import shards
from freshmap.search.store.cache import cache_path
from tests.support.servers import links


@pytest.fixture
def site(serve, index, monkeypatch):
    monkeypatch.setattr(indexing, "_PAGES_PER_COMMIT", 4)
    pages = {f"/{n}": f"<p>otter number{n}</p>" for n in range(20)}
    site = serve({"/": links(*pages), **pages})
    index.crawl(site.url)
    return site


def steps(index):
    """Search, and return how many steps of indexing that took."""
    totals = [0]
    list(index.search("otter", progress=lambda _, total: totals.append(total)))
    return totals[-1]


def test_only_what_changed_is_indexed_again(site, index):
    assert not cache_path(index.path).exists()
    assert (steps(index), steps(index)) == (42, 0)
    site.pages["/3"] = "<p>badger</p>"
    del site.pages["/4"]
    index.crawl()
    assert steps(index) == 2
    assert [hit.url for hit in index.search("badger OR number3 OR number4")] == [f"{site.url}3"]


def test_an_updated_cache_scores_as_a_new_one(site, index):
    steps(index)
    site.pages |= {"/1": '<a href="/2">otter cubs</a><a href="/index.html">x</a>', "/5": "gone"}
    site.pages["/index.html"] = site.pages["/"]
    del site.pages["/6"]
    index.crawl()
    updated = list(index.search("otter OR to"))
    assert f"{site.url}index.html" not in [hit.url for hit in updated]
    cache_path(index.path).unlink()
    assert list(index.search("otter OR to")) == updated


@pytest.mark.sqlite
def test_edits_leave_no_waste_behind(site, index, monkeypatch):
    monkeypatch.setattr(shards, "FULL", 20)
    monkeypatch.setattr(shards, "_SMALL", 10)
    monkeypatch.setattr(shards, "_MOST_SMALL_SHARDS", 1)
    steps(index)
    for edited in (range(0, 20, 2), [1], [5]):
        site.pages |= {f"/{n}": f"<p>badger number{n}</p>" for n in edited}
        index.crawl()
        updated = list(index.search("otter badger"))
    with closing(sqlite3.connect(cache_path(index.path))) as cache:
        [(used, size)] = cache.execute("SELECT (SELECT sum(size) FROM page), sum(size) FROM shard")
    assert size < 1.25 * used
    cache_path(index.path).unlink()
    assert list(index.search("otter badger")) == updated


def test_new_selectors_are_followed(site, index):
    steps(index)
    index.crawl(template_selector="p")
    assert list(index.search("otter")) == []


def test_an_interrupted_build_resumes(site, index):
    def interrupt(done, _):
        if done >= 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        index.search("otter", progress=interrupt)
    assert steps(index) == 42 - 8
    assert len(list(index.search("otter"))) == 20


def test_searches_at_once_agree(site, index):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: list(index.search("otter")), range(4)))
    assert len(results[0]) == 20
    assert results == results[:1] * 4


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as other:
        other.execute("CREATE TABLE page (x)")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.write_bytes(b"not a database" * 99),
        lambda path: path.write_bytes(path.read_bytes()[:9000]),
        lambda path: path.write_bytes(path.read_bytes()[:20480].ljust(path.stat().st_size, b"x")),
        lambda path: path.write_bytes(path.read_bytes().replace(b"\x28\xb5\x2f\xfd", b"zzzz")),
        foreign,
    ],
)
@pytest.mark.same_sql
def test_a_spoilt_cache_is_built_again(site, index, spoil):
    before = list(index.search("otter"))
    spoil(cache_path(index.path))
    assert list(index.search("otter")) == before
    assert steps(index) == 0


def test_another_version_is_built_again(site, index, monkeypatch):
    steps(index)
    monkeypatch.setattr(words, "VERSION", "another")
    assert (steps(index), steps(index)) == (42, 0)


@pytest.mark.sqlite
def test_another_index_at_the_same_path(site, index, serve):
    steps(index)
    index.path.unlink()
    other = serve({"/": "one otter"})
    index.crawl(other.url)
    assert [hit.url for hit in index.search("otter")] == [other.url]


@pytest.mark.sqlite
def test_an_index_with_the_name_of_the_cache_is_kept(site, index):
    namesake = freshmap.open(cache_path(index.path))
    namesake.crawl(site.url)
    assert len(list(index.search("otter"))) == 20
    assert namesake.status().ok == 21


def test_a_read_only_folder(site, index, monkeypatch):
    with monkeypatch.context() as read_only:
        read_only.setattr(os, "access", lambda *_: False)  # Modes do not bind the superuser.
        assert len(list(index.search("otter"))) == 20
    assert not cache_path(index.path).exists()
    steps(index)
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert steps(index) == 0
