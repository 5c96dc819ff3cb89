"""Enters and removes a tournament's entries, and extends one owner's deadline.

Each change bumps the revision first, which also makes such changes take turns.
"""

import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, Table, delete, insert, select, update

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.errors import Forbidden, Invalid, NotFound, NotNow, OverLimit, Taken
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.matches import seats
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.db.schema.standings import tournament_owners
from sixgun_server.store.db.schema.standings import tournaments as tournament_rows
from sixgun_server.store.tournaments import field, tournaments
from sixgun_server.store.tournaments.choices import Choices
from sixgun_server.store.tournaments.field import Entry
from sixgun_server.tournaments.plan import MOST_ENTRIES, MOST_TABLES


def enter(
    connection: Connection, name: str, owner: str | None, bot: str, now_ms: int
) -> Tournament:
    """Enter an owner's bot. With no owner it is the operator who asks, and who may be late."""
    revision.bump(connection)
    tournament, is_operator = tournaments.unclosed(connection, name, now_ms), owner is None
    owner = owner or accounts.find_bot(connection, bot)[0]
    bot = accounts.own_bot(connection, owner, bot)
    if bot in sanctions.banned_bots(connection):
        raise Forbidden(f"{bot} is banned")
    row = connection.execute(select(entries).filter_by(tournament=name, owner=owner)).first()
    if row and row.bot == bot and not row.left_out:
        return tournaments.get(connection, name, now_ms)
    if row and not tournament.automatic:
        raise Taken(f"{owner} has already entered {row.bot}, and an owner has one entry")
    if row and row.disqualified is not None:
        raise Forbidden(f"{row.bot} is disqualified from {name}, and an owner has one entry")
    deadline_ms = Choices(connection, tournament).deadline_ms(owner)
    if tournament.frozen or (deadline_ms <= now_ms and not is_operator):
        if bot in field.load(connection, tournament, now_ms).playing:
            return tournaments.get(connection, name, now_ms)
        begun = ", and play has begun" if tournament.frozen else ""
        raise NotNow(f"the deadline for entering {name} has passed{begun}")
    _require_room(connection, tournament, owner, now_ms)
    version = None
    if tournament.deadline_ms is not None and not tournament.final:
        its = select(seats.c.version).filter_by(bot=bot, ladder=tournament.ladder)
        version = connection.scalar(its.order_by(seats.c.ended_ms.desc()).limit(1))
    put(connection, name, Entry(owner, bot, version or ""), now_ms)
    theirs = update(tournament_owners).filter_by(tournament=name, owner=owner)
    connection.execute(theirs.values(withdrawn=False))
    return tournaments.get(connection, name, now_ms)


def _require_room(connection: Connection, tournament: Row[Any], owner: str, now_ms: int) -> None:
    others = tournament.entries
    if tournament.automatic:
        playing = field.load(connection, tournament, now_ms).playing.values()
        others = sum(entry.owner != owner for entry in playing)
    if others >= MOST_ENTRIES:
        why = f"a tournament has at most {MOST_ENTRIES} entries"
    elif field.format_of(tournament).fits(others + 1):
        return
    elif tournament.budget:
        why = f"its budget of {tournament.budget:,} matches is too small for more entries"
    else:
        why = f"a round robin has at most {MOST_TABLES:,} different tables"
    raise OverLimit(f"{tournament.name} is full: {why}")


def withdraw(connection: Connection, name: str, owner: str, now_ms: int) -> Tournament:
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    # Once play has begun, leaving would take points from those who beat the bot.
    if tournament.cancelled or tournament.frozen or tournament.opens_ms <= now_ms:
        raise NotNow(f"an entry can be withdrawn only while {name} is waiting to open")
    theirs = {"tournament": name, "owner": owner}
    entry = connection.execute(select(entries).filter_by(**theirs)).first()
    if entry is None and not tournament.automatic:
        raise NotFound(f"{owner} has no entry in {name}")
    if entry and entry.disqualified is not None:
        raise Forbidden(f"{entry.bot} is disqualified from {name}")
    connection.execute(delete(entries).filter_by(**theirs))
    _set(connection, tournament_owners, theirs, {"withdrawn": True})
    return tournaments.get(connection, name, now_ms)


