"""The first schema."""

from alembic import op

from sixgun_server.store.schema import metadata

revision = "1"
down_revision = None


def upgrade() -> None:
    metadata.create_all(op.get_bind())
    op.execute("INSERT INTO revision (id, number) VALUES (1, 0)")
