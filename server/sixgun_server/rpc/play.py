"""The play stream: checks the bot, then carries frames between gRPC and its ladder."""

import asyncio
from math import inf
from typing import Any, Protocol

import grpc
from google.protobuf.message import DecodeError

from sixgun.v1 import play_service_pb2
from sixgun.v1.play_service_pb2 import PlayRequest
from sixgun_server.access import roles
from sixgun_server.access.authenticator import Authenticator, token_in
from sixgun_server.callers import Caller
from sixgun_server.errors import Invalid, OverLimit, Refused
from sixgun_server.hosting.api import Link
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.ladders import LadderService
from sixgun_server.services.workers import WorkerService

HELLO_S = 10
LINGER_S = 2
WRITE_S = 30
"""gRPC's write has no timeout of its own, and never returns if the bot has stopped reading."""


class Stream(Protocol):
    async def read(self) -> object:
        """Return the next frame's bytes, or anything else at the end."""

    async def write(self, frame: bytes, /) -> None: ...


class PlayServicer:
    def __init__(
        self,
        ladders: LadderService,
        workers: WorkerService,
        auth: Authenticator,
        admission: Admission,
    ) -> None:
        self._ladders = ladders
        self._workers = workers
        self._auth = auth
        self._admission = admission

    def add_to(self, server: grpc.aio.Server) -> None:
        # With no codec, frames stay bytes: the host has serialised its own, and a bot's that does
        # not parse gets a proper refusal.
        service = play_service_pb2.DESCRIPTOR.services_by_name["PlayService"].full_name
        handlers: Any = {"Play": grpc.stream_stream_rpc_method_handler(self._play)}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, handlers)])

    async def _play(self, _: Any, context: Context) -> None:
        if self._workers.is_assignment_token(token := token_in(context.invocation_metadata())):
            caller = await self._workers.seat_holder(token)
        else:
            caller = await self._admission.caller(context)
        await play(context, caller, self._ladders, self._auth)


async def play(
    context: Stream, caller: Caller, ladders: LadderService, auth: Authenticator
) -> None:
    """Serve a stream whose token has been checked, from its Hello to its end."""
    roles.BOT.require(caller)
    link: Link | None = None
    ended: list[Refused] = []

    def end(error: Refused) -> None:
        ended.append(error)
        if link is not None:
            link.close(error)

    with auth.watch(caller, end):
        await context.write(b"")
        try:
            async with asyncio.timeout(HELLO_S):
                first = await _read(context)
        except TimeoutError:
            raise OverLimit(f"no hello came within the limit of {HELLO_S} s") from None
        if first is None:
            return
        if not first.messages or not first.messages[0].HasField("hello"):
            raise Invalid("a stream's first message must be a hello")
        hello = first.messages.pop(0).hello
        link = await ladders.connect(caller, hello)
        try:
            if ended:
                raise ended[0]
            if first.messages:
                await link.send(first)
            await carry(context, link)
        finally:
            link.close()


async def carry(context: Stream, link: Link) -> None:
    """Pass frames both ways until either side is done. gRPC allows one read and one write."""
    reading = asyncio.create_task(_read_into(context, link))
    try:
        await _write_from(context, link)
        # A client whose write races the end of the call can lose unread frames, and so a Goodbye.
        await asyncio.wait([reading], timeout=LINGER_S)
    except TimeoutError:
        raise OverLimit(f"the bot read nothing for the limit of {WRITE_S} s") from None
    except (grpc.aio.InternalError, asyncio.InvalidStateError):
        pass  # The bot has gone.
    finally:
        reading.cancel()
    if reading.done() and not reading.cancelled():
        reading.result()


async def _write_from(context: Stream, link: Link) -> None:
    """Raises TimeoutError if a write takes too long. A timer for each would cost as much as it."""
    loop, began = asyncio.get_running_loop(), inf
    timer: asyncio.TimerHandle

    def check() -> None:
        nonlocal timer
        if (left_s := began + WRITE_S - loop.time()) <= 0:
            limit.reschedule(0)
        else:
            timer = loop.call_later(min(left_s, WRITE_S), check)

    async with asyncio.timeout(None) as limit:
        timer = loop.call_later(WRITE_S, check)
        try:
            while (frame := await link.receive()) is not None:
                began = loop.time()
                await context.write(frame)
                began = inf
        finally:
            timer.cancel()


async def _read_into(context: Stream, link: Link) -> None:
    try:
        while (frame := await _read(context)) is not None:
            await link.send(frame)
            # The commit starts first, so that the disk works while the next read is set up.
            await asyncio.sleep(0)
    except Refused as error:
        link.close(error)
    finally:
        link.close()


async def _read(context: Stream) -> PlayRequest | None:
    data = await context.read()
    if not isinstance(data, bytes):
        return None
    try:
        return PlayRequest.FromString(data)
    except DecodeError:
        raise Invalid("a frame does not parse as a PlayRequest") from None
