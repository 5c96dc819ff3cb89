"""A play stream over a Unix socket, between a server and the worker that it runs itself.

A final's bots move one at a time, so its speed is set by the round trip, of which gRPC's threads
take a third. The frames are the same. The first is the assignment's token, and there is no status:
a stream that is refused just closes, and the worker asks again over gRPC.
"""

import asyncio

_LENGTH_BYTES = 4


class FramedSocket:
    """Reads and writes whole frames, as a gRPC call does."""

    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, most_bytes: int
    ) -> None:
        self._reader, self._writer, self._most_bytes = reader, writer, most_bytes

    async def read(self) -> bytes | None:
        """Return None once the other side has gone, or has sent a frame that is too long."""
        try:
            size = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
            return await self._reader.readexactly(size) if size <= self._most_bytes else None
        except (asyncio.IncompleteReadError, OSError):
            return None

    async def write(self, frame: bytes) -> None:
        try:
            self._writer.write(len(frame).to_bytes(_LENGTH_BYTES) + frame)
            await self._writer.drain()
        except (OSError, RuntimeError):
            raise asyncio.InvalidStateError("the stream has closed") from None

    def close(self) -> None:
        self._writer.close()
