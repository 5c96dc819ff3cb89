"""The journal's batches, against a plain model of the live matches."""

from random import Random

import pytest
from sqlalchemy import func, select, update

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.config import LadderConfig
from sixgun_server.hosting.journal_writer import (
    MOST_BYTES_PER_LIVE_BYTE,
    PIECES_KEPT,
    JournalWriter,
)
from sixgun_server.store.db import leases
from sixgun_server.store.db.schema import matches as schema
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import archive, journal, journal_pieces


class Ladder:
    def __init__(self, database):
        self.database = database
        self.recover()

    def recover(self):
        entries = self.database.transact(journal.load, "main")
        self.live = {entry.match_id: entry for entry in entries}
        last_row = self.database.transact(journal.last_row, "main")
        self.writer = JournalWriter("main", last_row, entries, lambda: None, snapshot)

    def begin(self, match_id):
        self.live[match_id] = journal_pieces.JournalEntry(
            match_id, f"secret of {match_id}".encode()
        )
        self.writer.begin(self.live[match_id])
        self.move(match_id, b"header")

    def move(self, match_id, data):
        self.live[match_id].log += data
        self.writer.add_records(match_id, data)

    def note(self, match_id, data):
        self.live[match_id].notes += data
        self.writer.add_note(match_id, data)

    def end(self, match_id):
        del self.live[match_id]
        self.writer.end(match_id)

    def commit(self):
        self.writer.flush(writes := journal.LadderWrites("main"))
        self.database.transact(journal.write, [writes])
        assert contents(self.database.transact(journal.load, "main")) == contents(
            self.live.values()
        )

    def total(self, what, *conditions):
        query = select(what).select_from(schema.journal).where(*conditions)
        return self.database.transact(lambda connection: connection.scalar(query)) or 0


def snapshot(entry):
    return b"after %d bytes" % len(entry.log)


def contents(entries):
    return {entry.match_id: (entry.secret, entry.log, entry.notes) for entry in entries}


@pytest.fixture(autouse=True)
def without_leases(monkeypatch):
    monkeypatch.setattr(leases, "fence", lambda *_: None)


def test_every_commit_loads_as_the_live_matches_and_keeps_no_ended_matchs_notes(database):
    rng, ladder, size = Random(1), Ladder(database), func.sum(func.length(schema.journal.c.data))
    for commit in range(150):
        for step in range(rng.randrange(12)):
            roll = rng.random()
            if not ladder.live or (roll < 0.15 and len(ladder.live) < 6):
                ladder.begin(f"m{commit}x{step}")
            elif roll < 0.27:
                # The newest ends most often, so that older ones have to be copied.
                ladder.end(rng.choice([*ladder.live, *[list(ladder.live)[-1]] * 20]))
            else:
                add = ladder.note if roll < 0.4 else ladder.move
                add(rng.choice(list(ladder.live)), rng.randbytes(rng.randrange(1, 300)))
        ladder.commit()
        notes = sum(len(entry.notes) for entry in ladder.live.values())
        assert ladder.total(size, schema.journal.c.kind == journal_pieces.NOTE) == notes
        if rng.random() < 0.1:
            ladder.recover()
    for match_id in list(ladder.live):
        ladder.end(match_id)
    ladder.commit()
    assert ladder.total(func.count()) == 0


def test_a_slow_match_does_not_keep_the_rows_of_the_matches_that_pass_it(database):
    ladder = Ladder(database)
    ladder.begin("slow")
    ladder.move("slow", bytes(1000))
    ladder.note("slow", b"kept")
    for number in range(50):
        ladder.begin(f"quick{number}")
        ladder.move(f"quick{number}", bytes(1000))
        ladder.commit()
        ladder.end(f"quick{number}")
        stored = ladder.total(func.sum(func.length(schema.journal.c.data)))
        assert stored < (MOST_BYTES_PER_LIVE_BYTE + 1) * 2000


def test_the_rows_of_schema_1_load_and_play_on_and_are_dropped(database):
    pieces = [
        ("a", journal_pieces.SECRET, b"s"),
        ("b", journal_pieces.SECRET, b"t"),
        ("a", journal_pieces.RECORDS, b"1"),
        ("b", journal_pieces.RECORDS, b"2"),
        ("b", journal_pieces.NOTE, b"n"),
        ("a", journal_pieces.RECORDS, b"3"),
    ]
    rows = [("main", row, *each) for row, each in enumerate(pieces, 1)]
    database.transact(journal.write, [journal.LadderWrites("main", rows=rows)])
    ladder = Ladder(database)
    assert contents(ladder.live.values()) == {"a": (b"s", b"13", b""), "b": (b"t", b"2", b"n")}
    for match_id in ("b", "a"):
        ladder.move(match_id, b"4")
        ladder.commit()
        ladder.end(match_id)
        ladder.commit()
    assert ladder.total(func.count()) == 0


def test_a_damaged_batch_does_not_bring_an_archived_match_back(database):
    database.transact(ladders.declare, {"main": LadderConfig(game="gunslingers")})
    ladder = Ladder(database)
    ladder.begin("live")
    ladder.begin("over")
    ladder.commit()
    ladder.end("over")
    ladder.commit()
    summary = MatchSummary(match_id="over", ladder="main", number=1)
    database.transact(archive.store, [archive.Finished.pack(summary, b"log")])
    damage = update(schema.journal).filter_by(row=2).values(data=b"\x07" * 32)
    database.transact(lambda connection: connection.execute(damage))
    assert [entry.match_id for entry in database.transact(journal.load, "main")] == ["live"]


def test_a_restart_has_a_bounded_number_of_moves_to_replay():
    writer, assembler = (
        JournalWriter("main", 0, [], lambda: None, snapshot),
        journal_pieces.Assembler(),
    )
    entries, rows = [journal_pieces.JournalEntry(f"m{n}", b"secret") for n in range(100)], []
    for entry in entries:
        writer.begin(entry)
    for _ in range(5 * PIECES_KEPT // 2 // len(entries)):
        for entry in entries:
            entry.log += b"x"
            writer.add_records(entry.match_id, b"x")
        writer.flush(writes := journal.LadderWrites("main"))
        rows += writes.rows
    kept = [row for _, *row in rows if row[0] >= writes.dropped.stop]
    for row in kept:
        assembler.add(*row)
    loaded = assembler.finish().values()
    assert contents(loaded) == contents(entries)
    assert len(kept) * len(entries) < 1.01 * PIECES_KEPT
    assert sum(len(e.log) - int(e.snapshot.split()[1]) for e in loaded) < 1.01 * PIECES_KEPT
