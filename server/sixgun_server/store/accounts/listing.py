"""Lists owners and their bots, for `whoami` and `admin owners`."""

from typing import Any

from sqlalchemy import Connection, Select, func, select

from sixgun.v1.account_service_pb2 import OwnerAccount
from sixgun_server.store.accounts import sanctions
from sixgun_server.store.db.schema.accounts import bots, owners, versions


def owner(connection: Connection, name: str) -> OwnerAccount:
    """Return an owner's account. The house and visitors have no rows, so theirs is only a name."""
    found = _accounts(connection, select(owners).where(owners.c.name == name))
    return found[0] if found else OwnerAccount(name=name)


def page(connection: Connection, after: str, limit: int) -> list[OwnerAccount]:
    later = select(owners).where(owners.c.folded > after.lower())
    return _accounts(connection, later.order_by(owners.c.folded).limit(limit))


def _accounts(connection: Connection, wanted: Select[Any]) -> list[OwnerAccount]:
    bans = sanctions.bans(connection)
    found = {}
    for row in connection.execute(wanted):
        account = OwnerAccount(name=row.name, banned=row.name in bans.owners, invite_id=row.invite)
        account.create_time.FromMilliseconds(row.created_ms)
        found[row.name] = account

    its = versions.c.bot == bots.c.name
    count = select(func.count()).where(its)
    newest = select(versions.c.version).where(its).order_by(versions.c.first_seen_ms.desc())
    owned = select(bots, count.label("versions"), newest.limit(1).label("newest"))
    for row in connection.execute(owned.where(bots.c.owner.in_(found)).order_by(bots.c.folded)):
        bot = found[row.owner].bots.add(
            name=row.name,
            banned=row.name in bans.bots,
            versions=row.versions,
            newest_version=row.newest,
        )
        bot.create_time.FromMilliseconds(row.created_ms)
    return list(found.values())
