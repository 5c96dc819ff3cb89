"""The one referee of local play, the server, recovery and replay. It reads no clock."""

import pickle
from collections.abc import Callable
from io import BytesIO
from typing import Any, Final, TypeVar

from google.protobuf.message import Message

from sixgun.engine._record_encoder import record_encoder
from sixgun.engine._records import frame, unframe
from sixgun.engine._versions import game_of, options_of
from sixgun.errors import IllegalAction
from sixgun.games import AnyTurn, Match, Turn
from sixgun.games._event_forms import EventForms
from sixgun.games.chance import KeyedChance
from sixgun.games.state import State, rank_by
from sixgun.games.story import Story
from sixgun.support.native import mypyc_attr
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult

TIMEOUTS_TO_FORFEIT: Final = 3

_CAUSE_BOT: Final = log_pb2.CAUSE_BOT
_CAUSE_TIMEOUT: Final = log_pb2.CAUSE_TIMEOUT
_CAUSE_FORFEIT: Final = log_pb2.CAUSE_FORFEIT

M = TypeVar("M", bound=Message)


@mypyc_attr(serializable=True)
class OpenTurn:
    """A question that a seat has yet to answer."""

    __slots__ = ("id", "seat", "unseen")

    def __init__(self, seat: int, id: int, unseen: list[EventForms[Any]]) -> None:
        self.seat = seat
        self.id = id
        self.unseen = unseen
        """The events since the seat's last turn."""

    def events(self) -> list[Any]:
        """Return those events, in the seat's own form."""
        return [event.seen_by(self.seat) for event in self.unseen]


class Step:
    """What one call of the referee changed: the log, the events and the open turns."""

    __slots__ = ("events", "logged", "opened", "withdrawn")

    def __init__(self, logged: bytes = b"") -> None:
        self.logged = logged
        """The encoded records to append to the log."""
        self.events: list[EventForms[Any]] = []
        self.withdrawn: list[OpenTurn] = []
        self.opened: list[OpenTurn] = []

    @property
    def records(self) -> list[LogRecord]:
        return [record for record, _ in unframe(BytesIO(self.logged))]


@mypyc_attr(serializable=True)
class _Seat:
    """A seat's clock and counts, and the events that wait for its next turn."""

    __slots__ = ("bank_us", "timeouts", "timeouts_in_a_row", "turns", "unseen")

    def __init__(self, bank_us: int) -> None:
        self.bank_us = bank_us
        self.unseen: list[EventForms[Any]] = []
        self.turns = 0
        self.timeouts = 0
        self.timeouts_in_a_row = 0


