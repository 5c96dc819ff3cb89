"""One connection to the play service."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any

import grpc

from sixgun.client._endpoint import Endpoint, Metadata
from sixgun.client._errors import Unreachable, translate
from sixgun.v1.play_service_pb2 import PlayResponse

FIRST_WORD_S = 15
"""How long a server may take over its first answer."""
_FRAME_BYTES = 48 << 10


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


async def frames(
    endpoint: Endpoint, metadata: Metadata, outbox: Outbox, on_open: Callable[[], None]
) -> AsyncGenerator[PlayResponse, None]:
    """The server's frames. The outbox is sent from the moment that it has accepted the token."""
    async with endpoint.aio_channel() as channel:
        play: Any = channel.stream_stream(
            "/sixgun.v1.PlayService/Play", response_deserializer=PlayResponse.FromString
        )
        call, writer = play(metadata=metadata), None
        try:
            try:
                async with asyncio.timeout(FIRST_WORD_S):
                    frame = await call.read()
            except TimeoutError:
                raise Unreachable(f"the server at {endpoint.address} does not answer") from None
            on_open()
            writer = asyncio.create_task(_write(call, outbox))
            while isinstance(frame, PlayResponse):
                yield frame
                frame = await call.read()
        except grpc.RpcError as error:
            raise translate(error, endpoint.address) from None
        finally:
            call.cancel()
            if writer is not None:
                writer.cancel()


async def _write(call: Any, outbox: Outbox) -> None:
    # The reader reports why the stream has ended.
    with suppress(grpc.RpcError, asyncio.InvalidStateError):
        while True:
            await call.write(await outbox.frame())
