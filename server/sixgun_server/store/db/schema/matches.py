"""The journal of live matches, and the archive of finished ones."""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from sixgun_server.store.db.schema.base import metadata

# A ladder has one host at a time, which numbers its rows and its matches. So within a ladder,
# unlike with a database sequence, a greater number was never committed sooner.
journal = Table(
    "journal",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("row", BigInteger, primary_key=True, autoincrement=False),
    Column("match_id", Text, nullable=False),
    Column("kind", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),
    sqlite_with_rowid=False,
)

logs = Table(
    "logs",
    metadata,
    Column("match_id", Text, primary_key=True),
    Column("ladder", Text, nullable=False),
    Column("number", BigInteger, nullable=False),
    # A gzip member, so that a shard is these values end to end.
    Column("log", LargeBinary, nullable=False),
    # A gzipped Notes message.
    Column("notes", LargeBinary),
    Index(None, "ladder", "number", unique=True),
)

# `matches` and `seats` are derived from the logs and the record of voids, and can be rebuilt,
# except for matches whose logs were pruned.
matches = Table(
    "matches",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("match_id", Text, nullable=False, unique=True),
    Column("game", Text, nullable=False),
    Column("tournament", Text, nullable=False),
    Column("rated", Boolean, nullable=False),
    Column("voided", Boolean, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    # A MatchSummary message.
    Column("summary", LargeBinary, nullable=False),
    Column("deal", Integer, nullable=False, server_default="0"),
    Index(None, "ended_ms", "match_id"),
    Index(None, "ladder", "ended_ms", "match_id"),
    Index(None, "tournament", "ended_ms", "match_id"),
)

seats = Table(
    "seats",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("seat", Integer, primary_key=True, autoincrement=False),
    Column("owner", Text, nullable=False),
    Column("bot", Text, nullable=False),
    Column("version", Text, nullable=False),
    # 0 if the log itself is void.
    Column("rank", Integer, nullable=False),
    Column("timeouts", Integer, nullable=False),
    Column("forfeited", Boolean, nullable=False),
    Column("ended_ms", BigInteger, nullable=False),
    Index(None, "bot", "ended_ms"),
    Index(None, "owner", "ended_ms"),
    sqlite_with_rowid=False,
)
