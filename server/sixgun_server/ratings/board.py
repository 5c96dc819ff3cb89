"""From a ledger to what people read: the leaderboard, and each bot's standing and records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from sixgun.v1.ladder_service_pb2 import (
    BotStanding,
    BotStandings,
    HeadToHead,
    Leaderboard,
    RatingPoint,
    VersionStanding,
)
from sixgun_server.ratings.fit import SETTLED_MATCHES, Z_95, fit
from sixgun_server.ratings.tally import Sums, sum_by
from sixgun_server.ratings.totals import Ledger, Played

HISTORY_POINTS = 100
_NEWER_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Records:
    """One bot's head-to-head records, kept as columns because it may have tens of thousands."""

    versions: Sequence[str]
    opponents: Sequence[str]
    rows: Sums
    """Each is an index into `versions`, one into `opponents`, and wins, ties and losses."""

    def against_each(self, version: str = "") -> list[HeadToHead]:
        rows = self.rows[self.rows[:, 0] == self.versions.index(version)] if version else self.rows
        opponents, sums = sum_by(rows[:, 1].astype(np.int64), rows[:, 2:])
        records = [
            HeadToHead(opponent=self.opponents[opponent], wins=wins, ties=ties, losses=losses)
            for opponent, (wins, ties, losses) in zip(opponents, sums.tolist(), strict=True)
        ]
        return sorted(records, key=lambda r: (-r.wins - r.ties - r.losses, r.opponent))


class Board:
    """A ledger, fitted. It is good until the ledger's next fold."""

    def __init__(
        self, ladder: str, ledger: Ledger, checkpoint: Callable[[], None] = lambda: None
    ) -> None:
        self._versions = versions = ledger.versions
        self._pairs = ledger.tally.pairs()
        fitted = fit(ledger.tally, len(versions), checkpoint)
        ratings, errors = fitted.ratings.tolist(), fitted.errors.tolist()

        self._players: dict[str, list[int]] = {}
        self._standings: dict[str, BotStanding] = {}
        for player in sorted(range(len(versions)), key=lambda p: -versions[p].last_number):
            played = versions[player]
            if played.bot not in self._standings:
                standing = BotStanding(ladder=ladder, bot=played.bot, owner=played.owner)
                self._standings[played.bot], self._players[played.bot] = standing, []
            self._players[played.bot].append(player)
            _add_version(self._standings[played.bot], played, ratings[player], errors[player])
        self._names, self._bot_of = np.unique(
            np.array([played.bot for played in versions], dtype=object), return_inverse=True
        )

        rows = [_row(standing) for standing in self._standings.values()]
        rows.sort(key=lambda row: (row.provisional, -row.rating, row.bot))
        for rank, row in enumerate(rows, 1):
            row.rank = 0 if row.provisional else rank
            standing = self._standings[row.bot]
            standing.rank, standing.version = row.rank, row.version
        self.leaderboard = Leaderboard(ladder=ladder, rows=rows, matches=ledger.matches)
        if versions:
            self.leaderboard.last_match_time.FromMilliseconds(max(v.last_ms for v in versions))
        self.bots = BotStandings(bots=[self._standings[row.bot] for row in rows])

    def played_after(self, number: int) -> list[str]:
        return sorted({played.bot for played in self._versions if played.last_number > number})

    def records(self, bot: str) -> Records:
        pairs, players = self._pairs, self._players[bot]
        starts = np.searchsorted(pairs.player, players)
        ends = np.searchsorted(pairs.player, players, side="right")
        mine = np.concatenate([np.arange(*span) for span in zip(starts, ends, strict=True)])
        version = np.repeat(np.arange(len(players), dtype=np.int64), ends - starts)
        opponents, opponent = np.unique(self._bot_of[pairs.opponent[mine]], return_inverse=True)
        wins, ties = pairs.wins[mine], pairs.ties[mine]
        results = np.column_stack((wins, ties, pairs.met[mine] - wins - ties))
        keys, sums = sum_by(version << 32 | opponent, results)
        return Records(
            [self._versions[player].version for player in players],
            self._names[opponents].tolist(),
            np.column_stack((keys >> 32, keys & 0xFFFF_FFFF, sums)).astype(np.int32),
        )

    def history(self, bot: str, before: Sequence[RatingPoint]) -> list[RatingPoint]:
        """Its history with today's point, thinned so that the points spread over its matches."""
        standing = self._standings[bot]
        now = standing.versions[0]
        # A void or a ban can take matches away, and then their points go too.
        points = [point for point in before if point.matches < standing.matches]
        points.append(
            RatingPoint(
                time=now.last_match_time,
                version=now.version,
                rating=now.rating,
                low=now.low,
                high=now.high,
                matches=standing.matches,
            )
        )
        if len(points) > HISTORY_POINTS:
            counts = np.array([point.matches for point in points])
            del points[1 + int(np.argmin(counts[2:] - counts[:-2]))]
        return points


def estimates(bots: BotStandings) -> dict[tuple[str, str], tuple[float, float]]:
    """The rating and standard error of each bot and version."""
    return {
        (bot.bot, version.version): (version.rating, (version.high - version.low) / (2 * Z_95))
        for bot in bots.bots
        for version in bot.versions
    }


def _add_version(standing: BotStanding, played: Played, rating: float, error: float) -> None:
    version = standing.versions.add(
        version=played.version,
        rating=_rounded(rating),
        low=_rounded(rating - Z_95 * error),
        high=_rounded(rating + Z_95 * error),
        matches=played.matches,
        provisional=played.matches < SETTLED_MATCHES,
        timeouts=played.timeouts,
        forfeits=played.forfeits,
    )
    version.first_match_time.FromMilliseconds(played.first_ms)
    version.last_match_time.FromMilliseconds(played.last_ms)
    standing.matches += played.matches
    standing.timeouts += played.timeouts
    standing.forfeits += played.forfeits


def _rounded(rating: float) -> float:
    """Drops the digits that differ from one machine to another, and the sign of a zero."""
    return round(rating, 1) + 0.0


def _row(standing: BotStanding) -> Leaderboard.Row:
    newer: list[VersionStanding] = list(takewhile(lambda v: v.provisional, standing.versions))
    if len(newer) == len(standing.versions):
        newer = []
    shown = standing.versions[len(newer)]
    return Leaderboard.Row(
        bot=standing.bot,
        owner=standing.owner,
        version=shown.version,
        rating=shown.rating,
        low=shown.low,
        high=shown.high,
        matches=shown.matches,
        provisional=shown.provisional,
        newer=newer[:_NEWER_SHOWN],
    )
