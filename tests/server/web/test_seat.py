"""A visitor's table in Chromium: between turns, on a bad network, and at the end."""

import re
import subprocess
import sys
from contextlib import contextmanager
from itertools import pairwise
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sixgun.client import AdminClient
from sixgun_server import testing
from tests.browser import browser, page  # noqa: F401
from tests.server.web.callers import UNPACED, Visitor, eventually, get, result_of
from tests.server.web.relay import Relay, free_port
from tests.server.web.seated import (
    DESKTOP,
    PHONE,
    deal,
    forgive_lost_sockets,
    move,
    record,
    resign,
    stored_log,
)

# ruff: noqa: F811

LADDERS = {
    "main": {"game": "gunslingers", "house_bots": ["random"]},
    "crowd": {
        "game": "outlaws",
        "seats": 4,
        "options": {"max_rounds": 10},
        "house_bots": ["random"],
    },
}
SITE = {"take_a_seat": True, "house_pause_seconds": 0}
SERVED = """
[site]
take_a_seat = true

[ladders.race]
game = "quickdraw"
options = { pace = "live", fouls = "called", action_cards = "off" }
house_bots = ["random"]

[ladders.crowd]
game = "outlaws"
seats = 4
house_bots = ["heuristic"]
"""


@pytest.fixture(scope="module")
def server():
    limits = UNPACED | {"visitors": 32, "visitors_per_address": 32}
    with testing.server(ladders=LADDERS, site=SITE, limits=limits) as running:
        yield running
        assert '"level": "error"' not in running.log()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """The command `serve`, with the house bots at their usual pace."""
    folder, port = tmp_path_factory.mktemp("served"), free_port()
    (folder / "sixgun.toml").write_text(SERVED)
    command = [sys.executable, "-m", "sixgun_server", "serve", "--config", "sixgun.toml"]
    command += ["--port", "0", "--http-port", str(port)]
    log = folder / "log"

    def count(event):
        assert process.poll() is None, log.read_text()
        return log.read_text().count(event)

    with log.open("w") as sink, subprocess.Popen(command, cwd=folder, stderr=sink) as process:
        try:
            eventually(lambda: count("listening"))
            eventually(lambda: count("bot connected") >= 4)
            yield SimpleNamespace(http_url=f"http://127.0.0.1:{port}")
        finally:
            process.terminate()


@contextmanager
def network(page, server):
    with Relay(server) as relay:
        yield relay
        page.goto("about:blank")
    forgive_lost_sockets(page)


def prompt(page):
    return page.locator(".prompt")


def expect_the_way_on(page):
    for name in ("Play again", "See the replay"):
        expect(page.get_by_role("link", name=name)).to_be_in_viewport(ratio=1)


# Folds, cowers and buys at every chance, which loses about $40 a round.
LOSE = """setInterval(() => {
    const open = [...document.querySelectorAll("[data-turn] :is(.legal, .choices :enabled)")];
    const labelled = pattern => open.find(each => pattern.test(each.textContent));
    const holdup = document.querySelector(".prompt").textContent.includes("make a holdup");
    const choice = labelled(holdup ? /^Pass/ : /^(Fold|Cower)/) ?? open[0];
    choice?.dispatchEvent(new MouseEvent("click", {bubbles: true}));
}, 5)"""

# Gives the page as it stands when the visitor first reads that they are out, or the match ends.
WHEN_OUT = """new Promise(done => new MutationObserver(() => {
    const text = selector => document.querySelector(selector).textContent;
    const over = !document.querySelector(".result").hidden;
    if (over || text(".prompt").includes("You are out")) done({
        over,
        prompt: text(".prompt"),
        own: text(".own"),
        news: text(".story li"),
        bar: text(".bar"),
        onward: text("#onward:not([hidden]) a:not([hidden])"),
    });
}).observe(document.getElementById("table"), {childList: true, subtree: true}))"""


@pytest.mark.slow
def test_a_seat_that_goes_out_is_told_at_once_and_sees_the_rest(server, page):
    # The deal is random, and now and then even this visitor lasts to the end.
    for _ in range(10):
        deal(page, server.http_url, "crowd")
        seen = page.evaluate(f"document.body.style.display = 'none'; {LOSE}; {WHEN_OUT}")
        if not seen["over"]:
            break
    assert seen["prompt"] == "You are out: your gang fell under $100."
    assert "Out in round" in seen["own"] and re.search(r"visitor-\d+ is out", seen["news"])
    assert (seen["bar"], seen["onward"]) == ("You are watching", "Play again")
    expect(page.locator(".cause")).to_contain_text(re.compile(r"under \$100|money decides"))


