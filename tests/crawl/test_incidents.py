import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

import freshmap
from freshmap.index.engine.connect import connected
from freshmap.index.incidents import recent
from freshmap.records import ChangeKind
from tests.support.alerts import Inbox
from tests.support.living import BAD_DAYS, LivingSite, page, words
from tests.support.servers import Reply, links, redirect

HOUR, DAY = 3600, 86400
COMMON = list(BAD_DAYS)[:5]
EVERY_URL = (
    "SELECT url, state, status, error, title, indexable, in_sitemap, inlinks, redirect_to, depth,"
    " changed_at FROM urls ORDER BY url"
)


@pytest.fixture
def site(serve, index):
    site = LivingSite(serve)
    index.crawl(site.url)
    site.take_requests()
    return site


def entries(folder):
    return re.findall("<(?:loc|lastmod)>[^<]*", Path(folder, "sitemap.xml").read_text())


def published(index):
    """All that a bad day must leave alone."""
    index.export("pages.jsonl", format="jsonl")
    index.write_sitemap("map")
    rows = [json.loads(line) for line in Path("pages.jsonl").read_text().splitlines()]
    return dict(
        urls=list(index.sql(EVERY_URL)),
        links=list(index.links()),
        feed=list(index.changes(kind=list(ChangeKind))),
        export=[(row["url"], row["text"]) for row in rows],
        sitemap=entries("map"),
    )


def ttls(index):
    return {url.url: url.ttl for url in index.urls()}


def kinds(index, after):
    return sorted(change.kind for change in index.changes(after=after))


def last_change(index):
    return max(change.id for change in index.changes())


def stored_incidents(index):
    with connected(index.path, "read") as db:
        return recent(db)


def incidents(index):
    """Whether each is open."""
    return [incident.closed_at is None for incident in stored_incidents(index)]


def alerts(index):
    """The kind of each, and whether it is open."""
    return [(alert.kind, alert.closed_at is None) for alert in index.alerts()]


def summary_of(call, **options):
    try:
        return call(retries=0, **options)
    except freshmap.CrawlError as error:
        return error.summary


def crawl(index):
    return summary_of(index.crawl)


def crawl_due(index):
    return summary_of(index.crawl, due=True)


def watch(index):
    keeper = freshmap.SitemapKeeper(index, out="kept")
    summary = summary_of(index.watch, duration=400, after_changes=keeper)
    assert entries("kept") == entries("map")
    return summary


def workers(index):
    """The crawl only queues and waits, and two workers fetch."""
    stop = Event()
    with ThreadPoolExecutor() as pool:
        summary_of(index.crawl, max_pages=0)
        for job in [pool.submit(index.work, idle=0, retries=0, stop=stop) for _ in range(2)]:
            job.result()
    return summary_of(index.crawl, due=True, max_pages=0)


def copy_of(index, clock):
    freshmap.copy(os.environ.get("FRESHMAP_INDEX") or index.path, "control.db")
    return freshmap.open("control.db", clock=clock)


def live_through(bad_day, run, site, index, clock):
    before, ttls_before = published(index), ttls(index)
    control = copy_of(index, clock) if bad_day in COMMON else None  # It never meets the bad day.
    clock.now += 2 * DAY
    site.bad_day = bad_day
    assert run(index).stopped_because == "incident"
    site.take_requests()
    clock.now += HOUR
    assert run(index).stopped_because == "incident"
    probes = [path for path in site.take_requests() if "robots" not in path]
    assert len(probes) <= (20 if run is watch else 12)
    assert (published(index), ttls(index), incidents(index)) == (before, ttls_before, [True])
    assert alerts(index) == [("incident", True)]

    site.bad_day = None
    assert run(index).complete
    assert set(site.take_requests()) >= set(site.paths)
    assert (published(index), alerts(index)) == (before, [("incident", False)])
    if control:
        crawl_due(control)
        assert (list(index.sql(EVERY_URL)), ttls(index)) == (
            list(control.sql(EVERY_URL)),
            ttls(control),
        )


@pytest.mark.sqlite
@pytest.mark.parametrize("bad_day", BAD_DAYS)
def test_a_bad_day_leaves_no_trace(bad_day, site, index, clock):
    live_through(bad_day, crawl_due, site, index, clock)


