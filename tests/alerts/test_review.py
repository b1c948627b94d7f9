import csv
import json
import ssl
from datetime import UTC, datetime

import pytest
import trustme

from freshmap.alerts.queries import store
from freshmap.alerts.review import review
from freshmap.index import incidents
from freshmap.index.engine.connect import connected
from freshmap.web.metrics import exposition
from tests.support.alerts import add_to_head, add_to_robots, mend, page, shop
from tests.support.servers import Reply, redirect, urlset

DAY = 86400
THREE = ["/p1", "/p2", "/p3"]
sqlite = pytest.mark.sqlite


def remove_and_unlist(site):
    site.pages = {x: y for x, y in site.pages.items() if x in ("/", "/robots.txt", *site.paths[:8])}
    site.pages["/map.xml"] = urlset(site.origin, *site.paths[:8])


def noindex_and_unlist(site):
    add_to_head(site, site.paths[1:7])
    site.pages["/map.xml"] = urlset(site.origin, "/", *site.paths[7:])


def discourage_search_engines(site):
    add_to_head(site, site.paths)
    site.pages["/robots.txt"] = Reply("User-agent: *\nAllow: /\n")
    del site.pages["/map.xml"]


def serving(**pages):
    return lambda site: site.pages.update({f"/{x.replace('_', '.')}": y for x, y in pages.items()})


# What breaks, and the alert's kind, severity, pages and words.
CAUSES = {
    "noindex": (
        lambda site: add_to_head(site, THREE),
        ("indexability", "warning", 3, "3 pages lost indexability (noindex): /p1; /p2; /p3."),
    ),
    "ban": (
        lambda site: add_to_robots(site, "Disallow: /p1\n"),
        ("robots", "warning", 3, "bars Googlebot from 3 pages: Added Disallow: /p1."),
    ),
    "shrinking": (
        lambda site: site.pages.update({"/map.xml": urlset(site.origin, "/", *THREE)}),
        ("sitemap", "error", 9, "The sitemap shrank from 13 URLs to 4"),
    ),
    "bad link": (
        serving(p1=page("/p1", "", "/", "/old"), old=redirect("/lost")),
        ("broken-links", "warning", 1, "/lost (404), linked from /p1."),
    ),
    "broken sitemap": (
        serving(map_xml=Reply(status=403)),
        ("sitemap", "error", 13, "/map.xml (HTTP 403 Forbidden)"),
    ),
    "canonical": (
        lambda site: add_to_head(site, ["/"], '<link rel="canonical" href="/p1">'),
        ("indexability", "error", 1, "(canonical to another URL): / -> /p1."),
    ),
    "another agent's ban": (
        lambda site: add_to_robots(site, "User-agent: GPTBot\nDisallow: /\n"),
        ("robots", "notice", 0, "robots.txt changed: Added Disallow: / (for GPTBot)."),
    ),
    "site-wide ban": (
        lambda site: add_to_robots(site, "User-agent: Googlebot\nDisallow: /\n"),
        ("robots", "error", 13, "Added Disallow: / (for Googlebot)."),
    ),
    "unnamed sitemap": (
        serving(robots_txt=Reply("User-agent: *\nAllow: /\n")),
        ("robots", "notice", 0, "Removed Sitemap: http"),
    ),
    "removal": (remove_and_unlist, ("broken-links", "error", 1, "5 links broke, on 1 page")),
    "noindex, and unlisted": (noindex_and_unlist, ("indexability", "warning", 6, "and 3 more.")),
    "one switch": (discourage_search_engines, ("indexability", "error", 13, "The site (13 pages)")),
}


@pytest.mark.parametrize("name", ["ban", "shrinking", "bad link", "broken sitemap"])
@pytest.mark.postgresql
def test_each_kind_opens_and_closes_on_postgresql(serve, index, clock, name):
    test_one_cause_gives_one_alert_which_closes_when_it_is_mended(serve, index, clock, name)


@sqlite
@pytest.mark.parametrize("name", CAUSES)
def test_one_cause_gives_one_alert_which_closes_when_it_is_mended(serve, index, clock, name):
    spoil, (*expected, words) = CAUSES[name]
    site = shop(serve)
    index.crawl(site.url)
    spoil(site)
    assert any(words in notice for notice in index.crawl().notices)
    clock.sleep(60)
    index.crawl()
    [alert] = index.alerts()
    assert [alert.kind, alert.severity, alert.pages, alert.closed_at] == [*expected, None]
    assert (alert.site, alert.opened_at.timestamp()) == (site.url, clock.now - 60)
    assert words in alert.message
    mend(site)
    index.crawl()
    [closed] = index.alerts()
    assert (closed.id, closed.pages, closed.closed_at.timestamp()) == (1, alert.pages, clock.now)
    assert not list(index.alerts(only_open=True))


@sqlite
@pytest.mark.parametrize("name", ["noindex", "ban", "shrinking", "bad link", "broken sitemap"])
def test_what_lasts_is_taken_as_meant_and_then_expires(serve, index, clock, name):
    site = shop(serve)
    index.crawl(site.url)
    CAUSES[name][0](site)
    index.crawl()
    clock.sleep(7 * DAY)
    index.crawl()
    index.crawl()
    [alert] = index.alerts()
    assert alert.message.endswith("It has stood for 7 days, and is taken as meant.")
    clock.sleep(31 * DAY)
    assert not list(index.alerts())


