"""A failed call, in one line."""

from typing import Any

import grpc

from sixgun.client._address import Address
from sixgun.errors import SixgunError
from sixgun.support.text import printable
from sixgun.v1 import errors_pb2

_REASON_KEY = "sixgun-reason"


class ServerError(SixgunError):
    """A call that failed. `reason` is a value of `sixgun.v1.errors_pb2.ErrorReason`."""

    def __init__(
        self,
        message: str,
        reason: "errors_pb2.ErrorReason.ValueType" = errors_pb2.ERROR_REASON_UNSPECIFIED,
    ) -> None:
        super().__init__(message)
        self.reason = reason


class Unreachable(ServerError):
    """No answer came from a Sixgun server, so the call may or may not have taken effect."""

    def __init__(self, message: str) -> None:
        super().__init__(message, errors_pb2.ERROR_REASON_UNAVAILABLE)


def translate(error: grpc.RpcError, address: Address) -> ServerError:
    code, details = error.code(), printable(error.details() or "")
    pairs: Any = error.trailing_metadata() or ()
    trailers = dict(list(pairs))
    if _REASON_KEY in trailers:
        reasons = dict(errors_pb2.ErrorReason.items())
        reason = reasons.get(trailers[_REASON_KEY], errors_pb2.ERROR_REASON_UNSPECIFIED)
        return ServerError(details, reason)
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return Unreachable(f"the server at {address} did not answer in time")
    if code is grpc.StatusCode.UNIMPLEMENTED:
        return ServerError(f"{address} lacks this call: it is older, or not a Sixgun server")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED:
        return ServerError(details, errors_pb2.ERROR_REASON_LIMIT)
    return Unreachable(f"cannot reach the server at {address}: {_cause(details, address)}")


def _cause(details: str, address: Address) -> str:
    """gRPC says what went wrong only in prose, and at length."""
    text = details.lower()
    if "connection refused" in text:
        return "nothing is listening there"
    if "errors resolving" in text or "dns resolution" in text:
        return "there is no host of that name"
    if "certificate_verify_failed" in text:
        return "its certificate is not trusted; if it has a private CA, name that with --ca"
    if "hostname verification" in text or "peer name" in text:
        return "its certificate is for another name"
    if "wrong_version_number" in text:
        return f"it does not use TLS; to do without, write plain://{address.target}"
    if "http1.x" in text or "alpn" in text:
        return "that is a web port, not the gRPC port"
    if "timed out" in text or "timeout" in text:
        return "it does not answer"
    if "failed to connect" in text and not address.uses_tls:
        return f"it hung up; if it uses TLS, write tls://{address.target}"
    return details.rpartition("last error: ")[2] or "the connection was lost"
