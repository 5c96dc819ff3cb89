"""Keeps a flood of calls from taking the time that matches need."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from dataclasses import dataclass, field

from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit
from sixgun_server.rpc.auth import Gate, token_in
from sixgun_server.rpc.intercepting import Context, Interceptor
from sixgun_server.rpc.pace import Pace, address_of

_SHARE = 0.25
"""How much of the time one caller's queries may keep the server busy."""
# A call that took longer met a stall, which was not its caller's doing.
_LONGEST_CHARGED_S = 0.25


@dataclass
class _Line:
    open: int = 0
    front: asyncio.Lock = field(default_factory=asyncio.Lock)


class Turns:
    """Calls past the rate wait their turn, so a script that makes one at a time is never refused.

    A key is an owner or an address.
    """

    def __init__(self, per_second: int, at_once: int) -> None:
        self._most = at_once
        self._pace = Pace(per_second, burst=per_second)
        self._lines: defaultdict[str, _Line] = defaultdict(_Line)

    @asynccontextmanager
    async def turn(self, key: str) -> AsyncIterator[None]:
        """Wait for the key's turn, and count a call as open while this is held."""
        with self._line(key) as line:
            async with line.front:
                await self._rest(key)
                self._pace.spend(key)
            yield

    @asynccontextmanager
    async def query(self, key: str) -> AsyncIterator[None]:
        """A turn that lasts until the answer, and is paid for by the time that it took."""
        with self._line(key) as line:
            async with line.front:
                await self._rest(key)
                began = time.monotonic()
                try:
                    yield
                finally:
                    took_s = min(time.monotonic() - began, _LONGEST_CHARGED_S)
                    self._pace.spend(key, at_least_s=took_s / _SHARE)

    @contextmanager
    def _line(self, key: str) -> Iterator[_Line]:
        line = self._lines[key]
        if line.open >= self._most:
            raise OverLimit(f"a caller may have {self._most} calls open (limits.calls_at_once)")
        line.open += 1
        try:
            yield line
        finally:
            line.open -= 1
            if not line.open:
                del self._lines[key]

    async def _rest(self, key: str) -> None:
        if wait_s := self._pace.wait_s(key):
            await asyncio.sleep(wait_s)


class Throttle(Interceptor):
    """Goes after `Errors`."""

    def __init__(self, gate: Gate, limits: Limits) -> None:
        self._gate = gate
        self._turns = Turns(limits.calls_per_second, limits.calls_at_once)

    def around(self, kind: str, context: Context) -> AbstractAsyncContextManager[None]:
        caller = self._gate.recognise(token_in(context.invocation_metadata()))
        if caller.admin or caller.is_house:
            return nullcontext()
        key = caller.owner or f"@{address_of(context.peer())}"
        if kind == "stream_stream":
            return self._playing(key)
        return self._turns.turn(key) if kind == "unary_stream" else self._turns.query(key)

    @asynccontextmanager
    async def _playing(self, key: str) -> AsyncIterator[None]:
        # Counted apart, so that an owner's queries cannot keep its bots from reconnecting,
        # and only until it is let in, since the gate counts open streams.
        async with self._turns.turn(f"play {key}"):
            pass
        yield
