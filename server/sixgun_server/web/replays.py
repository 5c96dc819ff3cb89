"""Jobs for a worker: finished matches as the viewer's frames. It keeps the last few verified."""

import gzip
from collections import deque
from typing import Any

from sixgun import viewer
from sixgun.errors import BadLog, BadSetup, SixgunError
from sixgun.match import parse_log
from sixgun.v1.play_service_pb2 import End
from sixgun_server.errors import NotFound, NotNow
from sixgun_server.web.rendering import compact

MOST_DECISIONS = 50_000
KEPT = 32
KEPT_DECISIONS = 100_000

_kept: dict[str, viewer.Replay] = {}
"""The longest unused comes first."""


class NeedsLog(SixgunError):
    """Ask again, with the log."""


def summary(match_id: str, packed: bytes | None) -> str:
    return compact(_replay(match_id, packed).summary())


def frames(match_id: str, packed: bytes | None, seen_by: int, page: int) -> str:
    try:
        return compact(_replay(match_id, packed).page(seen_by, page))
    except BadSetup as error:
        raise NotFound(str(error)) from None


def last_update(end: End, log: bytes) -> dict[str, Any]:
    """An End has no view, so the seat's last one comes from the log."""
    parsed = parse_log(log)
    game, result = parsed.game, end.ending.result
    view = None if result.voided else deque(parsed.moments(), 1)[0].view(end.seat)
    events = [getattr(event, game.name) for event in end.events]
    return viewer.update_data(game, end.header.players, view, events, result)


def _replay(match_id: str, packed: bytes | None) -> viewer.Replay:
    if match_id in _kept:
        replay = _kept.pop(match_id)
    elif packed is None:
        raise NeedsLog
    else:
        try:
            replay = viewer.Replay(gzip.decompress(packed))
        except BadLog as error:
            raise NotNow(f"this log cannot be replayed: {error}") from None
    while _kept and (len(_kept) >= KEPT or _weight(replay, *_kept.values()) > KEPT_DECISIONS):
        del _kept[next(iter(_kept))]
    _kept[match_id] = replay
    return replay


def _weight(*replays: viewer.Replay) -> int:
    return sum(replay.summary()["frames"] for replay in replays)
