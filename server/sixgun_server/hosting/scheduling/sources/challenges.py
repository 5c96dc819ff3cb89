"""The matches of a ladder's open challenges."""

from sixgun.engine import same_options
from sixgun.v1.log_pb2 import Header
from sixgun.v1.match_pb2 import Challenge, MatchSummary
from sixgun_server.callers import Caller
from sixgun_server.errors import NotNow, OverLimit
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.resources import HostResources
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Bookings, Fixture
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.sources.open_challenge import OpenChallenge
from sixgun_server.hosting.scheduling.sources.source import Round, Source
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.store.accounts import storage
from sixgun_server.store.matches.archive import live_summary
from sixgun_server.times import wall_ms

_SHARES_OF_A_BOT = 4


class Challenges(Source):
    name = "challenges"

    def __init__(
        self,
        resources: HostResources,
        commits: CommitBuffer,
        lobby: Lobby,
        availability: Availability,
        bookings: Bookings,
        tournaments: Tournaments,
    ) -> None:
        self.open: list[OpenChallenge] = []
        self._ladder = resources.config.ladders[commits.ladder]
        self._limits, self._quota = resources.config.limits, resources.quota
        self._commits = commits
        self._connections = lobby.connections
        self._availability = availability
        self._bookings = bookings
        self._tournaments = tournaments
        self._challenge_of: dict[str, OpenChallenge] = {}

    def add(self, caller: Caller, request: Challenge) -> OpenChallenge:
        most, connections = self._limits.challenges_per_owner, self._connections
        if sum(each.owner == caller.owner for each in self.open) >= most:
            raise OverLimit(f"you have reached the limit of {most} open challenges on one ladder")
        if caller.owner in self._quota.full:
            raise OverLimit(storage.quota_message(caller.owner, self._limits))
        challenge = OpenChallenge(caller, request, self._ladder, self._limits, connections)
        # One match of a thousand rounds would hold a rival's only seat until the close.
        if challenge.options != self._ladder.game_options:
            for bot in challenge.bots:
                tournament = self._tournaments.entered(bot, wall_ms())
                if tournament and connections[bot].caller.owner != challenge.owner:
                    raise NotNow(
                        f"{bot} has entered {tournament}: until that closes, "
                        "challenge it only with the ladder's options"
                    )
        self.open.append(challenge)
        return challenge

    def remove(self, challenge: OpenChallenge) -> None:
        self.open.remove(challenge)

    def propose(self, turn: Round) -> None:
        # Or challenges could keep a rival from its tournament matches until the close.
        kept = {
            bot
            for bot in turn.held
            if turn.is_held(bot) and self._availability.room(self._connections[bot]) == 1
        }
        for challenge in self.open:
            if kept.isdisjoint(challenge.bots):
                self._offer_matches(challenge, turn)

    def lapsed(self, offer: OpenOffer, *, failed: bool) -> None:
        challenge = self._challenge_of.pop(offer.match_id)
        if failed:
            challenge.failed_to_start()
        challenge.lapsed(offer.fixture)

    def started(self, offer: OpenOffer, header: Header) -> None:
        updates = self._challenge_of[offer.match_id].updates
        self._commits.after_commit(updates.put, live_summary(header))

    def ended(self, summary: MatchSummary, thinking_s: list[float]) -> None:
        if challenge := self._challenge_of.pop(summary.match_id, None):
            self._commits.after_commit(challenge.updates.put, summary)

    def _offer_matches(self, challenge: OpenChallenge, turn: Round) -> None:
        while fixture := challenge.next_fixture():
            if challenge.owner in self._quota.full:
                message = storage.quota_message(challenge.owner, self._limits)
                challenge.updates.close(OverLimit(message))
                return
            obstacle = self._obstacle(fixture)
            challenge.note_obstacle(obstacle, turn.now)
            if obstacle or self._has_its_share(fixture):
                return
            if not (offer := turn.offer(fixture)):
                turn.held.update(fixture.bots)
                return
            self._challenge_of[offer.match_id] = challenge
            challenge.offered()

    def _obstacle(self, fixture: Fixture) -> str | None:
        availability = self._availability
        for player in fixture.players:
            if absent := availability.why_absent(player.bot, self._connections.get(player.bot)):
                return absent
            its_own = player.owner == fixture.challenger
            if its_own and availability.hour_room(player.bot, wall_ms()) < 1:
                return f"{player.bot} has reached the ladder's limit of matches an hour"
        return None

    def _has_its_share(self, fixture: Fixture) -> bool:
        """A challenge on its own terms may last for days, so it gets only part of a rival's bot."""
        if self._has_ladder_terms(fixture):
            return False
        for rival in fixture.players:
            if rival.owner != fixture.challenger:
                taken = sum(
                    any(player.owner == fixture.challenger for player in booked.players)
                    for booked in self._bookings.of(rival.bot).values()
                    if booked.challenger and not self._has_ladder_terms(booked)
                )
                if taken >= self._connections[rival.bot].concurrency / _SHARES_OF_A_BOT:
                    return True
        return False

    def _has_ladder_terms(self, fixture: Fixture) -> bool:
        same_clock = fixture.time_control == self._ladder.time_control
        return same_clock and same_options(
            fixture.options, self._ladder.game_options, self._ladder.rules
        )
