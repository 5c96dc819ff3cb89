"""Keeps a bot connected until it has finished."""

import asyncio
import random
from contextlib import aclosing, suppress
from time import monotonic
from typing import Any

import grpc

from sixgun import games
from sixgun.client._endpoint import Endpoint, Metadata
from sixgun.client._errors import ServerError, Unreachable, translate
from sixgun.client._play.reporting import Reporter
from sixgun.client._play.session import PlaySession
from sixgun.client._play.stream import FIRST_WORD_S, frames
from sixgun.games import AnyGame
from sixgun.v1 import errors_pb2
from sixgun.v1.ladder_service_pb2 import GetLadderRequest
from sixgun.v1.ladder_service_pb2_grpc import LadderServiceStub
from sixgun.v1.play_service_pb2 import Goodbye

# A seat that is away spends its bank, so even the longest pause is short.
_FIRST_PAUSE_S = 0.1
_LONGEST_PAUSE_S = 3.0
_PASSING = (
    errors_pb2.ERROR_REASON_UNAVAILABLE,
    errors_pb2.ERROR_REASON_INTERNAL,
    errors_pb2.ERROR_REASON_LIMIT,
)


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
        self._metadata = metadata
        self._reporter = reporter
        self._leave = leave
        self._patient = patient
        self._pause_s = _FIRST_PAUSE_S
        self._said = ""
        # A bot may seed the `random` module, and then copies of it would all dial in step.
        self._jitter = random.SystemRandom()

    async def game_of(self, ladder: str) -> AnyGame | None:
        """None if the bot is told to leave first."""
        while not self._leave.is_set():
            try:
                async with self._endpoint.aio_channel() as channel:
                    stub: Any = LadderServiceStub(channel)
                    request = GetLadderRequest(ladder=ladder)
                    response = await stub.GetLadder(request, timeout=FIRST_WORD_S)
                return games.get(response.ladder.game)
            except grpc.RpcError as error:
                await self._bear(translate(error, self._endpoint.address))
        return None

    async def play(self, session: PlaySession) -> bool:
        """True if it ends because another connection has taken over."""
        while session.live_matches or not self._leave.is_set():
            welcomes, began, failure = session.welcomes, monotonic(), None
            session.goodbye = None
            try:
                await self._converse(session)
            except ServerError as error:
                failure = error
            if session.welcomes > welcomes:
                self._patient, self._said = True, ""
                if monotonic() - began > _LONGEST_PAUSE_S:
                    self._pause_s = _FIRST_PAUSE_S
            reason = session.goodbye.reason if session.goodbye else None
            if reason == Goodbye.REASON_REPLACED:
                return True
            if reason == Goodbye.REASON_FINISHED and not session.wants_more:
                break
            if reason == Goodbye.REASON_RESTARTING:
                failure = Unreachable("the server is restarting")
            elif failure is None or (
                isinstance(failure, Unreachable) and session.welcomes > welcomes
            ):
                failure = Unreachable(f"the connection to {self._endpoint.address} was lost")
            await self._bear(failure)
        return False

    async def _converse(self, session: PlaySession) -> None:
        stream = frames(self._endpoint, self._metadata, session.outbox, session.greet)
        async with aclosing(stream):
            async for frame in stream:
                session.receive(frame)
                if session.goodbye is not None:
                    return

    async def _bear(self, failure: ServerError) -> None:
        """Pause before the next attempt, or raise the failure if there is to be none."""
        if not (self._patient and failure.reason in _PASSING):
            raise failure from None
        if str(failure) != self._said:
            self._said = str(failure)
            self._reporter.news(f"Trying again: {failure}.")
        pause_s = self._pause_s * self._jitter.uniform(0.5, 1)
        self._pause_s = min(self._pause_s * 2, _LONGEST_PAUSE_S)
        if self._leave.is_set():
            await asyncio.sleep(pause_s)
        else:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leave.wait(), pause_s)
