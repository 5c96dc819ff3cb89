"""Creates, changes and reads tournaments.

Each change bumps the revision first, which also makes such changes take turns.
"""

import secrets
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, func, insert, select, tuple_, update

from sixgun import games
from sixgun.games.chance import SECRET_BYTES
from sixgun.match import parse_clock
from sixgun.v1.log_pb2 import TimeControl
from sixgun.v1.tournament_service_pb2 import Tournament, TournamentStandings
from sixgun_server.errors import Invalid, NotFound, NotNow, Taken
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.db.schema.standings import tournaments
from sixgun_server.store.tournaments import field, ranking, results
from sixgun_server.store.tournaments.choices import NEVER_MS as NEVER_MS
from sixgun_server.tournaments.schedule import Schedule


@dataclass(frozen=True, slots=True)
class Scheduled:
    """A tournament that is not over, as its ladder's host needs to know it."""

    opens_ms: int
    closes_ms: int
    deadline_ms: int | None
    frozen: bool
    has_next_stage: bool
    field: field.Field
    schedule: Schedule
    time_control: TimeControl
    rules_version: int
    deal_key: bytes


def create(
    connection: Connection,
    name: str,
    ladder: str,
    *,
    opens_ms: int,
    closes_ms: int,
    matches_per_pairing: int,
    now_ms: int,
    budget: int = 0,
    deadline_ms: int | None = None,
    final: bool = False,
    stages: int = 0,
    replay_of: str = "",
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
            seats=terms.seats,
            budget=budget,
            deadline_ms=deadline_ms,
            final=final,
            stages=stages if final and budget else 1,
            automatic=final and not replay_of,
            replay_of=replay_of,
            deal_key=secrets.token_bytes(SECRET_BYTES) if final else None,
        )
    )
    return get(connection, name, now_ms)


