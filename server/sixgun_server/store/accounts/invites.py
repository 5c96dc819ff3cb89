"""Codes with which authors register themselves."""

import secrets
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from sixgun.v1.account_service_pb2 import RegisterResponse
from sixgun.v1.admin_service_pb2 import Invite
from sixgun_server.errors import BadToken, NotFound
from sixgun_server.store.accounts import accounts, tokens
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import invites, students
from sixgun_server.times import wall_ms


def create(
    connection: Connection, uses: int, expires_ms: int | None, label: str
) -> tuple[Invite, str]:
    """Add an invite, and return it with its code."""
    revision.bump(connection)
    code = tokens.new_secret("invite")
    invite_id = secrets.token_hex(6)
    added = insert(invites).values(
        id=invite_id,
        digest=tokens.digest(code),
        label=label,
        uses_left=uses,
        created_ms=wall_ms(),
        expires_ms=expires_ms,
    )
    connection.execute(added)
    return _invite(connection.execute(select(invites).where(invites.c.id == invite_id)).one()), code


def page(connection: Connection, after: str, limit: int) -> list[Invite]:
    later = select(invites).where(invites.c.id > after).order_by(invites.c.id).limit(limit)
    return [_invite(row) for row in connection.execute(later)]


def revoke(connection: Connection, invite_id: str) -> None:
    revision.bump(connection)
    if not connection.execute(delete(invites).where(invites.c.id == invite_id)).rowcount:
        raise NotFound(f"there is no invite with the id {invite_id!r}")


def exists(connection: Connection, invite_id: str) -> bool:
    return connection.scalar(select(invites.c.id).filter_by(id=invite_id)) is not None


def check(connection: Connection, code: str, now_ms: int) -> str:
    """Return the id of a code's invite. Raise BadToken if it cannot be used."""
    this = invites.c.digest == tokens.digest(code)
    invite = connection.execute(select(invites).where(this)).first()
    if invite is None:
        raise BadToken("this server does not know that invite code")
    if invite.uses_left < 1:
        raise BadToken("that invite code is used up: ask the operator for another")
    if invite.expires_ms is not None and invite.expires_ms <= now_ms:
        raise BadToken("that invite code has expired: ask the operator for another")
    return str(invite.id)


def redeem(
    connection: Connection, code: str, owner: str, bot: str, now_ms: int
) -> RegisterResponse:
    """Register an owner and perhaps a first bot, or with a teammate's invite join their owner."""
    revision.bump(connection)
    invite_id = check(connection, code, now_ms)
    connection.execute(
        update(invites).where(invites.c.id == invite_id).values(uses_left=invites.c.uses_left - 1)
    )
    if joined := connection.scalar(select(invites.c.owner).filter_by(id=invite_id)):
        token = tokens.issue_invited(connection, joined, invite_id)
        made = RegisterResponse(owner_token=token, joined_owner=joined)
    else:
        made = RegisterResponse(owner_token=accounts.add_owner(connection, owner, invite_id))
        made.bot_token = accounts.add_bot(connection, owner, bot) if bot else ""
    _note_student(connection, invite_id, joined or owner)
    return made


def _note_student(connection: Connection, invite_id: str, owner: str) -> None:
    """If the invite was a student's, give them the owner, and their team's unused invites too."""
    team = connection.scalar(select(students.c.team).filter_by(invite=invite_id))
    if team is None:
        return
    theirs = students.c.invite == invite_id
    if team:
        theirs |= (students.c.team == team) & students.c.owner.is_(None)
    their_invites = invites.c.id.in_(select(students.c.invite).where(theirs))
    connection.execute(update(invites).where(their_invites).values(owner=owner))
    connection.execute(update(students).where(theirs).values(owner=owner))
    connection.execute(update(students).filter_by(invite=invite_id).values(registered=True))


def _invite(row: Row[Any]) -> Invite:
    invite = Invite(invite_id=row.id, label=row.label, uses_left=row.uses_left)
    invite.create_time.FromMilliseconds(row.created_ms)
    if row.expires_ms is not None:
        invite.expire_time.FromMilliseconds(row.expires_ms)
    return invite