@pytest.mark.slow
def test_a_seat_that_is_out_keeps_its_place_when_its_visitor_plays_again(page):
    def go_out():
        match_id = deal(page, server.http_url, "crowd")
        seen = page.evaluate(f"document.body.style.display = 'none'; {LOSE}; {WHEN_OUT}")
        return not seen["over"] and match_id

    # The pause keeps the match going for as long as the visitor is there.
    site = SITE | {"house_pause_seconds": 0.02}
    ladders = {"crowd": LADDERS["crowd"] | {"options": {"max_rounds": 200}}}
    limits = UNPACED | {"visitor_away_seconds": 1, "visitors_per_address": 16}
    with testing.server(ladders=ladders, site=site, limits=limits) as server:
        match_id = eventually(go_out)
        page.goto(f"{server.http_url}/play/crowd")
        expect(page.get_by_role("button", name="Deal me in")).to_be_visible()
        result_of(server, match_id)
        log = stored_log(server, match_id)
    assert not any(record.HasField("resignation") for record in log.records())
    assert not any(seat.forfeited for seat in log.result.seats)


@pytest.mark.slow
def test_resigning_at_four_seats_leaves_a_table_to_watch_even_after_a_reload(served, page):
    deal(page, served.http_url, "crowd")
    resign(page)
    # The house plays on fast while nobody watches, so a slow reload may find the match over.
    for state in ("You are watching", "You are watching|Finished"):
        expect(prompt(page)).to_have_text("You have resigned.")
        expect(page.locator(".bar")).to_have_text(re.compile(state))
        expect(page.locator(".seat")).to_have_count(4)
        expect(page.locator(".story li").first).to_be_visible()
        expect(page.get_by_role("link", name="Play again")).to_be_in_viewport()
        page.reload()


# Chooses one die to re-roll and then only looks on, until a roll that the rival makes under that
# open turn can be called. It runs in the page and over any number of duels, as the rival may be
# lucky.
LOOK_ON = """new Promise(done => {
    const all = selector => [...document.querySelectorAll(selector)];
    const button = text => all(".choices button").find(each => each.textContent === text);
    const rolls = () => all(".sentence").filter(p => /random re-rolls/.test(p.textContent)).length;
    let held, before, chosen;
    const timer = setInterval(() => {
        const {turn} = document.getElementById("table").dataset;
        if (!all(".result")[0].hidden) done("the match ended first");
        else if (turn && turn !== held) {
            [held, before, chosen] = [turn, rolls(), null];
            (button("Lock nothing") ?? all(".own .legal")[0]).click();
        } else if (turn && rolls() > before) {
            // Other moves are offered only while no die is chosen.
            chosen ??= all(".chosen").length;
            button("Start over")?.click();
            if (!button("Call a foul")) return;
            clearInterval(timer);
            const rival_rolled = all(".seat:not(.own) .last-roll").length === 1;
            done({chosen, rival_rolled});
        }
    }, 20);
})"""


@pytest.mark.slow
def test_a_race_is_announced_and_run_at_a_persons_speed_in_plain_sight(served, page):
    pushed = record(page)
    page.goto(f"{served.http_url}/play/race")
    expect(page.locator("#deal")).to_contain_text("This table is a race")
    match_id = deal(page, served.http_url, "race")
    assert page.evaluate(LOOK_ON) == {"chosen": 1, "rival_rolled": True}
    resign(page)
    expect(page.locator(".result")).to_be_visible()

    seat = next(push["match"]["seat"] for push in pushed if "match" in push)
    decisions = [moment.decision for moment in stored_log(served, match_id).moments()]
    times = [each.at_ms for each in decisions if each and each.seat != seat]
    assert len(times) >= 2 and all(b - a >= 1700 for a, b in pairwise(times))


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.slow
def test_the_ending_is_on_screen_and_outlasts_a_reload_and_back(server, page, size):
    page.set_viewport_size(size)
    deal(page, server.http_url, "main")
    for link in page.locator(".masthead nav a").all():
        box = link.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= size["width"]
    resign(page)

    def check():
        expect(page.locator(".cause")).to_have_text(re.compile(r"visitor-\d+ resigned\."))
        expect(prompt(page)).to_have_text("You have resigned.")
        expect(page.locator(".felt")).to_contain_text("The match is over")
        expect_the_way_on(page)

    check()
    page.reload()
    check()
    page.get_by_role("link", name="See the replay").click()
    expect(page.get_by_text("Log verified")).to_be_visible()
    page.go_back()
    check()
    page.get_by_role("link", name="Play again").click()
    expect(page.get_by_role("button", name="Deal me in")).to_be_visible()
    page.go_back()
    check()


