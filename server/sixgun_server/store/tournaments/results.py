"""Reads a tournament's finished matches from the archive."""

from collections.abc import Collection

from sqlalchemy import Connection, exists, func, select

from sixgun_server.ratings.tournament.schedule import Seating
from sixgun_server.ratings.tournament.standings import Outcome
from sixgun_server.store.db.schema.matches import matches, seats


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
    same_match = seats.c.ladder == matches.c.ladder, seats.c.number == matches.c.number
    has_another = exists().where(*same_match, seats.c.bot.not_in(bots))
    query = select(func.count()).where(matches.c.tournament == name, ~matches.c.voided)
    return connection.execute(query.where(~has_another)).scalar_one()
