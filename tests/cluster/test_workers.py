"""Workers that come and go around a crawl or a watch."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event, current_thread, main_thread

import pytest

import freshmap
from freshmap.crawl.changes import differences
from freshmap.crawl.crawler import Crawler
from freshmap.index.engine import connect
from freshmap.index.engine.database import WriteConflictError
from freshmap.index.engine.postgres import PostgresDatabase
from tests.cluster.processes import assert_as_if_alone, ended, hasty, tree, until
from tests.support.servers import Reply, links, urlset


@contextmanager
def standing(index, processes, **options):
    """A worker that stays, in a thread. It yields its notices."""
    stop, notices, before = Event(), [], processes.members()
    with ThreadPoolExecutor() as pool:
        done = pool.submit(index.work, idle=None, stop=stop, on_notice=notices.append, **options)
        try:
            until(lambda: processes.members() > before or done.done())
            yield notices
        finally:
            stop.set()
        done.result()


def agents(*sites):
    return {seen.headers["User-Agent"] for site in sites for seen in site.log}


def guarded(token, pages):
    def answer(request):
        if request.headers["Authorization"] != f"Bearer {token}":
            return Reply(status=401)
        return pages.get(request.path, Reply(status=404))

    return answer


def test_workers_start_early_join_late_and_leave(processes, shared, serve):
    # Of four hosts, two workers would each hold a fair share of three, and give none up.
    sites = [serve(tree(50)) for _ in range(6)]
    early = processes.start("worker", "--user-agent", "early", "--idle", 30)
    crawl = processes.start("crawl", *(x.url for x in sites), "--delay", 0.1, "--format", "json")
    until(lambda: "early" in agents(*sites))
    late = processes.start("worker", "--user-agent", "late", "--idle", 0)
    until(lambda: "late" in agents(*sites))
    early.terminate()
    assert "Fetched" in ended(early)
    summary = json.loads(ended(crawl))
    ended(late)
    assert summary["complete"]
    assert summary["fetched"] == 6 * 53
    assert not any(hasty(site, 0.1) for site in sites)
    assert_as_if_alone(shared, sites)


def test_a_watch_and_a_feed_reader_miss_nothing_that_workers_find(processes, shared, serve):
    sites = [serve(tree(12)) for _ in range(3)]
    flags = "--min-ttl", "1s", "--max-ttl", "1s", "--delay", 0.02, "--format", "jsonl"
    workers = [processes.start("worker", "--user-agent", x, "--stay") for x in ("a", "b")]
    watch = processes.start("watch", *(site.url for site in sites), *flags)
    until(processes.members)
    read = []

    def has_read(kind, count):
        read.extend(shared.changes(after=read[-1].id if read else 0))
        return sum(change.kind == kind for change in read) >= count

    until(lambda: has_read("new", 3 * 13) and agents(*sites) >= {"a", "b"})
    for site in sites:
        site.pages["/5"] += "<main><p>The lighthouse keeper has retired to the hills.</p></main>"
    until(lambda: has_read("content", 3))
    for process in (watch, *workers):
        process.terminate()
        ended(process)
    printed = [json.loads(x) for x in watch.out.read_text().splitlines()]
    assert read == list(shared.changes())
    assert [change["id"] for change in printed] == [change.id for change in read]
    assert len({(change.url, change.kind) for change in read}) == len(read) == 3 * 14


def test_stages_run_alone_in_rounds(cli, location, serve):
    site = serve(tree(30) | {"/unlinked": "<title>Only in the sitemap</title>"})
    site.pages["/sitemap.xml"] = urlset(site.origin, "/unlinked")
    index = freshmap.open(location)
    assert cli("crawl", site.url, "--max-pages", 0).code == 0

    def run(stage):
        asked = len(site.log)
        done = json.loads(cli("worker", "--stage", stage, "--idle", 0, "--format", "json").out)
        assert stage == "fetch" or len(site.log) == asked
        assert stage == "parse" or not done["parsed"]
        return done["fetched"] + done["parsed"]

    assert run("fetch") + run("batch")
    assert not list(index.links())
    while run("parse") + run("fetch") + run("batch"):
        pass
    assert len(site.requested) == len(set(site.requested))
    assert_as_if_alone(index, [site])
    ranks = [{x.url: x.rank for x in y.urls()} for y in (index, freshmap.open("alone.db"))]
    assert ranks[0] == pytest.approx(ranks[1], abs=1e-4)


def test_a_host_that_is_down_is_explained_and_tried_by_the_next_crawl(processes, shared, serve):
    up, down = serve(tree(4)), serve(tree(4) | {"/robots.txt": Reply(status=500)})
    shared.crawl(up.url, down.url, max_pages=0)
    with standing(shared, processes, retries=0) as notices:
        until(lambda: notices)
        assert "robots.txt failed" in notices[0]
        summary = shared.crawl(up.url, down.url, retries=0)
        assert summary.stopped_because == "host-unavailable"
        assert "robots.txt failed" in summary.notices[0]
        down.pages = tree(4)
        assert shared.crawl(up.url, down.url).complete


def test_a_worker_does_not_wait_for_a_host_that_cannot_be_reached(shared):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        shared.crawl(f"http://127.0.0.1:{unheard.getsockname()[1]}/", max_pages=0)
        notices = []
        assert shared.work(idle=0, retries=0, on_notice=notices.append).fetched == 0
    assert "cannot be reached" in notices[0]
    assert shared.status().queued == 1


def test_a_standing_worker_reads_robots_txt_again_for_each_crawl(processes, shared, serve):
    site = serve(tree(4))
    shared.crawl(site.url, max_pages=0)
    with standing(shared, processes):
        until(processes.has_finished)
        site.pages["/robots.txt"] = Reply("User-agent: *\nDisallow: /2", type="text/plain")
        shared.crawl(site.url)
    assert site.states(shared)["/2"] == "blocked"
    assert site.requested.count("/2") == 1


def test_outside_links_on_a_host_that_a_worker_holds(processes, shared, serve):
    site = serve({"/docs/": links("/elsewhere"), "/elsewhere": "Outside the scope"})
    shared.crawl(f"{site.url}docs/", max_pages=0)
    with standing(shared, processes):
        until(lambda: shared.status().ok)
        summary = shared.crawl(external=True)
    assert "/elsewhere" in site.requested
    assert summary.seconds < 20, "the crawl waited for an idle lease to run out"


def test_only_a_worker_with_a_sites_credentials_fetches_it(shared, serve):
    site, other = serve({}, fallback=guarded("secret", tree(8))), serve(tree(4))
    shared.crawl(site.url, bearer="secret", max_pages=0)
    shared.crawl(other.url, max_pages=0)
    notices = []
    shared.work(idle=0, on_notice=notices.append)
    assert notices == [f"{site.url} is left to others: this worker lacks its credentials."]
    assert not site.log
    assert shared.work(stages="fetch", idle=0, bearer="secret").fetched == 1
    assert shared.work(stages="parse", idle=0).parsed == 1
    shared.work(idle=0, bearer="secret")
    assert site.states(shared)["/7"] == "ok"
    assert not any(seen.headers["Authorization"] for seen in other.log)


def test_a_workers_credentials_stay_with_their_site_when_another_comes(processes, shared, serve):
    first, second = (serve({}, fallback=guarded(token, tree(30))) for token in ("one", "two"))
    shared.crawl(first.url, bearer="one", max_pages=0, delay=0.03)
    with standing(shared, processes, bearer="one") as notices:
        until(lambda: first.visits)
        shared.crawl(second.url, bearer="two", max_pages=0)
        until(lambda: notices and first.states(shared).get("/29") == "ok")
    assert {seen.headers["Authorization"] for seen in first.log} == {"Bearer one"}
    assert not second.log


def test_visits_are_stored_side_by_side_and_the_later_of_two_that_meet_gives_way(address):
    add = "INSERT INTO host (origin) VALUES (?)"
    server = connect.locate(address)
    with connect.connected(server, "create") as one, connect.connected(server, "write") as other:
        with one.transaction_beside_others():
            one.execute(add, ["a"])
            with other.transaction_beside_others():
                other.execute(add, ["b"])
            with pytest.raises(WriteConflictError), other.transaction_beside_others():
                other.execute_many(add, [["c"], ["a"]])
        assert other.rows("SELECT origin FROM host ORDER BY 1") == [("a",), ("b",)]


def test_a_batch_that_gave_way_is_stored_whole_in_its_turn(processes, shared, serve, monkeypatch):
    beside, conflicts = PostgresDatabase.transaction_beside_others, []

    @contextmanager
    def giving_way(db):
        with beside(db):
            yield
            conflicts.append(db)
            raise WriteConflictError

    monkeypatch.setattr(PostgresDatabase, "transaction_beside_others", giving_way)
    sites = [serve(tree(40)) for _ in range(2)]
    shared.crawl(sites[0].url, max_pages=1)
    with standing(shared, processes):
        assert shared.crawl([site.url for site in sites]).complete
    assert conflicts
    assert_as_if_alone(shared, sites)


def test_versions_are_compared_while_others_write(shared, address, serve, monkeypatch):
    """The other writes as a later visit would, and it is that one that is published."""
    site = serve({"/": "<main>The price is 10 euros.</main>"})
    shared.crawl(site.url)
    compare, cursor = differences.compare_versions, list(shared.changes())[-1].id

    def overtaken(*arguments):
        monkeypatch.setattr(differences, "compare_versions", compare)
        with connect.connected(connect.locate(address), "write") as db, db.transaction():
            db.execute("UPDATE observation SET at = at + 1")
        return compare(*arguments)

    monkeypatch.setattr(differences, "compare_versions", overtaken)
    site.pages["/"] = "<main>The price is 12 euros.</main>"
    shared.crawl(site.url)
    [change] = shared.changes(after=cursor)
    assert change.kind == "content"
    assert change.at > shared.show(site.url).fetched_at


def test_an_idle_worker_ranks_sites_for_a_crawl(processes, shared, serve, monkeypatch):
    first, last = (serve({"/": links("/a"), "/a": links("/")}) for _ in range(2))
    tidy = Crawler.tidy

    def late(crawler):
        if current_thread() is main_thread():  # The crawl's, and not the worker's.
            until(lambda: shared.show(last.url).rank)
        tidy(crawler)

    shared.crawl(serve({"/": "A worker needs an index to join."}).url)
    monkeypatch.setattr(Crawler, "tidy", late)
    with standing(shared, processes):
        shared.crawl(first.url, last.url)
    assert [shared.show(x.url).rank for x in (first, last)] == pytest.approx([0.5, 0.5])
