"""Who plays in a tournament, and at which version.

A tournament with a deadline stores its field before its first match, since its plan must not move
after that. Until then the field is worked out from what the owners had chosen by the deadline.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from sixgun_server.ratings.tournament.plan import Format, Table, plan
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.accounts.pseudonyms import Pseudonyms
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.submissions import submissions


class Entry(NamedTuple):
    owner: str
    bot: str
    version: str
    """Empty if any version may play, or if it has none yet."""
    submitted: bool
    draw: int
    """A random number that fixes its place in the plan, whatever it is named."""


@dataclass(frozen=True, slots=True)
class Field:
    form: Format
    playing: dict[str, Entry]
    excluded: list[tuple[Entry, str]]
    """Each with the reason. Banned bots are in neither."""
    tables: dict[Table, int]
    validating: bool
    """An upload that was in time has yet to be validated, so the field may still change."""


def format_of(tournament: Row[Any]) -> Format:
    return Format(
        tournament.seats, tournament.matches_per_pairing, tournament.budget, tournament.final
    )


def load(connection: Connection, tournament: Row[Any], now_ms: int) -> Field:
    ladder, deadline_ms = tournament.ladder, tournament.deadline_ms
    is_past_deadline = deadline_ms is not None and deadline_ms <= now_ms
    banned, erased = sanctions.banned_bots(connection), Pseudonyms(connection)
    pending: set[str] = set()
    active: dict[str, str] = {}
    if not tournament.frozen:
        # In this order, a validation that ends between the two reads is not missed by both.
        if is_past_deadline:
            pending = submissions.validating(connection, ladder, deadline_ms) - banned
        active = submissions.active_versions(connection, ladder, deadline_ms)

    planned, playing, excluded = [], {}, []
    query = select(entries).filter_by(tournament=tournament.name)
    for row in connection.execute(query.order_by(entries.c.draw, entries.c.entered_ms, "bot")):
        entry = Entry(row.owner, row.bot, row.version, row.submitted, row.draw)
        if row.bot in active:
            entry = entry._replace(version=active[row.bot], submitted=True)
        reason = None
        if row.disqualified is not None:
            reason = f"disqualified: {row.disqualified}" if row.disqualified else "disqualified"
        elif tournament.frozen and not row.planned:
            reason = "at the opening it was banned, or had no version"
        elif is_past_deadline and not entry.version and row.bot not in pending:
            reason = "it had no version at the deadline"

        # While a bot is being erased, only some of its matches still bear its name.
        if row.bot not in banned and erased.of("bot", row.bot) == row.bot:
            if reason:
                excluded.append((entry, reason))
            else:
                playing[row.bot] = entry
        if row.planned or (row.bot in playing and not tournament.frozen):
            planned.append(row.bot)

    form = format_of(tournament)
    tables = plan(form, planned, set(planned) - playing.keys())
    return Field(form, playing, excluded, tables, not pending.isdisjoint(playing))
