"""What an operator does to a running server."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import grpc
import structlog
from sqlalchemy import Connection

from sixgun.v1 import admin_service_pb2 as pb
from sixgun.v1 import admin_service_pb2_grpc as rpc
from sixgun_server import names
from sixgun_server.errors import Invalid, NotNow
from sixgun_server.interceptors import Context
from sixgun_server.services import paging
from sixgun_server.store.accounts import accounts, invites, roster, sanctions, tokens
from sixgun_server.store.db import backup
from sixgun_server.store.ladders import catalogue, ladders
from sixgun_server.times import milliseconds, wall_ms

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

P = ParamSpec("P")
T = TypeVar("T")
Key = TypeVar("Key", int, str)

_MOST_USES = 1_000_000

log = structlog.get_logger()


def register(node: "Node", server: grpc.aio.Server) -> None:
    rpc.add_AdminServiceServicer_to_server(Admin(node), server)


class Admin(rpc.AdminServiceServicer):
    def __init__(self, node: "Node") -> None:
        self._node = node

    async def CreateInvite(
        self, request: pb.CreateInviteRequest, context: Context
    ) -> pb.CreateInviteResponse:
        await self._node.auth.admin(context)
        names.check_remark("a label", request.label)
        if request.uses > _MOST_USES:
            raise Invalid(f"an invite has at most {_MOST_USES:,} uses")
        expires_ms = None
        if request.HasField("expire_time"):
            expires_ms = milliseconds("an invite's expiry", request.expire_time)
            if expires_ms <= wall_ms():
                raise Invalid("an invite must expire in the future")
        uses = request.uses or 1
        invite, code = await self._change(invites.create, uses, expires_ms, request.label)
        log.info("invite created", invite=invite.invite_id, uses=uses)
        return pb.CreateInviteResponse(invite=invite, code=code)

    async def ListInvites(
        self, request: pb.ListInvitesRequest, context: Context
    ) -> pb.ListInvitesResponse:
        await self._node.auth.admin(context)
        size = paging.page_size(request.page_size, self._node.config.limits)
        found = await self._node.db.read(invites.page, _after(request.page_token, ""), size)
        more = paging.page_token(found[-1].invite_id) if len(found) == size else ""
        return pb.ListInvitesResponse(invites=found, next_page_token=more)

    async def RevokeInvite(
        self, request: pb.RevokeInviteRequest, context: Context
    ) -> pb.RevokeInviteResponse:
        await self._node.auth.admin(context)
        names.check_remark("an invite's id", request.invite_id)
        await self._change(invites.revoke, request.invite_id)
        log.info("invite revoked", invite=request.invite_id)
        return pb.RevokeInviteResponse()

    async def CreateOwner(
        self, request: pb.CreateOwnerRequest, context: Context
    ) -> pb.CreateOwnerResponse:
        await self._node.auth.admin(context)
        token = await self._change(accounts.add_owner, request.owner)
        log.info("owner added", owner=request.owner)
        return pb.CreateOwnerResponse(token=token)

    async def CreateBot(
        self, request: pb.CreateBotRequest, context: Context
    ) -> pb.CreateBotResponse:
        await self._node.auth.admin(context)
        token = await self._change(accounts.add_bot, request.owner, request.bot)
        log.info("bot added", owner=request.owner, bot=request.bot)
        return pb.CreateBotResponse(token=token)

    async def ListOwners(
        self, request: pb.ListOwnersRequest, context: Context
    ) -> pb.ListOwnersResponse:
        await self._node.auth.admin(context)
        size = paging.page_size(request.page_size, self._node.config.limits)
        found = await self._node.db.read(roster.page, _after(request.page_token, ""), size)
        more = paging.page_token(found[-1].name) if len(found) == size else ""
        return pb.ListOwnersResponse(owners=found, next_page_token=more)

    async def IssueToken(
        self, request: pb.IssueTokenRequest, context: Context
    ) -> pb.IssueTokenResponse:
        await self._node.auth.admin(context)
        owner, bot = await self._node.db.read(_find, request.account)
        token = await self._change(tokens.issue, owner, bot)
        log.info("token issued", owner=owner, bot=bot)
        return pb.IssueTokenResponse(token=token)

    async def RevokeTokens(
        self, request: pb.RevokeTokensRequest, context: Context
    ) -> pb.RevokeTokensResponse:
        await self._node.auth.admin(context)
        owner, bot = await self._node.db.read(_find, request.account)
        if bot:
            await self._change(tokens.revoke, owner, bot)
        else:
            await self._change(tokens.revoke_all, owner)
        log.info("tokens revoked", owner=owner, bot=bot)
        return pb.RevokeTokensResponse()

    async def RotateAdminTokens(
        self, request: pb.RotateAdminTokensRequest, context: Context
    ) -> pb.RotateAdminTokensResponse:
        await self._node.auth.admin(context)
        await self._change(tokens.revoke, None)
        return pb.RotateAdminTokensResponse(token=self._node.auth.admin_token())

    async def Ban(self, request: pb.BanRequest, context: Context) -> pb.BanResponse:
        await self._node.auth.admin(context)
        names.check_remark("a reason", request.reason)
        owner, bot = await self._node.db.read(_find, request.account)
        await self._change(sanctions.ban, "bot" if bot else "owner", bot or owner, request.reason)
        log.info("banned", owner=owner, bot=bot, reason=request.reason)
        return pb.BanResponse()

    async def Unban(self, request: pb.UnbanRequest, context: Context) -> pb.UnbanResponse:
        await self._node.auth.admin(context)
        names.check_remark("a reason", request.reason)
        owner, bot = await self._node.db.read(_find, request.account)
        await self._change(sanctions.unban, "bot" if bot else "owner", bot or owner, request.reason)
        log.info("unbanned", owner=owner, bot=bot, reason=request.reason)
        return pb.UnbanResponse()

    async def VoidMatch(
        self, request: pb.VoidMatchRequest, context: Context
    ) -> pb.VoidMatchResponse:
        await self._node.auth.admin(context)
        match_id, reason = request.match_id, request.reason.strip()
        names.check_remark("a match's id", match_id)
        names.check_remark("a reason", reason)
        if not reason:
            raise Invalid("give a reason: it is shown with the match")
        live = await self._node.live_match(match_id)
        # A match that ends between the two calls is voided as a finished one.
        stopped = live is not None and await self._node.venue(live.ladder).void(match_id, reason)
        await self._change(sanctions.void, match_id, reason, stopped=stopped)
        log.info("match voided", match=match_id, reason=reason)
        return pb.VoidMatchResponse(was_live=stopped)

    async def ListSanctions(
        self, request: pb.ListSanctionsRequest, context: Context
    ) -> pb.ListSanctionsResponse:
        await self._node.auth.admin(context)
        size = paging.page_size(request.page_size, self._node.config.limits)
        found = await self._node.db.read(sanctions.page, _after(request.page_token, 0), size)
        more = paging.page_token(found[-1].number) if len(found) == size else ""
        return pb.ListSanctionsResponse(sanctions=found, next_page_token=more)

    async def SetLadderPaused(
        self, request: pb.SetLadderPausedRequest, context: Context
    ) -> pb.SetLadderPausedResponse:
        await self._node.auth.admin(context)
        await self._ladder_state(request.ladder)
        await self._change(ladders.set_paused, request.ladder, request.paused)
        log.info("ladder paused" if request.paused else "ladder resumed", ladder=request.ladder)
        return pb.SetLadderPausedResponse()

    async def SetLadderClosed(
        self, request: pb.SetLadderClosedRequest, context: Context
    ) -> pb.SetLadderClosedResponse:
        await self._node.auth.admin(context)
        name, now_ms = request.ladder, wall_ms()
        state = await self._ladder_state(name)
        closes = self._node.config.ladders[name].closes
        if not request.closed and closes and closes.timestamp() * 1000 <= now_ms:
            raise NotNow(f"ladders.{name}.closes has passed: change it, and restart the server")
        # Closing again must not move the moment at which the standings froze.
        if request.closed != state.is_closed(now_ms):
            await self._change(ladders.set_closed, name, now_ms if request.closed else None)
            log.info("ladder closed" if request.closed else "ladder reopened", ladder=name)
        return pb.SetLadderClosedResponse()

    async def Backup(
        self, request: pb.BackupRequest, context: Context
    ) -> AsyncIterator[pb.BackupResponse]:
        await self._node.auth.admin(context)
        async with aclosing(backup.stream(self._node.db)) as chunks:
            async for chunk in chunks:
                yield pb.BackupResponse(data=chunk)
        log.info("backup sent")

    async def _change(
        self, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        result = await self._node.db.write(change, *args, **kwargs)
        await self._node.refresh()
        return result

    async def _ladder_state(self, name: str) -> ladders.LadderState:
        settings = catalogue.configured(self._node.config, name)
        return await self._node.db.read(ladders.state, name, settings)


def _after(page_token: str, first: Key) -> Key:
    key: Key = paging.read_token(page_token, type(first))[0] if page_token else first
    return key


def _find(connection: Connection, account: pb.AccountName) -> tuple[str, str | None]:
    """The owner, and the bot if it is one."""
    if account.HasField("bot"):
        return accounts.find_bot(connection, account.bot)
    return accounts.find_owner(connection, account.owner), None
