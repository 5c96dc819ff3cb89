"""Turns what a route raises into an answer, so that no exception's text reaches a caller."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from sixgun.v1 import errors_pb2
from sixgun_server.errors import Invalid, NotFound, Refused
from sixgun_server.logging_setup import refusal_for
from sixgun_server.web import rendering
from sixgun_server.web.http import Responder

_STATUSES = {
    errors_pb2.ERROR_REASON_INVALID: 400,
    errors_pb2.ERROR_REASON_BAD_TOKEN: 401,
    errors_pb2.ERROR_REASON_BANNED: 403,
    errors_pb2.ERROR_REASON_FORBIDDEN: 403,
    errors_pb2.ERROR_REASON_NOT_FOUND: 404,
    errors_pb2.ERROR_REASON_NOT_NOW: 409,
    errors_pb2.ERROR_REASON_LIMIT: 429,
    errors_pb2.ERROR_REASON_UNAVAILABLE: 503,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    405: {"Allow": "GET, HEAD"},
    429: {"Retry-After": "5"},
    503: {"Retry-After": "5"},
}
_ROUTING: dict[int, Refused] = {
    404: NotFound("there is nothing at this address"),
    405: Invalid("the site is read-only: use GET"),
}
_DETAIL_CHARACTERS = 300


def refuse(responder: Responder, request: Request, error: Exception) -> Response:
    """Build an error response here, and not in a worker, which may be what has failed."""
    if isinstance(error, HTTPException):
        status, refusal = error.status_code, _ROUTING[error.status_code]
    else:
        refusal = refusal_for(error)
        status = _STATUSES.get(refusal.reason, 500)
    detail, headers = str(refusal)[:_DETAIL_CHARACTERS], _HEADERS.get(status)
    context = responder.base_context(request) | {"status": status, "detail": detail}
    if context["section"] == "api":
        reason = errors_pb2.ErrorReason.Name(refusal.reason)
        return JSONResponse({"error": detail, "reason": reason}, status, headers)
    return HTMLResponse(rendering.html("refusal.html", context), status, headers)
