"""Finished matches with real logs, stored before a server starts."""

import time
from random import Random

from sixgun.engine import FORMAT_VERSION, Referee, ending_for, frame
from sixgun.games.chance import commitment
from sixgun.v1.log_pb2 import Header, LogRecord, Note, Notes
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import ladders as ladder_store
from sixgun_server.store.ladders import standings
from sixgun_server.store.matches import archive


def player(bot, owner=None, version="v1"):
    return {"bot": bot, "owner": owner or bot, "version": version}


def finished(name, ladder, number, players, *, note=None, tournament="", ago_s=0):
    """A match of random moves. With `note`, each decision has `note(seat)` beside it."""
    rng, game = Random(f"{name} {number}"), ladder.rules
    secret = rng.randbytes(32)
    header = Header(
        format_version=FORMAT_VERSION,
        match_id=rng.randbytes(8).hex(),
        game=game.name,
        rules_version=game.rules_version,
        options=ladder.game_options,
        ladder=name,
        tournament=tournament,
        rated=not tournament,
        time_control=ladder.time_control,
        players=players,
        commitment=commitment(secret),
        nonces=[rng.randbytes(32) for _ in players],
    )
    header.start_time.FromMilliseconds(int((time.time() - ago_s) * 1000) - 60_000)
    referee = Referee(header, secret)
    records, notes, at_ms = [LogRecord(header=header), *referee.begin().records], [], 0
    while referee.result is None:
        seat, turn = next(iter(referee.turns.items()))
        at_ms += 10
        move = rng.choice(referee.state.legal(seat))
        records += referee.play(seat, move, at_ms, rng.randrange(300, 9000)).records
        if note:
            notes.append(Note(seat=seat, turn_id=turn.id, text=note(seat)))
    data = frame(records)
    data += frame([LogRecord(ending=ending_for(data, referee.result, secret))])
    summary = archive.final_summary(
        header, referee.result, number=number, decisions=referee.decisions, at_ms=at_ms, reason=""
    )
    kept = Notes(match_id=header.match_id, notes=notes).SerializeToString() if notes else b""
    return archive.Finished.pack(summary, data, kept)


def stock(data, ladders, matches, fill=lambda database: None):
    """`fill` may add more before the ratings are fitted."""
    database = Database.open(data)
    try:
        database.transact(ladder_store.declare, ladders)
        if matches:
            database.transact(archive.store, matches)
        fill(database)
        for name, ladder in ladders.items():
            database.transact(standings.rebuild, name, ladder)
    finally:
        database.close()
