"""Workers die, freeze and lose their server, and the crawl comes out the same."""

import signal
import time
from threading import Event

import pytest

import freshmap
from freshmap.index import leases
from freshmap.index.engine.connect import connected, locate
from tests.cluster.processes import Processes, assert_as_if_alone, ended, hasty, tree, until
from tests.support.postgres import Cluster

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs SIGSTOP")

DELAY, LEASE = 0.1, 1.5
HOLDERS = "SELECT worker FROM lease WHERE worker IS NOT NULL"
LOCKED_BY = """
    SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted
"""


@pytest.fixture(scope="module")
def server():
    """One to crash. Only its processes die, so it needs no fsync, which a slow disk drags out."""
    with Cluster() as own:
        yield own


def start_worker(processes, name, *flags):
    """Its name tells its connection from the others'."""
    plain, processes.address = processes.address, f"{processes.address}&application_name={name}"
    worker = processes.start("worker", "--lease", LEASE, "--stay", *flags)
    processes.address = plain
    return worker


def progress(sites, requests):
    goal = sum(len(site.log) for site in sites) + requests
    until(lambda: sum(len(site.log) for site in sites) >= goal)


def fetcher(sites, workers):
    """Each worker signs its requests. Return the name of the latest to make one."""
    progress(sites, 2)
    latest = max((site.log[-1] for site in sites if site.log), key=lambda seen: seen.at)
    name = latest.headers["User-Agent"]
    return name if name in workers else fetcher(sites, workers)


def freeze_with_the_lock(processes, workers):
    """Stop a worker inside a write transaction, held there by a table that it needs."""
    with connected(locate(processes.address), "write") as db, db.connection.transaction():
        db.execute("LOCK TABLE observation IN SHARE MODE")
        [(name,), *_] = until(lambda: processes.ask(f"{LOCKED_BY} AND wait_event = 'relation'"))
        workers[name].send_signal(signal.SIGSTOP)
    return name


@pytest.mark.parametrize(("hosts", "pages"), [(1, 60), (4, 70)])
def test_four_workers_outlast_every_mishap(server, serve, hosts, pages):
    sites = [serve(tree(pages)) for _ in range(hosts)]
    with Processes(server.new_schema()) as processes:
        # The work comes last, or the first worker could finish it while the others start.
        with connected(locate(processes.address), "create"):
            workers = {x: start_worker(processes, x, "--user-agent", x) for x in "abcd"}
        until(lambda: processes.members() == 4)
        index = freshmap.open(processes.address)
        index.crawl([site.url for site in sites], delay=DELAY, max_pages=0)

        workers.pop(fetcher(sites, workers)).kill()

        paused = workers[name := fetcher(sites, workers)]
        paused.send_signal(signal.SIGSTOP)
        until(lambda: processes.members() == 2)
        fetcher(sites, workers.keys() - {name})
        paused.send_signal(signal.SIGCONT)
        resumed = [time.monotonic()]

        name = freeze_with_the_lock(processes, workers)
        until(lambda: (name,) not in processes.ask(LOCKED_BY))
        workers[name].send_signal(signal.SIGCONT)
        resumed.append(time.monotonic())

        progress(sites, 2)
        assert index.status().queued or hosts > 1
        server.crash()
        server.start()

        until(processes.has_finished)
        until(lambda: processes.members() == 3)
        for worker in workers.values():
            worker.terminate()
        for worker in workers.values():
            ended(worker)
            assert "Waiting for it to come back" in worker.log.read_text()
        for site in sites:  # A request may have been under way when its worker was paused.
            assert [
                at for at in hasty(site, DELAY) if all(abs(at - x) > 0.3 for x in resumed)
            ] == []
        assert_as_if_alone(index, sites)


def test_a_worker_that_lost_its_lease_commits_nothing(processes, shared, serve):
    asked, frozen = Event(), Event()

    def home(request):
        if request.headers["User-Agent"] != "stale":
            return "<title>Current</title>"
        asked.set()
        frozen.wait(30)
        return '<title>Stale</title><a href="/stale">only the stale answer links here</a>'

    site = serve({"/": home})
    shared.crawl(site.url, max_pages=0)
    stale = processes.start("worker", "--lease", 1, "--idle", 0, "--user-agent", "stale")
    assert asked.wait(30)
    stale.send_signal(signal.SIGSTOP)
    frozen.set()
    # The URL stays in the queue as it was, so the lease alone can turn the answer away.
    with connected(shared.path, "write") as db:
        until(lambda: not leases.members(db))
        heir = leases.join(db, ["fetch"], 60, is_leader=False)
        assert leases.acquire(db, heir, [db.value("SELECT id FROM host")], 1)
        stale.send_signal(signal.SIGCONT)
        until(lambda: len(leases.members(db)) == 2)
        stale.terminate()
        assert "Fetched 0 URLs" in ended(stale)
        assert site.states(shared) == {"/": "queued"}
        leases.leave(db, heir)
    shared.work(idle=0)
    assert [url.title for url in shared.urls()] == ["Current"]


def test_workers_finish_a_crawl_whose_process_was_killed(processes, shared, serve):
    sites = [serve(tree(25)) for _ in range(2)]
    crawl = processes.start("crawl", *(x.url for x in sites), "--delay", 0.05, "--lease", 1)
    progress(sites, 10)
    crawl.kill()
    for worker in [processes.start("worker", "--idle", 0) for _ in range(2)]:
        ended(worker)
    assert not any(hasty(site, 0.05) for site in sites)
    assert_as_if_alone(shared, sites)


def test_a_worker_keeps_its_lease_while_it_waits_to_write(processes, shared, serve):
    site = serve(tree(20))
    shared.crawl(site.url, max_pages=0, delay=0.05)
    worker = processes.start("worker", "--lease", 1.5, "--idle", 0)
    progress([site], 3)
    holders = processes.ask(HOLDERS)
    with connected(shared.path, "write") as db, db.transaction():
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline:
            db.value("SELECT pg_sleep(0.2)")
        assert [(member.id,) for member in leases.members(db)] == holders
    ended(worker)
    assert len(site.requested) == len(set(site.requested))
