"""Unrated matches that an author or a visitor asks for. They are not kept over a restart."""

from collections.abc import Mapping

from sixgun.engine import holds, unwrap, wrap
from sixgun.match import parse_clock, show_clock
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig, Limits
from sixgun_server.errors import Forbidden, Invalid, NotNow, OverLimit, Refused
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.queues import ClosableQueue

MOST_MATCHES = 200
PATIENCE_S = 60.0
"""How long a challenge waits for one of its bots that has gone or may not play."""
_MOST_FAILED_STARTS = 3


class OpenChallenge:
    def __init__(
        self,
        caller: Caller,
        request: Challenge,
        ladder: LadderConfig,
        limits: Limits,
        connections: Mapping[str, Connection],
    ) -> None:
        self.owner = caller.owner
        self.bots = tuple(request.bots)
        self.matches = request.matches or 1
        self.updates = ClosableQueue[MatchSummary]()
        self._stuck_since: float | None = None
        self._failed_starts = 0
        if self.matches > MOST_MATCHES:
            raise OverLimit(f"a challenge is past the limit of {MOST_MATCHES} matches")
        ladder.rules.check_seats(len(self.bots))
        if len(set(self.bots)) < len(self.bots):
            raise Invalid("a bot can take only one seat in a match")
        for bot in self.bots:
            if bot not in connections:
                raise NotNow(f"{bot!r} is not connected to ladder {request.ladder}")
        seated = self._players = tuple(connections[bot].caller for bot in self.bots)
        if not any(each.owner == caller.owner for each in seated):
            raise Forbidden("one of a challenge's bots must be your own")
        if any(each.is_visitor and each.owner != caller.owner for each in seated):
            raise Forbidden("a visitor cannot be challenged")
        self.options = _options(request, ladder)
        times = _times_longer(self.options, ladder)
        if self.matches * times > limits.challenge_size:
            raise OverLimit(
                f"this challenge is as long as {self.matches * times:,.0f} ladder matches, "
                f"which is past the limit of {limits.challenge_size:,} (limits.challenge_size): "
                "ask for fewer matches or shorter ones"
            )
        self._clock = clock = ladder.time_control
        if request.HasField("time_control"):
            self._clock = parse_clock(show_clock(request.time_control))
        slower = self._clock.free_ms > clock.free_ms or self._clock.bank_ms > clock.bank_ms
        if slower and not all(each.is_house or each.owner == caller.owner for each in seated):
            raise OverLimit(
                f"against another author's bot, the limit is the ladder's clock: {ladder.clock}"
            )
        self._unplayed = list(range(self.matches))

    def next_fixture(self) -> Fixture | None:
        if not self._unplayed:
            return None
        turn = self._unplayed[0] % len(self.bots)
        players = self._players[turn:] + self._players[:turn]
        return Fixture(players, self.options, self._clock, challenger=self.owner)

    def offered(self) -> None:
        self._unplayed.pop(0)

    def lapsed(self, fixture: Fixture) -> None:
        self._unplayed.append(self.bots.index(fixture.bots[0]))

    def failed_to_start(self) -> None:
        self._failed_starts += 1
        if self._failed_starts == _MOST_FAILED_STARTS:
            self.updates.close(Refused("the server failed to start this challenge's matches"))

    def note_obstacle(self, obstacle: str | None, now: float) -> None:
        """Stop the challenge once it has been unable to go on for `PATIENCE_S`."""
        if obstacle is None:
            self._stuck_since = None
        elif self._stuck_since is None:
            self._stuck_since = now
        elif now > self._stuck_since + PATIENCE_S:
            self.updates.close(NotNow(f"the challenge has stopped: {obstacle}"))


def _options(request: Challenge, ladder: LadderConfig) -> GameOptions:
    if not request.HasField("options"):
        return ladder.game_options
    if not holds(ladder.rules, request.options):
        raise Invalid(
            f"ladder {request.ladder} plays {ladder.game}, and the options are not for it"
        )
    options = ladder.rules.settle(unwrap(ladder.rules, request.options))
    options.DiscardUnknownFields()
    return wrap(GameOptions, ladder.rules, options)


def _times_longer(options: GameOptions, ladder: LadderConfig) -> float:
    """Estimate how many of the ladder's matches one is worth. The game says which options count."""
    asked, usual = unwrap(ladder.rules, options), unwrap(ladder.rules, ladder.game_options)
    times = 1.0
    for name in ladder.rules.length_options:
        times *= max(1, getattr(asked, name) / max(1, getattr(usual, name)))
    return times
