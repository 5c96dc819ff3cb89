"""AdminService over gRPC. `admission` has checked the admin token of every call here."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from sixgun.v1 import admin_service_pb2 as pb
from sixgun.v1.admin_service_pb2_grpc import AdminServiceServicer
from sixgun_server.errors import Invalid
from sixgun_server.interceptors import Context
from sixgun_server.services.admin import AdminService
from sixgun_server.services.housekeeping import HousekeepingService
from sixgun_server.services.roster import RosterService
from sixgun_server.times import milliseconds


class AdminServicer(AdminServiceServicer):
    def __init__(
        self, admin: AdminService, housekeeping: HousekeepingService, roster: RosterService
    ) -> None:
        self._roster = roster
        self._admin = admin
        self._housekeeping = housekeeping

    async def CreateInvite(
        self, request: pb.CreateInviteRequest, context: Context
    ) -> pb.CreateInviteResponse:
        expires_ms = None
        if request.HasField("expire_time"):
            expires_ms = milliseconds("an invite's expiry", request.expire_time)
        invite, code = await self._admin.create_invite(request.uses or 1, expires_ms, request.label)
        return pb.CreateInviteResponse(invite=invite, code=code)

    async def ListInvites(
        self, request: pb.ListInvitesRequest, context: Context
    ) -> pb.ListInvitesResponse:
        found, more = await self._admin.invites(request.page_size, request.page_token)
        return pb.ListInvitesResponse(invites=found, next_page_token=more)

    async def RevokeInvite(
        self, request: pb.RevokeInviteRequest, context: Context
    ) -> pb.RevokeInviteResponse:
        await self._admin.revoke_invite(request.invite_id)
        return pb.RevokeInviteResponse()

    async def ImportRoster(
        self, request: pb.ImportRosterRequest, context: Context
    ) -> pb.ImportRosterResponse:
        return await self._roster.add(list(request.students))

    async def ReportRoster(
        self, request: pb.ReportRosterRequest, context: Context
    ) -> AsyncIterator[pb.ReportRosterResponse]:
        for line in await self._roster.report(request.tournament):
            yield line

    async def RemoveStudent(
        self, request: pb.RemoveStudentRequest, context: Context
    ) -> pb.RemoveStudentResponse:
        await self._roster.remove(request.id)
        return pb.RemoveStudentResponse()

    async def CreateOwner(
        self, request: pb.CreateOwnerRequest, context: Context
    ) -> pb.CreateOwnerResponse:
        return pb.CreateOwnerResponse(token=await self._admin.create_owner(request.owner))

    async def CreateBot(
        self, request: pb.CreateBotRequest, context: Context
    ) -> pb.CreateBotResponse:
        return pb.CreateBotResponse(token=await self._admin.create_bot(request.owner, request.bot))

    async def ListOwners(
        self, request: pb.ListOwnersRequest, context: Context
    ) -> pb.ListOwnersResponse:
        found, more = await self._admin.owners(request.page_size, request.page_token)
        return pb.ListOwnersResponse(owners=found, next_page_token=more)

    async def IssueToken(
        self, request: pb.IssueTokenRequest, context: Context
    ) -> pb.IssueTokenResponse:
        return pb.IssueTokenResponse(token=await self._admin.issue_token(request.account))

    async def RevokeTokens(
        self, request: pb.RevokeTokensRequest, context: Context
    ) -> pb.RevokeTokensResponse:
        await self._admin.revoke_tokens(request.account)
        return pb.RevokeTokensResponse()

    async def RotateAdminTokens(
        self, request: pb.RotateAdminTokensRequest, context: Context
    ) -> pb.RotateAdminTokensResponse:
        return pb.RotateAdminTokensResponse(token=await self._admin.rotate_admin_tokens())

    async def Ban(self, request: pb.BanRequest, context: Context) -> pb.BanResponse:
        await self._admin.set_banned(request.account, True, request.reason)
        return pb.BanResponse()

    async def Unban(self, request: pb.UnbanRequest, context: Context) -> pb.UnbanResponse:
        await self._admin.set_banned(request.account, False, request.reason)
        return pb.UnbanResponse()

    async def VoidMatch(
        self, request: pb.VoidMatchRequest, context: Context
    ) -> pb.VoidMatchResponse:
        was_live = await self._admin.void_match(request.match_id, request.reason)
        return pb.VoidMatchResponse(was_live=was_live)

    async def ListSanctions(
        self, request: pb.ListSanctionsRequest, context: Context
    ) -> pb.ListSanctionsResponse:
        found, more = await self._admin.sanctions(request.page_size, request.page_token)
        return pb.ListSanctionsResponse(sanctions=found, next_page_token=more)

    async def SetLadderPaused(
        self, request: pb.SetLadderPausedRequest, context: Context
    ) -> pb.SetLadderPausedResponse:
        await self._admin.set_ladder_paused(request.ladder, request.paused)
        return pb.SetLadderPausedResponse()

    async def SetLadderClosed(
        self, request: pb.SetLadderClosedRequest, context: Context
    ) -> pb.SetLadderClosedResponse:
        await self._admin.set_ladder_closed(request.ladder, request.closed)
        return pb.SetLadderClosedResponse()

    async def VoidRange(
        self, request: pb.VoidRangeRequest, context: Context
    ) -> AsyncIterator[pb.VoidRangeResponse]:
        if not (request.HasField("since") and request.HasField("until")):
            raise Invalid("give both ends of the range")
        span = milliseconds("since", request.since), milliseconds("until", request.until)
        async for ids in self._housekeeping.void_range(
            request.ladder, *span, request.reason, request.dry_run
        ):
            yield pb.VoidRangeResponse(match_ids=ids)

    async def Prune(
        self, request: pb.PruneRequest, context: Context
    ) -> AsyncIterator[pb.PruneResponse]:
        if not request.HasField("before"):
            raise Invalid("give the time before which to prune")
        before_ms = milliseconds("before", request.before)
        async for batch in self._housekeeping.prune(
            request.ladder, before_ms, request.notes_only, request.dry_run
        ):
            yield batch

    async def EraseOwner(
        self, request: pb.EraseOwnerRequest, context: Context
    ) -> AsyncIterator[pb.EraseOwnerResponse]:
        async for progress in self._housekeeping.erase_owner(request.owner, request.dry_run):
            yield progress

    async def Backup(
        self, request: pb.BackupRequest, context: Context
    ) -> AsyncIterator[pb.BackupResponse]:
        async with aclosing(self._admin.backup()) as chunks:
            async for chunk in chunks:
                yield pb.BackupResponse(data=chunk)