def extend(
    connection: Connection, name: str, owner: str, deadline_ms: int, now_ms: int
) -> Tournament:
    """Give one owner a later deadline. Play waits for it, since the plan needs the whole field."""
    revision.bump(connection)
    tournament = tournaments.unclosed(connection, name, now_ms)
    present_ms = Choices(connection, tournament).deadline_ms(owner)
    tournaments.check_extension(tournament, present_ms, deadline_ms, tournament.closes_ms, now_ms)
    if not tournament.final:
        raise Invalid(f"{name} is not a final, so its deadline can only move for everyone")
    theirs = {"tournament": name, "owner": owner}
    _set(connection, tournament_owners, theirs, {"deadline_ms": deadline_ms})
    opens_ms = max(tournament.opens_ms, deadline_ms)
    connection.execute(update(tournament_rows).filter_by(name=name).values(opens_ms=opens_ms))
    return tournaments.get(connection, name, now_ms)


def set_disqualified(
    connection: Connection, name: str, bot: str, reason: str | None, now_ms: int
) -> Tournament:
    """Disqualify an entry, or with no reason take that back."""
    revision.bump(connection)
    tournament = tournaments.find(connection, name)
    owner, bot = accounts.find_bot(connection, bot)
    entrant = field.load(connection, tournament, now_ms).by_owner.get(owner)
    if entrant is None or entrant.entry.bot != bot:
        other = f": the entry of {owner} is {entrant.entry.bot}" if entrant else ""
        raise NotFound(f"{bot} has not entered {name}{other}")
    if reason is None and tournament.frozen and not entrant.stage:
        raise NotNow(f"{name} opened without {bot}, and has no matches planned for it")
    if tournament.automatic and not tournament.frozen and reason is not None:
        put(connection, name, Entry(owner, bot), now_ms)
    row = update(entries).filter_by(tournament=name, bot=bot)
    connection.execute(row.values(disqualified=reason))
    return tournaments.get(connection, name, now_ms)


def note_versions(connection: Connection, name: str, versions: Mapping[str, str]) -> None:
    """Store the versions with which these entries were connected before the deadline."""
    revision.bump(connection)
    if not tournaments.find(connection, name).frozen:
        for bot, version in versions.items():
            entry = update(entries).filter_by(tournament=name, bot=bot)
            connection.execute(entry.values(version=version))


def remove_erased(connection: Connection, owner: str, now_ms: int) -> None:
    """Disqualify an owner's submitted bots where they are still to play, and forget any reasons."""
    theirs = update(entries).filter_by(owner=owner).values(disqualified="")
    connection.execute(theirs.where(entries.c.disqualified.is_not(None)))
    submitted = select(entries.c.tournament).filter_by(owner=owner, submitted=True)
    for name in connection.scalars(submitted).all():
        if tournaments.get(connection, name, now_ms).state == Tournament.STATE_OPEN:
            connection.execute(theirs.filter_by(tournament=name))


def put(connection: Connection, name: str, entry: Entry, now_ms: int, **more: object) -> None:
    """Store an owner's entry. A new one draws its place in the plan."""
    values = {"bot": entry.bot, "version": entry.version, "submitted": entry.submitted, **more}
    if_new = {"entered_ms": now_ms, "draw": secrets.randbits(63)}
    _set(connection, entries, {"tournament": name, "owner": entry.owner}, values, **if_new)


def _set(
    connection: Connection,
    table: Table,
    key: Mapping[str, str],
    values: Mapping[str, object],
    **if_new: object,
) -> None:
    if not connection.execute(update(table).filter_by(**key).values(**values)).rowcount:
        connection.execute(insert(table).values(**key, **values, **if_new))
