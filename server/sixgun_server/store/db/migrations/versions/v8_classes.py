"""Add the class roster, and give tournaments stages and extensions."""

revision = "8"
down_revision = "7"


def upgrade() -> None:
    pass
