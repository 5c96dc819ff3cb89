"""The seats that are taken, by open offers and by live matches."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, TimeControl
from sixgun_server.callers import Caller
from sixgun_server.hosting.match_index import MatchIndex


@dataclass(frozen=True, slots=True)
class Deal:
    """The luck that a final's table plays from every seat. Only sandboxed bots may be given one."""

    number: int
    secret: bytes = field(default=b"", repr=False)
    nonces: tuple[bytes, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class Fixture:
    """A match to be played: who sits where, and on what terms."""

    players: tuple[Caller, ...]
    options: GameOptions
    time_control: TimeControl
    rated: bool = False
    tournament: str = ""
    challenger: str = ""
    """The owner who asked for it, if it is part of a challenge."""
    rules_version: int | None = None
    """None means the newest."""
    submitted: Mapping[str, str] = field(default_factory=dict)
    """The version of each bot that is to play from a sandbox. The others are connected."""
    deal: Deal | None = None
    """None means a new one."""
    later_deals: tuple[Deal, ...] = ()
    """The rest of its leg: more deals for the same seating, played by the same processes."""

    @classmethod
    def of(cls, header: Header) -> Self:
        players = tuple(Caller(player.owner, player.bot) for player in header.players)
        terms = header.options, header.time_control, header.rated
        deal = Deal(header.deal) if header.deal else None
        submitted = {player.bot: player.version for player in header.players if player.submitted}
        return cls(
            players, *terms, header.tournament, header.challenger, submitted=submitted, deal=deal
        )

    @cached_property
    def bots(self) -> tuple[str, ...]:
        return tuple(player.bot for player in self.players)


class Bookings:
    def __init__(self, owner_load: Counter[str]) -> None:
        self.house_tables = 0
        """How many of the matches have only house bots."""
        self._fixtures = MatchIndex[Fixture]()
        self._owner_load = owner_load

    def of(self, bot: str) -> Mapping[str, Fixture]:
        return self._fixtures.of(bot)

    def seats_of(self, owner: str) -> int:
        """Count an owner's seats on all of this node's ladders."""
        return self._owner_load[owner]

    def add(self, match_id: str, fixture: Fixture) -> None:
        self._fixtures.add(match_id, fixture)
        self._count(fixture, 1)

    def remove(self, match_id: str) -> Fixture:
        fixture = self._fixtures.remove(match_id)
        self._count(fixture, -1)
        return fixture

    def clear(self) -> None:
        for match_id in list(self._fixtures.by_id):
            self.remove(match_id)

    def _count(self, fixture: Fixture, change: int) -> None:
        self.house_tables += change * all(player.is_house for player in fixture.players)
        for player in fixture.players:
            self._owner_load[player.owner] += change
            if not self._owner_load[player.owner]:
                del self._owner_load[player.owner]
