"""What every call passes before its handler: the caller's rate limit, then the admin check."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from sixgun_server.access import roles
from sixgun_server.access.addresses import address_of
from sixgun_server.access.authenticator import Authenticator, token_in
from sixgun_server.access.call_queue import CallQueue
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.interceptors import Call, Context, Interceptor

PUBLIC = {
    "AccountService",
    "LadderService",
    "MatchService",
    "PlayService",
    "TournamentService.EnterTournament",
    "TournamentService.GetTournamentStandings",
    "TournamentService.ListTournaments",
    "TournamentService.WithdrawFromTournament",
}
"""The services and methods that check their own callers. Any other needs an admin token."""


class Admission(Interceptor):
    """Runs inside `Errors`, which turns its refusals into statuses."""

    def __init__(self, config: Config, auth: Authenticator) -> None:
        self._auth = auth
        self._queue = CallQueue(config.limits.calls_per_second, config.limits.calls_at_once)

    async def caller(self, context: Context) -> Caller:
        """Authenticate a call. With no token, return the empty Caller."""
        token = token_in(context.invocation_metadata())
        return await self._auth.identify(token, self.address(context))

    def address(self, context: Context) -> str:
        return address_of(context.peer())

    @asynccontextmanager
    async def around(self, call: Call) -> AsyncIterator[None]:
        async with self._queued(call):
            if PUBLIC.isdisjoint((call.service, f"{call.service}.{call.method}")):
                roles.ADMIN.require(await self.caller(call.context))
            yield

    def _queued(self, call: Call) -> AbstractAsyncContextManager[None]:
        caller = self._auth.recognise(token_in(call.context.invocation_metadata()))
        if caller.admin or caller.is_house:
            return nullcontext()
        key = caller.owner or f"@{self.address(call.context)}"
        if call.kind == "stream_stream":
            return self._connecting(key)
        return self._queue.call(key) if call.kind == "unary_stream" else self._queue.query(key)

    @asynccontextmanager
    async def _connecting(self, key: str) -> AsyncIterator[None]:
        # Counted apart, so that an owner's queries cannot keep its bots from reconnecting,
        # and only until it is let in, since the authenticator counts open streams.
        async with self._queue.call(f"play {key}"):
            pass
        yield
