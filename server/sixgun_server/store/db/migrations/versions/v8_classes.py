"""Add the class roster, and give tournaments stages and extensions."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    # These defaults keep the terms of a stored tournament: one stage, and no automatic entry.
    columns: list[tuple[str, str, sa.types.TypeEngine[Any], Any]] = [
        ("tournaments", "stages", sa.Integer(), "1"),
        ("tournaments", "stage", sa.Integer(), "1"),
        ("tournaments", "automatic", sa.Boolean(), sa.false()),
        ("tournaments", "replay_of", sa.Text(), ""),
        ("tournament_entries", "stage", sa.Integer(), "1"),
    ]
    for table, name, kind, default in columns:
        op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))
    op.add_column("tournament_entries", sa.Column("left_out", sa.Text()))
    op.add_column("invites", sa.Column("owner", sa.Text()))
    op.add_column("tokens", sa.Column("invite", sa.Text()))
    op.create_table(
        "tournament_owners",
        sa.Column("tournament", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("deadline_ms", sa.BigInteger()),
        sa.Column("withdrawn", sa.Boolean(), nullable=False, server_default=sa.false()),
        sa.ForeignKeyConstraint(
            ["tournament"], ["tournaments.name"], name="fk_tournament_owners_tournament"
        ),
        sa.PrimaryKeyConstraint("tournament", "owner", name="pk_tournament_owners"),
    )
    op.create_table(
        "students",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("team", sa.Text(), nullable=False),
        sa.Column("student", sa.LargeBinary(), nullable=False),
        sa.Column("invite", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("registered", sa.Boolean(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_students"),
    )
