"""Puts a seat's recorded turns to a bot again."""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from sixgun.engine import unwrap
from sixgun.games import AnyTurn
from sixgun.lab._local.bots import Limits, lined_up
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import print_warnings
from sixgun.lab._local.processes import SHARED_POOL
from sixgun.lab._local.seats import RESIGNED
from sixgun.match import MatchLog
from sixgun.sandbox.launcher import find_bot_project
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
        return game.action_id(unwrap(game, self.decision.action)) if self.decision else None

    @property
    def differs(self) -> bool:
        """A bot that fails gets the default move, as it would in play."""
        now = self.turn.default_move if self.move is None else self.move
        return self.decision is not None and now != self.recorded

    def __str__(self) -> str:
        turn, recorded, describe = self.turn, self.recorded, self.turn.match.game.describe
        now = "fails" if self.move is None else f'chooses "{describe(turn.action(self.move))}"'
        if recorded is None:
            return f"Turn {turn.id} was withdrawn; the bot {now}."
        return f'Turn {turn.id}: the log has "{describe(turn.action(recorded))}"; the bot {now}.'


def rerun(
    log: MatchLog,
    seat: int,
    spec: str,
    on_fault: Callable[[Fault], object],
    debug_turn: int | None = None,
    trust: bool = False,
) -> Iterator[Choice]:
    """Yield the bot's choice at each of a seat's turns, with the debugger open at `debug_turn`.

    The match follows the log whatever the bot says, so every turn is one that the seat really had.
    """
    with ExitStack() as stack:
        project = find_bot_project(spec, trust)
        # A Python bot may be stopped in a debugger, whatever the match's clock was.
        limits = Limits(None if project.is_program else math.inf)
        lineup = stack.enter_context(lined_up([project], log.game, SHARED_POOL, limits))
        stack.callback(print_warnings, lineup.warnings)
        bot = lineup.seat(0, log.header, seat, on_fault)
        bot.name = spec
        playing, told = bot.start(), 0
        for turn, decision in log.turns(seat):
            if decision and decision.cause == log_pb2.CAUSE_FORFEIT:
                break
            told += len(turn.events)
            move = bot.ask_again(turn, turn.id == debug_turn) if playing else RESIGNED
            playing = move != RESIGNED
            yield Choice(turn, decision, move if move >= 0 else None)
        if bot.wants_end:
            events = [event for moment in log.moments() for event in moment.events(seat)]
            bot.end(log.result, events[told:])
