"""A worker, with real sandboxes and a real ladder. The test itself hands out the assignments."""

import asyncio
import hashlib
import os
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, aclosing
from itertools import count
from pathlib import Path

import grpc
import pytest

from sixgun.client import ServerError, WorkerClient, find_endpoint
from sixgun.sandbox.environment import find_environment, fingerprint
from sixgun.v1 import worker_service_pb2 as pb
from sixgun.v1 import worker_service_pb2_grpc as service
from sixgun.v1.worker_service_pb2 import Assignment, SandboxLimits, SandboxOutcome
from sixgun_server.config import Config
from sixgun_server.worker import cache
from sixgun_server.worker.local import prepare_local_worker
from sixgun_server.worker.machine import Machine
from sixgun_server.worker.worker import Worker
from tests import needs
from tests.runtime.folders import HEAD, PASSIVE, write
from tests.sandbox.bots import packed, processes_named, script
from tests.server.manual_bot import until
from tests.server.nodes import command, running_node


def python_bot(act):
    code = f"import os, time\n{HEAD}class B(AnyBot):\n    def act(self, turn):\n        {act}\n"
    return {"b.py": code + "        return turn.default\n", "bot.toml": 'bot = "b.py"'}


class Dispatcher(service.WorkerServiceServicer):
    def __init__(self, folder):
        self.folder, self.numbers = folder, count()
        self.open, self.archives, self.outcomes = {}, {}, {}
        self.polls, self.downloads, self.failures = [], 0, []

    def assign(self, files, token="", **limits):
        name = str(next(self.numbers))
        self.archives[name] = archive = packed(write(self.folder / name, files))
        self.open[name] = Assignment(
            assignment_id=name,
            kind=Assignment.KIND_SEAT if token else Assignment.KIND_VALIDATE,
            token=token,
            ladder="main",
            game="gunslingers",
            bot="ann-bot",
            version="v1",
            archive_sha256=hashlib.sha256(archive).hexdigest(),
            limits=SandboxLimits(**limits),
            validated_runtimes=[fingerprint(find_environment())],
        )
        return name

    async def outcome(self, name):
        await until(lambda: name in self.outcomes)
        return self.outcomes[name]

    async def Poll(self, request, context):
        if self.failures:
            await context.abort(self.failures.pop(), "no")
        self.polls.append(request)
        return pb.PollResponse(
            start=[each for name, each in self.open.items() if name not in request.assignment_ids],
            stop=set(request.assignment_ids) - self.open.keys(),
            lease_ms=600_000,
        )

    async def FetchArchive(self, request, context):
        self.downloads += 1
        archive = self.archives[request.assignment_id]
        for start in range(0, len(archive), 100):
            yield pb.FetchArchiveResponse(data=archive[start : start + 100])

    async def ReportOutcome(self, request, context):
        self.open.pop(request.assignment_id, None)
        self.outcomes[request.assignment_id] = request.outcome
        return pb.ReportOutcomeResponse()


@pytest.fixture
async def jobs(tmp_path):
    needs.sandbox()
    jobs, server = Dispatcher(tmp_path), grpc.aio.server()
    service.add_WorkerServiceServicer_to_server(jobs, server)
    address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    await server.start()
    jobs.address = address
    jobs.client = WorkerClient(address, None, "token", lambda _: None)
    jobs.cache, environment = tmp_path / "cache", find_environment()
    jobs.cache.mkdir()
    bots = cache.BotCache(jobs.cache, jobs.client, environment)
    jobs.machine = Machine(environment, jobs.cache)
    worker = Worker(jobs.client, bots, jobs.machine, pb.PollRequest(slots=2))
    jobs.draining, jobs.stopping = asyncio.Event(), asyncio.Event()
    async with aclosing(jobs.client):
        jobs.running = asyncio.create_task(worker.run(jobs.draining, jobs.stopping))
        yield jobs
        jobs.stopping.set()
        await asyncio.wait([jobs.running])
    await server.stop(None)


@pytest.fixture
def database_url():
    """A worker never sees the database, so one kind is enough."""


@pytest.fixture
async def table(server_config, jobs):
    """A ladder, the token of a seat on it, and a connected opponent."""
    async with running_node(server_config) as here:
        jobs.client.endpoint = find_endpoint(here.address)
        ann, bob = await here.author("ann"), await here.author("bob")
        yield here, ann.bot_token, await here.connect(bob.bot_token, match_limit=1)


def status(outcome):
    return SandboxOutcome.Status.Name(outcome.status).removeprefix("STATUS_")


async def test_a_bot_is_prepared_once_and_loaded_in_a_new_sandbox_each_time(jobs):
    files = python_bot("pass")
    files["b.py"] += "print(os.path.exists('/tmp/x')); open('/tmp/x', 'w')"
    for name in [jobs.assign(files) for _ in range(3)]:
        outcome = await jobs.outcome(name)
        assert (status(outcome), outcome.stderr) == ("OK", "False\n")
        assert outcome.load_ms and outcome.cpu_ms and outcome.peak_memory_bytes
    assert jobs.downloads == 1


