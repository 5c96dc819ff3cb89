import asyncio

import pytest

from sixgun_server.hosting import commit
from sixgun_server.hosting.clock import PlayClock
from sixgun_server.hosting.lease import Lease
from sixgun_server.metrics import Metrics
from sixgun_server.store.ladders import ladders
from sixgun_server.store.matches import journal
from sixgun_server.store.matches.journal_pieces import JournalEntry


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(("gather_s", "commits"), [(0, 2), (0.5, 1)], ids=["few", "many"])
async def test_moves_share_a_commit_when_many_matches_are_live(
    server_config, database, monkeypatch, gather_s, commits
):
    monkeypatch.setattr(commit, "_GATHER_S_PER_MATCH", gather_s)
    monkeypatch.setattr(commit, "_MOST_GATHER_S", gather_s)
    database.transact(ladders.declare, server_config.ladders)
    committer = commit.Committer(database, Metrics(), PlayClock())
    buffer = commit.CommitBuffer(committer, Lease("main"), 0, 0, pytest.fail, [], lambda _: b"")
    running = asyncio.create_task(committer.run())
    for match_id in "ab":
        buffer.journal.begin(JournalEntry(match_id))
        await asyncio.sleep(0)
    await buffer.wait_committed()
    running.cancel()
    assert [entry.match_id for entry in database.transact(journal.load, "main")] == ["a", "b"]
    assert database.transact(journal.last_row, "main") == commits
