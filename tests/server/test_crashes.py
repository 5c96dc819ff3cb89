"""A real server in its own process, killed in the middle of play."""

import asyncio
import os

import grpc
import pytest

from sixgun.client import Client
from sixgun.v1.play_service_pb2 import Goodbye
from sixgun_server import testing
from tests.server.manual_bot import ManualBot, until

MATCHES = 6


class Witness(ManualBot):
    """Plays on through crashes, and remembers all that it was told."""

    def __init__(self, *args):
        super().__init__(*args)
        self.live, self.started, self.ends, self.turns = set(), set(), {}, []

    async def play(self):
        while len(self.ends) < MATCHES:
            try:
                wanted = MATCHES - len(self.started)
                await self.connect(
                    live_match_ids=self.live, concurrency=MATCHES, match_limit=wanted
                )
                while message := await self.next():
                    await self.heed(message)
            except (grpc.aio.AioRpcError, asyncio.InvalidStateError):
                await asyncio.sleep(0.1)
            await self.hang_up()

    async def heed(self, message):
        match message.WhichOneof("kind"):
            case "offer":
                self.live.add(message.offer.match_id)
                await self.send(
                    accept={"match_id": message.offer.match_id, "nonce": os.urandom(32)}
                )
            case "lapse":
                self.live.discard(message.lapse.match_id)
            case "start":
                self.started.add(message.start.header.match_id)
            case "turn":
                self.turns.append(message.turn)
                await self.answer(message.turn)
            case "end":
                self.live.discard(message.end.header.match_id)
                self.ends[message.end.header.match_id] = message.end


@pytest.mark.parametrize("ending", ["kill", "stop"])
async def test_every_match_finishes_and_its_log_has_all_that_was_told(server_config, ending):
    main = {"game": "gunslingers", "options": {"rounds": 12}, "house_bots": [], "clock": "60+60"}
    with testing.server(ladders={"main": main}, database=server_config.database) as server:
        bots = [Witness(server.address, server.add_bot(name)) for name in ("ann", "bob")]
        playing = asyncio.gather(*(bot.play() for bot in bots))
        for turns in (40, 120):
            await until(lambda turns=turns: len(bots[0].turns) > turns)
            await asyncio.to_thread(getattr(server, ending))
            assert bots[0].live
            await asyncio.to_thread(server.start)
        await playing
        assert ("stopped" in server.log()) == (ending == "stop")
        with Client(server.address) as client:
            assert len(list(client.matches())) == MATCHES
            logs = {match_id: client.log(match_id) for match_id in bots[0].ends}

    for bot in bots:
        restarts = sum(m.goodbye.reason == Goodbye.REASON_RESTARTING for m in bot.heard)
        assert bool(restarts) == (ending == "stop")
    check_logs(bots, logs)


def check_logs(bots, logs):
    for bot in bots:
        for match_id, log in logs.items():
            assert bot.ends[match_id].ending == log.ending
            assert not any(seat.timeouts for seat in log.result.seats)
            logged = {turn.id: turn for turn, _ in log.turns(bot.ends[match_id].seat)}
            told = [turn for turn in bot.turns if turn.match_id == match_id]
            assert {turn.turn_id for turn in told} == logged.keys()
            for turn in told:
                assert turn.view.gunslingers == logged[turn.turn_id].view
                assert [event.gunslingers for event in turn.events] == logged[turn.turn_id].events
