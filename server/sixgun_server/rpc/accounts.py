"""AccountService over gRPC."""

from sixgun.v1 import account_service_pb2 as pb
from sixgun.v1.account_service_pb2_grpc import AccountServiceServicer
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.accounts import AccountService


class AccountServicer(AccountServiceServicer):
    def __init__(self, accounts: AccountService, admission: Admission) -> None:
        self._accounts = accounts
        self._admission = admission

    async def Register(self, request: pb.RegisterRequest, context: Context) -> pb.RegisterResponse:
        return await self._accounts.register(
            request.invite_code, request.owner, request.bot, self._admission.address(context)
        )

    async def WhoAmI(self, request: pb.WhoAmIRequest, context: Context) -> pb.WhoAmIResponse:
        caller = await self._admission.caller(context)
        owner = await self._accounts.account(caller)
        return pb.WhoAmIResponse(admin=caller.admin, owner=owner, bot=caller.bot)

    async def AddBot(self, request: pb.AddBotRequest, context: Context) -> pb.AddBotResponse:
        caller = await self._admission.caller(context)
        return pb.AddBotResponse(token=await self._accounts.add_bot(caller, request.bot))

    async def RotateToken(
        self, request: pb.RotateTokenRequest, context: Context
    ) -> pb.RotateTokenResponse:
        caller = await self._admission.caller(context)
        token, bot = await self._accounts.rotate_token(caller, request.bot)
        return pb.RotateTokenResponse(token=token, bot=bot)
