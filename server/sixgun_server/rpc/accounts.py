"""What authors do to their own accounts."""

from typing import TYPE_CHECKING

import grpc
import structlog
from sqlalchemy import Connection

from sixgun.v1 import account_service_pb2 as pb
from sixgun.v1 import account_service_pb2_grpc as rpc
from sixgun_server.access.addresses import address_of
from sixgun_server.interceptors import Context
from sixgun_server.store.accounts import accounts, invites, roster, tokens
from sixgun_server.times import wall_ms

if TYPE_CHECKING:
    from sixgun_server.app.node import Node

log = structlog.get_logger()


def register(node: "Node", server: grpc.aio.Server) -> None:
    rpc.add_AccountServiceServicer_to_server(Accounts(node), server)


class Accounts(rpc.AccountServiceServicer):
    def __init__(self, node: "Node") -> None:
        self._node = node

    async def Register(self, request: pb.RegisterRequest, context: Context) -> pb.RegisterResponse:
        node, code, now_ms = self._node, request.invite_code.strip(), wall_ms()
        await node.auth.check_invite(code, context.peer())
        # A spent code is turned away without troubling the writer.
        invite_id = await node.db.read(invites.check, code, now_ms)
        owner_token, bot_token = await node.db.write(
            invites.redeem, code, request.owner, request.bot, now_ms
        )
        await node.auth.refresh()
        address = address_of(context.peer())
        log.info("owner registered", owner=request.owner, invite=invite_id, address=address)
        return pb.RegisterResponse(owner_token=owner_token, bot_token=bot_token)

    async def WhoAmI(self, request: pb.WhoAmIRequest, context: Context) -> pb.WhoAmIResponse:
        caller = await self._node.auth.member(context)
        if caller.admin:
            return pb.WhoAmIResponse(admin=True)
        owner = await self._node.db.read(roster.owner, caller.owner)
        return pb.WhoAmIResponse(owner=owner, bot=caller.bot)

    async def AddBot(self, request: pb.AddBotRequest, context: Context) -> pb.AddBotResponse:
        owner = await self._node.auth.changing_owner(context)
        most = self._node.config.limits.bots_per_owner
        token = await self._node.db.write(accounts.add_bot, owner, request.bot, most)
        await self._node.auth.refresh()
        log.info("bot added", owner=owner, bot=request.bot)
        return pb.AddBotResponse(token=token)

    async def RotateToken(
        self, request: pb.RotateTokenRequest, context: Context
    ) -> pb.RotateTokenResponse:
        owner = await self._node.auth.changing_owner(context)
        rotated = await self._node.db.write(_rotate, owner, request.bot)
        await self._node.auth.refresh()
        log.info("token rotated", owner=owner, bot=rotated.bot)
        return rotated


def _rotate(connection: Connection, owner: str, bot: str) -> pb.RotateTokenResponse:
    bot = bot and accounts.own_bot(connection, owner, bot)
    return pb.RotateTokenResponse(token=tokens.issue(connection, owner, bot or None), bot=bot)
