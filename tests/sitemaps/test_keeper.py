import json
from pathlib import Path

import freshmap
from tests.support.servers import Reply, links

KEY = "0123456789abcdef"


def test_watch_rewrites_and_submits_after_changes_and_retries_a_failure(serve, index):
    site, sent, notices, statuses = serve({"/": links("/a")}, fallback="page"), [], [], [200, 403]

    def indexnow(request):
        sent.append(json.loads(request.rfile.read(int(request.headers["Content-Length"]))))
        return Reply(status=statuses.pop(0) if statuses else 200)

    keeper = freshmap.SitemapKeeper(
        index,
        out="public",
        base_url="https://example.com/",
        site=site.url,
        to="indexnow",
        endpoint=serve({"/": indexnow}).url,
        key=KEY,
        on_notice=notices.append,
    )
    index.watch(site.url, duration="3d", check_every=0, after_changes=keeper)
    site.pages["/a"] = links("/b")
    index.watch(duration="15d", check_every=0, after_changes=keeper)
    paths = [sorted(url.removeprefix("https://example.com") for url in x["urlList"]) for x in sent]
    assert paths == [["/", "/a"], ["/a", "/b"], ["/a", "/b"]]
    assert "https://example.com/b" in [x.loc for x in freshmap.read_sitemap("public/sitemap.xml")]
    assert sum("tried again" in notice for notice in notices) == 1
    assert KEY not in "".join(notices)


def test_watch_refuses_a_bad_route_before_it_starts(serve, cli):
    site = serve({"/": "home"})
    assert cli("watch", site.url, "--submit", "altavista").code == 2
    assert site.log == []
    assert cli("crawl", site.url).code == 0  # On a busy machine, watch may end before it fetches.
    assert cli("watch", site.url, "--write-sitemap", "public", "--for", "0.01").code == 0
    assert site.url in Path("public/sitemap.xml").read_text()


def test_watch_submits_the_sitemap_of_the_one_site_that_the_index_remembers(serve, index, cli):
    site, engine = serve({"/": "home"}), serve({}, fallback="thanks")
    index.crawl(site.url)
    flags = "--submit", "ping:google", "--endpoint", engine.url, "--for", "0.5"
    assert cli("watch", *flags).code == 0
    assert [row.sitemap for row in index.submissions()] == [f"{site.url}sitemap.xml"]
    index.crawl(engine.url)
    assert "--sitemap-url" in cli("watch", *flags).err


def test_one_url_is_told_in_the_singular(serve, index):
    index.crawl(serve({"/": "home"}).url)
    notices = []
    assert freshmap.SitemapKeeper(index, out="public", on_notice=notices.append)()
    assert notices == ["Wrote the sitemap: 1 URL."]
