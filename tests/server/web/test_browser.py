"""The site in Chromium."""

import gzip
import json
import re
import shutil
from random import Random
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sixgun import games, viewer
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.match import parse_log
from sixgun_server import testing
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts import accounts
from sixgun_server.store.matches import archive
from tests.browser import FLAGS, browser, downloaded, page  # noqa: F401
from tests.server.web.callers import UNPACED, Visitor, eventually
from tests.server.web.relay import Relay
from tests.server.web.seated import (
    CHOICES,
    CLICK_THROUGH,
    forgive_lost_sockets,
    move,
    plain_view,
    record,
    stored_log,
)
from tests.server.web.stock import finished, player, stock

# ruff: noqa: F811

SHORT = {"gunslingers": {"rounds": 1}, "outlaws": {"max_rounds": 2}, "quickdraw": {}}
LADDERS = {
    name: {"game": name, "options": options, "house_bots": ["random"]}
    for name, options in SHORT.items()
}
HOSTILE = "<img src=x onerror=alert(1)></script>\"'"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    ladders = {name: LadderConfig(**keys) for name, keys in LADDERS.items()}
    pair = [player("ann"), player("bob")]
    matches = {name: finished(name, ladder, 1, pair) for name, ladder in ladders.items()}
    # No author could have such a name, but the pages must not count on that.
    odd = [player(HOSTILE.replace("/", ""), "ann", HOSTILE), player("bob", HOSTILE)]
    first = ladders["gunslingers"]
    matches["hostile"] = finished("gunslingers", first, 2, odd, note=lambda n: f"{n} {HOSTILE}")
    sound = finished("gunslingers", first, 3, pair)
    matches["altered"] = archive.Finished.pack(
        sound.summary, gzip.decompress(sound.packed_log).replace(b"bob", b"rob")
    )
    tokens = {}

    def fill(database):
        tokens["ann"] = database.transact(accounts.ensure_bot, "ann", "ann")

    stock(data, ladders, list(matches.values()), fill)
    settings = {"ladders": LADDERS, "site": {"take_a_seat": True, "house_pause_seconds": 0}}
    limits = UNPACED | {"visitors_per_address": 16}
    with testing.server(data=data, limits=limits, **settings) as server:
        urls = {
            name: f"{server.http_url}/matches/{match.summary.match_id}"
            for name, match in matches.items()
        }
        yield SimpleNamespace(server=server, matches=matches, urls=urls, tokens=tokens)
        assert '"level": "error"' not in server.log()


def faces(page):
    """The cards and dice that are face up, in order."""
    shown = page.locator(".felt [data-face]").evaluate_all("all => all.map(e => e.dataset.face)")
    return [face.split()[0] for face in shown if "UNSPECIFIED" not in face]


def cards_in(data):
    return set(re.findall(r"CARD_(?!UNSPECIFIED)\w+", json.dumps(data)))


@pytest.mark.parametrize("game", games.NAMES)
def test_stepping_through_a_replay(site, page, game):
    log, table = parse_log(gzip.decompress(site.matches[game].packed_log)), page.locator("#table")
    moments = list(log.moments())
    page.goto(site.urls[game])
    expect(page.get_by_text("Log verified")).to_be_visible()
    expect(table).to_have_attribute("data-move", "0")
    for number in ("1", "2"):
        page.get_by_role("button", name="Next move").click()
        expect(table).to_have_attribute("data-move", number)
    page.keyboard.press("End")
    expect(table).to_have_attribute("data-move", str(len(moments) - 1))
    expect(page.locator(".result")).to_be_visible()
    last = viewer.update_data(log.game, log.header.players, None, moments[-1].events())["sentences"]
    expect(page.locator(".story li").first).to_contain_text(last[-1])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert downloaded(download) == log.data


