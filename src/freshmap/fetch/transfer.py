"""One HTTP request on one libcurl handle: its options, its proxy, its limits and its result."""

import os
import socket
import string
from contextlib import ExitStack
from typing import Any
from urllib.parse import quote

import pycurl

from freshmap import urls
from freshmap.fetch import guard
from freshmap.fetch.auth.jar import Jar
from freshmap.fetch.protocol import (
    Fault,
    Request,
    Response,
    Wanted,
    looks_like_html,
    media_type,
    too_large,
)
from freshmap.fetch.trust import certificate_dates, tls_options
from freshmap.models import Headers, header

_ACCEPT = "Accept: text/html,application/xhtml+xml;q=0.9,*/*;q=0.8"
_URL_HEADERS = (b"location:", b"link:", b"refresh:")
_ABORT = 0  # A callback that takes fewer bytes than it was given ends the transfer.
_CHEAPER_TO_DRAIN = 16_384  # Ending a transfer closes its connection, so read a small body out.
_SNIFFED_BYTES = 512
_TLS_FAULTS = {
    pycurl.E_SSL_CONNECT_ERROR,
    pycurl.E_PEER_FAILED_VERIFICATION,
    pycurl.E_SSL_CACERT_BADFILE,
}


def states_plain_length(headers: Headers, size: int) -> bool:
    """Tell whether a gzip body's Content-Length is its `size` once decoded, as it should not be."""
    is_gzip = "gzip" in (header(headers, "content-encoding") or "").lower()
    return is_gzip and header(headers, "content-length") == str(size)


