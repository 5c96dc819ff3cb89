"""What workers ask for and report, and the operator's tokens for them."""

import asyncio
import time
from collections.abc import AsyncGenerator
from contextlib import suppress

import structlog

from sixgun.v1.worker_service_pb2 import (
    Assignment,
    ListWorkersResponse,
    PollRequest,
    PollResponse,
    ReportOutcomeRequest,
    SandboxOutcome,
)
from sixgun_server import names
from sixgun_server.access import roles
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import BadToken, DatabaseAway, Invalid, NotFound
from sixgun_server.hosting.slots import SlotQueue
from sixgun_server.metrics import Metrics
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.db.database import Database
from sixgun_server.store.submissions import archives, assignments, submissions, workers

log = structlog.get_logger()

_MOST_SLOTS = 1024
_RUNTIME_BYTES = 64 << 10
_DETAIL_CHARACTERS = 4000
_STDERR_CHARACTERS = 64 << 10
_MEASURE_EVERY_S = 2.0


class WorkerService:
    def __init__(
        self, config: Config, db: Database, queue: SlotQueue, refresher: Refresher
    ) -> None:
        self._config = config
        self._db = db
        self._queue = queue
        self._refresher = refresher
        self._lease_s = config.sandbox.lease_seconds

    # For workers.

    async def poll(self, caller: Caller, request: PollRequest) -> PollResponse:
        """Renew a worker's leases, and wait a while for something that it must start or stop."""
        roles.WORKER.require(caller)
        _check_poll(request)
        deadline, lease_ms = time.monotonic() + self._lease_s / 4, round(self._lease_s * 1000)
        if await self._db.read(workers.needs_renewal, caller.worker, request, lease_ms):
            await self._queue.write(workers.renew, caller.worker, request, lease_ms)
        while True:
            changed = self._queue.changed
            found = await self._db.read(workers.changes, request.worker_id, request.assignment_ids)
            if found.start or found.stop or time.monotonic() >= deadline:
                break
            with suppress(TimeoutError):
                async with asyncio.timeout(deadline - time.monotonic()):
                    await self._queue.wait(changed)
        found.lease_ms = lease_ms
        for assignment in found.start:
            await self._add_terms(assignment)
        return found

    async def report(self, caller: Caller, report: ReportOutcomeRequest) -> None:
        roles.WORKER.require(caller)
        ids, outcome = (report.worker_id, report.assignment_id), _bounded(report.outcome)
        await self._queue.write(workers.report, caller.worker, *ids, outcome)
        await self._refresher.refresh()

    def is_assignment_token(self, token: str) -> bool:
        return token.startswith(assignments.TOKEN_PREFIX)

    async def seat_holder(self, token: str) -> Caller:
        """Return the bot that an assignment's token may play as. No other call knows the token."""
        return (await self._holder(token))[0]

    async def archive(self, token: str, assignment_id: str) -> AsyncGenerator[bytes, None]:
        caller, key = await self._holder(token)
        if caller.assignment != assignment_id:
            raise BadToken("this token is for another assignment")
        try:
            archive = await self._db.read(submissions.archive_of, key)
        except NotFound:
            raise BadToken("this assignment's submission has been deleted") from None
        async for part in archive_parts(self._db, archive.id):
            yield part

    async def _holder(self, token: str) -> tuple[Caller, submissions.Key]:
        found = await self._db.read(assignments.holder, token)
        if found is None:
            raise BadToken("this is not the token of an open assignment")
        return found

    async def _add_terms(self, assignment: Assignment) -> None:
        # From the database, since the ladder may be only in another node's file.
        assignment.MergeFrom(await self._db.read(workers.terms, assignment.ladder))
        assignment.limits.CopyFrom(self._config.sandbox.limits())

    # For the operator. The adapter has checked the admin token.

    async def create_token(self, name: str) -> str:
        token = await self._refresher.write(workers.add_token, name)
        log.info("worker token created", name=name)
        return token

    async def revoke_token(self, name: str) -> None:
        await self._queue.write(workers.revoke_token, name)
        await self._refresher.refresh()
        log.info("worker token revoked", name=name)

    async def listing(self) -> ListWorkersResponse:
        return await self._db.read(workers.listing)

    # For the node.

    async def drop_local_workers(self) -> None:
        """Drop the worker that died with the last server, unless it might be another node's."""
        if not self._db.shared:
            await self._queue.write(workers.drop_local)

    async def measure(self, metrics: Metrics) -> None:
        while any(ladder.takes_submissions for ladder in self._config.ladders.values()):
            with suppress(DatabaseAway):
                capacity = await self._db.read(workers.capacity)
                metrics.slots.set(capacity.slots)
                metrics.slots_busy.set(capacity.busy_slots)
            await asyncio.sleep(_MEASURE_EVERY_S)


async def archive_parts(db: Database, archive: str) -> AsyncGenerator[bytes, None]:
    number = 0
    while (part := await db.read(archives.part, archive, number)) is not None:
        yield part
        number += 1


def _check_poll(request: PollRequest) -> None:
    names.check_name("a worker", request.worker_id)
    names.check_remark("a worker's name", request.name)
    if request.slots > _MOST_SLOTS or len(request.assignment_ids) > 2 * _MOST_SLOTS:
        raise Invalid(f"a worker may have at most {_MOST_SLOTS} slots")
    if request.runtime.ByteSize() > _RUNTIME_BYTES:
        raise Invalid(f"a runtime's description is past the limit of {_RUNTIME_BYTES} bytes")


def _bounded(outcome: SandboxOutcome) -> SandboxOutcome:
    """Hold a worker to the protocol's limits, since what it sends is stored."""
    if not outcome.status or outcome.status not in SandboxOutcome.Status.values():
        outcome.status = SandboxOutcome.STATUS_WORKER_FAILED
    if outcome.match_id:
        names.check_name("a match", outcome.match_id)
    outcome.DiscardUnknownFields()
    outcome.detail = outcome.detail[:_DETAIL_CHARACTERS]
    outcome.stderr = outcome.stderr[:_STDERR_CHARACTERS]
    outcome.peak_memory_bytes = min(outcome.peak_memory_bytes, 1 << 62)
    return outcome
