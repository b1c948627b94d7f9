"""The short cuts that keep a large index quick give the answers of the long way."""

import random

import pytest

from freshmap.crawl.store import graph as survey
from freshmap.crawl.store.catalog import Catalog, Rules
from freshmap.index import sites
from freshmap.index.engine import connect
from freshmap.inspection import queries as surroundings
from freshmap.models import Admission, Role
from freshmap.rank import queries
from freshmap.rank import sites as job
from tests.support.servers import links, redirect


@pytest.fixture
def db(index):
    with connect.connected(index.path, "create") as opened:
        yield opened


def test_a_sample_of_inlinks_hides_none_of_the_best(serve, index, monkeypatch):
    chance, paths = random.Random(3), [f"/{n}" for n in range(40)]
    pages = {path: links("/hub", "/old", *chance.sample(paths, 3)) for path in paths}
    site = serve({"/": links(*paths), "/hub": "hub", "/old": redirect("/hub"), **pages})
    index.crawl(site.url)
    monkeypatch.setattr(surroundings, "_SAMPLED_INLINKS", 15)
    voters = [x.url for x in index.rank() if x.url.removeprefix(site.origin) in paths]
    assert [x.source for x in index.show(f"{site.url}hub").top_inlinks] == voters[:10]


@pytest.mark.parametrize("few_starts", [0, 1000])
def test_the_first_click_is_found_from_either_end(serve, index, monkeypatch, few_starts):
    monkeypatch.setattr(surroundings, "_FEW_STARTS", few_starts)
    site = serve({"/": links("/old"), "/old": redirect("/a"), "/a": links("/b"), "/b": links("/a")})
    index.crawl(site.url)
    assert index.show(f"{site.url}b").path == (site.url, f"{site.url}a", f"{site.url}b")


@pytest.mark.parametrize(
    ("plans", "due", "next_due"),
    [
        ([(90, -50), (150, 20)], 1, -10),
        ([(90, 70), (150, 20), (300, 0)], 0, 50),  # The first is held back past the second.
        ([(90, 30), (150, 20)], 0, 30),
    ],
)
def test_status_reads_due_times_by_the_sites_clock(db, index, clock, plans, due, next_due):
    with db.transaction():
        site = sites.add(db, sites.SiteRecord(["http://a.test/"], "http://a.test/"))
        db.execute("UPDATE site SET lead = 100")
        db.execute_many(
            "INSERT INTO plan (url, site, visited_at, due_at, earliest, hub, history)"
            " VALUES (?, ?, 0, ?, ?, 0, '[]')",
            [(n, site, clock() + at, clock() + held) for n, (at, held) in enumerate(plans)],
        )
    status = index.status()
    assert (status.due, status.next_due_at.timestamp() - clock()) == (due, next_due)


def test_under_the_same_rules_only_what_moved_is_judged_again(db, clock):
    judged = []
    catalog = Catalog(db, lambda url, *_: judged.append(url) or Admission(None, "no"), clock)

    def judged_under(digest, older_urls=2):
        judged.clear()
        catalog.readmit(Rules(digest, older_urls))
        return judged

    with db.transaction():
        catalog.id_of("a", Role.PAGE, 1)
        assert judged_under(7) == ["a"]
        catalog.id_of("b", Role.ASSET, 2, 1)
        assert judged_under(7) == []
        for column in ("role", "depth", "hops"):
            db.execute(f"UPDATE url SET {column} = {column} + 1 WHERE url = 'b'")
            assert judged_under(7) == ["b"]
        assert judged_under(7) == []
        for rules in (8, 7):
            assert judged_under(rules) == ["a", "b"]
        assert judged_under(9, older_urls=1) == ["a"]


def add_sites(db, numbers):
    """Each has a start URL that links to a redirect to a page."""
    for n in numbers:
        start, first = f"http://{n}.test/", 3 * n
        site = sites.add(db, sites.SiteRecord([start], start))
        db.execute_many(
            "INSERT INTO url (id, url, site, state, redirect_to, refused, role, depth, hops,"
            " first_seen) VALUES (?, ?, ?, ?, ?, FALSE, 3, 9, 0, 0)",
            [
                (first, start, site, "ok", None),
                (first + 1, f"{start}old", site, "redirect", first + 2),
                (first + 2, f"{start}new", site, "ok", None),
            ],
        )
        db.execute("INSERT INTO block_link VALUES (?, 1, ?, 1, 1, TRUE, 4)", (first, first + 1))
        db.execute("INSERT INTO page_block VALUES (?1, ?1, 0, 0)", [first])
        db.index_blocks([first])
        db.execute_many(
            "INSERT INTO page (url, status, digest) VALUES (?, 200, 1)", [[first], [first + 2]]
        )


def test_a_sites_votes_are_read_from_either_end(db):
    with db.transaction():
        add_sites(db, [1, 2])
    assert list(queries.aliases(db, 1)) == [(4, 5)]
    assert list(queries.votes(db, 1, content=False)) == [(4, "3")]
    assert list(queries.outlinks(db, 1, content=False)) == ["4", ""]


@pytest.mark.sqlite
def test_the_work_on_one_site_does_not_grow_with_the_others(db):
    def steps():
        counted = []
        db.connection.set_progress_handler(lambda: counted.append(1), 1)
        survey.update_depths(db, 1, record)
        survey.mark_duplicates(db, 1)
        queries.store_ranks(db, 1, job._ranks(db, 1))
        db.connection.set_progress_handler(None, 1)
        return len(counted)

    with db.transaction():
        add_sites(db, [1])
        record = sites.load(db)[1]
        alone = steps()
        add_sites(db, range(2, 500))
        assert steps() < 1.5 * alone


@pytest.mark.postgresql
def test_a_survey_of_many_sites_takes_no_lock_for_each(db):
    def locks_after(chosen):
        for site in chosen:
            survey.update_depths(db, site, records[site])
        return db.value("SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid()")

    with db.transaction():
        add_sites(db, range(1, 20))
        records = sites.load(db)
        assert locks_after([1]) == locks_after(range(2, 20))
        assert db.value("SELECT max(depth) FROM url") == 1
