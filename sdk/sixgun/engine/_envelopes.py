"""Puts a game's own messages into the envelopes of game.proto, and takes them out."""

from typing import Any, TypeVar

from google.protobuf.message import Message

from sixgun.games import AnyGame
from sixgun.v1.game_pb2 import GameAction, GameEvent, GameOptions, GameView

Envelope = GameOptions | GameView | GameAction | GameEvent
E = TypeVar("E", GameOptions, GameView, GameAction, GameEvent)


def wrap(kind: type[E], game: AnyGame, message: Message) -> E:
    """Return a new envelope of this kind that holds a copy of the game's message."""
    fields: dict[str, Any] = {game.name: message}
    return kind(**fields)


def unwrap(game: AnyGame, envelope: Envelope) -> Any:
    """Return the game's message, not a copy. It is empty if the envelope holds another game's."""
    return getattr(envelope, game.name)


def game_name_in(envelope: Envelope) -> str:
    """Return the name of the game whose message is inside, or "" if it is empty or unknown."""
    return envelope.WhichOneof("game") or ""


def field_number(game: AnyGame) -> int:
    """Return the number of the game's field, which is the same in every envelope."""
    number: int = GameEvent.DESCRIPTOR.fields_by_name[game.name].number
    return number
