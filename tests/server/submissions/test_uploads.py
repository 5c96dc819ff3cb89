"""Storing submissions and choosing among them. No bot runs here: the test plays the worker."""

import asyncio
import io
import os
import tarfile
from datetime import UTC, datetime, timedelta
from functools import partial

import grpc
import pytest
from sqlalchemy import func, select, text

from sixgun.runtime.project import find_project
from sixgun.sandbox.packing import contents_of
from sixgun.v1 import submission_service_pb2 as pb
from sixgun.v1 import worker_service_pb2 as work
from sixgun.v1.admin_service_pb2 import AccountName
from sixgun.v1.submission_service_pb2_grpc import SubmissionServiceStub
from sixgun.v1.worker_service_pb2_grpc import WorkerServiceStub
from sixgun_server.services.submissions import UPLOADS_PER_OWNER
from sixgun_server.store.accounts import storage
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema.submissions import archive_parts
from sixgun_server.store.db.schema.submissions import runs as run_rows
from sixgun_server.store.maintenance import backup
from sixgun_server.store.submissions import archives, runs, submissions
from sixgun_server.times import wall_ms
from tests.runtime.folders import GAME
from tests.sandbox.bots import packed
from tests.server.accounts.test_housekeeping import mentions
from tests.server.nodes import bearer, reason_of, refused, running_node
from tests.server.submissions.helpers import eventually, new_owner, program

one_database = pytest.mark.parametrize("database_url", [None])
Outcome, Status = work.SandboxOutcome, pb.Submission


@pytest.fixture
async def here(server_config):
    async with running_node(
        server_config, {"stored_bytes_per_owner": 2 << 20}, bots="both"
    ) as here:
        yield here


def with_model(folder, size):
    program(folder)
    (folder / "model.bin").write_bytes(os.urandom(size))
    return str(folder)


def version_of(bot):
    return contents_of(find_project(str(bot)), GAME).version()


def stored_parts(connection):
    return connection.scalar(select(func.count()).select_from(archive_parts))


async def upload(here, token, data, version="v", size=None):
    key = pb.SubmissionKey(ladder="main", bot="ann-bot", version=version)
    header = pb.SubmitRequest.Header(key=key, archive_bytes=len(data) if size is None else size)
    requests = [pb.SubmitRequest(header=header), pb.SubmitRequest(data=data)]
    with pytest.raises(grpc.aio.AioRpcError) as failed:
        await SubmissionServiceStub(here.channel).Submit(iter(requests), metadata=bearer(token))
    return reason_of(failed.value), failed.value.details()


class ManualWorker:
    def __init__(self, here, token, worker_id="w"):
        self.stub, self.metadata, self.id = (
            WorkerServiceStub(here.channel),
            bearer(token),
            worker_id,
        )

    async def take(self):
        async def poll():
            request = work.PollRequest(worker_id=self.id, slots=1)
            return (await self.stub.Poll(request, metadata=self.metadata)).start

        return (await eventually(poll))[0]

    async def report(self, assignment, status):
        request = work.ReportOutcomeRequest(
            worker_id=self.id, assignment_id=assignment.assignment_id, outcome={"status": status}
        )
        await self.stub.ReportOutcome(request, metadata=self.metadata)


async def test_an_upload_keeps_its_version_and_is_stored_and_charged_once(here, tmp_path):
    ann, bot = await new_owner(here, "ann"), with_model(tmp_path / "a", 1_200_000)
    first = await ann.submit(bot, ladder="main", name="ann-bot")
    assert await ann.submit(bot, ladder="main") == first
    assert (first.version, first.status) == (version_of(bot), Status.STATUS_PENDING)
    assert await here.node.db.read(stored_parts) == 3
    assert await here.node.db.read(storage.used, "ann") == first.archive_bytes
    await ann.download_submission("main", "ann-bot", first.version, tmp_path / "copy")
    assert version_of(tmp_path / "copy") == first.version

    second = with_model(tmp_path / "b", 1_200_000)
    async with refused("LIMIT", "stored_bytes_per_owner"):
        await ann.submit(second, ladder="main")
    await ann.delete_submission("main", "ann-bot", first.version)
    assert await here.node.db.read(stored_parts) == 0
    await ann.submit(second, ladder="main")


