"""A table that has submitted bots, and the state of each of their seats."""

import asyncio
from dataclasses import dataclass, field
from enum import Enum, auto
from math import inf

from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.store.submissions.assignments import Job, Priority


class SeatState(Enum):
    QUEUED = auto()
    """It waits for a slot."""
    LOADING = auto()
    """A worker is fetching, building or starting the bot."""
    READY = auto()
    """The sandbox has said hello, or has finished a match of its leg, and waits for the next."""
    STANDING_IN = auto()
    """The bot does not load. The server accepts its tournament match, and resigns it."""
    PLAYING = auto()
    AWAY = auto()
    """Its match is live, and its worker is unheard or being replaced. Its clock is held."""
    ABANDONED = auto()
    """Its match is live, and nobody will play it again."""
    REPORTING = auto()
    """Its last match is over. A stop before the worker's report would cost the owner the log."""


@dataclass(eq=False, slots=True)
class Seat:
    job: Job
    state: SeatState
    since: float
    """When it entered that state."""
    loaded_s: float = 0
    """How long the bot took to load."""
    matches: int = 0
    """How many it has finished."""
    resumptions: int = 0
    stand_in: asyncio.Task[None] | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.job.bot, self.job.version

    def enter(self, state: SeatState, now: float) -> None:
        if state is not self.state:
            if self.state is SeatState.LOADING:
                self.loaded_s = now - self.since
            self.state, self.since = state, now


@dataclass(eq=False, slots=True)
class Table:
    """From its reservation to the end of its last match."""

    fixture: Fixture
    """The match that is live, or is next."""
    seats: list[Seat] = field(default_factory=list)
    is_offered: bool = False
    match_id: str = ""
    """Empty unless the match is live."""
    placed_at: float = inf

    @property
    def is_waiting(self) -> bool:
        return not (self.is_offered or self.match_id)


def priority_of(fixture: Fixture) -> Priority:
    return Priority.TOURNAMENT if fixture.tournament else Priority.LADDER
