"""The class roster: students, their personal invites, and the owners that they have made."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from sixgun.support.class_list import MOST_STUDENTS, folded
from sixgun.v1.admin_service_pb2 import ImportRosterResponse, Student
from sixgun_server import names
from sixgun_server.errors import Invalid, NotFound, OverLimit
from sixgun_server.store.accounts import invites
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import bots, owners, students, tokens
from sixgun_server.store.db.schema.accounts import invites as invite_rows


def add(connection: Connection, new: Sequence[Student]) -> ImportRosterResponse:
    """Add students, and update those who are known. No account or used invite changes."""
    revision.bump(connection)
    done = ImportRosterResponse()
    last = connection.scalar(select(func.max(students.c.number))) or 0
    for student in new:
        if (row := _find(connection, student.id)) is None:
            done.added += 1
            values = {"number": last + done.added, "registered": False, **_invite(connection)}
            added = insert(students).values(id=folded(student.id), team="", student=b"", **values)
            connection.execute(added)
        elif not row.registered and not invites.exists(connection, row.invite):
            connection.execute(update(students).filter_by(id=row.id).values(_invite(connection)))
        done.invites.append(_update(connection, student, done))
    if connection.execute(select(func.count()).select_from(students)).scalar_one() > MOST_STUDENTS:
        raise OverLimit(f"a roster has at most {MOST_STUDENTS:,} students")
    return done


def everyone(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(select(students).order_by(students.c.number)).all()


def remove(connection: Connection, student_id: str) -> None:
    revision.bump(connection)
    if (row := _find(connection, student_id)) is None:
        raise NotFound(f"the roster has no student with the id {student_id[:80]!r}")
    connection.execute(delete(students).filter_by(id=row.id))
    connection.execute(delete(invite_rows).filter_by(id=row.invite))
    connection.execute(delete(tokens).filter_by(invite=row.invite))


def find_owner(connection: Connection, who: str) -> str:
    """Return the owner that an operator means by its name, a student's id or a bot's name."""
    student, found = _find(connection, who), list[str]()
    if names.NAME.fullmatch(who):
        found += connection.scalars(select(owners.c.name).filter_by(folded=who.lower()))
    if student and student.owner:
        found.append(student.owner)
    if len(set(found)) > 1:
        raise Invalid(
            f"{who!r} is one owner's name, and the id of a student who plays as {found[1]}: "
            "give that name, or a bot or an id of the first"
        )
    if not found and student:
        raise NotFound(f"the student {who!r} has not registered")
    if not found and names.NAME.fullmatch(who):
        found += connection.scalars(select(bots.c.owner).filter_by(folded=who.lower()))
    if not found:
        raise NotFound(f"there is no owner, student or bot {who[:80]!r}")
    return found[0]


def _find(connection: Connection, student_id: str) -> Row[Any] | None:
    return connection.execute(select(students).filter_by(id=folded(student_id))).first()


def _invite(connection: Connection) -> dict[str, str]:
    invite, code = invites.create(connection, 1, None, "roster")
    return {"invite": invite.invite_id, "code": code}


def _update(connection: Connection, student: Student, done: ImportRosterResponse) -> str:
    """Store a known student's cells and team, and return their invite's code."""
    row = connection.execute(select(students).filter_by(id=folded(student.id))).one()
    known = Student.FromString(row.student)
    cells = {cell.column: cell for cell in (*known.cells, *student.cells)}
    team = student.team if student.HasField("team") else known.team
    merged = Student(id=student.id, team=team, cells=cells.values())
    values: dict[str, object] = {"team": folded(team), "student": merged.SerializeToString()}
    if values["team"] != row.team:
        mates = select(students.c.owner).filter_by(team=values["team"], registered=True)
        owner = connection.scalar(mates.order_by(students.c.number).limit(1)) if team else None
        if not row.registered:
            values["owner"] = owner
            connection.execute(update(invite_rows).filter_by(id=row.invite).values(owner=owner))
        elif owner != row.owner:
            done.warnings.append(
                f"{student.id} has changed teams, but is registered as {row.owner} and stays so. "
                "To move them, run `admin roster remove` with their id, and import again."
            )
            # Or the new team's invites would lead into the old team's account.
            values["team"] = row.team
    connection.execute(update(students).filter_by(id=row.id).values(values))
    return str(row.code)
