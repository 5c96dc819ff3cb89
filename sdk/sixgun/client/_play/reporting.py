"""Reports a connected bot's results and errors to its author."""

import sys
from dataclasses import dataclass
from typing import Any

from sixgun.games import Result
from sixgun.support.text import printable


@dataclass(slots=True)
class Tally:
    """Totals for one call of `connect` or `play_online`."""

    matches: int = 0
    """Matches that ended, void ones included."""
    wins: float = 0
    """Tied winners share a win."""
    decisions: int = 0
    faults: int = 0
    """Exceptions, illegal actions and timeouts."""
    unverified: int = 0
    """Failed checks of a match's ending, and logs that could not be saved or verified."""
    replaced: bool = False
    """It ended because another connection of the same bot took over."""


class Reporter:
    """Prints results to standard output and the rest to standard error. Subclass it to do more.

    Its methods run on the event loop, so they must be quick.
    """

    def __init__(self, *, quiet: bool = False) -> None:
        self.quiet = quiet
        """Print only trouble."""

    def news(self, text: str) -> None:
        """Report that the connection was made or lost, or that the bot is waiting."""
        if not self.quiet:
            print(printable(text), file=sys.stderr, flush=True)

    def trouble(self, text: str) -> None:
        """Report that the bot failed, or a match failed its checks. It may be a traceback."""
        print("\n".join(map(printable, text.split("\n"))), file=sys.stderr, flush=True)

    def ended(self, result: Result[Any]) -> None:
        if not self.quiet:
            print(printable(_describe(result)), flush=True)


def _describe(result: Result[Any]) -> str:
    match = result.match
    others = ", ".join(p.bot for seat, p in enumerate(match.players) if seat != match.seat)
    if match.tournament:
        others += f" in {match.tournament}"
    if result.voided:
        return f"{match.id}  void, against {others}"
    own = result.seats[match.seat]
    if own.forfeited:
        outcome = "forfeited"
    elif own.rank == 1:
        outcome = "won" if result.win_share == 1 else "tied"
    else:
        outcome = "lost" if match.seats == 2 else f"placed {own.rank} of {match.seats}"
    scores = ", ".join(str(s.score) for seat, s in enumerate(result.seats) if seat != match.seat)
    unit = match.game.score_unit
    return f"{match.id}  {outcome} against {others}  ({unit}: {own.score} to {scores})"
