"""The running nodes, and which of them hosts each ladder. With SQLite these stay empty."""

from sqlalchemy import JSON, BigInteger, Column, ForeignKey, Integer, Table, Text

from sixgun_server.store.db.schema.base import metadata

# A row for each process. All of its leases last as long as this row does, so renewing them never
# waits for the lock that a commit holds on a lease.
nodes = Table(
    "nodes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("machine", Text, nullable=False),
    # Where other nodes reach it, the certificate that it shows them, and what they must show it.
    Column("host", Text, nullable=False),
    Column("port", Integer, nullable=False),
    Column("certificate", Text, nullable=False),
    Column("secret", Text, nullable=False),
    # The names of those in its configuration.
    Column("ladders", JSON, nullable=False),
    # These two are by the database's clock.
    Column("joined_ms", BigInteger, nullable=False),
    Column("expires_ms", BigInteger, nullable=False),
    info={"transient": True},
)

leases = Table(
    "leases",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("node", Text, ForeignKey(nodes.c.id, ondelete="SET NULL")),
    # Goes up each time that the ladder is claimed, even by the node that had it.
    Column("epoch", BigInteger, nullable=False),
    info={"transient": True},
)
