"""A quick check that schema 1 opens. `tests/release` checks each release's own data in full."""

import asyncio
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from structlog.testing import capture_logs

from sixgun.client import Client
from sixgun_server import testing
from sixgun_server.errors import CannotStart
from sixgun_server.store.db import backup_file
from sixgun_server.store.db.database import Database
from sixgun_server.store.maintenance import backup
from tests.server.manual_bot import ManualBot

GOLDEN = Path(__file__).parents[2] / "golden"
LADDERS = {game: {"game": game, "house_bots": []} for game in ("outlaws", "quickdraw")}


def write_schema_1(data):
    with closing(sqlite3.connect(data / "sixgun.db")) as database:
        database.executescript(gzip.decompress((GOLDEN / "schema-1.sql.gz").read_bytes()).decode())


def test_an_upgrade_first_saves_a_backup_of_the_old_schema_and_says_so(tmp_path):
    write_schema_1(tmp_path)
    file = tmp_path / "schema-1.sgbackup"
    with capture_logs() as logged:
        Database.open(tmp_path).close()
    assert logged[0]["file"] == str(file) and logged[1]["old_schema"] == "1"
    assert json.loads(next(backup_file.lines(file)))["schema"] == "1"
    assert file.stat().st_mode & 0o077 == 0
    with closing(Database.open(tmp_path / "restored")) as restored:
        assert restored.transact(backup.restore, file)["logs"] == 3
    with capture_logs() as logged:
        Database.open(tmp_path).close()
    assert logged == [] and list(tmp_path.rglob("*.sgbackup")) == [file]


def test_nothing_is_upgraded_if_the_backup_cannot_be_saved(tmp_path):
    write_schema_1(tmp_path)
    (tmp_path / "schema-1.sgbackup").mkdir()
    with pytest.raises(CannotStart, match=r"not upgraded.*cannot be saved"):
        Database.open(tmp_path)
    with closing(sqlite3.connect(tmp_path / "sixgun.db")) as database:
        assert database.execute("SELECT * FROM alembic_version").fetchall() == [("1",)]


async def test_a_database_of_schema_1_keeps_its_tokens_logs_ratings_and_live_match(tmp_path):
    write_schema_1(tmp_path)
    with testing.server(data=tmp_path, ladders=LADDERS) as server, Client(server.address) as client:
        ratings = [(row.bot, row.rating) for row in client.leaderboard("outlaws").rows]
        assert ratings == [("one", 181.0), ("heuristic", -147.3), ("random", -197.8)]

        bots = [ManualBot(server.address, f"golden-{name}", "quickdraw") for name in ("one", "two")]
        for bot in bots:
            await bot.connect(concurrency=0)
        end, _ = await asyncio.gather(*(bot.play_out() for bot in bots))
        for bot in bots:
            await bot.hang_up()

        finished = list(client.matches())
        assert [match.result.voided for match in finished] == [False] * 4
        for match in finished:
            client.log(match.match_id).verify()
        with Client(server.address, token=f"golden-{end.header.players[0].bot}") as owner:
            assert [note.text for note in owner.notes(end.header.match_id)] == ["sealed"]
