"""Server messages as bytes. Each is a whole PlayResponse, so joining several makes a frame."""

from typing import Any

from sixgun.engine import game_of, wrap
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import Ending, Header
from sixgun.v1.play_service_pb2 import End, PlayResponse, ServerMessage, Start


def message(**kind: Any) -> bytes:
    return PlayResponse(messages=[ServerMessage(**kind)]).SerializeToString()


def start(header: Header, seat: int) -> bytes:
    sent = Start(header=header, seat=seat, nonce=header.nonces[seat])
    sent.header.ClearField("nonces")
    return message(start=sent)


def end(header: Header, ending: Ending, seat: int, events: list[Any]) -> bytes:
    game = game_of(header)
    wrapped = [wrap(GameEvent, game, event) for event in events]
    return message(end=End(header=header, ending=ending, seat=seat, events=wrapped))
