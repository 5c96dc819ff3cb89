"""The admin service, as the operator's commands call it."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sixgun.client._queries.client import Client
from sixgun.v1 import admin_service_pb2 as pb
from sixgun.v1 import worker_service_pb2 as worker_pb
from sixgun.v1.account_service_pb2 import OwnerAccount
from sixgun.v1.admin_service_pb2_grpc import AdminServiceStub
from sixgun.v1.worker_service_pb2_grpc import WorkerServiceStub

_BATCH_BYTES = 30_000
"""Small, since the operator sets the largest message."""


class AdminClient(Client):
    """For the server's own commands and test server. Not promised to users."""

    def invite(self, uses: int, expires_s: int | None, label: str) -> pb.CreateInviteResponse:
        request = pb.CreateInviteRequest(uses=uses, label=label)
        if expires_s is not None:
            request.expire_time.seconds = expires_s
        return self._call(self._admin.CreateInvite, request)

    def invites(self) -> Iterator[pb.Invite]:
        for page in self._pages(self._admin.ListInvites, pb.ListInvitesRequest()):
            yield from page.invites

    def revoke_invite(self, invite_id: str) -> None:
        self._call(self._admin.RevokeInvite, pb.RevokeInviteRequest(invite_id=invite_id))

    def import_roster(self, students: Sequence[pb.Student]) -> pb.ImportRosterResponse:
        batches, done = [pb.ImportRosterRequest()], pb.ImportRosterResponse()
        for student in students:
            if batches[-1].ByteSize() > _BATCH_BYTES:
                batches.append(pb.ImportRosterRequest())
            batches[-1].students.append(student)
        for batch in batches:
            part = self._call(self._admin.ImportRoster, batch)
            part.added += done.added
            done.MergeFrom(part)
        return done

    def roster_report(self, tournament: str = "") -> Iterator[pb.ReportRosterResponse]:
        return self._stream(self._admin.ReportRoster, pb.ReportRosterRequest(tournament=tournament))

    def remove_student(self, student_id: str) -> None:
        self._call(self._admin.RemoveStudent, pb.RemoveStudentRequest(id=student_id))

    def create_owner(self, owner: str) -> str:
        return self._call(self._admin.CreateOwner, pb.CreateOwnerRequest(owner=owner)).token

    def create_bot(self, owner: str, bot: str) -> str:
        return self._call(self._admin.CreateBot, pb.CreateBotRequest(owner=owner, bot=bot)).token

    def owners(self) -> Iterator[OwnerAccount]:
        for page in self._pages(self._admin.ListOwners, pb.ListOwnersRequest()):
            yield from page.owners

    def issue_token(self, account: pb.AccountName) -> str:
        return self._call(self._admin.IssueToken, pb.IssueTokenRequest(account=account)).token

    def revoke_tokens(self, account: pb.AccountName) -> None:
        self._call(self._admin.RevokeTokens, pb.RevokeTokensRequest(account=account))

    def rotate_admin_tokens(self) -> str:
        return self._call(self._admin.RotateAdminTokens, pb.RotateAdminTokensRequest()).token

    def create_worker_token(self, name: str) -> str:
        request = worker_pb.CreateWorkerTokenRequest(name=name)
        return self._call(WorkerServiceStub(self._channel).CreateWorkerToken, request).token

    def revoke_worker_token(self, name: str) -> None:
        request = worker_pb.RevokeWorkerTokenRequest(name=name)
        self._call(WorkerServiceStub(self._channel).RevokeWorkerToken, request)

    def workers(self) -> worker_pb.ListWorkersResponse:
        request = worker_pb.ListWorkersRequest()
        return self._call(WorkerServiceStub(self._channel).ListWorkers, request)

    def accept_runtimes(self, ladder: str = "", bot: str = "") -> int:
        request = worker_pb.AcceptRuntimesRequest(ladder=ladder, bot=bot)
        return self._call(WorkerServiceStub(self._channel).AcceptRuntimes, request).versions

    def ban(self, account: pb.AccountName, reason: str = "") -> None:
        self._call(self._admin.Ban, pb.BanRequest(account=account, reason=reason))

    def unban(self, account: pb.AccountName, reason: str = "") -> None:
        self._call(self._admin.Unban, pb.UnbanRequest(account=account, reason=reason))

    def void(self, match_id: str, reason: str) -> bool:
        """Void a match, and return whether it was live."""
        request = pb.VoidMatchRequest(match_id=match_id, reason=reason)
        return self._call(self._admin.VoidMatch, request).was_live

    def sanctions(self) -> Iterator[pb.Sanction]:
        for page in self._pages(self._admin.ListSanctions, pb.ListSanctionsRequest()):
            yield from page.sanctions

    def set_paused(self, ladder: str, paused: bool) -> None:
        request = pb.SetLadderPausedRequest(ladder=ladder, paused=paused)
        self._call(self._admin.SetLadderPaused, request)

    def set_closed(self, ladder: str, closed: bool) -> None:
        request = pb.SetLadderClosedRequest(ladder=ladder, closed=closed)
        self._call(self._admin.SetLadderClosed, request)

    def void_range(
        self,
        since: datetime,
        until: datetime,
        reason: str,
        *,
        ladder: str = "",
        dry_run: bool = False,
    ) -> Iterator[str]:
        """Yield the id of each match as it is voided."""
        request = pb.VoidRangeRequest(ladder=ladder, reason=reason, dry_run=dry_run)
        request.since.FromDatetime(since)
        request.until.FromDatetime(until)
        for batch in self._stream(self._admin.VoidRange, request):
            yield from batch.match_ids

    def prune(
        self, before: datetime, *, ladder: str = "", notes_only: bool = False, dry_run: bool = False
    ) -> Iterator[pb.PruneResponse]:
        request = pb.PruneRequest(ladder=ladder, notes_only=notes_only, dry_run=dry_run)
        request.before.FromDatetime(before)
        return self._stream(self._admin.Prune, request)

    def erase_owner(self, owner: str, *, dry_run: bool = False) -> pb.EraseOwnerResponse:
        request = pb.EraseOwnerRequest(owner=owner, dry_run=dry_run)
        *_, last = self._stream(self._admin.EraseOwner, request)
        return last

    def backup(self) -> Iterator[bytes]:
        return (chunk.data for chunk in self._stream(self._admin.Backup, pb.BackupRequest()))

    @property
    def _admin(self) -> AdminServiceStub:
        return AdminServiceStub(self._channel)
