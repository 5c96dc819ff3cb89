"""What an operator can set."""

from functools import cached_property
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ConfigDict

from sixgun import games
from sixgun.games import AnyGame
from sixgun.match import parse_clock
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import TimeControl


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class LadderConfig(_Section):
    game: str
    seats: int = 2
    options: dict[str, bool | int | str] = {}
    clock: str = "1+30"
    house_bots: list[str] = ["random", "heuristic"]
    matches_per_hour: int = 600
    """For each bot. 0 lifts the cap."""
    closes: AwareDatetime | None = None

    @cached_property
    def rules(self) -> AnyGame:
        return games.get(self.game)

    @cached_property
    def game_options(self) -> GameOptions:
        return GameOptions(**{self.game: self.rules.options(self.options)})

    @cached_property
    def time_control(self) -> TimeControl:
        return parse_clock(self.clock)

    @cached_property
    def rated(self) -> bool:
        return self.rules.is_fair_online(getattr(self.game_options, self.game))


class Limits(_Section):
    frame_bytes: int = 1 << 20
    messages_per_second: int = 20_000
    """For each stream."""
    outbox_bytes: int = 16 << 20
    streams_per_owner: int = 32
    live_matches_per_owner: int = 256
    challenges_per_owner: int = 4
    spectators: int = 200
    """For each node."""
    page_size: int = 500
    suspension_minutes: float = 10


class Tls(_Section):
    certificate: Path
    key: Path


class Site(_Section):
    take_a_seat: bool = False


class Config(_Section):
    data: Path = Path("sixgun-data")
    database: str | None = None
    """A URL. Unset means SQLite in the data folder."""
    host: str = "127.0.0.1"
    port: int = 7600
    http_port: int = 7680
    tls: Tls | None = None
    insecure: bool = False
    """Allows listening beyond loopback without TLS."""
    limits: Limits = Limits()
    site: Site = Site()
    ladders: dict[str, LadderConfig] = {name: LadderConfig(game=name) for name in games.NAMES}
