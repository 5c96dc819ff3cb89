"""Tokens, of which only the hashes are kept. An owner or a bot has at most one."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from sixgun_server.callers import Caller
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
    """Replace the token of an owner or of one of its bots, and return the new one."""
    revoke(connection, owner, bot)
    return _add(connection, "bot" if bot else "owner", owner, bot)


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


def _add(connection: Connection, kind: str, owner: str | None, bot: str | None) -> str:
    token = new_secret(kind)
    connection.execute(
        insert(tokens).values(digest=digest(token), owner=owner, bot=bot, created_ms=wall_ms())
    )
    return token
