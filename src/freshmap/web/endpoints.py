"""The view's routes: how a function of the API, or of a screen, becomes an ASGI endpoint."""

import mimetypes
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from freshmap.errors import UsageError
from freshmap.index.engine.connect import connected
from freshmap.index.engine.database import Location
from freshmap.web import openapi
from freshmap.web.api import ENDPOINTS
from freshmap.web.background import Jobs
from freshmap.web.guard import is_for_programs
from freshmap.web.parameters import Signature
from freshmap.web.refusals import error_of, refuse_as_json
from freshmap.web.responses import RecordResponse, response_of
from freshmap.web.screens import SCREENS
from freshmap.web.screens.address import Address
from freshmap.web.screens.rendering import render_error, render_screen
from freshmap.web.view import View

Clock = Callable[[], float]


def routes(index: Location, clock: Clock, jobs: Jobs) -> list[BaseRoute]:
    # On Windows the registry may say otherwise, and a browser refuses a file of the wrong type.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    return [
        *(Route(path, _Screen(x, index, clock, jobs)) for path, x in SCREENS.items()),
        *(Route(path, _Answer(x, index, clock, jobs)) for path, x in ENDPOINTS.items()),
        Route("/api/openapi.json", lambda _: RecordResponse(openapi.document(ENDPOINTS))),
        Mount("/static", StaticFiles(packages=[("freshmap.web", "static")])),
    ]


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
        given = _query(request) | request.path_params
        values = self._signature.read(request.scope["path"], given, db)
        return self._respond(request, View(db, self._clock(), self._jobs, held), values)

    def _respond(self, request: Request, view: View, values: dict[str, object]) -> Response:
        return response_of(self._function(view, **self._signature.arguments(values)))


class _Screen(_Answer):
    def _respond(self, request: Request, view: View, values: dict[str, object]) -> Response:
        context = self._function(view, **self._signature.arguments(values))
        query = {name: x for name, x in values.items() if name not in request.path_params}
        address = Address(request.scope["path"], query)
        return render_screen(self._function.__name__, view, address, context)


def _query(request: Request) -> dict[str, str]:
    """A filter that is given twice is refused, as heeding only one would give other rows."""
    given: dict[str, str] = {}
    for name, text in request.query_params.multi_items():
        if name != "token" and text.strip() and given.setdefault(name, text) != text:
            raise UsageError(f"`{name[:100]}` is given twice. It takes one value.")
    return given


def refuse(request: Request, cause: Exception) -> Response:
    """Answer a program in JSON, and a person with a page."""
    if is_for_programs(request):
        return refuse_as_json(request, cause)
    address = Address(request.scope["path"], dict(request.query_params))
    return render_error(address, error_of(request, cause), getattr(cause, "headers", None))