@pytest.mark.sqlite
@pytest.mark.parametrize("bad_day", COMMON)
@pytest.mark.parametrize("run", [crawl, watch])
def test_each_mode_holds_a_bad_day(run, bad_day, site, index, clock):
    live_through(bad_day, run, site, index, clock)


@pytest.mark.postgresql
@pytest.mark.parametrize(
    ("run", "bad_day"), [*((workers, x) for x in COMMON), (watch, "robots.txt 500 too")]
)
def test_workers_hold_a_bad_day(run, bad_day, site, index, clock):
    live_through(bad_day, run, site, index, clock)


@pytest.mark.sqlite
def test_ttls_end_as_if_there_had_been_no_bad_day(site, index, clock):
    control = copy_of(index, clock)
    clock.now += DAY / 2  # So that half of the pages are due.
    site.bad_day = "maintenance"
    assert crawl_due(index).stopped_because == "incident"
    site.bad_day = None
    assert crawl_due(index).fetched > crawl_due(control).fetched
    assert ttls(index) == ttls(control)


@pytest.mark.sqlite
@pytest.mark.parametrize("bad_day", COMMON)
@pytest.mark.parametrize("path", ["page-7", "old", "dead"])
def test_one_due_url_is_enough_to_notice(bad_day, path, site, index):
    before = published(index)
    with contextlib.closing(sqlite3.connect(index.path)) as db, db:
        due = "UPDATE plan SET due_at = 0, earliest = 0"
        db.execute(f"{due} WHERE url = (SELECT id FROM url WHERE url = ?)", [site.url + path])
    site.bad_day = bad_day
    assert crawl_due(index).stopped_because == "incident"
    assert published(index) == before


@pytest.mark.sqlite
def test_the_command_says_what_it_saw(serve, cli):
    site = LivingSite(serve)
    cli("crawl", site.url)
    site.bad_day = "maintenance"
    code, out, err = cli("crawl", "--format", "json")
    assert (code, json.loads(out)["stopped_because"]) == (1, "incident")
    assert 'pages tried give one and the same page ("Back soon")' in err
    assert "--accept-incident" in err
    assert cli("watch", "--for", "0.3s").code == 1


@pytest.mark.sqlite
def test_the_command_still_tells_of_other_sites_and_of_a_lost_message(serve, cli):
    sick, well, inbox = LivingSite(serve, count=6), LivingSite(serve, count=6), Inbox(serve, 500)
    cli("crawl", sick.url, well.url)
    sick.bad_day = "all 404"
    del well.pages["/page-3"]
    code, out, err = cli("crawl", "--notify", inbox.address)
    assert (code, err.count("has an incident")) == (1, 1)
    assert "Changes: 1 gone." in out
    assert "/page-3 (404), linked from /" in err
    assert "failed: HTTP 500" in err


@pytest.mark.sqlite
def test_a_stamped_page_that_keeps_most_of_the_words_is_noticed(serve, index):
    site, terms = LivingSite(serve, count=8), words("terms", 80)
    site.pages |= {x: page(x[1:], f"{words(x, 20)} {terms}") for x in site.paths}
    index.crawl(site.url)
    before = published(index)
    site.pages |= {x: page("Back soon", f"Ref. {id(x)} {terms}") for x in site.paths}
    assert (crawl(index).stopped_because, published(index)) == ("incident", before)


@pytest.mark.parametrize(
    ("bad_day", "kind"),
    [
        ("maintenance", "content"),
        *(pytest.param(x, "gone", marks=pytest.mark.sqlite) for x in list(BAD_DAYS)[2:6]),
        pytest.param("login wall", "moved", marks=pytest.mark.sqlite),
    ],
)
def test_what_lasts_is_published(bad_day, kind, site, index, clock):
    mark, site.bad_day = last_change(index), bad_day
    assert crawl(index).stopped_because == "incident"
    clock.now += DAY - 1
    assert crawl_due(index).stopped_because == "incident"
    clock.now += 1
    crawl_due(index)
    assert kinds(index, mark).count(kind) == 30
    assert incidents(index) == [False]
    assert crawl(index).stopped_because != "incident"


