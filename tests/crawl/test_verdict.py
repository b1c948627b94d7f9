"""The verdict on each URL, by Google's rules for robots directives, canonicals and redirects."""

import pytest

from tests.support.servers import Reply, links, redirect

TEXT = "<h1>Tea</h1><p>" + "Steep it for two minutes. " * 50


def page(head="", body=TEXT, **headers):
    fields = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(f"<html><head>{head}</head><body>{body}</body></html>", headers=fields)


def meta(content, name="robots"):
    return page(f'<meta name="{name}" content="{content}">')


def tagged(value):
    return page(X_Robots_Tag=value)


def canonical(*hrefs, more="", **headers):
    return page("".join(f'<link rel="canonical" href="{x}" {more}>' for x in hrefs), **headers)


def refresh(content, body=TEXT):
    return page(f'<meta http-equiv="refresh" content="{content}">', body)


RULES = {
    "/plain": (page(), None),
    # Robots directives.
    "/all": (meta("all"), None),
    "/noindex": (meta("noindex"), "noindex"),
    "/none": (meta("none"), "noindex"),
    "/upper-case": (meta("NOFOLLOW, NOINDEX", "ROBOTS"), "noindex"),
    "/for-google": (meta("noindex", "GoogleBot"), "noindex"),
    "/for-news": (meta("noindex", "googlebot-news"), None),
    "/for-bing": (meta("noindex", "bingbot"), None),
    "/for-us": (meta("noindex", "freshmap"), None),
    "/in-the-body": (page(body=f'{TEXT}<meta name="robots" content="noindex">'), "noindex"),
    "/in-a-template": (page('<template><meta name="robots" content="noindex"></template>'), None),
    "/conflict": (meta("index, noindex"), "noindex"),
    "/embedded": (meta("noindex, indexifembedded"), "noindex"),
    "/harmless": (meta("nofollow, nosnippet, noarchive, notranslate, noimageindex"), None),
    "/no-preview": (meta("max-image-preview: none, max-snippet:0, max-video-preview:-1"), None),
    "/after-a-value": (meta("max-snippet:20 noindex"), "noindex"),
    "/after-a-typo": (meta("max-snippets:-1, noindex"), "noindex"),
    "/expired": (meta("unavailable_after: 2020-09-21"), "noindex"),
    "/expired-rfc-822": (tagged("unavailable_after: 25 Jun 2010 15:00:00 PST"), "noindex"),
    "/expired-rfc-850": (tagged("unavailable_after: Friday, 25-Jun-10 15:00:00 GMT"), "noindex"),
    "/expires-later": (meta("unavailable_after: 2099-01-01"), None),
    "/no-date": (meta("unavailable_after: soon"), None),
    "/header": (tagged("noindex"), "noindex"),
    "/header-google": (tagged("googlebot: noindex"), "noindex"),
    "/header-other": (tagged("otherbot: noindex, nofollow"), None),
    "/header-both": (tagged("otherbot: noindex, googlebot: nofollow"), None),
    "/header-second": (tagged("otherbot: nofollow, googlebot: nofollow, noindex"), "noindex"),
    "/header-expiry": (tagged("otherbot: unavailable_after: 2020-01-01"), None),
    "/a.pdf": (Reply("%PDF", type="application/pdf", headers={"X-Robots-Tag": "none"}), "noindex"),
    # Canonicals.
    "/own": (canonical("/own#top"), None),
    "/folder/index.html": (canonical("/folder/"), None),
    "/other": (canonical("/plain"), "canonical"),
    "/other-host": (canonical("https://example.com/other-host"), "canonical"),
    "/twice": (canonical("/plain", "/plain"), "canonical"),
    "/disagreeing": (canonical("/plain", "/all"), None),
    "/as-alternate": (canonical("/plain", more='hreflang="de"'), None),
    "/canonical-in-body": (page(body=f'{TEXT}<link rel="canonical" href="/plain">'), None),
    "/after-a-pixel": (
        page('<noscript><img src=a></noscript><link rel=canonical href="/plain">'),
        "canonical",
    ),
    "/no-web-url": (canonical("file:///plain"), None),
    "/link-header": (page(Link='</a.css>; rel=preload, </plain>; rel="canonical"'), "canonical"),
    "/b.pdf": (Reply(type="text/csv", headers={"Link": "</plain>; rel=canonical"}), "canonical"),
    "/header-alternate": (page(Link='</plain>; rel="canonical"; hreflang="de"'), None),
    "/other-rel": (page(Link='</plain>; rel="x-canonical"'), None),
    "/template": (page('<template><link rel="canonical" href="/plain"></template>'), None),
    "/header-disagrees": (canonical("/plain", Link="</all>; rel=canonical"), None),
    # Redirects.
    **{f"/{x}-moved": (redirect("/plain", x), "redirect") for x in (301, 302, 303, 307, 308)},
    "/refresh": (refresh("0; url=/plain"), "redirect"),
    "/delayed": (refresh("30;URL='/plain'", "We have moved."), "redirect"),
    "/refresh-header": (page(Refresh="0; url=/plain"), "redirect"),
    "/reloads": (refresh("60"), None),
    "/short-times-out": (refresh("1800; url=/plain", "Call us."), None),
    "/reloads-no-url": (refresh("300; url=", "Call us."), None),
    "/script-comment": (page('<script>// Moved.\nlocation = "/plain"</script>', ""), "redirect"),
    "/times-out": (refresh("1800; url=/plain"), None),
    "/script": (page('<script>window.location.replace("/plain")</script>', ""), "redirect"),
    "/script-if": (page('<script>if (old) location.href = "/plain"</script>', "Hello"), None),
    # Errors, and robots.txt.
    "/gone": (Reply(status=410), "broken"),
    "/failing": (Reply(status=403), "broken"),
    "/soft": (page("<title>Page not found | Tea</title>", "Sorry."), "not-found"),
    "/docs/404.html": (page("<title>Tea</title>", "Oops."), "not-found"),
    "/issues/404": (page("<title>Kettle leaks</title>", "It does."), None),
    "/phone": (page("<title>Call (404) 555-0100</title>", "Any day."), None),
    "/about-errors": (page("<title>404 Not Found</title>"), None),
    "/not-for-google": (page(), "blocked"),
}
ROBOTS = "User-agent: Googlebot\nDisallow: /not-for-google\n\nUser-agent: *\nDisallow: /not-for-us"


