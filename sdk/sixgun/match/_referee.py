"""The one referee of local play, the server, recovery and replay. Time is handed to it."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from sixgun import games
from sixgun.errors import IllegalAction
from sixgun.games import AnyTurn, Match, Turn
from sixgun.games.chance import KeyedChance
from sixgun.games.state import State, rank_by
from sixgun.games.story import Story, Told
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult

TIMEOUTS_TO_FORFEIT = 3


@dataclass(slots=True)
class OpenTurn:
    seat: int
    id: int
    events: list[Any]
    """In the seat's own form, since its last turn."""


@dataclass(slots=True)
class Step:
    """What one input led to."""

    records: list[LogRecord] = field(default_factory=list)
    events: list[Told[Any]] = field(default_factory=list)
    withdrawn: list[OpenTurn] = field(default_factory=list)
    opened: list[OpenTurn] = field(default_factory=list)


@dataclass(slots=True)
class _Seat:
    bank_us: int
    unseen: list[Any] = field(default_factory=list)
    turns: int = 0
    timeouts: int = 0
    timeouts_in_a_row: int = 0


class Referee:
    """Call `begin`, then feed it answers until there is a `result`.

    With `logged` off it builds no records. With `stepwise` on it leaves each move of a forfeited
    seat to a call of `stand_in`, so that a replay can look at the table in between.
    """

    def __init__(
        self, header: Header, secret: bytes, *, logged: bool = True, stepwise: bool = False
    ) -> None:
        self.header = header
        self.game = games.get(header.game)
        self.turns: dict[int, OpenTurn] = {}
        self.result: MatchResult | None = None
        self.decisions = 0
        self._logged = logged
        self.stepwise = stepwise
        self._free_us = header.time_control.free_ms * 1000
        self._seats = [_Seat(header.time_control.bank_ms * 1000) for _ in header.players]
        self._forfeited: list[int] = []
        self._story: Story[Any] = Story()
        self.state: State[Any] = self.game.start(
            getattr(header.options, header.game),
            len(self._seats),
            KeyedChance(secret, header.nonces),
            self._story,
        )

    def begin(self) -> Step:
        step = Step()
        if self._logged:
            step.records.append(LogRecord(opening=log_pb2.Opening(events=self._logged_events())))
        return self._carry_on(step, 0)

    def play(self, seat: int, move: int, at_ms: int = 0, think_us: int = 0) -> Step:
        """Play a bot's own answer. An illegal one raises, and changes nothing."""
        if seat not in self.turns:
            raise IllegalAction(f"it is not seat {seat}'s turn")
        step = self._decide(Step(), seat, move, log_pb2.CAUSE_BOT, at_ms, think_us)
        self._seats[seat].timeouts_in_a_row = 0
        return self._carry_on(step, at_ms)

    def time_out(self, seat: int, at_ms: int = 0, failed_after_us: int | None = None) -> Step:
        """Play the default move for a seat that ran out of time, or said sooner that it failed."""
        failed = failed_after_us is not None
        think_us = self.allowed_us(seat) if failed_after_us is None else failed_after_us
        move = self.state.default(seat)
        step = self._decide(Step(), seat, move, log_pb2.CAUSE_TIMEOUT, at_ms, think_us, failed)
        tally = self._seats[seat]
        tally.timeouts += 1
        tally.timeouts_in_a_row += 1
        if tally.timeouts_in_a_row == TIMEOUTS_TO_FORFEIT:
            self._forfeited.append(seat)
        return self._carry_on(step, at_ms)

    def resign(self, seat: int, at_ms: int = 0) -> Step:
        step = Step()
        if self.result is not None or seat in self._forfeited:
            return step
        if self._logged:
            step.records.append(LogRecord(resignation=log_pb2.Resignation(seat=seat, at_ms=at_ms)))
        self._forfeited.append(seat)
        if seat in self.turns:
            step.withdrawn.append(self.turns[seat])
        return self._carry_on(step, at_ms)

    def void(self, reason: str, at_ms: int = 0) -> Step:
        """Stop without a result. It does not touch the state, which may be what is broken."""
        self.turns.clear()
        self.result = MatchResult(voided=True)
        return Step([LogRecord(voiding=log_pb2.Voiding(reason=reason, at_ms=at_ms))])

    def forfeit_due(self) -> int | None:
        """A forfeited seat whose move is wanted."""
        return next((seat for seat in self._forfeited if seat in self.turns), None)

    def stand_in(self, seat: int, at_ms: int, step: Step) -> Step:
        self._decide(step, seat, self.state.default(seat), log_pb2.CAUSE_FORFEIT, at_ms, 0)
        self._settle(step)
        return step

    def allowed_us(self, seat: int) -> int:
        """How long the seat may take over one turn."""
        return self._free_us + self._seats[seat].bank_us

    def bank_us(self, seat: int) -> int:
        return self._seats[seat].bank_us

    def unseen(self, seat: int) -> list[Any]:
        """The events that no turn has carried to the seat yet."""
        return self._seats[seat].unseen

    def last_turn_id(self, seat: int) -> int:
        return self._seats[seat].turns

    def match(self, seat: int) -> Match[Any]:
        return match_of(self.header, seat, self.header.nonces[seat])

    def _decide(
        self,
        step: Step,
        seat: int,
        move: int,
        cause: "log_pb2.Cause.ValueType",
        at_ms: int,
        think_us: int,
        failed: bool = False,
    ) -> Step:
        self.state.play(seat, move)
        self.decisions += 1
        turn = self.turns.pop(seat)
        tally = self._seats[seat]
        # An answer that was read before its timeout fired is in time, however late the reading.
        think_us = min(think_us, self._free_us + tally.bank_us)
        if think_us > self._free_us:
            tally.bank_us -= think_us - self._free_us
        if self._logged:
            decision: dict[str, Any] = {
                "seat": seat,
                "turn_id": turn.id,
                "action": {self.game.name: self.game.action(move)},
                "cause": cause,
                "failed": failed,
                "at_ms": at_ms,
                "think_us": think_us,
                "bank_left_us": tally.bank_us,
                "events": self._logged_events(),
            }
            step.records.append(LogRecord(decision=decision))  # type: ignore[arg-type]
        return step

    def _logged_events(self) -> list[Any]:
        name = self.game.name
        return [
            {
                "public_form": {name: public},
                "private_forms": [{"seat": s, "event": {name: e}} for s, e in private.items()],
            }
            for public, private in self._story.events
        ]

    def _carry_on(self, step: Step, at_ms: int) -> Step:
        self._settle(step)
        if self._forfeited and not self.stepwise:
            while (seat := self.forfeit_due()) is not None:
                self.stand_in(seat, at_ms, step)
        return step

    def _settle(self, step: Step) -> None:
        """Hand out the new events, then end the match or bring the open turns up to date."""
        story, turns, actors = self._story, self.turns, self.state.actors
        if story.events:
            for seat, tally in enumerate(self._seats):
                if seat not in self._forfeited:
                    tally.unseen += [told.seen_by(seat) for told in story.events]
            step.events += story.events
            story.events = []
        if not actors or len(self._seats) - len(self._forfeited) < 2:
            turns.clear()
            self.result = self._final_result()
            return
        if turns:
            for seat in [seat for seat in turns if seat in story.withdrawn or seat not in actors]:
                step.withdrawn.append(turns.pop(seat))
        story.withdrawn.clear()
        for seat in actors:
            if seat not in turns:
                tally = self._seats[seat]
                tally.turns += 1
                turns[seat] = OpenTurn(seat, tally.turns, tally.unseen)
                tally.unseen = []
                if seat not in self._forfeited:
                    step.opened.append(turns[seat])

    def _final_result(self) -> MatchResult:
        # Forfeited seats rank below all others, and among themselves later before earlier.
        gone = self._forfeited
        ranks = rank_by(
            [
                (0, gone.index(seat)) if seat in gone else (1, -rank)
                for seat, rank in enumerate(self.state.ranks())
            ]
        )
        return MatchResult(
            seats=[
                MatchResult.Seat(
                    rank=ranks[seat],
                    score=score,
                    forfeited=seat in gone,
                    timeouts=self._seats[seat].timeouts,
                )
                for seat, score in enumerate(self.state.scores())
            ]
        )


def match_of(header: Header, seat: int, nonce: bytes) -> Match[Any]:
    """What a seat's bot is told of a header: never the other nonces."""
    return Match(
        id=header.match_id,
        game=games.get(header.game),
        options=deepcopy(getattr(header.options, header.game)),
        seat=seat,
        players=[deepcopy(player) for player in header.players],
        time_control=deepcopy(header.time_control) if header.HasField("time_control") else None,
        nonce=nonce,
        ladder=header.ladder,
        tournament=header.tournament,
        rated=header.rated,
    )


def turn_of(
    match: Match[Any], turn: OpenTurn, state: State[Any], timer: Callable[[], float] | None = None
) -> AnyTurn:
    seat = turn.seat
    moves = tuple(state.legal(seat))
    return Turn(match, turn.id, state.view(seat), moves, state.default(seat), turn.events, timer)
