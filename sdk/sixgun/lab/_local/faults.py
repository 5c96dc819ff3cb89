"""What can go wrong with a bot, sorted into kinds so that each is reported once."""

import traceback
from dataclasses import dataclass

from sixgun._calling import explain
from sixgun.errors import IllegalAction
from sixgun.support.text import printable


@dataclass(frozen=True, slots=True)
class Fault:
    """A bot raised, answered illegally, ran out of time, hung or ended its process."""

    seat: int
    bot: str
    turn_id: int | None
    """None outside a turn, such as in `on_start`."""
    message: str
    kind: str = ""
    """The same for faults with the same cause, such as one exception from one line."""
    forfeited: bool = False
    """Whether this fault alone cost the bot the match."""

    def __str__(self) -> str:
        when = "" if self.turn_id is None else f" on turn {self.turn_id}"
        if self.forfeited:
            when += " and forfeited the match"
        elif when:
            when += " and got the default move"
        gap = "\n" if "\n" in self.message else " "
        return f"{printable(self.bot)} in seat {self.seat} failed{when}:{gap}{self.message}"


def fault_from(error: BaseException, seat: int, bot: str, turn_id: int | None) -> Fault:
    if type(error).__name__ == "BdbQuit":
        # Quitting the debugger ends the command, and is no fault of the bot's.
        raise KeyboardInterrupt from None
    message = explain(error)
    if isinstance(error, IllegalAction) and message == str(error):
        return Fault(seat, bot, turn_id, message, "illegal action")
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    kind = f"{type(error).__name__} at {frame.f_code.co_filename}:{line}"
    return Fault(seat, bot, turn_id, message, kind)
