"""Reading results for the ratings, and keeping the snapshot that every query answers from."""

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
from sixgun_server.ratings.totals import Ledger, Played, Run
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.db.schema.accounts import bots
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.db.schema.standings import bot_records, standings
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import archive

_STRETCH = 5_000
_REBUILT_HISTORY_POINTS = 25
# More than any rank, so that a match's number and a rank in it fit one integer.
_RANKS = 64


@dataclass(frozen=True, slots=True)
class Terms:
    """What decides which matches count. When it changes, they are all counted again."""

    sanction: int
    closed_ms: int | None


@dataclass(frozen=True, slots=True)
class Mark:
    """A point in a ladder's life."""

    terms: Terms
    through: int


def leaderboard(connection: Connection, ladder: str) -> Leaderboard:
    stored = connection.scalar(select(standings.c.leaderboard).where(standings.c.ladder == ladder))
    return Leaderboard.FromString(stored) if stored else Leaderboard(ladder=ladder)


def all_bots(connection: Connection, ladder: str) -> BotStandings:
    stored = connection.scalar(select(standings.c.bots).where(standings.c.ladder == ladder))
    return BotStandings.FromString(stored or b"")


def bot_standing(connection: Connection, ladder: str, bot: str) -> BotStanding:
    """It has no versions if none of the bot's matches counts. An unknown bot is NotFound."""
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


def present_mark(connection: Connection, ladder: str, config: LadderConfig) -> Mark:
    terms = Terms(sanctions.last(connection), ladders.state(connection, ladder, config).closed_ms)
    return Mark(terms, archive.last_number(connection, ladder))


def stored_mark(connection: Connection, ladder: str) -> Mark | None:
    columns = (standings.c.sanction, standings.c.closed_ms, standings.c.through)
    row = connection.execute(select(*columns).where(standings.c.ladder == ladder)).first()
    return Mark(Terms(row.sanction, row.closed_ms), row.through) if row else None


def fold_stretch(connection: Connection, ladder: str, ledger: Ledger, goal: Mark) -> None:
    """Bring the ledger a few thousand matches nearer to the goal."""
    after, through = ledger.through, min(ledger.through + _STRETCH, goal.through)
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
    if goal.terms.closed_ms is not None:
        query = query.where(seats.c.ended_ms <= goal.terms.closed_ms)
    if banned := sanctions.banned_bots(connection):
        others = seats.alias()
        tainted = select(others.c.number).where(
            others.c.ladder == ladder,
            others.c.number.between(after + 1, through),
            others.c.bot.in_(banned),
        )
        query = query.where(seats.c.number.not_in(tainted))
    ledger.fold([_run(*row) for row in connection.execute(query).all()], through)


def _run(*columns: Any) -> Run:
    *played, results = columns
    return Run(Played(*played), *np.divmod(np.fromstring(results, np.int64, sep=" "), _RANKS))


def draft_records(
    connection: Connection, board: Board, names: Sequence[str]
) -> list[dict[str, object]]:
    """These bots' rows for `save_records`, made apart from it to keep the writer free."""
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


def save_board(connection: Connection, board: Board, mark: Mark) -> None:
    """Call this last: its mark says that the bots' records are up to date too."""
    ladder = board.leaderboard.ladder
    connection.execute(delete(standings).where(standings.c.ladder == ladder))
    connection.execute(
        insert(standings).values(
            ladder=ladder,
            through=mark.through,
            sanction=mark.terms.sanction,
            closed_ms=mark.terms.closed_ms,
            leaderboard=board.leaderboard.SerializeToString(),
            bots=board.bots.SerializeToString(),
        )
    )


def rebuild(connection: Connection, ladder_name: str, ladder_config: LadderConfig) -> None:
    """Refit from the archive, stopping at even steps on the way to draw each bot's history."""
    connection.execute(delete(bot_records).where(bot_records.c.ladder == ladder_name))
    present = present_mark(connection, ladder_name, ladder_config)
    ledger = Ledger(ladder_config.seats)
    steps = range(1, _REBUILT_HISTORY_POINTS + 1)
    for through in sorted({present.through * step // len(steps) for step in steps}):
        before, goal = ledger.through, Mark(present.terms, through)
        while ledger.through < through:
            fold_stretch(connection, ladder_name, ledger, goal)
        board = Board(ladder_name, ledger)
        for bot in board.played_after(before):
            save_records(connection, ladder_name, draft_records(connection, board, [bot]))
        save_board(connection, board, goal)
