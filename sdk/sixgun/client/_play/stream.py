"""One connection to the play service."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

import grpc

from sixgun.client._address import Address
from sixgun.client._endpoint import Endpoint, Metadata
from sixgun.client._errors import Unreachable, no_answer, translate
from sixgun.client._play.heartbeat import TICKS_PER_BEAT, Heartbeat
from sixgun.v1 import play_service_pb2 as pb

_WELCOME_S = 15
_FRAME_BYTES = 48 << 10
_HEARTBEAT = pb.PlayRequest(messages=[pb.BotMessage(heartbeat=pb.Heartbeat())]).SerializeToString()


class Outbox:
    """Serialised frames of one message each. Protobuf reads them, end to end, as one frame."""

    def __init__(self) -> None:
        self._parts: deque[bytes] = deque()
        self._filled = asyncio.Event()

    def put(self, part: bytes) -> None:
        self._parts.append(part)
        self._filled.set()

    def clear(self) -> None:
        self._parts.clear()

    async def frame(self) -> bytes:
        while not self._parts:
            self._filled.clear()
            await self._filled.wait()
        taken, size = [], 0
        while self._parts and size < _FRAME_BYTES:
            taken.append(self._parts.popleft())
            size += len(taken[-1])
        return b"".join(taken)


class PlayStream:
    def __init__(self, endpoint: Endpoint, address: Address, metadata: Metadata) -> None:
        self.address = address
        self.welcomed = False
        self._channel = endpoint.aio_channel(address)
        play: Any = self._channel.stream_stream(
            "/sixgun.v1.PlayService/Play", response_deserializer=pb.PlayResponse.FromString
        )
        self._call = play(metadata=metadata)
        self._heartbeat = Heartbeat()
        self._tasks: list[asyncio.Task[None]] = []

    @classmethod
    async def open(cls, endpoint: Endpoint, metadata: Metadata, address: Address) -> Self:
        """Connect, and wait for the empty frame that says that the token is good."""
        stream = cls(endpoint, address, metadata)
        try:
            await stream._read()
        except BaseException:
            await stream.close()
            raise
        return stream

    async def run(self, outbox: Outbox, receive: Callable[[pb.PlayResponse], bool]) -> None:
        """Send the outbox, and pass on the server's frames until `receive` returns False.

        Raises ServerError if the stream ends or goes silent first.
        """
        self._tasks.append(asyncio.create_task(self._write(outbox)))
        try:
            async with asyncio.timeout(_WELCOME_S) as timeout:
                while True:
                    frame = await self._read()
                    self._heartbeat.frame_received()
                    if not self.welcomed:
                        self._look_for_welcome(frame, outbox, timeout)
                    if not receive(frame):
                        return
        except TimeoutError:
            raise no_answer(self.address) from None

    async def close(self) -> None:
        self._call.cancel()
        for task in self._tasks:
            task.cancel()
        await self._channel.close()

    def _look_for_welcome(
        self, frame: pb.PlayResponse, outbox: Outbox, timeout: asyncio.Timeout
    ) -> None:
        for message in frame.messages:
            if message.HasField("welcome"):
                self.welcomed = True
                timeout.reschedule(None)
                if interval_s := message.welcome.heartbeat_ms / 1000:
                    self._tasks.append(asyncio.create_task(self._beat(interval_s, outbox, timeout)))

    async def _beat(self, interval_s: float, outbox: Outbox, timeout: asyncio.Timeout) -> None:
        """Send heartbeats, and end `run` through its timeout if the server goes silent."""
        while not self._heartbeat.is_dead:
            if self._heartbeat.is_due:
                outbox.put(_HEARTBEAT)
            await asyncio.sleep(interval_s / TICKS_PER_BEAT)
            self._heartbeat.tick()
        timeout.reschedule(0)

    async def _read(self) -> pb.PlayResponse:
        try:
            frame = await self._call.read()
        except grpc.RpcError as rpc_error:
            error = translate(rpc_error, self.address)
            if not (self.welcomed and isinstance(error, Unreachable)):
                raise error from None
        else:
            if isinstance(frame, pb.PlayResponse):
                return frame
        raise Unreachable(f"the connection to {self.address} was lost")

    async def _write(self, outbox: Outbox) -> None:
        # The reader reports why the stream has ended.
        with suppress(grpc.RpcError, asyncio.InvalidStateError):
            while True:
                await self._call.write(await outbox.frame())
