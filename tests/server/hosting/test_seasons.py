"""What an edit to the file does to ladders and tournaments that are under way."""

import asyncio
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from sixgun.v1.match_pb2 import Challenge
from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.callers import HOUSE, Caller
from sixgun_server.config import LadderConfig
from sixgun_server.errors import CannotStart, NotNow
from sixgun_server.store.db.schema import ladders, standings
from tests import two_versions
from tests.server.cluster.helpers import come_back, fetch
from tests.server.hosting.test_fair_play import enter_cup
from tests.server.manual_bot import seat
from tests.server.nodes import refused, running_node

NEXT = {"next": LadderConfig(game="outlaws", house_bots=[])}


async def restart_with(here, declared):
    await here.stop()
    here.config = here.config.model_copy(update={"ladders": declared})
    await here.start()


async def test_a_removed_ladder_is_a_past_season_until_it_is_put_back(server_config):
    async with running_node(server_config, options={"rounds": 2}) as here:
        declared = here.config.ladders
        await asyncio.gather(*(bot.play_out() for bot in await here.table("ann", "bob")))
        first, second = await here.table("cal", "dot")
        await restart_with(here, NEXT)

        past = await here.admin.ladder("main")
        assert (past.past_season, past.closed) == (True, True)
        assert (past.options.gunslingers.rounds, past.time_control.free_ms) == (2, 60_000)
        assert [ladder.name for ladder in await here.admin.ladders()] == ["next", "main"]
        site = SimpleNamespace(http_url=here.node.site_url)
        _, page = await asyncio.to_thread(fetch, site, "/ladders/main")
        assert "Past season" in page

        for bot in (first, second):
            await come_back(bot)
        await asyncio.gather(first.play_out(), second.play_out())
        assert not (await here.log(first.match_id)).result.voided
        assert {row.bot for row in (await here.leaderboard()).rows} == {"ann", "bob"}

        for bot in (first, second):
            await bot.connect()
            assert (await bot.next()).waiting.reason == Waiting.REASON_LADDER_CLOSED
        with pytest.raises(NotNow, match="past season"):
            await anext(here.host().challenge(Caller("cal"), Challenge(bots=["cal", "dot"])))
        async with refused("NOT_NOW", "past season"):
            await here.admin.set_closed("main", False)

        await restart_with(here, NEXT)
        assert (await here.admin.ladder("main")).close_time == past.close_time
        await restart_with(here, declared)
        assert [(each.name, each.closed) for each in await here.admin.ladders()] == [
            ("main", False)
        ]
        assert len((await here.leaderboard()).rows) == 4


async def test_a_removed_ladder_s_match_with_a_house_bot_is_void(here):
    house = await here.bot("spare")
    house.token = here.node.auth.lend(Caller(HOUSE + "random", "random"))
    first, _ = await seat([await house.connect(), await (await here.bot("ann")).connect()])
    # As for a ladder that was removed under schema 1.
    await here.node.db.write(lambda c: c.execute(update(ladders.ladders).values(settings=None)))
    await restart_with(here, NEXT)
    assert "ladder was removed" in (await here.admin.match(first.match_id)).void_reason
    assert (await here.log(first.match_id)).result.voided


@pytest.mark.parametrize("schema_1", [False, True])
async def test_a_tournament_keeps_its_clock_when_the_ladder_s_changes(here, schema_1):
    bots = [await here.bot(name) for name in ("ann", "bob")]
    await enter_cup(here.node, "ann", "bob")
    if schema_1:
        forget = update(standings.tournaments).values(clock=None)
        await here.node.db.write(lambda connection: connection.execute(forget))
        await restart_with(here, here.config.ladders)
    await restart_with(
        here, {"main": LadderConfig(game="gunslingers", house_bots=[], clock="59+1")}
    )
    assert (await here.admin.tournaments())[0].time_control.free_ms == 60_000
    for bot in bots:
        await bot.connect(match_limit=2)
    for expected in [("cup", 60_000), ("", 59_000)]:
        header = (await seat(bots))[0].start.header
        assert (header.tournament, header.time_control.free_ms) == expected
        await asyncio.gather(*(bot.play_out() for bot in bots))


async def test_a_ladder_s_options_cannot_change_under_a_tournament(here):
    await enter_cup(here.node)
    longer = LadderConfig(game="gunslingers", house_bots=[], options={"rounds": 2})
    with pytest.raises(CannotStart, match="tournament cup was made with another game"):
        await restart_with(here, {"main": longer})


async def test_a_tournament_keeps_its_rules_through_an_upgrade(server_config, monkeypatch):
    two_versions.install(monkeypatch, two_versions.WithOption)
    async with running_node(server_config, clock="60+600") as here:
        await here.bot("ann"), await here.bot("bob")
        await enter_cup(here.node, "ann", "bob")
    two_versions.install(monkeypatch, two_versions.Second)
    async with running_node(server_config, clock="60+600") as here:
        header = (await here.table("ann", "bob"))[0].start.header
        assert (header.tournament, header.rules_version) == ("cup", 1)
