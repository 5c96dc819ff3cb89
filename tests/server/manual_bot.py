"""A bot that a test works by hand, over a real stream and with no SDK in between."""

import asyncio
import os
from collections import deque

import grpc

from sixgun.v1 import play_service_pb2 as play
from sixgun.v1.play_service_pb2_grpc import PlayServiceStub

PATIENCE_S = 60


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.01)


class ManualBot:
    def __init__(self, address, token, ladder="main"):
        self.address, self.token, self.ladder = address, token, ladder
        self.heard = []
        self._unread = deque()
        self._channel = None

    async def dial(self):
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        self._channel = grpc.aio.insecure_channel(self.address, options)
        metadata = [("authorization", f"Bearer {self.token}")]
        self.call = PlayServiceStub(self._channel).Play(metadata=metadata)
        self._unread.clear()
        assert not (await self.call.read()).messages

    async def connect(self, **hello):
        await self.dial()
        terms = {"ladder": self.ladder, "version": "1", "concurrency": 1, "match_limit": 1}
        await self.send(hello=terms | hello)
        await self.expect("welcome")
        return self

    async def hang_up(self):
        if self._channel is not None:
            await self._channel.close()

    async def send(self, **kind):
        await self.call.write(play.PlayRequest(messages=[kind]))

    async def next(self):
        """The next message, or None when the stream has ended in good order."""
        while not self._unread:
            async with asyncio.timeout(PATIENCE_S):
                frame = await self.call.read()
            if frame is grpc.aio.EOF:
                return None
            self._unread += frame.messages
            self.heard += frame.messages
        return self._unread.popleft()

    async def expect(self, kind):
        """The next message, which must be of this kind. Reasons for waiting may come between."""
        while (message := await self.next()) and message.HasField("waiting") and kind != "waiting":
            pass
        assert message is not None and message.WhichOneof("kind") == kind, message
        return getattr(message, kind)

    async def skip_to(self, kind):
        while not (message := await self.next()).HasField(kind):
            pass
        return getattr(message, kind)

    async def accept(self):
        self.offer, self.nonce = await self.expect("offer"), os.urandom(32)
        await self.send(accept={"match_id": self.offer.match_id, "nonce": self.nonce})

    async def answer(self, turn, **fields):
        cited = {"match_id": turn.match_id, "turn_id": turn.turn_id}
        await self.send(answer=cited | {"action": turn.default_action} | fields)

    async def be_heard(self, turn):
        """Wait until all that was sent is stored, whoever the deal has the server ask next."""
        await self.answer(turn, turn_id=1 << 30)
        await self.skip_to("refusal")

    async def play_out(self):
        """Play default moves until a match ends."""
        while not (message := await self.next()).HasField("end"):
            if message.HasField("turn"):
                await self.answer(message.turn)
        return message.end

    async def failure(self):
        """The status and details that end the stream."""
        try:
            while await self.next():
                pass
        except grpc.aio.AioRpcError as error:
            return error.code(), error.details()
        raise AssertionError("the stream ended in good order")


async def seat(bots):
    for bot in bots:
        await bot.accept()
    for bot in bots:
        bot.start = await bot.expect("start")
        bot.match_id = bot.start.header.match_id
    return sorted(bots, key=lambda bot: bot.start.seat)


async def outlast(turn):
    """Let real time pass until a clock that kept running would have timed the turn out."""
    await asyncio.sleep(turn.left_ms / 1000 + 0.1)
