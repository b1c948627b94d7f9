"""The written sitemap follows each verdict, but for a site-wide loss, which is held."""

import re
from email.utils import formatdate
from pathlib import Path

import pytest

import freshmap
from freshmap import SitemapKeeper
from tests.support.alerts import NOINDEX, add_to_head, add_to_robots, mend, page, shop

DAY = 86400
SITEMAP = Path("public/sitemap.xml")
sqlite = pytest.mark.sqlite


def listed(path=SITEMAP):
    return sorted(re.findall(r"<loc>\w+://[^/]*(.*?)<", path.read_text()))


LOSSES = {
    "noindex": lambda site: add_to_head(site, site.paths[:-1]),
    "ban": lambda site: add_to_robots(site, "User-agent: Googlebot\nDisallow: /\nAllow: /p7\n"),
    "canonical": lambda site: add_to_head(
        site, site.paths[:-1], '<link rel="canonical" href="http://127.0.0.1:9/">'
    ),
}


@pytest.mark.postgresql
def test_the_hold_on_postgresql(serve, index):
    test_the_last_good_sitemap_stays_until_the_loss_is_accepted(serve, index, "noindex")


@sqlite
@pytest.mark.parametrize("loss", LOSSES)
def test_the_last_good_sitemap_stays_until_the_loss_is_accepted(serve, index, loss):
    site, engine = shop(serve, 8), serve({}, fallback="Thanks")
    route = dict(to="indexnow", endpoint=engine.url, key="a" * 32)
    index.crawl(site.url)
    index.write_sitemap("public")
    good = SITEMAP.read_bytes()
    LOSSES[loss](site)
    index.crawl()
    kept = index.write_sitemap("public")
    assert (kept.held, kept.changed, kept.urls, SITEMAP.read_bytes()) == (True, False, 9, good)
    assert "the last good sitemap stays" in kept.notices[0]
    index.write_sitemap("elsewhere")
    assert listed(Path("elsewhere/sitemap.xml")) == listed()
    assert index.submit_sitemap(f"{site.url}sitemap.xml", **route).held
    assert not engine.log
    index.crawl(due=True, accept_incident=True)
    index.crawl()
    assert not index.write_sitemap("public").held
    assert listed() == ["/p7"]
    assert index.submit_sitemap(f"{site.url}sitemap.xml", **route).urls == 1


@sqlite
def test_watch_ends_the_hold_on_time_and_says_so_once(serve, index, clock):
    site, notices = shop(serve, 8), []
    options = dict(after_changes=SitemapKeeper(index, out="public", on_notice=notices.append))
    index.watch(site.url, duration="1m", **options)
    LOSSES["noindex"](site)
    index.crawl(hold="2h")
    index.watch(duration="110m", hold="2h", **options)
    assert len(listed()) == 9
    index.watch(duration="20m", hold="2h", **options)
    assert listed() == ["/p7"]
    mend(site)
    index.crawl()
    assert index.write_sitemap("public").urls == 9
    assert [x.split()[0] for x in notices] == ["Wrote", "Most", "Wrote"]


@sqlite
def test_watch_follows_a_ban_and_an_expiry_with_no_fetch_of_the_page(serve, index, clock):
    site, written = shop(serve, 3), []
    expiry = formatdate(clock.now + 1800, usegmt=True)
    add_to_head(site, ["/p0"], f'<meta name="robots" content="unavailable_after: {expiry}">')
    keeper = SitemapKeeper(index, out="public", on_notice=lambda _: written.append(clock.now))
    options, began = dict(after_changes=keeper, min_ttl="30d"), clock.now
    index.watch(site.url, duration="1h", **options)
    assert (listed(), round((written[-1] - began) / 60)) == (["/", "/p1", "/p2"], 30)
    add_to_robots(site, "User-agent: Googlebot\nDisallow: /p1\n")
    index.watch(duration="6m", **options)
    assert listed() == ["/", "/p2"]


@sqlite
def test_a_folder_is_never_held(index):
    Path("site").mkdir()
    names = [f"p{n}.html" for n in range(6)]
    for head in ("", NOINDEX):
        for name in ("index.html", *names):
            Path("site", name).write_text(page(name, head, *names))
        index.crawl("site", base_url="https://example.com/")
    assert [x.severity for x in index.alerts()] == ["error"]
    with pytest.raises(freshmap.UsageError, match="would be empty"):
        index.write_sitemap("public")
