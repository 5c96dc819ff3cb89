"""Each ladder's stored state."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, exists, insert, select, update

from sixgun.engine import same_options
from sixgun.v1.game_pb2 import GameOptions
from sixgun_server.config import LadderConfig
from sixgun_server.errors import CannotStart, NotFound
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import journal, logs


@dataclass(frozen=True)
class LadderState:
    paused: bool = False
    closed_ms: int | None = None
    """When it closed or will close, by an operator's command or by its configuration."""

    def is_closed(self, now_ms: int) -> bool:
        return self.closed_ms is not None and self.closed_ms <= now_ms


def declare(connection: Connection, configured: Mapping[str, LadderConfig]) -> None:
    # Nodes that start together queue on the counter's row.
    revision.bump(connection)
    for name, ladder in configured.items():
        options = ladder.game_options
        values = {
            "game": ladder.game,
            "seats": ladder.seats,
            "options": options.SerializeToString(),
        }
        row = connection.execute(select(ladders).where(ladders.c.name == name)).first()
        if row is None:
            connection.execute(insert(ladders).values(name=name, paused=False, **values))
        elif row.seats != ladder.seats or not same_options(
            GameOptions.FromString(row.options), options
        ):
            played = exists().where(logs.c.ladder == name) | exists().where(
                journal.c.ladder == name
            )
            if connection.scalar(select(played)):
                raise CannotStart(
                    f"ladders.{name}: its matches were played with another game, seat count or "
                    "options; put those back, or give the new ladder a new name"
                )
            connection.execute(update(ladders).where(ladders.c.name == name).values(values))


def state(connection: Connection, name: str, ladder: LadderConfig) -> LadderState:
    row = connection.execute(select(ladders).where(ladders.c.name == name)).one()
    closings = [row.closed_ms, round(ladder.closes.timestamp() * 1000) if ladder.closes else None]
    return LadderState(row.paused, min((ms for ms in closings if ms is not None), default=None))


def set_paused(connection: Connection, name: str, paused: bool) -> None:
    _change(connection, name, paused=paused)


def set_closed(connection: Connection, name: str, closed_ms: int | None) -> None:
    _change(connection, name, closed_ms=closed_ms)


def _change(connection: Connection, name: str, **values: object) -> None:
    if not connection.execute(
        update(ladders).where(ladders.c.name == name).values(values)
    ).rowcount:
        raise NotFound(f"there is no ladder {name!r}")
    revision.bump(connection)
