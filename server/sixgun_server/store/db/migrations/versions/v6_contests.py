"""Give tournaments any seat count, a budget, a deadline and shared deals."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    def add(table: str, name: str, kind: sa.types.TypeEngine[Any], default: Any = None) -> None:
        op.add_column(
            table, sa.Column(name, kind, nullable=default is None, server_default=default)
        )

    add("tournaments", "seats", sa.Integer(), "2")
    add("tournaments", "budget", sa.Integer(), "0")
    add("tournaments", "deadline_ms", sa.BigInteger())
    add("tournaments", "frozen", sa.Boolean(), sa.false())
    add("tournaments", "final", sa.Boolean(), sa.false())
    add("tournaments", "deal_key", sa.LargeBinary())
    add("tournament_entries", "draw", sa.BigInteger(), "0")
    add("tournament_entries", "version", sa.Text(), "")
    add("tournament_entries", "submitted", sa.Boolean(), sa.false())
    add("tournament_entries", "planned", sa.Boolean(), sa.false())
    add("tournament_entries", "disqualified", sa.Text())
    add("matches", "deal", sa.Integer(), "0")