def test_switching_seats_shows_each_only_its_own_cards(site, page):
    log = parse_log(gzip.decompress(site.matches["gunslingers"].packed_log))
    opening, shown = next(log.moments()), {}
    page.goto(site.urls["gunslingers"])
    for seen_by in (0, 1, PUBLIC, EVERYTHING):
        page.get_by_label("Showing").select_option(str(seen_by))
        expect(page.locator("#table")).to_have_attribute("data-viewer", str(seen_by))
        shown[seen_by] = set(faces(page))
        assert shown[seen_by] <= cards_in(plain_view(opening, seen_by))
    assert len(shown[0]) == len(shown[1]) == 5 and not shown[0] & shown[1]
    assert not shown[PUBLIC] and shown[EVERYTHING] > shown[0] | shown[1]


def test_an_altered_log_is_not_called_verified(site, page):
    page.goto(site.urls["altered"])
    expect(page.locator(".badge", has_text="Does not verify")).to_be_visible()


def test_signing_in_shows_the_owners_notes_as_text(site, page):
    asked, token = [], site.tokens["ann"]
    page.on("request", lambda request: asked.append(request.url))
    page.goto(site.urls["hostile"] + "#move=6")
    page.get_by_text("Sign in to see its notes").click()
    page.get_by_label("token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("does not know that token")
    assert "401" in page.errors.pop()
    page.get_by_label("token").fill(f" {token} ")
    page.keyboard.press("Enter")
    notes = page.locator(".story .note")
    expect(notes.first).to_be_visible()
    page.reload()
    expect(notes.first).to_be_visible()
    assert set(notes.all_text_contents()) == {f"Note0 {HOSTILE}"}
    assert page.locator("main img").count() == 0
    page.get_by_role("button", name="Sign out").click()
    expect(notes).to_have_count(0)
    assert all(url.startswith(site.server.http_url) and token not in url for url in asked)


def sign_in(page, token):
    page.get_by_text("Sign in to see its notes").click()
    page.get_by_label("token").fill(token)
    page.keyboard.press("Enter")
    expect(page.locator(".story .note").first).to_be_visible()


def forgive_failed_requests(page):
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_notes_that_fail_to_load_leave_the_reader_visibly_signed_in(site, page):
    page.goto(site.urls["hostile"] + "#move=6")
    sign_in(page, site.tokens["ann"])
    page.route("**/notes", lambda route: route.abort(), times=1)
    page.reload()
    expect(page.locator("#notes")).to_contain_text("Your notes could not be loaded")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    expect(page.get_by_label("token")).to_be_hidden()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".story .note").first).to_be_visible()
    forgive_failed_requests(page)


def test_back_after_signing_out_brings_no_notes_from_the_browsers_cache(site, browser):
    """Playwright turns that cache off, so this takes a browser of its own."""
    with browser.browser_type.launch(
        executable_path=shutil.which("chromium"),
        args=FLAGS,
        ignore_default_args=["--disable-back-forward-cache"],
    ) as caching:
        page = caching.new_page()
        page.goto(site.urls["hostile"] + "#move=6")
        sign_in(page, site.tokens["ann"])
        page.evaluate("window.isCached = true")
        page.goto(site.urls["outlaws"])
        page.get_by_role("button", name="Sign out").click()
        # Playwright loses track of a page that comes out of the cache.
        devtools = page.context.new_cdp_session(page)

        def evaluate(code):
            return devtools.send("Runtime.evaluate", {"expression": code})["result"].get("value")

        evaluate("history.back()")
        eventually(lambda: evaluate("window.isCached && !document.querySelector('.note')"))
        assert evaluate("document.getElementById('sign-out').hidden")


def test_a_view_that_fails_to_load_is_not_named_above_open_hands(site, page):
    held = []
    page.goto(site.urls["gunslingers"])
    expect(page.locator("#table")).to_have_attribute("data-viewer", str(EVERYTHING))
    page.route("**/replay/0/0", lambda route: held.append(route))
    page.get_by_label("Showing").select_option("0")
    expect(page.locator(".felt .card").first).to_be_hidden()
    eventually(lambda: page.evaluate("1") and held)[0].abort()
    expect(page.locator(".viewer .notice")).to_contain_text("That view could not be loaded")
    expect(page.get_by_label("Showing")).to_have_value(str(EVERYTHING))
    expect(page.locator(".felt .card").first).to_be_visible()
    forgive_failed_requests(page)


