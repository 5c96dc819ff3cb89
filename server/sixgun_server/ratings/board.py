"""Turns result totals into the leaderboard, and each bot's standing, records and history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sixgun.v1.ladder_service_pb2 import (
    BotStanding,
    BotStandings,
    HeadToHead,
    Leaderboard,
    RatingPoint,
)
from sixgun_server.ratings.fit import SETTLED_MATCHES, Z_95, fit
from sixgun_server.ratings.pairs import Sums, sum_by
from sixgun_server.ratings.ranking import rank, rounded, standard_error
from sixgun_server.ratings.totals import ResultTotals, VersionTotals

HISTORY_POINTS = 100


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
    """The fit of a ladder's result totals. It is valid until more results are added to them."""

    def __init__(
        self,
        ladder: str,
        totals: ResultTotals,
        active_since_ms: int = 0,
    ) -> None:
        self._versions = versions = totals.versions
        self._pairs = totals.by_pair.pairs()
        fitted = fit(totals.by_pair, len(versions))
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

        rows, self.bots = rank(self._standings.values(), active_since_ms)
        self.leaderboard = Leaderboard(ladder=ladder, rows=rows, matches=totals.matches)
        if versions:
            self.leaderboard.last_match_time.FromMilliseconds(max(v.last_ms for v in versions))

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
        """Add the bot's current rating to its history, and thin that evenly over its matches."""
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
    """Return the rating and standard error of each bot and version."""
    return {
        (bot.bot, version.version): (version.rating, standard_error(version))
        for bot in bots.bots
        for version in bot.versions
    }


def _add_version(standing: BotStanding, played: VersionTotals, rating: float, error: float) -> None:
    version = standing.versions.add(
        version=played.version,
        rating=rounded(rating),
        low=rounded(rating - Z_95 * error),
        high=rounded(rating + Z_95 * error),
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
