"""The records that hold events, joined from parts into the bytes that protobuf would write."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from sixgun._wire import FieldPrefix
from sixgun.engine._envelopes import field_number
from sixgun.games import AnyGame
from sixgun.games.story import EventForms
from sixgun.v1.log_pb2 import Decision, LoggedEvent, LogRecord, Opening

_OPENING = FieldPrefix(LogRecord.OPENING_FIELD_NUMBER, delimited=True)
_DECISION = FieldPrefix(LogRecord.DECISION_FIELD_NUMBER, delimited=True)
_IN_OPENING = FieldPrefix(Opening.EVENTS_FIELD_NUMBER)
_IN_DECISION = FieldPrefix(Decision.EVENTS_FIELD_NUMBER)
_PRIVATE_FORMS = FieldPrefix(LoggedEvent.PRIVATE_FORMS_FIELD_NUMBER)


class RecordEncoder:
    """For one game. Each record comes with its length before it."""

    def __init__(self, game: AnyGame) -> None:
        envelope = field_number(game)
        self._public = FieldPrefix(LoggedEvent.PUBLIC_FORM_FIELD_NUMBER, envelope)
        self._private = FieldPrefix(LoggedEvent.Private.EVENT_FIELD_NUMBER, envelope)
        chosen = FieldPrefix(Decision.ACTION_FIELD_NUMBER, envelope)
        self._actions = [chosen.around(action.SerializeToString()) for action in game.all_actions()]

    def opening(self, events: Iterable[EventForms[Any]]) -> bytes:
        return _OPENING.around(self._events(events, _IN_OPENING))

    def decision(
        self, seat: int, turn_id: int, move: int, rest: Decision, events: Iterable[EventForms[Any]]
    ) -> bytes:
        """`rest` holds the fields that lie between the action and the events."""
        head = _whose(seat, turn_id) + self._actions[move] + rest.SerializeToString()
        return _DECISION.around(head + self._events(events, _IN_DECISION))

    def _events(self, events: Iterable[EventForms[Any]], place: FieldPrefix) -> bytes:
        spelt = b""
        for told in events:
            forms = self._public[len(told._public)] + told._public
            for seat, event in told._private.items():
                forms += _PRIVATE_FORMS.around(_for_seat(seat) + self._private.around(event))
            spelt += place[len(forms)] + forms
        return spelt


record_encoder = cache(RecordEncoder)


@lru_cache(maxsize=1 << 12)
def _whose(seat: int, turn_id: int) -> bytes:
    return Decision(seat=seat, turn_id=turn_id).SerializeToString()


@cache
def _for_seat(seat: int) -> bytes:
    return LoggedEvent.Private(seat=seat).SerializeToString()
