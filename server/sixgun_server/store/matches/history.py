"""Lists and searches finished matches."""

import gzip
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, FromClause, Table, and_, exists, select, tuple_

from sixgun.v1.log_pb2 import Note, Notes
from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.match_service_pb2 import PackedLog
from sixgun_server.store.db.schema.matches import logs, matches, seats
from sixgun_server.store.matches.unrated import Unrated

SCAN = 5_000
"""The rows that one page may look at, which bounds its time whatever the filters are."""
_BATCH_LOGS = 64
_BATCH_BYTES = 512 << 10

Condition = ColumnElement[bool]


@dataclass(frozen=True, slots=True)
class Filter:
    """As in ListMatchesRequest. What is empty or None lets every match pass."""

    ladder: str = ""
    game: str = ""
    tournament: str = ""
    owner: str = ""
    bot: str = ""
    version: str = ""
    opponent: str = ""
    rated: bool | None = None
    voided: bool | None = None
    since_ms: int | None = None
    until_ms: int | None = None
    won: bool = False
    lost: bool = False
    forfeited: bool = False
    timed_out: bool = False
    ahead: bool = False
    level: bool = False
    behind: bool = False
    unrated: Unrated = field(default_factory=Unrated)
    """What keeps a match from passing as `rated`."""

    @property
    def has_outcome(self) -> bool:
        compared = self.ahead or self.level or self.behind
        return compared or self.won or self.lost or self.forfeited or self.timed_out

    @property
    def owner_is_prefix(self) -> bool:
        """Whether `owner` stands for a whole kind of owner, as `callers.HOUSE` does."""
        return self.owner.endswith(":")

    def accepts(self, match: MatchSummary, at_ms: int) -> bool:
        """Apply the query's test to a live match, whose `rated` has been corrected."""
        return (
            self.ladder in ("", match.ladder)
            and self.game in ("", match.game)
            and self.tournament in ("", match.tournament)
            and self.rated in (None, match.rated)
            and self.voided in (None, match.result.voided)
            and (self.since_ms is None or at_ms >= self.since_ms)
            and (self.until_ms is None or at_ms < self.until_ms)
            and not self.has_outcome
            and any(
                (
                    player.owner.startswith(self.owner)
                    if self.owner_is_prefix
                    else self.owner in ("", player.owner)
                )
                and self.bot in ("", player.bot)
                and self.version in ("", player.version)
                and (
                    not self.opponent
                    or any(other.bot == self.opponent != player.bot for other in match.players)
                )
                for player in match.players
            )
        )


class Cursor(NamedTuple):
    """A finished match's position in the order in which they are listed."""

    ended_ms: int
    ladder: str
    number: int


def summary(connection: Connection, match_id: str) -> MatchSummary | None:
    stored = connection.scalar(select(matches.c.summary).where(matches.c.match_id == match_id))
    return None if stored is None else MatchSummary.FromString(stored)


def ids_starting(connection: Connection, prefix: str, limit: int) -> list[str]:
    """Return some of the finished matches' ids that start with these hexadecimal digits."""
    # Unlike LIKE, a range uses the index under any collation.
    within = matches.c.match_id >= prefix, matches.c.match_id < f"{prefix}g"
    query = select(matches.c.match_id).where(*within).order_by(matches.c.match_id).limit(limit)
    return list(connection.scalars(query))


def list_matches(
    connection: Connection, wanted: Filter, after: Cursor | None, limit: int
) -> tuple[list[MatchSummary], Cursor | None]:
    """Return a page, newest first, and the next one's cursor. A short page may not be the last."""
    table, indexed = _index_to_walk(wanted)
    ended = table.c.ended_ms
    place = (ended, table.c.ladder, table.c.number)
    if wanted.since_ms is not None:
        indexed.append(ended >= wanted.since_ms)
    # Only the nearer upper bound, or the walk might start from the further one.
    if after is not None and (wanted.until_ms is None or after.ended_ms < wanted.until_ms):
        indexed += [ended <= after.ended_ms, tuple_(*place) < after]
    elif wanted.until_ms is not None:
        indexed.append(ended < wanted.until_ms)

    floor = connection.scalar(
        select(ended).where(*indexed).order_by(ended.desc()).offset(SCAN).limit(1)
    )
    if floor is not None:
        # First, because SQLite takes the first lower bound that it meets for its range.
        indexed.insert(0, ended >= floor)
    found = connection.execute(
        select(*place)
        .distinct()
        .where(*indexed, *_conditions(wanted, table))
        .order_by(*(column.desc() for column in place))
        .limit(limit + 1)
    ).all()
    places = [Cursor(*row) for row in found[:limit]]
    if len(found) > limit:
        return _summaries(connection, places), places[-1]
    return _summaries(connection, places), None if floor is None else Cursor(floor, "", 0)


