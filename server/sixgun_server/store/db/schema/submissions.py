"""Submitted bots, their archives and logs, and the workers that run them."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from sixgun_server.store.db.schema.base import metadata

submissions = Table(
    "submissions",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("bot", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("owner", Text, nullable=False, index=True),
    # "pending", "valid" or "failed".
    Column("state", Text, nullable=False),
    Column("submitted_ms", BigInteger, nullable=False),
    Column("archive", Text, nullable=False, unique=True),
    Column("sha256", Text, nullable=False),
    Column("bytes", BigInteger, nullable=False),
    Column("matches", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("peak_memory_bytes", BigInteger, nullable=False),
    Column("peak_cpu_ms", BigInteger, nullable=False),
    # A SandboxOutcome.
    Column("validation", LargeBinary),
    # Runtimes' fingerprints, between spaces: see `placement.Runtimes`.
    Column("validated_runtimes", Text, nullable=False, server_default=""),
    Column("unfit_runtimes", Text, nullable=False, server_default=""),
    # The last failure that was not the bot's, and how many there have been in a row.
    Column("our_fault", Text, nullable=False, server_default=""),
    Column("our_faults", Integer, nullable=False, server_default="0"),
    # Those of them in which a worker that could run other bots could not validate this one.
    Column("upload_faults", Integer, nullable=False, server_default="0"),
)

# Each time that an owner submitted, activated or withdrew. A bot's last choice that passed
# validation is the one in force, so what was active at any moment can be looked up later.
submission_choices = Table(
    "submission_choices",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("bot", Text, primary_key=True),
    Column("at_ms", BigInteger, primary_key=True, autoincrement=False),
    # Null for a withdrawal.
    Column("version", Text),
)

archive_parts = Table(
    "archive_parts",
    metadata,
    Column("archive", Text, primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("owner", Text, nullable=False),
    Column("stored_ms", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
    # How many rows a backup or a move holds in memory.
    info={"batch": 8},
)

runs = Table(
    "runs",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("ladder", Text, nullable=False),
    Column("bot", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    Column("match_id", Text, nullable=False),
    Column("failed", Boolean, nullable=False),
    # A SandboxOutcome.
    Column("outcome", LargeBinary, nullable=False),
    Index(None, "ladder", "bot", "ended_ms"),
)

worker_tokens = Table(
    "worker_tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("created_ms", BigInteger, nullable=False),
)

# A row for each worker process. The leases of all its assignments last as long as this row does.
workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("token_name", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("slots", Integer, nullable=False),
    # A SandboxRuntime.
    Column("runtime", LargeBinary, nullable=False),
    # These two are by the database's clock.
    Column("expires_ms", BigInteger, nullable=False),
    Column("failed_ms", BigInteger, nullable=False),
    Column("fingerprint", Text, nullable=False, server_default=""),
    info={"transient": True},
)

assignments = Table(
    "assignments",
    metadata,
    Column("id", Text, primary_key=True),
    # The assignments of one reservation get their slots together.
    Column("reservation", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("since_ms", BigInteger, nullable=False),
    # An Assignment.Kind.
    Column("kind", Integer, nullable=False),
    Column("ladder", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("bot", Text, nullable=False),
    Column("version", Text, nullable=False),
    # It opens one archive and one seat until the assignment ends, so it is kept as it is.
    Column("token", Text, nullable=False, unique=True),
    # Null while it is queued.
    Column("worker", Text),
    # Its host has no more use for it. It keeps its slot until the worker has let it go.
    Column("stopped", Boolean, nullable=False),
    # A SandboxOutcome.Status, once it has ended. Its host then reads the row and deletes it.
    Column("status", Integer),
    info={"transient": True},
)
