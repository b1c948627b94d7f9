"""Access control for the web view: the token, the Host check and security headers.

Without a token, the server is on loopback and answers only to loopback's names. That stops a web
page that points its own name at this machine. With one, any name will do, as that page lacks it.
"""

import hmac
import re
from collections.abc import Callable
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d*)?", re.IGNORECASE)
_LONGEST_TARGET = 16_384
# The page that asks for the token is drawn with these.
_PUBLIC = ("/static/theme.css", "/static/app.css", "/static/icon.svg")


def is_loopback(name: str) -> bool:
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name.lower().removesuffix(".").rpartition(".")[2] == "localhost"


def is_for_programs(request: Request) -> bool:
    return bool(re.match(r"/(api|metrics)(/|$)", request.scope["path"]))


class Guard:
    """ASGI middleware. It wraps the whole application, so that every answer gets the headers."""

    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        port: int,
        refuse: Callable[[Request, Exception], Response],
    ) -> None:
        self._app, self._token, self._refuse = app, token, refuse
        self._cookie = f"freshmap_{port}"  # A browser shares cookies between ports.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(scope)
        try:
            self._check(request)
            answer = self._welcome(request) or self._app
        except HTTPException as refusal:
            answer = self._refuse(request, refusal)
        await answer(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        scope = request.scope
        if request.method not in ("GET", "HEAD"):
            allowed = {"Allow": "GET, HEAD"}
            raise HTTPException(
                HTTPStatus.METHOD_NOT_ALLOWED, "This is read-only. Use GET.", allowed
            )
        if len(scope["raw_path"]) + len(scope["query_string"]) > _LONGEST_TARGET:
            raise HTTPException(
                HTTPStatus.REQUEST_URI_TOO_LONG, "The address is too long. Shorten it."
            )
        host = _HOST.fullmatch(request.headers.get("Host", ""))
        if host is None or not (self._token or is_loopback(host[1] or host[2])):
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                "This Host is not served. Use localhost, or serve with --token to allow any name.",
            )
        if self._token and scope["path"] not in _PUBLIC and not self._has_token(request):
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "This needs the token. Open the address that freshmap printed, with its ?token=,"
                " or send the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )

    def _has_token(self, request: Request) -> bool:
        bearer = re.findall(r"(?i)^bearer +(\S+)", request.headers.get("Authorization", ""))
        others = request.query_params.get("token"), request.cookies.get(self._cookie)
        return any(map(self._is_token, [*bearer, *others]))

    def _is_token(self, text: str | None) -> bool:
        if not (text and self._token):
            return False
        return hmac.compare_digest(text.strip().encode(errors="replace"), self._token.encode())

    def _welcome(self, request: Request) -> Response | None:
        """Move the token from a browser's address bar into a cookie."""
        query = dict(request.query_params)
        if is_for_programs(request) or not self._is_token(query.pop("token", None)):
            return None
        path = quote("/" + request.scope["path"].lstrip("/"))  # Two slashes would name a host.
        response = RedirectResponse(
            f"{path}?{urlencode(query)}" if query else path, HTTPStatus.SEE_OTHER
        )
        response.set_cookie(self._cookie, self._token or "", httponly=True, samesite="lax")
        return response
