"""The socket between a server and its own worker."""

import asyncio
import sys
from contextlib import closing

import pytest

from sixgun.v1.play_service_pb2 import PlayRequest, PlayResponse
from sixgun_server.rpc.framed_socket import FramedSocket
from sixgun_server.rpc.seat_socket import serving_seats
from tests.server.nodes import running_node
from tests.server.submissions.helpers import eventually, new_owner
from tests.server.submissions.test_waits import OK, finish_next, poll, upload

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def database_url():
    return None


async def test_it_seats_only_the_holder_of_an_open_assignment(server_config, tmp_path):
    async with running_node(server_config, bots="both") as here:
        await upload(await new_owner(here, "ann"), tmp_path)
        await finish_next(here, OK)
        bob = await here.author("bob")
        await here.connect(bob.bot_token)
        [seat] = await eventually(lambda: poll(here))

        async def opened(token):
            connect = asyncio.get_running_loop().create_unix_connection
            _, stream = await connect(lambda: FramedSocket(1 << 20), name)
            await stream.write(token)
            return closing(stream)

        async with serving_seats(here.node.services, here.node.auth, 1000) as name:
            for token in (bob.bot_token.encode(), b"\xff", b"", b"x" * 1001):
                with await opened(token) as stream:
                    assert await stream.read() is None
            with await opened(seat.token.encode()) as stream:
                assert await stream.read() == b""
                hello = PlayRequest(messages=[{"hello": {"ladder": "main"}}])
                await stream.write(hello.SerializeToString())
                assert PlayResponse.FromString(await stream.read()).messages[0].welcome.bot == "ann"
