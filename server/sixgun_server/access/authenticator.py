"""Finds whose a token is, and ends its streams when it stops working."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import structlog

from sixgun_server.access import admin_files
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import BadToken, Banned, OverLimit, Refused
from sixgun_server.store.accounts import tokens
from sixgun_server.store.accounts.sanctions import Bans
from sixgun_server.store.db import revision
from sixgun_server.store.db.database import Database

log = structlog.get_logger()


@dataclass(eq=False)
class _Stream:
    caller: Caller
    on_ended: Callable[[Refused], None]
    ended: bool = False


class Authenticator:
    """Keeps every token's hash in memory.

    So a good token costs no query, and works even from an address with too many failed logins.
    """

    def __init__(self, config: Config, db: Database) -> None:
        self._data = config.data
        self._limits = config.limits
        self._db = db
        self._known = tokens.Credentials(-1, {}, set(), Bans())
        self._lent: dict[str, Caller] = {}
        self._streams: defaultdict[str, set[_Stream]] = defaultdict(set)
        self._refreshing = asyncio.Lock()
        self._admin_token = ""
        failures = config.limits.failed_logins_per_minute
        self._failures = RateLimit(failures / 60, failures)

    async def start(self) -> None:
        self._admin_token = admin_files.read(self._data, admin_files.TOKEN)
        await self.refresh()

    def admin_token(self) -> str:
        return self._admin_token

    async def refresh(self) -> None:
        """Catch up with the database, and end the streams of those who are no longer let in."""
        async with self._refreshing:
            if await self._db.read(revision.current) != self._known.revision:
                self._known = await self._db.read(tokens.credentials)
            for stream in [stream for owned in self._streams.values() for stream in owned]:
                if not stream.ended and (refusal := self._refusal(stream.caller)):
                    stream.ended = True
                    stream.on_ended(refusal)
            if not self.recognise(self._admin_token).admin:
                await self._renew_admin_token()

    def lend(self, caller: Caller) -> str:
        """Issue a token that lives only in this node's memory."""
        token = tokens.new_secret("bot")
        self._lent[tokens.digest(token)] = caller
        return token

    def recognise(self, token: str) -> Caller:
        """Look a token up in memory, ignoring bans. For rate limits, never for access."""
        key = tokens.digest(token)
        return self._lent.get(key) or self._known.callers.get(key) or Caller()

    async def identify(self, token: str, address: str) -> Caller:
        """Return the token's holder, or the empty Caller for no token. Raise for a bad one."""
        if not token:
            return Caller()
        if self.recognise(token) == Caller():
            await self._look_again(address)
        if (caller := self.recognise(token)) == Caller():
            if token.startswith("sg_invite_"):
                self._fail(address, "that is an invite code, not a token: use `sixgun register`")
            self._fail(address, "this server does not know that token; it may have been replaced")
        if refusal := self._refusal(caller):
            raise refusal
        return caller

    def knows_invite(self, code: str) -> bool:
        return tokens.digest(code) in self._known.invites

    async def check_invite(self, code: str, address: str) -> None:
        """Count a failed login and raise, unless the code is that of an invite."""
        if not self.knows_invite(code):
            await self._look_again(address)
        if not self.knows_invite(code):
            self._fail(address, "this server does not know that invite code")

    @contextmanager
    def watch(self, caller: Caller, on_ended: Callable[[Refused], None]) -> Iterator[None]:
        """Hold this for a stream's life. `on_ended` is called once if its token stops working."""
        # The token may have been revoked since it was checked.
        if refusal := self._refusal(caller):
            raise refusal
        owned, most = self._streams[caller.owner], self._limits.streams_per_owner
        if caller.owner and not (caller.is_house or caller.assignment) and len(owned) >= most:
            raise OverLimit(f"an owner may have {most} streams open (limits.streams_per_owner)")
        owned.add(stream := _Stream(caller, on_ended))
        try:
            yield
        finally:
            owned.remove(stream)
            if not owned:
                del self._streams[caller.owner]

    def _refusal(self, caller: Caller) -> Refused | None:
        if caller.token_id and caller.token_id not in self._known.callers:
            return BadToken("this token has been replaced or revoked")
        bans = self._known.bans
        for name, banned in ((caller.owner, bans.owners), (caller.bot, bans.bots)):
            if name in banned:
                return Banned(f"{name} is banned: {banned[name] or 'ask the operator why'}")
        return None

    async def _look_again(self, address: str) -> None:
        """Reload the credentials, since another node may have issued one a moment ago."""
        if self._failures.wait_s(address):
            return
        if await self._db.read(revision.current) != self._known.revision:
            await self.refresh()

    def _fail(self, address: str, why: str) -> NoReturn:
        if wait_s := self._failures.wait_s(address):
            raise OverLimit(
                f"{why}, and this address is past {self._limits.failed_logins_per_minute} failed "
                f"logins a minute (limits.failed_logins_per_minute): wait {math.ceil(wait_s)} s"
            )
        self._failures.spend(address)
        log.info("failed login", address=address)
        raise BadToken(why)

    async def _renew_admin_token(self) -> None:
        token = await self._db.write(tokens.issue_admin)
        self._known = await self._db.read(tokens.credentials)
        await asyncio.to_thread(admin_files.write, self._data, admin_files.TOKEN, token)
        self._admin_token = token
        log.info("wrote a new admin token", file=str(self._data / admin_files.TOKEN))


def token_in(metadata: Iterable[Any] | None) -> str:
    """Return the bearer token in gRPC metadata or HTTP headers, or an empty string."""
    for key, value in metadata or ():
        if key == "authorization":
            scheme, _, token = str(value).strip().partition(" ")
            return token.strip() if scheme.lower() == "bearer" else str(value)
    return ""
