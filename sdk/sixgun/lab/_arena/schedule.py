"""Which matches a run plays, and playing one of them. Both depend on the seed alone."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sixgun import games
from sixgun.games import AnyBot
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import Played, Table, derive
from sixgun.match import show_clock
from sixgun.v1.log_pb2 import TimeControl


class Fixture(NamedTuple):
    seed: int
    seating: list[int]
    """For each seat, its bot's place in the schedule's list."""


@dataclass(frozen=True)
class Schedule:
    game: str
    bots: Sequence[str]
    """One for each seat, as `sixgun play` takes them."""
    names: Sequence[str]
    matches: int
    seed: int
    options: Mapping[str, str]
    clock: TimeControl | None
    logs: Path | None

    def fixture(self, number: int) -> Fixture:
        """Each deal is played once per seat, with the bots moved round by one each time."""
        deal, turned = divmod(number, len(self.bots))
        seed = int.from_bytes(derive("deal", self.seed, deal)[:6])
        # Rotating keeps neighbours, and a weak neighbour is an advantage: so each deal draws anew.
        order = sorted(range(len(self.bots)), key=lambda bot: derive("place", seed, bot))
        return Fixture(seed, order[turned:] + order[:turned])

    def play(
        self,
        number: int,
        classes: Sequence[type[AnyBot]],
        lost: Mapping[int, Fault] | None = None,
        entering: Callable[[int, int], object] | None = None,
    ) -> Played:
        seed, seating = self.fixture(number)
        names = [self.names[bot] for bot in seating]
        game, keep_log = games.get(self.game), self.logs is not None
        table = Table(game, names, seed, self.options, self.clock, keep_log, lambda _: None)
        table.lost = lost or {}
        table.entering = entering or table.entering
        played = table.run([classes[bot] for bot in seating])
        # A bot that does not repeat itself may have won before reaching the turn where it failed.
        for seat, fault in table.lost.items():
            if fault.turn_id and played.result.seats[seat].rank == 1:
                sooner = {**table.lost, seat: replace(fault, turn_id=None)}
                return self.play(number, classes, sooner, entering)
        if not keep_log:
            played.notes.clear()
        return played

    def command(self, number: int) -> str:
        """What to type to play this match again by itself."""
        seed, seating = self.fixture(number)
        words = ["sixgun", "play", self.game, *(self.bots[bot] for bot in seating)]
        words += ["--seed", str(seed)]
        for name, word in self.options.items():
            words += ["--option", f"{name}={word}"]
        if self.clock is not None:
            words += ["--clock", show_clock(self.clock)]
        return shlex.join(words)
