"""Who plays next: tournaments first, then challenges, then the ladder. And why others wait."""

from collections import Counter
from collections.abc import Callable
from math import ceil, inf
from random import Random

from sixgun.v1.log_pb2 import Header
from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.errors import NotNow
from sixgun_server.hosting import messages
from sixgun_server.hosting.connections.entrant import HOUR_MS, STRIKES_TO_SUSPEND, Entrant
from sixgun_server.hosting.play.tables import Tables
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.challenges import PATIENCE_S, OpenChallenge
from sixgun_server.hosting.scheduling.offers import Fixture, Offers
from sixgun_server.hosting.scheduling.tournaments import Pairing, Tournaments
from sixgun_server.ratings.matchmaking import Candidate, Matchmaker
from sixgun_server.store.ladders.ladders import LadderState
from sixgun_server.times import wall_ms

_QUIET_S = 2.0
"""A wait for an opponent that is shorter than this is not worth a message."""
HOLD_S = 20.0
"""How long a free seat is kept for a challenge or a tournament whose other bots are busy."""
_SHARES_OF_A_BOT = 4


class Scheduler:
    def __init__(
        self,
        name: str,
        services: HostResources,
        tables: Tables,
        offers: Offers,
        estimate: Callable[[str, str], tuple[float, float]],
    ) -> None:
        self.state = LadderState()
        self.present: dict[str, Entrant] = {}
        self.free: dict[str, Entrant] = {}
        """Those present that may have room. The rest need no look until something ends."""
        self.authors: Counter[str] = Counter()
        self.challenges: list[OpenChallenge] = []
        self.tournaments = Tournaments(services.db, name)
        self.pairings: dict[str, Pairing] = {}
        """The tournament matches that are offered, live or not yet stored."""
        self._name = name
        self._services = services
        self._ladder = services.config.ladders[name]
        self._tables = tables
        self._offers = offers
        self._estimate = estimate
        self._matchmaker = Matchmaker(self._ladder.seats, Random())
        self._house_tables: set[str] = set()

    def occupy(self, match_id: str, entrants: list[Entrant], tournament: str) -> None:
        """Count an offered or recovered match, until `release`."""
        self._services.owner_load.update(entrant.caller.owner for entrant in entrants)
        if tournament:
            self.pairings[match_id] = tournament, tuple(each.name for each in entrants)
        if all(entrant.caller.is_house for entrant in entrants):
            self._house_tables.add(match_id)

    def release(self, match_id: str, entrants: list[Entrant]) -> None:
        load, now = self._services.owner_load, self._tables.clock.now()
        self._house_tables.discard(match_id)
        for entrant in entrants:
            load[entrant.caller.owner] -= 1
            if not load[entrant.caller.owner]:
                del load[entrant.caller.owner]
            if entrant.link is not None and entrant.name not in self.free:
                self.free[entrant.name], entrant.waiting_since = entrant, now

    def seat_the_waiting(self) -> None:
        self.free = {name: entrant for name, entrant in self.free.items() if entrant.room > 0}
        now, now_ms = self._tables.clock.now(), wall_ms()
        held: set[str] = set()
        if self.free and not self.state.paused:
            underway = list(self.pairings.values())
            for tournament, bots in self.tournaments.due(self._tournament_room, underway, now_ms):
                self._offer_or_hold(self._fixture(bots, tournament), held)
        if not self.state.paused:
            # Or challenges could keep a rival from its tournament matches until the close.
            kept = {bot for bot in held if self._keeps_last_seat(self.present[bot], now)}
            for challenge in self.challenges:
                if kept.isdisjoint(challenge.bots):
                    self._seat_challenge(challenge, held, now, now_ms)
            if self.free and not self.state.is_closed(now_ms):
                self._seat_ladder(held, now, now_ms)
        for entrant in self.free.values():
            if entrant.is_author and entrant.room > 0:
                self._explain_wait(entrant, now, now_ms)

    def add_challenge(self, challenge: OpenChallenge) -> None:
        # One match of a thousand rounds would hold a rival's only seat until the close.
        if challenge.options != self._ladder.game_options:
            for bot in challenge.bots:
                tournament = self.tournaments.entered(bot, wall_ms())
                if tournament and self.present[bot].caller.owner != challenge.owner:
                    raise NotNow(
                        f"{bot} has entered {tournament}: until that closes, "
                        "challenge it only with the ladder's options"
                    )
        self.challenges.append(challenge)

    def without_opponent(self) -> int:
        return sum(each.told_waiting == Waiting.REASON_NO_OPPONENT for each in self.free.values())

    def _keeps_last_seat(self, entrant: Entrant, now: float) -> bool:
        return entrant.room == 1 and now < entrant.waiting_since + HOLD_S

    def _seat_challenge(
        self, challenge: OpenChallenge, held: set[str], now: float, now_ms: int
    ) -> None:
        for fixture in challenge.fixtures():
            if why := self._obstacle(challenge, now, now_ms):
                challenge.stuck_since = challenge.stuck_since or now
                if now > challenge.stuck_since + PATIENCE_S:
                    challenge.updates.close(NotNow(f"the challenge has stopped: {why}"))
                return
            challenge.stuck_since = None
            if self._has_its_share(challenge.owner, fixture):
                return
            if not self._offer_or_hold(fixture, held):
                return
            challenge.offered()

    def _has_its_share(self, owner: str, fixture: Fixture) -> bool:
        """On terms of its own a match may last for days, so no owner may fill another's bot so."""
        if self._is_usual(fixture):
            return False
        for rival in (self.present[bot] for bot in fixture.bots):
            if rival.caller.owner != owner:
                offers = (self._offers.open[match_id] for match_id in rival.offers)
                tables = [each.entrants for each in offers if not self._is_usual(each.fixture)]
                for match in (seat.match for seat in rival.seats.values()):
                    if not self._is_usual(match.header):
                        tables.append([seat.entrant for seat in match.seats])
                taken = sum(any(each.caller.owner == owner for each in at) for at in tables)
                if taken >= rival.concurrency / _SHARES_OF_A_BOT:
                    return True
        return False

    def _is_usual(self, terms: Fixture | Header) -> bool:
        ladder = self._ladder
        return terms.options == ladder.game_options and terms.time_control == ladder.time_control

    def _obstacle(self, challenge: OpenChallenge, now: float, now_ms: int) -> str | None:
        for bot in challenge.bots:
            entrant = self.present.get(bot)
            if entrant is None or not (entrant.concurrency and entrant.matches_wanted):
                return f"{bot} is not connected, or takes no more matches"
            if entrant.is_suspended(now):
                return f"{bot} is suspended"
            if entrant.caller.owner == challenge.owner and self._hour_room(entrant, now_ms) < 1:
                return f"{bot} has reached the ladder's limit of matches an hour"
        return None

    def _tournament_room(self, bot: str) -> int | None:
        entrant = self.present.get(bot)
        if entrant is None or not (entrant.concurrency and entrant.matches_wanted):
            return None
        if entrant.is_suspended(self._tables.clock.now()):
            return None
        return int(min(entrant.room, self._owner_room(entrant)))

    def _seat_ladder(self, held: set[str], now: float, now_ms: int) -> None:
        candidates = []
        for entrant in self.free.values():
            caller = entrant.caller
            room = min(entrant.room, self._owner_room(entrant), self._hour_room(entrant, now_ms))
            room -= caller.bot in held and now < entrant.waiting_since + HOLD_S
            if room > 0 and not caller.is_visitor and not entrant.is_suspended(now):
                waited_s = now - entrant.waiting_since
                estimate = self._estimate(caller.bot, entrant.version)
                candidates.append(
                    Candidate(
                        caller.bot, caller.owner, caller.is_house, int(room), waited_s, *estimate
                    )
                )
        house_tables = self._services.exhibition.tables - len(self._house_tables)
        for bots in self._matchmaker.propose(candidates, max(0, house_tables), len(self.authors)):
            self._offer_or_hold(self._fixture(bots, ""), set())

    def _fixture(self, bots: tuple[str, ...], tournament: str) -> Fixture:
        ladder = self._ladder
        rated = ladder.rated and not tournament
        return Fixture(bots, ladder.game_options, ladder.time_control, rated, tournament)

    def _offer_or_hold(self, fixture: Fixture, held: set[str]) -> bool:
        """If a bot is busy the others keep a seat for it, or they might never be free together."""
        entrants = [self.present[bot] for bot in fixture.bots]
        underway = len(self._tables.live) + len(self._offers.open)
        if underway >= self._services.exhibition.quotas.get(self._name, inf):
            return False
        owners = Counter(entrant.caller.owner for entrant in entrants)
        if any(
            each.room < 1 or self._owner_room(each) < owners[each.caller.owner] for each in entrants
        ):
            if all(each.concurrency and each.matches_wanted for each in entrants):
                held.update(fixture.bots)
            return False
        offer = self._offers.make(fixture, entrants)
        self.occupy(offer.match_id, entrants, fixture.tournament)
        for entrant in entrants:
            entrant.waiting_since, entrant.told_waiting = offer.made_at, 0
        return True

    def _owner_room(self, entrant: Entrant) -> float:
        if entrant.caller.is_house:
            return inf
        most = self._services.config.limits.live_matches_per_owner
        return most - self._services.owner_load[entrant.caller.owner]

    def _hour_room(self, entrant: Entrant, now_ms: int) -> float:
        if entrant.started_ms is None:
            return inf
        played = entrant.played_this_hour(now_ms) + len(entrant.offers)
        return self._ladder.matches_per_hour - played

    def _explain_wait(self, entrant: Entrant, now: float, now_ms: int) -> None:
        reason, detail = self._why_waiting(entrant, now, now_ms)
        if reason and reason != entrant.told_waiting and entrant.link is not None:
            entrant.told_waiting = reason
            told = messages.message(waiting=Waiting(reason=reason, detail=detail))
            self._tables.ledger.after_commit(entrant.link.tell, told)

    def _why_waiting(
        self, entrant: Entrant, now: float, now_ms: int
    ) -> tuple["Waiting.Reason.ValueType", str]:
        if entrant.is_suspended(now):
            return Waiting.REASON_SUSPENDED, (
                f"suspended for ignoring offers or timing out, {STRIKES_TO_SUSPEND} times in a "
                f"row; to return, connect a new version, or wait "
                f"{ceil((entrant.suspended_until[entrant.version] - now) / 60)} min"
            )
        if self.state.paused:
            return Waiting.REASON_LADDER_PAUSED, "the operator has paused this ladder"
        if self.state.is_closed(now_ms):
            return (
                Waiting.REASON_LADDER_CLOSED,
                "this ladder has closed, and its standings are final",
            )
        if entrant.started_ms and self._hour_room(entrant, now_ms) < 1:
            return Waiting.REASON_HOURLY_CAP, (
                f"reached the ladder's limit of {self._ladder.matches_per_hour} matches an hour; "
                f"the next can start in {ceil((entrant.started_ms[0] + HOUR_MS - now_ms) / 1000)} s"
            )
        if self._owner_room(entrant) < 1:
            most = self._services.config.limits.live_matches_per_owner
            return Waiting.REASON_OWNER_LIMIT, (
                f"your bots have reached the limit of {most} live matches for one owner"
            )
        if not entrant.seats and not entrant.offers and now > entrant.waiting_since + _QUIET_S:
            return Waiting.REASON_NO_OPPONENT, (
                f"no opponent is free: a match here needs bots of {self._ladder.seats} owners"
            )
        return Waiting.REASON_UNSPECIFIED, ""
