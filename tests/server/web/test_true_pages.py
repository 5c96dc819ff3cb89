"""In Chromium: pages say what is true now, and the filters find what a reader means."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from sixgun.client import AdminClient
from sixgun.v1.admin_service_pb2 import AccountName
from sixgun_server import testing
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts import accounts
from tests.browser import browser, page  # noqa: F401
from tests.server.web.callers import UNPACED, eventually, get
from tests.server.web.stock import finished, player, stock

# ruff: noqa: F811

LADDER = {"game": "gunslingers", "options": {"rounds": 2}, "house_bots": []}
SDK = "sixgun @ git+https://example.org/sixgun.git"
REASON = "they <b>colluded</b>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Each test that changes something has its own pair of bots."""
    data, ladder, numbers = tmp_path_factory.mktemp("data"), LadderConfig(**LADDER), count(1)
    pairs = {
        "record": [player("ann", version="first"), player("Bob")],
        "house": [player("ann", version="second"), player("random", "house:random")],
        "void": [player("cal"), player("dot")],
        "ban": [player("eve"), player("fay")],
        "refresh": [player("gus"), player("hal")],
    }
    matches = {
        name: [finished("main", ladder, next(numbers), pair) for _ in range(6)]
        for name, pair in pairs.items()
    }
    matches["record"][0].summary.rated = False

    def fill(database):
        for name in ("ann", "Bob", "eve"):
            database.transact(accounts.ensure_bot, name, name)

    stock(data, {"main": ladder}, [match for each in matches.values() for match in each], fill)
    settings = {"ladders": {"main": LADDER}, "limits": UNPACED, "site": {"sdk": SDK}}
    with (
        testing.server(data=data, **settings) as server,
        AdminClient(server.address, token=server.admin_token) as admin,
    ):
        summaries = {name: [match.summary for match in each] for name, each in matches.items()}
        yield SimpleNamespace(server=server, url=server.http_url, admin=admin, matches=summaries)
        assert '"level": "error"' not in server.log()


def listed(page):
    links = page.locator(".matches a").evaluate_all("all => all.map(a => a.pathname)")
    return {link.removeprefix("/matches/") for link in links}


def ids(matches):
    return {match.match_id for match in matches}


def rated_matches(site, bot):
    return get(site.server, f"/api/ladders/main/bots/{bot}").json["bot"]["matches"]


def expect_void(page):
    expect(page.get_by_text("Log verified")).to_be_visible()
    page.keyboard.press("End")
    expect(page.locator(".result h2")).to_have_text("The match is void")
    expect(page.locator(".result")).to_contain_text(REASON)
    expect(page.locator(".result table")).to_have_count(0)
    expect(page.get_by_text(f"This match is void: {REASON}")).to_be_visible()


@pytest.mark.slow
def test_a_match_voided_after_its_end_has_no_winner_anywhere(site, page, tmp_path):
    voided, *others = site.matches["void"]

    def replay(*flags):
        command = [Path(sys.executable).with_name("sixgun"), "replay", voided.match_id]
        return subprocess.check_output(
            [*command, "--server", site.server.address, *flags], text=True
        )

    assert get(site.server, f"/api/matches/{voided.match_id}/replay").json["result"]["seats"]
    site.admin.void(voided.match_id, REASON)
    page.goto(f"{site.url}/matches/{voided.match_id}")
    expect_void(page)
    expect(page.locator("#rated")).to_have_text("unrated")
    page.goto(f"{site.url}/matches?bot=cal&rated=true")
    assert listed(page) == ids(others)
    page.goto(f"{site.url}/matches?bot=cal&rated=false")
    assert listed(page) == {voided.match_id}

    story = replay()
    assert f"This match is void: {REASON}" in story and "Result," not in story
    assert story.endswith("The match is void.\n")
    replay("--html", tmp_path / "match.html")
    page.goto((tmp_path / "match.html").as_uri())
    expect_void(page)


def test_a_banned_bots_matches_are_unrated_until_the_ban_is_lifted(site, page):
    matches, eve = site.matches["ban"], AccountName(owner="eve")
    site.admin.ban(eve)
    page.goto(f"{site.url}/matches?bot=fay")
    expect(page.locator(".matches .badge")).to_have_text(["Unrated"] * len(matches))
    page.locator(".matches a").first.click()
    expect(page.get_by_text("does not count for ratings: eve is banned")).to_be_visible()
    page.goto(f"{site.url}/matches?bot=fay&rated=true")
    assert not listed(page)
    site.admin.unban(eve)
    page.reload()
    assert listed(page) == ids(matches)


