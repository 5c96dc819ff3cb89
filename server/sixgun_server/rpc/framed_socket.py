"""A play stream over a Unix socket, between a server and the worker that it runs itself.

A final's bots move one at a time, so its speed is set by the round trip, of which gRPC's threads
take a third. The frames are the same. The first is the assignment's token, and there is no status:
a stream that is refused just closes, and the worker asks again over gRPC.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import cast

_LENGTH_BYTES = 4


class FramedSocket(asyncio.Protocol):
    """Reads and writes whole frames, as a gRPC call does. One task may read, and one write."""

    def __init__(
        self,
        most_bytes: int,
        on_open: Callable[["FramedSocket"], object] = lambda _: None,
        on_data: Callable[[], object] = lambda: None,
    ) -> None:
        self._most_bytes, self._on_open, self._on_data = most_bytes, on_open, on_data
        self._partial = b""
        self._frames: deque[bytes] = deque()
        self._reader: asyncio.Future[None] | None = None
        self._writable = asyncio.Event()
        self._writable.set()

    async def read(self) -> bytes | None:
        """Return None once the other side has gone, or has sent a frame that is too long."""
        while not self._frames:
            if self._transport.is_closing():
                return None
            self._transport.resume_reading()
            self._reader = asyncio.get_running_loop().create_future()
            await self._reader
        return self._frames.popleft()

    async def write(self, frame: bytes) -> None:
        if self._transport.is_closing():
            raise asyncio.InvalidStateError("the stream has closed")
        self._transport.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)
        if not self._writable.is_set():
            await self._writable.wait()

    def close(self) -> None:
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._on_open(self)

    def data_received(self, data: bytes) -> None:
        if self._frames:
            self._transport.pause_reading()
        data, at = self._partial + data, 0
        while (start := at + _LENGTH_BYTES) <= len(data):
            size = int.from_bytes(data[at:start])
            if size > self._most_bytes:
                self.close()
            if size > self._most_bytes or start + size > len(data):
                break
            at = start + size
            self._frames.append(data[start:at])
        self._partial = data[at:]
        self._wake_reader()
        self._on_data()

    def connection_lost(self, _: Exception | None) -> None:
        self._writable.set()
        self._wake_reader()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    def _wake_reader(self) -> None:
        if self._reader is not None and not self._reader.done():
            self._reader.set_result(None)
