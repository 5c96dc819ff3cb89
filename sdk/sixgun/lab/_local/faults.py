"""A bot's errors in local play, sorted into kinds so that each is reported once."""

from dataclasses import dataclass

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
    after_result: bool = False
    """Whether it came once the match was decided, as in `on_end`."""

    def __str__(self) -> str:
        when = "" if self.turn_id is None else f" on turn {self.turn_id}"
        if self.forfeited:
            when += " and forfeited the match"
        elif when:
            when += " and got the default move"
        gap = "\n" if "\n" in self.message else " "
        return f"{printable(self.bot)} in seat {self.seat} failed{when}:{gap}{self.message}"
