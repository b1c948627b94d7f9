"""How links are stored never shows: shared blocks and segments give what the pages say."""

import random
from collections import Counter

import pytest

import freshmap
from freshmap.audit.queries.links import link_at
from freshmap.crawl.pipeline import batches
from freshmap.crawl.store import links as writing
from freshmap.index.engine import connect, postgres, segments
from tests.index.test_formats import restore

PATHS = [f"/{n or ''}" for n in range(24)]


class Pages:
    """Pages of a lead of some lines, a menu with one item marked, and links of its own."""

    def __init__(self, seed):
        self.chance, self.menu = random.Random(seed), "Item"
        self.own = {path: [] for path in PATHS}
        self.lead = dict.fromkeys(PATHS, 0)
        for path in PATHS:
            self.edit(path)

    def edit(self, path):
        self.lead[path] = self.chance.randrange(4)
        if self.chance.random() < 0.6:
            self.own[path] = self.chance.choices(PATHS, k=self.chance.randrange(5))

    def links(self, path):
        menu = [(to, "Here" if to == path else f"{self.menu} {to}", "template") for to in PATHS]
        return [*menu, *((to, "See", "content") for to in self.own[path])]

    def html(self, path):
        anchors = [f'<a href="{to}">{text}</a>\n' for to, text, _ in self.links(path)]
        menu, own = "".join(anchors[: len(PATHS)]), "".join(anchors[len(PATHS) :])
        lead = "<p>Lead</p>\n" * self.lead[path]
        return f"<title>Page {path}</title>{lead}<nav>{menu}</nav><main>Page {path} {own}</main>"

    def expected(self):
        """Elements are numbered from `html`, and `main` comes between the two regions."""
        for path in sorted(self.own):
            for nth, (to, text, region) in enumerate(self.links(path)):
                before = self.lead[path] + nth
                yield path, to, text, region, before + 1, before + 6 + (region == "content")


@pytest.fixture(autouse=True)
def _in_miniature(monkeypatch):
    monkeypatch.setattr(batches, "_VISITS", 3)
    monkeypatch.setattr(writing, "_SHORTEST_STRETCH", 3)
    monkeypatch.setattr(writing, "_USUAL_STRETCH", 5)
    for name, value in dict(LEAST_EDGES=1, COMMITS=1, MOST_SEGMENTS=3, MERGED_AT_ONCE=2).items():
        monkeypatch.setattr(segments, f"_{name}", value)


def assert_stored(index, pages, origin):
    def path(url):
        return url.removeprefix(origin)

    expected = list(pages.expected())
    assert [
        (path(x.source), path(x.target), x.text, x.region, x.line, x.element) for x in index.links()
    ] == expected
    inlinks = Counter(to for source, to in {row[:2] for row in expected} if source != to)
    assert {path(x.url): x.inlinks for x in index.urls()} == inlinks
    with connect.connected(index.path, "read") as db:
        by_source = db.rows("SELECT DISTINCT source, target, in_content FROM link")
        assert set(db.rows("SELECT source, target, in_content FROM inlink")) == set(by_source)
        return db.value("SELECT count(*) FROM block_link") / len(expected)


def test_a_menu_is_stored_once_through_edits_removals_and_a_copy(serve, index, location):
    pages, site = Pages(seed=1), serve({})

    def crawl():
        site.pages = {path: pages.html(path) for path in pages.own}
        index.crawl(site.url, concurrency=2)
        return assert_stored(index, pages, site.origin)

    assert crawl() < 0.6
    for path in PATHS[::2]:
        pages.edit(path)
    del pages.own["/5"], pages.own["/8"]
    crawl()
    for pages.menu in ("Entry", "Topic"):
        assert crawl() < 0.6  # The old menu was swept.
    freshmap.copy(location, "copy.db")
    assert_stored(freshmap.open("copy.db"), pages, site.origin)


@pytest.mark.sqlite
def test_segments_stay_few_and_hold_each_edge_once(serve, index):
    pages = Pages(seed=2)
    index.crawl(serve({path: pages.html(path) for path in PATHS}).url, concurrency=2)
    with connect.connected(index.path, "read") as db:
        [(count, newest)] = db.rows("SELECT count(*), max(id) FROM segment")
        assert count <= 3 < newest
        edges = "SELECT count(*) FROM block_link WHERE edge > 0"
        assert db.value("SELECT count(*) FROM edge") == db.value(edges)


@pytest.mark.sqlite
def test_one_link_is_found_without_reading_the_pages_others(serve, index, monkeypatch):
    monkeypatch.setattr(writing, "_USUAL_STRETCH", 64)
    index.crawl(serve({"/": "".join(f"<a href=#{n}>{n}</a>" for n in range(900))}).url)
    with connect.connected(index.path, "read") as db:
        [(source, place)] = db.rows("SELECT source, max(place) FROM link")
        steps = []
        db.connection.set_progress_handler(lambda: steps.append(1), 1)
        assert link_at(db, source, place).text == "899"
        assert len(steps) < 900


def has_statistics(db):
    sql = "SELECT 1 FROM pg_stats WHERE schemaname = current_schema() AND tablename = 'page_block'"
    return db.value(sql)


@pytest.mark.postgresql
def test_a_few_pages_with_many_links_are_analysed(serve, index, monkeypatch):
    monkeypatch.setattr(postgres, "_STATISTICS_SECONDS", 0)
    index.crawl(serve({"/": "".join(f"<a href=#{n}>{n}</a>" for n in range(900))}).url)
    with connect.connected(index.path, "read") as db:
        assert has_statistics(db)


def test_a_site_is_crawled_on_after_an_upgrade(serve, index, location):
    """New URLs and labels take ids that none of the old ones has."""
    restore(3, location)
    before = len(list(index.links()))
    with connect.connected(index.path, "read") as db:
        assert not db.is_shared or has_statistics(db)
    site = serve({"/": '<a href="/a">A</a>', "/a": '<a href="/">Home</a>'})
    index.crawl(site.url)
    assert len(list(index.links())) == before + 2
