"""Who is calling, and whether they still may."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NoReturn

import structlog

from sixgun_server import names
from sixgun_server.access import admin_files
from sixgun_server.access.addresses import address_of
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import BadToken, Banned, Forbidden, OverLimit, Refused
from sixgun_server.interceptors import Context
from sixgun_server.store.accounts import accounts, tokens
from sixgun_server.store.accounts.sanctions import Bans
from sixgun_server.store.db import revision
from sixgun_server.store.db.database import Database
from sixgun_server.times import wall_ms

log = structlog.get_logger()


@dataclass(eq=False)
class _Stream:
    caller: Caller
    on_ended: Callable[[Refused], None]
    ended: bool = False


class Authenticator:
    """Keeps every token's hash in memory. So a good token costs no query, and still works from an
    address that has failed too often to be given one."""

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
        changes = config.limits.account_changes_per_minute
        self._changes = RateLimit(changes / 60, changes)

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
        """A token that lives only in this node's memory."""
        token = tokens.new_secret("bot")
        self._lent[tokens.digest(token)] = caller
        return token

    def recognise(self, token: str) -> Caller:
        """Whose token this is as far as memory tells, banned or not. It lets nobody in."""
        key = tokens.digest(token)
        return self._lent.get(key) or self._known.callers.get(key) or Caller()

    async def identify(self, token: str, peer: str) -> Caller:
        if not token:
            return Caller()
        if self.recognise(token) == Caller():
            await self._look_again(peer)
        if (caller := self.recognise(token)) == Caller():
            if token.startswith("sg_invite_"):
                self._fail(peer, "that is an invite code, not a token: use `sixgun register`")
            self._fail(peer, "this server does not know that token; it may have been replaced")
        if refusal := self._refusal(caller):
            raise refusal
        return caller

    async def check_invite(self, code: str, peer: str) -> None:
        if tokens.digest(code) not in self._known.invites:
            await self._look_again(peer)
        if tokens.digest(code) not in self._known.invites:
            self._fail(peer, "this server does not know that invite code")

    async def caller(self, context: Context) -> Caller:
        """The empty Caller if no token was sent."""
        return await self.identify(token_in(context.invocation_metadata()), context.peer())

    async def member(self, context: Context) -> Caller:
        """Anyone with a token."""
        return await self._holder(context, "a token", lambda _: True)

    async def bot(self, context: Context) -> Caller:
        return await self._holder(context, "a bot's token", lambda who: bool(who.bot))

    async def changing_owner(self, context: Context) -> str:
        """Each change is a commit, and has every node reload its tokens and tournaments."""
        caller = await self._holder(
            context, "an owner's token", lambda who: bool(who.owner and not who.bot)
        )
        if wait_s := self._changes.wait_s(caller.owner):
            raise OverLimit(
                f"an owner may make {self._limits.account_changes_per_minute} changes to bots, "
                "tokens and entries a minute (limits.account_changes_per_minute): "
                f"wait {math.ceil(wait_s)} s"
            )
        self._changes.spend(caller.owner)
        return caller.owner

    async def admin(self, context: Context) -> Caller:
        return await self._holder(context, "an admin token", lambda who: who.admin)

    @contextmanager
    def watch(self, caller: Caller, on_ended: Callable[[Refused], None]) -> Iterator[None]:
        """Hold this for a stream's life. `on_ended` is called once if its token stops working."""
        # The token may have been revoked since it was checked.
        if refusal := self._refusal(caller):
            raise refusal
        owned, most = self._streams[caller.owner], self._limits.streams_per_owner
        if caller.owner and not caller.is_house and len(owned) >= most:
            raise OverLimit(f"an owner may have {most} streams open (limits.streams_per_owner)")
        owned.add(stream := _Stream(caller, on_ended))
        try:
            yield
        finally:
            owned.remove(stream)
            if not owned:
                del self._streams[caller.owner]

    async def admit_version(self, caller: Caller, version: str) -> None:
        if caller.is_house or caller.is_visitor:
            return
        names.check_version(version)
        if not await self._db.read(accounts.has_version, caller.bot, version):
            most, now_ms = self._limits.versions_per_hour, wall_ms()
            await self._db.write(accounts.add_version, caller.bot, version, most, now_ms)

    async def _holder(self, context: Context, what: str, fits: Callable[[Caller], bool]) -> Caller:
        caller = await self.caller(context)
        if caller == Caller():
            raise BadToken(f"this needs {what}, and none was sent")
        if not fits(caller):
            sent = "an admin" if caller.admin else "a bot's" if caller.bot else "an owner's"
            raise Forbidden(f"this needs {what}, and {sent} token was sent")
        return caller

    def _refusal(self, caller: Caller) -> Refused | None:
        if caller.token_id and caller.token_id not in self._known.callers:
            return BadToken("this token has been replaced or revoked")
        bans = self._known.bans
        for name, banned in ((caller.owner, bans.owners), (caller.bot, bans.bots)):
            if name in banned:
                return Banned(f"{name} is banned: {banned[name] or 'ask the operator why'}")
        return None

    async def _look_again(self, peer: str) -> None:
        """Another node may have issued it a moment ago."""
        if self._failures.wait_s(address_of(peer)):
            return
        if await self._db.read(revision.current) != self._known.revision:
            await self.refresh()

    def _fail(self, peer: str, why: str) -> NoReturn:
        address = address_of(peer)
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
    for key, value in metadata or ():
        if key == "authorization":
            scheme, _, token = str(value).strip().partition(" ")
            return token.strip() if scheme.lower() == "bearer" else str(value)
    return ""
