"""The server's errors. Each `Refused` maps to a gRPC status and an HTTP status."""

from sixgun.errors import SixgunError
from sixgun.v1 import errors_pb2


class CannotStart(SixgunError):
    """A bad configuration, a port in use, or data that cannot be opened."""


class Refused(SixgunError):
    """Its message goes to the caller, so it holds nothing that the caller may not know."""

    reason = errors_pb2.ERROR_REASON_INTERNAL


class BadToken(Refused):
    reason = errors_pb2.ERROR_REASON_BAD_TOKEN


class Banned(Refused):
    reason = errors_pb2.ERROR_REASON_BANNED


class Forbidden(Refused):
    reason = errors_pb2.ERROR_REASON_FORBIDDEN


class NotFound(Refused):
    reason = errors_pb2.ERROR_REASON_NOT_FOUND


class Taken(Refused):
    reason = errors_pb2.ERROR_REASON_TAKEN


class Invalid(Refused):
    reason = errors_pb2.ERROR_REASON_INVALID


class NotNow(Refused):
    reason = errors_pb2.ERROR_REASON_NOT_NOW


class OverLimit(Refused):
    reason = errors_pb2.ERROR_REASON_LIMIT


class Unavailable(Refused):
    reason = errors_pb2.ERROR_REASON_UNAVAILABLE


def refused(reason: "errors_pb2.ErrorReason.ValueType", detail: str) -> Refused:
    """Rebuild the error that another node raised."""
    kinds = {kind.reason: kind for kind in Refused.__subclasses__() if kind.__module__ == __name__}
    return kinds.get(reason, Refused)(detail)


class DatabaseAway(Unavailable):
    """The database cannot be reached or written. A write may or may not have been committed."""

    def __init__(self, cause: str) -> None:
        super().__init__("the server's database is not answering; try again shortly")
        self.cause = cause
        """For the operator alone."""
