"""What is validated next, what waits and why, with the test in a worker's place."""

import pytest
from sqlalchemy import func, select

from sixgun import games
from sixgun.v1.submission_service_pb2 import Submission
from sixgun.v1.worker_service_pb2 import PollRequest, ReportOutcomeRequest, SandboxOutcome
from sixgun_server.callers import LOCAL_WORKER, Caller
from sixgun_server.config import LadderConfig
from sixgun_server.errors import Forbidden
from sixgun_server.hosting.scheduling.sources.tournament_tables import TournamentTables
from sixgun_server.store.db.schema.submissions import archive_parts
from sixgun_server.store.submissions import archives, submissions
from sixgun_server.store.submissions.faults import UPLOAD_FAULTS_TO_FAIL
from tests.server.nodes import command, refused, running_node
from tests.server.submissions.helpers import eventually, new_owner, program

WORKER = Caller(worker=LOCAL_WORKER)
OK, FAILED = SandboxOutcome.STATUS_OK, SandboxOutcome.STATUS_BUILD_FAILED
OURS = SandboxOutcome.STATUS_WORKER_FAILED


@pytest.fixture
async def here(server_config, monkeypatch):
    monkeypatch.setattr("sixgun_server.hosting.scheduling.sandboxes.validations.RETRY_S", 0.2)
    async with running_node(server_config, bots="both") as running:
        yield running


async def poll(here, runtime="a", held=()):
    request = PollRequest(worker_id="w", slots=2, runtime={"fingerprint": runtime})
    request.assignment_ids.extend(held)
    return (await here.node.services.workers.poll(WORKER, request)).start


async def report(here, assignment, status, runtime="a", **outcome):
    outcome = SandboxOutcome(status=status, runtime=runtime, **outcome)
    ids = {"worker_id": "w", "assignment_id": assignment.assignment_id}
    await here.node.services.workers.report(WORKER, ReportOutcomeRequest(**ids, outcome=outcome))


async def finish_next(here, status, **outcome):
    """Report on the next assignment, and return its version."""
    assignment, *_ = await eventually(lambda: poll(here))
    await report(here, assignment, status, **outcome)
    return assignment.version


async def upload(author, folder, name="ann", count=1):
    bots = [program(folder / f"{name}{number}", str(number)) for number in range(count)]
    return [(await author.submit(bot, ladder="main", name=name)).version for bot in bots]


async def test_only_the_last_upload_is_validated_unless_it_fails(here, tmp_path):
    ann = await new_owner(here, "ann")
    first, second, third = await upload(ann, tmp_path, count=3)
    assert "no worker is running" in (await ann.submission("main", "ann", third)).waiting
    assert "a later upload" in (await ann.submission("main", "ann", second)).waiting
    assert await finish_next(here, FAILED) == third
    assert await finish_next(here, OK) == second
    found = {it.version: (it.status, it.waiting) for it in await ann.submissions()}
    assert found == {
        first: (Submission.STATUS_INACTIVE, ""),
        second: (Submission.STATUS_ACTIVE, ""),
        third: (Submission.STATUS_FAILED, ""),
    }
    assert not (await here.node.db.read(submissions.roster, "main")).pending


@pytest.mark.slow
async def test_an_upload_that_workers_cannot_validate_says_so_and_then_fails(here, tmp_path):
    ann = await new_owner(here, "ann")
    [version] = await upload(ann, tmp_path)
    for _ in range(UPLOAD_FAULTS_TO_FAIL):
        await finish_next(here, OURS, detail="the disk is full")
    waiting = await ann.submission("main", "ann", version)
    assert waiting.status == Submission.STATUS_PENDING and "the disk is full" in waiting.waiting
    assert [it.reason for it in (await here.admin.workers()).waits] == [waiting.waiting]
    for _ in range(UPLOAD_FAULTS_TO_FAIL):
        await finish_next(here, OURS, detail="Overflow", cause=SandboxOutcome.CAUSE_THIS_UPLOAD)
    failed = await ann.submission("main", "ann", version)
    assert failed.status == Submission.STATUS_FAILED and "Overflow" in failed.validation.detail
    assert not (await here.admin.workers()).waits


