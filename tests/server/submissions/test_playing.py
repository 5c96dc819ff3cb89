"""Submitted bots, from upload to rating, on real workers."""

import asyncio

import pytest

from sixgun.v1.submission_service_pb2 import Submission
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from tests.server.nodes import refused, running_node
from tests.server.submissions.helpers import (
    eventually,
    new_owner,
    program,
    running_worker,
    submit,
)

one_database = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
async def here(server_config):
    async with running_node(server_config, bots="both") as running:
        yield running


async def finished(here, at_least=1, **filters):
    async def enough():
        found = await here.admin.matches(ladder="main", **filters)
        return len(found) >= at_least and found

    return await eventually(enough)


async def test_two_submitted_bots_are_validated_and_rated_with_no_author_connected(here, tmp_path):
    ann, bob = await new_owner(here, "ann"), await new_owner(here, "bob")
    talker = program(tmp_path / "a", "print('turn', turn['turn_id'], file=sys.stderr)")
    async with running_worker(here):
        sent = await submit(ann, talker, "ann-bot")
        await submit(bob, program(tmp_path / "b"), "bob-bot")
        match = (await finished(here, 2))[-1]
        [run] = await eventually(
            lambda: ann.submission_runs("main", "ann-bot", match_id=match.match_id[:8])
        )
    assert sent.status == Submission.STATUS_ACTIVE
    assert match.rated and all(player.submitted for player in match.players)
    assert (await here.log(match.match_id)).header.players == match.players
    assert run.version == sent.version and run.outcome.stderr.startswith("turn 1\n")
    assert run.outcome.peak_memory_bytes > 1 << 20
    assert {row.bot for row in (await here.leaderboard()).rows} == {"ann-bot", "bob-bot"}
    assert (await here.admin.ladder("main")).submitted_bots == ["ann-bot", "bob-bot"]
    assert here.metric("slot_wait_seconds_count", ladder="main") >= 6
    assert here.metric("sandbox_runs_total", ladder="main", outcome="ok") >= 4


@one_database
async def test_a_failed_version_shows_why_and_the_earlier_one_stays_active(here, tmp_path):
    ann = await new_owner(here, "ann")
    unbuildable = tmp_path / "c"
    program(unbuildable)
    with (unbuildable / "bot.toml").open("a") as file:
        file.write('\nbuild = ["sh", "-c", "echo no such header >&2; exit 3"]')
    raising = tmp_path / "raising.py"
    raising.write_text(
        "from sixgun.games import gunslingers\n"
        "class Mine(gunslingers.Bot):\n"
        "    def act(self, turn):\n"
        "        return 1 / 0\n"
    )
    async with running_worker(here):
        good = await submit(ann, program(tmp_path / "a"), "ann-bot")
        unbuilt = (await submit(ann, unbuildable, "ann-bot")).validation
        raised = (await submit(ann, raising, "ann-bot")).validation
    assert unbuilt.status == SandboxOutcome.STATUS_BUILD_FAILED
    assert "no such header" in unbuilt.stderr + unbuilt.detail
    assert "ZeroDivisionError" in raised.detail and "raising.py" in raised.detail
    listed = [(each.version == good.version, each.status) for each in await ann.submissions()]
    assert listed == [(False, Submission.STATUS_FAILED)] * 2 + [(True, Submission.STATUS_ACTIVE)]


@one_database
async def test_a_bot_that_passes_a_limit_loses_and_its_owner_is_told(server_config, tmp_path):
    sandbox = server_config.sandbox.model_copy(update={"output_mb": 1})
    config = server_config.model_copy(update={"sandbox": sandbox})
    noisy = program(
        tmp_path / "a", "[print('x' * 999, file=sys.stderr) for _ in range(is_real << 12)]"
    )
    async with running_node(config, bots="submitted") as here, running_worker(here):
        ann, bob = await new_owner(here, "ann"), await new_owner(here, "bob")
        await submit(ann, noisy, "ann-bot")
        await submit(bob, program(tmp_path / "b"), "bob-bot")
        run, *_ = await eventually(lambda: ann.submission_runs("main", "ann-bot", only_failed=True))
        match = await here.admin.match(run.outcome.match_id)
        assert not await bob.submission_runs("main", "bob-bot", only_failed=True)
        assert (await ann.submissions())[0].failures
    assert run.outcome.limit == SandboxOutcome.LIMIT_OUTPUT and "1 MB" in run.outcome.detail
    forfeits = {
        it.bot: seat.forfeited for it, seat in zip(match.players, match.result.seats, strict=True)
    }
    assert forfeits == {"ann-bot": True, "bob-bot": False}


@one_database
async def test_a_submitted_bot_meets_a_connected_one_and_cannot_also_connect(here, tmp_path):
    ann, bob = await here.author("ann"), await here.author("bob")
    early = await here.connect(ann.bot_token)
    async with running_worker(here, slots=1):
        await submit(here.client(ann.bot_token), program(tmp_path / "a"), "ann-bot")
        assert (await early.failure())[0] == "FORBIDDEN"
        rival = await here.connect(bob.bot_token, match_limit=1)
        await rival.accept()
        header = (await rival.next("start")).header
        reason, why = await (await here.hello(ann.bot_token)).failure()
        async with refused("NOT_NOW", "submitted bot"):
            await here.client(bob.owner_token).challenge("main", ["ann-bot", "bob-bot"])
        await rival.play_to_the_end()
    assert reason == "FORBIDDEN" and "withdraw" in why
    assert {it.bot: it.submitted for it in header.players} == {"ann-bot": True, "bob-bot": False}


@one_database
async def test_a_ladder_for_submitted_bots_refuses_a_connection(server_config):
    async with running_node(server_config, bots="submitted") as here:
        stream = await here.hello((await here.author("ann")).bot_token)
        assert "sixgun submit" in (await stream.failure())[1]


@one_database
async def test_a_table_larger_than_the_slots_is_reported_and_plays_once_it_fits(here, tmp_path):
    async def missing(slots):
        return here.metric("slots_missing", ladder="main") == slots

    async with running_worker(here, slots=1):
        for name in ("ann", "bob"):
            await submit(await new_owner(here, name), program(tmp_path / name), f"{name}-bot")
        await eventually(lambda: missing(1))
        assert not await here.admin.matches(ladder="main")
        async with running_worker(here, slots=1, name="more"):
            await asyncio.gather(finished(here), eventually(lambda: missing(0)))


@one_database
async def test_a_new_version_plays_though_its_bot_is_ahead_of_its_hourly_pace(
    server_config, tmp_path
):
    terms = {"bots": "submitted", "matches_per_hour": 10, "options": {"rounds": 1}}
    async with running_node(server_config, **terms) as here, running_worker(here):
        ann = await new_owner(here, "ann")
        await submit(ann, program(tmp_path / "a"), "ann-bot")
        await submit(await new_owner(here, "bob"), program(tmp_path / "b"), "bob-bot")
        await finished(here)
        newer = await submit(ann, program(tmp_path / "c", "0"), "ann-bot")
        latest, _ = await finished(here, 2)
    assert newer.version in {player.version for player in latest.players}
