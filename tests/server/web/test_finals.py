"""In Chromium: the page of a final that was played in stages."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from sixgun_server import testing
from sixgun_server.config import LadderConfig
from tests.browser import browser, page  # noqa: F401
from tests.server.tournaments.cup import DEADLINE, Cup
from tests.server.web.callers import UNPACED, get
from tests.server.web.seated import PHONE
from tests.server.web.stock import stock

# ruff: noqa: F811

LADDER = {"game": "gunslingers", "house_bots": [], "bots": "submitted"}
BOTS = [f"bot{number}" for number in range(9)]


def play_the_final(database):
    """The bot with the lower number always wins. One upload is late."""

    async def play(cup):
        cup.create([*BOTS, "tardy"], matches_per_pairing=0, budget=120)
        for bot in BOTS:
            cup.submit(bot, "v1")
        cup.submit("tardy", "v1", DEADLINE + 10)
        while await cup.play_all(lambda bots: [1 + sorted(bots).index(bot) for bot in bots]):
            pass

    # Playwright may have this thread's event loop.
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, play(Cup(database, patch))).result()


@pytest.mark.slow
def test_the_page_gives_the_stages_the_verdict_and_who_was_left_out(page, tmp_path):
    stock(tmp_path, {"main": LadderConfig(**LADDER)}, [], play_the_final)
    with testing.server(data=tmp_path, ladders={"main": LADDER}, limits=UNPACED) as server:
        table = get(server, "/api/tournaments/cup").json["standings"]
        page.goto(f"{server.http_url}/tournaments/Cup")
    expect(page.locator("#stage")).to_have_text("3 stages")
    expect(page.locator("#verdict")).to_have_text(table["verdict"])
    assert "bot0" in table["verdict"]
    expect(page.locator("td.roomy")).to_have_text(list("333221111"))
    expect(page.get_by_text("Its stages are for 9, 5 and 3 entries")).to_be_visible()
    expect(page.locator(".left-out")).to_have_text(re.compile("tardy.*after the deadline"))
    expect(page.locator("#entering")).to_have_count(0)
    page.set_viewport_size(PHONE)
    expect(page.get_by_text("stage 3: ").first).to_be_visible()
    assert page.locator(".flush").evaluate("it => it.scrollWidth <= it.clientWidth")
