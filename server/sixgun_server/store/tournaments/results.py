"""Reads a tournament's finished matches from the archive."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, exists, func, select

from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.tournaments.schedule import Seating
from sixgun_server.tournaments.standings import Outcome


def outcomes(connection: Connection, name: str, seat_count: int, through: int) -> list[Outcome]:
    """Return the matches that are not void, up to the ladder's number `through`."""
    each_seat = [seats.alias() for _ in range(seat_count)]
    alike = [matches.c.deal, *(it.c.bot for it in each_seat), *(it.c.rank for it in each_seat)]
    query = select(func.count(), *alike).select_from(matches).group_by(*alike)
    for seat, table in enumerate(each_seat):
        same_match = (table.c.ladder == matches.c.ladder) & (table.c.number == matches.c.number)
        query = query.join(table, same_match & (table.c.seat == seat))
    query = query.where(
        matches.c.tournament == name, matches.c.number <= through, ~matches.c.voided
    )
    return [
        Outcome(Seating(tuple(rest[:seat_count]), deal), tuple(rest[seat_count:]), count)
        for count, deal, *rest in connection.execute(query)
    ]


def count_among(connection: Connection, name: str, bots: Collection[str]) -> int:
    """Count the matches that are not void, and that only these bots played."""
    query = select(func.count()).select_from(matches).where(*_among(name, bots))
    return connection.execute(query).scalar_one()


def forfeits(connection: Connection, name: str, bots: Collection[str]) -> dict[str, int]:
    """Count each bot's forfeits in those same matches."""
    seat = seats.alias()
    same_match = (seat.c.ladder == matches.c.ladder) & (seat.c.number == matches.c.number)
    query = select(seat.c.bot, func.count()).select_from(matches.join(seat, same_match))
    query = query.where(seat.c.forfeited, *_among(name, bots)).group_by(seat.c.bot)
    return {row[0]: row[1] for row in connection.execute(query)}


def _among(name: str, bots: Collection[str]) -> list[ColumnElement[bool]]:
    same_match = seats.c.ladder == matches.c.ladder, seats.c.number == matches.c.number
    has_another = exists().where(*same_match, seats.c.bot.not_in(bots))
    return [matches.c.tournament == name, ~matches.c.voided, ~has_another]
