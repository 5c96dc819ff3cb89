"""Offers slots to the server, and starts and stops the jobs that it assigns."""

import asyncio
import secrets
from contextlib import suppress

import structlog

from sixgun.client import ServerError, WorkerClient
from sixgun.errors import SixgunError
from sixgun.sandbox.commands import describe_runtime
from sixgun.v1 import worker_service_pb2 as pb
from sixgun_server.worker.cache import BotCache
from sixgun_server.worker.job import Job
from sixgun_server.worker.machine import Machine
from sixgun_server.worker.seat_socket import SeatSocket

log = structlog.get_logger()

_LAST_REPORTS_S = 5.0
# Keeps a server that answers at once, with nothing to say, from being polled flat out.
_IDLE_PAUSE_S = 0.05
_LOOK_AT_RUNTIME_S = 2.0


class Worker:
    def __init__(
        self,
        client: WorkerClient,
        cache: BotCache,
        machine: Machine,
        offer: pb.PollRequest,
        seat_socket: str = "",
    ) -> None:
        self._client = client
        self._cache = cache
        self._machine = machine
        self._seat_socket = SeatSocket(seat_socket) if seat_socket else None
        self._offer = offer
        offer.worker_id = secrets.token_hex(8)
        self._slots = asyncio.Semaphore(offer.slots)
        self._held: dict[str, Job] = {}
        """The assignments whose leases are to be renewed."""
        self._tasks: dict[asyncio.Task[None], Job] = {}

    async def run(self, draining: asyncio.Event, stopping: asyncio.Event) -> None:
        """Work until `stopping` is set, or `draining` is and no job is left.

        Raises ServerError if the server refuses this worker's token.
        """
        watching = asyncio.create_task(self._watch_runtime())
        try:
            await self._poll_until(draining, stopping)
            self._offer.slots = 0
            while self._tasks and not stopping.is_set():
                await self._poll_until(stopping, jobs=True)
        finally:
            watching.cancel()
            for job in self._tasks.values():
                job.stop(pb.SandboxOutcome.STATUS_WORKER_FAILED, "its worker was shut down")
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=_LAST_REPORTS_S)

    async def _poll_until(self, *events: asyncio.Event, jobs: bool = False) -> None:
        """Poll until one of the events is set, or with `jobs`, until a job ends."""
        polling = asyncio.create_task(self._keep_polling())
        own = [polling, *(asyncio.create_task(event.wait()) for event in events)]
        try:
            awaited = [*own, *(self._tasks if jobs else ())]
            await asyncio.wait(awaited, return_when=asyncio.FIRST_COMPLETED)
            if polling.done():
                polling.result()
        finally:
            for task in own:
                task.cancel()

    async def _keep_polling(self) -> None:
        while True:
            changes = await self._client.poll(self._request)
            for assignment_id in changes.stop:
                if job := self._held.pop(assignment_id, None):
                    job.stop(pb.SandboxOutcome.STATUS_STOPPED, "the server stopped it")
            for assignment in changes.start:
                if assignment.assignment_id not in self._held:
                    self._start(assignment)
            if not (changes.start or changes.stop):
                await asyncio.sleep(_IDLE_PAUSE_S)

    async def _watch_runtime(self) -> None:
        """Keep the offer true, so that bots that wait for a runtime play once it is back."""
        machine, offered = self._machine, self._offer.runtime
        while True:
            await asyncio.sleep(_LOOK_AT_RUNTIME_S)
            with suppress(OSError, SixgunError):
                if await asyncio.to_thread(machine.look_at_runtime) != offered.fingerprint:
                    offered.CopyFrom(await asyncio.to_thread(describe_runtime, machine.environment))
                    log.warning("the runtime has changed", fingerprint=offered.fingerprint)

    def _request(self) -> pb.PollRequest:
        request = pb.PollRequest(assignment_ids=self._held)
        request.MergeFrom(self._offer)
        request.runtime.fingerprint = self._machine.runtime
        return request

    def _start(self, assignment: pb.Assignment) -> None:
        job = Job(assignment, self._client, self._cache, self._machine, self._seat_socket)
        self._held[assignment.assignment_id] = job
        task = asyncio.create_task(self._run_and_report(job))
        self._tasks[task] = job
        task.add_done_callback(self._tasks.pop)

    async def _run_and_report(self, job: Job) -> None:
        assignment = job.assignment
        try:
            *earlier, outcome = await job.run(self._slots)
            _log(assignment, outcome)
            report = pb.ReportOutcomeRequest(
                worker_id=self._offer.worker_id,
                assignment_id=assignment.assignment_id,
                outcome=outcome,
                earlier=earlier,
            )
            # If the token is revoked, polling finds that out too.
            with suppress(ServerError):
                await self._client.report(report)
        finally:
            self._held.pop(assignment.assignment_id, None)


def _log(assignment: pb.Assignment, outcome: pb.SandboxOutcome) -> None:
    """Log how a job ended. What a bot wrote is for its owner, and is left out."""
    about = {"bot": assignment.bot, "version": assignment.version, "match": outcome.match_id}
    if outcome.cause == outcome.CAUSE_OTHER_RUNTIME:
        log.warning("a bot failed on a runtime that it was not validated on", **about)
    elif outcome.status == outcome.STATUS_WORKER_FAILED:
        log.error("a job failed", **about, error=outcome.detail)
    elif outcome.status not in (outcome.STATUS_OK, outcome.STATUS_STOPPED):
        status, limit = outcome.Status.Name(outcome.status), outcome.Limit.Name(outcome.limit)
        log.info("a bot failed", **about, status=status, limit=limit if outcome.limit else None)
