import logging
import re
from pathlib import Path

import pytest

from freshmap import CrawlError, SitemapKeeper
from freshmap.alerts.messages import compose, defused
from freshmap.alerts.queries.store import StoredAlert
from tests.support.alerts import Inbox, add_to_head, add_to_robots, mend, shop

HOUR = 3600
sqlite = pytest.mark.sqlite


@sqlite
def test_ten_pages_turning_noindex_give_three_messages_and_leave_the_sitemap(serve, index, clock):
    site, inbox, told = shop(serve, 20), Inbox(serve, clock=clock), []
    keeper = SitemapKeeper(index, out="public")
    options = dict(notify=inbox.address, after_changes=keeper, on_alert=told.append, max_ttl="8h")
    index.watch(site.url, duration="1h", **options)
    add_to_head(site, site.paths[1:11])
    index.watch(duration="9h", **options)
    seen = [change.at.timestamp() for change in index.changes(kind="signals")]
    assert len(set(seen)) == 10
    first, update = (message["at"] for message in inbox.messages)
    assert (first - seen[0] < 60, update - seen[-1] < 60) == (True, True)
    listed = re.findall(f"<loc>{site.origin}(.*?)<", Path("public/sitemap.xml").read_text())
    assert sorted(listed) == sorted(["/", *site.paths[11:]])
    clock.sleep(24 * HOUR)
    index.watch(duration="1m", **options)
    mend(site)
    index.watch(duration="9h", **options)
    first, update, closing = inbox.texts
    assert first.startswith("Warning: 1 page lost indexability (noindex)\n• /p")
    assert update.startswith("Update: 10 pages lost indexability")
    assert re.match(r"Closed after \d+ hours: 10 pages .*\nThe pages are indexable again", closing)
    assert [(x.id, x.pages, bool(x.closed_at)) for x in told] == [(1, 1, 0), (1, 10, 0), (1, 10, 1)]


@sqlite
def test_the_whole_of_a_deploy_is_told_within_minutes(serve, index, clock):
    site, told = shop(serve, 9), []
    index.crawl(site.url)
    for paths in site.paths[1:2], site.paths[2:5]:
        add_to_head(site, paths)
        index.crawl()
    for _ in range(2):
        index.watch(duration="3m", on_alert=told.append)
        told.append(None)
    assert [alert and alert.pages for alert in told] == [None, 4, None]


def test_a_failing_receiver_loses_nothing_and_a_new_one_gets_no_history(serve, index):
    site, old, new = shop(serve, 4), Inbox(serve, 503), Inbox(serve)
    index.crawl(site.url, notify=old.address)
    add_to_head(site, ["/p1"])
    assert "(JSON) failed: HTTP 503. The next run" in index.crawl(notify=old.address).notices[-1]
    mend(site)
    add_to_robots(site, "Disallow: /cart\n")
    index.crawl()
    for _ in range(2):
        index.crawl(due=True, notify=[old.address, new.address])
    robots = "Notice: robots.txt changed\n• Added Disallow: /cart"
    assert new.texts == [robots]
    [both] = old.messages
    assert both["title"] == f"127.0.0.1:{site.port}: 1 alert open, 1 alert closed"
    assert both["message"].startswith(f"{robots}\n\nClosed after 0 seconds: 1 page lost")


@sqlite
def test_an_incident_is_told_though_the_crawl_fails(serve, index):
    site, inbox = shop(serve), Inbox(serve)
    index.crawl(site.url)
    site.pages = dict.fromkeys(site.paths, "<title>@channel, see evil.example</title>Back soon")
    for _ in range(2):
        with pytest.raises(CrawlError):
            index.crawl(notify=inbox.address)
    mend(site)
    index.crawl(due=True, notify=inbox.address)
    opening, closing = inbox.texts
    assert opening.startswith("Error: The site has an incident")
    assert "(at)channel, see evil[.]example" in opening
    assert "give one and the same page" in inbox.messages[0]["title"]
    assert closing.endswith("The site is well again.")
    assert len(list(index.alerts())) == 1