@one_database
async def test_a_short_or_false_or_unsafe_upload_leaves_nothing(here, tmp_path):
    token, bot = await here.admin.create_owner("ann"), program(tmp_path / "a")
    whole, climbing = packed(bot), io.BytesIO()
    with tarfile.open(fileobj=climbing, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    before = set(here.config.data.iterdir())
    for data, size, expected in [
        (whole[:50], len(whole), ("INVALID", "bytes that its header gave")),
        (whole, 50, ("INVALID", "bytes that its header gave")),
        (whole, None, ("INVALID", f"holds version {version_of(bot)}")),
        (b"not an archive", None, ("INVALID", ".tar.gz")),
        (climbing.getvalue(), None, ("INVALID", "leaves its folder")),
        (b"", 1 << 40, ("LIMIT", "submission_bytes")),
    ]:
        reason, why = await upload(here, token, data, size=size)
        assert reason == expected[0] and expected[1] in why
    assert not (await here.client(token).whoami()).owner.bots
    assert await here.node.db.read(stored_parts) == 0
    assert set(here.config.data.iterdir()) == before


@one_database
async def test_an_upload_that_is_cut_off_leaves_nothing_and_can_be_repeated(here, tmp_path):
    token, bot = await here.admin.create_owner("ann"), program(tmp_path / "a")
    key = pb.SubmissionKey(ladder="main", bot="ann-bot", version=version_of(bot))
    header = pb.SubmitRequest.Header(key=key, archive_bytes=len(packed(bot)))
    before = set(here.config.data.iterdir())

    async def half_an_upload():
        yield pb.SubmitRequest(header=header)
        yield pb.SubmitRequest(data=packed(bot)[:50])
        await asyncio.Future()

    async def has_room():
        return "under way" not in (await upload(here, token, b"not an archive"))[1]

    # Once one is refused, the server has begun on all the others.
    submit = partial(SubmissionServiceStub(here.channel).Submit, metadata=bearer(token))
    calls = [submit(half_an_upload()) for _ in range(UPLOADS_PER_OWNER + 1)]
    await next(asyncio.as_completed([call.code() for call in calls]))
    assert not await has_room()
    for call in calls:
        call.cancel()
    await eventually(has_room)
    assert await here.node.db.read(stored_parts) == 0
    assert not (await here.client(token).whoami()).owner.bots
    assert set(here.config.data.iterdir()) == before
    sent = await here.client(token).submit(bot, ladder="main", name="ann-bot")
    assert sent.version == key.version


@one_database
async def test_parts_are_deleted_if_the_upload_is_refused_late_or_was_abandoned(
    server_config, tmp_path, monkeypatch
):
    async with running_node(server_config, {"bots_per_owner": 1}, bots="both") as here:
        ann, bot = await new_owner(here, "ann"), program(tmp_path / "a")
        with monkeypatch.context() as earlier:
            earlier.setattr(archives, "wall_ms", lambda: 0)
            await here.node.db.write(archives.add_part, "abandoned", "ann", 0, b"x")
        await ann.submit(bot, ladder="main", name="one")
        async with refused("LIMIT", "bots_per_owner"):
            await ann.submit(bot, ladder="main", name="two")

        async def only_one_is_left():
            return await here.node.db.read(stored_parts) == 1

        await eventually(only_one_is_left)


@one_database
async def test_only_the_owner_and_the_operator_reach_a_submission(here, tmp_path):
    ann, bot = await here.author("ann"), program(tmp_path / "a")
    key = "main", "ann-bot", (await here.client(ann.owner_token).submit(bot, ladder="main")).version
    worker = await here.admin.create_worker_token("pool")
    assignment = await ManualWorker(here, worker).take()
    sibling = await here.admin.create_bot("ann", "other-bot")
    for token, reason in [
        (await here.admin.create_owner("bob"), "FORBIDDEN"),
        (sibling, "FORBIDDEN"),
        (worker, "FORBIDDEN"),
        (assignment.token, "BAD_TOKEN"),
        ("", "BAD_TOKEN"),
    ]:
        other = here.client(token)
        for call, args in [
            (other.submission, key),
            (other.submissions, key[:2]),
            (other.submission_runs, key[:2]),
            (other.activate_submission, key),
            (other.withdraw_submission, key[:2]),
            (other.delete_submission, key),
            (other.download_submission, (*key, tmp_path / "stolen")),
            (other.workers, ()),
        ]:
            async with refused(reason):
                await call(*args)
        async with refused(reason):
            await other.submit(bot, ladder="main", name="ann-bot")
    assert await here.client(sibling).submissions() == []
    assert await here.admin.submissions() == [await here.admin.submission(*key)]


@one_database
async def test_a_worker_s_tokens_open_only_its_own_assignment(here, tmp_path):
    owner = await here.admin.create_owner("ann")
    await here.client(owner).submit(program(tmp_path / "a"), ladder="main", name="ann-bot")
    token = await here.admin.create_worker_token("pool")
    worker = ManualWorker(here, token)
    assignment = await worker.take()

    async def fetch(token):
        request = work.FetchArchiveRequest(assignment_id=assignment.assignment_id)
        try:
            return await worker.stub.FetchArchive(request, metadata=bearer(token)).read()
        except grpc.aio.AioRpcError as error:
            return reason_of(error)

    assert (await fetch(assignment.token)).data and await fetch(token) == "BAD_TOKEN"
    assert (await here.dial(token).failure())[0] == "FORBIDDEN"
    assert (await (await here.hello(assignment.token)).failure())[0] == "BAD_TOKEN"
    stranger = ManualWorker(here, await here.admin.create_worker_token("other"))
    await stranger.report(assignment, Outcome.STATUS_OK)
    for impostor in (stranger, ManualWorker(here, owner, "x")):
        with pytest.raises(grpc.aio.AioRpcError) as failed:
            await impostor.take()
        assert reason_of(failed.value) == "FORBIDDEN"
    assert (await here.admin.submissions())[0].status == Status.STATUS_PENDING
    await worker.report(assignment, Outcome.STATUS_OK)
    assert await fetch(assignment.token) == "BAD_TOKEN"


async def test_the_last_choice_that_passed_is_active_now_and_as_of_any_moment(here, tmp_path):
    ann = await new_owner(here, "ann")
    worker = ManualWorker(here, await here.admin.create_worker_token("pool"))

    async def sent(name):
        bot = program(tmp_path / name, f"'{name}'")
        return (await ann.submit(bot, ladder="main", name="ann-bot")).version

    async def active(at_ms=None):
        return (await here.node.db.read(submissions.active_versions, "main", at_ms)).get("ann-bot")

    await here.admin.set_paused("main", True)
    first = await sent("a")
    deadline, tomorrow = wall_ms(), datetime.now(UTC) + timedelta(days=1)
    # A version that has been replaced is validated only if a deadline needs it.
    await here.admin.create_tournament(
        "cup", "main", matches_per_pairing=2, deadline=tomorrow, final=True
    )
    moved = text(f"UPDATE tournaments SET deadline_ms = {deadline}")
    await here.node.db.write(lambda connection: connection.execute(moved))
    second, third = await sent("b"), await sent("c")
    assert await here.node.db.read(submissions.validating, "main", deadline) == {"ann-bot"}
    await worker.report(await worker.take(), Outcome.STATUS_WORKER_FAILED)
    assert await active() is None
    for _ in range(3):
        job = await worker.take()
        await worker.report(
            job, Outcome.STATUS_CRASHED if job.version == third else Outcome.STATUS_OK
        )
    assert (await active(), await active(deadline)) == (second, first)
    async with refused("NOT_NOW", "is active"):
        await ann.delete_submission("main", "ann-bot", second)
    assert (await ann.activate_submission("main", "ann-bot", first)).status == Status.STATUS_ACTIVE
    await here.admin.ban(AccountName(owner="ann"))
    assert not (await here.admin.ladder("main")).submitted_bots
    await here.admin.withdraw_submission("main", "ann-bot")
    assert (await active(), await active(deadline)) == (None, first)


async def test_submissions_are_in_a_backup_with_bounded_logs_and_go_with_their_owner(
    here, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "KEPT", 3)
    zelda, db = await new_owner(here, "zelda"), here.node.db
    sent = await zelda.submit(program(tmp_path / "a"), ladder="main", name="zelda-bot")
    key = submissions.Key("main", "zelda-bot", sent.version)
    for number, status in enumerate([Outcome.STATUS_CRASHED] + [Outcome.STATUS_OK] * 5):
        outcome = Outcome(status=status, match_id=f"m{number}", cpu_ms=10 - number)
        await db.write(runs.record, str(number), key, [outcome])
    kept = await db.read(lambda connection: connection.scalars(select(run_rows.c.failed)).all())
    counted = await db.read(submissions.get, key)
    assert sorted(kept) == [False, False, False, True]
    assert (counted.matches, counted.failures, counted.peak_cpu_ms) == (6, 1, 10)

    (file := tmp_path / "backup").write_bytes(b"".join([it async for it in backup.stream(db)]))
    restored = Database.open(tmp_path / "restored")
    try:
        restored.transact(backup.restore, file)
        archive = restored.transact(submissions.archive_of, key)
        assert restored.transact(archives.part, archive.id, 0) == packed(tmp_path / "a")
        assert restored.transact(submissions.get, key) == counted
    finally:
        restored.close()
    await here.admin.erase_owner("zelda")
    assert await db.read(mentions, "zelda") == set() and await db.read(stored_parts) == 0
