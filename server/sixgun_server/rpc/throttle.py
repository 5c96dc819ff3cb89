"""Keeps a flood of calls from taking the time that matches need."""

import asyncio
import inspect
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any

import grpc

from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit
from sixgun_server.rpc.auth import Gate, token_in
from sixgun_server.rpc.errors import Context
from sixgun_server.rpc.pace import Pace, address_of

_SHARE = 0.25
"""How much of the time one caller's queries may keep the server busy."""
# A call that took longer met a stall, which was not its caller's doing.
_LONGEST_CHARGED_S = 0.25


@dataclass
class _Line:
    open: int = 0
    front: asyncio.Lock = field(default_factory=asyncio.Lock)


class Throttle(grpc.aio.ServerInterceptor):
    """Goes after `Errors`. Calls past the rate wait their turn, so a script that makes one at a
    time is never refused."""

    def __init__(self, gate: Gate, limits: Limits) -> None:
        self._gate = gate
        self._most = limits.calls_at_once
        self._pace = Pace(limits.calls_per_second, burst=limits.calls_per_second)
        self._lines: defaultdict[str, _Line] = defaultdict(_Line)

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        handler_call_details: grpc.HandlerCallDetails,
    ) -> Any:
        handler = await continuation(handler_call_details)
        if handler is None or not handler_call_details.method.startswith("/sixgun."):
            return handler
        caller = self._gate.recognise(token_in(handler_call_details.invocation_metadata))
        if caller.admin or caller.is_house:
            return handler
        kinds = ("unary_unary", "unary_stream", "stream_unary", "stream_stream")
        kind = next(kind for kind in kinds if getattr(handler, kind))
        paced = self._paced(getattr(handler, kind), caller, playing=kind == "stream_stream")
        return handler._replace(**{kind: paced})

    @asynccontextmanager
    async def turn(self, key: str) -> AsyncIterator[None]:
        """Wait for the turn of an owner or an address, and count a call of theirs while held."""
        with self._line(key) as line:
            async with line.front:
                await self._rest(key)
                self._pace.spend(key)
            yield

    @asynccontextmanager
    async def _query(self, key: str) -> AsyncIterator[None]:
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

    def _paced(self, handle: Any, caller: Caller, playing: bool) -> Any:
        def key(context: Context) -> str:
            return caller.owner or f"@{address_of(context.peer())}"

        async def call(request: Any, context: Context) -> Any:
            async with self._query(key(context)):
                return await handle(request, context)

        async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
            async with self.turn(key(context)), aclosing(handle(request, context)) as responses:
                async for response in responses:
                    yield response

        async def play(request: Any, context: Context) -> Any:
            # Counted apart, so that an owner's queries cannot keep its bots from reconnecting,
            # and only until it is let in, since the gate counts open streams.
            async with self.turn(f"play {key(context)}"):
                pass
            return await handle(request, context)

        return stream if inspect.isasyncgenfunction(handle) else play if playing else call