@sqlite
def test_watch_tries_again_and_paces_a_site_that_flaps(serve, index, clock):
    site, inbox, notices = shop(serve, 2), Inbox(serve, 429, 429, clock=clock), []
    index.crawl(site.url)
    site.pages["/p1"] = lambda _: (
        '<meta name="robots" content="noindex">' * int(clock.now / 20 % 2) + "Hi"
    )
    clock.sleep(60)
    index.watch(
        duration="25m", max_ttl=20, notify=inbox.address, on_notice=notices.append, rules=[]
    )
    times = [message["at"] for message in inbox.messages]
    assert len(list(index.alerts())) > 30
    assert 12 < len(times) <= 15
    assert sum("HTTP 429. It is tried again." in notice for notice in notices) == 1
    assert "Closed after" in inbox.texts[-1]


@sqlite
def test_the_address_is_never_stored_printed_or_logged(serve, cli, caplog, monkeypatch, tmp_path):
    site, inbox = shop(serve, 2), Inbox(serve, 500)
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("FRESHMAP_NOTIFY", inbox.address)
    results = [cli("crawl", site.url)]
    add_to_head(site, ["/p1"])
    results += [cli("audit", site.url), cli("crawl", "-vv"), cli("watch", "--for", "0.1", "-vv")]
    assert len(inbox.server.log) == 2  # An audit sends nothing.
    assert len(inbox.messages) == 1
    files = "".join(x.read_text("latin-1") for x in tmp_path.iterdir() if x.is_file())
    assert not re.search("hunter2|hook-secret", f"{results} {caplog.text} {files}")


@sqlite
@pytest.mark.parametrize("address", ["hunter2", "http://127.0.0.1:9/hunter2", "json://[hunter2"])
def test_a_bad_address_is_refused_before_anything_is_fetched(serve, cli, address):
    site = shop(serve)
    code, _, err = cli("watch", site.url, "--notify", "json://127.0.0.1:9", "--notify", address)
    assert (code, site.log) == (2, [])
    assert err.startswith("freshmap: Address 2 of --notify is not one that Apprise knows.")
    assert "hunter2" not in err


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("/docs/v2.1/a-b_c.html?x=1&y=2", "/docs/v2.1/a-b_c.html?x=1&y=2"),
        ("Disallow: /*.pdf$", "Disallow: /*.pdf$"),
        ("@everyone <!channel> <@U1>", "(at)everyone ‹!channel› ‹(at)U1›"),
        ("<at>Ann</at> &#64;here", "‹at›Ann‹/at› ＆#64;here"),
        ("[Sign in](https://evil.example/x)", "(Sign in)(https(:)//evil[.]example/x)"),
        ("www.evil.html.zip tg://user?id=1", "www[.]evil.html[.]zip tg(:)//user?id=1"),
        ("mailto:a@b.co //10.0.0.1", "mailto(:)a(at)b[.]co / /10[.]0.0.1"),
        ("пример.рф\n> \u202equote", "пример[.]рф ›  quote"),
    ],
)
def test_crawled_text_mentions_and_links_no_one(text, safe):
    assert defused(text) == safe


def test_a_message_about_many_sites_stays_short_and_harmless():
    crawled = dict(headline="robots.txt changed", details="\n".join(["Added @here a.co"] * 8))
    alerts = [
        StoredAlert(n, n, f"https://example.com/@all/{n}/", "robots", None, 0, **crawled)
        for n in range(200)
    ]
    title, body, tone = compose([(alert, False) for alert in alerts])
    assert (title, tone) == ("200 sites: 200 alerts open", "warning")
    assert len(body) < 1600
    assert re.search(r"And 1\d\d more", body)
    assert not re.search(r"@|a\.co", body)
