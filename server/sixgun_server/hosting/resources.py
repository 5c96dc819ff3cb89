"""What all the ladders hosted by one node share."""

from collections import Counter
from dataclasses import dataclass, field
from math import inf

from sixgun_server.config import Config
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.commit import Committer
from sixgun_server.hosting.outages import Outages
from sixgun_server.hosting.quota import StorageQuota
from sixgun_server.hosting.slots import SlotQueue
from sixgun_server.hosting.snapshots import Snapshots
from sixgun_server.metrics import Metrics
from sixgun_server.store.db.database import Database


@dataclass(frozen=True)
class Exhibition:
    """House bots playing among themselves, as they do only in the demo."""

    tables: int = 0
    """How many such matches each ladder keeps going."""
    pace_s: float = 0
    """How long a house bot waits before a move when no author is at the table."""
    quotas: dict[str, int] = field(default_factory=dict)
    """For ladders named here, how many matches are still to finish before play stops."""

    def matches_left(self, ladder: str) -> float:
        return self.quotas.get(ladder, inf)

    def count_match(self, ladder: str) -> None:
        if ladder in self.quotas:
            self.quotas[ladder] -= 1


@dataclass(frozen=True)
class HostResources:
    config: Config
    db: Database
    metrics: Metrics
    clock: PlayClock
    committer: Committer
    exhibition: Exhibition
    quota: StorageQuota
    slots: SlotQueue
    snapshots: Snapshots
    outages: Outages = field(default_factory=Outages)
    owner_load: Counter[str] = field(default_factory=Counter)
    """Each owner's seats in live and offered matches. Only `Bookings` writes it."""
