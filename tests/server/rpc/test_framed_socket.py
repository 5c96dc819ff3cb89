"""Frames over a socket, and a play stream whose other end stops reading."""

import asyncio
import socket
from contextlib import asynccontextmanager, closing
from random import Random

import pytest

from sixgun_server.errors import OverLimit
from sixgun_server.rpc import play
from sixgun_server.rpc.framed_socket import FramedSocket

LARGE = bytes(1 << 16)


@asynccontextmanager
async def framed(end):
    connect = asyncio.get_running_loop().create_connection
    _, stream = await connect(lambda: FramedSocket(len(LARGE)), sock=end)
    with closing(stream):
        yield stream


@pytest.fixture
def ends():
    one, other = socket.socketpair()
    with one, other:
        yield one, other


async def test_frames_come_whole_however_their_bytes_are_cut(ends):
    rng = Random(1)
    frames = [rng.randbytes(rng.choice([0, 1, 5, 40])) for _ in range(40)]
    data = b"".join(len(frame).to_bytes(4) + frame for frame in frames) + b"\0\0\0\x09cut"

    async def send(at=0):
        while at < len(data):
            at += ends[1].send(data[at : at + rng.choice([1, 2, 3, 70])])
            await asyncio.sleep(0)
        ends[1].close()

    async with framed(ends[0]) as stream, asyncio.TaskGroup() as tasks:
        tasks.create_task(send())
        assert [await stream.read() for _ in frames] == frames
        assert await stream.read() is None


async def test_a_writer_waits_for_a_reader_that_is_behind(ends):
    async def write():
        for _ in range(200):
            await writer.write(LARGE)

    async with framed(ends[0]) as reader, framed(ends[1]) as writer:
        writing = asyncio.create_task(write())
        await asyncio.wait([writing], timeout=0.2)
        assert not writing.done()
        assert [await reader.read() for _ in range(200)] == [LARGE] * 200
        await writing


class QuietThenBusy:
    """A link that has nothing to send for longer than a write may take, and then a great deal."""

    def __init__(self):
        self.frames_left = 200

    async def receive(self):
        if self.frames_left == 199:
            await asyncio.sleep(3 * play.WRITE_S)
        self.frames_left -= 1
        return LARGE if self.frames_left else None

    def close(self):
        pass


async def test_a_bot_that_stops_reading_is_dropped_but_a_quiet_stream_is_not(ends, monkeypatch):
    monkeypatch.setattr(play, "WRITE_S", 0.05)
    link = QuietThenBusy()
    async with framed(ends[0]) as stream:
        with pytest.raises(OverLimit, match="read nothing"):
            await play.carry(stream, link)
    assert 0 < link.frames_left < 199
