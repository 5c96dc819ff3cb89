"""A bot's stream on its way to the node that hosts its ladder."""

import asyncio
from contextlib import suppress
from typing import Any

import grpc
from prometheus_client import Gauge

from sixgun.v1.node_service_pb2 import RelayRequest, RelayResponse
from sixgun.v1.play_service_pb2 import Goodbye, PlayRequest
from sixgun_server.errors import Refused, refused
from sixgun_server.hosting import messages
from sixgun_server.queues import ClosableQueue

_RESTARTING = messages.message(goodbye=Goodbye(reason=Goodbye.REASON_RESTARTING))
_BROKEN = (grpc.aio.AioRpcError, grpc.aio.InternalError, asyncio.InvalidStateError)
_LINGER_S = 5.0

_carrying: set[asyncio.Task[None]] = set()
"""The loop holds tasks weakly, and these outlive their links."""


class RelayedLink:
    """A `Link`. It holds a frame each way, so a slow bot fills its outbox at the owner as usual.

    Its own tasks use the call, since cancelling a read or a write would cancel the whole call.
    """

    def __init__(self, call: Any, first: RelayResponse, open_streams: Gauge) -> None:
        self._call = call
        self._to_host = ClosableQueue[RelayRequest]()
        self._to_bot = ClosableQueue[bytes]()
        # This tells the host that the stream is being relayed.
        self._to_host.put(RelayRequest())
        task = asyncio.create_task(self._carry(first, open_streams))
        _carrying.add(task)
        task.add_done_callback(_carrying.discard)

    async def send(self, frame: PlayRequest) -> None:
        await self._to_host.wait_until_drained()
        self._to_host.put(RelayRequest(frame=frame))

    async def receive(self) -> bytes | None:
        return await anext(self._to_bot, None)

    def close(self, error: Refused | None = None) -> None:
        self._to_host.put(RelayRequest(hung_up=RelayRequest.HungUp()))
        self._to_host.close()
        self._to_bot.close(error, drop=error is not None)

    async def _carry(self, first: RelayResponse, open_streams: Gauge) -> None:
        reading = asyncio.create_task(self._read(first))
        try:
            with open_streams.track_inprogress(), suppress(*_BROKEN):
                async for request in self._to_host:
                    await self._call.write(request)
                await self._call.done_writing()
            # Cancelling sooner could lose the last frames, such as a resignation.
            await asyncio.wait([reading], timeout=_LINGER_S)
        finally:
            self._call.cancel()
            reading.cancel()

    async def _read(self, response: object) -> None:
        try:
            with suppress(*_BROKEN):
                while isinstance(response, RelayResponse):
                    await self._to_bot.wait_until_drained()
                    if response.HasField("closing"):
                        reason, detail = response.closing.reason, response.closing.detail
                        self.close(refused(reason, detail) if reason else None)
                    elif response.HasField("frame"):
                        self._to_bot.put(response.frame)
                    response = await self._call.read()
        finally:
            # Unless the link is closed already, the host has gone or its epoch is over.
            self._to_bot.put(_RESTARTING)
            self._to_bot.close()
            self._to_host.close()
