"""A tournament in the store and its host, with results that are put straight in the archive."""

from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.config import Limits
from sixgun_server.hosting.scheduling.tournaments import Tournaments
from sixgun_server.store.accounts import accounts
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms
from tests.server.ratings.results import store_results

HOUR = 3_600_000
DEADLINE = wall_ms() - 2 * HOUR
OPENS = DEADLINE + HOUR
BOTS = ("ann", "bob", "cal")


class Cup:
    def __init__(self, database, monkeypatch, name="cup"):
        self.db, self._monkeypatch, self.name = database, monkeypatch, name
        self.host = Tournaments(database, "main", GameOptions())

    def __call__(self, work, *args):
        return self.db.transact(work, self.name, *args)

    def create(self, bots=BOTS, **terms):
        usual = {"matches_per_pairing": 2, "closes_ms": tournaments.NEVER_MS, "final": True}
        times = {"opens_ms": OPENS, "deadline_ms": DEADLINE, "now_ms": 0}
        self.db.transact(tournaments.create, self.name, "main", **usual | times | terms)
        for bot in bots:
            self.enter(bot)

    def enter(self, bot, at_ms=0):
        self.db.transact(accounts.ensure_bot, f"{bot}-owner", bot)
        return self(entries.enter, f"{bot}-owner", bot, at_ms)

    def submit(self, bot, version, at_ms=DEADLINE - 10, *, validated=True, owner=None):
        owner = owner or f"{bot}-owner"
        self.db.transact(accounts.ensure_bot, owner, bot)
        self._monkeypatch.setattr(submissions, "wall_ms", lambda: at_ms)
        key, archive = submissions.Key("main", bot, version), (bot + version, "", 1)
        self.db.transact(submissions.add, key, owner, submissions.Archive(*archive), Limits())
        if validated:
            self.validate(bot, version)

    def validate(self, bot, version, status=SandboxOutcome.STATUS_OK):
        passed = SandboxOutcome(status=status)
        self.db.transact(
            submissions.record_validation, submissions.Key("main", bot, version), passed
        )

    async def poll(self, connected=None, at_ms=OPENS):
        self._monkeypatch.setattr(f"{Tournaments.__module__}.wall_ms", lambda: at_ms)
        await self.host.refresh()
        await self.host.store_versions(connected or {}, at_ms)
        await self.host.refresh()

    def due(self):
        return list(self.host.due(lambda _: 9, [], OPENS))

    def play(self, fixture, **details):
        """The first seat wins, unless `details` has ranks."""
        fields = {"tournament": self.name, "rated": False, "deal": fixture.deal.number}
        (summary,) = self.db.transact(store_results, [fixture.bots], **fields, **details)
        self.host.ended(summary)
        return summary.match_id

    async def play_all(self, ranks=lambda bots: None):
        """Play the stage that is due."""
        await self.poll()
        played = {}
        while fixtures := self.due():
            played[self.play(fixtures[0], ranks=ranks(fixtures[0].bots))] = fixtures[0]
        return played

    @property
    def reasons(self):
        return {entry.bot: entry.reason for entry in self.table.excluded}

    @property
    def table(self):
        return self(tournaments.standings, wall_ms())

    @property
    def versions(self):
        return {row.bot: row.version for row in self.table.rows}
