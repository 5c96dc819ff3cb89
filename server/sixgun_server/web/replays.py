"""Jobs for a worker: finished matches as the viewer's frames. It keeps the last few verified."""

import gzip
from collections import deque
from contextlib import suppress
from typing import Any

from cachetools import LRUCache

from sixgun import viewer
from sixgun.errors import BadLog, BadSetup, SixgunError
from sixgun.match import parse_log
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.web.rendering import compact
from sixgun_server.web.spectators import STORY_LENGTH

MOST_DECISIONS = 50_000
KEPT = 32
KEPT_DECISIONS = 100_000


def _weight(replay: viewer.Replay) -> int:
    """Count a replay's frames, rounded up so that at most `KEPT` replays fit in the cache."""
    return max(int(replay.summary()["frames"]), KEPT_DECISIONS // KEPT)


_kept = LRUCache[str, viewer.Replay](KEPT_DECISIONS, _weight)


class NeedsLog(SixgunError):
    """The replay is not cached: run the job again, with the gzipped log."""


def summary(match_id: str, packed: bytes | None, void_reason: str | None = None) -> str:
    return compact(viewer.voided(_replay(match_id, packed).summary(), void_reason))


def frames(match_id: str, packed: bytes | None, seen_by: int, page: int) -> str:
    try:
        return compact(_replay(match_id, packed).page(seen_by, page))
    except BadSetup as error:
        raise NotFound(str(error)) from None


def last_update(log: bytes, seat: int, void_reason: str | None) -> dict[str, Any]:
    """Build a visitor's last update, which stands alone: the table, the story and the result."""
    parsed, last = parse_log(log), None
    events = deque[Any](maxlen=STORY_LENGTH)
    with suppress(BadLog):  # A match may be void because its log does not replay.
        for last in parsed.moments():
            events += last.events(seat)
    view = last.view(seat) if last else None
    update = viewer.update_data(parsed.game, parsed.header.players, view, events)
    return viewer.voided(update | {"result": viewer.result_data(parsed)}, void_reason)


def _replay(match_id: str, packed: bytes | None) -> viewer.Replay:
    if match_id not in _kept:
        if packed is None:
            raise NeedsLog
        try:
            _kept[match_id] = viewer.Replay(gzip.decompress(packed))
        except BadLog as error:
            raise NotNow(f"this log cannot be replayed: {error}") from None
    return _kept[match_id]
