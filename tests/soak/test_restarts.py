"""A real server in its own process, killed or stopped in the middle of play."""

import asyncio

import pytest

from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server import testing
from tests.soak.steady import steady_play

MAIN = {"game": "gunslingers", "options": {"rounds": 12}, "house_bots": [], "clock": "60+60"}


@pytest.mark.parametrize("ending", ["kill", pytest.param("stop", marks=pytest.mark.slow)])
async def test_every_match_finishes_and_its_log_has_all_that_was_told(database_url, ending):
    with testing.server(ladders={"main": MAIN}, database=database_url) as server:
        async with steady_play([server], [server]) as play:
            for _ in range(2):
                await play.more(30)
                await asyncio.to_thread(getattr(server, ending))
                assert play.bots[0].live
                await asyncio.to_thread(server.start)
            await play.more()
        assert ("stopped" in server.log()) == (ending == "stop")
    for bot in play.bots:
        restarts = sum(m.goodbye.reason == Goodbye.REASON_RESTARTING for m in bot.heard)
        assert bool(restarts) == (ending == "stop")
