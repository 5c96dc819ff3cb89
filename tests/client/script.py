"""A play service that says what a test tells it to, for what a real server would never say."""

import asyncio
from collections import deque
from contextlib import asynccontextmanager

import grpc

from sixgun.client import Reporter, play_online
from sixgun.games import gunslingers
from sixgun.games.chance import commitment
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.ladder_service_pb2 import GetLadderResponse, ListLaddersResponse
from sixgun.v1.ladder_service_pb2_grpc import (
    LadderServiceServicer,
    add_LadderServiceServicer_to_server,
)
from sixgun.v1.log_pb2 import Ending, Header, MatchResult, Player
from sixgun.v1.play_service_pb2_grpc import add_PlayServiceServicer_to_server

GAME = gunslingers.GAME
SECRET = bytes(range(32))
CLOCK = {"bank_ms": 600_000}
OPTIONS = {"gunslingers": GAME.options()}


async def until(condition):
    async with asyncio.timeout(120):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


class RecordingReporter(Reporter):
    def __init__(self):
        self.notices, self.troubles, self.results = [], [], []

    def news(self, text):
        self.notices.append(text)

    def trouble(self, text):
        self.troubles.append(text)

    def ended(self, result):
        self.results.append(result)


def event(number):
    """Events are told apart by a round number."""
    return {"gunslingers": {"round_started": {"round": number}}}


def turn(match_id, turn_id, *events):
    return pb.ServerMessage(
        turn=pb.Turn(
            match_id=match_id,
            turn_id=turn_id,
            view={"gunslingers": {}},
            legal_ids=[1, 2, 3],
            default_id=1,
            events=[event(number) for number in events],
            left_ms=600_000,
        )
    )


def withdrawal(match_id, turn_id, timed_out=False):
    return pb.ServerMessage(
        withdrawal=pb.Withdrawal(match_id=match_id, turn_id=turn_id, timed_out=timed_out)
    )


def goodbye(reason):
    return pb.ServerMessage(goodbye=pb.Goodbye(reason=reason))


def offer(match_id):
    return pb.ServerMessage(
        offer=pb.Offer(
            match_id=match_id,
            seats=2,
            options=OPTIONS,
            time_control=CLOCK,
            commitment=commitment(SECRET),
        )
    )


def header(match_id):
    return Header(
        match_id=match_id,
        game=GAME.name,
        rules_version=GAME.rules_version,
        options=OPTIONS,
        time_control=CLOCK,
        players=[Player(bot="me"), Player(bot="rival")],
        commitment=commitment(SECRET),
    )


class Stream:
    def __init__(self, context, nonces):
        self.context = context
        self.nonces = nonces
        self.unread = deque()
        self.closing = asyncio.get_running_loop().create_future()

    async def send(self, *messages):
        await self.context.write(pb.PlayResponse(messages=messages))

    async def receive(self):
        while not self.unread:
            self.unread += (await self.context.read()).messages
        message = self.unread.popleft()
        return getattr(message, message.WhichOneof("kind"))

    async def begin(self, *match_ids):
        await self.send(*map(offer, match_ids))
        for _ in match_ids:
            accept = await self.receive()
            self.nonces[accept.match_id] = accept.nonce
        await self.send(*map(self.start, match_ids))

    def start(self, match_id):
        nonce = self.nonces.setdefault(match_id, bytes(32))
        return pb.ServerMessage(start=pb.Start(header=header(match_id), nonce=nonce))

    def end(self, match_id, *events):
        end = pb.End(
            header=header(match_id),
            ending=Ending(secret=SECRET, result=MatchResult(seats=[{"rank": 1}, {"rank": 2}])),
            events=[event(number) for number in events],
        )
        end.header.nonces.extend([self.nonces[match_id], bytes(32)])
        return pb.ServerMessage(end=end)

    def drop(self, code=grpc.StatusCode.UNAVAILABLE, reason="ERROR_REASON_UNAVAILABLE"):
        trailers = (("sixgun-reason", reason),) if reason else ()
        self.closing.set_result((code, "dropped by the script", trailers))


class Script(LadderServiceServicer):
    def __init__(self):
        self.streams = asyncio.Queue()
        self.nonces = {}
        self.reporter = RecordingReporter()
        self.leave = asyncio.Event()
        self.frozen_calls = 0
        """How many of the next streams get no reply at all."""

    async def ListLadders(self, *_):
        return ListLaddersResponse()

    async def GetLadder(self, _, context):
        self.ladder_metadata = dict(context.invocation_metadata())
        return GetLadderResponse(ladder={"game": GAME.name})

    async def Play(self, _, context):
        if self.frozen_calls:
            self.frozen_calls -= 1
            await asyncio.Future()
        stream = Stream(context, self.nonces)
        await stream.send()
        self.streams.put_nowait(stream)
        await context.abort(*await stream.closing)

    async def accept_stream(self, game=GAME.name, **fields):
        stream = await self.streams.get()
        stream.hello = await stream.receive()
        welcome = pb.Welcome(game=game, concurrency=stream.hello.concurrency, **fields)
        await stream.send(pb.ServerMessage(welcome=welcome))
        return stream

    async def finish(self, stream):
        """Have the bot leave, and give its tally."""
        self.leave.set()
        assert isinstance(await stream.receive(), pb.Leave)
        await stream.send(goodbye(pb.Goodbye.REASON_FINISHED))
        return await self.playing


@asynccontextmanager
async def script_server():
    script, server = Script(), grpc.aio.server()
    add_PlayServiceServicer_to_server(script, server)
    add_LadderServiceServicer_to_server(script, server)
    script.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    try:
        async with asyncio.timeout(120):
            yield script
    finally:
        await server.stop(None)


@asynccontextmanager
async def scripted(bot, other_addresses=(), **options):
    async with script_server() as script:
        playing = play_online(
            bot,
            ladder="main",
            server=",".join([*other_addresses, script.address]),
            token="t",
            reporter=script.reporter,
            leave=script.leave,
            **{"game": GAME.name} | options,
        )
        script.playing = asyncio.create_task(playing)
        try:
            yield script
        finally:
            script.playing.cancel()
            await asyncio.wait([script.playing])
