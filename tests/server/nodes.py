"""A node in the test's own loop, with the real clients around it."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest

from sixgun.client import AdminClient, ServerError
from sixgun.match import parse_log
from sixgun.v1 import errors_pb2
from sixgun.v1 import play_service_pb2 as play
from sixgun.v1.play_service_pb2_grpc import PlayServiceStub
from sixgun_server.app.node import Node
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts import accounts
from sixgun_server.store.matches import archive
from tests.server.manual_bot import ManualBot, seat


class Awaited:
    """A blocking client whose calls are awaited, and whose iterators come back as lists."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, name):
        def call(*args, **kwargs):
            result = getattr(self._client, name)(*args, **kwargs)
            return list(result) if isinstance(result, Iterator) else result

        return lambda *args, **kwargs: asyncio.to_thread(call, *args, **kwargs)


class Stream:
    """A bot that does only what the test says."""

    def __init__(self, call):
        self.call = call
        self._unread = []

    async def send(self, **message):
        await self.call.write(play.PlayRequest(messages=[play.BotMessage(**message)]))

    async def next(self, *kinds):
        while True:
            while not self._unread:
                self._unread += (await self.call.read()).messages
            message = self._unread.pop(0)
            if (kind := message.WhichOneof("kind")) in kinds:
                return getattr(message, kind)

    async def accept(self):
        offer = await self.next("offer")
        await self.send(accept=play.Accept(match_id=offer.match_id, nonce=os.urandom(32)))

    async def play_to_the_end(self, note=""):
        while isinstance(turn := await self.next("turn", "end"), play.Turn):
            answer = {"match_id": turn.match_id, "turn_id": turn.turn_id, "note": note}
            await self.send(answer=play.Answer(action=turn.legal[-1], **answer))
        return turn

    async def failure(self):
        """The reason and the details with which the server ends the stream."""
        with pytest.raises(grpc.aio.AioRpcError) as failed:
            await self.next()
        return reason_of(failed.value), failed.value.details()


class RunningNode:
    """A node that can be stopped and started again, with clients and bots for it."""

    def __init__(self, config, clock=None):
        self.config, self.clock = config, clock
        self.bots = []
        self._stack = AsyncExitStack()

    async def start(self):
        self.node = await self._stack.enter_async_context(Node(self.config, clock=self.clock))
        self.address = f"127.0.0.1:{self.node.local_port}"
        self.channel = grpc.aio.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)])
        self._stack.push_async_callback(self.channel.close)
        self.admin = self.client(self.node.auth.admin_token())
        for bot in self.bots:
            bot.address = self.address

    async def stop(self, hang_up=True):
        for bot in self.bots if hang_up else ():
            await bot.hang_up()
        await self._stack.aclose()

    def host(self, ladder="main"):
        return self.node.ownership.hosted(ladder)

    def metric(self, name, **labels):
        return self.node.metrics.registry.get_sample_value(f"sixgun_{name}", labels)

    async def log(self, match_id):
        log = parse_log(await self.node.db.read(archive.stored_log, match_id))
        log.verify()
        return log

    async def bot(self, name, owner=None, ladder="main"):
        token = await self.node.db.write(accounts.ensure_bot, owner or name, name)
        await self.node.refresh()
        self.bots.append(ManualBot(self.address, token, ladder))
        return self.bots[-1]

    async def table(self, *names, **hello):
        """New bots that have been seated together, in seat order."""
        names = names or ["ann", "bob", "cal"][: self.config.ladders["main"].seats]
        return await seat([await (await self.bot(name)).connect(**hello) for name in names])

    def client(self, token=""):
        return Awaited(self._stack.enter_context(AdminClient(self.address, token=token)))

    async def author(self, name):
        """An owner, with a bot named NAME-bot."""
        owner_token = await self.admin.create_owner(name)
        bot_token = await self.admin.create_bot(name, f"{name}-bot")
        return SimpleNamespace(owner_token=owner_token, bot_token=bot_token)

    def dial(self, token):
        return Stream(PlayServiceStub(self.channel).Play(metadata=bearer(token)))

    async def hello(self, token, version="1", **terms):
        stream = self.dial(token)
        await stream.call.read()
        await stream.send(hello=play.Hello(ladder="main", version=version, concurrency=1, **terms))
        return stream

    async def connect(self, token, **terms):
        stream = await self.hello(token, **terms)
        await stream.next("welcome")
        return stream

    async def start_match(self, *authors):
        """Its id and its seats' streams."""
        streams = [await self.connect(author.bot_token, match_limit=1) for author in authors]
        await asyncio.gather(*(stream.accept() for stream in streams))
        starts = [await stream.next("start") for stream in streams]
        return starts[0].header.match_id, streams

    async def play_match(self, *authors):
        match_id, streams = await self.start_match(*authors)
        await asyncio.gather(*(stream.play_to_the_end("a thought") for stream in streams))
        return match_id

    async def leaderboard(self):
        for host in self.node.ownership.hosts:
            await host.rater.refit()
        return await self.admin.leaderboard("main")


@asynccontextmanager
async def running_node(config, limits=None, play_clock=None, **main):
    """Run a node. `limits` and `main` change keys of the limits and of the ladder `main`."""
    changes = {"limits": config.limits.model_copy(update=limits)}
    if main:
        keys = config.ladders["main"].model_dump() | main
        changes["ladders"] = config.ladders | {"main": LadderConfig(**keys)}
    running = RunningNode(config.model_copy(update=changes), play_clock)
    try:
        await running.start()
        yield running
    finally:
        await running.stop()


@asynccontextmanager
async def refused(reason, match=None):
    with pytest.raises(ServerError, match=match) as failed:
        yield
    assert errors_pb2.ErrorReason.Name(failed.value.reason) == f"ERROR_REASON_{reason}"


def bearer(token):
    return [("authorization", f"Bearer {token}")] if token else []


def reason_of(error):
    return error.trailing_metadata().get("sixgun-reason", "").removeprefix("ERROR_REASON_")


async def command(program, *args, stdin="", fails=False, **env):
    """Its standard output, or its standard error if it is meant to fail."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name(program), *map(str, args), env=os.environ | env, **pipes
    )
    out, err = (text.decode() for text in await process.communicate(stdin.encode()))
    assert process.returncode == int(fails) and "Traceback" not in err, err
    return err if fails else out
