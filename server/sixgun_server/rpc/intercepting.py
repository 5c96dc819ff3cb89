"""Running every call of Sixgun's services inside a context manager."""

import inspect
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, aclosing
from typing import Any, TypeAlias

import grpc

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

_KINDS = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")


class Interceptor(grpc.aio.ServerInterceptor):
    """Sixgun's handlers are coroutines or async generators."""

    @abstractmethod
    def around(self, kind: str, context: Context) -> AbstractAsyncContextManager[None]:
        """Held for the whole of a call. `kind` is gRPC's, such as "unary_stream"."""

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

        async def call(request: Any, context: Context) -> Any:
            async with self.around(kind, context):
                return await handle(request, context)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            async with self.around(kind, context), aclosing(handle(request, context)) as responses:
                async for response in responses:
                    yield response

        return handler._replace(**{kind: stream if inspect.isasyncgenfunction(handle) else call})
