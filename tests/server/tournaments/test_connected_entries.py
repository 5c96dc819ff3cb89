"""Tournaments with a deadline, on a real node with connected bots."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta
from urllib.request import urlopen

import pytest
from sqlalchemy import text

from sixgun.v1.play_service_pb2 import Waiting
from sixgun_server.config import LadderConfig
from tests.server.manual_bot import ManualBot, seat
from tests.soak.final import deadline_passes

TOMORROW = datetime.now(UTC) + timedelta(days=1)


@pytest.fixture
def server_config(server_config):
    terms = {"game": "gunslingers", "options": {"rounds": 1}, "clock": "600+0", "house_bots": []}
    ladder = LadderConfig(**terms, seats=3, closes=datetime(2020, 1, 1, tzinfo=UTC))
    return server_config.model_copy(update={"ladders": {"main": ladder}})


async def page(here, path):
    return (await asyncio.to_thread(lambda: urlopen(here.node.site_url + path).read())).decode()


async def test_three_seats_play_their_budget_with_frozen_versions_and_new_deals(here):
    closes = TOMORROW + timedelta(days=1)
    await here.admin.create_tournament("cup", "main", budget=3, deadline=TOMORROW, closes=closes)
    bots = []
    for name in ("ann", "bob", "cal"):
        author = await here.author(name)
        await here.client(author.owner_token).enter_tournament("cup", f"{name}-bot")
        here.bots.append(bot := ManualBot(here.address, author.bot_token))
        bots.append(await bot.connect(version="old", match_limit=9))
    await here.node.refresh()
    assert 'id="deadline"' in await page(here, "/tournaments/cup")

    await bots[0].hang_up()
    await here.node.db.write(lambda db: [db.execute(text(each)) for each in deadline_passes()])
    await here.node.refresh()
    await bots[0].connect(version="new")
    warning = await bots[0].expect("waiting")
    assert warning.reason == Waiting.REASON_FROZEN_VERSION and "version old" in warning.detail
    for _ in range(2):
        await here.node.refresh()
    await bots[0].expect("waiting")
    assert not here.host().activity.offers

    await bots[0].hang_up()
    await bots[0].connect(version="old", match_limit=9)
    for _ in range(3):
        await seat(bots)
        assert not any(bot.offer.nonce for bot in bots)
        await asyncio.gather(*(bot.play_out() for bot in bots))
    logs = [
        await here.log(match.match_id) for match in await here.client().matches(tournament="cup")
    ]
    assert len({log.header.commitment for log in logs}) == 3
    taken = Counter(
        (n, it.bot, it.version) for log in logs for n, it in enumerate(log.header.players)
    )
    assert len(taken) == 9 and {version for _, _, version in taken} == {"old"}
    rows = (await here.client().tournament_standings("cup")).rows
    assert sum(row.points for row in rows) == pytest.approx(3)
    assert not any(row.unplayed for row in rows)

    await here.admin.disqualify_entry("cup", "cal-bot", "<b>copied</b>")
    assert "disqualified: &lt;b&gt;copied" in await page(here, "/tournaments/cup")
