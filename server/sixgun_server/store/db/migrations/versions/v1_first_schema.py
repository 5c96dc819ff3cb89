"""The first schema. A released migration never changes: add another."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "bot_records",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("bot", sa.Text(), nullable=False),
        sa.Column("versions", sa.JSON(), nullable=False),
        sa.Column("opponents", sa.JSON(), nullable=False),
        sa.Column("head_to_head", sa.LargeBinary(), nullable=False),
        sa.Column("history", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("ladder", "bot", name="pk_bot_records"),
    )
    op.create_table(
        "invites",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("uses_left", sa.Integer(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("expires_ms", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_invites"),
        sa.UniqueConstraint("digest", name="uq_invites_digest"),
    )
    op.create_table(
        "journal",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("row", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("match_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Integer(), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("ladder", "row", name="pk_journal"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ladders",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("game", sa.Text(), nullable=False),
        sa.Column("seats", sa.Integer(), nullable=False),
        sa.Column("options", sa.LargeBinary(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("closed_ms", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("name", name="pk_ladders"),
    )
    op.create_table(
        "logs",
        sa.Column("match_id", sa.Text(), nullable=False),
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.Column("log", sa.LargeBinary(), nullable=False),
        sa.Column("notes", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("match_id", name="pk_logs"),
    )
    op.create_index("ix_logs_ladder_number", "logs", ["ladder", "number"], unique=True)
    op.create_table(
        "matches",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("match_id", sa.Text(), nullable=False),
        sa.Column("game", sa.Text(), nullable=False),
        sa.Column("tournament", sa.Text(), nullable=False),
        sa.Column("rated", sa.Boolean(), nullable=False),
        sa.Column("voided", sa.Boolean(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=False),
        sa.Column("summary", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("ladder", "number", name="pk_matches"),
        sa.UniqueConstraint("match_id", name="uq_matches_match_id"),
    )
    op.create_index("ix_matches_ended_ms_match_id", "matches", ["ended_ms", "match_id"])
    op.create_index(
        "ix_matches_ladder_ended_ms_match_id", "matches", ["ladder", "ended_ms", "match_id"]
    )
    op.create_index(
        "ix_matches_tournament_ended_ms_match_id", "matches", ["tournament", "ended_ms", "match_id"]
    )
    op.create_table(
        "nodes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("machine", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("port", sa.Integer(), nullable=False),
        sa.Column("certificate", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("ladders", sa.JSON(), nullable=False),
        sa.Column("joined_ms", sa.BigInteger(), nullable=False),
        sa.Column("expires_ms", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
    )
    op.create_table(
        "owners",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.Column("invite", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_owners"),
        sa.UniqueConstraint("folded", name="uq_owners_folded"),
    )
    op.create_table(
        "revision",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("number", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_revision"),
    )
    op.create_table(
        "sanctions",
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at_ms", sa.BigInteger(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_sanctions"),
    )
    op.create_index("ix_sanctions_kind_subject", "sanctions", ["kind", "subject"])
    op.create_table(
        "seats",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("number", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("seat", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("bot", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("rank", sa.Integer(), nullable=False),
        sa.Column("timeouts", sa.Integer(), nullable=False),
        sa.Column("forfeited", sa.Boolean(), nullable=False),
        sa.Column("ended_ms", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("ladder", "number", "seat", name="pk_seats"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_seats_bot_ended_ms", "seats", ["bot", "ended_ms"])
    op.create_index("ix_seats_owner_ended_ms", "seats", ["owner", "ended_ms"])
    op.create_table(
        "standings",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("through", sa.BigInteger(), nullable=False),
        sa.Column("sanction", sa.BigInteger(), nullable=False),
        sa.Column("closed_ms", sa.BigInteger(), nullable=True),
        sa.Column("leaderboard", sa.LargeBinary(), nullable=False),
        sa.Column("bots", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("ladder", name="pk_standings"),
    )
    op.create_table(
        "tournaments",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("opens_ms", sa.BigInteger(), nullable=False),
        sa.Column("closes_ms", sa.BigInteger(), nullable=False),
        sa.Column("matches_per_pairing", sa.Integer(), nullable=False),
        sa.Column("cancelled", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_tournaments"),
    )
    op.create_table(
        "bots",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("folded", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="fk_bots_owner"),
        sa.PrimaryKeyConstraint("name", name="pk_bots"),
        sa.UniqueConstraint("folded", name="uq_bots_folded"),
    )
    op.create_index("ix_bots_owner", "bots", ["owner"])
    op.create_table(
        "leases",
        sa.Column("ladder", sa.Text(), nullable=False),
        sa.Column("node", sa.Text(), nullable=True),
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["node"], ["nodes.id"], name="fk_leases_node", ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("ladder", name="pk_leases"),
    )
    op.create_table(
        "tournament_entries",
        sa.Column("tournament", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("bot", sa.Text(), nullable=False),
        sa.Column("entered_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tournament"], ["tournaments.name"], name="fk_tournament_entries_tournament"
        ),
        sa.PrimaryKeyConstraint("tournament", "owner", name="pk_tournament_entries"),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("bot", sa.Text(), nullable=True),
        sa.Column("created_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["bot"], ["bots.name"], name="fk_tokens_bot"),
        sa.ForeignKeyConstraint(["owner"], ["owners.name"], name="fk_tokens_owner"),
        sa.PrimaryKeyConstraint("digest", name="pk_tokens"),
    )
    op.create_index("ix_tokens_owner", "tokens", ["owner"])
    op.create_table(
        "versions",
        sa.Column("bot", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("first_seen_ms", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["bot"], ["bots.name"], name="fk_versions_bot"),
        sa.PrimaryKeyConstraint("bot", "version", name="pk_versions"),
    )
    op.create_index("ix_versions_bot_first_seen_ms", "versions", ["bot", "first_seen_ms"])
    op.execute("INSERT INTO revision (id, number) VALUES (1, 0)")
