"""Ranks a stored tournament's field by its stored results."""

from collections import Counter
from typing import Any

from sqlalchemy import Connection, Row

from sixgun.v1.tournament_service_pb2 import TournamentStandings
from sixgun_server.store.matches import archive
from sixgun_server.store.tournaments import results
from sixgun_server.store.tournaments.field import Field
from sixgun_server.tournaments.standings import standings
from sixgun_server.tournaments.verdict import verdict


def rank(
    connection: Connection, tournament: Row[Any], entered: Field, *, is_closed: bool = False
) -> TournamentStandings:
    """Return all of the standings but the tournament itself, and what it waits for."""
    forfeits = results.forfeits(connection, tournament.name, list(entered.playing))
    rows = [
        TournamentStandings.Row(
            bot=bot,
            owner=owner,
            version=version,
            submitted=submitted,
            stage=entered.reached[bot],
            forfeits=forfeits.get(bot, 0),
        )
        for owner, bot, version, submitted, _ in entered.playing.values()
    ]
    through = archive.last_number(connection, tournament.ladder)
    played = results.outcomes(connection, tournament.name, tournament.seats, through)

    # A match against an erased bot cannot be played again, so a void one is not held as unplayed.
    tables, played_at = entered.tables, Counter[frozenset[str]]()
    for outcome in played:
        played_at[frozenset(outcome.seating.bots)] += outcome.matches
    tables |= {it: played_at[frozenset(it)] for it in entered.plans[-1] if it not in tables}

    table = standings(entered.form, rows, tables, played)
    table.stage_sizes.extend(entered.stage_sizes)
    for entrant in sorted(entered.excluded, key=lambda it: it.entry):
        owner, bot, version, *_ = entrant.entry
        table.excluded.add(bot=bot, owner=owner, version=version, reason=entrant.reason)
    if is_closed and played:
        earlier = entered.plans[-2] if len(entered.plans) > 1 else {}
        table.winner_is_clear, table.verdict = verdict(entered.form, table.rows, played, earlier)
    return table
