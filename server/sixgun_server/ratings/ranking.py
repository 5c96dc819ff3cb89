"""Orders a ladder's bots by score, and decides which of them have a rank."""

import math
from collections.abc import Iterable
from itertools import takewhile

from sixgun.v1.ladder_service_pb2 import BotStanding, BotStandings, Leaderboard, VersionStanding
from sixgun_server.ratings.fit import Z_95

_NEWER_SHOWN = 3


def score(rating: float, error: float, versions_tried: int) -> float:
    """Return a lower bound on a version's strength, which widens with the versions tried.

    The chance that any of that many versions scores above its true strength is under 5%.
    """
    return rating - (1.65 + 0.45 * math.log(versions_tried)) * error


def standard_error(version: VersionStanding) -> float:
    return (version.high - version.low) / (2 * Z_95)


def rounded(rating: float) -> float:
    """Drop the digits that differ from one machine to another, and the sign of a zero."""
    return round(rating, 1) + 0.0


def rank(
    standings: Iterable[BotStanding], active_since_ms: int
) -> tuple[list[Leaderboard.Row], BotStandings]:
    """Return the leaderboard's rows and the standings in the same order, with scores and ranks.

    A bot is inactive if the version that its row shows last played before `active_since_ms`.
    """
    ranked = BotStandings(bots=standings)
    # Counted by owner, since a new name for a bot is another try just as a new version is.
    tried: dict[str, int] = {}
    for bot in ranked.bots:
        tried[bot.owner] = tried.get(bot.owner, 0) + len(bot.versions)
    rows = {}
    for bot in ranked.bots:
        bot.versions_tried = tried[bot.owner]
        for version in bot.versions:
            bound = score(version.rating, standard_error(version), bot.versions_tried)
            version.score = rounded(bound)
        rows[bot.bot] = _row(bot, active_since_ms)

    def order(bot: BotStanding) -> tuple[bool, bool, float, str]:
        row = rows[bot.bot]
        figure = row.rating if row.provisional else row.score
        return row.inactive, row.provisional, -figure, row.bot

    ranked.bots.sort(key=order)
    for place, bot in enumerate(ranked.bots, 1):
        row = rows[bot.bot]
        row.rank = 0 if row.provisional or row.inactive else place
        bot.rank, bot.version, bot.inactive = row.rank, row.version, row.inactive
    return [rows[bot.bot] for bot in ranked.bots], ranked


def _row(bot: BotStanding, active_since_ms: int) -> Leaderboard.Row:
    newer = list(takewhile(lambda version: version.provisional, bot.versions))
    if len(newer) == len(bot.versions):
        newer = []
    shown = bot.versions[len(newer)]
    return Leaderboard.Row(
        bot=bot.bot,
        owner=bot.owner,
        version=shown.version,
        score=shown.score,
        rating=shown.rating,
        low=shown.low,
        high=shown.high,
        matches=shown.matches,
        provisional=shown.provisional,
        newer=newer[:_NEWER_SHOWN],
        versions_tried=bot.versions_tried,
        inactive=shown.last_match_time.ToMilliseconds() < active_since_ms,
        last_match_time=shown.last_match_time,
    )
