"""The server's settings. `config.file` reads them, and docs/operating.md explains each key."""

import re
from datetime import UTC, datetime
from functools import cached_property
from ipaddress import IPv6Address, ip_network
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sixgun import games
from sixgun.engine import unwrap, wrap
from sixgun.games import AnyGame
from sixgun.match import parse_clock
from sixgun.sandbox.limits import DEFAULT_LIMITS
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import TimeControl
from sixgun.v1.worker_service_pb2 import SandboxLimits
from sixgun_server import names


def _reject_bool(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _reject_number(value: object) -> object:
    # Pydantic would read 2027 as seconds since 1970.
    if isinstance(value, int | float) or (isinstance(value, str) and value.isdigit()):
        raise ValueError("should be a time with its offset, such as 2030-06-01T18:00:00Z")
    return value


def _network(value: object) -> object:
    try:
        return ip_network(str(value).strip(" []"), strict=False)
    except ValueError:
        raise ValueError("should be an IP address, or a network such as 10.0.0.0/8") from None


def _ladder_name(name: str) -> str:
    if not names.NAME.fullmatch(name) or name != name.lower():
        raise ValueError(f"a ladder's name is in lower case, and {names.NAME_RULE}")
    return name


# gRPC's options and the protocol's counts are 32 bits wide.
Count = Annotated[int, Field(ge=0, lt=1 << 31), BeforeValidator(_reject_bool)]
Positive = Annotated[int, Field(ge=1, lt=1 << 31), BeforeValidator(_reject_bool)]
Port = Annotated[int, Field(ge=0, le=65535), BeforeValidator(_reject_bool)]
Minutes = Annotated[float, Field(ge=0, le=525_600), BeforeValidator(_reject_bool)]
Days = Annotated[float, Field(ge=0, le=36_500), BeforeValidator(_reject_bool)]
Network = Annotated[IPvAnyNetwork, BeforeValidator(_network)]
Moment = Annotated[
    AwareDatetime,
    # With an offset, a time at either end of the calendar falls outside a Timestamp.
    Field(ge=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9999, 1, 1, tzinfo=UTC)),
    BeforeValidator(_reject_number),
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class LadderConfig(_Section):
    past_season: ClassVar[bool] = False

    game: str
    seats: Positive = 2
    options: dict[str, bool | int | str] = {}
    clock: str = "1+30"
    bots: Literal["connected", "submitted", "both"] = "connected"
    house_bots: list[str] = ["random", "heuristic"]
    matches_per_hour: Count = 600
    """For each bot. 0 lifts the cap."""
    closes: Moment | None = None
    inactive_days: Days = 14
    """How long a bot keeps its rank without a rated match. 0 means for ever."""

    @model_validator(mode="before")
    @classmethod
    def _defaults_of_the_game(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("game") not in games.NAMES:
            return values
        try:
            game = games.get(values["game"])
        except games.UnknownGame:
            return values  # The field's validator reports it.
        house = {} if "house_bots" in values else {"house_bots": names.default_house_bots(game)}
        return {"seats": game.seats[0]} | house | values

    @field_validator("game")
    @classmethod
    def _known_game(cls, game: str) -> str:
        return games.get(game).name

    @field_validator("seats")
    @classmethod
    def _playable_seats(cls, seats: int, info: ValidationInfo) -> int:
        if "game" in info.data:
            games.get(info.data["game"]).check_seats(seats)
        return seats

    @field_validator("options", mode="before")
    @classmethod
    def _playable_options(cls, options: object, info: ValidationInfo) -> object:
        if "game" in info.data and isinstance(options, dict):
            games.get(info.data["game"]).options(options)
        return options

    @field_validator("clock")
    @classmethod
    def _playable_clock(cls, clock: str) -> str:
        parse_clock(clock)
        return clock

    @field_validator("house_bots")
    @classmethod
    def _installed_bots(cls, bots: list[str], info: ValidationInfo) -> list[str]:
        installed = names.house_bot_names()
        for bot in bots:
            if bot not in installed:
                raise ValueError(f"unknown house bot {bot!r}; there are {', '.join(installed)}")
            game = info.data.get("game")
            if game and (why := names.house_bot_refusal(bot, games.get(game))):
                raise ValueError(why)
            if bots.count(bot) > 1:
                raise ValueError(f"{bot!r} is listed twice")
        return bots

    @property
    def takes_submissions(self) -> bool:
        return self.bots != "connected"

    @cached_property
    def rules(self) -> AnyGame:
        return games.get(self.game)

    @cached_property
    def game_options(self) -> GameOptions:
        return wrap(GameOptions, self.rules, self.rules.options(self.options))

    @cached_property
    def time_control(self) -> TimeControl:
        return parse_clock(self.clock)

    @cached_property
    def rated(self) -> bool:
        return self.rules.is_fair_online(unwrap(self.rules, self.game_options))


class PastSeason(LadderConfig):
    """A ladder that has left the file, as the database remembers it. No match starts on it."""

    past_season: ClassVar[bool] = True

    stored_options: bytes

    @cached_property
    def game_options(self) -> GameOptions:
        return GameOptions.FromString(self.stored_options)


class Limits(_Section):
    """`sixgun-server init` copies each field's docstring into the file that it writes."""

    frame_bytes: Positive = 1 << 20
    """The largest frame or request that the server reads."""
    messages_per_second: Positive = 20_000
    """Messages from a bot on one stream."""
    outbox_bytes: Positive = 16 << 20
    """What may wait for a bot that is not reading, before its stream is dropped."""
    streams_per_owner: Positive = 32
    """Play streams on one node."""
    live_matches_per_owner: Positive = 256
    """Matches that an owner's bots play at once."""
    challenges_per_owner: Count = 4
    """Challenges that an owner has open on one ladder."""
    challenge_size: Positive = 20_000
    """A challenge's matches, times how much longer than the ladder's its options make them."""
    note_bytes_per_match: Count = 512 << 10
    """One seat's notes in one match. Later notes are dropped, and their moves still play."""
    stored_bytes_per_owner: Annotated[
        int, Field(ge=1, lt=1 << 62), BeforeValidator(_reject_bool)
    ] = 2 << 30
    """What the server keeps for an owner, such as its notes and the logs of its challenges."""
    submission_bytes: Positive = 256 << 20
    """One upload of a bot, as it is packed."""
    spectators: Count = 200
    """Matches being watched, and downloads under way, on one node."""
    page_size: Positive = 500
    """Rows in one page of a query."""
    suspension_minutes: Minutes = 10
    """How long a bot that keeps timing out or ignoring offers sits out."""
    bots_per_owner: Positive = 20
    """Bots that an author can add. An operator can add more."""
    versions_per_hour: Positive = 120
    """New versions of one bot."""
    failed_logins_per_minute: Positive = 30
    """Bad tokens and invite codes from one address. Good ones always work."""
    calls_per_second: Positive = 100
    """Calls from one owner, or one address without a token. Faster ones are slowed down."""
    calls_at_once: Positive = 64
    """Open calls from one owner, or one address without a token."""
    account_changes_per_minute: Positive = 60
    """New bots, new tokens and changes to tournament entries that one owner asks for."""
    site_requests_per_second: Positive = 10
    """Pages and JSON for one address, and five times that for all. Faster ones are slowed down."""
    visitors: Count = 16
    """People playing in their browsers on one node."""
    visitors_per_address: Positive = 4
    """The same from one address."""
    visitor_away_seconds: Positive = 60
    """How long a visitor who has left the page keeps the seat, before resigning."""


class Tls(_Section):
    certificate: Path
    key: Path


class Site(_Section):
    take_a_seat: bool = False
    house_pause_seconds: Annotated[float, Field(ge=0, le=10), BeforeValidator(_reject_bool)] = 0.6
    """How long a house bot waits before each move at a visitor's table. A race triples it."""
    address: str | None = None
    """Where the site tells bots to connect. Unset means the page's own host, and `port`."""
    sdk: str | None = None
    """What the site tells authors to give to `pip install`."""

    @field_validator("sdk")
    @classmethod
    def _safe_in_double_quotes(cls, sdk: str | None) -> str | None:
        if sdk and (re.search(r'["$`\\]|^\s*-|^\s*pip\d? ', sdk) or not sdk.isprintable()):
            raise ValueError("should be only what follows `pip install`: a URL, with no quotes")
        return (sdk or "").strip() or None


class Cluster(_Section):
    """These matter only with PostgreSQL."""

    address: str | None = None
    """The host name or IP address at which other nodes reach this one. Unset means `host`."""
    port: Port = 0
    lease_seconds: Annotated[float, Field(ge=2, le=600), BeforeValidator(_reject_bool)] = 8

    @field_validator("address")
    @classmethod
    def _host_without_port(cls, address: str | None) -> str | None:
        if address and not re.fullmatch(r"[A-Za-z0-9._-]+", address):
            try:
                IPv6Address(address.removeprefix("[").removesuffix("]"))
            except ValueError:
                raise ValueError("should be a host name or IP address, with no port") from None
        return address or None


class Sandbox(_Section):
    """What a submitted bot may use. `sixgun-server init` copies the docstrings into its file."""

    runtime: Path | None = None
    """A folder of more packages and programs, for the bots in this server's own slots."""
    memory_mb: Positive = DEFAULT_LIMITS.memory_mb
    """Memory, over all of a bot's processes."""
    processes: Positive = DEFAULT_LIMITS.processes
    """Processes and threads at once."""
    tmp_mb: Positive = DEFAULT_LIMITS.tmp_mb
    """Files in /tmp."""
    output_mb: Positive = DEFAULT_LIMITS.output_mb
    """All that a bot writes in one match."""
    cpu_seconds: Positive = DEFAULT_LIMITS.cpu_seconds
    """Processor time in one match."""
    load_seconds: Positive = DEFAULT_LIMITS.load_seconds
    """From a bot's start until it is ready."""
    build_seconds: Positive = DEFAULT_LIMITS.build_seconds
    """The time that a build may take."""
    build_memory_mb: Positive = DEFAULT_LIMITS.build_memory_mb
    """Memory for a build's processes and files."""
    lease_seconds: Annotated[float, Field(ge=2, le=600), BeforeValidator(_reject_bool)] = 15
    """How long a worker may go unheard before its matches go to another."""

    def limits(self) -> SandboxLimits:
        return SandboxLimits(**self.model_dump(exclude={"runtime", "lease_seconds"}))


class Config(_Section):
    data: Path = Path("sixgun-data")
    database: str | None = None
    """A URL. Unset means SQLite in the data folder."""
    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Port = 7600
    http_port: Annotated[Port, Field(validate_default=True)] = 7680
    tls: Tls | None = None
    insecure: bool = False
    """Allows listening beyond loopback without TLS."""
    trusted_proxies: list[Network] = []
    """Proxies whose X-Forwarded-For header is believed, on both ports."""
    slots: Annotated[Count, Field(le=1024)] = 0
    """How many submitted bots this machine runs at once."""
    sandbox: Sandbox = Sandbox()
    limits: Limits = Limits()
    site: Site = Site()
    cluster: Cluster = Cluster()
    ladders: dict[Annotated[str, AfterValidator(_ladder_name)], LadderConfig] = Field(
        default_factory=lambda: {name: LadderConfig(game=name) for name in games.NAMES}
    )

    @field_validator("http_port")
    @classmethod
    def _distinct_port(cls, http_port: int, info: ValidationInfo) -> int:
        if http_port and http_port == info.data.get("port"):
            raise ValueError(f"should differ from port, which is {http_port} too")
        return http_port

    @field_validator("ladders")
    @classmethod
    def _at_least_one_ladder(cls, ladders: dict[str, LadderConfig]) -> dict[str, LadderConfig]:
        if not ladders:
            raise ValueError("declare at least one, as a [ladders.NAME] table with a game")
        return ladders