def _index_to_walk(wanted: Filter) -> tuple[Table, list[Condition]]:
    """Choose the narrowest of the indexes that end in `ended_ms`."""
    for column, value in (
        (seats.c.bot, wanted.bot),
        (seats.c.owner, "" if wanted.owner_is_prefix else wanted.owner),
        (matches.c.tournament, wanted.tournament),
        (matches.c.ladder, wanted.ladder),
    ):
        if value:
            return column.table, [column == value]
    return matches, []


def _conditions(wanted: Filter, walked: Table) -> list[Condition]:
    """Build the other conditions, so that the planner finds no other index to walk.

    Another's range could be longer. So other tables are reached by subqueries, and text is compared
    after appending nothing to it.
    """
    of_match = _equal(wanted, matches, "ladder", "game", "tournament", "voided")
    if wanted.rated is not None:
        of_match.append(wanted.unrated.counts() if wanted.rated else ~wanted.unrated.counts())
    if wanted.has_outcome:
        of_match.append(~matches.c.voided)
    of_seat, same = _seat_tests(wanted), _same_match(matches, seats)
    if walked is matches:
        return [*of_match, exists().where(same, *of_seat)] if of_seat else of_match
    if of_match:
        of_seat.append(select(and_(*of_match)).where(same).scalar_subquery())
    return of_seat


def _seat_tests(wanted: Filter) -> list[Condition]:
    other = seats.alias("other")
    another = exists().where(_same_match(other, seats), other.c.seat != seats.c.seat)
    tests = _equal(wanted, seats, "version")
    if wanted.owner_is_prefix:
        tests.append((seats.c.owner + "").startswith(wanted.owner))
    else:
        tests += _equal(wanted, seats, "owner")
    opponent = another.where(other.c.bot + "" == wanted.opponent)
    for asked, test in (
        (bool(wanted.opponent), opponent),
        (wanted.ahead, opponent.where(seats.c.rank < other.c.rank)),
        (wanted.level, opponent.where(seats.c.rank == other.c.rank)),
        (wanted.behind, opponent.where(seats.c.rank > other.c.rank)),
        (wanted.won, (seats.c.rank == 1) & ~another.where(other.c.rank == 1)),
        (wanted.lost, seats.c.rank > 1),
        (wanted.forfeited, seats.c.forfeited),
        (wanted.timed_out, seats.c.timeouts > 0),
    ):
        if asked:
            tests.append(test)
    return tests


def _equal(wanted: Filter, table: Table, *names: str) -> list[Condition]:
    return [
        (table.c[name] + "" if isinstance(value, str) else table.c[name]) == value
        for name in names
        if (value := getattr(wanted, name)) not in ("", None)
    ]


def _same_match(one: FromClause, other: FromClause) -> Condition:
    return (one.c.ladder == other.c.ladder) & (one.c.number == other.c.number)


def _summaries(connection: Connection, places: list[Cursor]) -> list[MatchSummary]:
    stored: dict[tuple[str, int], bytes] = {}
    for ladder in {place.ladder for place in places}:
        numbers = [place.number for place in places if place.ladder == ladder]
        rows = connection.execute(
            select(matches.c.number, matches.c.summary).where(
                matches.c.ladder == ladder, matches.c.number.in_(numbers)
            )
        )
        stored |= {(ladder, number): data for number, data in rows}
    return [MatchSummary.FromString(stored[place.ladder, place.number]) for place in places]


def notes(connection: Connection, match: MatchSummary, owner: str) -> list[Note]:
    """Return the notes that one owner's bots wrote in a match."""
    own = {seat for seat, player in enumerate(match.players) if player.owner == owner}
    packed = connection.scalar(select(logs.c.notes).where(logs.c.match_id == match.match_id))
    if not (own and packed):
        return []
    return [note for note in Notes.FromString(gzip.decompress(packed)).notes if note.seat in own]


def packed_logs(connection: Connection, ladder: str, after: int, through: int) -> list[PackedLog]:
    """Return the next few logs by number, as they are stored: about one message's worth."""
    rows = connection.execute(
        select(logs.c.number, logs.c.log)
        .where(logs.c.ladder == ladder, logs.c.number > after, logs.c.number <= through)
        .order_by(logs.c.number)
        .limit(_BATCH_LOGS)
    )
    batch, size = [], 0
    with rows:
        for number, packed in rows:
            batch.append(PackedLog(number=number, gzip=packed))
            size += len(packed)
            if size >= _BATCH_BYTES:
                break
    return batch
