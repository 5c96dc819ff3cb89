"""Keeps a flood of calls from taking the time that matches need."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from sixgun_server.access.addresses import address_of
from sixgun_server.access.authenticator import Authenticator, token_in
from sixgun_server.access.call_queue import CallQueue
from sixgun_server.config import Limits
from sixgun_server.interceptors import Context, Interceptor


class Throttle(Interceptor):
    """Goes after `Errors`."""

    def __init__(self, gate: Authenticator, limits: Limits) -> None:
        self._gate = gate
        self._turns = CallQueue(limits.calls_per_second, limits.calls_at_once)

    def around(self, kind: str, context: Context) -> AbstractAsyncContextManager[None]:
        caller = self._gate.recognise(token_in(context.invocation_metadata()))
        if caller.admin or caller.is_house:
            return nullcontext()
        key = caller.owner or f"@{address_of(context.peer())}"
        if kind == "stream_stream":
            return self._playing(key)
        return self._turns.call(key) if kind == "unary_stream" else self._turns.query(key)

    @asynccontextmanager
    async def _playing(self, key: str) -> AsyncIterator[None]:
        # Counted apart, so that an owner's queries cannot keep its bots from reconnecting,
        # and only until it is let in, since the gate counts open streams.
        async with self._turns.call(f"play {key}"):
            pass
        yield
