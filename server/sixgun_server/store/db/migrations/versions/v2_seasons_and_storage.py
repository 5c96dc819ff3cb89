"""Keep each ladder's settings and each tournament's terms, and count owners' stored bytes."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("ladders", sa.Column("settings", sa.JSON(), nullable=True))
    op.add_column("ladders", sa.Column("retired_ms", sa.BigInteger(), nullable=True))
    op.add_column("tournaments", sa.Column("clock", sa.Text(), nullable=True))
    op.add_column(
        "tournaments", sa.Column("rules_version", sa.Integer(), nullable=False, server_default="1")
    )
    op.create_table(
        "storage_charges",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("subject", "kind", "owner", name="pk_storage_charges"),
    )
    op.create_table(
        "storage_totals",
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("bytes", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("owner", "kind", name="pk_storage_totals"),
    )
