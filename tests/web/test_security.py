import asyncio
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

import freshmap
from freshmap.web import guard
from tests.web.client import request

TOKEN = "0123456789abcdef"


@pytest.fixture
def crawled(serve, index):
    index.crawl(serve({"/": "<title>Home</title>"}).url)
    return index


@pytest.fixture
def server(crawled):
    with freshmap.serve(crawled, port=0) as server:
        yield server


def test_only_loopback_names_are_answered(server):
    assert (server.url, server.token) == (f"http://127.0.0.1:{server.port}/", None)
    for host in "localhost", "LOCALHOST:1", "127.0.0.1:8765", "[::1]:80", "docs.localhost":
        assert request(server.port, "/api/status", Host=host).status == 200, host
    for host in "a.test", "localhost.a.test", "127.0.0.1.a.test", "localhost@a.test", "0.0.0.0", "":
        for target in "/", "/api/status", "/metrics":
            assert request(server.port, target, Host=host).status == 403, host


def test_nothing_but_reading_is_allowed(server):
    for method in "POST", "PUT", "DELETE", "PATCH", "OPTIONS":
        answer = request(server.port, "/api/urls", method)
        assert (answer.status, answer.headers["Allow"]) == (405, "GET, HEAD")
    assert request(server.port, "/api/urls.csv", "HEAD")[::2] == (200, "")


def test_every_answer_carries_the_policy(server):
    for target in "/urls", "/static/app.js", "/api/urls", "/api/urls.csv", "/metrics", "/<script>":
        headers = request(server.port, target).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in headers


def test_only_the_views_own_files_are_served(server):
    assert request(server.port, "/static/app.js").headers.get_content_type() == "text/javascript"
    for name in "../app.py", "%2e%2e/app.py", "", "../templates/base.html", "%00":
        assert request(server.port, f"/static/{name}").status == 404


def test_a_token_works_for_scripts_and_browsers(crawled):
    with freshmap.serve(crawled, port=0, token=TOKEN) as server:
        for target in "/", "/static/app.js", "/api/urls", "/metrics", "/?token=wr%C3%B6ng":
            assert request(server.port, target, Authorization="Bearer wrong").status == 401
        bearer = dict(Authorization=f"Bearer {TOKEN}", Host="proxy.test")
        assert request(server.port, "/api/urls", **bearer).status == 200
        welcome = request(server.port, f"/urls?token={TOKEN}&q=a%0D%0Ab")
        assert (welcome.status, welcome.headers["Location"]) == (303, "/urls?q=a%0D%0Ab")
        assert request(server.port, f"//a.test?token={TOKEN}").headers["Location"] == "/a.test"
        cookie, *attributes = welcome.headers["Set-Cookie"].split("; ")
        assert "HttpOnly" in attributes
        assert request(server.port, "/api/urls", Cookie=f"other={{; {cookie}").status == 200


def test_an_address_off_loopback_gets_a_token(crawled, monkeypatch):
    assert not any(map(guard.is_loopback, ["0.0.0.0", "::", "192.0.2.1"]))
    monkeypatch.setattr(guard, "is_loopback", lambda _: False)  # So that no test listens outside.
    with freshmap.serve(crawled, port=0) as server:
        assert request(server.port, "/api/status").status == 401
        assert request(server.port, f"/api/status?{urlsplit(server.url).query}").status == 200


@pytest.mark.sqlite
@pytest.mark.postgresql
def test_serving_needs_an_index(cli):
    result = cli("serve", "--port", 0)
    assert (result.code, "There is no index" in result.err) == (2, True)


def test_bad_flags_say_what_to_do(server, cli):
    for flags, words in [
        (["--port", server.port], "in use"),
        (["--port", 70000], "65535"),
        (["--port", 0, "--token", "short"], "16 or more"),
        (["--port", 0, "--site", "http://127.0.0.1:1/"], "not a site of this index"),
        (["--port", 0, "--old-base-url", "http://127.0.0.1:1/"], "Add --against"),
    ]:
        result = cli("serve", *flags)
        assert (result.code, words in result.err) == (2, True)


def test_the_command_serves_until_it_is_stopped_and_leaves_nothing(crawled, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    command = [sys.executable, "-m", "freshmap", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            port = urlsplit(process.stdout.readline()).port
            assert request(port, "/api/sitemaps?wait=1").status == 200
        finally:
            process.send_signal(signal.SIGTERM)
    assert (process.returncode, list(scratch.iterdir())) == (0, [])


def test_stopping_during_a_download_prints_no_traceback(monkeypatch, caplog):
    async def endless(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})
        await asyncio.Event().wait()

    monkeypatch.setattr("freshmap.web.serving._SECONDS_TO_FINISH", 0)
    server = freshmap.Server(endless, socket.create_server(("127.0.0.1", 0)), "", None, ExitStack())
    with closing(HTTPConnection("127.0.0.1", server.port)) as client, server:
        client.request("GET", "/")
        download = client.getresponse()
    download.close()
    assert "Cancel 1 running task" in caplog.text
    assert "Traceback" not in caplog.text