@pytest.mark.sqlite
@pytest.mark.parametrize("option", [dict(accept_incident=True), dict(hold=0)])
def test_an_incident_can_be_accepted_and_the_next_is_held_again(option, site, index, clock):
    mark, site.bad_day = last_change(index), "all 404"
    summary_of(index.crawl, **option)
    assert kinds(index, mark) == ["gone"] * 30
    site.bad_day = None
    clock.now += 1
    index.watch(duration=400)
    assert kinds(index, mark) == ["gone"] * 30 + ["restored"] * 30
    site.bad_day = "all 404"
    assert crawl(index).stopped_because == "incident"


def test_an_acceptance_binds_whichever_run_next_looks_at_the_site(serve, index):
    site = LivingSite(serve, count=6)
    index.crawl(site.url)
    site.bad_day = "maintenance"
    crawl(index)
    summary_of(index.crawl, accept_incident=True, max_pages=0)
    assert crawl_due(index).changes["content"] == 7


@pytest.mark.sqlite
def test_another_symptom_is_held_anew(site, index, clock):
    before, site.bad_day = published(index), "all 500"
    crawl(index)
    clock.now += DAY
    site.bad_day = "maintenance"
    assert crawl(index).stopped_because == "incident"
    assert (published(index), incidents(index)) == (before, [True])


@pytest.mark.sqlite
@pytest.mark.parametrize("run", [crawl, crawl_due])
@pytest.mark.parametrize("removed", [range(8), range(0, 24, 3), range(14, 28)])
def test_a_partial_removal_is_published_at_once(removed, run, site, index, clock):
    mark = last_change(index)
    for number in removed:
        del site.pages[site.paths[number]]
    clock.now += 2 * DAY
    assert run(index).complete
    assert (kinds(index, mark), incidents(index)) == (["gone"] * len(removed), [])
    assert alerts(index) == [("broken-links", True)]


def rewrite_all(site, serve):
    site.pages |= {path: page(f"New {path[1:]}", words(f"{path} 2")) for path in site.paths}


def shorten_all(site, serve):
    site.pages |= {x: page(f"Chapter {x[1:]}", "To be written again.") for x in site.paths}


def rename_all(site, serve):
    renamed = {f"/new{path}": site.pages.pop(path) for path in site.paths}
    site.pages |= renamed | {"/": page("Home", links(*renamed))}


def send_all_to_a_new_start(site, serve):
    rename_all(site, serve)
    site.pages |= {"/new/": site.pages["/"]} | dict.fromkeys(["/", *site.paths], redirect("/new/"))


def move_host(site, serve):
    home = serve(site.pages)
    site.pages |= {path: redirect(home.origin + path) for path in site.pages}


def turn_noindex(site, serve):
    tag = '<meta name="robots" content="noindex"></head>'
    site.pages |= {x: site.pages[x].replace("</head>", tag) for x in ("/", *site.paths)}


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("edit", "kind"),
    [
        (rewrite_all, "content"),
        (shorten_all, "content"),
        (rename_all, "gone"),
        (send_all_to_a_new_start, "moved"),
        (move_host, "moved"),
        (turn_noindex, "signals"),
    ],
)
def test_real_changes_to_every_page_are_not_held(edit, kind, site, index, serve):
    mark = last_change(index)
    edit(site, serve)
    crawl(index)
    assert kinds(index, mark).count(kind) >= 29
    assert incidents(index) == []


@pytest.mark.sqlite
def test_a_move_by_temporary_redirects_is_no_login_wall(site, index, serve):
    home = serve(site.pages)
    site.pages |= {path: redirect(home.origin + path, 302) for path in site.pages}
    crawl(index)
    assert {site.server.states(index)[path] for path in site.paths} == {"redirect"}
    assert incidents(index) == []


@pytest.mark.sqlite
def test_an_ordinary_edit_costs_no_probe(site, index):
    site.pages["/page-3"] = page("Page page-3", words("/page-3") + " and more")
    index.crawl()
    requests = site.take_requests()
    assert len(requests) == len(set(requests))


@pytest.mark.sqlite
def test_a_bad_moment_that_ends_before_the_probes_is_fetched_again(site, index):
    before, answer, seen = published(index), site.server.fallback, []

    def blip(request):
        seen.append(request.path)
        return Reply(status=404) if 10 < len(seen) < 15 else answer(request)

    site.server.fallback = blip
    index.crawl(per_host=1)
    assert published(index) == before


