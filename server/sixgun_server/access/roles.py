"""Checks that a caller holds the kind of token that a call needs."""

from collections.abc import Callable
from typing import NamedTuple

from sixgun_server.callers import Caller
from sixgun_server.errors import BadToken, Forbidden


class Role(NamedTuple):
    token: str
    held_by: Callable[[Caller], bool]

    def require(self, caller: Caller) -> None:
        if caller == Caller():
            raise BadToken(
                f"this needs {self.token}, and none was sent (as Authorization: Bearer TOKEN)"
            )
        if not self.held_by(caller):
            sent = "an admin" if caller.admin else "a bot's" if caller.bot else "an owner's"
            sent = "a worker's" if caller.worker else sent
            raise Forbidden(f"this needs {self.token}, and {sent} token was sent")


ANY_TOKEN = Role("an author's or an admin's token", lambda caller: not caller.worker)
WORKER = Role("a worker's token", lambda caller: bool(caller.worker))
ADMIN = Role("an admin token", lambda caller: caller.admin)
OWNER = Role("an owner's token", lambda caller: bool(caller.owner and not caller.bot))
BOT = Role("a bot's token", lambda caller: bool(caller.bot))
OWNER_OR_BOT = Role("an owner's token or a bot's", lambda caller: bool(caller.owner))
