"""Reads a page of a log's events without parsing the pages before it again.

The offsets stay in the server. In a page token they would show how long secret events are, and a
forged one could start reading in the middle of a record.
"""

import gzip
import sys
from functools import lru_cache
from io import BytesIO
from typing import IO, cast

from sqlalchemy import Connection

from sixgun.engine import events_seen_by, unframe
from sixgun.v1.game_pb2 import GameEvent
from sixgun_server.store.matches import archive

RECENT_EVENTS = 60
"""How many earlier events a spectator is sent on joining, and a visitor on coming back."""
_EVENTS_BETWEEN_OFFSETS = 100


class EventIndex:
    """Remembers where some records of one log begin. The log may grow, and threads may share it."""

    __slots__ = ("_offsets",)

    def __init__(self) -> None:
        # A record's offset, by the number of events before it. Every viewer sees every event.
        self._offsets = {0: 0}

    def page(self, log: IO[bytes], viewer: int, start: int, limit: int) -> list[GameEvent]:
        """Return `limit` events from number `start`, as a seat or PUBLIC saw them."""
        seen = indexed = max(count for count in self._offsets.copy() if count <= start)
        offset = log.seek(self._offsets[seen])
        found: list[GameEvent] = []
        for record, stored in unframe(log):
            if seen >= indexed + _EVENTS_BETWEEN_OFFSETS:
                self._offsets[indexed := seen] = offset
            events = list(events_seen_by([record], viewer))
            found += events[max(0, start - seen) :]
            if len(found) >= limit:
                break
            seen, offset = seen + len(events), offset + len(stored)
        return found[:limit]

    def last(self, log: IO[bytes], viewer: int, limit: int) -> list[GameEvent]:
        """Return the last `limit` events, as a seat or PUBLIC saw them."""
        self.page(log, viewer, sys.maxsize, 1)  # Indexes the log up to its end.
        start = max(0, max(self._offsets.copy()) - limit)
        return self.page(log, viewer, start, sys.maxsize)[-limit:]


def stored_page(
    connection: Connection, match_id: str, viewer: int, start: int, limit: int
) -> list[GameEvent]:
    """Return a page of a finished match's events."""
    packed = archive.packed_log(connection, match_id)
    with gzip.open(BytesIO(packed)) as log:
        return _index(match_id, len(packed)).page(cast(IO[bytes], log), viewer, start, limit)


@lru_cache(maxsize=256)
def _index(match_id: str, size: int) -> EventIndex:
    return EventIndex()
