"""Tokens, of which only the hashes are kept. A bot has at most one, and so has each teammate."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select, update

from sixgun_server.callers import Caller
from sixgun_server.errors import BadToken
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import invites, tokens
from sixgun_server.store.db.schema.submissions import worker_tokens
from sixgun_server.times import wall_ms


@dataclass(frozen=True)
class Credentials:
    """Everything that lets a caller in, as of one revision."""

    revision: int
    callers: dict[str, Caller]
    """By the digest of the token."""
    invites: set[str]
    bans: sanctions.Bans


def new_secret(kind: str) -> str:
    """Make a token or a code. It is hexadecimal, which survives a shell and a double click."""
    return f"sg_{kind}_{secrets.token_hex(20)}"


def digest(secret: str) -> str:
    # 160 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def issue(connection: Connection, owner: str, bot: str | None = None) -> str:
    """Replace all of an owner's own tokens, or one bot's, and return the new one."""
    revoke(connection, owner, bot)
    return _add(connection, "bot" if bot else "owner", owner, bot)


def issue_invited(connection: Connection, owner: str, invite: str) -> str:
    """Add an owner's token for someone who has used an invite. Their teammates keep theirs."""
    revision.bump(connection)
    return _add(connection, "owner", owner, None, invite)


def rotate_own(connection: Connection, caller: Caller) -> str:
    """Replace the owner's token that a caller sent, and no teammate's."""
    revision.bump(connection)
    token = new_secret("owner")
    this = update(tokens).filter_by(digest=caller.token_id)
    if not connection.execute(this.values(digest=digest(token), created_ms=wall_ms())).rowcount:
        raise BadToken("that token has just been replaced or revoked")
    return token


def issue_admin(connection: Connection) -> str:
    """Add an admin token. It replaces none, since each node has its own."""
    revision.bump(connection)
    return _add(connection, "admin", None, None)


def revoke(connection: Connection, owner: str | None, bot: str | None = None) -> None:
    """Revoke an owner's or a bot's token, or with no owner every admin token."""
    revision.bump(connection)
    connection.execute(delete(tokens).where(tokens.c.owner == owner, tokens.c.bot == bot))


def revoke_all(connection: Connection, owner: str) -> None:
    """Revoke an owner's token and those of all its bots."""
    revision.bump(connection)
    connection.execute(delete(tokens).where(tokens.c.owner == owner))


def credentials(connection: Connection) -> Credentials:
    # Read first, so that a change during the other reads shows as a newer revision.
    number = revision.current(connection)
    rows = connection.execute(select(tokens.c.digest, tokens.c.owner, tokens.c.bot))
    callers = {key: Caller(owner or "", bot or "", owner is None, key) for key, owner, bot in rows}
    for key, name in connection.execute(select(worker_tokens.c.digest, worker_tokens.c.name)):
        callers[key] = Caller(token_id=key, worker=name)
    codes = set(connection.scalars(select(invites.c.digest)))
    return Credentials(number, callers, codes, sanctions.bans(connection))


def _add(
    connection: Connection, kind: str, owner: str | None, bot: str | None, invite: str | None = None
) -> str:
    token = new_secret(kind)
    values = {"owner": owner, "bot": bot, "invite": invite, "created_ms": wall_ms()}
    connection.execute(insert(tokens).values(digest=digest(token), **values))
    return token
