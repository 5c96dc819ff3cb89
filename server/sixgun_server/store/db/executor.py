"""Threads and connections for one kind of work, which then never queues behind another kind."""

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


class Lane:
    def __init__(
        self,
        name: str,
        engine: Engine,
        threads: int,
        patience_s: float | None = None,
        hang_up: Callable[[], None] = lambda: None,
    ) -> None:
        """Work that takes `patience_s` is given up, and `hang_up` then frees its thread."""
        self.engine = engine
        self._threads = ThreadPoolExecutor(threads, f"sixgun-{name}")
        self._patience_s = patience_s
        self._hang_up = hang_up

    async def run(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.call(partial(self.transact, work, *args, **kwargs))

    async def call(self, job: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(self._patience_s):
                return await asyncio.get_running_loop().run_in_executor(self._threads, job)
        except TimeoutError:
            self._hang_up()
            raise DatabaseAway(f"no answer in {self._patience_s:g} s") from None

    def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        try:
            return self._transact(lambda connection: work(connection, *args, **kwargs))
        except (IntegrityError, ProgrammingError):
            raise
        except DataError:
            raise Invalid("a text has a NUL in it, or a number is out of range") from None
        except DBAPIError as error:
            raise DatabaseAway(cause_of(error)) from None

    def interrupt(self) -> None:
        """Take no more work, and wait for no more answers."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._hang_up()

    def join(self) -> None:
        self._threads.shutdown()
        self.engine.dispose()

    def _transact(self, work: Callable[[Connection], T]) -> T:
        with self.engine.begin() as connection:
            return work(connection)


def cause_of(error: DBAPIError) -> str:
    """The first line alone, since the others can quote a row."""
    return " ".join(str(error.orig).partition("\n")[0].split())
