"""The ASGI application."""

from collections.abc import Callable

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp

from freshmap.errors import FreshmapError
from freshmap.index.engine.connect import connected
from freshmap.index.engine.database import Location
from freshmap.web import metrics
from freshmap.web.background import Jobs
from freshmap.web.guard import Guard
from freshmap.web.refusals import refuse_as_json


def application(
    index: Location, clock: Callable[[], float], jobs: Jobs | None, token: str | None, port: int
) -> ASGIApp:
    """With no `jobs`, serve only /metrics. The index then need not exist yet."""

    def exposition(_: Request) -> Response:
        with connected(index, "read") as db:
            return Response(metrics.exposition(db, clock()), media_type=metrics.CONTENT_TYPE)

    routes: list[BaseRoute] = [Route("/metrics", exposition)]
    refuse = refuse_as_json
    if jobs:
        from freshmap.web import endpoints

        routes += endpoints.routes(index, clock, jobs)
        refuse = endpoints.refuse
    handlers = dict.fromkeys((HTTPException, FreshmapError, Exception), refuse)
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False  # It would name a scheme and host that a proxy hides.
    return Guard(app, token, port, refuse)
