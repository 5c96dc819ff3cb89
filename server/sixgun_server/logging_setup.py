"""The server's own log: readable on a terminal, and JSON lines anywhere else."""

import logging
import sys
import traceback
from contextlib import suppress
from pathlib import Path

import structlog
from structlog.typing import Processor

from sixgun.errors import BadSetup
from sixgun_server.errors import DatabaseAway, Invalid, Refused


class _Lines:
    def msg(self, line: str) -> None:
        # The log may be on the disk that is full, and the server must outlast that.
        with suppress(OSError):
            sys.stderr.write(f"{line}\n")
            sys.stderr.flush()

    debug = info = warning = error = critical = msg


def configure_logging(level: int = logging.INFO) -> None:
    renderer: Processor = structlog.processors.JSONRenderer()
    stamp = structlog.processors.TimeStamper("iso")
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(repr_native_str=True)
        stamp = structlog.processors.TimeStamper("%H:%M:%S", utc=False)
    structlog.configure(
        processors=[structlog.processors.add_log_level, stamp, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Lines(),
    )


def where_raised(error: BaseException) -> str:
    """An exception's kind and frames. Its message could hold a card, so that is left out."""
    frames = traceback.extract_tb(error.__traceback__)
    path = " < ".join(f"{Path(f.filename).name}:{f.lineno} {f.name}" for f in reversed(frames))
    return f"{type(error).__name__} at {path}"


def refusal_for(error: Exception) -> Refused:
    """What a caller is told of an error. One that nobody foresaw is logged, and not quoted."""
    if isinstance(error, DatabaseAway):
        structlog.get_logger().error("a call found the database failing", cause=error.cause)
    if isinstance(error, Refused):
        return error
    if isinstance(error, BadSetup):
        return Invalid(str(error))
    structlog.get_logger().error("call failed", error=where_raised(error))
    return Refused("the server failed; its log says where")
