"""The sitemap of a crawled site."""

import json
from email.utils import formatdate
from pathlib import Path

import pytest

from freshmap import UsageError
from freshmap.sitemaps.write.queries import is_canonical
from tests.sitemaps.written import contents, entries
from tests.support.servers import Reply, links, redirect

LIVE = "https://example.com/"
DAY = 86400


def canonical(url):
    return f'<link rel="canonical" href="{url}">'


def alternate(code, url):
    return f'<link rel="alternate" hreflang="{code}" href="{url}">'


def modified(at):
    return Reply("A page.", headers={"Last-Modified": formatdate(at, usegmt=True)})


@pytest.fixture
def crawled(serve, index):
    """Crawl pages, under a front page that links to them all unless they bring their own."""

    def crawl(pages, **settings):
        site = serve({"/": links(*pages), **pages})
        index.crawl(site.url, **settings)
        return site

    return crawl


def field(name):
    return {loc.removeprefix(LIVE[:-1]): entry[name] for loc, entry in entries().items()}


@pytest.mark.parametrize(
    ("path", "named", "base", "expected"),
    [
        ("a", None, None, True),
        ("a", "file:///a", None, True),
        ("a/", "http://s.test/a/index.html", None, True),
        ("a?page=2", "http://s.test/a", None, False),
        ("a", f"{LIVE}a", None, False),
        ("a/index.html", f"{LIVE}a/", LIVE[:-1], True),
        ("a", f"{LIVE}b", LIVE, False),
        ("a", f"{LIVE}docs/a", f"{LIVE}docs/", True),
    ],
)
def test_is_canonical(path, named, base, expected):
    assert is_canonical(f"http://s.test/{path}", named, base, "http://s.test/") is expected


def test_only_indexable_pages_are_listed(crawled, index):
    home = links("index.html", "a", "hidden", "copy", "moved", "gone", "file.pdf", "local")
    site = crawled(
        {
            "/": home,
            "/index.html": home,
            "/a": canonical("/a"),
            "/hidden": '<meta name="robots" content="noindex">',
            "/copy": canonical("/a"),
            "/moved": redirect("/a"),
            "/file.pdf": Reply("%PDF", type="application/pdf"),
            "/local": canonical("file:///build/local.html"),
        }
    )
    written = index.write_sitemap("out")
    assert list(entries()) == [site.url, f"{site.url}a", f"{site.url}local"]
    assert written.robots_line == f"Sitemap: {site.url}sitemap.xml"
    assert len(written.notices) == 2


@pytest.mark.parametrize("home", [LIVE, f"{LIVE}docs/"])
def test_a_staging_copy_names_the_flag_that_maps_it(crawled, index, home):
    crawled({"/": canonical(home) + links("a/index.html"), "/a/index.html": canonical(f"{home}a/")})
    with pytest.raises(UsageError, match=f"--base-url {home} "):
        index.write_sitemap("out")
    assert not contents()
    assert not index.write_sitemap("out", base_url=home).notices
    assert list(entries()) == [home, f"{home}a/"]


@pytest.mark.parametrize("names_itself", [True, False])
def test_alternates_move_to_the_new_origin(crawled, index, names_itself):
    header = '</about>; rel="alternate"; hreflang="en", </gone>; rel=alternate; hreflang=fr'
    crawled(
        {
            "/about": alternate("da", "/da/om") + alternate("en", "/about") * names_itself,
            "/da/om": Reply(alternate("da", "om") * names_itself or "Om", headers={"Link": header}),
            "/gone": Reply(status=404),
        }
    )
    (notice,) = index.write_sitemap("out", base_url="example.com").notices
    both = {"en": f"{LIVE}about", "da": f"{LIVE}da/om"}
    assert field("alternates") == {"/": {}, "/about": both, "/da/om": both}
    assert "broken" in notice


def test_images_are_those_of_the_content(crawled, index):
    shown = '<img src="a.png" srcset="b.png 2x"><img src="a.png"><img src="data:image/png,x">'
    crawled({"/": f'<nav><img src="logo.png"></nav><main>Text {shown}</main>'})
    index.write_sitemap("out", base_url=LIVE)
    assert field("images") == {"/": []}
    index.write_sitemap("out", base_url=LIVE, images=True)
    assert field("images") == {"/": [f"{LIVE}a.png"]}


