"""Finds how a name that was typed in any letter case is written in the archive."""

from sqlalchemy import Connection, func, select

from sixgun_server.store.db.schema.accounts import bots, owners
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.db.schema.standings import tournaments

_COLUMNS = {
    "bot": (bots.c.name, bots.c.folded, seats.c.bot),
    "owner": (owners.c.name, owners.c.folded, seats.c.owner),
    "tournament": (tournaments.c.name, func.lower(tournaments.c.name), matches.c.tournament),
}


def as_stored(connection: Connection, kind: str, typed: str) -> str:
    """House bots and visitors have no account, so they are tried as typed, then in lower case."""
    if not typed:
        return ""
    name, folded, archived = _COLUMNS[kind]
    found: str | None = connection.scalar(select(name).where(folded == typed.lower()))
    found = found or connection.scalar(select(archived).where(archived == typed).limit(1))
    return found or typed.lower()
