import gzip
import socket
import ssl
import struct

import brotli
import pytest
import trustme

from freshmap import CrawlError
from tests.support.servers import Reply, links, redirect

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"


def stall(request):
    request.server.site.closing.wait(30)


def drip(request):
    request.wfile.write(HEAD + b"\r\n")
    while not request.server.site.closing.wait(0.05):
        request.wfile.write(b"x")


def endless(head, piece=b"x" * 65536):
    def route(request):
        request.wfile.write(head)
        while True:
            request.wfile.write(piece)

    return route


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.rfile.close()
    request.connection.close()


def raw(data):
    return lambda request: request.wfile.write(data) and None


def encoded(body, coding):
    return Reply(body, headers={"Content-Encoding": coding})


@pytest.mark.parametrize(
    ("route", "state", "why"),
    [
        (stall, "broken", "timed out"),
        (drip, "broken", "timed out"),
        (reset, "broken", ""),
        (raw(HEAD + b"Content-Length: 999\r\n\r\n<a href=/lost>"), "broken", "missing"),
        (raw(b"SSH-2.0-OpenSSH\r\n"), "broken", "not HTTP"),
        (endless(HEAD, b"X-More: header\r\n" * 999), "broken", ""),
        (endless(HEAD + b"\r\n"), "skipped", "too large"),
        (encoded(gzip.compress(bytes(50_000_000)), "gzip"), "skipped", "too large"),
        (encoded(b"not gzip at all", "gzip"), "broken", ""),
        (Reply(status=302), "broken", "no valid Location"),
        (redirect("http://[oops"), "broken", "no valid Location"),
        (Reply(status=304), "broken", "304"),
        (Reply(status=999), "broken", "HTTP 999"),
    ],
)
@pytest.mark.same_sql
def test_one_bad_page_never_stops_a_crawl(serve, index, route, state, why):
    site = serve({"/": links("/bad", "/good"), "/bad": route, "/good": "fine"})
    timeout = 1.5 if why == "timed out" else 60  # A busy machine must not be taken for the fault.
    assert index.crawl(site.url, timeout=timeout, retries=0, max_bytes=500_000).complete
    assert site.states(index) == {"/": "ok", "/bad": state, "/good": "ok"}
    bad = site.rows(index)["/bad"]
    assert why in (bad.error or bad.reason)


PAGE = links("/found").encode()


@pytest.mark.parametrize(
    ("reply", "is_followed"),
    [
        (encoded(gzip.compress(PAGE), "gzip"), True),
        (encoded(brotli.compress(PAGE), "br"), True),
        (encoded(PAGE, "UTF-8"), True),
        (Reply(PAGE, type="TEXT/HTML; charset=no-such-thing"), True),
        (Reply(PAGE, type=None), True),
        (raw(b"HTTP/1.1 103 Early Hints\r\nLink: </x>\r\n\r\n" + HEAD + b"\r\n" + PAGE), True),
        (Reply(PAGE, type="text/plain"), False),
        (Reply(b"%PDF-1.4" + PAGE, type=None), False),
        (Reply(bytes(range(256)) * 99), False),
        (Reply(status=204), False),
    ],
)
@pytest.mark.same_sql
def test_types_and_codings(serve, index, reply, is_followed):
    site = serve({"/": reply, "/found": "found"})
    index.crawl(site.url)
    assert site.states(index) == {"/": "ok"} | ({"/found": "ok"} if is_followed else {})


def test_other_files_are_recorded_without_their_bodies(serve, index):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\nContent-Length: 9000000000\r\n\r\n"
    site = serve({"/": links("/film"), "/film": endless(head)})
    index.crawl(site.url)
    film = site.rows(index)["/film"]
    assert (film.state, film.content_type, film.size) == ("ok", "video/mp4", 9_000_000_000)


def test_a_redirect_to_a_local_file_is_not_followed(serve, index, tmp_path):
    (tmp_path / "secret.html").write_text("<title>secret</title>")
    site = serve({"/": links("/a"), "/a": redirect((tmp_path / "secret.html").as_uri())})
    index.crawl(site.url)
    assert [url.state for url in index.urls() if url.url.startswith("file:")] == ["skipped"]


@pytest.mark.parametrize(("name", "is_trusted"), [("127.0.0.1", False), ("other.test", True)])
def test_bad_certificates(serve, index, monkeypatch, name, is_trusted):
    site = serve({"/": "secret"}, tls=tls_for(name, monkeypatch if is_trusted else None))
    with pytest.raises(CrawlError, match="TLS failed"):
        index.crawl(site.url)
    assert site.log == []


def test_a_private_authority_can_be_trusted(serve, index, monkeypatch):
    site = serve({"/": "hello"}, tls=tls_for("127.0.0.1", monkeypatch))
    assert index.crawl(site.url).ok == 1


def tls_for(name, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name).configure_cert(context)
    if monkeypatch:
        authority.cert_pem.write_to_path("ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", "ca.pem")
    return context


@pytest.mark.parametrize("robots", [Reply(status=500), Reply(status=429), stall, reset])
@pytest.mark.same_sql
def test_a_failing_robots_txt_forbids_all_and_changes_nothing(serve, index, robots):
    site = serve({"/": links("/a"), "/a": "a"})
    index.crawl(site.url)
    before = list(index.urls())
    site.pages["/robots.txt"] = robots
    site.log.clear()
    with pytest.raises(CrawlError, match=r"robots\.txt failed"):
        index.crawl(site.url, retries=0, timeout=0.2 if robots is stall else 60)
    assert site.requested == []
    assert list(index.urls()) == before


@pytest.mark.parametrize(
    "robots", [Reply(status=403), redirect("/robots.txt"), endless(HEAD + b"\r\n", b"#\n" * 9999)]
)
@pytest.mark.same_sql
def test_a_robots_txt_with_no_rules_allows_all(serve, index, robots):
    assert index.crawl(serve({"/": "a", "/robots.txt": robots}).url).ok == 1


def test_a_location_in_latin_1_keeps_its_bytes(serve, index):
    site = serve({"/": links("/old"), "/old": redirect("/café"), "/caf%E9": "found"})
    assert index.crawl(site.url).broken == 0
