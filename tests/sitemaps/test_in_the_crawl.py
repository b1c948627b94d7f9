import gzip
import time

import pytest

from tests.support.servers import Reply, links, redirect, urlset

HOUR, DAY = 3600, 86400


def index_of(*urls):
    parts = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in urls)
    return Reply(f"<sitemapindex>{parts}</sitemapindex>", type="application/xml")


def listed(site, index):
    return sorted(path for path, url in site.rows(index).items() if url.in_sitemap)


def test_listed_pages_that_no_link_reaches_are_indexed(serve, index):
    site = serve({"/": links("/a"), "/a": "a", "/lone": links("/behind"), "/behind": "b"})
    site.pages["/sitemap.xml"] = urlset(site.origin, "/a", "/lone")
    assert index.crawl(site.url).fetched == 4
    found = {path: (url.state, url.depth, url.in_sitemap) for path, url in site.rows(index).items()}
    assert found == {
        "/": ("ok", 0, False),
        "/a": ("ok", 1, True),
        "/lone": ("ok", None, True),
        "/behind": ("ok", None, False),
    }


def test_robots_txt_indexes_redirects_gzip_and_other_hosts_all_lead_on(serve, index):
    cdn, site = serve({}), serve({"/": "home"}, fallback="page")
    site.pages |= {
        "/robots.txt": "Sitemap: /old.xml",
        "/old.xml": redirect("/top.xml"),
        "/top.xml": index_of("/top.xml", "/inner.xml", f"{cdn.url}far.txt"),
        "/inner.xml": index_of("/top.xml", "/part.gz"),
        "/part.gz": Reply(gzip.compress(urlset(site.origin, "/a").body.encode()), type=None),
    }
    cdn.pages["/far.txt"] = Reply(f"{site.url}b\n{cdn.url}outside\n", type="text/plain")
    summary = index.crawl(site.url, header="X-Key: secret")
    assert listed(site, index) == ["/a", "/b"]
    assert summary.fetched == 3
    assert "relative address" in summary.notices[0]
    assert [(seen.path, seen.headers["X-Key"]) for seen in cdn.visits] == [("/far.txt", None)]


@pytest.mark.parametrize(
    ("later", "kept"),
    [
        (Reply(status=503), ["/a", "/b"]),
        (Reply(status=404), []),
        (Reply(gzip.compress(b"<urlset>" + b" " * 53_000_000)), ["/a", "/b"]),
        ("cut", ["/a", "/b"]),
        ("shorter", ["/a"]),
    ],
)
def test_what_a_failing_sitemap_listed_is_kept_unless_it_is_gone(serve, index, later, kept):
    site = serve({"/": "home", "/robots.txt": "", "/a": "a", "/b": "b"})
    site.pages["/sitemap.xml"] = urlset(site.origin, "/a", "/b")
    index.crawl(site.url)
    shorter = urlset(site.origin, "/a")
    made = {"cut": Reply(shorter.body[:-9]), "shorter": shorter}
    site.pages["/sitemap.xml"] = made[later] if isinstance(later, str) else later
    index.crawl(retries=0)
    assert listed(site, index) == kept


def test_no_sitemaps_and_max_depth_hold(serve, index):
    site = serve({"/": links("/1"), "/1": links("/2")}, fallback="page")
    site.pages["/sitemap.xml"] = urlset(site.origin, "/1", "/2", "/lone")
    index.crawl(site.url, no_sitemaps=True, max_depth=1)
    assert [seen.path for seen in site.log] == ["/robots.txt", "/", "/1"]
    index.crawl(sitemaps=True)
    assert set(site.requested) == {"/", "/1"}
    index.crawl(max_depth="default")
    assert set(site.requested) == {"/", "/1", "/2", "/lone"}


def test_a_wider_scope_takes_more_from_an_unchanged_sitemap(serve, index):
    site = serve({}, fallback="page")
    site.pages["/sitemap.xml"] = urlset(site.origin, "/docs/a", "/blog/b")
    index.crawl(f"{site.url}docs/")
    assert listed(site, index) == ["/docs/a"]
    index.crawl(scope="/")
    assert listed(site, index) == ["/blog/b", "/docs/a"]


def test_priority_and_changefreq_seed_the_queue_and_the_ttl(serve, index, clock):
    site = serve({"/": links("/low", "/plain")}, fallback="page")
    site.pages["/sitemap.xml"] = urlset(
        site.origin,
        ("/low", dict(priority=0.1, changefreq="never")),
        ("/high", dict(priority=0.9, changefreq="hourly")),
    )
    index.crawl(site.url, per_host=1)
    assert site.requested == ["/", "/high", "/plain", "/low"]
    ttls = [site.rows(index)[path].ttl for path in ("/high", "/plain", "/low")]
    assert ttls == [HOUR, DAY, 14 * DAY]
    clock.now += HOUR
    index.crawl(due=True)
    assert site.rows(index)["/high"].ttl == 2 * HOUR


