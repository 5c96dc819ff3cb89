"""Encodes the records that hold events, in the very bytes that protobuf would write."""

from functools import cache
from typing import Any, Final

from sixgun._wire import FieldPrefix
from sixgun.engine._envelopes import field_number, wrap
from sixgun.games import AnyGame
from sixgun.games._event_forms import EventForms
from sixgun.v1.game_pb2 import GameAction
from sixgun.v1.log_pb2 import Cause, Decision, LoggedEvent, LogRecord, Opening

_OPENING: Final = FieldPrefix(LogRecord.OPENING_FIELD_NUMBER, delimited=True)
_DECISION: Final = FieldPrefix(LogRecord.DECISION_FIELD_NUMBER, delimited=True)
_IN_AN_OPENING: Final = FieldPrefix(Opening.EVENTS_FIELD_NUMBER)
_IN_A_DECISION: Final = FieldPrefix(Decision.EVENTS_FIELD_NUMBER)
_PRIVATE_FORM: Final = FieldPrefix(LoggedEvent.PRIVATE_FORMS_FIELD_NUMBER)


class RecordEncoder:
    """Encodes one game's records. Each comes with its length before it."""

    def __init__(self, game: AnyGame) -> None:
        envelope = field_number(game)
        self._actions = [wrap(GameAction, game, each) for each in game.all_actions()]
        self._public = FieldPrefix(LoggedEvent.PUBLIC_FORM_FIELD_NUMBER, envelope)
        self._private = FieldPrefix(LoggedEvent.Private.EVENT_FIELD_NUMBER, envelope)

    def opening(self, events: list[EventForms[Any]]) -> bytes:
        return _OPENING.around(self._events(_IN_AN_OPENING, events))

    def decision(
        self,
        seat: int,
        turn_id: int,
        move: int,
        cause: "Cause.ValueType",
        failed: bool,
        at_ms: int,
        think_us: int,
        bank_left_us: int,
        events: list[EventForms[Any]],
    ) -> bytes:
        decision = Decision(
            seat=seat,
            turn_id=turn_id,
            action=self._actions[move],
            cause=cause,
            failed=failed,
            at_ms=at_ms,
            think_us=think_us,
            bank_left_us=bank_left_us,
        )
        # The events are the last field, and are encoded already.
        return _DECISION.around(decision.SerializeToString() + self._events(_IN_A_DECISION, events))

    def _events(self, field: FieldPrefix, events: list[EventForms[Any]]) -> bytes:
        encoded = b""
        for event in events:
            forms = self._public.around(event.encoded_public)
            if private := event.encoded_private:
                for seat, form in private.items():
                    forms = forms + _PRIVATE_FORM.around(_seat(seat) + self._private.around(form))
            encoded = encoded + field.around(forms)
        return encoded


@cache
def _seat(seat: int) -> bytes:
    return LoggedEvent.Private(seat=seat).SerializeToString()


@cache
def record_encoder(game: AnyGame) -> RecordEncoder:
    return RecordEncoder(game)
