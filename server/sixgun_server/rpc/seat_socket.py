"""Serves the seats of a server's own worker on a Unix socket. See `framed_socket.py`."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from sixgun_server.access.authenticator import Authenticator
from sixgun_server.logging_setup import refusal_for
from sixgun_server.rpc.busy_poll import BusyPoll
from sixgun_server.rpc.framed_socket import FramedSocket
from sixgun_server.rpc.play import HELLO_S, play
from sixgun_server.services.bundle import Services


@asynccontextmanager
async def serving_seats(
    services: Services, auth: Authenticator, frame_bytes: int
) -> AsyncIterator[str]:
    """Yield the socket's name. It is abstract, so it leaves no file, and no sandbox can see it."""
    streams: dict[FramedSocket, asyncio.Task[None]] = {}
    poll = BusyPoll()

    async def serve(stream: FramedSocket) -> None:
        try:
            token = await asyncio.wait_for(stream.read(), HELLO_S) or b""
            caller = await services.workers.seat_holder(token.decode("ascii"))
            await play(stream, caller, services.ladders, auth)
        except (TimeoutError, UnicodeError, asyncio.InvalidStateError):
            pass
        except Exception as error:
            refusal_for(error)
        finally:
            del streams[stream]
            stream.close()

    def opened(stream: FramedSocket) -> None:
        streams[stream] = asyncio.create_task(serve(stream))

    def new_stream() -> FramedSocket:
        return FramedSocket(frame_bytes, opened, poll.add_stream())

    name, loop = f"\0sixgun-seats-{secrets.token_hex(8)}", asyncio.get_running_loop()
    with closing(await loop.create_unix_server(new_stream, name)):
        try:
            yield name
        finally:
            for stream in streams:
                stream.close()
