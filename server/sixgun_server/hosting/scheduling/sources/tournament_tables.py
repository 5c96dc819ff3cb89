"""The matches that a ladder's tournaments have yet to play."""

from collections import Counter
from functools import partial

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.hosting.connections.lobby import Lobby
from sixgun_server.hosting.scheduling.availability import Availability
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.hosting.scheduling.offers import OpenOffer
from sixgun_server.hosting.scheduling.sandboxes.lifecycle import Sandboxes
from sixgun_server.hosting.scheduling.sources.source import Round, Source
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.store.submissions.assignments import Priority
from sixgun_server.store.tournaments.field import Entry


class TournamentTables(Source):
    name = "tournaments"

    def __init__(
        self,
        tournaments: Tournaments,
        lobby: Lobby,
        availability: Availability,
        sandboxes: Sandboxes,
    ) -> None:
        self._tournaments = tournaments
        self._lobby = lobby
        self._availability = availability
        self._sandboxes = sandboxes
        self._unstored: dict[str, Fixture] = {}
        """The matches that are offered, live or not yet stored."""

    def propose(self, turn: Round) -> None:
        """The bots of a table that cannot start yet are held, or might never be free together."""
        sandboxes = self._sandboxes
        waiting = [fixture for fixture in sandboxes.waiting if fixture.tournament]
        awaited = Counter(bot for fixture in waiting for bot in fixture.bots)
        turn.held.update(awaited)
        if sandboxes.is_queue_full(Priority.TOURNAMENT) and not any(
            each.caller.is_author and not each.caller.assignment
            for each in self._lobby.connections.values()
        ):
            return
        room, underway = partial(self._room, awaited), [*self._unstored.values(), *waiting]
        for fixture in self._tournaments.due(room, underway, turn.now_ms):
            if not fixture.submitted:
                if not turn.offer(fixture):
                    turn.held.update(fixture.bots)
            elif sandboxes.eligibility.fits(fixture):
                sandboxes.request(fixture)
                turn.held.update(fixture.bots)

    def wants(self, fixture: Fixture, now_ms: int) -> bool:
        entries = self._tournaments.entries_at(fixture, now_ms)
        return bool(entries) and all(it.submitted or self._is_connected(it) for it in entries)

    def booked(self, match_id: str, fixture: Fixture) -> None:
        self._unstored[match_id] = fixture

    def lapsed(self, offer: OpenOffer, *, failed: bool) -> None:
        del self._unstored[offer.match_id]

    def stored(self, summary: MatchSummary) -> None:
        self._tournaments.ended(summary)
        self._unstored.pop(summary.match_id, None)

    def _room(self, awaited: Counter[str], entry: Entry) -> int | None:
        bot, availability = entry.bot, self._availability
        if entry.submitted:
            return self._sandboxes.room(bot, entry.version)
        connection = self._lobby.connections.get(bot)
        if connection is None or availability.why_absent(bot, connection):
            return None
        if availability.is_quiet(bot) or not self._is_connected(entry):
            return None
        room = min(availability.room(connection), availability.owner_room(connection.caller))
        return int(room) - awaited[bot]

    def _is_connected(self, entry: Entry) -> bool:
        """Whether the entry's author has connected it, at a version that may play."""
        connection = self._lobby.connections.get(entry.bot)
        if connection is None or connection.caller.assignment:
            return False
        return entry.version in ("", connection.version)
