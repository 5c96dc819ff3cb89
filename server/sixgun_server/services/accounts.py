"""What authors do to their own accounts."""

import math

import structlog
from sqlalchemy import Connection

from sixgun.v1.account_service_pb2 import OwnerAccount, RegisterResponse
from sixgun_server.access import roles
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit
from sixgun_server.store.accounts import accounts, invites, listing, tokens
from sixgun_server.store.db.database import Database
from sixgun_server.times import wall_ms

log = structlog.get_logger()


class AccountService:
    def __init__(self, limits: Limits, db: Database, auth: Authenticator) -> None:
        self._limits = limits
        self._db = db
        self._auth = auth
        changes = limits.account_changes_per_minute
        self._changes = RateLimit(changes / 60, changes)

    async def register(self, code: str, owner: str, bot: str, address: str) -> RegisterResponse:
        code, now_ms = code.strip(), wall_ms()
        await self._auth.check_invite(code, address)
        # A spent code is refused without using the writer.
        invite_id = await self._db.read(invites.check, code, now_ms)
        issued = await self._db.write(invites.redeem, code, owner, bot, now_ms)
        await self._auth.refresh()
        owner = issued.joined_owner or owner
        log.info("owner registered", owner=owner, invite=invite_id, address=address)
        return issued

    async def account(self, caller: Caller) -> OwnerAccount | None:
        """Return the caller's account, or None for an admin."""
        roles.ANY_TOKEN.require(caller)
        return None if caller.admin else await self._db.read(listing.owner, caller.owner)

    async def add_bot(self, caller: Caller, bot: str) -> str:
        owner = self.allow_change(caller)
        token = await self._db.write(accounts.add_bot, owner, bot, self._limits.bots_per_owner)
        await self._auth.refresh()
        log.info("bot added", owner=owner, bot=bot)
        return token

    async def rotate_token(self, caller: Caller, bot: str) -> tuple[str, str]:
        """Replace a bot's token, or with no bot the caller's. Return it, and the bot's name."""
        self.allow_change(caller)
        token, bot = await self._db.write(_rotate, caller, bot)
        await self._auth.refresh()
        log.info("token rotated", owner=caller.owner, bot=bot)
        return token, bot

    def allow_change(self, caller: Caller) -> str:
        """Require an owner who is within the limit on changes, and return the owner's name.

        Each change is a commit, and makes every node reload its tokens and tournaments.
        """
        roles.OWNER.require(caller)
        if wait_s := self._changes.wait_s(caller.owner):
            raise OverLimit(
                f"an owner may make {self._limits.account_changes_per_minute} changes to bots, "
                "tokens and entries a minute (limits.account_changes_per_minute): "
                f"wait {math.ceil(wait_s)} s"
            )
        self._changes.spend(caller.owner)
        return caller.owner


def _rotate(connection: Connection, caller: Caller, bot: str) -> tuple[str, str]:
    if not bot:
        return tokens.rotate_own(connection, caller), ""
    bot = accounts.own_bot(connection, caller.owner, bot)
    return tokens.issue(connection, caller.owner, bot), bot
