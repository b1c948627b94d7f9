"""The fetcher protocol, with its request and response. A failed fetch is a value."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol, Self

from freshmap import urls
from freshmap.fetch.auth import secrets
from freshmap.fetch.auth.credentials import Credential
from freshmap.models import Headers
from freshmap.settings import Settings

_log = logging.getLogger(__name__)

PAGE_TYPES = ("text/html", "application/xhtml+xml")
_UNKNOWN_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a"
    rb"|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)


def media_type(content_type: str | None) -> str | None:
    """Return a Content-Type without its parameters, or None if it says nothing."""
    essence = (content_type or "").partition(";")[0].partition(",")[0].strip().lower()
    return None if essence in _UNKNOWN_TYPES or "/" not in essence else essence[:200]


def looks_like_html(start: bytes) -> bool:
    return _LOOKS_LIKE_HTML.match(start) is not None


_DOCUMENT_TYPE = re.compile(
    r"text/(?!css|event-stream)|application/(?:.*(?:json|xml)$|pdf|rtf|msword|epub|vnd\.(?:ms-|o))"
)


class Fault(Enum):
    UNREACHABLE = auto()  # No connection, so the host is at fault and not the URL.
    INSECURE = auto()  # The host's TLS or certificate is bad. Trying again will not help.
    FORBIDDEN = auto()  # The address guard refused the host.
    CUT_SHORT = auto()  # A stall, a reset or a garbled answer, which may pass.
    TOO_LARGE = auto()


def is_document(media_type: str | None) -> bool:
    """Tell whether a file that is no page is downloaded, to see if it changes. Media are not."""
    return media_type not in PAGE_TYPES and _DOCUMENT_TYPE.match(media_type or "") is not None


class Wanted(Enum):
    """Which body to download. Every other is left unread."""

    NOTHING = auto()
    STYLESHEET = auto()
    PAGE = auto()  # Or a document, such as a PDF.
    ANYTHING = auto()
    EVEN_ERRORS = auto()  # A service explains its refusals in the body.

    def takes(self, media_type: str | None) -> bool:
        if self is Wanted.PAGE:
            return media_type is None or media_type in PAGE_TYPES or is_document(media_type)
        return media_type == "text/css" if self is Wanted.STYLESHEET else self is not Wanted.NOTHING


@dataclass(slots=True)
class Request:
    url: str
    user_agent: str
    timeout: float
    max_bytes: int
    wanted: Wanted = Wanted.PAGE
    headers: tuple[str, ...] = field(default=(), repr=False)
    proxy: str | None = field(default=None, repr=False)
    public_only: bool = False
    body: bytes | None = None  # Makes it a POST, unless `method` says otherwise.
    method: str | None = None
    on_send: Callable[[], bool] | None = None  # Called once connected. False holds it back.
    ca_file: str | None = None
    is_insecure: bool = False
    folder: tuple[str, str] | None = None  # A built site's path and base URL, to answer from.
    credential: Credential | None = None
    reads_certificate: bool = False  # That takes a new connection, and a full handshake.

    @classmethod
    def under(
        cls,
        settings: Settings,
        url: str,
        wanted: Wanted,
        headers: tuple[str, ...],
        credential: Credential | None = None,
    ) -> Self:
        return cls(
            url,
            settings.user_agent,
            settings.timeout,
            settings.max_bytes,
            wanted,
            headers,
            settings.proxy,
            ca_file=settings.ca_file,
            is_insecure=bool(settings.insecure) and urls.hostname(url) in settings.insecure,
            credential=credential,
        )


def too_large(request: Request) -> str:
    return f"too large: over {request.max_bytes:,} bytes (--max-bytes)"


@dataclass(slots=True)
class Response:
    status: int | None = None
    headers: Headers = ()
    body: bytes | None = None  # None unless wanted; with TOO_LARGE, as much as was allowed.
    fault: Fault | None = None
    error: str | None = None
    seconds: float = 0.0
    latency: float = 0.0  # From the request leaving to the first byte.
    file_digest: int | None = None  # Of a document whose body was then dropped.
    is_public: bool = False  # Whether the server that answered has a public address.
    certificate: tuple[float, float] | None = None  # From and until when it is valid, if asked.


def log_request(request: Request, response: Response, redact: Callable[[str], str] = str) -> None:
    """Log a finished request at DEBUG level: its method, URL, status and time.

    A request with a body or a method of its own is logged without its URL, since any part of a
    webhook's or an API's address may be a key.
    `redact` removes the credentials that the request carried.
    """
    if not _log.isEnabledFor(logging.DEBUG):
        return
    if request.method or request.body is not None:
        method, url = request.method or "POST", "(address withheld)"
    else:
        method, url = "GET", secrets.masked_url(redact(request.url))
    fault = response.fault and response.fault.name.lower().replace("_", " ")
    result = ", ".join(str(part) for part in (response.status, fault) if part)
    _log.debug("%s %s: %s in %.0f ms", method, url, result, response.seconds * 1000)


Callback = Callable[[Response], None]


class Fetcher(Protocol):
    def start(self, request: Request, done: Callback) -> None:
        """Begin a request, without waiting."""

    def advance(self, timeout: float) -> None:
        """Wait at most `timeout` seconds for progress, and call back for what has finished."""
