"""The saved file and the site's tables in Firefox."""

import pytest

from sixgun import games, viewer
from sixgun.v1.log_pb2 import Note
from sixgun_server import testing
from tests.firefox import firefox
from tests.server.web.seated import CLICK_THROUGH
from tests.viewer.pages import match_log

END = "\ue010"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as tab:
        yield tab


@pytest.fixture
def tab(running):
    running.errors.clear()
    yield running
    running.goto("about:blank")
    assert running.errors == []


@pytest.mark.parametrize("game", games.NAMES)
def test_a_saved_replay(tab, tmp_path, game):
    log, path = match_log(game, bot="heuristic"), tmp_path / "replay.html"
    path.write_text(viewer.standalone_page(log, [Note(turn_id=3, text="hm")]), encoding="utf-8")
    tab.goto(path.as_uri())
    tab.wait_for(".bar", "Log verified")
    tab.click('[aria-label="Next move"]')
    tab.wait_for('[data-move="1"] .seat')
    tab.press("n")
    tab.wait_for(".story li:first-child .note", "hm")
    tab.press("1")
    tab.wait_for('[data-viewer="1"] .seat.own')
    tab.press(END)
    tab.wait_for(".result h2", "wins")
    # The policy let the styles in, and nothing spills sideways.
    assert tab.evaluate("getComputedStyle(document.querySelector('.felt')).display") == "flex"
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.slow
def test_playing_a_match_and_seeing_its_replay(tab):
    ladders = {"main": {"game": "outlaws", "options": {"max_rounds": 2}, "house_bots": ["random"]}}
    site = {"take_a_seat": True, "house_pause_seconds": 0}
    with testing.server(ladders=ladders, site=site) as server:
        tab.goto(f"{server.http_url}/play/main")
        tab.click("#deal button")
        tab.click(".gang-card.legal")
        tab.wait_for('[data-turn="2"]')
        tab.evaluate(CLICK_THROUGH)
        tab.wait_for(".bar", "Finished")
        result = tab.evaluate("location.href")
        tab.click("#replay")
        tab.wait_for(".bar", "Log verified")
        tab.evaluate("history.back()")
        tab.wait_for(".bar", "Finished")
        assert tab.evaluate("location.href") == result
        tab.click("#onward .primary")
        tab.wait_for("#deal:not([hidden])")
