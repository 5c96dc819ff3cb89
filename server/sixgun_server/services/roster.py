"""The class roster. As in `admin`, the gRPC port has checked the token."""

from collections.abc import Sequence

import structlog

from sixgun.support.class_list import MOST_ROW_BYTES, folded
from sixgun.v1.admin_service_pb2 import ImportRosterResponse, ReportRosterResponse, Student
from sixgun_server.errors import Invalid
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.accounts import roster
from sixgun_server.store.db.database import Database
from sixgun_server.store.tournaments.report import report
from sixgun_server.times import wall_ms

_MOST_KEY_CHARACTERS = 200
_STUDENTS_PER_WRITE = 100
"""Moves wait behind each write."""

# No student's id, name or team goes into the log, which erasing cannot reach.
log = structlog.get_logger()


class RosterService:
    def __init__(self, db: Database, refresher: Refresher) -> None:
        self._db = db
        self._write = refresher.write

    async def add(self, students: Sequence[Student]) -> ImportRosterResponse:
        for student in students:
            if not folded(student.id):
                raise Invalid("every student needs an id")
            if max(len(student.id), len(student.team)) > _MOST_KEY_CHARACTERS:
                raise Invalid(f"an id or a team has at most {_MOST_KEY_CHARACTERS} characters")
            if student.ByteSize() > MOST_ROW_BYTES:
                raise Invalid(f"a student's row has at most {MOST_ROW_BYTES:,} bytes")
        done = ImportRosterResponse()
        for start in range(0, len(students), _STUDENTS_PER_WRITE):
            part = await self._write(roster.add, students[start : start + _STUDENTS_PER_WRITE])
            part.added += done.added
            done.MergeFrom(part)
        log.info("roster imported", students=len(students), added=done.added)
        return done

    async def report(self, tournament: str) -> list[ReportRosterResponse]:
        return await self._db.read(report, tournament, wall_ms())

    async def remove(self, student_id: str) -> None:
        await self._write(roster.remove, student_id)
        log.info("student removed")
