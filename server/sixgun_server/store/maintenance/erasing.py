"""Erases an owner: `begin`, then `erase_from_matches` until it returns 0, then `finish`.

The account goes last, so an erasure that was interrupted can be run again. The owner's results
stay under pseudonyms, because other bots' ratings and tournament points depend on them.
"""

import gzip

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, or_, select, update

from sixgun.v1.admin_service_pb2 import EraseOwnerResponse
from sixgun.v1.log_pb2 import Notes
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.errors import NotNow
from sixgun_server.store.accounts import accounts, pseudonyms, sanctions, tokens
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema import metadata
from sixgun_server.store.db.schema.accounts import bots, owners
from sixgun_server.store.db.schema.accounts import sanctions as sanction_rows
from sixgun_server.store.db.schema.matches import logs, matches, seats
from sixgun_server.store.db.schema.standings import bot_records, tournament_entries
from sixgun_server.store.matches.compression import gzipped
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments.entries import remove_erased
from sixgun_server.times import wall_ms

BATCH = 20
"""Matches in one transaction, which moves wait behind."""


def survey(connection: Connection, name: str) -> EraseOwnerResponse:
    """Return the owner's name as it was registered, its bots, and how many matches they played."""
    owner = accounts.find_owner(connection, name)
    if connection.scalar(select(owners.c.created_ms).filter_by(name=owner)) == 0:
        raise NotNow(f"{owner} is the pseudonym of an owner who is erased already")
    played = select(seats.c.ladder, seats.c.number).filter_by(owner=owner).distinct().subquery()
    return EraseOwnerResponse(
        owner=owner,
        bots=_bots_of(connection, owner),
        matches=connection.execute(select(func.count()).select_from(played)).scalar_one(),
    )


def begin(connection: Connection, owner: str) -> None:
    """Lock the owner out, and choose the pseudonyms."""
    tokens.revoke_all(connection, owner)
    submissions.withdraw_all(connection, owner)
    remove_erased(connection, owner, wall_ms())
    pseudonyms.assign(connection, "owner", owner)
    for bot in _bots_of(connection, owner):
        pseudonyms.assign(connection, "bot", bot)


def erase_from_matches(connection: Connection, owner: str) -> int:
    """Rename the owner in a few finished matches, and delete its notes there. Return how many."""
    revision.bump(connection)
    names = pseudonyms.Pseudonyms(connection)
    some = select(seats.c.ladder, seats.c.number).filter_by(owner=owner).limit(BATCH)
    found = set(connection.execute(some))
    for ladder, number in found:
        this = {"ladder": ladder, "number": number}
        stored = connection.execute(select(matches.c.summary).filter_by(**this)).scalar_one()
        summary = MatchSummary.FromString(stored)
        # With the owner in the query, SQLite would read the owner's whole index for each match.
        seated = connection.execute(select(seats.c.seat, seats.c.owner).filter_by(**this))
        theirs = [seat for seat, holder in seated if holder == owner]
        renamed = names.apply(summary).SerializeToString()
        connection.execute(update(matches).filter_by(**this).values(summary=renamed))
        for seat in theirs:
            player = summary.players[seat]
            row = update(seats).filter_by(**this, seat=seat)
            connection.execute(row.values(owner=player.owner, bot=player.bot))
        if packed := connection.scalar(select(logs.c.notes).filter_by(**this)):
            notes = Notes.FromString(gzip.decompress(packed))
            others = [note for note in notes.notes if note.seat not in theirs]
            rest = Notes(match_id=notes.match_id, notes=others).SerializeToString()
            row = update(logs).filter_by(**this)
            connection.execute(row.values(notes=gzipped(rest) if others else None))
    return len(found)


def finish(connection: Connection, owner: str) -> str:
    """Delete the account and all that hangs from it, and return the owner's pseudonym."""
    begin(connection, owner)
    if connection.scalar(select(seats.c.number).filter_by(owner=owner).limit(1)):
        raise NotNow(f"a match of {owner} has only just ended: run the command again")
    names = pseudonyms.Pseudonyms(connection)
    new_owner = names.of("owner", owner)
    new_bots = {bot: names.of("bot", bot) for bot in _bots_of(connection, owner)}
    # These accounts let the results be banned and unbanned. They have no token or time of joining.
    row = {"name": new_owner, "folded": new_owner, "created_ms": 0}
    connection.execute(insert(owners).values(invite="", **row))
    _rename_sanctions(connection, "owner", owner, new_owner)
    for bot, new_bot in new_bots.items():
        row |= {"name": new_bot, "folded": new_bot}
        connection.execute(insert(bots).values(owner=new_owner, **row))
        _rename_sanctions(connection, "bot", bot, new_bot)
        entries = update(tournament_entries).filter_by(bot=bot)
        connection.execute(entries.values(owner=new_owner, bot=new_bot))
    _rename_opponents(connection, new_bots)
    for table in reversed(metadata.sorted_tables):
        if table is not seats and (theirs := _belongs_to(table, owner, list(new_bots))):
            connection.execute(delete(table).where(or_(*theirs)))
    connection.execute(delete(owners).filter_by(name=owner))
    sanctions.record_erasure(connection, new_owner)
    return new_owner


def _bots_of(connection: Connection, owner: str) -> list[str]:
    query = select(bots.c.name).filter_by(owner=owner).order_by(bots.c.folded)
    return list(connection.scalars(query))


def _belongs_to(table: Table, owner: str, its_bots: list[str]) -> list[ColumnElement[bool]]:
    """Any table is covered that names its columns `owner` or `bot`."""
    values = {"owner": [owner], "bot": its_bots}
    return [table.c[column].in_(values[column]) for column in values if column in table.c]


def _rename_sanctions(connection: Connection, kind: str, name: str, pseudonym: str) -> None:
    theirs = update(sanction_rows).filter_by(kind=kind, subject=name)
    connection.execute(theirs.values(subject=pseudonym, reason=""))


def _rename_opponents(connection: Connection, new_bots: dict[str, str]) -> None:
    """The next refit does this too, except in the hidden records of banned bots."""
    records = select(bot_records.c.ladder, bot_records.c.bot, bot_records.c.opponents)
    for ladder, bot, opponents in connection.execute(records).all():
        if not new_bots.keys().isdisjoint(opponents):
            row = update(bot_records).filter_by(ladder=ladder, bot=bot)
            connection.execute(row.values(opponents=[new_bots.get(it, it) for it in opponents]))
