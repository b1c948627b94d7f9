import time
from itertools import pairwise
from threading import Event, Lock

import pytest

from freshmap import CrawlError
from freshmap.crawl.hosts.throttle import Throttle
from freshmap.fetch.answers import retry_after
from freshmap.settings import Settings
from tests.support.servers import Reply, in_turn, links

FOUR_PAGES = {"/": links("/1", "/2", "/3")}


def after_one_request(*, is_local, latency=0.0):
    pace = Throttle(is_local)
    pace.started()
    pace.sent(100.0, is_first_try=True)
    pace.ended(was_sent=True)
    pace.answered(latency)
    return pace


@pytest.mark.parametrize(
    ("is_local", "latency", "delay", "crawl_delay", "gap"),
    [
        (True, 2.0, None, 0, 0),
        (False, 0.01, None, 0, 0.1),
        (False, 2.0, None, 0, 2),
        (False, 2.0, 0.5, 0, 0.5),
        (True, 0.0, 0, 3, 3),
    ],
)
def test_the_gap(is_local, latency, delay, crawl_delay, gap):
    pace = after_one_request(is_local=is_local, latency=latency)
    pace.crawl_delay = crawl_delay
    assert pace.wait(100.0, Settings(delay=delay)) == pytest.approx(gap)


def test_refusals_widen_the_gap_and_good_answers_close_it():
    pace, gaps = after_one_request(is_local=True), []
    for _ in range(3):
        pace.refused(100.0, 0)
        gaps.append(pace.wait(100.0, Settings()))
    assert 0 < gaps[0] < gaps[1] < gaps[2]
    for _ in range(30):
        pace.answered(0)
    assert pace.wait(100.0, Settings()) == 0


@pytest.mark.parametrize(
    ("value", "seconds"),
    [("7", 7), ("-1", 0), ("Wed, 01 Jan 2025 00:01:00 GMT", 60), ("soon", None), ("nan", None)],
)
def test_retry_after(value, seconds):
    assert retry_after(value, "Wed, 01 Jan 2025 00:00:00 GMT", now=0) == seconds


@pytest.mark.parametrize(
    ("robots", "settings"), [("", {"delay": 0.2}), ("User-agent: *\nCrawl-delay: 0.2", {})]
)
def test_delays_are_kept(serve, index, robots, settings):
    site = serve(FOUR_PAGES | {"/robots.txt": robots}, fallback="page")
    began = time.monotonic()
    index.crawl(site.url, **settings)
    # A busy machine can only make a request later, so these bounds cannot fail by chance.
    assert [seen.at - began >= 0.2 * n for n, seen in enumerate(site.log)] == [True] * 7
    assert site.log[0].headers["User-Agent"].startswith("freshmap/")


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_pauses_the_whole_host(serve, index, status):
    busy = in_turn(Reply(status=status, headers={"Retry-After": "1"}), "fine")
    site = serve(FOUR_PAGES | {"/1": busy}, fallback="page")
    assert index.crawl(site.url, per_host=1).ok == 4
    [pause] = [b.at - a.at for a, b in pairwise(site.log) if a is site.visits[1]]
    assert pause >= 1


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_a_long_pause_outlasts_the_run(serve, index, clock):
    busy = in_turn(Reply(status=429, headers={"Retry-After": "3600"}), "fine")
    site = serve(FOUR_PAGES | {"/1": busy}, fallback="page")
    summary = index.crawl(site.url, per_host=1)
    assert (summary.queued, summary.broken, summary.stopped_because) == (3, 0, "host-unavailable")
    assert "pause of 3,600 s" in summary.notices[0]
    site.log.clear()
    with pytest.raises(CrawlError):
        index.crawl()
    assert site.log == []
    clock.now += 3601
    assert index.crawl().ok == 4


def test_connections_to_a_host_are_capped(serve, index):
    lock, active, most = Lock(), [0], [0]

    def count(_):
        with lock:
            active[0] += 1
            most[0] = max(most[0], active[0])
        time.sleep(0.05)
        with lock:
            active[0] -= 1
        return "page"

    index.crawl(serve({"/": links(*range(20))}, fallback=count).url, per_host=3)
    assert 1 < most[0] <= 3


def test_a_slow_host_does_not_stall_another(serve, index):
    fast_is_done = Event()
    slow = serve(
        {"/": links(*range(9)), "/robots.txt": ""},
        fallback=lambda _: "page" if fast_is_done.wait(10) else Reply(status=404),
    )
    chain = {f"/{n}": links(n + 1) for n in range(30)}
    fast = serve({"/": links(0), **chain, "/30": lambda _: fast_is_done.set() or "last"})
    assert index.crawl(slow.url, fast.url, concurrency=4).broken == 0


def test_ignore_robots_is_not_remembered(serve, index):
    site = serve({"/": links("/a"), "/a": "a", "/robots.txt": "User-agent: *\nDisallow: /a"})
    assert index.crawl(site.url, ignore_robots=True).blocked == 0
    assert index.crawl().blocked == 1


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_a_host_that_goes_down_leaves_its_urls_queued(serve, index):
    site = serve(FOUR_PAGES)

    def last_answer(_):
        site.close()
        return Reply(FOUR_PAGES["/"], headers={"Connection": "close"})

    site.pages["/"] = last_answer
    with pytest.raises(CrawlError, match="cannot be reached"):
        index.crawl(site.url, retries=0)
    assert site.states(index) == {"/": "ok", "/1": "queued", "/2": "queued", "/3": "queued"}


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_one_url_that_always_asks_for_a_long_pause_does_not_block_its_site(serve, index, clock):
    closed = Reply(status=503, headers={"Retry-After": "3600"})
    site = serve(FOUR_PAGES | {"/1": closed}, fallback="page")
    index.crawl(site.url, per_host=1)
    clock.now += 3601
    assert index.crawl().complete
    assert site.states(index) == {"/": "ok", "/1": "broken", "/2": "ok", "/3": "ok"}


def test_a_spell_of_429s_breaks_no_link(serve, index):
    busy = Reply(status=429, headers={"Retry-After": "0"})
    site = serve({"/": links("/1", "/2"), "/robots.txt": ""}, fallback=in_turn(*[busy] * 5, "fine"))
    assert index.crawl(site.url, retries=1).ok == 3
