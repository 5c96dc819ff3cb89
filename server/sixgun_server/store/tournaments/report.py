"""How each student of the roster stands, in one tournament or on the ladders."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Row, select

from sixgun.v1.admin_service_pb2 import ReportRosterResponse as Line
from sixgun.v1.admin_service_pb2 import Student
from sixgun_server.store.accounts import roster, sanctions
from sixgun_server.store.db.schema.submissions import submissions as submission_rows
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import field, ranking, tournaments
from sixgun_server.store.tournaments.choices import Choices
from sixgun_server.store.tournaments.left_out import LeftOut, why_no_version


def report(connection: Connection, tournament: str, now_ms: int) -> list[Line]:
    """A student who has not registered says so, beside any result that their team has."""
    line_of = _in(connection, tournament, now_ms) if tournament else _on_ladders(connection)
    lines = []
    for row in roster.everyone(connection):
        line = line_of(row.owner) if row.owner else Line()
        line.owner = row.owner or ""
        line.student.CopyFrom(Student.FromString(row.student))
        if not row.registered:
            line.status = "not registered"
        lines.append(line)
    return lines


def _in(connection: Connection, name: str, now_ms: int) -> Callable[[str], Line]:
    tournament = tournaments.named(connection, name)
    entered, choices = field.load(connection, tournament, now_ms), Choices(connection, tournament)
    rows = {row.owner: row for row in ranking.rank(connection, tournament, entered).rows}

    def line_of(owner: str) -> Line:
        line, entrant = standing_of(owner), entered.by_owner.get(owner)
        line.bot = entrant.entry.bot if entrant else ""
        return line

    def standing_of(owner: str) -> Line:
        row, entrant = rows.get(owner), entered.by_owner.get(owner)
        version = entrant.entry.version if entrant else ""
        if row and row.wins + row.ties + row.losses:
            return Line(
                status="played",
                version=version,
                rank=row.rank,
                win_share=row.win_share,
                forfeits=row.forfeits,
            )
        if row and (version or not tournament.final):
            return Line(status="entered", version=version)
        cause = entrant and entrant.left_out
        if entrant and entrant.entry.bot in entered.hidden and cause != LeftOut.DISQUALIFIED:
            cause = LeftOut.BANNED
        # What was uploaded since the field was stored turns these into "late".
        if cause and cause not in (LeftOut.NOTHING, LeftOut.FAILED):
            return Line(status=cause.status, version=version)
        if choices.has_withdrawn(owner):
            return Line(status=LeftOut.WITHDRAWN.status)
        if row and choices.is_validating(owner, row.bot):
            return Line(status="validating")
        if not entrant and choices.ready_bots(owner):
            return Line(status="not entered")
        uploads = choices.uploads.get(owner, ())
        return Line(status=why_no_version(uploads, choices.deadline_ms(owner)).status)

    return line_of


def _on_ladders(connection: Connection) -> Callable[[str], Line]:
    """Go by an owner's latest active version, or failing that by their latest upload."""
    query = select(*submission_rows.c["ladder", "owner", "bot", "version", "state"])
    uploads = connection.execute(query.order_by(submission_rows.c.submitted_ms)).all()
    ladders = {upload.ladder for upload in uploads}
    active = {ladder: submissions.active_versions(connection, ladder) for ladder in ladders}
    banned = sanctions.banned_bots(connection)

    def is_active(upload: Row[Any]) -> bool:
        return bool(active[upload.ladder].get(upload.bot) == upload.version)

    latest = {upload.owner: upload for upload in sorted(uploads, key=is_active)}

    def line_of(owner: str) -> Line:
        if (upload := latest.get(owner)) is None:
            return Line(status=LeftOut.NOTHING.status)
        status = {"pending": "validating", "failed": "failed"}.get(upload.state, "withdrawn")
        status = "banned" if upload.bot in banned else "active" if is_active(upload) else status
        return Line(status=status, version=upload.version)

    return line_of
