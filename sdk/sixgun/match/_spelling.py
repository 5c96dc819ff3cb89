"""The records that hold events, joined from parts into the bytes that protobuf would write."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from sixgun import games
from sixgun._wire import delimited, nested
from sixgun.games.story import PUBLIC, Told
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import Decision, LoggedEvent, LogRecord, Opening

_DECISION = LogRecord.DECISION_FIELD_NUMBER


class Speller:
    """For one game. Each record comes with its length before it."""

    def __init__(self, game: str) -> None:
        self._envelope = GameEvent.DESCRIPTOR.fields_by_name[game].number
        self._actions = [
            nested(action.SerializeToString(), Decision.ACTION_FIELD_NUMBER, self._envelope)
            for action in games.get(game).all_actions()
        ]
        self._in_decision = lru_cache(maxsize=1 << 13)(self._event)

    def opening(self, events: Iterable[Told[Any]]) -> bytes:
        body = b"".join(self._event(told, Opening.EVENTS_FIELD_NUMBER) for told in events)
        return delimited(body, LogRecord.OPENING_FIELD_NUMBER)

    def decision(
        self, seat: int, turn_id: int, move: int, rest: Decision, events: Iterable[Told[Any]]
    ) -> bytes:
        """`rest` holds the fields that lie between the action and the events."""
        head = _whose(seat, turn_id) + self._actions[move] + rest.SerializeToString()
        return delimited(head + b"".join(map(self._in_decision, events)), _DECISION)

    def _event(self, told: Told[Any], field: int = Decision.EVENTS_FIELD_NUMBER) -> bytes:
        envelope = self._envelope
        forms = nested(told._form_for(PUBLIC), LoggedEvent.PUBLIC_FORM_FIELD_NUMBER, envelope)
        for seat, event in told._private.items():
            form = nested(event, LoggedEvent.Private.EVENT_FIELD_NUMBER, envelope)
            forms += nested(_for_seat(seat) + form, LoggedEvent.PRIVATE_FORMS_FIELD_NUMBER)
        return nested(forms, field)


speller = cache(Speller)


@lru_cache(maxsize=1 << 12)
def _whose(seat: int, turn_id: int) -> bytes:
    return Decision(seat=seat, turn_id=turn_id).SerializeToString()


@cache
def _for_seat(seat: int) -> bytes:
    return LoggedEvent.Private(seat=seat).SerializeToString()
