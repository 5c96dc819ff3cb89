"""The identity of a caller: an admin, an owner, a bot, a worker, or nobody."""

from dataclasses import dataclass

HOUSE = "house:"
"""A house bot is its own owner, named with this prefix, which no author's name can have."""
VISITOR = "visitor:"
"""The same for a person playing in the browser."""
LOCAL_WORKER = "local:"
"""Stands for the token's name of a worker that a server runs itself."""


@dataclass(frozen=True, slots=True)
class Caller:
    owner: str = ""
    """Set for an owner's token and for a bot's."""
    bot: str = ""
    """Set for a bot's token."""
    admin: bool = False
    token_id: str = ""
    """Empty for a token that lives only in a node's memory."""
    worker: str = ""
    """Set for a worker's token, to its name."""
    assignment: str = ""
    """Set for a worker's stream that plays a submitted bot, with `owner` and `bot`."""

    @property
    def is_house(self) -> bool:
        return self.owner.startswith(HOUSE)

    @property
    def is_author(self) -> bool:
        return not self.owner.startswith((HOUSE, VISITOR))

    @property
    def is_visitor(self) -> bool:
        return self.owner.startswith(VISITOR)