def cancel(connection: Connection, name: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    if get(connection, name, now_ms).state == Tournament.STATE_CLOSED:
        raise NotNow(f"{name} has closed, and its standings are final")
    connection.execute(update(tournaments).filter_by(name=name).values(cancelled=True))
    return get(connection, name, now_ms)


def extend(
    connection: Connection, name: str, deadline_ms: int | None, closes_ms: int | None, now_ms: int
) -> Tournament:
    """Move the deadline, the close or both to a later time."""
    revision.bump(connection)
    row = unclosed(connection, name, now_ms)
    values = {"opens_ms": row.opens_ms, "closes_ms": row.closes_ms}
    if closes_ms is not None:
        if row.closes_ms == NEVER_MS:
            raise Invalid(f"{name} has no closing time: it goes on until all is played")
        if closes_ms < row.closes_ms:
            raise Invalid(f"{name} closes later than that already")
        values["closes_ms"] = closes_ms
    if deadline_ms is not None:
        check_extension(row, row.deadline_ms, deadline_ms, values["closes_ms"], now_ms)
        if row.replay_of:
            raise Invalid(f"{name} is a replay, so only one owner's deadline can move")
        values |= {"deadline_ms": deadline_ms, "opens_ms": max(row.opens_ms, deadline_ms)}
    connection.execute(update(tournaments).filter_by(name=name).values(values))
    return get(connection, name, now_ms)


def check_extension(
    row: Row[Any], present_ms: int, deadline_ms: int, closes_ms: int, now_ms: int
) -> None:
    if row.deadline_ms is None:
        raise Invalid(f"{row.name} has no deadline: it takes entries until it closes")
    # A version that was written after a log could be read might know that log's deal.
    if row.frozen:
        raise NotNow(
            f"{row.name} has opened, so its entries and their versions are fixed. A replay, made "
            "with `create --from` and a later `--opens`, can still take an entry and an extension"
        )
    if deadline_ms < max(present_ms, now_ms):
        raise Invalid("the new deadline must be in the future, and after the present one")
    if deadline_ms >= closes_ms:
        raise Invalid("the new deadline must be before the close: move that too")


def find(connection: Connection, name: str) -> Row[Any]:
    """Return a tournament's row, by its exact name."""
    query = _with_entries().where(tournaments.c.name == name)
    row = connection.execute(query).first() if name.isprintable() else None
    if row is None:
        raise NotFound(f"there is no tournament {name!r}")
    return row


def named(connection: Connection, typed: str) -> Row[Any]:
    """Like `find`, but in any letter case."""
    alike = select(tournaments.c.name).where(func.lower(tournaments.c.name) == typed.lower())
    return find(connection, (typed.isprintable() and connection.scalar(alike)) or typed)


def unclosed(connection: Connection, name: str, now_ms: int) -> Row[Any]:
    """Return a tournament's row, or refuse one that is over."""
    row = find(connection, name)
    if row.cancelled:
        raise NotNow(f"{name} was cancelled")
    if _state(connection, row, now_ms) == Tournament.STATE_CLOSED:
        raise NotNow(f"{name} has closed")
    return row


def get(connection: Connection, name: str, now_ms: int) -> Tournament:
    return _message(connection, find(connection, name), now_ms)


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
    return [_message(connection, row, now_ms) for row in connection.execute(query).all()]


def coming_finals(connection: Connection, now_ms: int, ladder: str = "") -> list[Tournament]:
    """List the finals that have yet to open, on one ladder or on all, the soonest first."""
    query = _with_entries().where(tournaments.c.final, tournaments.c.opens_ms > now_ms)
    query = query.where(~tournaments.c.cancelled, ~tournaments.c.frozen)
    if ladder:
        query = query.where(tournaments.c.ladder == ladder)
    rows = connection.execute(query.order_by(tournaments.c.opens_ms, tournaments.c.name)).all()
    return [_message(connection, row, now_ms) for row in rows]


def standings(connection: Connection, name: str, now_ms: int) -> TournamentStandings:
    row = find(connection, name)
    # The state is read first, so standings that say "closed" hold every match of a final.
    tournament, entered = _message(connection, row, now_ms), field.load(connection, row, now_ms)
    is_closed = tournament.state == Tournament.STATE_CLOSED
    table = ranking.rank(connection, row, entered, is_closed=is_closed)
    table.tournament.CopyFrom(tournament)
    return table


def is_stage_over(connection: Connection, name: str, entered: field.Field) -> bool:
    played = results.count_among(connection, name, list(entered.playing.keys() - entered.erased))
    return played >= sum(entered.tables.values())


def not_over(connection: Connection, ladder: str, now_ms: int) -> list[Row[Any]]:
    """Return the rows of a ladder's upcoming and open tournaments, the first to close first."""
    query = select(tournaments).filter_by(ladder=ladder, cancelled=False)
    query = query.where(tournaments.c.closes_ms > now_ms)
    rows = connection.execute(query.order_by(tournaments.c.closes_ms, tournaments.c.name)).all()
    return [row for row in rows if _state(connection, row, now_ms) != Tournament.STATE_CLOSED]


def scheduled(connection: Connection, row: Row[Any], through: int, now_ms: int) -> Scheduled:
    """Return what a tournament has left to play after its ladder's match number `through`."""
    entered = field.load(connection, row, now_ms)
    schedule = Schedule(entered.form, entered.tables)
    for seating, _, count in results.outcomes(connection, row.name, row.seats, through):
        schedule.record(seating, count)
    times = row.opens_ms, row.closes_ms, row.deadline_ms
    terms = parse_clock(row.clock), row.rules_version, row.deal_key or b""
    return Scheduled(*times, row.frozen, row.stage < row.stages, entered, schedule, *terms)


def _with_entries() -> Select[Any]:
    count = select(func.count()).where(entries.c.tournament == tournaments.c.name)
    # With automatic entry, those who were left out have rows too, though they never entered.
    count = count.where(entries.c.planned | ~tournaments.c.automatic)
    return select(tournaments, count.scalar_subquery().label("entries"))


def _state(connection: Connection, row: Row[Any], now_ms: int) -> "Tournament.State.ValueType":
    if row.cancelled:
        return Tournament.STATE_CANCELLED
    if now_ms >= row.closes_ms:
        return Tournament.STATE_CLOSED
    if not row.frozen:
        return Tournament.STATE_UPCOMING if now_ms < row.opens_ms else Tournament.STATE_OPEN
    is_last_stage = row.final and row.stage >= row.stages
    if is_last_stage and is_stage_over(connection, row.name, field.load(connection, row, now_ms)):
        return Tournament.STATE_CLOSED
    # It is frozen only at its opening, so it is open even if the clock has since stepped back.
    return Tournament.STATE_OPEN


def _message(connection: Connection, row: Row[Any], now_ms: int) -> Tournament:
    tournament = Tournament(
        name=row.name,
        ladder=row.ladder,
        matches_per_pairing=row.matches_per_pairing,
        state=_state(connection, row, now_ms),
        entries=row.entries,
        time_control=parse_clock(row.clock) if row.clock else None,
        seats=row.seats,
        budget=row.budget,
        final=row.final,
        stages=row.stages,
        stage=row.stage,
        automatic_entry=row.automatic,
        replay_of=row.replay_of,
    )
    if row.final and not row.frozen:
        entered = field.load(connection, row, now_ms)
        tournament.stages = entered.form.stages
        if row.automatic:
            tournament.entries = len(entered.reached)
    tournament.open_time.FromMilliseconds(row.opens_ms)
    if row.closes_ms != NEVER_MS:
        tournament.close_time.FromMilliseconds(row.closes_ms)
    if row.deadline_ms is not None:
        tournament.deadline.FromMilliseconds(row.deadline_ms)
    return tournament
