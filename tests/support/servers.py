"""A small web on loopback that can be told to misbehave."""

import contextlib
import re
import socket
import struct
import sys
import time
import zlib
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from threading import Event, Thread

SO_TIMESTAMP = 29
BOOT = time.time() - time.monotonic()


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    type: str | None = "text/html"


@dataclass
class Seen:
    path: str
    headers: Message
    at: float


def links(*hrefs):
    return "".join(f'<a href="{href}">to {href}</a>\n' for href in hrefs)


def redirect(location, status=301, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


def in_turn(*replies):
    """Give each reply once, and the last for ever."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def arrival(connection):
    """Return when the next request reached Linux, which a busy thread may read much later."""
    if sys.platform != "linux" or type(connection) is not socket.socket:
        return None
    for *_, stamp in connection.recvmsg(1, 64, socket.MSG_PEEK)[1]:
        seconds, micros = struct.unpack("ll", stamp)
        return seconds + micros / 1e6 - BOOT
    return None


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        self.arrived = arrival(self.connection)
        super().handle_one_request()

    def do_GET(self):
        site = self.server.site
        site.log.append(Seen(self.path, self.headers, self.arrived or time.monotonic()))
        reply = site.pages.get(self.path, site.fallback)
        if callable(reply):
            reply = reply(self)
        if reply is None:  # The route wrote to the socket itself.
            self.close_connection = True
        else:
            self.send(reply if isinstance(reply, Reply) else Reply(reply))

    def do_POST(self):
        self.do_GET()

    def do_PUT(self):
        self.do_GET()

    def send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        status, headers = reply.status, {"Content-Type": reply.type, **reply.headers}
        if status == 200:
            etag = headers.setdefault("ETag", f'"{zlib.crc32(body):x}"')
            if etag and self.headers["If-None-Match"] == etag:
                status, body = 304, b""
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def handle(self):
        with contextlib.suppress(OSError):  # The crawler hangs up on what it does not want.
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer's would also look up the address's name.


class Site:
    """`pages` maps a path to HTML, a Reply, or a function of the request that gives either."""

    def __init__(self, pages, fallback=None, tls=None, address="127.0.0.1"):
        self.pages, self.fallback = dict(pages), fallback or Reply(status=404)
        self.log = []
        self.closing = Event()
        self.server = Server((address, 0), Handler)
        self.server.site = self
        if sys.platform == "linux":
            self.server.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.address, self.port = self.server.server_address
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"
        self.url = f"{self.origin}/"
        self._accepting = Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def _accept(self):
        """Unlike `serve_forever`, this does not poll."""
        while not self.closing.is_set():
            self.server.handle_request()

    @property
    def requested(self):
        return [seen.path for seen in self.visits]

    @property
    def visits(self):
        """The requests for pages: robots.txt and sitemaps aside."""
        aside = re.compile(r"/robots\.txt|.*/sitemap(_index)?\.xml")
        return [seen for seen in self.log if not aside.fullmatch(seen.path)]

    def states(self, index):
        return {path: url.state for path, url in self.rows(index).items()}

    def rows(self, index):
        ours = (url for url in index.urls() if url.url.startswith(self.url))
        return {url.url.removeprefix(self.origin): url for url in ours}

    def close(self):
        if self.closing.is_set():
            return
        self.closing.set()
        with socket.socket() as waking:
            waking.connect((self.address, self.port))
        self._accepting.join()
        self.server.server_close()


def snapshot(index):
    """All that must not depend on the order of fetches, or on interruptions."""
    columns = "url, state, status, reason, site, depth, redirect_to, title, inlinks, duplicate_of"
    return list(index.sql(f"SELECT {columns} FROM urls ORDER BY url")), list(index.links())


def urlset(origin, *entries):
    """A sitemap. Each entry is a path, or a path and a dictionary of its other fields."""
    lines = []
    for entry in entries:
        path, fields = (entry, {}) if isinstance(entry, str) else entry
        tags = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
        lines.append(f"<url><loc>{origin}{path}</loc>{tags}</url>\n")
    opening = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
    return Reply(f"{opening}\n{''.join(lines)}</urlset>", type="application/xml")