class Blog:
    """Sixty weekly pages, whose sitemap dates are `honest`, `stamped` or `frozen`."""

    def __init__(self, serve, clock, dates):
        self.clock, self.dates, self.site = clock, dates, serve({"/": "home"})
        self.edited = dict.fromkeys((f"/{n}" for n in range(60)), clock.now - 30 * DAY)
        self.edit()

    def edit(self, *paths):
        self.clock.now += 60
        for path, then in self.edited.items():
            if path in paths or path not in self.site.pages:
                word = "".join(chr(97 + int(digit)) for digit in str(int(self.clock.now)))
                self.site.pages[path] = f"<main><p>Post {path} says {word}.</p></main>"
            if self.dates == "stamped" or (self.dates == "honest" and path in paths):
                then = self.clock.now
            self.edited[path] = then
        entries = [
            (path, dict(changefreq="yearly", lastmod=time.strftime("%FT%TZ", time.gmtime(then))))
            for path, then in self.edited.items()
        ]
        self.site.pages["/sitemap.xml"] = urlset(self.site.origin, *entries)

    def later(self, index, seconds):
        """Return the pages that `crawl --due` asks for, though their TTLs have not run out."""
        self.clock.now += seconds
        rows = self.site.rows(index)
        due = {path for path, url in rows.items() if url.due_at.timestamp() <= self.clock.now + 1}
        self.site.log.clear()
        index.crawl(due=True)
        return set(self.site.requested) - due


@pytest.mark.parametrize(("settings", "longest"), [({}, 84 * DAY), ({"max_ttl": "14d"}, 14 * DAY)])
@pytest.mark.sqlite
def test_honest_dates_bring_visits_forward_and_put_others_off(
    serve, index, clock, settings, longest
):
    blog = Blog(serve, clock, "honest")
    index.crawl(blog.site.url, **settings)
    for path in ("/1", "/2", "/3", "/4"):
        blog.edit(path)
        assert blog.later(index, 7 * HOUR) <= {path}
        assert index.show(blog.site.origin + path).changed_at.timestamp() == clock.now
    index.watch(duration="15d", check_every=0)
    waits = [url.due_at - url.fetched_at for url in index.urls()]
    assert max(waits).total_seconds() == pytest.approx(longest, rel=0.01)


def test_a_build_stamp_is_learnt_from_a_small_sample(serve, index, clock):
    blog = Blog(serve, clock, "stamped")
    index.crawl(blog.site.url)
    blog.edit()
    assert 0 < len(blog.later(index, 2 * HOUR)) <= 10
    blog.edit()
    assert blog.later(index, 2 * DAY) == set()
    assert any(seen.path == "/sitemap.xml" for seen in blog.site.log)


@pytest.mark.same_sql
@pytest.mark.parametrize("fate", ["frozen", "gone"])
def test_visits_that_were_put_off_come_back_when_the_dates_fail(serve, index, clock, fate):
    blog = Blog(serve, clock, "honest")
    index.crawl(blog.site.url)
    blog.edit("/1", "/2", "/3", "/4")
    index.watch(duration="15d", check_every=0)
    assert "proved honest" in index.show(f"{blog.site.url}9").ttl_reason
    if fate == "gone":
        del blog.site.pages["/sitemap.xml"]
    else:
        blog.dates = "frozen"
        blog.edit("/1", "/2")
        index.crawl()
    index.watch(duration="2d", check_every=0)
    waits = [url.due_at - url.fetched_at for url in index.urls()]
    assert max(waits).total_seconds() <= 14 * DAY + 1


def test_watch_finds_a_page_that_only_the_sitemap_adds(serve, index, clock):
    site = serve({"/": "home"}, fallback="page")
    site.pages["/sitemap.xml"] = urlset(site.origin, "/")
    index.watch(site.url, duration="3d", check_every=0)
    site.pages["/sitemap.xml"] = urlset(site.origin, "/", "/news")
    seen = []
    index.watch(duration="7h", on_change=seen.append)
    assert [(change.kind, change.url) for change in seen] == [("new", f"{site.url}news")]


def test_the_audit_names_a_build_stamp_whose_dates_are_no_longer_tried(serve, index, clock):
    blog = Blog(serve, clock, "stamped")
    index.crawl(blog.site.url)
    for wait in (2 * HOUR, 2 * DAY):
        blog.edit()
        blog.later(index, wait)
    stamped = [found.url for found in index.audit_sitemaps() if found.code == "sitemap-lastmod"]
    assert f"{blog.site.url}sitemap.xml" in stamped


def test_a_part_that_is_gone_sends_the_crawl_back_to_its_index(serve, index, clock):
    site = serve({"/": "home", "/a": "a", "/sitemap.xml": index_of("/old.xml")})
    site.pages["/old.xml"] = urlset(site.origin, "/a")
    index.crawl(site.url, rules=[{"match": "/sitemap.xml", "min_ttl": "5d"}])
    site.pages |= {"/sitemap.xml": index_of("/new.xml"), "/new.xml": site.pages.pop("/old.xml")}
    clock.now += 2 * HOUR
    index.crawl(due=True)
    assert listed(site, index) == ["/a"]
