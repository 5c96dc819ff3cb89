"""The state of each ladder, and the counter by which nodes notice a change."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Integer, LargeBinary, Table, Text

from sixgun_server.store.db.schema.base import metadata

ladders = Table(
    "ladders",
    metadata,
    Column("name", Text, primary_key=True),
    # What its ratings are ratings of. These may not change once it has a match.
    Column("game", Text, nullable=False),
    Column("seats", Integer, nullable=False),
    Column("options", LargeBinary, nullable=False),
    Column("paused", Boolean, nullable=False),
    Column("closed_ms", BigInteger),
    # Its other keys as they last stood in the file. Null if it left the file before they were kept.
    Column("settings", JSON),
    # When it was first hosted as a past season.
    Column("retired_ms", BigInteger),
    # The logs up to this number have been deleted, and their results kept.
    Column("pruned_through", BigInteger, nullable=False, server_default="0"),
)

suspensions = Table(
    "suspensions",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("bot", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    Column("until_ms", BigInteger, nullable=False),
)

revision = Table(
    "revision",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("number", BigInteger, nullable=False),
    # When a node last sent a whole backup.
    Column("backed_up_ms", BigInteger),
)
