"""What every call passes before its handler: the caller's rate limit, then the admin check."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext

from sixgun_server.access import roles
from sixgun_server.access.addresses import client_address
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
    "SubmissionService",
    "TournamentService.EnterTournament",
    "TournamentService.GetTournamentStandings",
    "TournamentService.ListTournaments",
    "TournamentService.WithdrawFromTournament",
    "WorkerService.FetchArchive",
    "WorkerService.Poll",
    "WorkerService.ReportOutcome",
}
"""The services and methods that check their own callers. Any other needs an admin token."""


class Admission(Interceptor):
    """Runs inside `Errors`, which turns its refusals into statuses."""

    def __init__(self, config: Config, auth: Authenticator) -> None:
        self._auth = auth
        self._proxies = config.trusted_proxies
        self._queue = CallQueue(config.limits.calls_per_second, config.limits.calls_at_once)

    async def caller(self, context: Context) -> Caller:
        """Authenticate a call. With no token, return the empty Caller."""
        token = token_in(context.invocation_metadata())
        return await self._auth.identify(token, self.address(context))

    def address(self, context: Context) -> str:
        return client_address(context.peer(), context.invocation_metadata(), self._proxies)

    @asynccontextmanager
    async def around(self, call: Call) -> AsyncIterator[None]:
        async with self._queued(call):
            if PUBLIC.isdisjoint((call.service, f"{call.service}.{call.method}")):
                roles.ADMIN.require(await self.caller(call.context))
            yield

    def _queued(self, call: Call) -> AbstractAsyncContextManager[None]:
        caller = self._auth.recognise(token_in(call.context.invocation_metadata()))
        if caller.admin or caller.is_house or (caller.worker and call.service == "WorkerService"):
            return nullcontext()
        key = caller.owner or f"@{self.address(call.context)}"
        # Many people may share an address. So streams, which stay open, have a queue of their own,
        # and so has registering with an invite.
        if call.kind == "stream_stream":
            return self._connecting(key)
        if call.kind != "unary_unary":
            return self._queue.call(f"stream {key}")
        if call.method == "Register" and self._auth.knows_invite(call.request.invite_code.strip()):
            key = f"invited {key}"
        return self._queue.query(key)

    @asynccontextmanager
    async def _connecting(self, key: str) -> AsyncIterator[None]:
        """Count a play stream only until it is let in, as the authenticator counts open ones."""
        async with self._queue.call(f"play {key}"):
            pass
        yield
