"""Submitted bots, and the workers that run them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def _required(kind: type[sa.types.TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind(), nullable=False, autoincrement=False) for name in names]


def upgrade() -> None:
    op.create_table(
        "submissions",
        *_required(sa.Text, "ladder", "bot", "version", "owner", "state", "archive", "sha256"),
        *_required(sa.BigInteger, "submitted_ms", "bytes", "peak_memory_bytes", "peak_cpu_ms"),
        *_required(sa.Integer, "matches", "failures"),
        sa.Column("validation", sa.LargeBinary()),
        sa.PrimaryKeyConstraint("ladder", "bot", "version", name="pk_submissions"),
        sa.UniqueConstraint("archive", name="uq_submissions_archive"),
    )
    op.create_index("ix_submissions_owner", "submissions", ["owner"])
    op.create_table(
        "submission_choices",
        *_required(sa.Text, "ladder", "bot"),
        *_required(sa.BigInteger, "at_ms"),
        sa.Column("version", sa.Text()),
        sa.PrimaryKeyConstraint("ladder", "bot", "at_ms", name="pk_submission_choices"),
    )
    op.create_table(
        "archive_parts",
        *_required(sa.Text, "archive", "owner"),
        *_required(sa.Integer, "number"),
        *_required(sa.BigInteger, "stored_ms"),
        *_required(sa.LargeBinary, "data"),
        sa.PrimaryKeyConstraint("archive", "number", name="pk_archive_parts"),
    )
    op.create_table(
        "runs",
        *_required(sa.Text, "assignment", "ladder", "bot", "version", "match_id"),
        *_required(sa.BigInteger, "ended_ms"),
        *_required(sa.Boolean, "failed"),
        *_required(sa.LargeBinary, "outcome"),
        sa.PrimaryKeyConstraint("assignment", name="pk_runs"),
    )
    op.create_index("ix_runs_ladder_bot_ended_ms", "runs", ["ladder", "bot", "ended_ms"])
    op.create_table(
        "worker_tokens",
        *_required(sa.Text, "name", "digest"),
        *_required(sa.BigInteger, "created_ms"),
        sa.PrimaryKeyConstraint("name", name="pk_worker_tokens"),
        sa.UniqueConstraint("digest", name="uq_worker_tokens_digest"),
    )
    op.create_table(
        "workers",
        *_required(sa.Text, "id", "token_name", "name"),
        *_required(sa.Integer, "slots"),
        *_required(sa.LargeBinary, "runtime"),
        *_required(sa.BigInteger, "expires_ms", "failed_ms"),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "assignments",
        *_required(sa.Text, "id", "reservation", "ladder", "owner", "bot", "version", "token"),
        *_required(sa.Integer, "priority", "kind"),
        *_required(sa.BigInteger, "since_ms"),
        *_required(sa.Boolean, "stopped"),
        sa.Column("worker", sa.Text()),
        sa.Column("status", sa.Integer()),
        sa.PrimaryKeyConstraint("id", name="pk_assignments"),
        sa.UniqueConstraint("token", name="uq_assignments_token"),
    )
