"""Puts a game's own messages into the envelopes of game.proto, and takes them out.

A built-in game's messages have a typed field there, which its variants share. All others are bytes.
"""

from functools import cache, partial
from typing import Any, TypeVar

from google.protobuf.message import DecodeError, Message

from sixgun.errors import BadLog, BadSetup, MalformedAction
from sixgun.games import AnyGame
from sixgun.support.json_form import Json, JsonForm, as_dict
from sixgun.v1.game_pb2 import GameAction, GameEvent, GameOptions, GameView

Envelope = GameOptions | GameView | GameAction | GameEvent
E = TypeVar("E", GameOptions, GameView, GameAction, GameEvent)

_PLUGIN = "plugin"
_CONTENTS: dict[Any, tuple[str, type[Exception]]] = {
    GameOptions: ("options", BadSetup),
    GameView: ("view", BadLog),
    GameAction: ("action", MalformedAction),
    GameEvent: ("event", BadLog),
}
"""What each envelope holds, and the error for bytes that are no such thing."""


def wrap(kind: type[E], game: AnyGame, message: Message) -> E:
    """Return a new envelope of this kind that holds a copy of the game's message."""
    field = _field(game)
    content: Any = message.SerializeToString(deterministic=True) if field == _PLUGIN else message
    return kind(**{field: content})


def unwrap(game: AnyGame, envelope: Envelope) -> Any:
    """Return the game's message, not to be altered. It is empty if the envelope holds none."""
    field = _field(game)
    if field != _PLUGIN:
        return getattr(envelope, field)
    try:
        return _message_type(type(envelope), game).FromString(envelope.plugin)
    except DecodeError:
        what, error = _CONTENTS[type(envelope)]
        raise error(f"its bytes do not parse as the {what} of {game.name}") from None


def holds(game: AnyGame, envelope: Envelope) -> bool:
    """Whether the envelope's field is the one that this game uses."""
    return envelope.WhichOneof("game") == _field(game)


def field_number(game: AnyGame) -> int:
    """Return the number of the game's field, which is the same in every envelope."""
    number: int = GameEvent.DESCRIPTOR.fields_by_name[_field(game)].number
    return number


def to_json(game: AnyGame, message: Message) -> Json:
    """Return any message as JSON, with the content of each envelope in it under the game's name."""
    return _json_form(game).as_dict(message)


def from_json(kind: type[E], game: AnyGame, fields: object) -> E:
    """Read an envelope as `to_json` writes it. Raises ValueError, which says what is wrong."""
    from google.protobuf.json_format import ParseDict

    what = _CONTENTS[kind][0]
    match list(fields.items()) if isinstance(fields, dict) else None:
        case [(name, dict() as content)] if name in (game.name, game.base_name):
            try:
                return wrap(kind, game, ParseDict(content, _message_type(kind, game)()))
            except Exception as error:  # ParseDict lets TypeError and others through.
                cause = str(error).partition("\n")[0][:300]
                raise ValueError(f"it is no {what} of {game.name}: {cause}") from None
    raise ValueError(f'the {what} of {game.name} is written {{"{game.name}": {{...}}}}')


@cache
def _field(game: AnyGame) -> str:
    typed = GameView.DESCRIPTOR.fields_by_name.get(game.base_name)
    return game.base_name if typed and typed.message_type is game.view_type.DESCRIPTOR else _PLUGIN


def _message_type(kind: type[Envelope], game: AnyGame) -> Any:
    return getattr(game, f"{_CONTENTS[kind][0]}_type")


@cache
def _json_form(game: AnyGame) -> JsonForm:
    return JsonForm(dict.fromkeys(_CONTENTS, partial(_opened, game)))


def _opened(game: AnyGame, envelope: Envelope) -> Json:
    return {game.name: as_dict(unwrap(game, envelope))} if holds(game, envelope) else {}
