"""Reads results for the ratings, and stores the standings from which every query is answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import (
    Connection,
    Integer,
    Text,
    cast,
    delete,
    func,
    insert,
    select,
    update,
)

from sixgun.v1.ladder_service_pb2 import (
    BotStanding,
    BotStandings,
    GetRatingHistoryResponse,
    HeadToHead,
    Leaderboard,
    RatingPoint,
)
from sixgun_server.config import LadderConfig
from sixgun_server.errors import NotFound
from sixgun_server.ratings.board import Board, Records
from sixgun_server.ratings.ranking import rank
from sixgun_server.ratings.totals import ResultTotals, VersionResults, VersionTotals
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.db.schema.accounts import bots
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.db.schema.standings import bot_records, standings
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import archive
from sixgun_server.times import wall_ms

_BATCH = 5_000
_REBUILT_HISTORY_POINTS = 25
# More than any rank, so that a match's number and a rank in it fit one integer.
_RANKS = 64
_DAY_MS = 86_400_000


@dataclass(frozen=True, slots=True)
class Exclusions:
    """What keeps matches from counting. When it changes, all of them are counted again."""

    sanction: int
    """No void on this ladder, and no ban or lifted ban, has a higher number."""
    closed_ms: int | None


@dataclass(frozen=True, slots=True)
class Position:
    """How far a ladder's results have been counted, and with which exclusions."""

    exclusions: Exclusions
    through: int


def leaderboard(connection: Connection, ladder: str) -> Leaderboard:
    stored = connection.scalar(select(standings.c.leaderboard).where(standings.c.ladder == ladder))
    return Leaderboard.FromString(stored) if stored else Leaderboard(ladder=ladder)


def all_bots(connection: Connection, ladder: str) -> BotStandings:
    stored = connection.scalar(select(standings.c.bots).where(standings.c.ladder == ladder))
    return BotStandings.FromString(stored or b"")


def bot_standing(connection: Connection, ladder: str, bot: str) -> BotStanding:
    """Return a bot's standing, with no versions if no match of its counts. Raises NotFound."""
    for standing in all_bots(connection, ladder).bots:
        if standing.bot == bot:
            return standing
    # House bots have no account, and are known only by their matches.
    for table, name in ((bots, bots.c.name), (seats, seats.c.bot)):
        query = select(table.c.owner).where(name == bot).limit(1)
        if bot.isprintable() and (owner := connection.scalar(query)):
            return BotStanding(ladder=ladder, bot=bot, owner=owner)
    raise NotFound(f"there is no bot {bot!r}")


def head_to_head(
    connection: Connection, ladder: str, bot: str, version: str = ""
) -> list[HeadToHead]:
    stored = _bot_records(connection, ladder, bot)
    if version and (stored is None or version not in stored.versions):
        raise NotFound(f"{bot} has no version {version!r} with a rated match on {ladder}")
    if stored is None:
        return []
    rows = np.frombuffer(stored.head_to_head, "<i4").reshape(-1, 5)
    return Records(stored.versions, stored.opponents, rows).against_each(version)


def rating_history(connection: Connection, ladder: str, bot: str) -> list[RatingPoint]:
    stored = _bot_records(connection, ladder, bot)
    return list(GetRatingHistoryResponse.FromString(stored.history).points) if stored else []


def _bot_records(connection: Connection, ladder: str, bot: str) -> Any:
    # A banned bot's row is kept, unseen, so that lifting the ban brings its history back.
    if not bot_standing(connection, ladder, bot).versions:
        return None
    query = select(bot_records).where(bot_records.c.ladder == ladder, bot_records.c.bot == bot)
    return connection.execute(query).first()


def current_position(connection: Connection, ladder: str, config: LadderConfig) -> Position:
    """Return the position that up-to-date standings would have."""
    stored = stored_position(connection, ladder)
    sanction = sanctions.last_affecting(
        connection, ladder, at_least=stored.exclusions.sanction if stored else 0
    )
    exclusions = Exclusions(sanction, ladders.state(connection, ladder, config).closed_ms)
    return Position(exclusions, archive.last_number(connection, ladder))


def stored_position(connection: Connection, ladder: str) -> Position | None:
    columns = (standings.c.sanction, standings.c.closed_ms, standings.c.through)
    row = connection.execute(select(*columns).where(standings.c.ladder == ladder)).first()
    return Position(Exclusions(row.sanction, row.closed_ms), row.through) if row else None


def add_batch(connection: Connection, ladder: str, totals: ResultTotals, goal: Position) -> None:
    """Add the next few thousand matches to the totals, stopping at the goal."""
    after, through = totals.through, min(totals.through + _BATCH, goal.through)
    # A row for each version, not for each seat: fetching a row takes the GIL from the event loop.
    query = (
        select(
            seats.c.owner,
            seats.c.bot,
            seats.c.version,
            func.count(),
            func.sum(seats.c.timeouts),
            func.sum(cast(seats.c.forfeited, Integer)),
            func.min(seats.c.ended_ms),
            func.max(seats.c.ended_ms),
            func.max(seats.c.number),
            func.aggregate_strings(cast(seats.c.number * _RANKS + seats.c.rank, Text), " "),
        )
        .join(matches, (matches.c.ladder == seats.c.ladder) & (matches.c.number == seats.c.number))
        .where(seats.c.ladder == ladder, seats.c.number.between(after + 1, through))
        .where(matches.c.number.between(after + 1, through), matches.c.rated, ~matches.c.voided)
        .group_by(seats.c.owner, seats.c.bot, seats.c.version)
    )
    if goal.exclusions.closed_ms is not None:
        query = query.where(seats.c.ended_ms <= goal.exclusions.closed_ms)
    if banned := sanctions.banned_bots(connection):
        others = seats.alias()
        tainted = select(others.c.number).where(
            others.c.ladder == ladder,
            others.c.number.between(after + 1, through),
            others.c.bot.in_(banned),
        )
        query = query.where(seats.c.number.not_in(tainted))
    totals.add([_version_results(*row) for row in connection.execute(query).all()], through)


