"""How many stored bytes count against each owner's quota."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select
from sqlalchemy.dialects import postgresql, sqlite

from sixgun_server.config import Limits
from sixgun_server.errors import OverLimit
from sixgun_server.store.db.schema.accounts import storage_charges as charges
from sixgun_server.store.db.schema.accounts import storage_totals as totals

LOG, NOTES = "log", "notes"
"""A challenge's log, and a share of a match's notes. The subject is a match id."""


class Charge(NamedTuple):
    subject: str
    kind: str
    owner: str
    bytes: int


def charge(connection: Connection, new: Collection[Charge]) -> None:
    """Count things that this transaction stores. Each subject, kind and owner is charged once."""
    if new:
        connection.execute(insert(charges), [each._asdict() for each in new])
        _add_to_totals(connection, new, 1)


def refund(connection: Connection, kind: str | None, subjects: Collection[str]) -> None:
    """Stop counting things that this transaction deletes: those of one kind, or of all.

    Call it once in a transaction, so that the totals are locked in one order.
    """
    which: ColumnElement[bool] = charges.c.subject.in_(subjects)
    if kind:
        which &= charges.c.kind == kind
    deleted = connection.execute(select(charges).where(which).with_for_update()).all()
    connection.execute(delete(charges).where(which))
    _add_to_totals(connection, (Charge(*row) for row in deleted), -1)


def used(connection: Connection, owner: str) -> int:
    return int(connection.scalar(select(func.sum(totals.c.bytes)).filter_by(owner=owner)) or 0)


def require_room(connection: Connection, owner: str, limits: Limits, wanted: int = 1) -> None:
    """Raise OverLimit unless the owner can store `wanted` more bytes."""
    if used(connection, owner) + wanted > limits.stored_bytes_per_owner:
        raise OverLimit(quota_message(owner, limits))


def owners_without_room(connection: Connection, limits: Limits) -> frozenset[str]:
    full = func.sum(totals.c.bytes) >= limits.stored_bytes_per_owner
    query = select(totals.c.owner).group_by(totals.c.owner).having(full)
    return frozenset(connection.scalars(query))


def quota_message(owner: str, limits: Limits) -> str:
    return (
        f"{owner} has no room left within the limit of {limits.stored_bytes_per_owner:,} stored "
        "bytes (limits.stored_bytes_per_owner)"
    )


def _add_to_totals(connection: Connection, changes: Iterable[Charge], sign: int) -> None:
    sums = Counter[tuple[str, str]]()
    for each in changes:
        sums[each.owner, each.kind] += sign * each.bytes
    adding = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(totals)
    adding = adding.on_conflict_do_update(
        index_elements=["owner", "kind"], set_={"bytes": totals.c.bytes + adding.excluded.bytes}
    )
    # In one order, so that two nodes cannot deadlock.
    for (owner, kind), change in sorted(sums.items()):
        connection.execute(adding, {"owner": owner, "kind": kind, "bytes": change})
