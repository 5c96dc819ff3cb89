"""Every table. A change here needs a migration, and a test holds the two together."""

from sixgun_server.store.db.schema import (
    accounts,
    cluster,
    ladders,
    matches,
    standings,
    submissions,
)
from sixgun_server.store.db.schema.base import metadata

__all__ = ["accounts", "cluster", "ladders", "matches", "metadata", "standings", "submissions"]
