"""Makes a final of an earlier tournament's entries, at the versions that were frozen there."""

from sqlalchemy import Connection

from sixgun.v1.tournament_service_pb2 import Tournament
from sixgun_server.errors import Invalid, NotNow
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, field, ranking, tournaments


def copy_entries(connection: Connection, name: str, top: int, now_ms: int) -> Tournament:
    """Fill a new tournament from its `replay_of`: with all the entries, or those up to a rank."""
    replay = tournaments.find(connection, name)
    source = tournaments.find(connection, replay.replay_of)
    if not source.frozen:
        raise NotNow(f"{source.name} has frozen no versions, so it cannot be replayed")
    if top and tournaments.get(connection, source.name, now_ms).state != Tournament.STATE_CLOSED:
        raise NotNow(f"{source.name} has not closed, so its top {top} are not known")
    entered = field.load(connection, source, now_ms)
    rows = [
        row
        for row in ranking.rank(connection, source, entered).rows
        if row.bot not in entered.erased and (not top or row.rank <= top)
    ]
    if len(rows) < replay.seats:
        raise Invalid(f"a table has {replay.seats} seats, and the replay has {len(rows)} entries")
    if not field.format_of(replay).fits(len(rows)):
        raise Invalid(f"{len(rows)} entries need a larger budget")
    for row in rows:
        if not submissions.exists(connection, submissions.Key(source.ladder, row.bot, row.version)):
            why = "has been deleted" if row.submitted else "was connected, not submitted"
            raise NotNow(f"version {row.version} of {row.bot} {why}, so it cannot play again")
        entries.put(connection, name, field.Entry(row.owner, row.bot, row.version, True), now_ms)
    return tournaments.get(connection, name, now_ms)
