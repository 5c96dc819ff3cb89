"""Ratings and tournaments."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
)

from sixgun_server.store.db.schema.base import metadata

# `standings` and `bot_records` are derived from the archive, and can be rebuilt. Every rating
# moves at each refit, so all of a ladder's are one row, which is one short write.
standings = Table(
    "standings",
    metadata,
    Column("ladder", Text, primary_key=True),
    # What it was fitted from: the last match's number, the last sanction and the closing time.
    Column("through", BigInteger, nullable=False),
    Column("sanction", BigInteger, nullable=False),
    Column("closed_ms", BigInteger),
    # A Leaderboard message and a BotStandings message.
    Column("leaderboard", LargeBinary, nullable=False),
    Column("bots", LargeBinary, nullable=False),
)

# What changes only when the bot itself has played.
bot_records = Table(
    "bot_records",
    metadata,
    Column("ladder", Text, primary_key=True),
    Column("bot", Text, primary_key=True),
    # The fields of ratings.board.Records. Its rows are little-endian 32-bit integers.
    Column("versions", JSON, nullable=False),
    Column("opponents", JSON, nullable=False),
    Column("head_to_head", LargeBinary, nullable=False),
    # A GetRatingHistoryResponse message.
    Column("history", LargeBinary, nullable=False),
)

tournaments = Table(
    "tournaments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("ladder", Text, nullable=False),
    Column("opens_ms", BigInteger, nullable=False),
    Column("closes_ms", BigInteger, nullable=False),
    Column("matches_per_pairing", Integer, nullable=False),
    Column("cancelled", Boolean, nullable=False),
    # As they stood when it was made. One from schema 1 gets its clock when a node next starts.
    Column("clock", Text),
    Column("rules_version", Integer, nullable=False, server_default="1"),
    Column("seats", Integer, nullable=False, server_default="2"),
    Column("budget", Integer, nullable=False, server_default="0"),
    Column("deadline_ms", BigInteger),
    # Whether the entries' `version`, `submitted` and `planned` are stored for good.
    Column("frozen", Boolean, nullable=False, server_default=false()),
    Column("final", Boolean, nullable=False, server_default=false()),
    # Every deal of a final is derived from this, which is never sent to anyone.
    Column("deal_key", LargeBinary),
    # The most stages, or 0 for the default. Once it is frozen, the number that it has.
    Column("stages", Integer, nullable=False, server_default="1"),
    Column("stage", Integer, nullable=False, server_default="1"),
    # Whether owners with a submission are entered. They have no entry's row until it is frozen.
    Column("automatic", Boolean, nullable=False, server_default=false()),
    Column("replay_of", Text, nullable=False, server_default=""),
)

tournament_entries = Table(
    "tournament_entries",
    metadata,
    Column("tournament", Text, ForeignKey(tournaments.c.name), primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("bot", Text, nullable=False),
    Column("entered_ms", BigInteger, nullable=False),
    Column("draw", BigInteger, nullable=False, server_default="0"),
    Column("version", Text, nullable=False, server_default=""),
    Column("submitted", Boolean, nullable=False, server_default=false()),
    # Whether it was in the field when that was frozen.
    Column("planned", Boolean, nullable=False, server_default=false()),
    # The operator's reason, which may be empty.
    Column("disqualified", Text),
    Column("stage", Integer, nullable=False, server_default="1"),
    # Why it was not planned: a name in store/tournaments/left_out.py.
    Column("left_out", Text),
)

# Where one owner's terms differ from the others'.
tournament_owners = Table(
    "tournament_owners",
    metadata,
    Column("tournament", Text, ForeignKey(tournaments.c.name), primary_key=True),
    Column("owner", Text, primary_key=True),
    # An extension. The tournament's own deadline holds if that is later.
    Column("deadline_ms", BigInteger),
    Column("withdrawn", Boolean, nullable=False, server_default=false()),
)