def test_a_record_links_to_the_matches_that_it_counts(site, page):
    site.admin.void(site.matches["record"][1].match_id, REASON)
    eventually(lambda: rated_matches(site, "Bob") == 4)
    page.goto(f"{site.url}/ladders/main/bots/ann")
    row = page.locator("#records tr", has_text="Bob")
    won, tied, lost = map(int, row.locator("td.number").all_inner_texts())
    row.get_by_role("link", name="Bob").click()
    expect(page.locator(".matches li")).to_have_count(won + tied + lost)
    assert listed(page) == ids(site.matches["record"][2:])
    for result, number in (("Won", won), ("Lost", lost)):
        page.get_by_label("Result").select_option(result)
        with page.expect_navigation():
            page.get_by_role("button", name="Filter").click()
        assert len(listed(page)) == number
    assert won != lost


def test_a_bots_headline_names_its_version_and_blames_no_clock(site, page):
    page.goto(f"{site.url}/ladders/main/bots/ann")
    version = get(site.server, "/api/ladders/main/bots/ann").json["bot"]["version"]
    expect(page.locator(".figures div", has_text="Rating")).to_contain_text(f"version {version}")
    expect(page.locator(".figures")).to_contain_text("0 missed moves")
    expect(page.get_by_text("runs out of time or raises an error")).to_be_visible()
    assert "timeout" not in page.locator("main").inner_text().lower()


def test_an_open_bot_page_refreshes_as_a_whole_and_keeps_the_focus(site, page):
    page.clock.install()
    page.goto(f"{site.url}/ladders/main/bots/gus")
    figure = page.locator(".figures div", has_text="Rated matches")
    expect(figure).to_contain_text("6in 1 version")
    rating = page.locator(".figures div", has_text="Rating").inner_text()
    opponent = page.locator("#records").get_by_role("link", name="hal")
    opponent.focus()
    opponent.hover()
    site.admin.void(site.matches["refresh"][0].match_id, REASON)
    eventually(lambda: rated_matches(site, "gus") == 5)
    eventually(lambda: page.clock.fast_forward(8000) or "5" in figure.inner_text())
    assert page.locator(".figures div", has_text="Rating").inner_text() != rating
    expect(page.locator(".matches .badge")).to_have_text(["Void"])
    expect(opponent).to_be_focused()


def test_an_open_tournament_page_follows_its_state(site, page):
    opens = datetime.now(UTC) + timedelta(days=1)
    times = {"opens": opens, "closes": opens + timedelta(days=1)}
    site.admin.create_tournament("Cup", "main", matches_per_pairing=1, **times)
    page.clock.install()
    page.goto(f"{site.url}/tournaments/Cup")
    expect(page.locator(".page-head .badge")).to_have_text("Upcoming")
    site.admin.cancel_tournament("Cup")
    page.clock.fast_forward(8000)
    expect(page.locator(".page-head .badge")).to_have_text("Cancelled")


@pytest.mark.parametrize(
    ("typed", "pairs"),
    [
        ({"Opponent": "bob"}, ["record"]),
        ({"Bot": " Ann "}, ["record", "house"]),
        ({"Owner": "ANN", "Opponent": "Random"}, ["house"]),
        ({"Owner": "The house"}, ["house"]),
        ({"Owner": "the house", "Opponent": "Bob"}, []),
    ],
)
def test_the_filters_take_names_as_a_reader_types_them(site, page, typed, pairs):
    page.goto(f"{site.url}/matches")
    for label, text in typed.items():
        page.get_by_label(label, exact=True).fill(text)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert listed(page) == ids(match for pair in pairs for match in site.matches[pair])


def test_a_filter_that_cannot_work_says_why_and_keeps_the_form(site, page):
    page.goto(f"{site.url}/matches?opponent=ann&result=won")
    expect(page.get_by_role("alert")).to_contain_text("name the bot or its owner too")
    expect(page.get_by_label("Opponent")).to_have_value("ann")
    expect(page.get_by_label("Result")).to_have_value("won")
    assert "400" in page.errors.pop()


def test_the_connect_page_says_where_to_get_the_sdk(site, page):
    page.goto(f"{site.url}/connect")
    expect(page.locator("pre").first).to_have_text(f'pip install "{SDK}"')
