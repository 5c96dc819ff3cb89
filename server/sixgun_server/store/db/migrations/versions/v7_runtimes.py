"""Record runtimes, and why a submitted seat waits."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"


def upgrade() -> None:
    for name in ("validated_runtimes", "unfit_runtimes", "our_fault"):
        op.add_column("submissions", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    for name in ("our_faults", "upload_faults"):
        column = sa.Column(name, sa.Integer(), nullable=False, server_default="0")
        op.add_column("submissions", column)
    op.add_column("workers", sa.Column("fingerprint", sa.Text(), nullable=False, server_default=""))
