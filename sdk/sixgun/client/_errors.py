"""Turns a failed gRPC call into an error that names its cause in one line."""

import os
from collections.abc import Sequence
from typing import Any

import grpc

from sixgun.client._address import Address
from sixgun.errors import SixgunError
from sixgun.support.text import printable
from sixgun.v1 import errors_pb2

_REASON_KEY = "sixgun-reason"
_FINAL_CODES = {
    grpc.StatusCode.UNAUTHENTICATED: errors_pb2.ERROR_REASON_BAD_TOKEN,
    grpc.StatusCode.PERMISSION_DENIED: errors_pb2.ERROR_REASON_FORBIDDEN,
    grpc.StatusCode.NOT_FOUND: errors_pb2.ERROR_REASON_NOT_FOUND,
    grpc.StatusCode.INVALID_ARGUMENT: errors_pb2.ERROR_REASON_INVALID,
}
_REASON_OF_CODE = _FINAL_CODES | {
    grpc.StatusCode.ALREADY_EXISTS: errors_pb2.ERROR_REASON_TAKEN,
    grpc.StatusCode.FAILED_PRECONDITION: errors_pb2.ERROR_REASON_NOT_NOW,
    grpc.StatusCode.RESOURCE_EXHAUSTED: errors_pb2.ERROR_REASON_LIMIT,
    grpc.StatusCode.UNAVAILABLE: errors_pb2.ERROR_REASON_UNAVAILABLE,
    grpc.StatusCode.INTERNAL: errors_pb2.ERROR_REASON_INTERNAL,
}
"""The nearest known reason, for a status that comes with a newer one or with none."""
_PROXY_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")
"""gRPC uses the first of these that is set, and ignores their upper-case forms."""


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


def is_final(error: ServerError) -> bool:
    """Whether the protocol says not to try again."""
    return error.reason in (*_FINAL_CODES.values(), errors_pb2.ERROR_REASON_BANNED)


def combine(errors: Sequence[ServerError]) -> ServerError:
    """Make one error of the failures at several addresses."""
    messages = dict.fromkeys(map(str, errors))
    return errors[0] if len(messages) == 1 else Unreachable("; ".join(messages))


def translate(error: grpc.RpcError, address: Address) -> ServerError:
    code, details = error.code(), printable(error.details() or "")
    reason = _REASON_OF_CODE.get(code, errors_pb2.ERROR_REASON_UNSPECIFIED)
    pairs: Any = error.trailing_metadata() or ()
    trailers = dict(list(pairs))
    if _REASON_KEY in trailers:
        known = dict(errors_pb2.ErrorReason.items())
        return ServerError(details, known.get(trailers[_REASON_KEY], reason))
    if code in _FINAL_CODES:
        return ServerError(f"{address} refused the call with {code.name}: {details}", reason)
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return no_answer(address)
    if code is grpc.StatusCode.UNIMPLEMENTED:
        return ServerError(f"{address} lacks this call: it is older, or not a Sixgun server")
    if code is grpc.StatusCode.RESOURCE_EXHAUSTED:
        return ServerError(details, reason)
    return Unreachable(f"cannot reach the server at {_route(address)}: {_cause(details, address)}")


def no_answer(address: Address) -> Unreachable:
    return Unreachable(f"the server at {_route(address)} did not answer in time")


def _route(address: Address) -> str:
    proxy = _proxy(address)
    return f"{address} through the proxy {proxy}" if proxy else str(address)


def _proxy(address: Address) -> str | None:
    """Name the proxy that gRPC goes through to reach the address, if there is one."""
    from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

    variable = next((name for name in _PROXY_VARIABLES if name in os.environ), "")
    scheme, _, proxy = os.environ.get(variable, "").partition("://")
    exempt = os.environ.get("no_grpc_proxy", os.environ.get("no_proxy", ""))  # noqa: SIM112
    bypassed = address.is_loopback or proxy_bypass_environment(address.host, {"no": exempt})
    if scheme != "http" or bypassed:
        return None
    without_password = printable(proxy.rpartition("@")[2].rstrip("/"))
    return f"{without_password} (set by {variable})"


def _cause(details: str, address: Address) -> str:
    """Shorten gRPC's account of a failed connection, which comes only as prose."""
    text = details.lower()
    if "http proxy returned" in text:
        return f"the proxy answered with status {text.partition('response code ')[2][:3]}"
    proxied = _proxy(address) is not None
    if "connection refused" in text:
        return "the proxy is not listening" if proxied else "nothing is listening there"
    if "errors resolving" in text or "dns resolution" in text:
        return "the proxy's name is unknown" if proxied else "there is no host of that name"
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
