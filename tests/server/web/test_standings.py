"""In Chromium: what the ladders' pages tell a newcomer, on a phone too."""

import re
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from sixgun.client import AdminClient
from sixgun.v1.match_pb2 import MatchSummary
from sixgun.v1.worker_service_pb2 import SandboxOutcome
from sixgun_server import testing
from sixgun_server.config import LadderConfig, Limits
from sixgun_server.store.accounts import accounts
from sixgun_server.store.matches import archive
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments import entries, tournaments
from sixgun_server.times import wall_ms
from tests.browser import browser, page  # noqa: F401
from tests.server.web.callers import UNPACED, eventually, get
from tests.server.web.relay import Relay
from tests.server.web.stock import player, stock

# ruff: noqa: F811

LADDERS = {
    "spring": {"game": "quickdraw", "house_bots": [], "closes": "2020-01-01T00:00:00Z"},
    "main": {"game": "gunslingers", "house_bots": []},
    "class": {"game": "outlaws", "seats": 4, "house_bots": [], "bots": "submitted"}
    | {"options": {"max_rounds": 5}},
}
LONG_NAME = "calamity-jane-the-2nd"
PHONE = {"width": 390, "height": 720}
ZONE = "Asia/Kolkata"


def results():
    """On `main` alice is clearly best, and newbie has won its only match. `class` is level."""
    rng, numbers = Random(1), {name: count(1) for name in LADDERS}

    def result(ladder, best_first, tournament=""):
        summary = MatchSummary(
            match_id=rng.randbytes(8).hex(),
            ladder=ladder,
            game=LADDERS[ladder]["game"],
            tournament=tournament,
            rated=not tournament,
            number=next(numbers[ladder]),
            players=[player(bot) for bot in best_first],
            result={"seats": [{"rank": rank} for rank in range(1, len(best_first) + 1)]},
        )
        summary.start_time.GetCurrentTime()
        summary.end_time.GetCurrentTime()
        return archive.Finished.pack(summary, b"")

    for pair, wins in ((("alice", "bob"), 380), (("alice", LONG_NAME), 400)):
        for number in range(600):
            yield result("main", pair if number < wins else pair[::-1])
    yield result("main", ["newbie", "bob"])
    yield result("main", ["alice", "bob"], "cup")
    yield result("main", ["alice", LONG_NAME], "cup")
    for _ in range(80):
        yield result("class", rng.sample(["alice", "bob", "cal", "dot"], 4))


def fill(database):
    now = wall_ms()
    times = {"opens_ms": now - 10**6, "closes_ms": now + 10**9, "now_ms": now}
    database.transact(tournaments.create, "cup", "main", matches_per_pairing=2, **times)
    for name in ("alice", "bob", LONG_NAME):
        database.transact(accounts.ensure_bot, name, name)
        database.transact(entries.enter, "cup", name, name, now)
    for bot, version in (("alice", "v2"), ("bob", "v1"), (LONG_NAME, "v7")):
        key = submissions.Key("class", bot, version)
        stored = submissions.Archive(f"{bot}-archive", "0" * 64, 1)
        database.transact(submissions.add, key, bot, stored, Limits())
        passed = SandboxOutcome(status=SandboxOutcome.STATUS_OK)
        database.transact(submissions.record_validation, key, passed)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    stock(data, {name: LadderConfig(**keys) for name, keys in LADDERS.items()}, [*results()], fill)
    with (
        testing.server(data=data, ladders=LADDERS, limits=UNPACED) as server,
        AdminClient(server.address, token=server.admin_token) as admin,
    ):
        deadline = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)
        admin.create_tournament("exam", "class", budget=100, deadline=deadline)
        yield SimpleNamespace(server=server, url=server.http_url, admin=admin, deadline=deadline)
        assert '"level": "error"' not in server.log()


def test_the_home_page_shows_one_labelled_figure_that_its_dot_agrees_with(site, page):
    page.goto(site.url)
    poster = page.locator(".poster", has_text="Monster Gunslingers")
    expect(poster.get_by_role("columnheader", name="Rating")).to_be_visible()
    rows = get(site.server, "/api/ladders/main/leaderboard").json["leaderboard"]["rows"]
    figures = [int(text.replace("\u2212", "-")) for text in poster.locator("b").all_inner_texts()]
    assert figures == [round(row["rating"]) for row in rows]
    expect(poster.locator("tr", has_text="Provisional")).to_contain_text("newbie")


def test_a_new_bot_does_not_shrink_the_leaders_bars(site, page):
    page.goto(f"{site.url}/ladders/main")
    bar, cell = (page.locator(part).first.bounding_box() for part in (".range", ".interval"))
    assert bar["width"] > cell["width"] / 10
    expect(page.locator("tr", has_text="newbie").locator(".interval text").first).to_be_visible()


def test_a_ladder_says_whether_its_lead_is_real(site, page):
    page.goto(f"{site.url}/ladders/main")
    expect(page.locator("#lead")).to_contain_text("alice has a clear lead")
    page.goto(f"{site.url}/ladders/class")
    expect(page.locator("#lead")).to_contain_text("too close to call")


def test_a_record_at_four_seats_links_to_the_matches_that_it_counts(site, page):
    page.goto(f"{site.url}/ladders/class/bots/Alice")
    expect(page.locator("#records thead .number")).to_have_text(["Ahead", "Level", "Behind"])
    counts = page.locator("#records tr", has_text="bob").locator("td.number a")
    links = [(int(link.inner_text()), link.get_attribute("href")) for link in counts.all()]
    assert len(links) == 2 and sum(number for number, _ in links) == 80
    for (number, href), order in zip(links, ("alice.*bob", "bob.*alice"), strict=True):
        page.goto(site.url + href)
        expect(page.locator(".players")).to_have_text([re.compile(order, re.DOTALL)] * number)


