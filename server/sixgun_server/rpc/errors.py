"""Turns what a handler raises into a status, so that no exception's text reaches a caller."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import grpc

from sixgun.v1 import errors_pb2
from sixgun_server.logging_setup import refusal_for
from sixgun_server.rpc.intercepting import Context, Interceptor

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


class Errors(Interceptor):
    """With this, handlers raise rather than abort."""

    @asynccontextmanager
    async def around(self, kind: str, context: Context) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            refusal = refusal_for(error)
            reason = ((REASON_KEY, errors_pb2.ErrorReason.Name(refusal.reason)),)
            await context.abort(_CODES[refusal.reason], str(refusal)[:_DETAIL_CHARACTERS], reason)
