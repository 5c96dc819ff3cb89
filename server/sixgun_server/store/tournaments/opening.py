"""Stores a tournament's field when play begins, and again as each stage ends.

Who goes through is stored, and never worked out again: a later void or disqualification would
change it, and with it the plan of matches that have been played.
"""

from sqlalchemy import Connection, update

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.errors import NotNow
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.standings import tournament_entries as entry_rows
from sixgun_server.store.db.schema.standings import tournaments as tournament_rows
from sixgun_server.store.tournaments import entries, field, ranking, tournaments
from sixgun_server.store.tournaments.choices import Choices, utc_text
from sixgun_server.tournaments.standings import going_through


def freeze(connection: Connection, name: str, now_ms: int) -> None:
    """Store the field and its versions, unless the tournament has yet to open or must wait."""
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    entered = field.load(connection, tournament, now_ms)
    if not (tournament.frozen or now_ms < tournament.opens_ms or entered.validating):
        _store(connection, name, entered, now_ms)


def start(connection: Connection, name: str, now_ms: int) -> Tournament:
    """Begin play now, with the versions that have been validated."""
    revision.bump(connection)
    tournament = tournaments.unclosed(connection, name, now_ms)
    if tournament.frozen:
        raise NotNow(f"{name} has begun already: its standings say if anything holds it up")
    if tournament.deadline_ms is not None:
        if (last_ms := Choices(connection, tournament).last_deadline_ms) > now_ms:
            raise NotNow(f"{name} cannot start before its last deadline, {utc_text(last_ms)}")
        _store(connection, name, field.load(connection, tournament, now_ms, wait=False), now_ms)
    opens_ms = min(tournament.opens_ms, now_ms)
    connection.execute(update(tournament_rows).filter_by(name=name).values(opens_ms=opens_ms))
    return tournaments.get(connection, name, now_ms)


def advance(connection: Connection, name: str, now_ms: int) -> None:
    """Begin the next stage, if there is one and all of this one is played."""
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    entered, stage = field.load(connection, tournament, now_ms), tournament.stage
    if stage >= tournament.stages or not tournaments.is_stage_over(connection, name, entered):
        return
    table = ranking.rank(connection, tournament, entered)
    through = going_through(table, list(entered.playing), entered.stage_sizes[stage])
    theirs = update(entry_rows).filter_by(tournament=name).where(entry_rows.c.bot.in_(through))
    connection.execute(theirs.values(stage=stage + 1))
    connection.execute(update(tournament_rows).filter_by(name=name).values(stage=stage + 1))


def _store(connection: Connection, name: str, entered: field.Field, now_ms: int) -> None:
    for entrant in entered.by_owner.values():
        entries.put(
            connection,
            name,
            entrant.entry,
            now_ms,
            planned=bool(entrant.stage),
            left_out=entrant.left_out and entrant.left_out.name,
        )
    frozen = update(tournament_rows).values(frozen=True, stages=entered.form.stages)
    connection.execute(frozen.filter_by(name=name))
