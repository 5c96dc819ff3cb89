"""Record how far each ladder is pruned, who was erased, and when the last backup was made."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column(
        "ladders", sa.Column("pruned_through", sa.BigInteger(), nullable=False, server_default="0")
    )
    op.add_column("revision", sa.Column("backed_up_ms", sa.BigInteger(), nullable=True))
    op.create_table(
        "pseudonyms",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("pseudonym", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk_pseudonyms"),
    )
