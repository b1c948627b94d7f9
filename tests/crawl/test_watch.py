import itertools
import json
import signal
import subprocess
import sys
import time
from collections import defaultdict
from threading import Event

import pytest

import freshmap
from freshmap.crawl.changes.webhook import checked_webhook
from tests.support.servers import Reply, in_turn, links

HOUR, DAY = 3600, 86400


def recording(clock, pages):
    """Serve functions of the time, and note when each was asked for."""
    times = defaultdict(list)

    def route(request):
        times[request.path].append(clock.now)
        return pages[request.path](clock.now) if request.path in pages else Reply(status=404)

    return route, times


def gaps(times):
    return [round(b - a, 2) for a, b in itertools.pairwise(times)]


@pytest.mark.sqlite
def test_each_page_finds_its_own_ttl(serve, index, clock):
    began, counter = clock.now, itertools.count()
    pages = {
        "/": lambda _: links("/hot", "/static", "/noisy", "/missing"),
        "/hot": lambda now: f"<main>News {next(counter)}" + links("/new") * (now > began + 60),
        "/static": lambda _: "<main>Same</main>",
        "/noisy": lambda _: f"<main>Same</main><aside>Tip {next(counter)}</aside>",
        "/new": lambda _: "new",
    }
    route, times = recording(clock, pages)
    site = serve({}, fallback=route)
    index.watch(site.url, duration=150, min_ttl=1, max_ttl=16)
    ttls = {path: url.ttl for path, url in site.rows(index).items()}
    assert ttls == {"/": 16, "/hot": 1, "/static": 16, "/noisy": 16, "/new": 16, "/missing": None}
    assert set(gaps(times["/hot"])[-20:]) == {1}
    assert set(gaps(times["/static"])[1:]) == set(gaps(times["/noisy"])[1:]) == {16}
    assert gaps(times["/missing"])[:6] == [1, 2, 4, 8, 16, 16]
    assert times["/new"][0] - began < 62
    hot = index.show(f"{site.url}hot")
    assert hot.ttl_reason.startswith("1s, the minimum: 10 of the last 10 visits")
    assert index.show(f"{site.url}new").rank > 0


@pytest.mark.sqlite
def test_a_deploy_is_followed_through_the_whole_site_at_once(serve, index, clock):
    deploy = clock.now + 40 * DAY
    pages = {
        f"/{n}": lambda now, n=n: f"<h1>Part {n}, draft {now > deploy}</h1>" for n in range(70)
    }
    route, times = recording(clock, pages | {"/": lambda _: links(*pages)})
    index.watch(serve({}, fallback=route).url, duration="56d", check_every=0)
    found = [change.at.timestamp() - deploy for change in index.changes(kind="content")]
    assert len(found) == 70
    assert max(found) < DAY
    assert max(gaps(times["/robots.txt"])) < 2 * DAY


def test_due_serves_cron(serve, index, clock):
    site = serve({"/": links(*range(40))}, fallback="page")
    assert index.crawl(site.url, due=True).fetched == 41
    assert index.crawl(due=True).fetched == index.status().due == 0
    clock.now += DAY / 2
    assert 15 < index.status().due == index.crawl(due=True).fetched < 26
    assert index.crawl(due=True).fetched == 0


def test_new_bounds_and_a_clock_set_back_take_effect_at_once(serve, index, clock):
    index.crawl(serve({"/": "home"}).url)
    clock.now += 61
    assert index.crawl(due=True, max_ttl=60).fetched == 1
    clock.now -= 365 * DAY
    index.crawl(due=True)
    clock.now += 61
    assert index.crawl(due=True).fetched == 1


def test_when_too_much_is_due_new_links_go_first_and_then_high_ranks(serve, index, clock):
    site = serve({"/": links(*range(9))} | {f"/{n}": links("/7") for n in range(9)}, fallback="new")
    index.crawl(site.url)
    site.pages["/7"] = links("/new")
    clock.now += 2 * DAY
    site.log.clear()
    for _ in range(2):
        index.crawl(due=True, max_pages=1)
    assert site.requested == ["/7", "/new"]


def test_a_policy_of_ones_own(serve, index):
    class Fixed:
        def first(self, now):
            return freshmap.TTLState(5000, now)

        def next(self, state, now, changed):
            return freshmap.TTLState(state.ttl + 1, now)

    site = serve({"/": "home"})
    for ttl in 5000, 5001:
        index.crawl(site.url, policy=Fixed())
        assert index.show(site.url).ttl == ttl


def test_watch_outlasts_an_outage(serve, index, clock):
    began, notices = clock.now, []

    def route(request):
        is_down = 0.9 * HOUR < clock.now - began < 1.2 * HOUR
        return Reply(status=500) if is_down else f"Is late: {clock.now - began > HOUR}"

    site = serve({}, fallback=route)
    summary = index.watch(
        site.url, duration="90m", retries=0, max_ttl="8m", on_notice=notices.append
    )
    assert [change.kind for change in index.changes()] == ["new", "content"]
    assert "robots.txt failed" in notices[0]
    assert notices[1:] == [f"{site.origin} answers again."]
    assert summary.complete


def test_watch_fails_if_the_start_never_answers(serve, index):
    with pytest.raises(freshmap.CrawlError, match="404"):
        index.watch(serve({}).url)


