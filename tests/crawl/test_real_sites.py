import json
import ssl
from pathlib import Path

import pytest
import trustme

from freshmap import CrawlError, UsageError
from tests.support.servers import Reply, links, redirect, urlset

PRODUCTION = "https://production.invalid"


@pytest.mark.parametrize("form", ["text", "csv", "sitemap", "url"])
@pytest.mark.same_sql
def test_a_list_follows_nothing(serve, index, cli, form):
    one, two = serve({"/a": links("/b"), "/moved": redirect("/c")}), serve({"/x/y": links("z")})
    listed = [f"{one.url}a", f"{one.url}moved", f"{one.url}dead", f"{two.url}x/y"]
    texts = {
        "text": "\r\n".join(listed),
        "csv": "Title,URL\n" + "".join(f"t,{x}\n" for x in listed),
    }
    Path("list").write_text(texts.get(form) or urlset("", *listed).body, encoding="utf-8-sig")
    source = serve({"/s.xml": urlset("", *listed)}).url + "s.xml" if form == "url" else "list"
    summary = json.loads(cli("crawl", "--list", source, "--format", "json").out)
    assert (summary["fetched"], summary["complete"], summary["broken"]) == (4, True, 1)
    assert [seen.path for seen in two.log] == ["/robots.txt", "/x/y"]
    index.crawl()
    assert "/b" not in one.requested
    index.crawl(f"{one.url}a")
    assert "/b" in one.requested


def test_a_list_leaves_the_rest_of_a_known_site_alone(serve, index):
    site = serve({"/": links("/a", "/b"), "/new": links("/newer")}, fallback="page")
    index.crawl(site.url, max_pages=2)
    site.log.clear()
    index.crawl(url_list=[site.url, f"{site.url}new"])
    assert sorted(site.requested) == ["/", "/new"]


@pytest.mark.parametrize("start", ["production", "staging"])
def test_production_urls_are_fetched_from_the_mapped_server(serve, index, start):
    site = serve({"/b": "b", "/c": "c", "/lone": "l", "/robots.txt": f"Sitemap: {PRODUCTION}/s"})
    site.pages |= {
        "/": links(f"{PRODUCTION}/a", f"{site.url}c"),
        "/a": redirect(f"{site.url}b"),
        "/s": urlset(PRODUCTION, "/lone"),
    }
    typed = (PRODUCTION if start == "production" else site.url).replace("://", "://me:pw@")
    index.crawl(typed, map=f"{PRODUCTION}={site.origin}")
    assert index.crawl(user="me:pw").fetched == 5
    assert [url.url for url in index.urls(state="ok")] == [
        PRODUCTION + path for path in ("/", "/b", "/c", "/lone")
    ]
    assert {link.state for link in index.links()} == {"ok"}
    assert {seen.headers["Authorization"] for seen in site.log} == {"Basic bWU6cHc="}


def test_subdomains_join_the_site(serve, index):
    site = serve({}, fallback="page")
    hosts = ("www.shop.localhost", "api.shop.localhost", "workshop.localhost")
    start, *others = (f"http://{host}:{site.port}/" for host in hosts)
    site.pages["/"] = links(*others)
    index.crawl(start, subdomains=True)
    assert [(url.state, url.site) for url in index.urls()] == [
        ("ok", start),
        ("skipped", None),
        ("ok", start),
    ]


def test_dropped_parameters_make_one_page(serve, index):
    hrefs = (
        "/a?utm_source=x&id=1",
        "/a?id=1&GCLID=2",
        "/a?ref=3",
        "/cdn-cgi/l/email-protection#1a",
    )
    site = serve({"/": links(*hrefs)}, fallback="page")
    index.crawl(site.url, drop_tracking=True, drop_param="ref")
    assert sorted(site.requested) == ["/", "/a", "/a?id=1"]
    assert [link.state for link in index.links()] == ["ok", "ok", "ok", "unchecked"]


@pytest.mark.parametrize(
    "text",
    [
        "# Netscape\r\n\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsid\ts3\r\n"
        "other.test\tTRUE\t/\tFALSE\t0\tfar\t1\r\n127.0.0.1\tFALSE\t/\tFALSE\t5\told\t1\r\n",
        '{"cookies": [{"domain": "127.0.0.1", "name": "sid", "value": "s3", "expires": -1}]}',
    ],
)
def test_a_cookie_file_gives_the_origin_its_own_cookies(serve, index, text):
    Path("jar").write_text(text, encoding="utf-8-sig")
    site = serve({"/": "home"})
    index.crawl(site.url, cookies="jar")
    assert {seen.headers["Cookie"] for seen in site.log} == {"sid=s3"}
    with pytest.raises(UsageError, match="no live cookie"):
        index.crawl(f"http://localhost:{site.port}/", cookies="jar")


def test_a_private_ca_or_one_hosts_bad_certificate(serve, index):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    site = serve({"/": "home"}, tls=context)
    for refused in ({}, dict(insecure="localhost")):
        with pytest.raises(CrawlError, match="--ca-file"):
            index.crawl(site.url, **refused)
    assert index.crawl(site.url, ca_file="ca.pem").ok == 1
    assert index.crawl(site.url, insecure="127.0.0.1").fetched == 1


def test_assets_are_found_in_lazy_images_previews_and_css(serve, index):
    page = """<meta property="og:image" content="/og.png"><link rel=stylesheet href=/c/s.css>
        <style>/* url(no.png) */
        p { content: "url(no.png)"; background: URL( 'in.png' ), url(data:,x), url(#f) }</style>
        <img data-src=lazy.png data-srcset="2x.png 2x" style="mask: url(mask.png)">"""
    css = '@namespace url(http://ns.invalid/);\n@import "more.css";\na { src: url(../f.woff?#x) }'
    site = serve({"/": page, "/c/s.css": Reply(css, type="text/css")})
    index.crawl(site.url, assets=True)
    assert [(x.kind, x.line, x.target.removeprefix(site.url), x.state) for x in index.links()] == [
        ("meta", 1, "og.png", "broken"),
        ("link", 1, "c/s.css", "ok"),
        ("style", 3, "in.png", "broken"),
        ("img", 4, "lazy.png", "broken"),
        ("img", 4, "2x.png", "broken"),
        ("style", 4, "mask.png", "broken"),
        ("css", 2, "c/more.css", "broken"),
        ("css", 3, "f.woff?", "broken"),
    ]


def test_a_cookie_with_a_null_value_is_sent_empty(serve, index):
    site = serve({"/": "home"})
    Path("jar").write_text('[{"domain": "127.0.0.1", "name": "sid", "value": null}]')
    index.crawl(site.url, cookies="jar")
    assert {seen.headers["Cookie"] for seen in site.log} == {"sid="}