async def test_a_bot_waits_for_its_runtime_until_the_operator_accepts_another(here, tmp_path):
    ann = await new_owner(here, "ann")
    await upload(ann, tmp_path)
    await finish_next(here, OK)
    await poll(here, "b", ["x"])
    await here.connect((await here.author("bob")).bot_token)
    [seat] = await eventually(lambda: poll(here, "b"))
    assert seat.validated_runtimes == ["a"]
    await report(here, seat, OURS, "b", cause=SandboxOutcome.CAUSE_OTHER_RUNTIME, detail="no numba")
    [submission] = await ann.submissions()
    assert "no numba" in submission.waiting and "accept-runtime" in submission.waiting
    assert not submission.failures

    async def is_alerted():
        return here.metric("waiting_submissions", ladder="main") == 1

    await eventually(is_alerted)
    assert not await poll(here, "b", ["x"])
    assert await here.admin.accept_runtimes() == 1
    [seat] = await eventually(lambda: poll(here, "b"))
    assert seat.validated_runtimes == ["a", "b"]


async def test_the_operator_can_submit_for_an_entrant_and_nobody_else_can(here, tmp_path):
    ann, bob = await new_owner(here, "ann"), await new_owner(here, "bob")
    terms = {"ladder": "main", "name": "ann-bot", "owner": "ann"}
    async with refused("FORBIDDEN", "only an admin"):
        await bob.submit(program(tmp_path / "a"), **terms)
    sent = await here.admin.submit(program(tmp_path / "a"), **terms)
    assert [(it.owner, it.version) for it in await ann.submissions()] == [("ann", sent.version)]


@pytest.mark.parametrize("database_url", [None])
async def test_an_upload_cut_off_by_a_crash_leaves_no_parts(here, tmp_path):
    await upload(await new_owner(here, "ann"), tmp_path)
    for number in range(2):
        await here.node.db.write(archives.add_part, "cut-off", "ann", number, b"part")
    await here.stop()
    await here.start()
    count = select(func.count()).select_from(archive_parts)
    assert await here.node.db.read(lambda connection: connection.scalar(count)) == 1


@pytest.mark.parametrize("database_url", [None])
async def test_a_source_that_raises_does_not_stop_the_others(here, monkeypatch):
    monkeypatch.setattr(TournamentTables, "propose", lambda *_: 1 / 0)
    host = here.host()
    await here.play_match(await here.author("ann"), await here.author("bob"))
    assert here.host() is host
    assert here.metric("source_failures_total", ladder="main", source="tournaments") >= 1


@pytest.mark.parametrize("database_url", [None])
async def test_a_worker_with_another_version_of_a_plug_in_is_refused(server_config, kuhn):
    ladder = LadderConfig(game="kuhn", bots="submitted", house_bots=[])
    async with running_node(server_config.model_copy(update={"ladders": {"main": ladder}})) as here:

        def offer(**plug_ins):
            request = PollRequest(worker_id="w", slots=1, games=plug_ins, assignment_ids=["x"])
            return here.node.services.workers.poll(WORKER, request)

        with pytest.raises(Forbidden, match="does not have it"):
            await offer()
        with pytest.raises(Forbidden, match="has kuhn 9"):
            await offer(kuhn="kuhn 9")
        assert (await offer(kuhn=games.fingerprint(kuhn))).lease_ms


@pytest.mark.parametrize("database_url", [None])
async def test_a_validation_is_stopped_when_its_version_is_superseded(here, tmp_path):
    dan = await new_owner(here, "dan")
    await upload(dan, tmp_path / "first", "dan")
    [hanging] = await eventually(lambda: poll(here))
    last = (await dan.submit(program(tmp_path / "last", "'x'"), ladder="main", name="dan")).version

    async def next_one():
        return [it for it in await poll(here, held=[hanging.assignment_id]) if it.version == last]

    await report(here, (await eventually(next_one))[0], OK)
    await report(here, hanging, SandboxOutcome.STATUS_STOPPED)
    assert not (await dan.submission("main", "dan", hanging.version)).HasField("validation")


@pytest.mark.parametrize("database_url", [None])
async def test_the_operators_commands_show_a_wait_and_accept_a_runtime(here, tmp_path):
    await upload(await new_owner(here, "ann"), tmp_path)
    where = "--data", here.config.data
    listed = await command("sixgun-server", "admin", "worker", "list", *where)
    assert "ann (" in listed and "on main waits: no worker is running" in listed
    said = await command(
        "sixgun-server", "admin", "worker", "accept-runtime", "--bot", "ann", *where
    )
    assert said.startswith("Accepted")
