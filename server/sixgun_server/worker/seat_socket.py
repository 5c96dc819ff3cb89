"""Reaches the server that runs this worker by its Unix socket. See `rpc/framed_socket.py`."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from sixgun.client import Endpoint
from sixgun_server.rpc.busy_poll import BusyPoll
from sixgun_server.rpc.framed_socket import FramedSocket

_MOST_FRAME_BYTES = 64 << 20


class _Call:
    """As much of a gRPC channel, and of its one call, as a play stream uses."""

    def __init__(self, stream: FramedSocket) -> None:
        self.write, self.cancel = stream.write, stream.close
        self._stream = stream

    def stream_stream(
        self, _: str, response_deserializer: Callable[[bytes], object]
    ) -> Callable[..., Self]:
        self._parse = response_deserializer
        return lambda **_: self

    async def read(self) -> object:
        frame = await self._stream.read()
        return None if frame is None else self._parse(frame)

    async def close(self) -> None:
        self._stream.close()


@dataclass(frozen=True, slots=True)
class _OpenedEndpoint(Endpoint):
    """Its first stream is open already. Any later one goes over gRPC, which can say why not."""

    unused: list[_Call] = field(default_factory=list)

    def aio_channel(self, address: Any) -> Any:
        return self.unused.pop() if self.unused else Endpoint.aio_channel(self, address)


class SeatSocket:
    def __init__(self, name: str) -> None:
        self._name = name
        self._poll = BusyPoll()

    async def endpoint(self, server: Endpoint, token: str) -> Endpoint:
        """Return an endpoint for one assignment's play stream."""
        # uvloop cannot connect to an abstract name itself.
        with socket.socket(socket.AF_UNIX) as connected:
            connected.setblocking(False)
            connected.connect(self._name)
            _, stream = await asyncio.get_running_loop().create_unix_connection(
                lambda: FramedSocket(_MOST_FRAME_BYTES, on_data=self._poll.add_stream()),
                sock=connected.dup(),
            )
        await stream.write(token.encode())
        return _OpenedEndpoint(server.addresses, server.ca, server.login, [_Call(stream)])
