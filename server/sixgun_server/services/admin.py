"""What an operator does to a running server.

Nothing here checks a token. The only way in is the gRPC port, where `rpc.admission` refuses every
call without an admin token unless the call is listed as public.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from sixgun.v1.account_service_pb2 import OwnerAccount
from sixgun.v1.admin_service_pb2 import AccountName, Invite, Sanction
from sixgun_server import names
from sixgun_server.access.authenticator import Authenticator
from sixgun_server.config import Config
from sixgun_server.errors import DatabaseAway, Invalid, NotNow
from sixgun_server.hosting.ownership import Ownership
from sixgun_server.services import paging
from sixgun_server.services.matches import MatchService
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.accounts import accounts, invites, listing, sanctions, tokens
from sixgun_server.store.db import revision
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue, ladders
from sixgun_server.store.maintenance import backup
from sixgun_server.times import wall_ms

T = TypeVar("T")
Key = TypeVar("Key", int, str)

MOST_USES = 1_000_000

log = structlog.get_logger()


class AdminService:
    def __init__(
        self,
        config: Config,
        db: Database,
        auth: Authenticator,
        refresher: Refresher,
        ownership: Ownership,
        matches: MatchService,
    ) -> None:
        self._config = config
        self._db = db
        self._auth = auth
        self._write = refresher.write
        self._ownership = ownership
        self._matches = matches

    async def create_invite(
        self, uses: int, expires_ms: int | None, label: str
    ) -> tuple[Invite, str]:
        """Return the new invite and its code."""
        names.check_remark("a label", label)
        if uses > MOST_USES:
            raise Invalid(f"an invite has at most {MOST_USES:,} uses")
        if expires_ms is not None and expires_ms <= wall_ms():
            raise Invalid("an invite must expire in the future")
        invite, code = await self._write(invites.create, uses, expires_ms, label)
        log.info("invite created", invite=invite.invite_id, uses=uses)
        return invite, code

    async def invites(self, size: int, token: str) -> tuple[list[Invite], str]:
        return await self._page(invites.page, "invite_id", "", size, token)

    async def revoke_invite(self, invite_id: str) -> None:
        names.check_remark("an invite's id", invite_id)
        await self._write(invites.revoke, invite_id)
        log.info("invite revoked", invite=invite_id)

    async def create_owner(self, owner: str) -> str:
        token = await self._write(accounts.add_owner, owner)
        log.info("owner added", owner=owner)
        return token

    async def create_bot(self, owner: str, bot: str) -> str:
        token = await self._write(accounts.add_bot, owner, bot)
        log.info("bot added", owner=owner, bot=bot)
        return token

    async def owners(self, size: int, token: str) -> tuple[list[OwnerAccount], str]:
        return await self._page(listing.page, "name", "", size, token)

    async def issue_token(self, account: AccountName) -> str:
        owner, bot = await self._db.read(_find, account)
        token = await self._write(tokens.issue, owner, bot)
        log.info("token issued", owner=owner, bot=bot)
        return token

    async def revoke_tokens(self, account: AccountName) -> None:
        owner, bot = await self._db.read(_find, account)
        if bot:
            await self._write(tokens.revoke, owner, bot)
        else:
            await self._write(tokens.revoke_all, owner)
        log.info("tokens revoked", owner=owner, bot=bot)

    async def rotate_admin_tokens(self) -> str:
        """Replace every node's admin token, and return this node's new one."""
        await self._write(tokens.revoke, None)
        return self._auth.admin_token()

    async def set_banned(self, account: AccountName, banned: bool, reason: str) -> None:
        names.check_remark("a reason", reason)
        owner, bot = await self._db.read(_find, account)
        kind: sanctions.Kind = "bot" if bot else "owner"
        if banned:
            await self._write(sanctions.ban, kind, bot or owner, reason)
        else:
            await self._write(sanctions.unban, kind, bot or owner, reason)
        log.info("banned" if banned else "unbanned", owner=owner, bot=bot, reason=reason)

    async def void_match(self, match_id: str, reason: str) -> bool:
        """Void a live or finished match. Return whether it was live."""
        names.check_remark("a match's id", match_id)
        reason = names.void_reason(reason)
        match_id = await self._matches.full_id(match_id)
        live = await self._matches.find_live(match_id)
        # A match that ends between the two calls is voided as a finished one.
        stopped = live is not None and await self._ownership.ladder(live.ladder).void(
            match_id, reason
        )
        await self._write(sanctions.void, match_id, reason, stopped=stopped)
        log.info("match voided", match=match_id, reason=reason)
        return stopped

    async def sanctions(self, size: int, token: str) -> tuple[list[Sanction], str]:
        return await self._page(sanctions.page, "number", 0, size, token)

    async def set_ladder_paused(self, ladder: str, paused: bool) -> None:
        catalogue.configured(self._config, ladder)
        await self._write(ladders.set_paused, ladder, paused)
        log.info("ladder paused" if paused else "ladder resumed", ladder=ladder)

    async def set_ladder_closed(self, ladder: str, closed: bool) -> None:
        settings, now_ms = catalogue.current(self._config, ladder), wall_ms()
        state = await self._db.read(ladders.state, ladder, settings)
        if not closed and settings.closes and settings.closes.timestamp() * 1000 <= now_ms:
            raise NotNow(f"ladders.{ladder}.closes has passed: change it, and restart the server")
        # Closing again must not move the moment at which the standings froze.
        if closed != state.is_closed(now_ms):
            await self._write(ladders.set_closed, ladder, now_ms if closed else None)
            log.info("ladder closed" if closed else "ladder reopened", ladder=ladder)

    async def backup(self) -> AsyncGenerator[bytes, None]:
        async with aclosing(backup.stream(self._db)) as chunks:
            async for chunk in chunks:
                yield chunk
        log.info("backup sent")
        # A full disk is a good reason for a backup, and must not fail it.
        with suppress(DatabaseAway):
            await self._write(revision.record_backup)

    async def _page(
        self,
        query: Callable[[Connection, Key, int], list[T]],
        key: str,
        first: Key,
        size: int,
        token: str,
    ) -> tuple[list[T], str]:
        """Return a page of rows ordered by their field `key`, and the next page's token."""
        size = paging.page_size(size, self._config.limits)
        after = paging.read_token(token, type(first))[0] if token else first
        found = await self._db.read(query, after, size)
        return found, paging.page_token(getattr(found[-1], key)) if len(found) == size else ""


def _find(connection: Connection, account: AccountName) -> tuple[str, str | None]:
    """Return the account's owner, and its bot if it names one."""
    if account.HasField("bot"):
        return accounts.find_bot(connection, account.bot)
    return accounts.find_owner(connection, account.owner), None
