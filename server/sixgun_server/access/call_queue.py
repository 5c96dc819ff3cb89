"""Slows each caller to a rate, so that a flood of calls cannot take the time that matches need."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.errors import OverLimit

_SHARE = 0.25
"""How much of the time one caller's queries may keep the server busy."""
# A call that took longer met a stall, which was not its caller's doing.
_LONGEST_CHARGED_S = 0.25


@dataclass
class _Calls:
    open: int = 0
    first: asyncio.Lock = field(default_factory=asyncio.Lock)


class CallQueue:
    """Makes a key's calls wait for its rate, and refuses them only when too many are open.

    So a script that makes one call at a time is never refused. A key is an owner or an address.
    """

    def __init__(
        self, per_second: int, at_once: int, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._at_once = at_once
        self._clock = clock
        self._rate = RateLimit(per_second, per_second, clock)
        self._calls: defaultdict[str, _Calls] = defaultdict(_Calls)

    @asynccontextmanager
    async def call(self, key: str) -> AsyncIterator[None]:
        """Wait for the key's rate, and count a call as open while this is held."""
        with self._opened(key) as calls:
            async with calls.first:
                await self._rate.wait(key)
                self._rate.spend(key)
            yield

    @asynccontextmanager
    async def query(self, key: str) -> AsyncIterator[None]:
        """Like `call`, but a key's queries run one at a time, and a slow one costs more."""
        with self._opened(key) as calls:
            async with calls.first:
                await self._rate.wait(key)
                began = self._clock()
                try:
                    yield
                finally:
                    took_s = min(self._clock() - began, _LONGEST_CHARGED_S)
                    self._rate.spend(key, max(1, self._per_second * took_s / _SHARE))

    @contextmanager
    def _opened(self, key: str) -> Iterator[_Calls]:
        calls = self._calls[key]
        if calls.open >= self._at_once:
            raise OverLimit(f"a caller may have {self._at_once} calls open (limits.calls_at_once)")
        calls.open += 1
        try:
            yield calls
        finally:
            calls.open -= 1
            if not calls.open:
                del self._calls[key]
