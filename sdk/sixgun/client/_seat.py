"""What a bot's process holds for one match."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from time import monotonic
from typing import Any

from sixgun.games import AnyBot, AnyGame, AnyTurn, Match, Result, Turn
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.game_pb2 import GameEvent


@dataclass(slots=True)
class Question:
    """A turn from the server, and what became of it."""

    message: pb.Turn
    deadline: float
    open: bool = True
    handed: bool = False
    """The bot has it, or has had it."""
    answer: bytes | None = None
    """Kept in case the connection drops before the server has it."""

    def seconds_left(self) -> float:
        return self.deadline - monotonic() if self.open else 0.0


@dataclass(slots=True, eq=False)
class Seat:
    match: Match[Any]
    bot: AnyBot | None = None
    question: Question | None = None
    """The latest."""
    unseen: list[Iterable[GameEvent]] = field(default_factory=list)
    """Events that the bot has not been handed, those of turns that it never saw included."""
    result: Result[Any] | None = None
    started: bool = False
    busy: bool = False
    """One of its hooks is running, or waiting to."""

    @property
    def has_question(self) -> bool:
        return self.question is not None and self.question.open and not self.question.handed

    def ask(self, message: pb.Turn) -> None:
        self.withdraw()
        self.question = Question(message, monotonic() + message.left_ms / 1000)
        self.unseen.append(message.events)

    def withdraw(self) -> None:
        if self.question is not None:
            self.question.open = False

    def hand_over(self) -> tuple[Question, AnyTurn]:
        question, match = self.question, self.match
        assert question is not None
        message, question.handed = question.message, True
        events, self.unseen = partial(known_events, match.game, self.unseen), []
        view = getattr(message.view, match.game.name)
        moves = tuple(message.legal_ids)
        return question, Turn(
            match, message.turn_id, view, moves, message.default_id, events, question.seconds_left
        )

    def end(self, message: pb.End) -> Result[Any]:
        self.withdraw()
        events = known_events(self.match.game, [*self.unseen, message.events])
        self.result = Result(self.match, message.ending.result.seats, events)
        return self.result


def known_events(game: AnyGame, batches: Iterable[Iterable[GameEvent]]) -> list[Any]:
    """Without the kinds that are newer than this SDK."""
    events = (getattr(sent, game.name) for batch in batches for sent in batch)
    return [event for event in events if event.WhichOneof("kind")]