def test_lastmod_needs_a_credible_date(crawled, index, clock):
    stated = '<meta property="article:modified_time" content="2020-05-06">'
    crawled(
        {"/old": modified(1e9), "/epoch": modified(1), "/ahead": modified(clock.now + DAY)}
        | {"/stated": stated}
        | {f"/built{n}": modified(1.7e9 + 100 * n) for n in range(5)}
    )
    index.write_sitemap("out", base_url=LIVE)
    dates = {path: date for path, date in field("lastmod").items() if date}
    assert dates == {"/old": "2001-09-09T01:46:40Z", "/stated": "2020-05-06"}


def test_dates_and_rates_follow_the_changes_seen(crawled, index, clock):
    site = crawled({"/news": "<main>The first story.</main>"})
    index.write_sitemap("out", base_url=LIVE)
    assert field("changefreq") == field("lastmod") == {"/": None, "/news": None}
    for story in ("Rain is coming soon.", "A bridge has opened.", "Our team won at last."):
        clock.sleep(DAY)
        site.pages["/news"] = f"<main>{story}</main>"
        index.crawl(site.url)
    clock.sleep(60)
    index.write_sitemap("out", base_url=LIVE)
    assert field("changefreq") == {"/": "weekly", "/news": "daily"}
    assert field("lastmod") == {"/": None, "/news": "2027-01-18T08:00:00Z"}
    index.crawl(site.url)
    assert not index.write_sitemap("out", base_url=LIVE).changed


def test_priority_follows_rank(crawled, index):
    crawled({"/": links("a", "b"), "/a": links("/"), "/b": links("/", "a")})
    index.write_sitemap("out", base_url=LIVE)
    assert field("priority") == {"/": "1.0", "/a": "0.6", "/b": "0.1"}


def test_an_unfinished_crawl_is_refused_unless_forced(crawled, index):
    crawled({"/a": "A", "/b": "B"}, max_pages=2)
    with pytest.raises(UsageError, match="unfinished: 1 URL"):
        index.write_sitemap("out")
    written = index.write_sitemap("out", force=True)
    assert written.urls == 2
    assert "unfinished" in written.notices[0]


def test_one_of_several_sites_must_be_chosen(crawled, index):
    crawled({"/a": "A"})
    other = crawled({"/b": "B"})
    with pytest.raises(UsageError, match="--site"):
        index.write_sitemap("out")
    index.write_sitemap("out", site=other.url)
    assert list(entries()) == [other.url, f"{other.url}b"]


def test_the_command(crawled, cli):
    site = crawled({"/a": "A"})
    assert f"\nSitemap: {site.url}sitemap.xml\n" in cli("sitemap", "write", "--out", "out").out
    assert "up to date: 2 URLs" in cli("sitemap", "write", "--out", "out").out
    Path("list.txt").write_text("/x\n")
    from_list = "sitemap", "write", "--out", "out", "--from", "list.txt", "--gzip"
    assert cli(*from_list).code == 2
    printed = json.loads(cli(*from_list, "--base-url", LIVE, "--format", "json").out)
    assert [Path(name).name for name in printed["files"]] == ["sitemap.xml", "sitemap-1.xml.gz"]
    assert list(entries()) == [f"{LIVE}x"]


@pytest.mark.parametrize(
    ("barred", "base", "listed"),
    [
        ("/a", None, [""]),
        ("/a", "https://e.test/", [""]),
        ("/", "https://e.test/", ["", "a"]),  # The ban is the staging copy's alone.
    ],
)
def test_a_ban_on_the_search_engine(crawled, index, barred, base, listed):
    robots = f"User-agent: Googlebot\nDisallow: {barred}"
    site = crawled({"/": links("/a"), "/a": "<p>A", "/robots.txt": robots})
    written = index.write_sitemap("out", base_url=base)
    assert list(entries()) == [(base or site.url) + path for path in listed]
    assert any("robots.txt bars" in notice for notice in written.notices) is ("a" not in listed)


POST = '<article><time datetime="2024-01-05"></time>{}</article>'
COMMENT = '<article class="{}"><time datetime="2024-03-01"></time></article>'


@pytest.mark.parametrize(
    ("html", "lastmod"),
    [
        (POST.format("") + COMMENT.format("comment-body") * 3, "2024-01-05"),
        (POST.format("") + f'<div id="comments">{COMMENT.format("")}</div>', "2024-01-05"),
        (POST.format(COMMENT.format("comment")), "2024-01-05"),
        (POST.format("") * 2, None),
    ],
)
@pytest.mark.same_sql
def test_comments_do_not_hide_a_date(crawled, index, html, lastmod):
    site = crawled({"/": html})
    index.write_sitemap("out")
    assert entries()[site.url].get("lastmod") == lastmod
