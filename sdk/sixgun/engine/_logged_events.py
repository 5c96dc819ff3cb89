"""Reads a log's events as one viewer may know them, without replaying the match."""

from collections.abc import Iterable, Iterator

from sixgun.games._event_forms import form_for
from sixgun.v1.game_pb2 import GameEvent
from sixgun.v1.log_pb2 import LogRecord


def events_seen_by(records: Iterable[LogRecord], viewer: int) -> Iterator[GameEvent]:
    """Yield the records' events in the form that a seat, PUBLIC or EVERYTHING gets."""
    for record in records:
        for event in record.opening.events or record.decision.events:
            private = {form.seat: form.event for form in event.private_forms}
            yield form_for(viewer, event.public_form, private)
