"""The calls of AccountService."""

from sixgun.client._endpoint import bearer
from sixgun.client._queries.connection import Connection
from sixgun.v1 import account_service_pb2 as pb
from sixgun.v1.account_service_pb2_grpc import AccountServiceStub


class AccountCalls(Connection):
    """The server shows a token only once, and these calls do not save it."""

    def register(self, invite_code: str, owner: str, bot: str = "") -> pb.RegisterResponse:
        """Spend an invite on a new owner, and on a first bot if one is named."""
        request = pb.RegisterRequest(invite_code=invite_code, owner=owner, bot=bot)
        return self._call(AccountServiceStub(self._channel).Register, request)

    def whoami(self) -> pb.WhoAmIResponse:
        return self._call(AccountServiceStub(self._channel).WhoAmI, pb.WhoAmIRequest())

    def add_bot(self, bot: str) -> pb.AddBotResponse:
        """Add a bot to the account. Needs an owner's token."""
        return self._call(AccountServiceStub(self._channel).AddBot, pb.AddBotRequest(bot=bot))

    def rotate_token(self, bot: str = "") -> pb.RotateTokenResponse:
        """Replace a bot's token, or else the owner's own, which this client then uses."""
        request = pb.RotateTokenRequest(bot=bot)
        rotated = self._call(AccountServiceStub(self._channel).RotateToken, request)
        if not bot:
            self._metadata = bearer(rotated.token)
        return rotated
