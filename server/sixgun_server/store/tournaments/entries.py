"""Enters, freezes and removes a tournament's entries.

Each change bumps the revision first, which also makes such changes take turns.
"""

import secrets
from collections.abc import Mapping

from sqlalchemy import Connection, delete, insert, select, update

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.errors import Forbidden, NotFound, NotNow, OverLimit, Taken
from sixgun_server.ratings.tournament.plan import MOST_ENTRIES, MOST_TABLES
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.matches import seats
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.db.schema.standings import tournaments as tournament_rows
from sixgun_server.store.tournaments import field, tournaments


def enter(connection: Connection, name: str, owner: str, bot: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    tournament = tournaments.unclosed(connection, name, now_ms)
    bot = accounts.own_bot(connection, owner, bot)
    if bot in sanctions.banned_bots(connection):
        raise Forbidden(f"{bot} is banned")
    entered = connection.scalar(select(entries.c.bot).filter_by(tournament=name, owner=owner))
    if entered == bot:
        return tournaments.get(connection, name, now_ms)
    if entered:
        raise Taken(f"{owner} has already entered {entered}, and an owner has one entry")
    has_deadline = tournament.deadline_ms is not None
    if tournament.frozen or (has_deadline and tournament.deadline_ms <= now_ms):
        raise NotNow(f"the deadline for entering {name} has passed")
    if tournament.entries >= MOST_ENTRIES:
        raise OverLimit(f"{name} is full: a tournament has at most {MOST_ENTRIES} entries")
    if not field.format_of(tournament).fits(tournament.entries + 1):
        why = f"a round robin has at most {MOST_TABLES:,} different tables"
        if tournament.budget:
            why = f"its budget of {tournament.budget:,} matches is too small for more entries"
        raise OverLimit(f"{name} is full: {why}")
    version = None
    if has_deadline and not tournament.final:
        its = select(seats.c.version).filter_by(bot=bot, ladder=tournament.ladder)
        version = connection.scalar(its.order_by(seats.c.ended_ms.desc()).limit(1))
    values = {"entered_ms": now_ms, "version": version or "", "draw": secrets.randbits(63)}
    connection.execute(insert(entries).values(tournament=name, owner=owner, bot=bot, **values))
    return tournaments.get(connection, name, now_ms)


def withdraw(connection: Connection, name: str, owner: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    # Once play has begun, leaving would take points from those who beat the bot.
    if tournament.cancelled or tournament.frozen or tournament.opens_ms <= now_ms:
        raise NotNow(f"an entry can be withdrawn only while {name} is waiting to open")
    theirs = {"tournament": name, "owner": owner}
    entry = connection.execute(select(entries).filter_by(**theirs)).first()
    if entry is None:
        raise NotFound(f"{owner} has no entry in {name}")
    if entry.disqualified is not None:
        raise Forbidden(f"{entry.bot} is disqualified from {name}")
    connection.execute(delete(entries).filter_by(**theirs))
    return tournaments.get(connection, name, now_ms)


def set_disqualified(
    connection: Connection, name: str, bot: str, reason: str | None, now_ms: int
) -> Tournament:
    """Disqualify an entry, or with no reason take that back."""
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    its = {"tournament": name, "bot": accounts.find_bot(connection, bot)[1]}
    entry = connection.execute(select(entries).filter_by(**its)).first()
    if entry is None:
        raise NotFound(f"{bot} has not entered {name}")
    if reason is None and tournament.frozen and not entry.planned:
        raise NotNow(f"{name} opened without {bot}, and has no matches planned for it")
    connection.execute(update(entries).filter_by(**its).values(disqualified=reason))
    return tournaments.get(connection, name, now_ms)


def note_versions(connection: Connection, name: str, versions: Mapping[str, str]) -> None:
    """Store the versions with which these entries were connected before the deadline."""
    revision.bump(connection)
    if not tournaments.find(connection, name).frozen:
        for bot, version in versions.items():
            entry = update(entries).filter_by(tournament=name, bot=bot)
            connection.execute(entry.values(version=version))


def freeze(connection: Connection, name: str, now_ms: int) -> None:
    """Store the field and its versions, unless the tournament has yet to open or must wait."""
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    entered = field.load(connection, tournament, now_ms)
    if tournament.frozen or now_ms < tournament.opens_ms or entered.validating:
        return
    for entry in entered.playing.values():
        values = {"version": entry.version, "submitted": entry.submitted, "planned": True}
        row = update(entries).filter_by(tournament=name, bot=entry.bot)
        connection.execute(row.values(values))
    connection.execute(update(tournament_rows).filter_by(name=name).values(frozen=True))


def remove_erased(connection: Connection, owner: str, now_ms: int) -> None:
    """Disqualify an owner's submitted bots where they are still to play, and forget any reasons."""
    theirs = update(entries).filter_by(owner=owner).values(disqualified="")
    connection.execute(theirs.where(entries.c.disqualified.is_not(None)))
    submitted = select(entries.c.tournament).filter_by(owner=owner, submitted=True)
    for name in connection.scalars(submitted).all():
        if tournaments.get(connection, name, now_ms).state == Tournament.STATE_OPEN:
            connection.execute(theirs.filter_by(tournament=name))
