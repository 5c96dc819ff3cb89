"""The `human` bot: a person at the terminal."""

import math
from collections.abc import Sequence
from typing import Any

from sixgun.games import AnyBot, AnyTurn, Match, Result
from sixgun.lab._local.narration import result_lines, seat_names
from sixgun.support.text import printable

__all__ = ["Human"]

_LISTED = 40
_HELP = "Type a number, or words to narrow the list. * lists all, Enter plays the default, q quits."


class Human(AnyBot):
    def act(self, turn: AnyTurn) -> Any:
        _print_events(turn.match, turn.events)
        describe = turn.match.game.describe
        print(f"\n{describe(turn.view)}\n")
        choices = {number: describe(action) for number, action in enumerate(turn.legal, 1)}
        _list(choices, _LISTED)
        if turn.id == 1:
            print(_HELP)
        while True:
            left = "" if math.isinf(turn.seconds_left) else f", {turn.seconds_left:.0f} s left"
            try:
                typed = input(f"Seat {turn.match.seat}{left} [{describe(turn.default)}]> ")
            except EOFError:
                raise KeyboardInterrupt from None
            typed = typed.strip().lower()
            if not typed:
                return turn.default
            if typed in ("q", "quit"):
                raise KeyboardInterrupt
            fitting = choices if typed == "*" else _fitting(choices, typed)
            if len(fitting) == 1 and typed != "*":
                return turn.legal[next(iter(fitting)) - 1]
            _list(fitting, len(fitting))
            if not fitting:
                print(f"That is none of the {len(choices)} choices. {_HELP}")

    def on_end(self, result: Result[Any]) -> None:
        match = result.match
        _print_events(match, result.events)
        print("", *result_lines(match.game, seat_names(match.players), result.seats), sep="\n")


def _print_events(match: Match[Any], events: Sequence[Any]) -> None:
    names = seat_names(match.players)
    for event in events:
        if line := match.game.describe(event, names):
            print(printable(line))


def _list(choices: dict[int, str], most: int) -> None:
    for number, text in list(choices.items())[:most]:
        print(f"{number:4}  {text}")
    if len(choices) > most:
        print(f"      and {len(choices) - most} more: type * for all, or words to narrow the list")


def _fitting(choices: dict[int, str], typed: str) -> dict[int, str]:
    if typed.isdecimal():
        return {number: text for number, text in choices.items() if str(number) == typed}
    wanted = _words(typed)
    exact = {number: text for number, text in choices.items() if _words(text) == wanted}
    return exact or {
        number: text for number, text in choices.items() if set(wanted) <= set(_words(text))
    }


def _words(text: str) -> list[str]:
    """Split text into words as they are typed: "A♠" is "as", and "$40" is "40"."""
    return text.lower().translate(str.maketrans("♣♦♥♠(),$", "cdhs    ")).split()
