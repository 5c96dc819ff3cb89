"""A process that does the site's heavy work, where it cannot take the GIL from play."""

import asyncio
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import structlog

from sixgun.errors import SixgunError
from sixgun_server.errors import Refused, Unavailable
from sixgun_server.logging_setup import where_raised

log = structlog.get_logger()

P = ParamSpec("P")
T = TypeVar("T")

MOST_WAITING = 128
LONGEST_JOB_S = 60.0
_LENGTH_BYTES = 4
_NICENESS = 5


class Worker:
    """Starts at its first job, and again after it dies. Jobs run one at a time, in order."""

    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._busy = asyncio.Lock()
        self._waiting = 0

    async def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """The job, its arguments and its result are pickled. A SixgunError is raised here."""
        if self._waiting >= MOST_WAITING:
            raise Unavailable("the site is busy; try again shortly")
        self._waiting += 1
        try:
            async with self._busy:
                answer = await self._exchange(_packed((job, args, kwargs)))
        finally:
            self._waiting -= 1
        outcome: T
        outcome, error = pickle.loads(answer)
        if isinstance(error, str):
            log.error("a job of the site failed", error=error)
            raise Refused("the server failed; its log says where")
        if error is not None:
            raise error
        return outcome

    async def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _exchange(self, order: bytes) -> bytes:
        if self._process is None or self._process.returncode is not None:
            # Its own session keeps a terminal's Ctrl-C from it. It ends when its input does.
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", __name__),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=1 << 20,
                start_new_session=True,
            )
        orders, answers = self._process.stdin, self._process.stdout
        assert orders is not None and answers is not None
        try:
            async with asyncio.timeout(LONGEST_JOB_S):
                orders.write(order)
                length = int.from_bytes(await answers.readexactly(_LENGTH_BYTES))
                return await answers.readexactly(length)
        except (EOFError, OSError) as error:
            log.error("a worker of the site was lost", error=type(error).__name__)
            await self.close()
            raise Unavailable("the site could not finish that; try again shortly") from None
        except asyncio.CancelledError:
            # Or this job's answer would be taken for the next one's.
            await self.close()
            raise


def _packed(value: object) -> bytes:
    data = pickle.dumps(value)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def _do(order: bytes) -> tuple[Any, SixgunError | str | None]:
    try:
        job, args, kwargs = pickle.loads(order)
        return job(*args, **kwargs), None
    except SixgunError as error:
        return None, error
    except Exception as error:
        return None, where_raised(error)


def _serve() -> None:
    orders, answers = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    if sys.platform != "win32":
        os.nice(_NICENESS)
    with suppress(BrokenPipeError):
        while length := orders.read(_LENGTH_BYTES):
            answers.write(_packed(_do(orders.read(int.from_bytes(length)))))
            answers.flush()
    os._exit(0)


if __name__ == "__main__":
    _serve()