def receiver(serve, *statuses):
    accepted, answer = [], in_turn(*statuses)

    def receive(request):
        payload = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        if (status := answer(request)) == 204:
            accepted.append(payload)
        return Reply(status=status)

    return f"{serve({'/hook-secret': receive}).url}hook-secret", accepted


def test_the_webhook_gets_each_change_in_order_across_failures_and_restarts(serve, index, tmp_path):
    site = serve({"/": links("/a", "/b"), "/a": "a", "/b": "b"})
    hook, accepted = receiver(serve, 204, *[500] * 2, 204)
    notices = []
    for _ in range(4):
        index.watch(site.url, duration="2d", check_every=0, webhook=hook, on_notice=notices.append)
        site.pages["/a"] = "edited"
    assert [payload["id"] for payload in accepted] == [change.id for change in index.changes()]
    assert accepted[-1]["text"] == f"content: {site.url}a"
    assert "HTTP 500" in notices[0]
    assert "secret" not in str(notices)
    assert not any(b"hook-secret" in file.read_bytes() for file in tmp_path.iterdir())


def test_a_webhook_that_is_added_later_starts_from_now_unless_asked(serve, index):
    site = serve({"/": links("/a"), "/a": "a"})
    hook, accepted = receiver(serve, 204)
    index.crawl(site.url)
    site.pages["/a"] = "edited"
    index.watch(duration="2h", max_ttl="1h", webhook=hook)
    assert [payload["id"] for payload in accepted] == [3]
    for _ in range(2):
        index.watch(duration=1, webhook=hook, webhook_after=1)
    assert [payload["id"] for payload in accepted] == [3, 2, 3]


@pytest.mark.sqlite
def test_a_webhook_keeps_to_the_pace_that_a_429_sets(serve, index):
    site, accepted, notices = serve({"/": links(*"abcde")}, fallback="page"), {}, []

    def receive(request):
        payload = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        if accepted and len(hook.log) == 2:
            return Reply(status=429, headers={"Retry-After": "0.05"})
        accepted[payload["id"]] = time.monotonic()
        return "Thanks"

    hook = serve({}, fallback=receive)
    index.watch(site.url, duration=1, webhook=hook.url, on_notice=notices.append)
    assert (list(accepted), notices) == ([1, 2, 3, 4, 5, 6], [])
    assert min(gaps(accepted.values())) >= 0.05


@pytest.mark.sqlite
def test_a_webhook_that_refuses_the_body_points_to_notify(serve, index):
    notices, site = [], serve({"/": "Home"})
    index.watch(site.url, duration=1, webhook=receiver(serve, 400)[0], on_notice=notices.append)
    assert notices[-1].endswith("give the address to --notify.")


@pytest.mark.parametrize(
    ("address", "answer"),
    [
        ("https://discord.com/api/webhooks/1/secret", "error"),
        ("https://canary.discordapp.com/api/v10/webhooks/1/secret?wait=true", "error"),
        ("https://acme.webhook.office.com/webhookb2/secret", "error"),
        ("slack://secret/b/c", "error"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/secret", "warning"),
        ("https://a.b.environment.api.powerplatform.com/powerautomate/secret", "warning"),
        ("https://discord.com/api/webhooks/1/secret/slack", None),
        ("https://hooks.slack.com/services/secret", None),
    ],
)
def test_a_chats_address_is_known_with_no_request(address, answer):
    said = {}
    try:
        checked_webhook(address, None, lambda text: said.update(warning=text))
    except freshmap.UsageError as error:
        said["error"] = str(error)
    assert list(said) == [answer] * bool(answer)
    assert all("--notify" in text and "secret" not in text for text in said.values())


def test_a_slow_page_does_not_hold_back_the_changes_of_others(serve, tmp_path):
    stop, released = Event(), Event()
    site = serve({"/": links("/slow"), "/slow": lambda _: "slow" if released.wait(20) else None})

    def on_change(change):
        (released if change.url == site.url else stop).set()

    index = freshmap.open(tmp_path / "real-time.db")
    assert index.watch(site.url, min_ttl=1, duration=15, on_change=on_change, stop=stop).ok == 2


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_the_command_logs_each_change_and_stops_on_a_signal(serve, index, number, code):
    site = serve({"/": lambda _: f"At {time.monotonic()}"})
    command = [sys.executable, "-m", "freshmap", "watch", site.url, "--max-ttl", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline().split()[1:] for _ in range(2)]
        process.send_signal(number)
        assert process.wait() == code
    assert lines == [["new", site.url], ["content", site.url]]
    assert index.status().last_crawl.finished_at


def test_an_adaptive_policy_brings_its_bounds(serve, index):
    site = serve({"/": "home"})
    index.crawl(site.url, policy=freshmap.AdaptiveTTL(1, 4, 16))
    assert index.show(site.url).ttl == 4


def test_watch_names_a_start_that_fails_beside_one_that_works(serve, index):
    good, bad, notices = serve({"/": "home"}), serve({}), []
    index.watch(good.url, bad.url, duration="2d", check_every=0, on_notice=notices.append)
    assert [notice.split()[0] for notice in notices] == [bad.url]
