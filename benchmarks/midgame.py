"""A database as a crash would leave it: many bots, in live matches of all ages."""

from collections import deque
from pathlib import Path
from random import Random

from sixgun.engine import FORMAT_VERSION, Referee, frame
from sixgun.games import gunslingers
from sixgun.games.chance import commitment
from sixgun.match import parse_clock
from sixgun.v1.log_pb2 import Header, LogRecord
from sixgun_server.config import LadderConfig
from sixgun_server.hosting.journal_writer import JournalWriter
from sixgun_server.hosting.snapshots import Snapshots
from sixgun_server.store.accounts.accounts import add_version, ensure_bot
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.journal_pieces import JournalEntry

CLOCK = "10+30"
MOVES_PER_ROUND = 27
MOVES_PER_COMMIT = 4
MOVES_TOGETHER = 60
"""Each table's last moves. The journal keeps fewer, so the earlier ones may come in one piece."""


def ladder(rounds):
    terms = {"game": "gunslingers", "clock": CLOCK, "house_bots": [], "matches_per_hour": 0}
    return terms | {"options": {"rounds": rounds}}


def stock(folder, bots, matches, rounds):
    """Returns the bots' tokens, and the number of rows in the journal."""
    names, play = [f"bot{number}" for number in range(bots)], Play(Path(folder), rounds)
    tables = []
    for number in range(matches):
        pair = names[number % bots], names[(number + 1 + number // bots) % bots]
        tables.append(play.move(play.begin(pair), play.rng.randrange(MOVES_PER_ROUND * rounds)))
        play.commit()
    for move in range(MOVES_TOGETHER * matches):
        tables[move % matches] = play.move(tables[move % matches], 1)
        if move % MOVES_PER_COMMIT == 0:
            play.commit()
    play.commit()
    database = Database.open(Path(folder))
    database.transact(ladders.declare, {"main": LadderConfig(**ladder(rounds))})
    tokens = database.transact(lambda c: [ensure_bot(c, name, name) for name in names])
    database.transact(lambda c: [add_version(c, name, "1", 1, 0) for name in names])
    database.transact(journal.write, [journal.LadderWrites("main", rows=list(play.rows))])
    database.close()
    return tokens, len(play.rows)


class Play:
    """Matches of random moves, written by the server's own journal writer to a list of rows."""

    def __init__(self, folder, rounds):
        self.rng, self.rows = Random(1), deque()
        self.options = {"gunslingers": gunslingers.GAME.options({"rounds": rounds})}
        self.referees, snapshots = {}, Snapshots(folder)

        def snapshot(entry):
            return snapshots.take(self.referees[entry.match_id], entry)

        self.writer = JournalWriter("main", 0, [], lambda: None, snapshot)

    def begin(self, pair):
        entry = JournalEntry(self.rng.randbytes(8).hex(), self.rng.randbytes(32))
        header = Header(
            format_version=FORMAT_VERSION,
            match_id=entry.match_id,
            game="gunslingers",
            rules_version=gunslingers.GAME.rules_version,
            options=self.options,
            ladder="main",
            rated=True,
            time_control=parse_clock(CLOCK),
            players=[{"owner": name, "bot": name, "version": "1"} for name in pair],
            commitment=commitment(entry.secret),
            nonces=[self.rng.randbytes(32) for _ in pair],
        )
        header.start_time.GetCurrentTime()
        referee = self.referees[entry.match_id] = Referee(header, entry.secret)
        self.writer.begin(entry)
        self.add(entry, frame([LogRecord(header=header)]) + referee.begin().logged)
        return entry

    def move(self, entry, moves):
        """Returns the table's match, which is a new one if this one has ended."""
        referee, logged = self.referees[entry.match_id], b""
        for _ in range(moves):
            (seat,) = referee.turns
            logged += referee.play(seat, self.rng.choice(referee.state.legal(seat))).logged
            if referee.result is not None:
                del self.referees[entry.match_id]
                self.writer.end(entry.match_id)
                return self.begin([player.bot for player in referee.header.players])
        self.add(entry, logged)
        return entry

    def add(self, entry, logged):
        entry.log += logged
        self.writer.add_records(entry.match_id, logged)

    def commit(self):
        self.writer.flush(writes := journal.LadderWrites("main"))
        self.rows += writes.rows
        while self.rows[0][1] < writes.dropped.stop:
            self.rows.popleft()
