"""Makes a first call to a server that may have several addresses, or dead nodes behind one."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from itertools import cycle
from typing import Any, TypeVar

from sixgun.client._address import Address
from sixgun.client._errors import ServerError, combine, is_final, no_answer

WAITS_S = (1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 3.0, 3.0)
"""After each of these with no answer, another attempt joins in; after the last, all are given up.

A frozen node accepts connections and says nothing, as does one that is only busy. Attempts that
overlap get past the first without giving up on the second.
"""

T = TypeVar("T")


async def first_to_answer(
    addresses: Sequence[Address],
    attempt: Callable[[Address], Coroutine[Any, Any, T]],
    discard: Callable[[T], Coroutine[Any, Any, None]] | None = None,
) -> T:
    """Try the addresses in turn, and return the first result. Any other is given to `discard`."""
    next_address, waits = cycle(addresses), list(WAITS_S)
    pending: dict[asyncio.Task[T], Address] = {}
    errors: dict[Address, ServerError] = {}
    started = 0
    try:
        while waits:
            address = next(next_address)
            pending[asyncio.create_task(attempt(address))] = address
            started += 1
            while True:
                done, _ = await asyncio.wait(
                    pending, timeout=waits[0], return_when=asyncio.FIRST_COMPLETED
                )
                if not done:
                    del waits[0]
                    break
                task = done.pop()
                address = pending.pop(task)
                try:
                    return task.result()
                except ServerError as error:
                    if is_final(error):
                        raise
                    errors[address] = error
                if started < len(addresses):
                    break
                if not pending:
                    raise combine(list(errors.values()))
        raise combine([*errors.values(), *map(no_answer, pending.values())])
    finally:
        for task in pending:
            task.cancel()
        for result in await asyncio.gather(*pending, return_exceptions=True):
            if discard is not None and not isinstance(result, BaseException):
                await discard(result)
