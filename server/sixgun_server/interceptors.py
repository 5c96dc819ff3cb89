"""gRPC interceptors that the public port and the port between nodes share."""

import inspect
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from typing import Any, NamedTuple, TypeAlias

import grpc

from sixgun.v1 import errors_pb2
from sixgun_server.logging_setup import refusal_for

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

REASON_KEY = "sixgun-reason"

_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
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


class Call(NamedTuple):
    service: str
    method: str
    kind: str
    """gRPC's name for its shape, such as "unary_stream"."""
    request: Any
    context: Context


class Interceptor(grpc.aio.ServerInterceptor):
    """Runs each call of Sixgun's own services inside a context manager."""

    @abstractmethod
    def around(self, call: Call) -> AbstractAsyncContextManager[None]:
        """Return the context manager that is held for the whole of the call."""

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/sixgun."):
            return handler
        kind = next(kind for kind in _KINDS if getattr(handler, kind))
        handle = getattr(handler, kind)
        service, _, method = handler_call_details.method.rpartition(".")[2].partition("/")

        def around(request: Any, context: Context) -> AbstractAsyncContextManager[None]:
            return self.around(Call(service, method, kind, request, context))

        async def call(request: Any, context: Context) -> Any:
            async with around(request, context):
                return await handle(request, context)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            async with around(request, context), aclosing(handle(request, context)) as responses:
                async for response in responses:
                    yield response

        return handler._replace(**{kind: stream if inspect.isasyncgenfunction(handle) else call})


class Errors(Interceptor):
    """Turns what a handler raises into a status, so that no exception's text reaches a caller."""

    @asynccontextmanager
    async def around(self, call: Call) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            refusal = refusal_for(error)
            reason = ((REASON_KEY, errors_pb2.ErrorReason.Name(refusal.reason)),)
            details = str(refusal)[:_DETAIL_CHARACTERS]
            await call.context.abort(_CODES[refusal.reason], details, reason)
