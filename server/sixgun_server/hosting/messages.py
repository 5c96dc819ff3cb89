"""Server messages as bytes. Each is a whole PlayResponse, so joining several makes a frame."""

from typing import Any

from sixgun.v1.log_pb2 import Ending, Header
from sixgun.v1.play_service_pb2 import End, PlayResponse, ServerMessage, Start


def message(**kind: Any) -> bytes:
    return PlayResponse(messages=[ServerMessage(**kind)]).SerializeToString()


def start(header: Header, seat: int) -> bytes:
    told = Start(header=header, seat=seat, nonce=header.nonces[seat])
    told.header.ClearField("nonces")
    return message(start=told)


def end(header: Header, ending: Ending, seat: int, events: list[Any]) -> bytes:
    wrapped: list[Any] = [{header.game: event} for event in events]
    return message(end=End(header=header, ending=ending, seat=seat, events=wrapped))
