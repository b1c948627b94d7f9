"""Crawls with --render, in real Chromium."""

import json
import socket
from contextlib import closing

import pytest

from freshmap import UsageError
from freshmap.fetch import guard
from freshmap.fetch.browser import launch
from tests.support.programs import lacking
from tests.support.servers import Reply, links, redirect


@pytest.fixture(scope="module", autouse=True)
def _browser():
    try:
        launch.require(None)
    except UsageError:
        lacking("Chromium")


def js(code, **options):
    return Reply(code, type="text/javascript", **options)


def data(value, **options):
    return Reply(json.dumps(value), type="application/json", **options)


def running(code):
    return f"<!doctype html><body><script>{LINK}{code}</script>"


def targets(index, site, path="/"):
    found = (link for link in index.links() if link.source == site.origin + path)
    return {link.target.removeprefix(site.origin) for link in found if link.kind in ("a", "meta")}


LINK = "const link = to => document.body.insertAdjacentHTML('beforeend', `<a href=${to}>go</a>`);"
SHELL = Reply(
    '<meta charset=latin1><div id="app"></div><script type="module" src="/app.js"></script>'
)
APP = js("""
    import {view} from "./view.js";
    const page = await (await fetch("/api" + location.pathname)).json();
    document.title = page.title;
    document.querySelector("#app").innerHTML = view(page);
""")
VIEW = js("""
    export const view = page =>
        `<main><h1>${page.title}</h1><p>${page.text ?? ""}</p><img src="/logo.png">
        ${page.links.map(to => `<a href="${to}">${to}</a>`).join(" ")}</main>`;
""")


@pytest.fixture
def app(serve):
    pages = {
        "/app.js": redirect("/v2/app.js"),
        "/v2/app.js": APP,
        "/v2/view.js": VIEW,
        "/api/": data({"title": "Café ☕", "links": ["/shop", "/about"]}),
        "/api/shop": data({"title": "Shop", "links": ["/tea"]}),
        "/api/about": data({"title": "About", "links": ["/"]}),
        "/api/tea": data({"title": "Tea", "links": []}),
    }
    return serve(pages | dict.fromkeys(["/", "/shop", "/about", "/tea"], SHELL))


def test_a_single_page_app_is_fully_crawled(app, index):
    plain = index.crawl(app.url)
    assert plain.ok == 1
    assert "--render" in plain.notices[0]
    app.log.clear()

    summary = index.crawl(app.url, render=True, max_pages=4)
    titles = {path: row.title for path, row in app.rows(index).items() if row.state == "ok"}
    assert titles == {"/": "Café ☕", "/shop": "Shop", "/about": "About", "/tea": "Tea"}
    assert (summary.fetched, summary.complete, summary.notices) == (4, True, ())
    assert sorted(app.requested) == sorted(app.pages)  # Each once, and no image.


def test_a_change_behind_the_same_shell_is_seen_and_an_outage_is_not(app, index, clock):
    app.pages["/api/"] = data({"title": "Home", "text": "We sell tea.", "links": ["/gone"]})
    index.crawl(app.url, render=True, retries=0)
    before = len(list(index.changes()))

    app.pages["/api/"] = Reply(status=500)
    clock.sleep(3600)
    summary = index.crawl(app.url, retries=0)
    assert "/api/ failed: HTTP 500" in summary.notices[0]
    assert targets(index, app) == {"/gone"}
    assert len(list(index.changes())) == before

    app.pages["/api/"] = data({"title": "Home", "text": "Shut for good.", "links": ["/gone"]})
    clock.sleep(3600)
    index.crawl(app.url)
    assert [change.url for change in index.changes()][before:] == [app.url]
    assert app.rows(index)["/"].error is None


def test_what_scripts_do_ends_up_in_the_page(serve, index):
    def echo(request):
        return request.rfile.read(int(request.headers["Content-Length"]))

    scripts = {
        "/late": "setTimeout(() => link('/found'), 700)",
        "/dialog": "alert(1); confirm(2); link('/found')",
        "/leaves": "location.replace('/found')",
        "/router": "history.replaceState(null, '', '/found')",
        "/shadow": "document.body.attachShadow({mode: 'open'}).innerHTML = '<a href=/found>x</a>'",
        "/post": "fetch('/echo', {method: 'POST', body: '/found'}).then(r => r.text()).then(link)",
        "/worker": "new Worker('/worker.js').onmessage = e => link(e.data)",
        "/polls": "link('/found'); setInterval(() => fetch('/found'), 20)",
    }
    pages = {path: running(code) for path, code in scripts.items()}
    worker = js("fetch('/found').then(answer => postMessage(answer.url))")
    site = serve(pages | {"/": links(*pages), "/echo": echo, "/worker.js": worker, "/found": "hi"})
    assert index.crawl(site.url, render=True).notices == ()
    assert {path: targets(index, site, path) for path in pages} == {x: {"/found"} for x in pages}