class Transfer:
    def __init__(self, request: Request, jar: Jar, proxy: str, *, decode: bool = True) -> None:
        self.request = request
        self.curl = pycurl.Curl()
        self._proxy = proxy
        self._status: int | None = None
        self._lines: list[bytes] = []
        self._headers: list[tuple[str, str]] | None = None
        self._chunks: list[bytes] = []
        self._size = 0
        self._keeps_body = self._must_sniff = self._ended_by_us = self._connected = False
        self._peer = ""
        self._sockets = ExitStack()  # pycurl works on copies of these.
        self._refused: str | None = None
        self._configure(jar, decode)

    def _configure(self, jar: Jar, decode: bool) -> None:
        request, setopt = self.request, self.curl.setopt
        setopt(pycurl.URL, request.url)
        setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        setopt(pycurl.PATH_AS_IS, True)
        setopt(pycurl.NOSIGNAL, True)
        setopt(pycurl.TIMEOUT_MS, min(max(1, round(request.timeout * 1000)), 2**31 - 1))
        setopt(pycurl.USERAGENT, request.user_agent.encode())
        setopt(pycurl.SHARE, jar.share)
        setopt(pycurl.COOKIEFILE, "")  # Turns cookies on; reads no file.
        # Given apart, a proxy's password cannot turn up in libcurl's messages.
        address, login = split_login(self._proxy)
        setopt(pycurl.PROXY, address.encode())
        if login:
            setopt(pycurl.PROXYUSERPWD, login.encode())
        setopt(pycurl.NOPROXY, "")
        setopt(pycurl.HEADERFUNCTION, self._on_header)
        setopt(pycurl.WRITEFUNCTION, self._on_body)
        setopt(pycurl.PREREQFUNCTION, self._on_connected)
        if request.body is not None:
            setopt(pycurl.POSTFIELDS, request.body)
        if request.method:
            setopt(pycurl.CUSTOMREQUEST, request.method)
        if decode:
            setopt(pycurl.ACCEPT_ENCODING, "")
        if request.public_only and not self._proxy:
            setopt(pycurl.OPENSOCKETFUNCTION, self._open_public_socket)
        for option, value in tls_options(request, self._proxy):
            setopt(option, value)
        if typed := jar.typed_cookies(request.url):
            setopt(pycurl.COOKIE, typed.encode())  # libcurl joins these to the jar's.
        fields = list(request.headers)
        if request.credential:
            fields = [*map(jar.with_csrf_token, fields), *request.credential.headers]
        if not any(field[:7].lower() == "accept:" for field in fields):
            fields.append(_ACCEPT)
        setopt(pycurl.HTTPHEADER, [field.encode() for field in fields])

    def _open_public_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        """Open a socket only to a public address. This runs after DNS, which cannot evade it."""
        if not guard.is_public(address.addr[0]):
            self._refused = address.addr[0]
            return pycurl.SOCKET_BAD
        try:
            return self._sockets.enter_context(
                socket.socket(address.family, address.socktype, address.protocol)
            )
        except OSError:
            return pycurl.SOCKET_BAD

    def _on_connected(self, peer: str, *_: object) -> int:
        # A connection that another site's request opened may be reused for this one.
        if self.request.public_only and not self._proxy and not guard.is_public(peer):
            self._refused = peer
            return pycurl.PREREQFUNC_ABORT
        if self.request.on_send and not self.request.on_send():
            return pycurl.PREREQFUNC_ABORT
        self._connected, self._peer, self._refused = True, peer, None
        self._lines, self._headers = [], None  # What came before was a proxy's answer.
        return pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> int | None:
        if self._headers is not None or not self._connected:  # A trailer, or a proxy's answer.
            return None
        if not line.isspace():
            self._lines.append(line)
            return None
        lines, self._lines = self._lines, []
        code = b"".join(lines[:1]).split()[1:2]
        status = int(code[0][:3]) if code and code[0][:3].isdigit() else 0
        if 100 <= status < 200:
            return None
        self._status, self._headers = status, _read_fields(lines[1:])
        return self._choose_body(status, self._headers)

    def _choose_body(self, status: int, headers: list[tuple[str, str]]) -> int | None:
        wanted = self.request.wanted
        if wanted is Wanted.EVEN_ERRORS:
            self._keeps_body = True
        elif 200 <= status < 300:
            declared = media_type(header(headers, "content-type"))
            self._must_sniff = wanted is Wanted.PAGE and declared is None
            self._keeps_body = wanted.takes(declared)
        if self._keeps_body or status in (204, 304):
            return None
        length = header(headers, "content-length") or ""
        if length.isdecimal() and len(length) < 10 and int(length) <= _CHEAPER_TO_DRAIN:
            return None
        self._ended_by_us = True
        return _ABORT

    def _on_body(self, chunk: bytes) -> int | None:
        self._size += len(chunk)
        if self._keeps_body:
            self._chunks.append(chunk)
            if self._must_sniff and self._size >= _SNIFFED_BYTES:
                self._sniff()
        if self._size > (self.request.max_bytes if self._keeps_body else _CHEAPER_TO_DRAIN):
            self._ended_by_us = True
            return _ABORT
        return None

    def _sniff(self) -> None:
        self._must_sniff = False
        self._keeps_body = looks_like_html(b"".join(self._chunks))

    def has_unknown_coding(self, code: int) -> bool:
        """Browsers ignore a Content-Encoding such as `UTF-8`, on which libcurl gives up."""
        coding = (header(self._headers or (), "content-encoding") or "").lower()
        is_known = any(name in coding for name in ("gzip", "deflate", "br", "zstd", "compress"))
        return code == pycurl.E_BAD_CONTENT_ENCODING and not is_known

    def finish(self, code: int, message: str) -> Response:
        """Build the response from libcurl's result."""
        info, request = self.curl.getinfo, self.request
        if self._must_sniff:
            self._sniff()
        response = Response(self._status, self._headers or (), seconds=info(pycurl.TOTAL_TIME))
        if self._status is not None:
            response.latency = info(pycurl.STARTTRANSFER_TIME) - info(pycurl.PRETRANSFER_TIME)
            if self._proxy:  # It hides the server's address, so only the URL can tell.
                response.is_public = guard.private_literal(request.url) is None
            else:
                response.is_public = guard.is_public(self._peer)
            if request.reads_certificate:
                response.certificate = certificate_dates(self.curl)
        if self._keeps_body and self._ended_by_us:
            response.body = b"".join(self._chunks)[: request.max_bytes]
            response.fault = Fault.TOO_LARGE
            response.error = too_large(request)
        elif self._status is None or (code and self._keeps_body and not self._is_whole(code)):
            response.status = None
            response.fault, response.error = self._diagnose(code, message)
        elif self._keeps_body:
            response.body = b"".join(self._chunks)
        return response

    def _is_whole(self, code: int) -> bool:
        """Tell whether all of a body came, though libcurl waited for more."""
        has_waited = code in (pycurl.E_PARTIAL_FILE, pycurl.E_OPERATION_TIMEDOUT)
        return has_waited and states_plain_length(self._headers or (), self._size)

    def close(self) -> None:
        self.curl.close()
        self._sockets.close()

    def _diagnose(self, code: int, message: str) -> tuple[Fault, str]:
        if self._refused:
            return Fault.FORBIDDEN, guard.refusal(self._refused)
        if code in _TLS_FAULTS:
            is_passing = code == pycurl.E_SSL_CONNECT_ERROR
            return Fault.UNREACHABLE if is_passing else Fault.INSECURE, f"TLS failed: {message}"
        if code == pycurl.E_OPERATION_TIMEDOUT:
            message = f"timed out after {self.request.timeout:g} s (--timeout)"
        elif code in (0, pycurl.E_UNSUPPORTED_PROTOCOL, pycurl.E_FTP_WEIRD_SERVER_REPLY):
            message = f"the answer is not HTTP: {message or 'no status line'}"
        # When a kept connection dies, libcurl makes another, so a failure to connect can come late.
        is_the_urls = (
            self._connected and code != pycurl.E_COULDNT_CONNECT
        ) or code == pycurl.E_URL_MALFORMAT
        if self._proxy and not self._connected:
            message = f"through the proxy: {message}"
        return Fault.CUT_SHORT if is_the_urls else Fault.UNREACHABLE, message


def _read_fields(lines: list[bytes]) -> list[tuple[str, str]]:
    fields = []
    for line in lines:
        holds_url = line.lower().startswith(_URL_HEADERS)  # Its bytes must go back as they came.
        text = (
            quote(line, string.printable) if holds_url else line.decode(errors="backslashreplace")
        )
        name, colon, value = text.partition(":")
        if colon:
            fields.append((name.strip().lower(), value.strip()))
    return fields


def proxy_for(origin: str, named: str | None) -> str:
    """Return the named proxy, else the environment's, which never serves loopback. '' is none."""
    if named:
        return named
    if urls.is_loopback(origin) or not any(name.lower().endswith("_proxy") for name in os.environ):
        return ""
    from urllib import request

    scheme, _, authority = origin.partition("://")
    proxies = request.getproxies()
    return "" if request.proxy_bypass(authority) else proxies.get(scheme, proxies.get("all", ""))


def split_login(proxy: str) -> tuple[str, str]:
    """Return a proxy's address without its `user:password`, and that."""
    scheme, mark, rest = proxy.partition("://") if "://" in proxy else ("", "", proxy)
    login, _, host = rest.rpartition("@")
    return scheme + mark + host, login
