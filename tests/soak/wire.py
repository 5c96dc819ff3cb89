"""A loopback relay between the bots and the server, whose connections can be cut."""

import asyncio
from contextlib import suppress


class Wire:
    def __init__(self, server_address):
        self.up = True
        """Turned off while the server is dead, when its port could be anybody's."""
        self._host, _, self._port = server_address.rpartition(":")
        self._open = []

    async def __aenter__(self):
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.address = f"127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._listener.close()
        for writer in self._open:
            writer.transport.abort()

    def cut_one(self, rng):
        """Whatever is on its way is lost. Says whether there was a connection to cut."""
        if self._open:
            rng.choice(self._open).transport.abort()
        return bool(self._open)

    async def _relay(self, from_bot, to_bot):
        self._open.append(to_bot)
        try:
            if self.up:
                with suppress(OSError, asyncio.CancelledError):
                    from_server, to_server = await asyncio.open_connection(self._host, self._port)
                    await asyncio.gather(_pour(from_bot, to_server), _pour(from_server, to_bot))
        finally:
            self._open.remove(to_bot)
            to_bot.close()


async def _pour(reader, writer):
    try:
        with suppress(OSError):
            while (data := await reader.read(1 << 16)) and not writer.is_closing():
                writer.write(data)
    finally:
        writer.close()