def verdicts(site, index):
    return {path: (row.indexable, row.why_not) for path, row in site.rows(index).items()}


def test_each_rule(serve, index):
    pages = {path: reply for path, (reply, _) in RULES.items()}
    site = serve({**pages, "/": links(*RULES, "/not-for-us", "/logout"), "/robots.txt": ROBOTS})
    index.crawl(site.url, retries=0)
    found = verdicts(site, index)
    assert {x: found[x] for x in RULES} == {x: (not why, why) for x, (_, why) in RULES.items()}
    assert found["/not-for-us"] == found["/logout"] == (None, None)


def test_another_agent_is_remembered(serve, index):
    pages = {"/g": meta("noindex", "googlebot"), "/b": meta("noindex", "bingbot"), "/c": page()}
    site = serve({**pages, "/": links(*pages), "/robots.txt": "User-agent: Bingbot\nDisallow: /c"})
    index.crawl(site.url)
    assert [verdicts(site, index)[x][1] for x in pages] == ["noindex", None, None]
    for settings in ({"judge_as": "bingbot"}, {}):
        index.crawl(**settings)
        assert [verdicts(site, index)[x][1] for x in pages] == [None, "noindex", "blocked"]
    assert all(seen.headers["User-Agent"].startswith("freshmap") for seen in site.log)


def test_the_verdict_follows_robots_txt_and_the_clock(serve, index, clock):
    site = serve({"/": links("/a"), "/a": meta("unavailable_after: 2030-01-01")})
    index.crawl(site.url)
    site.pages["/robots.txt"] = "User-agent: Googlebot\nDisallow: /"
    index.crawl()
    assert set(verdicts(site, index).values()) == {(False, "blocked")}
    del site.pages["/robots.txt"]
    clock.now += 5 * 365 * 86400
    index.crawl()
    assert verdicts(site, index) == {"/": (True, None), "/a": (False, "noindex")}


@pytest.mark.parametrize("kind", ["text/html", "application/pdf"])
def test_a_304_updates_the_headers_and_refetch_replaces_them(serve, index, kind):
    site = serve({"/": links("/a"), "/a": Reply(TEXT, type=kind)})
    index.crawl(site.url)
    for headers, why_not in [({"X-Served-By": "b"}, None), ({"X-Robots-Tag": "none"}, "noindex")]:
        site.pages["/a"].headers = headers
        assert index.crawl().not_modified == 2
        shown = index.show(f"{site.url}a")
        assert (shown.why_not, ("x-served-by", "b") in shown.headers) == (why_not, True)
    site.pages["/a"].headers = {}
    assert index.crawl(refetch=True).not_modified == 0
    assert index.show(f"{site.url}a").indexable
    assert {change.kind for change in index.changes()} == {"new", "signals"}


@pytest.mark.parametrize(
    ("reply", "lang", "words"),
    [
        (
            '<html lang="de_CH"><nav>A B</nav><main>Grüner Tee, bitte<script>a b</script>',
            "de-CH",
            3,
        ),
        ('<meta charset=utf-8><html lang="ja"><p>緑茶をください', "ja", 3),
        (Reply("One two", headers={"Content-Language": "en, fr"}), "en", 2),
        ('<html lang="{{ lang }}">', None, 0),
    ],
)
@pytest.mark.same_sql
def test_language_and_words(serve, index, reply, lang, words):
    site = serve({"/": reply})
    index.crawl(site.url)
    assert [(row.lang, row.words) for row in index.urls()] == [(lang, words)]
