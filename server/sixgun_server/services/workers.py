"""What workers ask for and report, and the operator's tokens for them."""

import asyncio
import re
import time
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import asdict

import structlog

from sixgun import games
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
from sixgun_server.errors import BadToken, DatabaseAway, Forbidden, Invalid, NotFound
from sixgun_server.hosting.slots import SlotQueue
from sixgun_server.metrics import Metrics
from sixgun_server.services.refresh import Refresher
from sixgun_server.store.accounts import accounts
from sixgun_server.store.db.database import Database
from sixgun_server.store.ladders import catalogue
from sixgun_server.store.submissions import (
    archives,
    assignments,
    faults,
    submissions,
    waits,
    workers,
)
from sixgun_server.times import wall_ms

log = structlog.get_logger()

_MOST_SLOTS = 1024
_RUNTIME_BYTES = 64 << 10
_DETAIL_CHARACTERS = 4000
_STDERR_CHARACTERS = 64 << 10
_MOST_EARLIER = 1000
_FINGERPRINT = re.compile(r"[\w.:+-]{0,128}")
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
        self._ladders = [name for name, it in config.ladders.items() if it.takes_submissions]
        played = {config.ladders[name].game for name in self._ladders}
        versions = {name: games.fingerprint(games.get(name)) for name in played}
        self._plug_ins = {name: version for name, version in versions.items() if version}

    # For workers.

    async def poll(self, caller: Caller, request: PollRequest) -> PollResponse:
        """Renew a worker's leases, and wait a while for something that it must start or stop."""
        roles.WORKER.require(caller)
        _check_poll(request)
        self._check_games(request)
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
        del report.earlier[:-_MOST_EARLIER]
        for outcome in (*report.earlier, report.outcome):
            _bound(outcome)
        key = await self._queue.write(workers.report, caller.worker, report)
        if key and report.outcome.status == SandboxOutcome.STATUS_WORKER_FAILED:
            # On another runtime the text is the bot's own, which is for its owner.
            is_runtime = report.outcome.cause == SandboxOutcome.CAUSE_OTHER_RUNTIME
            cause = "it was not validated on this runtime" if is_runtime else report.outcome.detail
            log.warning("a worker could not run a bot", **asdict(key), cause=cause)
        await self._refresher.refresh()

    def _check_games(self, request: PollRequest) -> None:
        """A worker validates with its own copy of a game's rules, and its bots import that copy."""
        for game, ours in self._plug_ins.items():
            if (theirs := request.games.get(game)) != ours:
                has = f"has {theirs[:100]}" if theirs else "does not have it"
                raise Forbidden(
                    f"the server plays {game} from {ours}, and this worker {has}: "
                    "install the server's version on the worker"
                )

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
        found = await self._db.read(workers.listing)
        for ladder in self._ladders:
            for (bot, version), reason in (await self._operators_waits(ladder)).items():
                found.waits.add(ladder=ladder, bot=bot, version=version, reason=reason)
        return found

    async def accept_runtimes(self, ladder: str, bot: str) -> int:
        where = {}
        if ladder:
            catalogue.configured(self._config, ladder)
            where["ladder"] = ladder
        if bot:
            where["bot"] = (await self._db.read(accounts.find_bot, bot))[1]
        versions = await self._refresher.write(faults.accept_runtimes, where)
        log.info("runtimes accepted", **where, versions=versions)
        return versions

    async def _operators_waits(self, ladder: str) -> dict[tuple[str, str], str]:
        found = sorted((await self._db.read(waits.waits, ladder)).items())
        return {key: wait.reason for key, wait in found if wait.needs_operator}

    # For the node.

    async def drop_local_workers(self) -> None:
        """Clear up after the last server, unless what it left might be another node's."""
        if not self._db.shared:
            await self._queue.write(workers.drop_local, round(self._lease_s * 1000))
            await self._delete_abandoned_uploads(untouched_since_ms=1 << 62)

    async def measure(self, metrics: Metrics) -> None:
        """Keep the gauges current, warn of each new wait, and delete cut-off uploads."""
        seen: dict[str, set[tuple[str, str]]] = {ladder: set() for ladder in self._ladders}
        # Workers have a lease in which to find a server that has just started.
        warns_from = time.monotonic() + self._lease_s
        while self._ladders:
            with suppress(DatabaseAway):
                capacity = await self._db.read(workers.capacity)
                metrics.slots.set(capacity.slots)
                metrics.slots_busy.set(capacity.busy_slots)
                for ladder in self._ladders:
                    found = await self._operators_waits(ladder)
                    metrics.waiting_submissions.labels(ladder).set(len(found))
                    if capacity.slots or time.monotonic() > warns_from:
                        for bot, version in found.keys() - seen[ladder]:
                            about = {"ladder": ladder, "bot": bot, "version": version}
                            log.warning("a bot is waiting", **about, reason=found[bot, version])
                        seen[ladder] = set(found)
                await self._delete_abandoned_uploads(wall_ms() - archives.ABANDONED_MS)
            await asyncio.sleep(_MEASURE_EVERY_S)

    async def _delete_abandoned_uploads(self, untouched_since_ms: int) -> None:
        for archive in await self._db.read(archives.abandoned, untouched_since_ms):
            await self._db.write(archives.delete_if_unused, archive)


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
    _check_fingerprint(request.runtime.fingerprint)
    if request.runtime.ByteSize() > _RUNTIME_BYTES:
        raise Invalid(f"a runtime's description is past the limit of {_RUNTIME_BYTES} bytes")


def _check_fingerprint(fingerprint: str) -> None:
    if not _FINGERPRINT.fullmatch(fingerprint):
        raise Invalid("a runtime's fingerprint is one word of at most 128 characters")


def _bound(outcome: SandboxOutcome) -> None:
    """Hold a worker to the protocol's limits, since what it sends is stored."""
    if not outcome.status or outcome.status not in SandboxOutcome.Status.values():
        outcome.status = SandboxOutcome.STATUS_WORKER_FAILED
    if outcome.match_id:
        names.check_name("a match", outcome.match_id)
    _check_fingerprint(outcome.runtime)
    outcome.DiscardUnknownFields()
    outcome.detail = outcome.detail[:_DETAIL_CHARACTERS].replace("\0", "?")
    outcome.stderr = outcome.stderr[:_STDERR_CHARACTERS]
    outcome.peak_memory_bytes = min(outcome.peak_memory_bytes, 1 << 62)
