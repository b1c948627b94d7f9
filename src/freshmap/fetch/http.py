"""The HTTP fetcher: many transfers on one thread, through libcurl's multi interface."""

import selectors
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote

import pycurl

from freshmap import urls
from freshmap.errors import UsageError
from freshmap.fetch import guard
from freshmap.fetch.auth import secrets
from freshmap.fetch.auth.cookies import from_set_cookie
from freshmap.fetch.auth.credentials import Credential, basic
from freshmap.fetch.auth.jar import Jar
from freshmap.fetch.auth.redaction import Redactor
from freshmap.fetch.protocol import Callback, Fault, Request, Response, log_request
from freshmap.fetch.transfer import Transfer, proxy_for, split_login
from freshmap.models import Headers

_SELECTOR_EVENTS = {
    pycurl.POLL_IN: selectors.EVENT_READ,
    pycurl.POLL_OUT: selectors.EVENT_WRITE,
    pycurl.POLL_INOUT: selectors.EVENT_READ | selectors.EVENT_WRITE,
}


def possible_concurrency(wanted: int | None = None) -> int:
    """Return how many requests the limit on open files allows. Each may hold three."""
    wanted = wanted or 1000
    if sys.platform == "win32":
        return min(wanted, 128)
    import resource

    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return wanted if files == resource.RLIM_INFINITY else min(max(files // 4, 16), wanted)


def _secrets_sent(credential: Credential | None, proxy_login: str) -> Iterator[secrets.Secret]:
    if proxy_login:
        yield from secrets.of_header(basic(unquote(proxy_login)))
    if credential:
        for header in credential.headers:
            yield from secrets.of_header(header)
        for cookie in credential.cookies:
            yield from secrets.of_cookie(cookie)


class HttpFetcher:
    """Fetches over HTTP. It follows no redirects: the crawl treats each hop as a URL of its own.

    Every answer is redacted here, so no later stage can store or print an echoed credential.
    """

    def __init__(self) -> None:
        if not hasattr(pycurl, "PREREQFUNCTION"):
            raise UsageError(
                "freshmap needs libcurl 7.80 or newer, and pycurl was built with an older one."
                " Run: pip install --force-reinstall --only-binary :all: pycurl"
            )
        self._selector = selectors.DefaultSelector()
        self._watched: set[int] = set()
        self._multi = pycurl.CurlMulti()
        self._multi.setopt(pycurl.M_SOCKETFUNCTION, self._watch_socket)
        self._multi.setopt(pycurl.M_MAXCONNECTS, possible_concurrency())
        self._jars: dict[Credential | str, Jar] = {}
        self._redactors: dict[tuple[Credential | None, str], Redactor] = {}
        self._proxies: dict[tuple[str, str | None], str] = {}
        self._running: dict[pycurl.Curl, tuple[Transfer, Callback]] = {}
        self._finished: list[tuple[Callback, Response]] = []

    def start(self, request: Request, done: Callback, *, decode: bool = True) -> None:
        if request.public_only and (address := guard.private_literal(request.url)):
            response = Response(fault=Fault.FORBIDDEN, error=guard.refusal(address))
            log_request(request, response)
            self._finished.append((done, response))
            return
        transfer = Transfer(request, self._jar(request), self._proxy(request), decode=decode)
        self._running[transfer.curl] = transfer, done
        self._multi.add_handle(transfer.curl)

    def advance(self, timeout: float) -> None:
        if (curl_timeout := self._multi.timeout()) >= 0:
            timeout = min(timeout, curl_timeout / 1000)
        if self._finished:
            timeout = 0
        if self._watched:
            for key, _ in self._selector.select(timeout):
                self._multi.socket_action(key.fd, 0)
        elif timeout:  # Windows cannot select on nothing.
            time.sleep(timeout)
        self._multi.socket_action(pycurl.SOCKET_TIMEOUT, 0)
        _, succeeded, failed = self._multi.info_read()
        for curl in succeeded:
            self._finish(curl, 0, "")
        for curl, code, message in failed:
            self._finish(curl, code, message)
        finished, self._finished = self._finished, []
        for done, response in finished:
            done(response)

    def exchange(self, request: Request) -> Response:
        """Make one request, and wait for its answer."""
        answers: list[Response] = []
        self.start(request, answers.append)
        while not answers:
            self.advance(0.2)
        return answers[0]

    def close(self) -> None:
        for curl, (transfer, _) in self._running.items():
            self._multi.remove_handle(curl)
            transfer.close()
        self._running.clear()
        self._multi.close()
        self._selector.close()

    def _finish(self, curl: pycurl.Curl, code: int, message: str) -> None:
        transfer, done = self._running.pop(curl)
        response = transfer.finish(code, message)
        self._multi.remove_handle(curl)
        transfer.close()
        self._note_cookies(transfer.request, response.headers)
        if redactor := self._redactor(transfer.request):
            redactor.redact(response)
        log_request(transfer.request, response, redactor.redact_text if redactor else str)
        if transfer.has_unknown_coding(code):
            self.start(transfer.request, done, decode=False)
        else:
            self._finished.append((done, response))

    def _note_cookies(self, request: Request, headers: Headers) -> None:
        """Add the session cookies that a server sets to the secrets that are redacted."""
        if (credential := request.credential) is None or not (redactor := self._redactor(request)):
            return
        for name, value in headers:
            if name == "set-cookie" and value.isprintable():
                cookie = from_set_cookie(value, request.url)
                self._jar(request).note(cookie, request.url)
                is_given = any(cookie.name == given.name for given in credential.cookies)
                if cookie.is_live and (is_given or secrets.is_session(cookie)):
                    redactor.learn(secrets.of_cookie(cookie))

    def _redactor(self, request: Request) -> Redactor | None:
        key = request.credential, split_login(self._proxy(request))[1]
        if any(key) and key not in self._redactors:
            origin = request.credential.origin if request.credential else ""
            self._redactors[key] = Redactor(_secrets_sent(*key), origin)
        return self._redactors.get(key)

    def _jar(self, request: Request) -> Jar:
        """Each origin has a jar, which an https twin shares if it shares the credential."""
        key = request.credential or urls.origin(request.url)
        if key not in self._jars:
            self._jars[key] = Jar(request.credential)
        return self._jars[key]

    def _proxy(self, request: Request) -> str:
        key = urls.origin(request.url), request.proxy
        if key not in self._proxies:
            self._proxies[key] = proxy_for(*key)
        return self._proxies[key]

    def _watch_socket(self, what: int, descriptor: int, *_: object) -> None:
        if descriptor in self._watched:
            self._watched.remove(descriptor)
            with suppress(OSError):  # libcurl may have closed it already.
                self._selector.unregister(descriptor)
        if what in _SELECTOR_EVENTS:
            self._watched.add(descriptor)
            self._selector.register(descriptor, _SELECTOR_EVENTS[what])
