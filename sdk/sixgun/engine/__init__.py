"""The referee, and the encoding of records and turns.

This is an interface between Sixgun's own packages. It is not promised to users, and may change in
any release: read logs with `sixgun.match`, and play with `sixgun.lab`.
"""

from sixgun.engine._envelopes import from_json, holds, to_json, unwrap, wrap
from sixgun.engine._logged_events import events_seen_by
from sixgun.engine._records import (
    FORMAT_VERSION,
    LOG_LIMIT,
    MOST_RECORDS,
    RECORD_LIMIT,
    ending_for,
    frame,
    unframe,
)
from sixgun.engine._referee import TIMEOUTS_TO_FORFEIT, OpenTurn, Referee, Step, match_of, turn_of
from sixgun.engine._replay import referee_for, replay
from sixgun.engine._resume import resume
from sixgun.engine._turn_encoder import encode_turn
from sixgun.engine._versions import check_rules, game_of, options_of, same_options

__all__ = [
    "FORMAT_VERSION",
    "LOG_LIMIT",
    "MOST_RECORDS",
    "RECORD_LIMIT",
    "TIMEOUTS_TO_FORFEIT",
    "OpenTurn",
    "Referee",
    "Step",
    "check_rules",
    "encode_turn",
    "ending_for",
    "events_seen_by",
    "frame",
    "from_json",
    "game_of",
    "holds",
    "match_of",
    "options_of",
    "referee_for",
    "replay",
    "resume",
    "same_options",
    "to_json",
    "turn_of",
    "unframe",
    "unwrap",
    "wrap",
]
