"""A bot's stream on its way to the node that hosts its ladder."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

import grpc
from prometheus_client import Gauge

from sixgun.v1.node_service_pb2 import RelayRequest, RelayResponse
from sixgun.v1.play_service_pb2 import Goodbye, PlayRequest
from sixgun_server.errors import Refused, refused
from sixgun_server.hosting import messages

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
        self._closed = False
        self._error: Refused | None = None
        self._up: deque[RelayRequest] = deque([RelayRequest()])
        self._down: deque[bytes] = deque()
        self._changed = asyncio.Event()
        task = asyncio.create_task(self._carry(first, open_streams))
        _carrying.add(task)
        task.add_done_callback(_carrying.discard)

    async def send(self, frame: PlayRequest) -> None:
        while self._up and not self._closed:
            await self._change()
        if not self._closed:
            self._up.append(RelayRequest(frame=frame))
            self._changed.set()

    async def receive(self) -> bytes | None:
        while not self._down:
            if self._error is not None:
                raise self._error
            if self._closed:
                return None
            await self._change()
        self._changed.set()
        return self._down.popleft()

    def close(self, error: Refused | None = None) -> None:
        if not self._closed:
            self._closed, self._error = True, error
            if error is not None:
                self._down.clear()
            self._up.append(RelayRequest(hung_up=RelayRequest.HungUp()))
            self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _carry(self, first: RelayResponse, open_streams: Gauge) -> None:
        reading = asyncio.create_task(self._read(first))
        try:
            with open_streams.track_inprogress(), suppress(*_BROKEN):
                while self._up or not self._closed:
                    if self._up:
                        self._changed.set()
                        await self._call.write(self._up.popleft())
                    else:
                        await self._change()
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
                    while self._down and not self._closed:
                        await self._change()
                    if response.HasField("closing"):
                        reason, detail = response.closing.reason, response.closing.detail
                        self.close(refused(reason, detail) if reason else None)
                    elif response.HasField("frame") and not self._closed:
                        self._down.append(response.frame)
                        self._changed.set()
                    response = await self._call.read()
        finally:
            # The owner has gone or is silent, or the epoch is over.
            if not self._closed:
                self._down.append(_RESTARTING)
                self._closed = True
                self._changed.set()