def test_the_keyboard_keeps_its_place_from_the_deal_to_the_end(server, page):
    page.goto(f"{server.http_url}/play/main")
    page.get_by_role("button", name="Deal me in").press("Enter")
    expect(page.locator(".legal:focus")).to_have_count(1)
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Resign").press("Enter")
    expect(page.locator(".result")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Play again")).to_be_focused()


def test_a_visitor_is_told_why_the_match_is_void(server, page):
    page.set_viewport_size(PHONE)
    match_id = deal(page, server.http_url, "main")
    with AdminClient(server.address, token=server.admin_token) as admin:
        admin.void(match_id, "a <b>marked</b> deck")
    for _ in range(2):
        expect(page.locator(".latest")).to_have_text("The match is void: a <b>marked</b> deck")
        expect(page.locator(".latest")).to_be_in_viewport()
        expect(page.locator(".seat")).to_have_count(2)
        expect_the_way_on(page)
        page.reload()


@pytest.mark.slow
def test_on_a_silent_connection_nothing_is_claimed_until_the_server_confirms_it(server, page):
    notice, table = page.locator(".dock .notice"), page.locator("#table")
    with network(page, server) as relay:
        match_id = deal(page, relay.url, "main")
        page.evaluate(
            """said = new Set(); new MutationObserver(
                () => said.add(document.querySelector(".prompt").textContent)
            ).observe(document.querySelector(".prompt"), {childList: true})"""
        )
        relay.go_silent()
        move(page)
        expect(notice).to_contain_text("The connection was lost")
        relay.server = server
        expect(notice).to_contain_text("Your move did not reach the server")
        expect(table).to_have_attribute("data-turn", "1")

        relay.go_silent()
        resign(page)
        expect(prompt(page)).to_have_text("Your resignation is not confirmed yet.")
        assert "result" not in get(server, f"/api/matches/{match_id}").json["match"]
        said = set(page.evaluate("[...said]"))
        assert "Sending your move…" in said
        assert not said & {"Waiting for the others…", "You have resigned."}
        relay.server = server
        expect(prompt(page)).to_have_text("You have resigned.")
        expect(notice).to_be_hidden()


def test_a_reconnection_that_arrives_late_does_not_cost_the_seat(server, page):
    pushed, table = record(page), page.locator("#table")
    deal(page, server.http_url, "main")
    ticket = page.evaluate("JSON.parse(sessionStorage.getItem('seat at main'))")
    Visitor(server, "main", **ticket).close()
    eventually(lambda: page.evaluate("1") and sum("match" in push for push in pushed) == 2)
    expect(table).to_have_attribute("data-turn", "1")
    move(page)
    expect(table).to_have_attribute("data-turn", "2")
    resign(page)
    expect(page.locator(".result h2")).to_have_text("random wins, and you lose")
    expect(page.locator(".result tr").last).to_contain_text("(you)")


@pytest.mark.slow
def test_a_duplicated_tab_borrows_the_seat_and_gives_it_back(server, page):
    def expect_to_play(tab, other):
        expect(tab.locator("#table")).to_have_attribute("data-turn", "1")
        expect(other.get_by_text("This match is open in another tab")).to_be_visible()

    deal(page, server.http_url, "main")
    with page.expect_popup() as opened:
        page.evaluate("open(location.href) && 0")  # Like a duplicate, it starts with the same key.
    copy = opened.value
    expect_to_play(copy, page)
    page.get_by_role("button", name="Play here").click()
    expect_to_play(page, copy)
    copy.get_by_role("button", name="Play here").click()
    expect_to_play(copy, page)
    copy.close()
    expect(page.locator("#table")).to_have_attribute("data-turn", "1")
    move(page)
    expect(page.locator("#table")).to_have_attribute("data-turn", "2")


@pytest.mark.slow
def test_a_cut_network_is_plain_to_see_and_so_is_why_the_seat_was_lost(page):
    page.set_viewport_size(PHONE)
    settings = {"ladders": {"main": LADDERS["main"]}, "limits": {"visitor_away_seconds": 2}}
    with testing.server(site=SITE, **settings) as server, network(page, server) as relay:
        match_id = deal(page, relay.url, "main")
        relay.cut()
        warning = page.get_by_text("After 2 seconds away, your seat is resigned")
        for top in (0, 10_000):
            page.evaluate("top => scrollTo(0, top)", top)
            expect(warning).to_be_in_viewport(ratio=1)
        expect(page.locator(".legal")).to_have_count(0)
        expect(page.get_by_role("timer", include_hidden=True)).to_be_empty()
        result_of(server, match_id)
        relay.server = server
        expect(prompt(page)).to_have_text("You were away for 2 seconds, so your seat was resigned.")


@pytest.mark.slow
def test_an_open_page_follows_its_seat_from_node_to_node(page, postgres_url):
    def node():
        ladders = {"main": LADDERS["main"]}
        return testing.server(database=postgres_url, ladders=ladders, site=SITE, limits=UNPACED)

    def play_on(turn):
        expect(page.locator("#table")).to_have_attribute("data-turn", str(turn))
        expect(page.locator(".dock .notice")).to_be_hidden()
        move(page)
        expect(page.locator("#table")).to_have_attribute("data-turn", str(turn + 1))

    def lose(step):
        story = page.locator(".story .sentence").all_text_contents()
        step()
        expect(page.get_by_text("Trying again")).to_be_visible()
        relay.cut()
        relay.server = second
        expect(page.locator(".legal").first).to_be_visible()
        assert sorted(page.locator(".story .sentence").all_text_contents()) == sorted(story)

    def stop_the_ladders_node():
        relay.server = None
        first.stop()

    with node() as first, node() as second, network(page, first) as relay:
        match_id = deal(page, relay.url, "main")
        play_on(1)
        lose(relay.cut)
        play_on(2)
        lose(stop_the_ladders_node)
        play_on(3)
        resign(page)
        expect(page.locator(".cause")).to_contain_text("resigned")
        log = stored_log(second, match_id)
        log.verify()
        assert not any(seat.timeouts for seat in log.result.seats)