@pytest.mark.sqlite
def test_a_folder_is_never_held(index, tmp_path):
    (folder := tmp_path / "built").mkdir()
    names = [f"{n}.html" for n in range(10)]
    (folder / "index.html").write_text(links(*names))
    for text in words, lambda _: "The same":
        for name in names:
            (folder / name).write_text(page(text(name)[:9], text(name)))
        summary = index.crawl(folder, base_url="https://example.com/")
    assert summary.changes["content"] == 10


def test_one_sites_incident_stops_no_other_even_on_its_host(serve, index):
    sick, well = LivingSite(serve, "/a/"), LivingSite(serve, "/b/")
    sick.pages |= {path: reply for path, reply in well.pages.items() if path.startswith("/b/")}
    index.crawl(sick.url, f"{sick.origin}/b/", well.url)
    mark = last_change(index)
    sick.pages |= dict.fromkeys(sick.paths, Reply(status=404))
    sick.pages["/b/page-28"] = well.pages["/b/page-28"] = page("Page b/page-28", "Edited")
    assert crawl(index).stopped_because == "incident"
    assert (kinds(index, mark), incidents(index)) == (["content"] * 2, [True])


@pytest.mark.sqlite
def test_watch_looks_every_five_minutes_whatever_the_ttl(site, index, clock):
    began, answer = clock.now, site.server.fallback

    def route(request):
        site.bad_day = "disallow" if 1000 < clock.now - began < 2000 else None
        return answer(request)

    site.server.fallback = route
    index.watch(duration=950, min_ttl="7d")
    assert site.take_requests() == ["/robots.txt", "/"] * 3
    index.watch(duration=2000)
    [(opened, closed)] = [(x.opened_at, x.closed_at) for x in stored_incidents(index)]
    assert (opened - began, 2000 <= closed - began <= 2120) == (1250, True)


@pytest.mark.sqlite
def test_watch_trusts_robots_txt_no_longer_than_any_page(serve, index, clock):
    site, began = LivingSite(serve, count=6), clock.now

    def on_change(_):
        site.bad_day = "disallow"

    index.watch(site.url, duration=40, max_ttl=10, on_change=on_change)
    assert [x.opened_at - began <= 30 for x in stored_incidents(index)] == [True]


@pytest.mark.sqlite
def test_watch_finds_a_site_wide_noindex_within_five_minutes(site, index):
    mark = last_change(index)
    turn_noindex(site, None)
    index.watch(duration=310, min_ttl="7d")
    assert kinds(index, mark) == ["signals"] * 30


@pytest.mark.sqlite
def test_a_site_that_cannot_be_reached_has_an_incident_with_nothing_to_believe(site, index):
    site.server.close()
    assert summary_of(index.crawl, accept_incident=True).stopped_because == "host-unavailable"
    assert incidents(index) == [True]


@pytest.mark.sqlite
def test_a_request_to_come_back_later_is_told_with_its_status(site, index):
    site.server.fallback = lambda _: Reply("Later", 503, {"Retry-After": 3600})
    assert crawl(index).stopped_because == "host-unavailable"
    assert "503 Service Unavailable, and asks for a pause of" in next(index.alerts()).message


@pytest.mark.sqlite
@pytest.mark.parametrize(
    ("bad_day", "requests"), [*zip(COMMON, [4, 9, None, 14, None], strict=True)]
)
def test_a_kill_during_an_incident_changes_nothing(bad_day, requests, serve, location):
    """It comes after so many requests, or else once the alert is open."""
    site, index = LivingSite(serve), freshmap.open(location)
    index.crawl(site.url)
    before, site.bad_day = published(index), bad_day
    site.take_requests()
    command = [sys.executable, "-m", "freshmap", "watch", "--max-ttl=1", "--delay=0.02"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        if requests is None:
            assert any(b"Alert 1 is open" in line for line in process.stderr)
        while len(site.server.log) < (requests or 0) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    assert published(index) == before
    assert crawl(index).stopped_because == "incident"
    site.bad_day = None
    assert crawl(index).complete
    assert (published(index), alerts(index)) == (before, [("incident", False)])
