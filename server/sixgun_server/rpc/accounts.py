"""What authors do to their own accounts."""

import math
from typing import TYPE_CHECKING

import grpc
import structlog
from sqlalchemy import Connection

from sixgun.v1 import account_service_pb2 as pb
from sixgun.v1 import account_service_pb2_grpc as rpc
from sixgun_server.errors import Forbidden, OverLimit
from sixgun_server.rpc.errors import Context
from sixgun_server.rpc.pace import Pace, address_of
from sixgun_server.store import accounts, invites, roster, tokens

if TYPE_CHECKING:
    from sixgun_server.node import Node

log = structlog.get_logger()


def register(node: "Node", server: grpc.aio.Server) -> None:
    rpc.add_AccountServiceServicer_to_server(Accounts(node), server)


class Accounts(rpc.AccountServiceServicer):
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._limits = node.config.limits
        most = self._limits.account_changes_per_minute
        self._changes = Pace(most / 60, most)

    async def Register(self, request: pb.RegisterRequest, context: Context) -> pb.RegisterResponse:
        node, code, now_ms = self._node, request.invite_code.strip(), tokens.now_ms()
        await node.gate.check_invite(code, context.peer())
        # A spent code is turned away without troubling the writer.
        invite_id = await node.db.read(invites.check, code, now_ms)
        owner_token, bot_token = await node.db.write(
            invites.redeem, code, request.owner, request.bot, now_ms
        )
        await node.gate.refresh()
        address = address_of(context.peer())
        log.info("owner registered", owner=request.owner, invite=invite_id, address=address)
        return pb.RegisterResponse(owner_token=owner_token, bot_token=bot_token)

    async def WhoAmI(self, request: pb.WhoAmIRequest, context: Context) -> pb.WhoAmIResponse:
        caller = await self._node.gate.member(context)
        if caller.admin:
            return pb.WhoAmIResponse(admin=True)
        owner = await self._node.db.read(roster.owner, caller.owner)
        return pb.WhoAmIResponse(owner=owner, bot=caller.bot)

    async def AddBot(self, request: pb.AddBotRequest, context: Context) -> pb.AddBotResponse:
        owner, most = await self._changing(context), self._limits.bots_per_owner
        token = await self._node.db.write(accounts.add_bot, owner, request.bot, most)
        await self._node.gate.refresh()
        log.info("bot added", owner=owner, bot=request.bot)
        return pb.AddBotResponse(token=token)

    async def RotateToken(
        self, request: pb.RotateTokenRequest, context: Context
    ) -> pb.RotateTokenResponse:
        owner = await self._changing(context)
        rotated = await self._node.db.write(_rotate, owner, request.bot)
        await self._node.gate.refresh()
        log.info("token rotated", owner=owner, bot=rotated.bot)
        return rotated

    async def _changing(self, context: Context) -> str:
        """The calling owner. Each change is a commit, and has every node reload its tokens."""
        owner = (await self._node.gate.owner(context)).owner
        if wait_s := self._changes.wait_s(owner):
            raise OverLimit(
                f"an owner may ask for {self._limits.account_changes_per_minute} bots and tokens "
                f"a minute (limits.account_changes_per_minute): wait {math.ceil(wait_s)} s"
            )
        self._changes.spend(owner)
        return owner


def _rotate(connection: Connection, owner: str, bot: str) -> pb.RotateTokenResponse:
    if bot:
        holder, bot = accounts.find_bot(connection, bot)
        if holder != owner:
            raise Forbidden(f"the bot {bot} is not yours")
    return pb.RotateTokenResponse(token=tokens.issue(connection, owner, bot or None), bot=bot)
