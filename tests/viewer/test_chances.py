"""The replay's chart of each seat's chance of winning."""

import pytest
from playwright.sync_api import expect

from sixgun import analysis, viewer
from sixgun.viewer import _chances
from tests.lab.plain_install import without
from tests.viewer.pages import forged, match_log


def open_replay(page, folder, log, fragment=""):
    path = folder / "replay.html"
    path.write_text(viewer.standalone_page(log), encoding="utf-8")
    page.goto(path.as_uri() + fragment)
    page.wait_for_selector("#viewer[data-move]")


def test_a_click_on_the_chart_jumps_to_that_move_and_shows_its_chances(page, tmp_path):
    log = match_log("outlaws", 3)
    chances = analysis.review(log, []).chances
    open_replay(page, tmp_path, log)
    plot = page.locator(".chances .plot")
    expect(plot.locator("polyline")).to_have_count(3)
    move, box = len(chances) * 2 // 3, plot.bounding_box()
    plot.click(position={"x": box["width"] * move / (len(chances) - 1), "y": 20})
    page.wait_for_selector(f'#viewer[data-move="{move}"]')
    shown = [int(text[:-1]) / 100 for text in page.locator(".chances .key b").all_inner_texts()]
    assert shown == pytest.approx(chances[move], abs=0.01)
    assert round(100 * sum(shown)) == 100
    expect(plot.locator(".marker")).to_have_attribute("x1", str(move))


def test_a_long_match_is_drawn_from_evenly_spaced_moves_and_its_last(monkeypatch):
    monkeypatch.setattr(_chances, "MOST_POINTS", 10)
    log = match_log("quickdraw")
    chart, chances = viewer.Replay(log).summary()["chances"], analysis.review(log, []).chances
    *spaced, last = chart["moves"]
    assert 5 <= len(chart["moves"]) <= 10
    assert (spaced, last) == (list(range(0, last, spaced[1])), len(chances) - 1)
    assert chart["seats"][1] == pytest.approx([chances[at][1] for at in chart["moves"]], abs=1e-3)


def test_each_move_of_a_long_match_shows_its_own_chances(page, tmp_path, monkeypatch):
    monkeypatch.setattr(_chances, "MOST_POINTS", 10)
    log = match_log("quickdraw")
    chances = analysis.review(log, []).chances
    drawn = viewer.Replay(log).summary()["chances"]["moves"]

    def error_of_the_chart(move):
        return abs(chances[move][0] - chances[max(at for at in drawn if at <= move)][0])

    move = max(range(len(chances)), key=error_of_the_chart)
    assert error_of_the_chart(move) > 0.05
    open_replay(page, tmp_path, log, f"#move={move}")
    shown = [f"{round(100 * chance)}%" for chance in chances[move]]
    expect(page.locator(".chances .key b")).to_have_text(shown)


@pytest.mark.parametrize("chances", [[0.505, 0.495], [1 / 3] * 3, [0.125, 0.125, 0.375, 0.375]])
def test_percents_add_up_and_stay_within_one_of_the_chances(chances):
    rounded = _chances.whole_percents(chances)
    assert sum(rounded) == 100
    assert rounded == pytest.approx([100 * chance for chance in chances], abs=0.7)


def test_only_the_view_of_everything_has_the_chart(page, tmp_path):
    open_replay(page, tmp_path, match_log("gunslingers"), "#move=3")
    for key, viewer_number, visible in (("0", 0, False), ("p", -1, False), ("e", -2, True)):
        page.keyboard.press(key)
        page.wait_for_selector(f'#viewer[data-viewer="{viewer_number}"]')
        expect(page.locator(".chances")).to_be_visible(visible=visible)


def test_a_log_that_does_not_verify_has_no_chart():
    assert viewer.Replay(forged(match_log("outlaws"), 9)).summary()["chances"] is None


def test_without_numpy_a_page_is_written_with_no_chart_and_the_command_says_so(tmp_path):
    log, page = tmp_path / "a.sglog", tmp_path / "a.html"
    log.write_bytes(match_log("outlaws").data)
    words = ["sixgun", "replay", str(log), "--html", str(page)]
    done = without(["numpy"], f"import sys, sixgun.cli; sys.argv = {words!r}; sixgun.cli.main()")
    assert '"chances":null' in page.read_text(encoding="utf-8")
    assert "has no chart" in done.stderr and "'analysis' extra" in done.stderr