def test_a_replay_says_that_it_is_loading_and_outlasts_an_outage(site, page):
    held = []
    page.route("**/replay", lambda route: held.append(route), times=1)
    page.route("**/replay/all/0", lambda route: route.abort(), times=1)
    page.goto(site.urls["gunslingers"])
    expect(page.get_by_text("Loading the replay…")).to_be_visible()
    eventually(lambda: page.evaluate("1") and held)[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("did not answer. Trying again…")
    expect(page.locator(".felt .seat")).to_have_count(2)
    expect(page.locator("main .notice:visible")).to_have_count(0)
    forgive_failed_requests(page)


@pytest.mark.slow
def test_a_spectator_gets_the_story_so_far_and_notices_a_silent_loss(site, page):
    visitor = Visitor(site.server, "outlaws")
    for _ in range(2):
        visitor.move(visitor.skip_to("turn")["turn"])
    visitor.skip_to("turn")
    with Relay(site.server) as relay:
        pushed = record(page)
        page.goto(f"{relay.url}/matches/{visitor.match_id}")
        expect(page.locator(".story li").first).to_be_visible()
        first = next(told["update"] for told in visitor.heard if told.get("update", {}).get("view"))
        told = page.locator(".story .sentence").all_text_contents()
        assert set(first["sentences"]) <= set(told) and any("visitor-" in line for line in told)
        eventually(lambda: page.evaluate("1") and {"pong": True} in pushed)
        expect(page.locator(".bar")).to_contain_text("Live")
        relay.go_silent()
        visitor.resign()
        expect(page.locator(".bar")).to_have_text("Not connected")
        relay.cut()
        relay.server = site.server
        expect(page.locator(".result")).to_be_visible()
        page.goto("about:blank")
    forgive_lost_sockets(page)
    forgive_failed_requests(page)


@pytest.mark.slow
def test_hostile_names_stay_text_and_no_page_is_wider_than_a_phone(site, page):
    name = HOSTILE.replace("/", "")

    def check(hostile=True):
        if hostile:
            expect(page.locator("main")).to_contain_text(name)
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url

    page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/matches", "/ladders/gunslingers"):
        page.goto(site.server.http_url + path)
        check()
    page.locator("#leaderboard").get_by_role("link", name=name).click()
    expect(page.locator("h1")).to_have_text(name)
    check()
    page.goto(site.urls["hostile"])
    expect(page.locator(".felt")).to_contain_text(name)
    check()
    for path in ("/connect", "/rules/outlaws", "/play", "/play/outlaws", "/tournaments"):
        page.goto(site.server.http_url + path)
        check(hostile=False)


def test_the_choice_of_dark_is_remembered(site, page):
    page.goto(site.server.http_url + "/connect")
    page.get_by_role("button", name="Switch between light and dark").press("Enter")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("game", games.NAMES)
def test_a_live_table_is_only_ever_public_and_turns_into_the_replay(site, page, game):
    visitor, rng, pushed, loaded = Visitor(site.server, game), Random(1), record(page), []
    told = visitor.skip_to("turn")
    page.on("response", lambda response: loaded.append(response))
    page.goto(f"{site.server.http_url}/matches/{visitor.match_id}")
    expect(page.locator(".felt .seat").first).to_be_visible()
    fetched = [response for response in loaded if "/static/" not in response.url]
    assert fetched and not cards_in([response.text() for response in fetched])

    before = page.locator(".viewer").inner_text()
    for _ in range(4):
        visitor.send(turn_id=told["turn"]["turn_id"], move=rng.choice(told["turn"]["legal"])["id"])
        if "over" in (told := visitor.skip_to("turn", "over")):
            break
        page.evaluate("new Promise(requestAnimationFrame)")
    eventually(lambda: page.locator(".viewer").inner_text() != before)
    while "over" not in told:
        visitor.move(told["turn"])
        told = visitor.skip_to("turn", "over")
    visitor.close()
    expect(page.get_by_text("Log verified")).to_be_visible()
    expect(page.locator(".result")).to_be_visible()

    log = stored_log(site.server, visitor.match_id)
    moments, players = list(log.moments()), log.header.players
    public = [plain_view(moment, PUBLIC) for moment in moments]
    events = [event for moment in moments for event in moment.events(PUBLIC)]
    sentences = set(viewer.update_data(log.game, players, None, events)["sentences"])
    pushed = [push for push in pushed if "pong" not in push]
    assert pushed[0] == {"match": viewer.match_data(log.game, players)}
    assert pushed[-1] == {"over": True} and len(pushed) > 3
    for push in pushed[1:-1]:
        assert push.keys() == {"update"} and push["update"].keys() == {
            "view",
            "sentences",
            "result",
        }
        assert push["update"]["view"] in public
        assert set(push["update"]["sentences"]) <= sentences
    # The check has teeth: any seat's own view would have failed it.
    assert any(plain_view(moment, 0) not in public for moment in moments)
    if game == "gunslingers":
        dealt = cards_in(visitor.heard[1]["update"]["view"]["seats"][visitor.seat])
        assert dealt - cards_in(pushed[1])


@pytest.mark.parametrize("game", games.NAMES)
@pytest.mark.slow
def test_a_visitor_plays_a_match_to_its_end_across_a_reload(site, page, game):
    pushed, table = record(page), page.locator("#table")
    page.goto(site.server.http_url + "/play")
    page.get_by_role("link", name=f"Sit down at {game}").click()
    page.get_by_role("button", name="Deal me in").click()
    expect(table).to_have_attribute("data-turn", "1")
    match_id, hand = table.get_attribute("data-match"), faces(page)
    page.reload()
    expect(table).to_have_attribute("data-turn", "1")
    assert (table.get_attribute("data-match"), faces(page)) == (match_id, hand)

    page.locator(CHOICES).first.click()
    page.evaluate(CLICK_THROUGH)
    expect(page.locator(".result")).to_be_visible(timeout=240_000)

    pushed = [push for push in pushed if "pong" not in push]
    log, seat = stored_log(site.server, match_id), pushed[-1]["match"]["seat"]
    assert not log.result.seats[seat].forfeited and not log.result.seats[seat].timeouts
    own = [plain_view(moment, seat) for moment in log.moments()]
    turns = [push["turn"] for push in pushed if "turn" in push]
    assert len(turns) > 1 and all(turn["view"] in own for turn in turns)
    updates = [push["update"] for push in pushed if "update" in push]
    assert all(update["view"] in own for update in updates) and updates[-1]["view"] == own[-1]
    page.get_by_role("link", name="See the replay").click()
    expect(page.get_by_text("Log verified")).to_be_visible()


@pytest.mark.slow
def test_an_open_page_gets_its_seat_back_after_a_crash(site, page):
    pushed, table = record(page), page.locator("#table")
    page.goto(site.server.http_url + "/play/gunslingers")
    page.get_by_role("button", name="Deal me in").click()
    expect(table).to_have_attribute("data-turn", "1")
    sentences = page.locator(".story .sentence")
    story = sorted(sentences.all_text_contents())
    site.server.kill()
    expect(page.get_by_text("Trying again")).to_be_visible()
    pushed.clear()
    site.server.start()
    expect(page.get_by_text("Trying again")).to_be_hidden()
    eventually(lambda: page.evaluate("1") and any("turn" in push for push in pushed))
    assert sorted(sentences.all_text_contents()) == story
    move(page)
    expect(table).to_have_attribute("data-turn", "2")
    forgive_lost_sockets(page)
