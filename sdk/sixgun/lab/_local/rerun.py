"""Putting a seat's recorded turns to a bot again, in this thread."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Any

from sixgun._calling import BOT_ERRORS, legal_move
from sixgun.engine import match_of
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyTurn, Result
from sixgun.games.bot import overrides
from sixgun.lab._hooks import asker, finish, global_luck, ready
from sixgun.lab._local.faults import Fault, fault_from
from sixgun.lab._local.play import global_seed
from sixgun.match import MatchLog
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Decision


@dataclass(frozen=True, slots=True)
class Choice:
    turn: AnyTurn
    decision: Decision | None
    """None if the turn was withdrawn."""
    move: int | None
    """What the bot chooses now. None if it failed."""

    @property
    def recorded(self) -> int | None:
        game = self.turn.match.game
        return game.action_id(getattr(self.decision.action, game.name)) if self.decision else None

    @property
    def differs(self) -> bool:
        """A bot that fails gets the default move, as it would in play."""
        now = self.turn.default_move if self.move is None else self.move
        return self.decision is not None and now != self.recorded

    def __str__(self) -> str:
        turn, recorded = self.turn, self.recorded
        now = "fails" if self.move is None else f'chooses "{turn.action(self.move)}"'
        if recorded is None:
            return f"Turn {turn.id} was withdrawn; the bot {now}."
        return f'Turn {turn.id}: the log has "{turn.action(recorded)}"; the bot {now}.'


def rerun(
    log: MatchLog,
    seat: int,
    spec: str,
    on_fault: Callable[[Fault], object],
    debug_turn: int | None = None,
) -> Iterator[Choice]:
    """The match follows the log whatever the bot says, so every turn is the one it really had."""
    kind = ready(spec, log.game)
    match = match_of(log.header, seat, log.header.nonces[seat])
    with global_luck(global_seed(log.header)):
        try:
            bot = kind()
        except BOT_ERRORS as error:
            raise BadBot(str(fault_from(error, seat, spec, None))) from error

        def attempt(call: Callable[[], Any], turn_id: int | None = None) -> Any:
            try:
                return call()
            except BOT_ERRORS as error:
                on_fault(fault_from(error, seat, spec, turn_id))
                return None

        def choose(turn: AnyTurn) -> Any:
            if turn.id == debug_turn:
                _break_on_entering(kind)
            return attempt(lambda: legal_move(turn, asker(bot)(turn)), turn.id)

        attempt(lambda: finish(bot.on_start(match)))
        told = 0
        for turn, decision in log.turns(seat):
            if decision and decision.cause == log_pb2.CAUSE_FORFEIT:
                break
            told += len(turn.events)
            yield Choice(turn, decision, choose(turn))
        events = [event for moment in log.moments() for event in moment.events(seat)]
        attempt(lambda: finish(bot.on_end(Result(match, log.result.seats, events[told:]))))


def _break_on_entering(kind: type[AnyBot]) -> None:
    """Open pdb on the bot's own first line, past our wrappers and any event loop."""
    import pdb

    hook = inspect.unwrap(kind.act_batch if overrides(kind, "act_batch") else kind.act)

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event == "call" and frame.f_code is hook.__code__:
            sys.setprofile(None)
            pdb.Pdb().set_trace(frame)

    sys.setprofile(watch)
