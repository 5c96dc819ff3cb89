"""Submitted bots in tournaments, on a real worker."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import text

from sixgun.client import Reporter, play_online
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server.config import LadderConfig
from sixgun_server.store.submissions import submissions
from tests.server.submissions.helpers import (
    eventually,
    new_owner,
    program,
    running_worker,
    sandbox,
    submit,
)
from tests.soak.final import deadline_passes

TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def server_config(server_config):
    terms = {"game": "gunslingers", "options": {"rounds": 1}, "clock": "600+0", "house_bots": []}
    return server_config.model_copy(
        update={"ladders": {"main": LadderConfig(**terms, bots="both")}}
    )


async def enter_submitted(here, name, bot):
    author = await new_owner(here, name)
    version = (await submit(author, bot, name)).version
    await author.enter_tournament("cup", name)
    return author, version


async def logs_of_all_matches(here):
    async def all_played():
        rows = (await here.client().tournament_standings("cup")).rows
        return len(rows) == 2 and not any(row.unplayed for row in rows)

    await eventually(all_played)
    return [await here.log(it.match_id) for it in await here.client().matches(tournament="cup")]


async def test_a_final_plays_frozen_versions_on_one_deal_from_both_seats(here, tmp_path):
    terms = {"matches_per_pairing": 1, "deadline": TOMORROW, "final": True}
    await here.admin.create_tournament("cup", "main", **terms)
    await here.admin.set_closed("main", True)
    async with running_worker(here):
        ann, frozen = await enter_submitted(here, "ann", program(tmp_path / "ann"))
        await enter_submitted(here, "bob", program(tmp_path / "bob", "if is_real: sys.exit(1)"))
        await here.admin.set_paused("main", True)
        await here.node.db.write(lambda db: [db.execute(text(it)) for it in deadline_passes()])
        assert (await submit(ann, program(tmp_path / "late", "0"), "ann")).version != frozen
        await here.admin.set_paused("main", False)
        one, other = await logs_of_all_matches(here)
    assert list(one.header.players) == list(other.header.players)[::-1]
    assert {player.bot: player.version for player in one.header.players}["ann"] == frozen
    assert list(one.records())[1].opening == list(other.records())[1].opening
    table = await here.client().tournament_standings("cup")
    assert [(row.bot, row.points) for row in table.rows] == [("ann", 2), ("bob", 0)]
    assert table.tournament.state == table.tournament.STATE_CLOSED


async def test_a_bot_that_no_longer_loads_loses_its_matches_of_a_final(here, tmp_path):
    terms = {"matches_per_pairing": 2, "deadline": TOMORROW, "final": True}
    await here.admin.create_tournament("cup", "main", **terms)
    await here.admin.set_closed("main", True)
    for name, on_setup in (("ann", "pass"), ("bob", "sys.exit(1)")):
        author = await new_owner(here, name)
        bot = program(tmp_path / name, on_setup=on_setup)
        sent = await author.submit(bot, ladder="main", name=name)
        key = submissions.Key("main", name, sent.version)
        passed = SandboxOutcome(status=SandboxOutcome.STATUS_OK, runtime=sandbox()[1].fingerprint)
        await here.node.db.write(submissions.record_validation, key, passed)
        await author.enter_tournament("cup", name)
    await here.node.db.write(lambda db: [db.execute(text(it)) for it in deadline_passes()])
    async with running_worker(here):
        await logs_of_all_matches(here)
    rows = (await here.client().tournament_standings("cup")).rows
    assert [(row.bot, row.wins, row.losses) for row in rows] == [("ann", 2, 0), ("bob", 0, 2)]


async def test_a_submitted_bot_meets_a_connected_one_on_new_deals(here, tmp_path):
    await here.admin.create_tournament("cup", "main", matches_per_pairing=2, closes=TOMORROW)
    await here.admin.set_closed("main", True)
    bob = await here.author("bob")
    await here.client(bob.owner_token).enter_tournament("cup", "bob-bot")
    where = {"server": here.address, "token": bob.bot_token, "ladder": "main"}
    async with running_worker(here, slots=1):
        await enter_submitted(here, "ann", program(tmp_path / "ann"))
        playing = play_online("random", reporter=Reporter(quiet=True), matches=2, **where)
        (one, other), _ = await asyncio.gather(logs_of_all_matches(here), playing)
    assert list(one.header.players) == list(other.header.players)[::-1]
    assert one.header.commitment != other.header.commitment


@pytest.mark.slow
async def test_a_final_in_stages_runs_itself_with_nobody_entered_by_hand(here, tmp_path):
    terms = {"budget": 24, "stages": 2, "deadline": TOMORROW, "final": True}
    await here.admin.create_tournament("cup", "main", **terms)
    await here.admin.set_closed("main", True)

    async def closed():
        table = await here.client().tournament_standings("cup")
        return table if table.tournament.state == table.tournament.STATE_CLOSED else None

    async with running_worker(here):
        for name, on_turn in (("ann", "0"), ("bob", "1"), ("cal", "if is_real: sys.exit(1)")):
            await submit(await new_owner(here, name), program(tmp_path / name, on_turn), name)
        await here.node.db.write(lambda db: [db.execute(text(it)) for it in deadline_passes()])
        table = await eventually(closed)
    *finalists, out = table.rows
    assert (out.bot, out.stage, out.forfeits) == ("cal", 1, 8)
    assert [(row.stage, row.wins + row.ties + row.losses) for row in finalists] == [(2, 20)] * 2
    assert len(await here.client().matches(tournament="cup")) == 24 and table.verdict
