"""Unrated matches that an author or a visitor asks for. They are not kept over a restart."""

from collections.abc import Iterator, Mapping

from sixgun.match import parse_clock, show_clock
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.config import LadderConfig
from sixgun_server.errors import Forbidden, Invalid, NotNow, OverLimit
from sixgun_server.hosting.connections.entrant import Entrant
from sixgun_server.hosting.scheduling.offers import Fixture
from sixgun_server.queues import ClosableQueue

MOST_MATCHES = 200
PATIENCE_S = 60.0
"""How long a challenge waits for one of its bots that has gone or may not play."""


class OpenChallenge:
    def __init__(
        self,
        caller: Caller,
        request: Challenge,
        ladder: LadderConfig,
        entrants: Mapping[str, Entrant],
    ) -> None:
        self.owner = caller.owner
        self.bots = tuple(request.bots)
        self.matches = request.matches or 1
        self.updates = ClosableQueue[MatchSummary]()
        self.stuck_since: float | None = None
        if self.matches > MOST_MATCHES:
            raise OverLimit(f"a challenge is past the limit of {MOST_MATCHES} matches")
        ladder.rules.check_seats(len(self.bots))
        if len(set(self.bots)) < len(self.bots):
            raise Invalid("a bot can take only one seat in a match")
        for bot in self.bots:
            if bot not in entrants or entrants[bot].link is None:
                raise NotNow(f"{bot!r} is not connected to ladder {request.ladder}")
        seated = [entrants[bot].caller for bot in self.bots]
        if not any(each.owner == caller.owner for each in seated):
            raise Forbidden("one of a challenge's bots must be your own")
        if any(each.is_visitor and each.owner != caller.owner for each in seated):
            raise Forbidden("a visitor cannot be challenged")
        self.options = _options(request, ladder)
        self._clock = clock = ladder.time_control
        if request.HasField("time_control"):
            self._clock = parse_clock(show_clock(request.time_control))
        slower = self._clock.free_ms > clock.free_ms or self._clock.bank_ms > clock.bank_ms
        if slower and not all(each.is_house or each.owner == caller.owner for each in seated):
            raise OverLimit(
                f"against another author's bot, the limit is the ladder's clock: {ladder.clock}"
            )
        self._unplayed = list(range(self.matches))

    def fixtures(self) -> Iterator[Fixture]:
        """The next match to offer, again and again for as long as each is taken."""
        while self._unplayed:
            turn = self._unplayed[0] % len(self.bots)
            bots = self.bots[turn:] + self.bots[:turn]
            yield Fixture(bots, self.options, self._clock, challenge=self)

    def offered(self) -> None:
        self._unplayed.pop(0)

    def lapsed(self, fixture: Fixture) -> None:
        self._unplayed.append(self.bots.index(fixture.bots[0]))


def _options(request: Challenge, ladder: LadderConfig) -> GameOptions:
    if not request.HasField("options"):
        return ladder.game_options
    if request.options.WhichOneof("game") != ladder.game:
        raise Invalid(
            f"ladder {request.ladder} plays {ladder.game}, and the options are not for it"
        )
    options = ladder.rules.settle(getattr(request.options, ladder.game))
    options.DiscardUnknownFields()
    return GameOptions(**{ladder.game: options})
