"""The ASGI applications: their routes, and how a function of the view becomes an endpoint."""

import mimetypes
from collections.abc import Callable
from contextlib import ExitStack
from http import HTTPStatus
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from freshmap.errors import FreshmapError, UsageError
from freshmap.index.engine.connect import connected
from freshmap.index.engine.database import Location
from freshmap.web import metrics, openapi
from freshmap.web.api import ENDPOINTS
from freshmap.web.background import Jobs
from freshmap.web.guard import Guard, is_for_programs
from freshmap.web.parameters import Signature
from freshmap.web.responses import Error, RecordResponse, response_of
from freshmap.web.view import View

Clock = Callable[[], float]


def web_view(index: Location, clock: Clock, jobs: Jobs, token: str | None, port: int) -> ASGIApp:
    """Serve the screens, the API and the metrics."""
    # On Windows the registry may say otherwise, and a browser refuses a file of the wrong type.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    routes: list[BaseRoute] = [
        _metrics(index, clock),
        Route("/api/openapi.json", lambda _: RecordResponse(openapi.document(ENDPOINTS))),
        *(Route(path, _Answer(x, index, clock, jobs)) for path, x in ENDPOINTS.items()),
        Mount("/static", StaticFiles(packages=[("freshmap.web", "static")])),
        *(Route(path, _shell) for path in _SCREENS),
    ]
    return _guarded(routes, token, port, _refuse_as_json)


_SCREENS = (
    "/",
    "/findings",
    "/findings/{id}",
    "/urls",
    "/links",
    "/page",
    "/changes",
    "/map",
    "/sitemaps",
)


def _shell(_: Request) -> Response:
    from pathlib import Path

    from starlette.responses import FileResponse

    return FileResponse(Path(__file__).with_name("static") / "index.html")


def metrics_alone(index: Location, clock: Clock, token: str | None, port: int) -> ASGIApp:
    """Serve only /metrics. The index need not exist yet."""
    return _guarded([_metrics(index, clock)], token, port, _refuse_as_json)


def _guarded(
    routes: list[BaseRoute],
    token: str | None,
    port: int,
    refuse: Callable[[Request, Exception], Response],
) -> ASGIApp:
    handlers = dict.fromkeys((HTTPException, FreshmapError, Exception), refuse)
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False  # It would name a scheme and host that a proxy hides.
    return Guard(app, token, port, refuse)


def _metrics(index: Location, clock: Clock) -> Route:
    def answer(_: Request) -> Response:
        with connected(index, "read") as db:
            return Response(metrics.exposition(db, clock()), media_type=metrics.CONTENT_TYPE)

    return Route("/metrics", answer)


class _Answer:
    """An endpoint that calls a function on a thread. The index stays open until all is sent."""

    def __init__(
        self, function: Callable[..., Any], index: Location, clock: Clock, jobs: Jobs
    ) -> None:
        self._function, self._signature = function, Signature(function)
        self._index, self._clock, self._jobs = index, clock, jobs

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as held:
            response = await run_in_threadpool(self._call, Request(scope), held)
            await response(scope, receive, send)

    def _call(self, request: Request, held: ExitStack) -> Response:
        db = held.enter_context(connected(self._index, "read"))
        given = {**request.query_params, **request.path_params}
        given.pop("token", None)
        values = self._signature.read(request.scope["path"], given, db)
        return self._respond(request, View(db, self._clock(), self._jobs, held), values)

    def _respond(self, request: Request, view: View, values: dict[str, object]) -> Response:
        return response_of(self._function(view, **self._signature.arguments(values)))


def _refuse_as_json(request: Request, cause: Exception) -> Response:
    error = _error_of(request, cause)
    return RecordResponse(error, error.status, getattr(cause, "headers", None))


def _error_of(request: Request, cause: Exception) -> Error:
    match cause:
        case HTTPException(detail=HTTPStatus.NOT_FOUND.phrase):  # The router's own.
            advice = " /api/openapi.json lists those of the API." * is_for_programs(request)
            return Error(HTTPStatus.NOT_FOUND, f"There is nothing at this address.{advice}")
        case HTTPException():
            return Error(cause.status_code, cause.detail)
        case UsageError():
            return Error(HTTPStatus.BAD_REQUEST, str(cause))
        case FreshmapError():
            return Error(HTTPStatus.SERVICE_UNAVAILABLE, str(cause))
    message = "This is a fault in freshmap. Please report it, with what the server printed."
    return Error(HTTPStatus.INTERNAL_SERVER_ERROR, message)
