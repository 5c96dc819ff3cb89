"""Keeps a bot connected until it has finished."""

import asyncio
import random
from collections import deque
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import Any

import grpc

from sixgun import games
from sixgun.client._address import Address
from sixgun.client._endpoint import Endpoint, Metadata
from sixgun.client._errors import ServerError, Unreachable, is_final, translate
from sixgun.client._play.failover import first_to_answer
from sixgun.client._play.reporting import Reporter
from sixgun.client._play.session import PlaySession
from sixgun.client._play.stream import PlayStream
from sixgun.games import AnyGame
from sixgun.v1.ladder_service_pb2 import GetLadderRequest
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub
from sixgun.v1.play_service_pb2 import Goodbye, PlayResponse

# A seat that is away spends its bank, so even the longest pause is short.
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 3.0


class Reconnector:
    def __init__(
        self,
        endpoint: Endpoint,
        metadata: Metadata,
        reporter: Reporter,
        leave: asyncio.Event,
        patient: bool,
    ) -> None:
        self._endpoint = endpoint
        self._addresses = deque(endpoint.addresses)
        self._metadata = metadata
        self._reporter = reporter
        self._leave = leave
        self._patient = patient
        """Failures are retried. This is always so once the bot has been welcomed."""
        self._pause_s = _FIRST_PAUSE_S
        self._last_failure = ""
        # A bot may seed the `random` module, and then copies of it would all reconnect in step.
        self._jitter = random.SystemRandom()

    async def game_of(self, ladder: str) -> AnyGame | None:
        """Ask which game a ladder plays. Return None if the bot is told to leave first."""
        while not self._leave.is_set():
            try:
                name = await first_to_answer(self._addresses, partial(self._ask_game, ladder))
            except ServerError as error:
                await self._pause_or_raise(error)
            else:
                return games.get(name)
        return None

    async def play(self, session: PlaySession) -> bool:
        """Play until the session is over. Return True if another connection has taken over."""
        while session.live_matches or not (self._leave.is_set() or session.leaving):
            try:
                reason = (await self._play_one_stream(session)).reason
            except ServerError as error:
                await self._pause_or_raise(error)
                continue
            if reason == Goodbye.REASON_REPLACED:
                return True
            if reason == Goodbye.REASON_FINISHED and not session.wants_more:
                break
            restarting = reason == Goodbye.REASON_RESTARTING
            what = "is restarting" if restarting else "closed the connection"
            await self._pause_or_raise(Unreachable(f"the server {what}"))
        return False

    async def _ask_game(self, ladder: str, address: Address) -> str:
        async with self._endpoint.aio_channel(address) as channel:
            stub: Any = LadderServiceStub(channel)
            try:
                reply = await stub.GetLadder(
                    GetLadderRequest(ladder=ladder), metadata=self._metadata
                )
            except grpc.RpcError as error:
                raise translate(error, address) from None
        return str(reply.ladder.game)

    async def _play_one_stream(self, session: PlaySession) -> Goodbye:
        def receive(frame: PlayResponse) -> bool:
            session.receive(frame)
            return session.goodbye is None

        open_stream = partial(PlayStream.open, self._endpoint, self._metadata)
        stream = await first_to_answer(self._addresses, open_stream, PlayStream.close)
        began = monotonic()
        try:
            session.greet()
            await stream.run(session.outbox, receive)
        finally:
            await stream.close()
            # The address whose stream has just ended is the last to be tried next.
            self._addresses.rotate(-1 - self._addresses.index(stream.address))
            if stream.welcomed:
                self._patient, self._last_failure = True, ""
                if monotonic() - began > _LONGEST_PAUSE_S:
                    self._pause_s = _FIRST_PAUSE_S
        assert session.goodbye is not None
        return session.goodbye

    async def _pause_or_raise(self, failure: ServerError) -> None:
        """Pause before the next attempt, or raise the failure if there is to be none."""
        if is_final(failure) or not self._patient:
            raise failure from None
        if str(failure) != self._last_failure:
            self._last_failure = str(failure)
            self._reporter.news(f"Trying again: {failure}.")
        pause_s = self._pause_s * self._jitter.uniform(0.5, 1)
        self._pause_s = min(self._pause_s * 2, _LONGEST_PAUSE_S)
        if self._leave.is_set():
            await asyncio.sleep(pause_s)
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leave.wait(), pause_s)


async def until_first(*parts: Awaitable[object]) -> None:
    """Run the parts of a connection until one ends. If several have, the earliest given counts."""
    tasks = [asyncio.ensure_future(part) for part in parts]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
