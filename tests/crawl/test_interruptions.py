import random
import signal
import subprocess
import sys
import time

import pytest

import freshmap
from freshmap.index.engine import connect
from freshmap.index.engine.database import Server
from tests.support.servers import links, redirect, snapshot

CRAWL = [sys.executable, "-m", "freshmap", "crawl"]


def tangled_site(chance, size=400):
    pages = {"/": links("/0", "/1", "/2")}
    for number in range(size):
        targets = [f"/{chance.randrange(size + 20)}" for _ in range(4)]
        is_moved = number > 2 and chance.random() < 0.08
        pages[f"/{number}"] = redirect(targets[0]) if is_moved else links(*targets)
    return pages


def interrupt(site, arguments, requests, number, pause=0.0):
    """Send a signal once the crawl has made so many requests, unless it ends first."""
    site.log.clear()
    with subprocess.Popen([*CRAWL, *arguments], stdout=subprocess.PIPE, text=True) as process:
        while len(site.visits) < requests and process.poll() is None:
            time.sleep(0.001)
        time.sleep(pause)
        process.send_signal(number)
        return process.wait(), process.stdout.read()


def end_leases(index):
    """On a server, the next run would wait until those of the killed one ran out."""
    if isinstance(index.path, Server) and connect.exists(index.path):
        with connect.connected(index.path, "write") as db:
            db.execute("UPDATE worker SET expires = 0")


@pytest.mark.same_sql
@pytest.mark.parametrize("seed", range(2))
def test_kill_9_at_random_moments_loses_nothing(serve, index, seed):
    chance = random.Random(seed)
    site = serve(tangled_site(chance))
    for _ in ("a first crawl", "a recrawl of a changed site"):
        unbroken = freshmap.open("unbroken.db")
        unbroken.crawl(site.url, max_depth=6)
        arguments = [site.url, "--max-depth", "6"]
        codes = []
        for _ in range(4):
            moment = chance.randrange(150), signal.SIGKILL, chance.random() / 99
            codes.append(interrupt(site, arguments, *moment)[0])
            end_leases(index)
        assert -signal.SIGKILL in codes
        index.crawl(site.url, max_depth=6)
        assert snapshot(index) == snapshot(unbroken)
        feeds = [
            sorted((x.url, x.kind) for x in i.changes() if x.kind != "new")
            for i in (index, unbroken)
        ]
        assert feeds[0] == feeds[1]
        site.pages |= {f"/{n}": links("/", "/new") for n in chance.sample(range(3, 400), 30)}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_cleanly_and_the_next_run_resumes(serve, index, number):
    site = serve({"/": links(*range(50)), "/robots.txt": ""}, fallback="page")
    code, output = interrupt(site, [site.url, "--delay", "0.1"], 5, number)
    assert code == 130
    assert "not complete: it was interrupted" in output
    stored = index.status().ok
    assert stored >= 3
    assert index.crawl(delay=0).fetched == 51 - stored
