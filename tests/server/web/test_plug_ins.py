"""In Chromium: a game that is a plug-in, on the site and in a replay's own page."""

import zipfile
from io import BytesIO
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from sixgun import lab, viewer
from sixgun_server import testing
from sixgun_server.web import joining
from tests import plugins
from tests.browser import browser, page  # noqa: F401
from tests.cli.local import sixgun
from tests.server.web.callers import UNPACED, get
from tests.server.web.seated import CLICK_THROUGH, PHONE, deal, stored_log

# ruff: noqa: F811

ODD = """
from kuhn import Rules

class Odd(Rules):
    name = "odd"

    def describe_event(self, event, names):
        return f"{{0}} {{chips}} <b>{names[0]}</b> }}"

    def table_data(self):
        return {"stake": 7}

GAME = Odd()
"""
TABLE = """Sixgun.table = {
  draw: () => Sixgun.el("p.mine", `Stake ${Sixgun.rules.stake} </script><!-- <script>`),
  question: () => "",
  routes: () => [],
};"""


@pytest.fixture(scope="module")
def server(kuhn_site):
    ladders = {"duel": {"game": "kuhn", "house_bots": ["random"]}}
    site = {"take_a_seat": True, "house_pause_seconds": 0}
    with (
        plugins.installed(kuhn_site, "kuhn"),
        testing.server(ladders=ladders, site=site, limits=UNPACED) as running,
    ):
        yield running
        assert '"level": "error"' not in running.log()


@pytest.mark.slow
def test_the_default_table_plays_a_match_and_replays_it(server, page):
    page.set_viewport_size(PHONE)
    match_id = deal(page, server.http_url, "duel")
    shown, buttons = page.locator(".view").inner_text(), page.locator(".choices button")
    offered = [text.lower() for text in buttons.all_inner_texts()]
    expect(page.locator(".seat.own")).to_contain_text("visitor-")
    page.evaluate(CLICK_THROUGH)
    expect(page.locator(".result h2")).to_contain_text("ou ")

    log = stored_log(server, match_id)
    seat = [player.bot for player in log.header.players].index("random") ^ 1
    turn, _ = next(log.turns(seat))
    assert shown == log.game.describe_view(turn.view)
    assert offered == [log.game.describe_action(action).lower() for action in turn.legal]
    page.get_by_role("link", name="See the replay").click()
    expect(page.get_by_text("Log verified")).to_be_visible()
    page.keyboard.press("End")
    *_, last = log.moments()
    expect(page.locator(".view")).to_have_text(log.game.describe_view(last.view()))
    names = [player.bot for player in log.header.players]
    told = log.game.describe_event(last.events()[-1], names)
    expect(page.locator(".story li").first).to_contain_text(told)


def test_the_pages_and_the_json_know_the_game_by_its_name(server, page):
    page.goto(server.http_url)
    page.get_by_role("link", name="Leaderboard").click()
    page.locator(".masthead").get_by_role("link", name="Rules").click()
    expect(page.locator(".reading")).to_contain_text("Two seats play one hand of Kuhn poker")
    assert list(get(server, "/api/ladders").json["ladders"][0]["options"]) == ["kuhn"]


def test_connect_hands_out_the_plug_in(server, page):
    page.goto(f"{server.http_url}/connect")
    expect(page.locator(".steps")).to_contain_text("sixgun arena kuhn my_bot.py random")
    address = page.locator("#plug-in pre").inner_text().split('"')[1]
    wheel = zipfile.ZipFile(BytesIO(get(server, urlsplit(address).path).body))
    assert {"kuhn/__init__.py", "kuhn/kuhn_pb2.py", "kuhn/rules.md"} < set(wheel.namelist())
    assert b"kuhn:GAME" in wheel.read("kuhn-0.1.0.dist-info/entry_points.txt")


@pytest.mark.parametrize("secret", ["next = odd:GAME", "[sixgun.bots]\nsolution = odd"])
def test_a_package_that_also_holds_a_bot_or_another_game_is_kept_back(server, install_game, secret):
    folder = install_game("odd", ODD, files={"table.js": ""}).file("table.js").parent
    assert list(joining._plug_ins(["odd"])) == ["odd"]
    with next(folder.parent.glob("*.dist-info/entry_points.txt")).open("a") as entry_points:
        entry_points.write(secret)
    assert list(joining._plug_ins(["odd"])) == []


def test_a_plug_ins_own_table_and_text_reach_a_replays_page(server, install_game, page, tmp_path):
    files = {"table.js": TABLE, "table.css": ".mine { color: rgb(1, 2, 3) }"}
    install_game("odd", ODD, files=files)
    log = lab.play("odd", ["random"] * 2, seed=1, names=["ann", "bob"]).log
    (tmp_path / "odd.html").write_text(viewer.standalone_page(log), encoding="utf-8")
    page.goto((tmp_path / "odd.html").as_uri() + "#move=99")
    expect(page.locator(".mine")).to_have_text("Stake 7 </script><!-- <script>")
    expect(page.locator(".mine")).to_have_css("color", "rgb(1, 2, 3)")
    expect(page.locator(".sentence").first).to_have_text("{0} {chips} <b>ann</b> }")


def test_verify_and_replay_read_a_plug_ins_log(server, tmp_path):
    log = lab.play("kuhn", ["random"] * 2, seed=1, names=["ann", "bob"]).log
    (tmp_path / "a.sglog").write_bytes(log.data)
    assert sixgun(tmp_path, "verify", "a.sglog").stdout == "1 log verified\n"
    story = sixgun(tmp_path, "replay", "a.sglog", "--seat", "0", "--views").stdout
    turn, _ = next(log.turns(0))
    assert log.game.describe_view(turn.view).splitlines()[0] in story
    assert "has no chart" in sixgun(tmp_path, "replay", "a.sglog", "--html", "a.html").stderr
