"""Encodes the records that hold events, in the very bytes that protobuf would write."""

from functools import cache
from typing import Any, Final

from sixgun._wire import FieldPrefix
from sixgun.engine._envelopes import field_number
from sixgun.games import AnyGame
from sixgun.games._event_forms import EventForms
from sixgun.v1 import _encode_log as encode
from sixgun.v1.log_pb2 import LoggedEvent, LogRecord

_OPENING: Final = FieldPrefix(LogRecord.OPENING_FIELD_NUMBER, delimited=True)
_DECISION: Final = FieldPrefix(LogRecord.DECISION_FIELD_NUMBER, delimited=True)


class RecordEncoder:
    """Encodes one game's records. Each comes with its length before it."""

    def __init__(self, game: AnyGame) -> None:
        self._envelope = envelope = FieldPrefix(field_number(game))
        self._actions = [envelope.around(each.SerializeToString()) for each in game.all_actions()]
        self._public = FieldPrefix(LoggedEvent.PUBLIC_FORM_FIELD_NUMBER, field_number(game))

    def opening(self, events: list[EventForms[Any]]) -> bytes:
        return _OPENING.around(encode.opening([self._event(event) for event in events]))

    def decision(
        self,
        seat: int,
        turn_id: int,
        move: int,
        cause: int,
        failed: bool,
        at_ms: int,
        think_us: int,
        bank_left_us: int,
        events: list[EventForms[Any]],
    ) -> bytes:
        action, logged = self._actions[move], [self._event(event) for event in events]
        return _DECISION.around(
            encode.decision(
                seat, turn_id, action, cause, failed, at_ms, think_us, bank_left_us, logged
            )
        )

    def _event(self, event: EventForms[Any]) -> bytes:
        if not event.encoded_private:
            return self._public.around(event.encoded_public)
        public = self._envelope.around(event.encoded_public)
        private = [
            encode.logged_event_private(seat, self._envelope.around(form))
            for seat, form in event.encoded_private.items()
        ]
        return encode.logged_event(public, private)


@cache
def record_encoder(game: AnyGame) -> RecordEncoder:
    return RecordEncoder(game)
