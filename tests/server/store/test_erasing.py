from contextlib import closing

from sqlalchemy import insert

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.db import sqlite
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema.matches import matches, seats
from sixgun_server.store.maintenance import erasing


def steps_of_a_batch(connection, history):
    """How many instructions SQLite runs for one batch, with this many matches of the owner."""
    summary = MatchSummary(players=[{"owner": "ann", "bot": "ann"}]).SerializeToString()
    keys = [{"ladder": "main", "number": number, "ended_ms": number} for number in range(history)]
    match = {"game": "g", "tournament": "", "rated": True, "voided": False, "summary": summary}
    seat = {"seat": 0, "owner": "ann", "bot": "ann", "version": "1", "rank": 1, "timeouts": 0}
    connection.execute(insert(matches), [key | match | {"match_id": str(key)} for key in keys])
    connection.execute(insert(seats), [key | seat | {"forfeited": False} for key in keys])
    steps = []
    sqlite.driver(connection).set_progress_handler(lambda: steps.append(1), 1)
    assert erasing.erase_from_matches(connection, "ann") == erasing.BATCH
    return len(steps)


def test_a_batch_costs_the_same_whatever_the_length_of_the_history(tmp_path):
    steps = []
    for history in (50, 2000):
        with closing(Database.open(tmp_path / str(history))) as database:
            steps.append(database.transact(steps_of_a_batch, history))
    assert steps[1] < 1.1 * steps[0]
