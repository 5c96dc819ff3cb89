"""Tournaments and their entries. Their results are read from the archive, and kept nowhere else."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    Connection,
    Row,
    Select,
    delete,
    func,
    insert,
    select,
    tuple_,
    update,
)

from sixgun import games
from sixgun.match import parse_clock
from sixgun.v1.log_pb2 import TimeControl
from sixgun.v1.tournament_service_pb2 import Tournament, TournamentStandings
from sixgun_server.errors import Forbidden, NotFound, NotNow, OverLimit, Taken
from sixgun_server.ratings import round_robin
from sixgun_server.ratings.round_robin import Meetings, Schedule
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.db.schema.standings import tournaments
from sixgun_server.store.matches import archive

MOST_ENTRIES = 200

# Each change bumps the revision first, which also makes such changes take turns.


@dataclass(frozen=True, slots=True)
class Scheduled:
    opens_ms: int
    closes_ms: int
    schedule: Schedule
    time_control: TimeControl
    rules_version: int


def create(
    connection: Connection,
    name: str,
    ladder: str,
    *,
    opens_ms: int,
    closes_ms: int,
    matches_per_pairing: int,
    now_ms: int,
) -> Tournament:
    """Make a tournament, on the clock and the rules that its ladder has now."""
    revision.bump(connection)
    terms = connection.execute(select(ladders).where(ladders.c.name == ladder)).one()
    alike = select(tournaments.c.name).where(func.lower(tournaments.c.name) == name.lower())
    if taken := connection.scalar(alike):
        raise Taken(f"there is already a tournament {taken!r}")
    connection.execute(
        insert(tournaments).values(
            name=name,
            ladder=ladder,
            opens_ms=opens_ms,
            closes_ms=closes_ms,
            matches_per_pairing=matches_per_pairing,
            cancelled=False,
            clock=terms.settings["clock"],
            rules_version=games.get(terms.game).rules_version,
        )
    )
    return get(connection, name, now_ms)


def cancel(connection: Connection, name: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    if get(connection, name, now_ms).state == Tournament.STATE_CLOSED:
        raise NotNow(f"{name} has closed, and its standings are final")
    connection.execute(update(tournaments).where(tournaments.c.name == name).values(cancelled=True))
    return get(connection, name, now_ms)


def enter(connection: Connection, name: str, owner: str, bot: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    tournament = get(connection, name, now_ms)
    if tournament.state == Tournament.STATE_CANCELLED:
        raise NotNow(f"{name} was cancelled")
    if tournament.state == Tournament.STATE_CLOSED:
        raise NotNow(f"{name} has closed")
    bot = accounts.own_bot(connection, owner, bot)
    if bot in sanctions.banned_bots(connection):
        raise Forbidden(f"{bot} is banned")
    entered = connection.scalar(
        select(entries.c.bot).where(entries.c.tournament == name, entries.c.owner == owner)
    )
    if entered == bot:
        return tournament
    if entered:
        raise Taken(f"{owner} has already entered {entered}, and an owner has one entry")
    if tournament.entries >= MOST_ENTRIES:
        raise OverLimit(f"{name} is full: a tournament has at most {MOST_ENTRIES} entries")
    connection.execute(
        insert(entries).values(tournament=name, owner=owner, bot=bot, entered_ms=now_ms)
    )
    return get(connection, name, now_ms)


def withdraw(connection: Connection, name: str, owner: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    # Once play has begun, leaving would take points from those who beat the bot.
    if get(connection, name, now_ms).state != Tournament.STATE_UPCOMING:
        raise NotNow(f"an entry can be withdrawn only while {name} is waiting to open")
    theirs = delete(entries).where(entries.c.tournament == name, entries.c.owner == owner)
    if not connection.execute(theirs).rowcount:
        raise NotFound(f"{owner} has no entry in {name}")
    return get(connection, name, now_ms)


def get(connection: Connection, name: str, now_ms: int) -> Tournament:
    query = _with_entries().where(tournaments.c.name == name)
    row = connection.execute(query).first() if name.isprintable() else None
    if row is None:
        raise NotFound(f"there is no tournament {name!r}")
    return _message(row, now_ms)


def list_tournaments(
    connection: Connection,
    now_ms: int,
    ladder: str = "",
    after: tuple[int, str] | None = None,
    limit: int | None = None,
) -> list[Tournament]:
    """List tournaments, latest opening first. `after` is the opening time and name to follow."""
    key = (tournaments.c.opens_ms, tournaments.c.name)
    query = _with_entries().order_by(*(column.desc() for column in key)).limit(limit)
    if ladder:
        query = query.where(tournaments.c.ladder == ladder)
    if after:
        query = query.where(tuple_(*key) < after)
    return [_message(row, now_ms) for row in connection.execute(query)]


def standings(connection: Connection, name: str, now_ms: int) -> TournamentStandings:
    tournament = get(connection, name, now_ms)
    results = _results(connection, name, archive.last_number(connection, tournament.ladder))
    table = round_robin.standings(
        _owners(connection, name), tournament.matches_per_pairing, results
    )
    table.tournament.CopyFrom(tournament)
    return table


def schedules(connection: Connection, ladder: str, now_ms: int) -> tuple[dict[str, Scheduled], int]:
    """Return a ladder's tournaments that are not over, and the last match number counted."""
    through = archive.last_number(connection, ladder)
    query = (
        select(tournaments)
        .where(tournaments.c.ladder == ladder)
        .where(tournaments.c.closes_ms > now_ms, ~tournaments.c.cancelled)
        .where(tournaments.c.clock.is_not(None))
        .order_by(tournaments.c.closes_ms, tournaments.c.name)
    )
    found = {}
    for row in connection.execute(query).all():
        entered = list(_owners(connection, row.name))
        results = _results(connection, row.name, through)
        schedule = Schedule(entered, row.matches_per_pairing, results)
        found[row.name] = Scheduled(
            row.opens_ms, row.closes_ms, schedule, parse_clock(row.clock), row.rules_version
        )
    return found, through