async def test_each_kind_of_failure_is_put_down_to_the_right_party(jobs):
    unbuilt = jobs.assign({"bot.toml": 'run = ["x"]\nbuild = ["ls", "nothing"]'})
    broken = jobs.assign({"b.py": PASSIVE + "1 / 0", "bot.toml": 'bot = "b.py"'})
    silent = jobs.assign({"bot.toml": 'run = ["sleep", "100"]'}, load_seconds=1)
    damaged = jobs.assign(script("pass"))
    jobs.archives[damaged] += b"?"
    outcomes = [await jobs.outcome(name) for name in (unbuilt, broken, silent, damaged)]
    assert [*map(status, outcomes)] == ["BUILD_FAILED", *["LOAD_FAILED"] * 2, "WORKER_FAILED"]
    assert "nothing" in outcomes[0].stderr and "ZeroDivisionError" in outcomes[1].detail
    assert outcomes[2].limit == SandboxOutcome.LIMIT_TIME


async def test_a_stopped_build_ends_at_once_and_leaves_nothing(jobs):
    name = jobs.assign({"bot.toml": 'run = ["x"]\nbuild = ["sleep", "170"]'})
    await until(lambda: list(jobs.cache.glob("*/source/bot.toml")))
    del jobs.open[name]
    assert status(await jobs.outcome(name)) == "STOPPED"
    assert not list(jobs.cache.iterdir())


async def test_the_cache_drops_the_bots_that_are_not_running(jobs, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1)
    for body in ("1", "2", "1"):
        assert status(await jobs.outcome(jobs.assign(script(body)))) == "OK"
    assert (jobs.downloads, len(list(jobs.cache.iterdir()))) == (3, 1)


async def test_the_worker_outlasts_an_outage_but_not_a_revoked_token(jobs):
    jobs.failures += [grpc.StatusCode.UNAVAILABLE] * 2
    assert status(await jobs.outcome(jobs.assign(script("pass")))) == "OK"
    name = jobs.assign({"bot.toml": 'run = ["sleep", "100"]'})
    await until(lambda: name in jobs.polls[-1].assignment_ids)
    jobs.failures.append(grpc.StatusCode.UNAUTHENTICATED)
    with pytest.raises(ServerError):
        await jobs.running
    assert status(jobs.outcomes[name]) == "WORKER_FAILED"


async def test_a_seat_is_played_to_the_end_even_while_the_worker_drains(jobs, table):
    here, token, opponent = table
    name = jobs.assign(python_bot("print('thinking'); assert turn.id > 1, 'oops'"), token)
    await opponent.accept()
    jobs.draining.set()
    await until(lambda: jobs.polls[-1].slots == 0)
    end = await opponent.play_to_the_end()
    del jobs.open[name]  # A host sends a real assignment's stream away.
    await jobs.running
    outcome = jobs.outcomes[name]
    assert (status(outcome), outcome.match_id) == ("OK", end.header.match_id)
    assert "thinking\n" in outcome.stderr and outcome.stderr.count("AssertionError: oops") == 1
    assert not end.ending.result.seats[1 - end.seat].forfeited
    await here.log(outcome.match_id)


@pytest.mark.parametrize(
    ("act", "detail"),
    [("os._exit(3)", "exit status 3"), ("kept = b'x' * (120 << 20); time.sleep(100)", "80 MB")],
)
async def test_a_bot_that_fails_in_a_match_is_reported_and_told_why(jobs, table, act, detail):
    _, token, opponent = table
    name = jobs.assign(python_bot(act), token, memory_mb=80)
    await opponent.accept()
    playing = asyncio.create_task(opponent.play_to_the_end())
    outcome = await jobs.outcome(name)
    # The server resigns for it, on this report.
    assert outcome.match_id and not playing.done()
    playing.cancel()
    assert status(outcome) == "CRASHED" and detail in outcome.detail


@pytest.mark.parametrize("act", ["import fastmath", "os._exit(3)"])
async def test_an_error_on_another_runtime_costs_no_move(jobs, table, act):
    here, token, opponent = table
    name = jobs.assign(python_bot(act), token)
    jobs.open[name].validated_runtimes[:] = ["another"]
    await opponent.accept()
    playing = asyncio.create_task(opponent.play_to_the_end())
    outcome = await jobs.outcome(name)
    playing.cancel()
    assert (status(outcome), outcome.cause) == ("WORKER_FAILED", outcome.CAUSE_OTHER_RUNTIME)
    assert here.metric("timeouts_total", ladder="main") == 0


async def test_a_runtime_that_was_changed_and_put_back_during_a_job_is_to_blame(jobs, table):
    _, token, opponent = table
    name = jobs.assign(python_bot("os._exit(3)"), token)
    offer = await opponent.next("offer")
    jobs.machine.runtimes += ["emptied", jobs.machine.runtime]
    await opponent.send(accept={"match_id": offer.match_id, "nonce": bytes(32)})
    playing = asyncio.create_task(opponent.play_to_the_end())
    outcome = await jobs.outcome(name)
    playing.cancel()
    assert (outcome.cause, outcome.runtime) == (outcome.CAUSE_OTHER_RUNTIME, "emptied")


