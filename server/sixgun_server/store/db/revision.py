"""One counter that every node polls, to notice a revoked token, a pause or a new tournament."""

from sqlalchemy import Connection, select, update

from sixgun_server.store.db.schema.ladders import revision


def bump(connection: Connection) -> None:
    """Call this in any transaction whose change a running node must act on."""
    connection.execute(update(revision).values(number=revision.c.number + 1))


def current(connection: Connection) -> int:
    number: int = connection.execute(select(revision.c.number)).scalar_one()
    return number
