"""A ladder's counted matches, summed for each version and each pair of versions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sixgun_server.ratings.pairs import Ints, PairTotals


@dataclass(slots=True)
class VersionTotals:
    """What one version of a bot did in a range of matches."""

    owner: str
    bot: str
    version: str
    matches: int
    timeouts: int
    forfeits: int
    first_ms: int
    last_ms: int
    last_number: int

    def extend(self, later: "VersionTotals") -> None:
        self.matches += later.matches
        self.timeouts += later.timeouts
        self.forfeits += later.forfeits
        self.first_ms = min(self.first_ms, later.first_ms)
        self.last_ms = max(self.last_ms, later.last_ms)
        self.last_number = later.last_number


@dataclass(frozen=True, slots=True)
class VersionResults:
    """One version's results in a batch of matches."""

    played: VersionTotals
    numbers: Ints
    """The numbers of its matches."""
    ranks: Ints
    """Its rank in each."""


class ResultTotals:
    """The sums of a ladder's results up to one match. A player is an index into `versions`."""

    def __init__(self, seats: int) -> None:
        self.by_pair = PairTotals(seats)
        self.versions: list[VersionTotals] = []
        self.matches = 0
        self.through = 0
        """The number of the last match that was looked at, counted or not."""
        self._players: dict[tuple[str, str], int] = {}

    def add(self, batch: Sequence[VersionResults], through: int) -> None:
        """Add the next batch of matches, given as the results of each version that played in it."""
        if batch:
            players = np.repeat(
                [self._add_version(each.played) for each in batch],
                [len(each.numbers) for each in batch],
            )
            ranks = np.concatenate([each.ranks for each in batch])
            by_match = np.argsort(np.concatenate([each.numbers for each in batch]))
            tables = by_match.reshape(-1, self.by_pair.seats)
            self.by_pair.add(players[tables].astype(np.int64), ranks[tables])
            self.matches += len(tables)
        self.through = through

    def _add_version(self, played: VersionTotals) -> int:
        """Add to a version's totals, and return its player number."""
        player = self._players.setdefault((played.bot, played.version), len(self.versions))
        if player == len(self.versions):
            self.versions.append(played)
        else:
            self.versions[player].extend(played)
        return player
