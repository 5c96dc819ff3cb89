"""A worker's calls to the server. Each is tried again until it succeeds or is refused for good."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from itertools import cycle
from typing import IO, Any, TypeVar

import grpc

from sixgun.client._endpoint import CaFile, bearer, find_endpoint
from sixgun.client._errors import ServerError, is_final, translate
from sixgun.v1 import worker_service_pb2 as pb
from sixgun.v1.worker_service_pb2_grpc import WorkerServiceStub

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.1, 2.0
_CALL_TIMEOUT_S = 30.0
_DOWNLOAD_TIMEOUT_S = 600.0

T = TypeVar("T")


class WorkerClient:
    """Make it on the event loop. `on_trouble` gets each new reason why a call is tried again."""

    def __init__(
        self, server: str | None, ca: CaFile, token: str, on_trouble: Callable[[str], object]
    ) -> None:
        self.endpoint = find_endpoint(server, ca)
        self._metadata = bearer(token)
        self._on_trouble = on_trouble
        self._last_trouble = ""
        self._channels = {each: self.endpoint.aio_channel(each) for each in self.endpoint.addresses}
        self._addresses = cycle(self._channels)
        self._address = next(self._addresses)
        self._poll_timeout_s = _CALL_TIMEOUT_S

    async def poll(self, request: Callable[[], pb.PollRequest]) -> pb.PollResponse:
        """Poll once. `request` is called for each attempt, so that what it says is current."""
        response: pb.PollResponse = await self._call(
            lambda stub: stub.Poll(request(), metadata=self._metadata, timeout=self._poll_timeout_s)
        )
        # After a frozen node has swallowed a call, there is still time to renew at another.
        self._poll_timeout_s = response.lease_ms / 2000 or _CALL_TIMEOUT_S
        return response

    async def report(self, request: pb.ReportOutcomeRequest) -> None:
        await self._call(
            lambda stub: stub.ReportOutcome(
                request, metadata=self._metadata, timeout=_CALL_TIMEOUT_S
            )
        )

    async def download(self, assignment: pb.Assignment, file: IO[bytes]) -> None:
        """Fill `file` with the assignment's archive, and rewind it."""

        async def attempt(stub: Any) -> str:
            file.seek(0)
            file.truncate()
            digest = hashlib.sha256()
            call = stub.FetchArchive(
                pb.FetchArchiveRequest(assignment_id=assignment.assignment_id),
                metadata=bearer(assignment.token),
                timeout=_DOWNLOAD_TIMEOUT_S,
            )
            async for part in call:
                digest.update(part.data)
                file.write(part.data)
            file.seek(0)
            return digest.hexdigest()

        if await self._call(attempt) != assignment.archive_sha256:
            raise ServerError("the archive that the server sent does not match its digest")

    async def aclose(self) -> None:
        for channel in self._channels.values():
            await channel.close()

    async def _call(self, attempt: Callable[[Any], Awaitable[T]]) -> T:
        pause_s = _FIRST_PAUSE_S
        while True:
            address = self._address
            try:
                result = await attempt(WorkerServiceStub(self._channels[address]))
            except grpc.RpcError as failure:
                error = translate(failure, address)
            else:
                self._last_trouble = ""
                return result
            if is_final(error):
                raise error
            if str(error) != self._last_trouble:
                self._last_trouble = str(error)
                self._on_trouble(str(error))
            if self._address == address:
                self._address = next(self._addresses)
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