def _version_results(*columns: Any) -> VersionResults:
    *played, results = columns
    return VersionResults(
        VersionTotals(*played), *np.divmod(np.fromstring(results, np.int64, sep=" "), _RANKS)
    )


def draft_records(
    connection: Connection, board: Board, names: Sequence[str]
) -> list[dict[str, object]]:
    """Build these bots' rows for `save_records`, outside the write transaction."""
    ladder = board.leaderboard.ladder
    query = select(bot_records.c.bot, bot_records.c.history).where(
        bot_records.c.ladder == ladder, bot_records.c.bot.in_(names)
    )
    histories = {row.bot: row.history for row in connection.execute(query)}
    rows: list[dict[str, object]] = []
    for bot in names:
        records = board.records(bot)
        before = GetRatingHistoryResponse.FromString(histories.get(bot, b"")).points
        history = GetRatingHistoryResponse(points=board.history(bot, before))
        rows.append(
            {
                "ladder": ladder,
                "bot": bot,
                "versions": records.versions,
                "opponents": records.opponents,
                "head_to_head": records.rows.astype("<i4").tobytes(),
                "history": history.SerializeToString(),
            }
        )
    return rows


def save_records(connection: Connection, ladder: str, rows: Sequence[dict[str, object]]) -> None:
    theirs = bot_records.c.bot.in_([row["bot"] for row in rows])
    connection.execute(delete(bot_records).where(bot_records.c.ladder == ladder, theirs))
    connection.execute(insert(bot_records).values(rows))


def save_board(connection: Connection, board: Board, position: Position) -> None:
    """Store the standings. Call it last: `position` says that the records are up to date too."""
    ladder = board.leaderboard.ladder
    connection.execute(delete(standings).where(standings.c.ladder == ladder))
    connection.execute(
        insert(standings).values(
            ladder=ladder,
            through=position.through,
            sanction=position.exclusions.sanction,
            closed_ms=position.exclusions.closed_ms,
            leaderboard=board.leaderboard.SerializeToString(),
            bots=board.bots.SerializeToString(),
        )
    )


def active_since_ms(connection: Connection, ladder: str, config: LadderConfig, now_ms: int) -> int:
    """Return the time since which a bot must have played to keep its rank.

    The clock stands still while the ladder is closed or paused, because no bot can play then.
    """
    if not config.inactive_days:
        return 0
    state = ladders.state(connection, ladder, config)
    if state.closed_ms is not None:
        now_ms = min(now_ms, state.closed_ms)
    if state.paused:
        last_match = select(func.max(matches.c.ended_ms)).where(matches.c.ladder == ladder)
        now_ms = min(now_ms, connection.scalar(last_match) or 0)
    return now_ms - round(config.inactive_days * _DAY_MS)


def draft_ranks(
    connection: Connection, ladder: str, config: LadderConfig, now_ms: int
) -> tuple[Leaderboard, BotStandings] | None:
    """Rank the stored ratings again, for `save_ranks`. Return None if that changes nothing.

    Bots go inactive without a match being played, and older releases stored no scores.
    """
    if ladders.state(connection, ladder, config).is_closed(now_ms):
        return None
    stored = all_bots(connection, ladder)
    rows, ranked = rank(stored.bots, active_since_ms(connection, ladder, config, now_ms))
    if ranked == stored:
        return None
    board = leaderboard(connection, ladder)
    del board.rows[:]
    board.rows.extend(rows)
    return board, ranked


def save_ranks(connection: Connection, board: Leaderboard, ranked: BotStandings) -> None:
    connection.execute(
        update(standings)
        .where(standings.c.ladder == board.ladder)
        .values(leaderboard=board.SerializeToString(), bots=ranked.SerializeToString())
    )


def rebuild(connection: Connection, ladder_name: str, ladder_config: LadderConfig) -> None:
    """Refit from the archive, stopping at even steps on the way to draw each bot's history."""
    connection.execute(delete(bot_records).where(bot_records.c.ladder == ladder_name))
    present = current_position(connection, ladder_name, ladder_config)
    totals = ResultTotals(ladder_config.seats)
    active_since = active_since_ms(connection, ladder_name, ladder_config, wall_ms())
    steps = range(1, _REBUILT_HISTORY_POINTS + 1)
    for through in sorted({present.through * step // len(steps) for step in steps}):
        before, goal = totals.through, Position(present.exclusions, through)
        while totals.through < through:
            add_batch(connection, ladder_name, totals, goal)
        board = Board(ladder_name, totals, active_since)
        for bot in board.played_after(before):
            save_records(connection, ladder_name, draft_records(connection, board, [bot]))
        save_board(connection, board, goal)
