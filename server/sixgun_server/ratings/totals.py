"""A ladder's counted matches, folded in by number into sums for each version and pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sixgun_server.ratings.tally import Ints, Tally


@dataclass(slots=True)
class Played:
    """What one version of a bot did in some stretch of matches."""

    owner: str
    bot: str
    version: str
    matches: int
    timeouts: int
    forfeits: int
    first_ms: int
    last_ms: int
    last_number: int

    def extend(self, later: "Played") -> None:
        self.matches += later.matches
        self.timeouts += later.timeouts
        self.forfeits += later.forfeits
        self.first_ms = min(self.first_ms, later.first_ms)
        self.last_ms = max(self.last_ms, later.last_ms)
        self.last_number = later.last_number


@dataclass(frozen=True, slots=True)
class Run:
    played: Played
    numbers: Ints
    """Of its matches."""
    ranks: Ints
    """Its rank in each."""


class Ledger:
    def __init__(self, seats: int) -> None:
        self.tally = Tally(seats)
        self.versions: list[Played] = []
        """In the order of the tally's players."""
        self.matches = 0
        self.through = 0
        """The number of the last match that was looked at, counted or not."""
        self._players: dict[tuple[str, str], int] = {}

    def fold(self, runs: Sequence[Run], through: int) -> None:
        """Add the next stretch of matches, given as a run for each version that played in it."""
        if runs:
            players = np.repeat(
                [self._enter(run.played) for run in runs], [len(run.numbers) for run in runs]
            )
            ranks = np.concatenate([run.ranks for run in runs])
            by_match = np.argsort(np.concatenate([run.numbers for run in runs]))
            tables = by_match.reshape(-1, self.tally.seats)
            self.tally.add(players[tables].astype(np.int64), ranks[tables])
            self.matches += len(tables)
        self.through = through

    def _enter(self, played: Played) -> int:
        player = self._players.setdefault((played.bot, played.version), len(self.versions))
        if player == len(self.versions):
            self.versions.append(played)
        else:
            self.versions[player].extend(played)
        return player
