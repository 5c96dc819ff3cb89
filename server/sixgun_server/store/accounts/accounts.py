"""Owners, their bots and the bots' versions.

A name is kept as it was first written, and found in any letter case. Each change starts by
bumping the revision, which makes nodes take turns, so what it then checks stays true.
"""

from sqlalchemy import Connection, func, insert, select, update

from sixgun_server import names
from sixgun_server.errors import Forbidden, NotFound, OverLimit, Taken
from sixgun_server.store.accounts import pseudonyms, tokens
from sixgun_server.store.accounts.sanctions import Kind
from sixgun_server.store.db import revision
from sixgun_server.store.db.schema.accounts import bots, owners, versions
from sixgun_server.times import wall_ms

_HOUR_MS = 3_600_000


def find_owner(connection: Connection, name: str) -> str:
    names.check_name("an owner", name)
    found: str | None = connection.scalar(
        select(owners.c.name).where(owners.c.folded == name.lower())
    )
    if found is None:
        raise NotFound(f"there is no owner {name!r}")
    return found


def find_bot(connection: Connection, name: str) -> tuple[str, str]:
    """Return a bot's owner, and its name as it was first written."""
    names.check_name("a bot", name)
    row = connection.execute(select(bots).where(bots.c.folded == name.lower())).first()
    if row is None:
        raise NotFound(f"there is no bot {name!r}")
    return row.owner, row.name


def own_bot(connection: Connection, owner: str, name: str) -> str:
    """Return a bot's name as it was first written. Raise Forbidden unless it is this owner's."""
    holder, bot = find_bot(connection, name)
    if holder != owner:
        raise Forbidden(f"the bot {bot} is not yours")
    return bot


def add_owner(connection: Connection, name: str, invite: str = "") -> str:
    """Add an owner, and return its token."""
    names.check_new_name("an owner", name)
    revision.bump(connection)
    if connection.scalar(select(owners.c.name).where(owners.c.folded == name.lower())):
        raise Taken(f"there is already an owner named {name!r}: choose another name")
    _require_never_erased(connection, "owner", name)
    connection.execute(
        insert(owners).values(name=name, folded=name.lower(), created_ms=wall_ms(), invite=invite)
    )
    return tokens.issue_invited(connection, name, invite)


def add_bot(connection: Connection, owner: str, name: str, most: int | None = None) -> str:
    """Add a bot, and return its token. `most` is how many bots the owner may have."""
    names.check_new_name("a bot", name)
    revision.bump(connection)
    owner = find_owner(connection, owner)
    if connection.scalar(select(bots.c.name).where(bots.c.folded == name.lower())):
        raise Taken(f"there is already a bot named {name!r}: choose another name")
    _require_never_erased(connection, "bot", name)
    owned = connection.execute(select(func.count()).where(bots.c.owner == owner)).scalar_one()
    if most is not None and owned >= most:
        raise OverLimit(
            f"an owner may have {most} bots (limits.bots_per_owner): "
            "connect a new version of one that you have"
        )
    connection.execute(
        insert(bots).values(name=name, folded=name.lower(), owner=owner, created_ms=wall_ms())
    )
    return tokens.issue(connection, owner, name)


def _require_never_erased(connection: Connection, kind: Kind, name: str) -> None:
    if pseudonyms.find(connection, kind, name):
        raise Taken(f"the name {name!r} is not available: choose another")


def ensure_bot(connection: Connection, owner: str, bot: str) -> str:
    """Return a new token for a bot, creating the bot and its owner if need be."""
    revision.bump(connection)
    try:
        owner = find_owner(connection, owner)
    except NotFound:
        add_owner(connection, owner)
    try:
        holder, bot = find_bot(connection, bot)
    except NotFound:
        return add_bot(connection, owner, bot)
    if holder != owner:
        raise Taken(f"the bot {bot} belongs to {holder}")
    return tokens.issue(connection, owner, bot)


def has_version(connection: Connection, bot: str, version: str) -> bool:
    this = (versions.c.bot == bot) & (versions.c.version == version)
    return connection.scalar(select(versions.c.version).where(this)) is not None


def add_version(connection: Connection, bot: str, version: str, per_hour: int, now_ms: int) -> None:
    # No node need hear of this, so nodes take turns on the bot's row instead.
    connection.execute(update(bots).where(bots.c.name == bot).values(created_ms=bots.c.created_ms))
    if has_version(connection, bot, version):
        return
    blocking = connection.scalar(
        select(versions.c.first_seen_ms)
        .where(versions.c.bot == bot, versions.c.first_seen_ms > now_ms - _HOUR_MS)
        .order_by(versions.c.first_seen_ms.desc())
        .offset(per_hour - 1)
        .limit(1)
    )
    if blocking is not None:
        minutes = -((now_ms - blocking - _HOUR_MS) // 60_000)
        raise OverLimit(
            f"a bot may have {per_hour} new versions an hour (limits.versions_per_hour): "
            f"wait {minutes} min, or connect a version that has played before"
        )
    connection.execute(insert(versions).values(bot=bot, version=version, first_seen_ms=now_ms))
