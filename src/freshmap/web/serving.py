"""Starting and stopping a server. Starlette and uvicorn are imported only then."""

import errno
import os
import re
from contextlib import AbstractContextManager, ExitStack
from threading import Thread
from typing import TYPE_CHECKING

from freshmap.errors import UsageError

if TYPE_CHECKING:
    from logging import LogRecord
    from socket import socket

    from starlette.types import ASGIApp

    from freshmap.api.index import Index

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8765
_PORTS_TRIED = 20
_TOKEN = r"[A-Za-z0-9._~+/=-]{16,512}"
_SECONDS_TO_FINISH = 2  # For the answers that are under way when the server stops.


class Server(AbstractContextManager["Server"]):
    """A running server. `url` is the address to open, and holds the `token` if there is one."""

    def __init__(
        self, app: "ASGIApp", listener: "socket", url: str, token: str | None, held: ExitStack
    ) -> None:
        import logging

        import uvicorn

        self.url, self.token, self._held = url, token, held
        self.port: int = listener.getsockname()[1]
        config = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # An address may hold the token.
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop answering, and end the work in the background."""
        self._server.should_exit = True
        self._held.close()  # This frees the requests that wait for that work.
        self._thread.join()


def _is_worth_logging(record: "LogRecord") -> bool:
    """A download that is cut short when the server stops is no fault, and gets no traceback."""
    from asyncio import CancelledError

    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def serve(
    index: "Index",
    *,
    port: int | None = None,
    host: str = LOOPBACK,
    token: str | None = None,
    metrics_only: bool = False,
    against: "str | os.PathLike[str] | Index | None" = None,
    old_base_url: str | None = None,
    site: str | None = None,
) -> Server:
    """Serve the web view of an index, its API and its metrics, on other threads until closed.

    `port` is by default the first free one from 8765, and 0 picks any. `token` is by default
    `$FRESHMAP_TOKEN`. If there is none and `host` is not loopback, one is made.
    `against`, `old_base_url` and `site` name the two versions to compare, as in `Index.audit`.
    """
    import secrets
    import socket
    from urllib.parse import quote

    from freshmap.api.index import Index
    from freshmap.settings import Sources
    from freshmap.web import app, guard
    from freshmap.web.background import Jobs, Versions, address_of

    if not isinstance(index, Index):
        raise UsageError('Give an index to serve, as in freshmap.serve(freshmap.open("site.db")).')
    token = _checked(token)
    with ExitStack() as on_failure:
        listener = on_failure.enter_context(_listen(host.strip().strip("[]"), port))
        held = on_failure.enter_context(ExitStack())
        address, bound = listener.getsockname()[:2]
        if token is None and not guard.is_loopback(address):
            token = secrets.token_urlsafe(24)
        jobs = None
        if not metrics_only:
            index.status(site=site)  # A missing index or site is refused now, and not in a browser.
            old = address_of(against.path) if isinstance(against, Index) else against
            if (site or old_base_url) and not (old or Sources.gather({}).settings().against):
                raise UsageError("--site and --old-base-url are for a comparison. Add --against.")
            versions = Versions(os.fspath(old) if old else None, old_base_url, site)
            jobs = held.enter_context(Jobs(index.path, index._clock, versions))
        application = app.application(index.path, index._clock, jobs, token, bound)
        name = socket.gethostname() if address in ("0.0.0.0", "::") else address
        url = f"http://{f'[{name}]' if ':' in name else name}:{bound}/{'metrics' * metrics_only}"
        url += f"?token={quote(token, safe='')}" if token else ""
        server = Server(application, listener, url, token, held)
        on_failure.pop_all()
    return server


def _checked(token: str | None) -> str | None:
    if token is None:
        token = os.environ.get("FRESHMAP_TOKEN", "").strip() or None
    if token is not None and not re.fullmatch(_TOKEN, token):
        raise UsageError(
            "The token must be 16 or more letters, digits or ._~+/=- signs."
            " Make one with: openssl rand -hex 16"
        )
    return token


def _listen(host: str, port: int | None) -> "socket":
    """Bind here, since uvicorn would end the process on a failure."""
    if port is not None and port not in range(2**16):
        raise UsageError(f"The port must be from 0 to 65535, not {port!r}.")
    for tried in range(DEFAULT_PORT, DEFAULT_PORT + _PORTS_TRIED) if port is None else [port]:
        try:
            return _bind(host, tried)
        except (OSError, ValueError) as error:
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                why = getattr(error, "strerror", None) or "that is not a host's name"
                raise UsageError(
                    f"Cannot listen on {host!r}, port {tried}: {why}. Give an address of this"
                    f" machine, such as {LOOPBACK}, and a port above 1023."
                ) from None
    raise UsageError(f"Port {tried} is in use. Choose another, or 0 for any that is free.")


def _bind(host: str, port: int) -> "socket":
    import socket

    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    family, *_, address = min(found, key=lambda x: x[0] != socket.AF_INET)
    is_everywhere = address[0] == "::" and socket.has_dualstack_ipv6()
    listener = socket.create_server(address, family=family, dualstack_ipv6=is_everywhere)
    # Connections inherit this. Without it, each answer's body waits for its head's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
