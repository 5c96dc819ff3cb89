"""What the concurrent runner holds for one match."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

from sixgun.engine import unwrap
from sixgun.games import AnyBot, AnyGame, AnyTurn, Match, Result, Turn
from sixgun.v1 import play_service_pb2 as pb


@dataclass(slots=True)
class PendingTurn:
    message: pb.Turn
    deadline: float
    is_open: bool = True
    is_taken: bool = False
    """The bot has it, or has had it."""

    def seconds_left(self) -> float:
        return self.deadline - monotonic() if self.is_open else 0.0


@dataclass(slots=True, eq=False)
class MatchState:
    match: Match[Any]
    bot: AnyBot | None = None
    latest: PendingTurn | None = None
    unseen: list[pb.Turn] = field(default_factory=list)
    """The turns whose events the bot has not been given, such as withdrawn ones."""
    result: Result[Any] | None = None
    started: bool = False
    busy: bool = False
    """One of its hooks is running, or waiting to."""

    @property
    def needs_answer(self) -> bool:
        return self.latest is not None and self.latest.is_open and not self.latest.is_taken

    def add_turn(self, message: pb.Turn) -> None:
        """Open a turn, or if it is the open one again, renew its clock."""
        deadline, latest = monotonic() + message.left_ms / 1000, self.latest
        if latest is not None and latest.is_open and latest.message.turn_id == message.turn_id:
            latest.deadline = deadline
            return
        self.close_turn()
        self.latest = PendingTurn(message, deadline)
        self.unseen.append(message)

    def close_turn(self) -> None:
        if self.latest is not None:
            self.latest.is_open = False

    def take_turn(self) -> AnyTurn:
        pending, match = self.latest, self.match
        assert pending is not None
        message, pending.is_taken = pending.message, True
        events, self.unseen = partial(known_events, match.game, self.unseen), []
        # A slice is quicker to take than a repeated field is to iterate.
        view, moves = unwrap(match.game, message.view), tuple(message.legal_ids[:])
        return Turn(
            match, message.turn_id, view, moves, message.default_id, events, pending.seconds_left
        )

    def end(self, message: pb.End) -> None:
        self.close_turn()
        events = known_events(self.match.game, [*self.unseen, message])
        self.result = Result(self.match, message.ending.result.seats, events)


def known_events(game: AnyGame, messages: Iterable[pb.Turn | pb.End]) -> list[Any]:
    """Return the messages' events, without the kinds that are newer than this SDK."""
    events = (unwrap(game, sent) for message in messages for sent in message.events)
    return [event for event in events if event.WhichOneof("kind")]
