"""Turns what a route raises into an answer, so that no exception's text reaches a caller."""

import structlog
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from sixgun.errors import BadSetup
from sixgun.v1 import errors_pb2
from sixgun_server.errors import Invalid, NotFound, Refused
from sixgun_server.logs import where_raised
from sixgun_server.web import rendering
from sixgun_server.web.site import Site

log = structlog.get_logger()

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
_DETAIL_CHARACTERS = 300


def refusal_for(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, BadSetup):
        return Invalid(str(error))
    if isinstance(error, HTTPException):
        if error.status_code == 404:
            return NotFound("there is nothing at this address")
        return Invalid("the site is read-only: use GET")
    log.error("a request failed", error=where_raised(error))
    return Refused("the server failed; its log says where")


def refuse(site: Site, request: Request, error: Exception) -> Response:
    """Printed here and not by a worker, since a worker may be what has failed."""
    refusal = refusal_for(error)
    status = _STATUSES.get(refusal.reason, 500)
    if isinstance(error, HTTPException):
        status = error.status_code
    detail, headers = str(refusal)[:_DETAIL_CHARACTERS], _HEADERS.get(status)
    context = site.frame(request) | {"status": status, "detail": detail}
    if context["section"] == "api":
        reason = errors_pb2.ErrorReason.Name(refusal.reason)
        return JSONResponse({"error": detail, "reason": reason}, status, headers)
    return HTMLResponse(rendering.html("refusal.html", context), status, headers)
