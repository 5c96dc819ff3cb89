"""SubmissionService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from sixgun.v1 import submission_service_pb2 as pb
from sixgun.v1.submission_service_pb2_grpc import SubmissionServiceServicer
from sixgun_server.errors import Invalid
from sixgun_server.interceptors import Context
from sixgun_server.rpc.admission import Admission
from sixgun_server.services.submissions import SubmissionService


class SubmissionServicer(SubmissionServiceServicer):
    def __init__(self, submissions: SubmissionService, admission: Admission) -> None:
        self._submissions = submissions
        self._caller = admission.caller

    async def Submit(
        self, requests: AsyncIterator[pb.SubmitRequest], context: Context
    ) -> pb.SubmitResponse:
        caller, requests = await self._caller(context), aiter(requests)
        first = await anext(requests, None)
        if first is None or not first.HasField("header"):
            raise Invalid("an upload's first message must be its header")
        named, size = _named(first.header.key), first.header.archive_bytes
        parts = (request.data async for request in requests)
        return pb.SubmitResponse(
            submission=await self._submissions.submit(
                caller, named, size, parts, first.header.owner
            )
        )

    async def ListSubmissions(
        self, request: pb.ListSubmissionsRequest, context: Context
    ) -> pb.ListSubmissionsResponse:
        found, token = await self._submissions.page(
            await self._caller(context),
            request.ladder,
            request.bot,
            request.page_size,
            request.page_token,
        )
        return pb.ListSubmissionsResponse(submissions=found, next_page_token=token)

    async def GetSubmission(
        self, request: pb.GetSubmissionRequest, context: Context
    ) -> pb.GetSubmissionResponse:
        found = await self._submissions.get(await self._caller(context), _named(request.key))
        return pb.GetSubmissionResponse(submission=found)

    async def ActivateSubmission(
        self, request: pb.ActivateSubmissionRequest, context: Context
    ) -> pb.ActivateSubmissionResponse:
        found = await self._submissions.activate(await self._caller(context), _named(request.key))
        return pb.ActivateSubmissionResponse(submission=found)

    async def WithdrawSubmission(
        self, request: pb.WithdrawSubmissionRequest, context: Context
    ) -> pb.WithdrawSubmissionResponse:
        await self._submissions.withdraw(await self._caller(context), request.ladder, request.bot)
        return pb.WithdrawSubmissionResponse()

    async def DeleteSubmission(
        self, request: pb.DeleteSubmissionRequest, context: Context
    ) -> pb.DeleteSubmissionResponse:
        await self._submissions.delete(await self._caller(context), _named(request.key))
        return pb.DeleteSubmissionResponse()

    async def DownloadSubmission(
        self, request: pb.DownloadSubmissionRequest, context: Context
    ) -> AsyncIterator[pb.DownloadSubmissionResponse]:
        caller = await self._caller(context)
        async with aclosing(self._submissions.download(caller, _named(request.key))) as parts:
            async for part in parts:
                yield pb.DownloadSubmissionResponse(data=part)

    async def ListRuns(self, request: pb.ListRunsRequest, context: Context) -> pb.ListRunsResponse:
        caller, named = await self._caller(context), _named(request.key)
        found = await self._submissions.runs(
            caller, named, request.match_id, request.only_failed, request.limit
        )
        return pb.ListRunsResponse(runs=found)

    async def GetRuntime(self, _: pb.GetRuntimeRequest, __: Context) -> pb.GetRuntimeResponse:
        return await self._submissions.runtime()


def _named(key: pb.SubmissionKey) -> tuple[str, str, str]:
    return key.ladder, key.bot, key.version
