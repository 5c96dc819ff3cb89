"""WorkerService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from sixgun.v1 import worker_service_pb2 as pb
from sixgun.v1.worker_service_pb2_grpc import WorkerServiceServicer
from sixgun_server.access.authenticator import token_in
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.workers import WorkerService


class WorkerServicer(WorkerServiceServicer):
    def __init__(self, workers: WorkerService, admission: Admission) -> None:
        self._workers = workers
        self._caller = admission.caller

    async def Poll(self, request: pb.PollRequest, context: Context) -> pb.PollResponse:
        return await self._workers.poll(await self._caller(context), request)

    async def FetchArchive(
        self, request: pb.FetchArchiveRequest, context: Context
    ) -> AsyncIterator[pb.FetchArchiveResponse]:
        token = token_in(context.invocation_metadata())
        async with aclosing(self._workers.archive(token, request.assignment_id)) as parts:
            async for part in parts:
                yield pb.FetchArchiveResponse(data=part)

    async def ReportOutcome(
        self, request: pb.ReportOutcomeRequest, context: Context
    ) -> pb.ReportOutcomeResponse:
        await self._workers.report(await self._caller(context), request)
        return pb.ReportOutcomeResponse()

    async def CreateWorkerToken(
        self, request: pb.CreateWorkerTokenRequest, _: Context
    ) -> pb.CreateWorkerTokenResponse:
        return pb.CreateWorkerTokenResponse(token=await self._workers.create_token(request.name))

    async def RevokeWorkerToken(
        self, request: pb.RevokeWorkerTokenRequest, _: Context
    ) -> pb.RevokeWorkerTokenResponse:
        await self._workers.revoke_token(request.name)
        return pb.RevokeWorkerTokenResponse()

    async def AcceptRuntimes(
        self, request: pb.AcceptRuntimesRequest, _: Context
    ) -> pb.AcceptRuntimesResponse:
        versions = await self._workers.accept_runtimes(request.ladder, request.bot)
        return pb.AcceptRuntimesResponse(versions=versions)

    async def ListWorkers(self, _: pb.ListWorkersRequest, __: Context) -> pb.ListWorkersResponse:
        return await self._workers.listing()