def _owners(connection: Connection, name: str) -> dict[str, str]:
    banned = sanctions.banned_bots(connection)
    query = select(entries).where(entries.c.tournament == name)
    rows = connection.execute(query.order_by(entries.c.entered_ms, entries.c.bot))
    return {row.bot: row.owner for row in rows if row.bot not in banned}


def _results(connection: Connection, name: str, through: int) -> list[Meetings]:
    first, second = seats.alias(), seats.alias()
    query = select(
        first.c.bot,
        second.c.bot,
        func.count().filter(first.c.rank < second.c.rank),
        func.count().filter(first.c.rank == second.c.rank),
        func.count().filter(first.c.rank > second.c.rank),
    ).select_from(matches)
    for seat, table in enumerate((first, second)):
        same_match = (table.c.ladder == matches.c.ladder) & (table.c.number == matches.c.number)
        query = query.join(table, same_match & (table.c.seat == seat))
    query = query.where(
        matches.c.tournament == name, matches.c.number <= through, ~matches.c.voided
    )
    return [Meetings(*row) for row in connection.execute(query.group_by(first.c.bot, second.c.bot))]


def _with_entries() -> Select[Any]:
    count = select(func.count()).where(entries.c.tournament == tournaments.c.name)
    return select(tournaments, count.scalar_subquery().label("entries"))


def _message(row: Row[Any], now_ms: int) -> Tournament:
    if row.cancelled:
        state = Tournament.STATE_CANCELLED
    elif now_ms < row.opens_ms:
        state = Tournament.STATE_UPCOMING
    elif now_ms < row.closes_ms:
        state = Tournament.STATE_OPEN
    else:
        state = Tournament.STATE_CLOSED
    tournament = Tournament(
        name=row.name,
        ladder=row.ladder,
        matches_per_pairing=row.matches_per_pairing,
        state=state,
        entries=row.entries,
        time_control=parse_clock(row.clock) if row.clock else None,
    )
    tournament.open_time.FromMilliseconds(row.opens_ms)
    tournament.close_time.FromMilliseconds(row.closes_ms)
    return tournament