def test_the_active_version_is_shown_beside_the_one_that_it_replaced(site, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/ladders/class")
    expect(page.locator(".active")).to_have_text(["active: v2"])
    expect(page.locator(".active")).to_be_visible()
    expect(page.locator("#unrated")).to_contain_text(f"{LONG_NAME} (v7)")
    page.locator("#leaderboard").get_by_role("link", name="alice").click()
    expect(page.locator("#active")).to_have_text("active version v2, with no rated match yet")
    expect(page.locator(".figures")).to_contain_text("of version v1, since replaced")


def test_a_disqualified_entrys_matches_are_marked_as_not_counting(site, page):
    site.admin.disqualify_entry("cup", "bob", "copied")
    page.goto(f"{site.url}/matches?bot=alice&tournament=cup")
    marked = page.locator(".matches li", has_text="Does not count")
    expect(marked).to_have_text([re.compile("bob")])
    marked.click()
    expect(page.get_by_text("not count for its tournament: bob is disqualified")).to_be_visible()
    site.admin.disqualify_entry("cup", "bob", undo=True)
    page.goto(f"{site.url}/matches?bot=alice&tournament=cup")
    expect(marked).to_have_count(0)
    page.errors.clear()  # These matches have no logs to replay.


def test_a_phone_gives_names_room_and_large_text_does_not_scroll_the_page_sideways(site, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/ladders/main")
    name = page.locator("#leaderboard").get_by_role("link", name=LONG_NAME)
    assert name.evaluate("link => link.getClientRects().length") == 1
    devtools = page.context.new_cdp_session(page)
    devtools.send("Page.setFontSizes", {"fontSizes": {"standard": 32, "fixed": 26}})
    paths = ["/", "/ladders/main", "/ladders/class", "/ladders/class/bots/alice", "/connect"]
    for path in (*paths, "/matches", "/tournaments", "/tournaments/exam", "/tournaments/cup"):
        page.goto(site.url + path)
        expect(page.locator("html")).to_have_css("font-size", "32px")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


@pytest.mark.parametrize("path", ["/", "/ladders/class", "/connect", "/tournaments/exam"])
def test_a_deadline_is_on_the_readers_clock_and_counts_down_without_the_server(site, page, path):
    page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", {"timezoneId": ZONE})
    page.set_viewport_size(PHONE)
    page.clock.install(time=site.deadline - timedelta(hours=3))
    with Relay(site.server) as relay:
        page.goto(relay.url + path)
        relay.cut()
        page.clock.pause_at(site.deadline - timedelta(minutes=92, seconds=30))
        deadline = page.locator("#deadline, #finals [data-before]")
        local = site.deadline.astimezone(ZoneInfo(ZONE))
        expect(deadline).to_contain_text(f"{local:%H:%M} GMT+5:30 (in 1 h 32 min)")
        expect(deadline).to_be_in_viewport(ratio=1)
        page.clock.fast_forward("01:00:00")
        expect(deadline).to_contain_text("(in 32 min 30 s)")
        expect(page.locator("#stale")).to_contain_text("the server does not answer")
        page.clock.fast_forward("33:00")
        expect(page.get_by_text("Entries have closed")).to_be_visible()
        expect(page.locator("#entering, #finals [data-before]")).to_be_hidden()
        page.goto("about:blank")
    page.errors[:] = [error for error in page.errors if "Failed to load" not in error]


def test_a_phone_lists_each_tournaments_deadline(site, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{site.url}/tournaments")
    expect(page.get_by_text(re.compile(r"^entry deadline .*\(in 23 h"))).to_be_visible()


def test_a_page_held_by_a_selection_says_so_and_then_shows_the_extension(site, page):
    opens = site.deadline + timedelta(hours=1)
    terms = {"matches_per_pairing": 1, "closes": opens + timedelta(days=1)}
    site.admin.create_tournament("resit", "main", deadline=opens, **terms)
    page.clock.install()
    page.goto(f"{site.url}/tournaments/resit")
    before = page.locator("#deadline time").inner_text()
    page.locator("#entering code").first.select_text()
    site.admin.extend_tournament("resit", deadline=opens + timedelta(minutes=43))
    page.clock.fast_forward(8000)
    expect(page.locator("#stale")).to_contain_text("you have text selected")
    page.evaluate("getSelection().removeAllRanges()")
    eventually(lambda: page.clock.fast_forward(8000) or page.locator("#stale").is_hidden())
    expect(page.locator("#deadline time")).not_to_have_text(before)


def test_the_commands_are_those_of_the_ladder_that_the_reader_came_from(site, page):
    def commands(ladder):
        page.goto(f"{site.url}/ladders/{ladder}")
        page.locator(".masthead").get_by_role("link", name="Connect a bot").click()
        expect(page.locator(".steps")).to_be_visible()
        assert "spring" not in " ".join(page.locator(".columns, .tabs").all_inner_texts())
        return " ".join(page.locator(".steps pre").all_inner_texts())

    connected, submitted = commands("main"), commands("class")
    assert "new gunslingers" in connected and "sixgun submit" not in connected
    assert f"sixgun connect my_bot.py --server {site.server.address} --ladder main" in connected
    assert f"my_bot.py{' heuristic' * 3} --matches 200 --option max_rounds=5" in submitted
    assert "--ladder class --wait" in submitted and "sixgun connect" not in submitted
    assert commands("spring") == submitted
    expect(page.get_by_text("spring is closed. These commands are for class.")).to_be_visible()