def test_an_endless_script_neither_stops_the_crawl_nor_wipes_the_page(serve, index):
    site = serve({"/": running("link('/a')"), "/a": "a"})
    index.crawl(site.url, render=True)
    site.pages["/"] = running("for (;;);")
    summary = index.crawl(site.url, timeout=1.5)
    assert summary.complete
    assert "a script ran for over 1.5 s" in site.rows(index)["/"].error
    assert targets(index, site) == {"/a"}
    assert not any(summary.changes.values())


def test_robots_politeness_and_credentials_hold_for_subresources(serve, index):
    code = """Promise.allSettled(['/1', '/2', '/3', '/4', '/hop'].map(path => fetch(path)))
        .then(() => link('mailto:done'))"""
    rules = Reply("User-agent: *\nDisallow: /private", type="text/plain")
    site = serve({"/": running(code), "/robots.txt": rules, "/hop": redirect("/private")})
    summary = index.crawl(
        site.url, render=True, delay=0.6, timeout=2.5, header=["X-Key: k"], sitemaps=False
    )
    assert sorted(site.requested) == ["/", "/1", "/2", "/3", "/4", "/hop"]
    assert site.log[-1].at - site.log[0].at > 3  # Longer than the timeout, which did not count it.
    assert all(seen.headers["X-Key"] == "k" for seen in site.log)
    assert targets(index, site) == {"mailto:done"}
    [notice] = summary.notices
    assert f"robots.txt keeps pages from loading {site.origin}/private" in notice


def test_another_origin_is_loaded_only_when_allowed(serve, index):
    other = serve({"/lib.js": js("link('/a')"), "/closed": data("/leaked")})
    code = f"fetch('{other.url}closed').then(answer => answer.json()).then(link)"
    page = f"{running(code)}<script src=/lib.js></script>"
    site = serve({"/": page, "/lib.js": redirect(f"{other.url}lib.js"), "/a": "a"})
    [notice] = index.crawl(site.url, render=True).notices
    assert other.origin in notice
    assert "--render-host 127.0.0.1" in notice
    assert other.log == []

    index.crawl(site.url, render_host=["127.0.0.1"], header=["X-Key: k"])
    assert targets(index, site) == {"/a"}  # CORS kept /closed from being read.
    assert sorted(other.requested) == ["/closed", "/lib.js"]
    assert not any("X-Key" in seen.headers for seen in other.log)


def test_a_public_site_cannot_load_from_a_private_address(serve, index, monkeypatch):
    monkeypatch.setattr(guard, "is_public", lambda address: address == "127.0.0.1")
    private = serve({}, address="127.0.0.2")
    site = serve({"/": running(f"fetch('{private.url}')")})
    summary = index.crawl(site.url, render=True, render_host=[private.address])
    assert "--allow-private" in summary.notices[0]
    assert private.log == []


def test_a_built_folder_is_rendered(index, tmp_path):
    (built := tmp_path / "built").mkdir()
    (built / "index.html").write_text("<body><script type=module src=app.js></script>")
    (built / "app.js").write_text(f"{LINK} link('missing')")
    index.crawl(built, base_url="https://site.example/", render=True)
    assert [url.url for url in index.urls(state="broken")] == ["https://site.example/missing"]


def test_chromium_itself_reaches_nothing(serve, index):
    with (
        closing(socket.create_server(("127.0.0.1", 0))) as tcp,
        closing(socket.socket(type=socket.SOCK_DGRAM)) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        stream, datagram = (f"127.0.0.1:{x.getsockname()[1]}" for x in (tcp, udp))
        code = f"""
            new WebSocket('ws://{stream}/'); new EventSource('http://{stream}/');
            navigator.sendBeacon('http://{stream}/'); open('http://{stream}/');
            navigator.serviceWorker.register('/worker.js'); new SharedWorker('/worker.js');
            new WebTransport('https://{datagram}/');
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{datagram}'}},
                {{urls: 'turn:{stream}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription();
            fetch('/thing', {{method: 'DELETE'}});
            setTimeout(() => link('mailto:done'), 800);
        """
        hints = "".join(f"<link rel={x} href=//{stream}/>" for x in ("preconnect", "prefetch"))
        page = f"{running(code)}{hints}<iframe src=//{stream}/></iframe><img src=//{stream}/>"
        page += "<link rel=prefetch href=/thing>"
        site = serve({"/": page, "/worker.js": js(f"fetch('http://{stream}/')")})
        index.crawl(site.url, render=True)
        assert targets(index, site) == {"mailto:done"}
        assert "/thing" not in site.requested
        tcp.setblocking(False)
        udp.setblocking(False)
        with pytest.raises(BlockingIOError):
            tcp.accept()
        with pytest.raises(BlockingIOError):
            udp.recv(1)


def test_scripts_are_kept_from_actions(serve, index):
    calls = """
        fetch("/logout"); fetch("/api", {method: "POST", body: "action=delete&id=7"});
        fetch("/data").then(() => link("/done"));
    """
    site = serve({"/": running(calls), "/data": data(1), "/done": ""})
    summary = index.crawl(site.url, render=True)
    assert sorted(site.requested) == ["/", "/data", "/done"]
    assert any("kept from actions" in notice for notice in summary.notices)
