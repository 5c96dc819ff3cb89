"""Runs transactions on threads and connections that are kept for one kind of work."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError, ProgrammingError

from sixgun_server.errors import DatabaseAway, Invalid

P = ParamSpec("P")
T = TypeVar("T")


class DbExecutor:
    """Each kind of work has its own, so that a commit never queues behind a slow query."""

    def __init__(
        self,
        name: str,
        engine: Engine,
        threads: int,
        timeout_s: float | None = None,
        disconnect: Callable[[], None] = lambda: None,
    ) -> None:
        """A job fails after `timeout_s`, and `disconnect` is then called to free its thread."""
        self.engine = engine
        self._threads = ThreadPoolExecutor(threads, f"sixgun-{name}")
        self._timeout_s = timeout_s
        self._disconnect = disconnect

    async def run(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run one transaction on one of the threads."""
        return await self.call(partial(self.transact, work, *args, **kwargs))

    async def call(self, job: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(self._timeout_s):
                return await asyncio.get_running_loop().run_in_executor(self._threads, job)
        except TimeoutError:
            self._disconnect()
            raise DatabaseAway(f"no answer in {self._timeout_s:g} s") from None

    def execute_here(self, statement: str, values: tuple[object, ...]) -> bool:
        """Commit a statement on this thread, if only the disk can delay it. Return if it ran."""
        return False

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Run one transaction on the calling thread."""
        try:
            return self._transact(lambda connection: work(connection, *args, **kwargs))
        except (IntegrityError, ProgrammingError):
            raise
        except DataError:
            raise Invalid("a text has a NUL in it, or a number is out of range") from None
        except DBAPIError as error:
            raise DatabaseAway(cause_of(error)) from None

    def interrupt(self) -> None:
        """Cancel the queued jobs, and stop waiting for the database."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._disconnect()

    def join(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()

    def _transact(self, work: Callable[[Connection], T]) -> T:
        with self.engine.begin() as connection:
            return work(connection)


def cause_of(error: DBAPIError) -> str:
    """Return the first line of the driver's message. The other lines can quote a row."""
    return " ".join(str(error.orig).partition("\n")[0].split())
