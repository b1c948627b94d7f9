"""What a request is told when it cannot be answered."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from freshmap.errors import FreshmapError, UsageError
from freshmap.web.guard import is_for_programs
from freshmap.web.responses import Error, RecordResponse


def refuse_as_json(request: Request, cause: Exception) -> Response:
    error = error_of(request, cause)
    return RecordResponse(error, error.status, getattr(cause, "headers", None))


def error_of(request: Request, cause: Exception) -> Error:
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
