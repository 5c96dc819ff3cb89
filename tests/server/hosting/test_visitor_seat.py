"""What the host sends to a visitor's seat, and holds back from its rivals."""

import asyncio
import os
import threading
from collections import deque
from contextlib import aclosing, asynccontextmanager

from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Hello, PlayRequest, PlayResponse
from sixgun_server.callers import HOUSE, VISITOR, Caller
from sixgun_server.config import Site
from sixgun_server.store.matches import journal
from tests.server.manual_bot import PATIENCE_S, until
from tests.server.nodes import running_node


class Seat:
    def __init__(self, link):
        self.link, self.kinds, self._unread = link, set(), deque()

    async def send(self, **kind):
        await self.link.send(PlayRequest(messages=[kind]))

    async def skip_to(self, kind):
        while True:
            while not self._unread:
                async with asyncio.timeout(PATIENCE_S):
                    self._unread += PlayResponse.FromString(await self.link.receive()).messages
            message = self._unread.popleft()
            self.kinds.add(message.WhichOneof("kind"))
            if message.HasField(kind):
                return getattr(message, kind)

    async def answer(self, turn):
        cited = {"match_id": turn.match_id, "turn_id": turn.turn_id}
        await self.send(answer=cited | {"action_id": turn.default_id})


@asynccontextmanager
async def outlaws_table(config, pause_s, *names):
    """Yield the node and the seats in order. "person" is a visitor, and the rest are the house."""
    config = config.model_copy(update={"site": Site(house_pause_seconds=pause_s)})
    async with running_node(config, game="outlaws", seats=len(names)) as here:
        callers = {n: Caller((VISITOR if n == "person" else HOUSE) + n, n) for n in names}
        hello = Hello(ladder="main", version="1", concurrency=1, match_limit=1)
        seats = [Seat(await here.host().connect(callers[name], hello)) for name in names]
        challenge = Challenge(ladder="main", bots=names)
        async with aclosing(here.host().challenge(callers["person"], challenge)) as matches:
            starting = asyncio.ensure_future(anext(matches))
            for seat in seats:
                offer = await seat.skip_to("offer")
                await seat.send(accept={"match_id": offer.match_id, "nonce": os.urandom(32)})
            await starting
        yield here, *seats


async def test_a_view_between_turns_goes_to_the_visitor_alone_once_it_is_on_disk(
    server_config, monkeypatch
):
    async with outlaws_table(server_config, 0, "a", "b", "person") as (here, first, second, person):
        turn = await first.skip_to("turn")
        assert not (await person.skip_to("update")).events
        writing, proceed, write = threading.Event(), threading.Event(), journal.write

        def held(connection, entries):
            writing.set()
            assert proceed.wait(PATIENCE_S)
            write(connection, entries)

        monkeypatch.setattr(journal, "write", held)
        await first.answer(turn)
        await until(writing.is_set)
        told = asyncio.ensure_future(person.skip_to("update"))
        # A round trip through the same server, which anything sent before it would have beaten.
        await here.admin.ladder("main")
        early = told.done()
        proceed.set()
        update = await told
        assert not early and not update.turn_id
        assert [event.outlaws.gang_picked.seat for event in update.events] == [0]
        assert not any(update.events[0].outlaws.gang_picked.speeds)
        await second.skip_to("turn")
        assert "update" not in first.kinds | second.kinds


async def test_the_house_stops_pausing_once_the_visitor_has_resigned_and_left(
    server_config, monkeypatch
):
    loop, paused = asyncio.get_running_loop(), []
    call_later = loop.call_later

    def skip_pauses(delay, *call, **options):
        if delay == 7.25:
            paused.append(delay)
            delay = 0
        return call_later(delay, *call, **options)

    monkeypatch.setattr(loop, "call_later", skip_pauses)
    async with outlaws_table(server_config, 7.25, "a", "b", "c", "person") as (_, *house, person):
        turn = await house[0].skip_to("turn")
        await person.send(resign={"match_id": turn.match_id})
        await house[0].answer(turn)
        turn = await house[1].skip_to("turn")
        assert len(paused) == 2
        person.link.close()
        await house[1].answer(turn)
        await house[2].skip_to("turn")
        assert len(paused) == 2
