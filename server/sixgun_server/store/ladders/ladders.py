"""Each ladder's stored state."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, exists, insert, or_, select, update

from sixgun import games
from sixgun.engine import same_options
from sixgun.v1.game_pb2 import GameOptions
from sixgun_server.config import LadderConfig, PastSeason
from sixgun_server.errors import CannotStart, NotFound
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.ladders import ladders
from sixgun_server.store.db.schema.matches import journal, logs, matches
from sixgun_server.store.db.schema.standings import tournaments
from sixgun_server.store.tournaments.tournaments import not_over
from sixgun_server.times import wall_ms

_NOT_IN_SETTINGS = {"game", "seats", "options", "house_bots"}


@dataclass(frozen=True)
class LadderState:
    paused: bool = False
    closed_ms: int | None = None
    """When it closed or will close, by an operator's command or by its configuration."""
    past_season: bool = False

    def is_closed(self, now_ms: int) -> bool:
        return self.closed_ms is not None and self.closed_ms <= now_ms


def declare(connection: Connection, configured: Mapping[str, LadderConfig]) -> None:
    """Store the file's ladders, or refuse a change that their results or tournaments forbid."""
    # Nodes that start together queue on the counter's row.
    revision.bump(connection)
    for name, ladder in configured.items():
        values = {
            "game": ladder.game,
            "seats": ladder.seats,
            "options": ladder.game_options.SerializeToString(),
            "settings": ladder.model_dump(mode="json", exclude=_NOT_IN_SETTINGS),
        }
        row = connection.execute(select(ladders).where(ladders.c.name == name)).first()
        if row is None:
            connection.execute(insert(ladders).values(name=name, paused=False, **values))
            continue
        stored = GameOptions.FromString(row.options)
        same_table = (row.game, row.seats) == (ladder.game, ladder.seats)
        if same_table and same_options(stored, ladder.game_options, ladder.rules):
            # An option that was added since stays out, so that an older server still starts.
            values["options"] = row.options
        else:
            _require_unused(connection, name)
        connection.execute(update(ladders).where(ladders.c.name == name).values(values))
        unset = (tournaments.c.ladder == name) & tournaments.c.clock.is_(None)
        connection.execute(update(tournaments).where(unset).values(clock=ladder.clock))


def _require_unused(connection: Connection, name: str) -> None:
    change = "game, seat count or options; put those back, or give the new ladder a new name"
    if connection.scalar(select(_has_matches(name))):
        raise CannotStart(f"ladders.{name}: its matches were played with another {change}")
    for pending in not_over(connection, name, wall_ms()):
        raise CannotStart(
            f"ladders.{name}: tournament {pending.name} was made with another {change}"
        )


def _has_matches(name: str | ColumnElement[str]) -> ColumnElement[bool]:
    stored = (exists().where(table.c.ladder == name) for table in (matches, logs, journal))
    return or_(*stored)


def past_seasons(connection: Connection, configured: Collection[str]) -> dict[str, PastSeason]:
    """Return the ladders that have matches, and are no longer in the file."""
    query = select(ladders).where(ladders.c.name.not_in(configured), _has_matches(ladders.c.name))
    found = {}
    for row in connection.execute(query.order_by(ladders.c.name)):
        # After a rollback, there may be games and keys that this server does not know.
        if row.game in games.NAMES:
            known = {k: v for k, v in (row.settings or {}).items() if k in PastSeason.model_fields}
            found[row.name] = PastSeason(
                game=row.game, seats=row.seats, stored_options=row.options, house_bots=[], **known
            )
    return found


def set_retired(connection: Connection, name: str, retired: bool) -> None:
    """Record when a ladder became a past season, or that it is back in the file."""
    changed = (ladders.c.name == name) & (ladders.c.retired_ms.is_(None) == retired)
    if connection.scalar(select(ladders.c.name).where(changed)):
        _change(connection, name, retired_ms=wall_ms() if retired else None)


def state(connection: Connection, name: str, ladder: LadderConfig) -> LadderState:
    row = connection.execute(select(ladders).where(ladders.c.name == name)).one()
    closes_ms = round(ladder.closes.timestamp() * 1000) if ladder.closes else None
    closings = [ms for ms in (row.closed_ms, row.retired_ms, closes_ms) if ms is not None]
    return LadderState(row.paused, min(closings, default=None), row.retired_ms is not None)


def set_paused(connection: Connection, name: str, paused: bool) -> None:
    _change(connection, name, paused=paused)


def set_closed(connection: Connection, name: str, closed_ms: int | None) -> None:
    _change(connection, name, closed_ms=closed_ms)


def _change(connection: Connection, name: str, **values: object) -> None:
    # The counter is locked first, as in every other change, or two nodes could deadlock.
    revision.bump(connection)
    if not connection.execute(
        update(ladders).where(ladders.c.name == name).values(values)
    ).rowcount:
        raise NotFound(f"there is no ladder {name!r}")
