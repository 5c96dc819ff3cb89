"""A process for heavy work, such as pages and rating fits, that must not take play's GIL."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from typing import ParamSpec, TypeVar

import structlog

from sixgun.errors import SixgunError
from sixgun.support.lifetime import end_with_parent
from sixgun_server.errors import Refused, Unavailable
from sixgun_server.logging_setup import where_raised

log = structlog.get_logger()

P = ParamSpec("P")
T = TypeVar("T")

MOST_WAITING = 128
LONGEST_JOB_S = 60.0
_NICENESS = 5


class _JobFailed(Exception):
    """Stands for an exception whose message could hold a card."""


class JobProcess:
    """Runs jobs one at a time, in order. It starts at its first job, and again after it dies."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._busy = asyncio.Lock()
        self._waiting = 0

    async def run(self, job: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a job that can be pickled. If the caller is cancelled, its result is dropped."""
        if self._waiting >= MOST_WAITING:
            raise Unavailable("the server is busy; try again shortly")
        self._waiting += 1
        try:
            async with self._busy, asyncio.timeout(LONGEST_JOB_S):
                return await asyncio.wrap_future(self._submit(partial(job, *args, **kwargs)))
        except _JobFailed as error:
            log.error("a job failed", error=str(error))
            raise Refused("the server failed; its log says where") from None
        except (BrokenProcessPool, TimeoutError) as error:
            log.error("a job process was lost", error=type(error).__name__)
            await self.close()
            raise Unavailable("the server could not finish that; try again shortly") from None
        finally:
            self._waiting -= 1

    async def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            # Before Python 3.14, a pool has no public way to kill a process that is in a job.
            for process in list((pool._processes or {}).values()):
                process.kill()
            await asyncio.to_thread(pool.shutdown)

    def _submit(self, job: Callable[[], T]) -> Future[T]:
        if self._pool is not None:
            with suppress(BrokenProcessPool):  # It died while it was idle.
                return self._pool.submit(_run_job, job)
        self._pool = ProcessPoolExecutor(1, get_context("spawn"), _start, (os.getpid(),))
        return self._pool.submit(_run_job, job)


def prepare_for_job_processes() -> None:
    """Set the interpreter options that multiprocessing passes on to its processes."""
    # The working folder may hold a bot called random.py.
    os.environ["PYTHONSAFEPATH"] = "1"
    # After a crash, multiprocessing cleans up, and would say so in the middle of a JSON log.
    sys.warnoptions.append("ignore:resource_tracker")


def _start(server_pid: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(_NICENESS)
    end_with_parent(server_pid)


def _run_job(job: Callable[[], T]) -> T:
    try:
        return job()
    except SixgunError:
        raise
    except Exception as error:
        raise _JobFailed(where_raised(error)) from None
