import json
import subprocess
import sys
from pathlib import Path

import pytest

import freshmap
from freshmap.index.engine import connect, copying
from tests.support.servers import Reply, links, redirect


@pytest.fixture(params=["file", "server"])
def destination(request, tmp_path):
    if request.param == "file":
        return tmp_path / "copy.db"
    if request.config.getoption("engine") == "sqlite":
        pytest.skip("it needs --engine both")
    return request.getfixturevalue("cluster").new_schema()


@pytest.fixture
def site(serve, index, clock):
    """Crawled twice, with an edit between."""
    site = serve(
        {
            "/": links("/a", "/old", "/lost", "/file", "http://[bad", "mailto:a@b.test"),
            "/a": "<title>Café \\N\t☃</title><main>first words</main>",
            "/old": redirect("/a"),
            "/file": Reply("text", type="text/plain"),
        }
    )
    site.pages["/sitemap.xml"] = Reply(
        '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
        f"<url><loc>{site.url}a</loc><lastmod>2026-01-01</lastmod></url></urlset>",
        type="application/xml",
    )
    index.crawl(site.url)
    site.pages["/a"] = site.pages["/a"].replace("first", "other")
    clock.sleep(3600)
    index.crawl()
    return site


def opened(location, access="read"):
    return connect.connected(connect.locate(str(location)), access)


def contents(location):
    with opened(location) as db:
        return {
            table.name: db.rows(
                f"SELECT {table.columns} FROM {table.name} ORDER BY {table.columns}"
            )
            for table in copying.tables()
        }


def test_every_row_is_carried_there_and_back(site, index, location, destination, clock):
    before = contents(location)
    assert all(before[name] for name in ("response", "revision", "listing", "rank", "plan"))
    status = index.status()
    expected = freshmap.Copied(1, status.urls, status.links, len(before["change"]), 0)
    assert freshmap.copy(location, destination) == expected
    assert freshmap.copy(destination, "back.db") == expected
    assert contents(location) == contents(destination) == contents("back.db") == before
    copy = freshmap.open(destination, clock=clock)
    assert (list(copy.urls()), list(copy.links())) == (list(index.urls()), list(index.links()))
    assert copy.diff(f"{site.url}a") == index.diff(f"{site.url}a")


def test_a_crawl_carries_on_and_gives_no_change_id_twice(site, serve, location, destination, clock):
    with opened(location, "write") as db:
        expired = db.value("DELETE FROM change WHERE kind = 'content' RETURNING id")
    freshmap.copy(location, destination)
    copy, other = freshmap.open(destination, clock=clock), serve({"/": "new"})
    summary = copy.crawl(site.url, other.url)
    assert sum(summary.changes.values()) == 1
    assert [(x.id, x.url) for x in copy.changes(after=expired - 1)] == [(expired + 1, other.url)]


def test_the_copy_is_of_one_moment(site, index, location, destination, monkeypatch):
    before, fitted = contents(location), copying._fitted

    def crawl_meanwhile(table, rows, longest):
        if table.name == "page":
            site.pages |= {"/": links("/b"), "/b": "b"}
            index.crawl()
        return fitted(table, rows, longest)

    monkeypatch.setattr(copying, "_fitted", crawl_meanwhile)
    freshmap.copy(location, destination)
    assert contents(destination) == before != contents(location)


def test_an_index_is_never_overwritten(site, location, destination, cli):
    assert json.loads(cli("copy", location, destination, "--format", "json").out)["sites"] == 1
    before = contents(location)
    for taken in (destination, location):
        code, _, message = cli("copy", location, taken)
        assert (code, contents(taken)) == (2, before)
        assert "already holds an index" in message


def test_an_interrupted_copy_leaves_nothing(site, location, destination, cli, monkeypatch):
    def interrupt(table, rows, longest):
        for row in rows:
            yield row
            if table.name == "block_link":
                raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(copying, "_fitted", interrupt)
        assert cli("copy", location, destination).code == 130
    assert not connect.exists(connect.locate(str(destination)))
    assert "Copied 1 site to" in cli("copy", location, destination).err


def test_a_killed_copy_leaves_no_index(site, location, destination, cli):
    dying = (
        "import os, sys, freshmap; from freshmap.index.engine import copying;"
        "copying._fitted = lambda table, rows, _: os._exit(9) if table.name == 'run' else rows;"
        "freshmap.copy(*sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", dying, location, destination]).returncode == 9
    assert "no index" in cli("status", "--index", destination).err
    assert cli("copy", location, destination).code == 0


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("nowhere.db", "new.db", "There is no index at nowhere.db"),
        ("notes.txt", "new.db", "not a freshmap index"),
        (None, "notes.txt", "not a freshmap index"),
        (None, "nowhere/new.db", "does not exist"),
        (None, ".", "is not a file"),
        (None, "mysql://me:secret@localhost/db", "cannot be an index"),
    ],
)
def test_bad_ends(site, location, cli, source, target, message):
    Path("notes.txt").write_text("mine\n" * 200)
    code, _, said = cli("copy", source or location, target)
    assert (code, message in said, "secret" in said) == (2, True, False)
    assert (Path("notes.txt").read_text(), Path("new.db").exists()) == ("mine\n" * 200, False)


@pytest.mark.postgresql
def test_what_postgresql_cannot_hold(serve, index, location, cli):
    long = "/" + "".join(f"{n * 7919 % 10007:x}" for n in range(1500))
    site = serve({"/": links(f"{long}a", f"{long}b")})
    freshmap.open("file.db").crawl(site.url)
    with opened("file.db", "write") as db:
        db.execute("UPDATE page SET title = ?", ["a\0b"])
    assert "Shortened 2 URLs" in cli("copy", "file.db", location).err
    copied = [url.url for url in index.urls()]
    assert (len(copied), index.show(site.url).title) == (3, "a\ufffdb")
    index.reparse()  # It finds the same rows for them.
    assert [url.url for url in index.urls()] == copied
