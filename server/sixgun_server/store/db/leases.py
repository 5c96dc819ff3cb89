"""Who hosts each ladder, in a database that several nodes share.

A lease is lost only when its row changes, which waits for every transaction that has passed
`fence`. So once a claim is committed, nothing of an earlier epoch ever will be.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields

from sqlalchemy import BigInteger, Connection, cast, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from sixgun.errors import SixgunError
from sixgun_server.store.db.schema.cluster import leases, nodes

NOW_MS = cast(func.extract("epoch", func.clock_timestamp()) * 1000, BigInteger)


class LeaseLost(Exception):
    def __init__(self, ladders: set[str]) -> None:
        self.ladders = ladders


class InUse(SixgunError):
    """A node is running, and the work needs every node stopped."""


@dataclass(frozen=True)
class Member:
    """A node, as the others need to know it."""

    id: str
    machine: str
    host: str
    port: int
    certificate: str = field(repr=False)
    secret: str = field(repr=False)
    ladders: list[str]


@dataclass(frozen=True)
class ClusterState:
    """The live nodes and the ladders' owners, at one moment."""

    members: dict[str, Member] = field(default_factory=dict)
    """The nodes whose leases have not lapsed, by id."""
    ages_s: dict[str, float] = field(default_factory=dict)
    owners: dict[str, str] = field(default_factory=dict)
    """A member's id for each ladder that has one."""
    epochs: dict[str, int] = field(default_factory=dict)


def declare(connection: Connection, ladders: Iterable[str]) -> None:
    rows = [{"ladder": ladder, "epoch": 0} for ladder in sorted(ladders)]
    connection.execute(insert(leases).values(rows).on_conflict_do_nothing())


def renew(connection: Connection, member: Member, lease_s: float) -> ClusterState:
    """Extend a node's leases. A node that has lapsed and been removed rejoins, with no ladders."""
    expires_ms = NOW_MS + round(lease_s * 1000)
    kept = update(nodes).where(nodes.c.id == member.id).values(expires_ms=expires_ms)
    if not connection.execute(kept).rowcount:
        joining = insert(nodes).values(joined_ms=NOW_MS, expires_ms=expires_ms, **asdict(member))
        # An earlier try that was given up may yet have been committed.
        connection.execute(
            joining.on_conflict_do_update(index_elements=["id"], set_={"expires_ms": expires_ms})
        )
    return cluster_state(connection)


def cluster_state(connection: Connection) -> ClusterState:
    found = ClusterState()
    live = select(nodes, (NOW_MS - nodes.c.joined_ms).label("age_ms"))
    for row in connection.execute(live.where(nodes.c.expires_ms > NOW_MS)):
        found.members[row.id] = Member(*(getattr(row, each.name) for each in fields(Member)))
        found.ages_s[row.id] = row.age_ms / 1000
    for ladder, node, epoch in connection.execute(select(leases)):
        found.epochs[ladder] = epoch
        if node in found.members:
            found.owners[ladder] = node
    return found


def claim(connection: Connection, ladder: str, node: str) -> int | None:
    """Take a ladder that is free or this node's already. Return its new epoch, or else None."""
    _remove_lapsed_nodes(connection)
    # The claimant may have lapsed too. This lock keeps its row, and lets it be renewed.
    own = select(nodes.c.id).where(nodes.c.id == node).with_for_update(read=True, key_share=True)
    if not connection.scalar(own):
        return None
    free = (leases.c.ladder == ladder) & (leases.c.node.is_(None) | (leases.c.node == node))
    taken = update(leases).where(free).values(node=node, epoch=leases.c.epoch + 1)
    epoch: int | None = connection.scalar(taken.returning(leases.c.epoch))
    return epoch


def release(connection: Connection, ladder: str, epoch: int) -> None:
    held = (leases.c.ladder == ladder) & (leases.c.epoch == epoch)
    connection.execute(update(leases).where(held).values(node=None))


def leave(connection: Connection, node: str) -> None:
    """Remove a node, which frees all of its ladders."""
    connection.execute(delete(nodes).where(nodes.c.id == node))


def fence(connection: Connection, epochs: Mapping[str, int]) -> None:
    """Keep these leases until the transaction ends, or raise LeaseLost."""
    # SQLite has one server, which its file lock sees to.
    if connection.dialect.name == "sqlite":
        return
    # Every commit of moves runs this, so it goes straight to the driver.
    held = connection.exec_driver_sql(
        "SELECT ladder, epoch FROM leases WHERE ladder = ANY(%(ladders)s) AND node IS NOT NULL "
        "FOR SHARE",
        {"ladders": list(epochs)},
    )
    if lost := epochs.items() - {(ladder, epoch) for ladder, epoch in held}:
        raise LeaseLost({ladder for ladder, _ in lost})


def shut_out_nodes(connection: Connection) -> None:
    """Raise InUse if a node is running, and let none start or wake until the transaction ends."""
    if connection.dialect.name == "sqlite":
        return
    connection.exec_driver_sql("LOCK TABLE nodes IN EXCLUSIVE MODE")
    _remove_lapsed_nodes(connection)
    if machines := connection.scalars(select(nodes.c.machine).distinct()).all():
        raise InUse(
            f"a Sixgun server on {', '.join(sorted(machines))} is using the database: stop every "
            "node first, or after a crash wait a few seconds for its lease to lapse"
        )


def _remove_lapsed_nodes(connection: Connection) -> None:
    # This and a renewal lock the same row, so a lease is either renewed or lost, and never both.
    connection.execute(delete(nodes).where(nodes.c.expires_ms <= NOW_MS))
