"""What the commands that play local matches share."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.errors import BadSetup
from sixgun.support.text import counted, printable

if TYPE_CHECKING:
    from sixgun.lab import Fault
    from sixgun.v1.log_pb2 import TimeControl

BOT_HELP = (
    "file.py, file.py:Class, module:Class, a folder or a registered name such as heuristic, "
    "then any ,NAME=VALUE"
)

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help="The game's name, from `sixgun game list`.")
]
Bots = Annotated[list[str], typer.Argument(metavar="BOT", help=f"One a seat: {BOT_HELP}.")]
Seed = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", help="Fixes all luck. Default: a new one, which is shown."),
]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="K=V", help="An option of the game. May be repeated."),
]
Clock = Annotated[
    str | None,
    typer.Option(
        "--clock", metavar="FREE+BANK", help="Seconds a move and a match. Default: no clock."
    ),
]
Trust = Annotated[
    bool,
    typer.Option(
        "--trust",
        help="Run other people's code, such as a downloaded submission, with no sandbox.",
    ),
]


def seed_or_new(seed: int | None) -> int:
    from sixgun.lab._local import play

    return play.seed_or_new(seed)


def options_from(pairs: list[str] | None) -> dict[str, str]:
    options = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise BadSetup(f"an option is written NAME=VALUE, not {pair!r}")
        options[name] = value
    return options


def clock_from(text: str | None) -> "TimeControl | None":
    from sixgun.match import parse_clock

    return None if text is None else parse_clock(text)


def warn(text: object) -> None:
    """Print to standard error, with any control characters that a bot wrote escaped."""
    sys.stdout.flush()
    print(*map(printable, str(text).split("\n")), sep="\n", file=sys.stderr)


class FirstFaults:
    """Shows the first fault of each kind, and counts the rest."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()

    def add(self, fault: "Fault") -> None:
        self._counts[fault.bot, fault.kind] += 1
        if self._counts[fault.bot, fault.kind] == 1:
            warn(fault)

    def sum_up(self) -> None:
        for (bot, kind), count in self._counts.items():
            warn(f"{bot} had {counted(count, 'fault')}: {kind}")