def test_a_file_that_was_missing_only_between_two_looks_is_noticed(tmp_path):
    needs.sandbox()
    write(runtime := tmp_path / "runtime", {"extra/core.py": ""})
    machine = Machine(find_environment(runtime), tmp_path / "cache")
    usual = machine.look_at_runtime()
    assert machine.runtimes == [usual]
    before = (runtime / "extra").stat().st_ctime_ns
    while (runtime / "extra").stat().st_ctime_ns == before:
        (runtime / "extra/core.py").rename(tmp_path / "away").rename(runtime / "extra/core.py")
    assert machine.look_at_runtime() == machine.look_at_runtime() == usual
    assert machine.runtimes == [usual, "briefly-changed", usual]


async def test_a_build_that_a_cleaner_has_damaged_is_our_fault_and_is_made_again(jobs):
    files = python_bot("pass")
    assert status(await jobs.outcome(jobs.assign(files))) == "OK"
    next(jobs.cache.glob("*/source/b.py")).unlink()
    assert status(await jobs.outcome(jobs.assign(files))) == "WORKER_FAILED"
    assert status(await jobs.outcome(jobs.assign(files))) == "OK"


async def test_a_stopped_seat_does_not_resign_and_can_be_resumed(jobs, table):
    _, token, opponent = table
    first = jobs.assign(python_bot("pass"), token)
    await opponent.accept()
    await opponent.next("start")
    del jobs.open[first]
    assert status(await jobs.outcome(first)) == "STOPPED"
    second = jobs.assign(python_bot("pass"), token)
    end = await opponent.play_to_the_end()
    mine = end.ending.result.seats[1 - end.seat]
    assert (mine.forfeited, mine.timeouts) == (False, 0)
    del jobs.open[second]
    assert (await jobs.outcome(second)).match_id == end.header.match_id


def test_a_killed_workers_cache_is_removed_and_a_live_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = "from sixgun_server.worker.cache import *\nwith cache_folder(): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], env={"TMPDIR": tmp_path}, check=True)
    [left] = tmp_path.glob("sixgun-worker-*")
    with cache.cache_folder() as one, cache.cache_folder():
        assert one.exists() and not left.exists()


async def assign_to_another_worker(jobs):
    """Stop the fixture's worker. Return an assignment, and the command line of its bot."""
    jobs.stopping.set()
    await jobs.running
    seconds = f"201.{os.getpid()}"
    name = jobs.assign({"bot.toml": f'run = ["sh", "-c", "exec sleep {seconds}"]'})
    return name, f"sleep\0{seconds}"


@pytest.mark.parametrize("ending", ["killed", "interrupted twice"])
async def test_no_bot_outlives_the_command(jobs, tmp_path, ending):
    name, bot = await assign_to_another_worker(jobs)
    (tmp_path / "token").write_text("\ufefftoken\r\n", encoding="utf-8")
    words = ["worker", "--server", jobs.address, "--slots", "3", "--token-file", tmp_path / "token"]
    program = Path(sys.executable).with_name("sixgun-server")
    with subprocess.Popen([program, *words], env=os.environ | {"TMPDIR": str(tmp_path)}) as worker:
        try:
            await until(lambda: processes_named(bot))
            assert jobs.polls[-1].slots == 3 and "numpy" in jobs.polls[-1].runtime.packages
            if ending != "killed":
                worker.terminate()
                await until(lambda: jobs.polls[-1].slots == 0)
                worker.terminate()
                assert status(await jobs.outcome(name)) == "WORKER_FAILED"
                assert await asyncio.to_thread(worker.wait) == 0
                assert not list(tmp_path.glob("sixgun-worker-*"))
        finally:
            worker.kill()
    await until(lambda: not processes_named(bot))


async def test_a_servers_own_worker_offers_its_slots_and_ends_with_it(jobs, tmp_path):
    _, bot = await assign_to_another_worker(jobs)
    async with AsyncExitStack() as stack:
        keep_running = await prepare_local_worker(Config(data=tmp_path, slots=3), stack)
        running = asyncio.create_task(keep_running(jobs.address, "token", ""))
        stack.callback(running.cancel)
        await until(lambda: processes_named(bot))
        assert jobs.polls[-1].slots == 3
    await until(lambda: not processes_named(bot))


async def test_the_command_says_in_one_line_what_it_lacks(tmp_path):
    needs.sandbox()
    words = ("sixgun-server", "worker", "--server", "127.0.0.1:1")
    said = await command(*words, fails=True, PATH=str(tmp_path))
    assert said.count("\n") == 1 and "apt install bubblewrap" in said
    assert "SIXGUN_WORKER_TOKEN" in await command(*words, fails=True, SIXGUN_WORKER_TOKEN="")