@sqlite
def test_a_first_crawl_an_upgrade_and_new_settings_open_nothing(serve, index):
    site = shop(serve)
    for name in ("noindex", "ban", "bad link", "broken sitemap"):
        CAUSES[name][0](site)
    add_to_head(site, ["/p5"], '<meta name="bingbot" content="noindex"><img src="/no.png">')
    index.crawl(site.url, max_pages=3)
    index.crawl()
    index.crawl(judge_as="bingbot", assets=True)
    assert index.show(f"{site.url}p5").why_not == "noindex"
    add_to_head(site, ["/p6"])
    with connected(index.path, "write") as db, db.transaction():  # As a migration leaves it.
        db.execute("DELETE FROM baseline")
    index.crawl()
    assert not list(index.alerts())
    add_to_head(site, ["/p7"])
    index.crawl(min_ttl=60)
    assert [x.message for x in index.alerts()] == ["1 page lost indexability (noindex): /p7."]


@sqlite
def test_noise_and_minor_pages_open_nothing(serve, index):
    site = shop(serve)
    site.pages |= {"/p1": page("/p1", "", "/", "/deep"), "/deep": page("Deep")}
    index.crawl(site.url)
    rules = f"# Built at noon\r\nsitemap:{site.url}map.xml\r\n\r\nuser-agent: *\r\nallow:  / # all"
    site.pages |= {"/robots.txt": Reply(rules), "/deep": page("Deep", "", "/lost")}
    site.pages["/map.xml"] = urlset(site.origin, *site.paths[:-2])
    index.crawl()
    assert not list(index.alerts())
    site.pages["/p2"] = page("/p2", "", "/", "/lost")
    index.crawl()
    assert [(x.kind, x.pages) for x in index.alerts()] == [("broken-links", 2)]


def test_alerts_grow_and_are_listed_by_rank(serve, index, cli):
    site = shop(serve)
    index.crawl(site.url)
    for path in THREE:
        add_to_head(site, [path])
        index.crawl()
    site.pages["/"] += '<a href="/lost">Lost</a>'
    index.crawl()
    rows = json.loads(cli("alerts", "--format", "json").out)
    listed = [(row["id"], row["kind"], row["pages"]) for row in rows]
    assert listed == [(2, "broken-links", 1), (1, "indexability", 3)]
    head, *_ = csv.reader(cli("alerts", "--format", "csv").out.splitlines())
    assert head == ["id", "site", "kind", "severity", "opened_at", "closed_at", "pages", "message"]
    assert rows[0]["message"] in cli("alerts", "--open", "--site", site.url).out
    assert "2 open" in cli("status").out
    with connected(index.path, "read") as db:
        gauge = f'freshmap_open_alerts{{site="{site.url}",kind="indexability"}} 1\n'
        assert gauge in exposition(db, 0).decode()


def test_a_review_that_is_cut_short_is_made_up_for_by_a_worker(serve, index, monkeypatch):
    site = shop(serve)
    index.crawl(site.url)
    add_to_head(site, THREE)
    with monkeypatch.context() as patch:
        patch.setattr(store, "expire", lambda *_: 1 / 0)  # The last write of its transaction.
        with pytest.raises(ZeroDivisionError):
            index.crawl()
    assert not list(index.alerts())
    index.work(stages="batch", idle=0)
    index.crawl()
    assert [(x.id, x.pages) for x in index.alerts()] == [(1, 3)]


def test_each_incident_has_one_alert_and_holds_back_the_others(serve, index, clock):
    site = shop(serve)
    index.crawl(site.url)
    with connected(index.path, "write") as db:
        brief = incidents.note(
            db, incidents.Place(1, 1), "gone", "8 of 8 pages tried answer 404", clock.now
        )
        incidents.close(db, brief, clock.now + 1)
        lasting = incidents.note(
            db, incidents.Place(1, 1), "gone", "5 of 5 pages tried answer 410", clock.now + 2
        )
        db.execute("UPDATE host SET robots = ?1, robots_applied = ?1", [b"Sitemap: /new.xml"])
        db.execute("UPDATE site SET unreviewed = TRUE")
        for _ in range(2):
            review(db, clock.now + 3)
        second, first = index.alerts()
        assert (first.kind, first.severity, first.pages) == ("incident", "error", 13)
        assert "8 of 8 pages tried answer 404" in first.message
        assert first.message.endswith("The site is well again.")
        assert second.closed_at is None
        incidents.believe(db, lasting, clock.now + 4)
        incidents.close(db, lasting, clock.now + 4)
        review(db, clock.now + 5)
        second, first = index.alerts()
        assert second.message.endswith("what the site now answers was published.")
        assert not store.awaiting_review(db, clock.now + 99 * DAY)[0]


def test_a_certificate_is_told_of_before_it_expires(serve, index, clock):
    clock.now = datetime.now(UTC).timestamp()
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path("ca.pem")

    def issue(days):
        start, end = (datetime.fromtimestamp(clock.now + x * DAY, UTC) for x in (-10, days))
        authority.issue_cert("127.0.0.1", not_before=start, not_after=end).configure_cert(context)

    def severities():
        index.crawl(site.url, ca_file="ca.pem", ignore_robots=True)
        return [(x.kind, x.severity) for x in index.alerts(only_open=True)]

    issue(5)
    site = serve({"/": "Home"}, tls=context)
    assert severities() == [("certificate", "warning")]
    clock.sleep(3 * DAY)
    assert severities() == [("certificate", "error")]
    issue(8)  # Its host is now known to renew certificates that live for days.
    assert severities() == []
    assert next(index.alerts()).message.endswith("The certificate was renewed.")
