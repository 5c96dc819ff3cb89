"""The records that hold events, joined from parts into the bytes that protobuf would write."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from sixgun import games
from sixgun._wire import delimited, nested
from sixgun.games.story import Told
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import Decision, LoggedEvent, LogRecord, Opening

_PUBLIC = LoggedEvent.PUBLIC_FORM_FIELD_NUMBER
_PRIVATE = LoggedEvent.PRIVATE_FORMS_FIELD_NUMBER
_PRIVATE_EVENT = LoggedEvent.Private.EVENT_FIELD_NUMBER
_DECISION = LogRecord.DECISION_FIELD_NUMBER
_EVENTS = Decision.EVENTS_FIELD_NUMBER


class Speller:
    """For one game. Each record comes with its length before it."""

    def __init__(self, game: str) -> None:
        self.envelope = GameEvent.DESCRIPTOR.fields_by_name[game].number
        """The game's field in every envelope."""
        self._actions = [
            nested(action.SerializeToString(), Decision.ACTION_FIELD_NUMBER, self.envelope)
            for action in games.get(game).all_actions()
        ]

    def opening(self, events: Iterable[Told[Any]]) -> bytes:
        body = self._events(events, Opening.EVENTS_FIELD_NUMBER)
        return delimited(body, LogRecord.OPENING_FIELD_NUMBER)

    def decision(
        self, seat: int, turn_id: int, move: int, rest: Decision, events: Iterable[Told[Any]]
    ) -> bytes:
        """`rest` holds the fields that lie between the action and the events."""
        head = _whose(seat, turn_id) + self._actions[move] + rest.SerializeToString()
        return delimited(head + self._events(events, _EVENTS), _DECISION)

    def _events(self, events: Iterable[Told[Any]], field: int) -> bytes:
        envelope, spelt = self.envelope, b""
        for public, private in events:
            if not private:
                spelt += nested(public.SerializeToString(), field, _PUBLIC, envelope)
                continue
            forms = nested(public.SerializeToString(), _PUBLIC, envelope)
            for seat, event in private.items():
                form = nested(event.SerializeToString(), _PRIVATE_EVENT, envelope)
                forms += nested(_for_seat(seat) + form, _PRIVATE)
            spelt += nested(forms, field)
        return spelt


speller = cache(Speller)


@lru_cache(maxsize=1 << 12)
def _whose(seat: int, turn_id: int) -> bytes:
    return Decision(seat=seat, turn_id=turn_id).SerializeToString()


@cache
def _for_seat(seat: int) -> bytes:
    return LoggedEvent.Private(seat=seat).SerializeToString()
