"""Owners, bots, versions, tokens, invites, the roster, and the record of voids and bans."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from sixgun_server.store.db.schema.base import metadata

owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    # The name in lower case.
    Column("folded", Text, nullable=False, unique=True),
    Column("created_ms", BigInteger, nullable=False),
    # The id of the invite that it registered with. Empty if an operator added it.
    Column("invite", Text, nullable=False),
)

bots = Table(
    "bots",
    metadata,
    Column("name", Text, primary_key=True),
    Column("folded", Text, nullable=False, unique=True),
    Column("owner", Text, ForeignKey("owners.name"), nullable=False, index=True),
    Column("created_ms", BigInteger, nullable=False),
)

versions = Table(
    "versions",
    metadata,
    Column("bot", Text, ForeignKey("bots.name"), primary_key=True),
    Column("version", Text, primary_key=True),
    Column("first_seen_ms", BigInteger, nullable=False),
    Index(None, "bot", "first_seen_ms"),
)

tokens = Table(
    "tokens",
    metadata,
    # The token's SHA-256, in hexadecimal.
    Column("digest", Text, primary_key=True),
    # An admin's token has neither of these, an owner's has the first, and a bot's has both.
    Column("owner", Text, ForeignKey("owners.name"), index=True),
    Column("bot", Text, ForeignKey("bots.name")),
    Column("created_ms", BigInteger, nullable=False),
    # The id of the invite that an owner's token came from, which tells teammates' tokens apart.
    Column("invite", Text),
)

invites = Table(
    "invites",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("label", Text, nullable=False),
    Column("uses_left", Integer, nullable=False),
    Column("created_ms", BigInteger, nullable=False),
    Column("expires_ms", BigInteger),
    # Set for a student whose team has an owner: the invite joins that one, and is erased with it.
    Column("owner", Text),
)

# The class roster. Only an admin's calls read it.
students = Table(
    "students",
    metadata,
    # This and `team` are in the form in which they are compared: see support/class_list.py.
    Column("id", Text, primary_key=True),
    Column("number", Integer, nullable=False),
    Column("team", Text, nullable=False),
    # A Student message.
    Column("student", LargeBinary, nullable=False),
    # The personal invite's id. Its code is kept too, so that importing again prints the same list.
    Column("invite", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("registered", Boolean, nullable=False),
    # Set once the student or a teammate has registered.
    Column("owner", Text),
)

# Rows are only ever added, though an erasure takes its names and reasons out of them.
sanctions = Table(
    "sanctions",
    metadata,
    Column("number", BigInteger, primary_key=True, autoincrement=False),
    Column("at_ms", BigInteger, nullable=False),
    # "void", "ban", "unban" or "erase".
    Column("action", Text, nullable=False),
    # "match", "bot", "owner" or "erasure".
    Column("kind", Text, nullable=False),
    Column("subject", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Index(None, "kind", "subject"),
)

storage_charges = Table(
    "storage_charges",
    metadata,
    # What is stored, such as a match's id, and its kind: see store/accounts/storage.py.
    Column("subject", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("bytes", BigInteger, nullable=False),
)

# The sums of `storage_charges`. Each kind has its own row, so that no move waits on an upload.
storage_totals = Table(
    "storage_totals",
    metadata,
    Column("owner", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("bytes", BigInteger, nullable=False),
)

# What stands in the results for each erased owner and bot: see store/accounts/pseudonyms.py.
pseudonyms = Table(
    "pseudonyms",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("pseudonym", Text, nullable=False),
)