@mypyc_attr(serializable=True)
class Referee:
    """Runs one match. Call `begin`, then give it answers until there is a `result`.

    With `logged` off it builds no records. With `stepwise` on it leaves each move of a forfeited
    seat to a call of `stand_in`, so that a replay can look at the table in between. With the
    `progress` of a referee of the same match, which must be trusted, it goes on from there.
    """

    def __init__(
        self,
        header: Header,
        secret: bytes,
        *,
        logged: bool = True,
        stepwise: bool = False,
        progress: bytes = b"",
    ) -> None:
        self.header = header
        self.game = game_of(header)
        self.turns: dict[int, OpenTurn] = {}
        self.result: MatchResult | None = None
        self.decisions = 0
        self._encoder = record_encoder(self.game) if logged else None
        self.stepwise = stepwise
        self._free_us: int = header.time_control.free_ms * 1000
        self._seats = [_Seat(header.time_control.bank_ms * 1000) for _ in header.players]
        self._forfeited: list[int] = []
        self._playing = self._seats[:]
        self._story: Story[Any] = Story()
        self.state: State[Any]
        if progress:
            self.state, self._story, self.turns, self.decisions, seats = pickle.loads(progress)
            self._seats, self._playing, self._forfeited = seats
            return
        self.state = self.game.start(
            options_of(self.game, header.options),
            len(self._seats),
            KeyedChance(secret, header.nonces),
            self._story,
        )

    def begin(self) -> Step:
        """Log the deal, and open the first turns."""
        step = Step(self._encoder.opening(self._story.events) if self._encoder else b"")
        return self._advance(step, 0)

    def play(self, seat: int, move: int, at_ms: int = 0, think_us: int = 0) -> Step:
        """Play a bot's own answer. An illegal one raises, and changes nothing."""
        if seat not in self.turns:
            raise IllegalAction(f"it is not seat {seat}'s turn")
        step = self._decide(Step(), seat, move, _CAUSE_BOT, at_ms, think_us)
        self._seats[seat].timeouts_in_a_row = 0
        return self._advance(step, at_ms)

    def time_out(self, seat: int, at_ms: int = 0, failed_after_us: int | None = None) -> Step:
        """Play the default move for a seat that ran out of time, or said sooner that it failed."""
        failed = failed_after_us is not None
        think_us = self.allowed_us(seat) if failed_after_us is None else failed_after_us
        move = self.state.default(seat)
        step = self._decide(Step(), seat, move, _CAUSE_TIMEOUT, at_ms, think_us, failed)
        player = self._seats[seat]
        player.timeouts += 1
        player.timeouts_in_a_row += 1
        if player.timeouts_in_a_row == TIMEOUTS_TO_FORFEIT:
            self._forfeit(seat)
        return self._advance(step, at_ms)

    def resign(self, seat: int, at_ms: int = 0) -> Step:
        """Forfeit a seat, unless it has forfeited or is out, or the match is over."""
        if self.result is None and self.state.is_out(seat):
            return Step()
        return self.replay_resignation(seat, at_ms)

    def replay_resignation(self, seat: int, at_ms: int) -> Step:
        """Forfeit even a seat that is out, as some stored logs do."""
        step = Step()
        if self.result is not None or seat in self._forfeited:
            return step
        if self._encoder is not None:
            resignation = log_pb2.Resignation(seat=seat, at_ms=at_ms)
            step.logged = frame([LogRecord(resignation=resignation)])
        self._forfeit(seat)
        if seat in self.turns:
            step.withdrawn.append(self.turns[seat])
        return self._advance(step, at_ms)

    def void(self, reason: str, at_ms: int = 0) -> Step:
        """Stop without a result. It does not touch the state, which may be what is broken."""
        self.turns.clear()
        self.result = MatchResult(voided=True)
        return Step(frame([LogRecord(voiding=log_pb2.Voiding(reason=reason, at_ms=at_ms))]))

    def forfeit_due(self) -> int | None:
        """Return a forfeited seat that must move now, if there is one."""
        for seat in self._forfeited:
            if seat in self.turns:
                return seat
        return None

    def stand_in(self, seat: int, at_ms: int, step: Step) -> Step:
        """Play the default move for a forfeited seat, adding to `step`."""
        self._decide(step, seat, self.state.default(seat), _CAUSE_FORFEIT, at_ms, 0)
        self._update_turns(step)
        return step

    def allowed_us(self, seat: int) -> int:
        """Return how long the seat may take over one turn."""
        return self._free_us + self._seats[seat].bank_us

    def bank_us(self, seat: int) -> int:
        return self._seats[seat].bank_us

    def unseen(self, seat: int) -> list[Any]:
        """Return the events that no turn has carried to the seat yet."""
        return [event.seen_by(seat) for event in self._seats[seat].unseen]

    def has_forfeited(self, seat: int) -> bool:
        return seat in self._forfeited

    def last_turn_id(self, seat: int) -> int:
        return self._seats[seat].turns

    def match(self, seat: int) -> Match[Any]:
        return match_of(self.header, seat, self.header.nonces[seat])

    def progress(self) -> bytes:
        """Pickle all that play has changed in a live match, with every secret of it."""
        seats = self._seats, self._playing, self._forfeited
        return pickle.dumps((self.state, self._story, self.turns, self.decisions, seats))

    def _forfeit(self, seat: int) -> None:
        self._forfeited.append(seat)
        self._playing.remove(self._seats[seat])

    def _decide(
        self,
        step: Step,
        seat: int,
        move: int,
        cause: int,
        at_ms: int,
        think_us: int,
        failed: bool = False,
    ) -> Step:
        self.state.play(seat, move)
        self.decisions += 1
        turn = self.turns.pop(seat)
        player = self._seats[seat]
        if think_us > self._free_us:
            # An answer that was read before its timeout fired is in time, however late the reading.
            think_us = min(think_us, self._free_us + player.bank_us)
            player.bank_us -= think_us - self._free_us
        if self._encoder is not None:
            events = self._story.events
            step.logged = step.logged + self._encoder.decision(
                seat, turn.id, move, cause, failed, at_ms, think_us, player.bank_us, events
            )
        return step

    def _advance(self, step: Step, at_ms: int) -> Step:
        self._update_turns(step)
        if self._forfeited and not self.stepwise:
            while (seat := self.forfeit_due()) is not None:
                self.stand_in(seat, at_ms, step)
        return step

    def _update_turns(self, step: Step) -> None:
        """Hand out the new events, then end the match or bring the open turns up to date."""
        story, turns, actors = self._story, self.turns, self.state.actors
        if events := story.events:
            for player in self._playing:
                player.unseen.extend(events)
            step.events.extend(events)
            events.clear()
        if not actors or len(self._playing) < 2:
            turns.clear()
            self.result = self._final_result()
            return
        if turns:
            for seat in [seat for seat in turns if seat in story.withdrawn or seat not in actors]:
                step.withdrawn.append(turns.pop(seat))
        story.withdrawn.clear()
        for seat in actors:
            if seat not in turns:
                player = self._seats[seat]
                player.turns += 1
                turn = turns[seat] = OpenTurn(seat, player.turns, player.unseen)
                player.unseen = []
                if seat not in self._forfeited:
                    step.opened.append(turn)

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
    """Return what a seat's bot may know of a header, which leaves out the other nonces."""
    game = game_of(header)
    return Match(
        id=header.match_id,
        game=game,
        options=options_of(game, header.options),
        seat=seat,
        players=[_copy(player) for player in header.players],
        time_control=_copy(header.time_control) if header.HasField("time_control") else None,
        nonce=nonce,
        ladder=header.ladder,
        tournament=header.tournament,
        rated=header.rated,
    )


def _copy(message: M) -> M:
    return message.FromString(message.SerializeToString())


def turn_of(
    match: Match[Any], turn: OpenTurn, state: State[Any], timer: Callable[[], float] | None = None
) -> AnyTurn:
    """Build the `Turn` that a bot is given."""
    seat = turn.seat
    moves = tuple(state.legal(seat))
    return Turn(match, turn.id, state.view(seat), moves, state.default(seat), turn.events, timer)
