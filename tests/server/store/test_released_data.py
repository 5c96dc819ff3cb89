"""A quick check that schema 1 opens. `tests/release` checks each release's own data in full."""

import asyncio
import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

from sixgun.client import Client
from sixgun_server import testing
from tests.server.manual_bot import ManualBot

GOLDEN = Path(__file__).parents[2] / "golden"
LADDERS = {game: {"game": game, "house_bots": []} for game in ("outlaws", "quickdraw")}


async def test_a_database_of_schema_1_keeps_its_tokens_logs_ratings_and_live_match(tmp_path):
    with closing(sqlite3.connect(tmp_path / "sixgun.db")) as database:
        database.executescript(gzip.decompress((GOLDEN / "schema-1.sql.gz").read_bytes()).decode())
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
