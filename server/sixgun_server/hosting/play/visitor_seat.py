"""What a person's seat gets beyond a bot's: its view between turns, and rivals at a human pace."""

import asyncio
from collections import deque
from collections.abc import Iterable
from io import BytesIO

from sixgun.engine import OpenTurn, Referee, events_seen_by, options_of, unframe, wrap
from sixgun.v1.game_pb2 import GameEvent, GameView
from sixgun.v1.play_service_pb2 import Update
from sixgun_server.callers import Caller
from sixgun_server.hosting import messages
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.store.matches.events import RECENT_EVENTS

RACE_FACTOR = 3
"""In a race a house bot pauses this many times longer: a person must read, choose and click."""


class VisitorSeat:
    def __init__(
        self, commits: CommitBuffer, referee: Referee, number: int, log: bytes, pause_s: float
    ) -> None:
        """`log` is the match so far, which is empty unless the match is being recovered."""
        self.number = number
        self._commits = commits
        self._referee = referee
        game, header = referee.game, referee.header
        is_race = not game.is_fair_online(options_of(game, header.options))
        self._pause_s = pause_s * RACE_FACTOR if is_race else pause_s
        self._link: LocalLink | None = None
        self._recent: deque[GameEvent] = deque(maxlen=RECENT_EVENTS)
        self._resigned = False
        self._sent = Update()
        """The last update, without its events."""
        self._read(log)

    def attach(self, link: LocalLink) -> None:
        """Use this stream from now on. It has just been sent the Start."""
        self._link = link

    def catch_up(self) -> None:
        """Send a new stream the table as it stands, with the latest events."""
        self._send(self._update(), self._recent)

    def show(self, records: bytes) -> None:
        """Send what new records changed for this seat. A rival's sealed move sends nothing."""
        events, update = self._read(records), self._update()
        if events or update != self._sent:
            self._send(update, events)

    def holds_back(self, turn: OpenTurn) -> bool:
        """Whether to pause before this turn. A table that the visitor has left plays on fast."""
        owner = self._referee.header.players[turn.seat].owner
        is_watching = self._link is not None and not self._link.closed
        is_done = self._referee.has_forfeited(self.number) or self._referee.state.is_out(
            self.number
        )
        has_left = is_done and not is_watching
        return bool(self._pause_s) and Caller(owner).is_house and not has_left

    def send_after_pause(self, turn: OpenTurn, link: LocalLink, message: bytes) -> None:
        """Send a house bot its turn after the commit and the pause, if the turn is still open."""

        def send() -> None:
            if self._referee.turns.get(turn.seat) is turn:
                link.put(message)

        self._commits.after_commit(asyncio.get_running_loop().call_later, self._pause_s, send)

    def _read(self, data: bytes) -> list[GameEvent]:
        records = [record for record, _ in unframe(BytesIO(data))]
        self._resigned |= any(
            record.HasField("resignation") and record.resignation.seat == self.number
            for record in records
        )
        events = list(events_seen_by(records, self.number))
        self._recent += events
        return events

    def _update(self) -> Update:
        referee, seat = self._referee, self.number
        turn = referee.turns.get(seat)
        return Update(
            match_id=referee.header.match_id,
            view=wrap(GameView, referee.game, referee.state.view(seat)),
            turn_id=turn.id if turn else 0,
            legal_ids=referee.state.legal(seat) if turn else (),
            forfeited=referee.has_forfeited(seat),
            resigned=self._resigned,
            out=referee.state.is_out(seat),
        )

    def _send(self, update: Update, events: Iterable[GameEvent]) -> None:
        self._sent = update
        if self._link is not None:
            whole = Update(events=events)
            whole.MergeFrom(update)
            self._commits.after_commit(self._link.put, messages.message(update=whole))


def visitor_seat(
    commits: CommitBuffer, referee: Referee, log: bytes | bytearray, pause_s: float
) -> VisitorSeat | None:
    """Return the seat of the match's visitor, if it has one."""
    for number, player in enumerate(referee.header.players):
        if Caller(player.owner).is_visitor:
            return VisitorSeat(commits, referee, number, bytes(log), pause_s)
    return None
