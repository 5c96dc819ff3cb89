"""A finished match's log, and stepping through it."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from sixgun.engine import OpenTurn, Referee, Step, game_of, referee_for, replay, turn_of, unframe
from sixgun.errors import BadLog
from sixgun.games import EVERYTHING, AnyGame, AnyTurn, Match, State
from sixgun.games._event_forms import EventForms
from sixgun.v1.log_pb2 import Decision, Ending, Header, LogRecord, MatchResult


@dataclass(frozen=True, slots=True)
class _TurnSnapshot:
    """A turn, with the state and the time that its seat had when it was opened."""

    match: Match[Any]
    turn: OpenTurn
    state: State[Any]
    allowed_us: int

    def build(self) -> AnyTurn:
        seconds = self.allowed_us / 1e6
        timer: Callable[[], float] | None = (lambda: seconds) if self.match.time_control else None
        return turn_of(self.match, self.turn, self.state, timer)


class Moment:
    """One record of a log, from the opening on, with the state just after it."""

    __slots__ = ("_asked", "_events", "_opened", "_state", "record")

    def __init__(
        self,
        record: LogRecord,
        state: State[Any],
        events: list[EventForms[Any]],
        asked: _TurnSnapshot | None,
        opened: list[_TurnSnapshot],
    ) -> None:
        self.record = record
        self._state = state
        self._events = events
        self._asked = asked
        self._opened = opened

    @property
    def decision(self) -> Decision | None:
        """The record's decision. It is None for the opening, a resignation or a voiding."""
        return self.record.decision if self._asked else None

    @property
    def turn(self) -> AnyTurn | None:
        """The turn that the decision answered, as its bot was given it."""
        return self._asked.build() if self._asked else None

    def events(self, viewer: int = EVERYTHING) -> list[Any]:
        """Return the events that the record caused, as a seat, PUBLIC or EVERYTHING sees them."""
        return [event.seen_by(viewer) for event in self._events]

    def view(self, viewer: int = EVERYTHING) -> Any:
        return self._state.view(viewer)


class MatchLog:
    """One whole log, from `read_logs` or `parse_log`. Its hash has been checked.

    Stepping through it replays it, and raises BadLog at the first record that breaks the rules.
    """

    def __init__(self, data: bytes, header: Header, ending: Ending, source: str = "") -> None:
        self.data = data
        self.header = header
        self.ending = ending
        self.source = source
        """Where it was read from, for messages."""

    @property
    def game(self) -> AnyGame:
        """The game, under the rules that this match was played by."""
        return game_of(self.header)

    @property
    def result(self) -> MatchResult:
        return self.ending.result

    def records(self) -> Iterator[LogRecord]:
        """Yield every record as it is stored, without replaying the match."""
        return (record for record, _ in unframe(BytesIO(self.data)))

    def verify(self) -> None:
        """Replay every decision, and compare every event, clock and the result."""
        for _ in self._replayed():
            pass

    def moments(self) -> Iterator[Moment]:
        """Replay the match, and yield a Moment for each record between header and ending."""
        matches: dict[int, Match[Any]] = {}
        asked: dict[int, _TurnSnapshot] = {}
        for referee, record, step in self._replayed():
            state = referee.state.copy()
            answered = asked[record.decision.seat] if record.HasField("decision") else None
            opened = []
            for seat, turn in referee.turns.items():
                if seat not in asked or asked[seat].turn is not turn:
                    if seat not in matches:
                        matches[seat] = referee.match(seat)
                    asked[seat] = _TurnSnapshot(
                        matches[seat], turn, state, referee.allowed_us(seat)
                    )
                    opened.append(asked[seat])
            yield Moment(record, state, step.events, answered, opened)

    def turns(self, seat: int) -> Iterator[tuple[AnyTurn, Decision | None]]:
        """Yield each turn that a seat was given, with its answer. A withdrawn turn has none."""
        waiting: _TurnSnapshot | None = None
        for moment in self.moments():
            if waiting is not None and moment._asked is waiting:
                yield waiting.build(), moment.decision
                waiting = None
            for asked in moment._opened:
                if asked.turn.seat == seat:
                    if waiting is not None:
                        yield waiting.build(), None
                    waiting = asked
        if waiting is not None:
            yield waiting.build(), None

    def _replayed(self) -> Iterator[tuple[Referee, LogRecord, Step]]:
        try:
            referee = referee_for(self.header, self.ending.secret)
            for number, (record, stored) in enumerate(unframe(BytesIO(self.data))):
                if number and not record.HasField("ending"):
                    yield referee, record, replay(referee, record, stored, number)
            if referee.result is None:
                raise BadLog("altered: it ends before the match is over")
            if referee.result != self.result:
                raise BadLog("altered: the result is not what the rules give")
        except BadLog as error:
            raise type(error)(f"{self.source}: {error}" if self.source else str(error)) from None


def checked_log(
    before: bytes, last: bytes, header: Header, ending: Ending, source: str
) -> MatchLog:
    """Make a log from the bytes before its ending and those of the ending, if the hash holds."""
    if hashlib.sha256(before).digest() != ending.sha256:
        raise BadLog("altered: its bytes do not match the SHA-256 in its ending")
    return MatchLog(before + last, header, ending, source)
