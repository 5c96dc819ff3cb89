"""One bot in one local match: the interface, and a bot that runs in this process."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Final

from sixgun._calling import BOT_ERRORS, legal_move
from sixgun.engine import OpenTurn, Referee, match_of, turn_of
from sixgun.games import AnyBot, AnyTurn, Result
from sixgun.games.bot import overrides
from sixgun.lab._local.faults import Fault
from sixgun.runtime import hooks
from sixgun.v1.log_pb2 import Header, MatchResult

FAILED: Final = -1
"""In place of a move: the bot gave none, and gets the default."""
RESIGNED: Final = -2
"""In place of a move: the bot is out of the match."""


class Seat:
    """Call `start`, then `ask` for each turn, then `end`."""

    def __init__(
        self, header: Header, number: int, name: str, on_fault: Callable[[Fault], object]
    ) -> None:
        self.header = header
        self.number = number
        self.name = name
        self.on_fault = on_fault
        self.seconds = 0.0
        """How long the last `ask` took the bot."""
        self.note = ""
        """What the bot noted in the last `ask`."""
        self.wants_end = True

    def start(self) -> bool:
        """Tell the bot of the match. Return False if it is out of the match already."""
        raise NotImplementedError

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        """Return a legal move, FAILED or RESIGNED. `allowed_us` is 0 without a clock."""
        raise NotImplementedError

    def ask_again(self, turn: AnyTurn) -> int:
        """Do as `ask`, for a turn from a log."""
        raise NotImplementedError

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        raise NotImplementedError

    def fault(self, turn_id: int, message: str, kind: str, forfeited: bool = False) -> None:
        """Report a fault. A `turn_id` of 0 is outside a turn."""
        self.on_fault(Fault(self.number, self.name, turn_id or None, message, kind, forfeited))


class ClassSeat(Seat):
    """A bot in this process: a bundled one, or a class that the caller gave."""

    def __init__(
        self,
        header: Header,
        number: int,
        name: str,
        on_fault: Callable[[Fault], object],
        bot: type[AnyBot],
        debug_turn: int | None = None,
    ) -> None:
        super().__init__(header, number, name, on_fault)
        self.wants_end = overrides(bot, "on_end")
        self._class = bot
        self._debug_turn = debug_turn
        self._match = match_of(header, number, header.nonces[number])
        self._bot: AnyBot | None = None
        self._ask: Callable[[AnyTurn], object] | None = None

    def start(self) -> bool:
        try:
            self._bot = self._class()
            self._ask = hooks.asker(self._bot)
            hooks.finish(self._bot.on_start(self._match))
        except BOT_ERRORS as error:
            self.fault(0, *hooks.describe_error(error))
        return True

    def ask(self, referee: Referee, turn: OpenTurn, allowed_us: int) -> int:
        if not allowed_us:
            return self._choose(turn_of(self._match, turn, referee.state), 0.0)
        allowed = allowed_us / 1e6
        timer = partial(_seconds_until, time.perf_counter() + allowed)
        return self._choose(turn_of(self._match, turn, referee.state, timer), allowed)

    def ask_again(self, turn: AnyTurn) -> int:
        if turn.id == self._debug_turn:
            hooks.break_on_entering(self._class)
        return self._choose(turn, 0.0)

    def _choose(self, turn: AnyTurn, allowed: float) -> int:
        ask, move = self._ask, FAILED
        if ask is None:
            return move
        began = time.perf_counter()
        try:
            if allowed:
                with hooks.cut_short_after(allowed + 0.001):
                    action = ask(turn)
            else:
                action = ask(turn)
            move = legal_move(turn, action)
        except hooks.OutOfTime:
            pass
        except BOT_ERRORS as error:
            self.fault(turn.id, *hooks.describe_error(error))
        self.seconds = time.perf_counter() - began
        self.note = turn.notes
        return move

    def end(self, result: MatchResult, events: Sequence[Any]) -> None:
        if self._bot is not None:
            try:
                hooks.finish(self._bot.on_end(Result(self._match, result.seats, events)))
            except BOT_ERRORS as error:
                self.fault(0, *hooks.describe_error(error))


class AbsentSeat(Seat):
    """A bot that cannot play, and so forfeits at the start."""

    def __init__(
        self,
        header: Header,
        number: int,
        name: str,
        on_fault: Callable[[Fault], object],
        message: str,
        kind: str,
    ) -> None:
        super().__init__(header, number, name, on_fault)
        self.wants_end = False
        self._cause = message, kind

    def start(self) -> bool:
        self.fault(0, *self._cause, forfeited=True)
        return False


def _seconds_until(deadline: float) -> float:
    return deadline - time.perf_counter()
