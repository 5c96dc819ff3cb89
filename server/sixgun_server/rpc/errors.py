"""Turns what a handler raises into a status, so that no exception's text reaches a caller."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, NoReturn, TypeAlias

import grpc
import structlog

from sixgun.errors import BadSetup
from sixgun.v1 import errors_pb2
from sixgun_server.errors import Invalid, Refused
from sixgun_server.logs import where_raised

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

REASON_KEY = "sixgun-reason"

_CODES = {
    errors_pb2.ERROR_REASON_BAD_TOKEN: grpc.StatusCode.UNAUTHENTICATED,
    errors_pb2.ERROR_REASON_BANNED: grpc.StatusCode.PERMISSION_DENIED,
    errors_pb2.ERROR_REASON_FORBIDDEN: grpc.StatusCode.PERMISSION_DENIED,
    errors_pb2.ERROR_REASON_NOT_FOUND: grpc.StatusCode.NOT_FOUND,
    errors_pb2.ERROR_REASON_TAKEN: grpc.StatusCode.ALREADY_EXISTS,
    errors_pb2.ERROR_REASON_INVALID: grpc.StatusCode.INVALID_ARGUMENT,
    errors_pb2.ERROR_REASON_NOT_NOW: grpc.StatusCode.FAILED_PRECONDITION,
    errors_pb2.ERROR_REASON_LIMIT: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors_pb2.ERROR_REASON_UNAVAILABLE: grpc.StatusCode.UNAVAILABLE,
    errors_pb2.ERROR_REASON_INTERNAL: grpc.StatusCode.INTERNAL,
}
# Details travel in a header, and may quote what the caller sent.
_DETAIL_CHARACTERS = 500

log = structlog.get_logger()


class Errors(grpc.aio.ServerInterceptor):
    """Sixgun's handlers are coroutines or async generators, and raise rather than abort."""

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/sixgun."):
            return handler
        kinds = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
        kind = next(kind for kind in kinds if getattr(handler, kind))
        return handler._replace(**{kind: _guarded(getattr(handler, kind))})


def _guarded(handle: Any) -> Any:
    async def call(request: Any, context: Context) -> Any:
        try:
            return await handle(request, context)
        except Exception as error:
            await _abort(context, error)

    async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
        try:
            async with aclosing(handle(request, context)) as responses:
                async for response in responses:
                    yield response
        except Exception as error:
            await _abort(context, error)

    return stream if inspect.isasyncgenfunction(handle) else call


async def _abort(context: Context, error: Exception) -> NoReturn:
    if isinstance(error, BadSetup):
        error = Invalid(str(error))
    if not isinstance(error, Refused):
        log.error("call failed", error=where_raised(error))
        error = Refused("the server failed; its log says where")
    reason = ((REASON_KEY, errors_pb2.ErrorReason.Name(error.reason)),)
    await context.abort(_CODES[error.reason], str(error)[:_DETAIL_CHARACTERS], reason)
