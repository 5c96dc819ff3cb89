"""The replay's chart of each seat's chance of winning."""

import pytest
from playwright.sync_api import expect

from sixgun import analysis, viewer
from sixgun.viewer import _chances
from tests.lab.plain_install import without
from tests.viewer.pages import forged, match_log


def test_a_click_on_the_chart_jumps_to_that_move_and_shows_its_chances(page, tmp_path):
    log = match_log("outlaws", 3)
    chances = analysis.review(log, []).chances
    path = tmp_path / "replay.html"
    path.write_text(viewer.standalone_page(log), encoding="utf-8")
    page.goto(path.as_uri())
    plot = page.locator(".chances .plot")
    expect(plot.locator("polyline")).to_have_count(3)
    move, box = len(chances) * 2 // 3, plot.bounding_box()
    plot.click(position={"x": box["width"] * move / (len(chances) - 1), "y": 20})
    page.wait_for_selector(f'#viewer[data-move="{move}"]')
    shown = [int(text[:-1]) / 100 for text in page.locator(".chances .key b").all_inner_texts()]
    assert shown == pytest.approx(chances[move], abs=0.006)
    expect(plot.locator(".marker")).to_have_attribute("x1", str(move))


def test_a_long_match_is_drawn_from_evenly_spaced_moves_and_its_last(monkeypatch):
    monkeypatch.setattr(_chances, "MOST_POINTS", 10)
    log = match_log("quickdraw")
    chart, chances = viewer.Replay(log).summary()["chances"], analysis.review(log, []).chances
    *spaced, last = chart["moves"]
    assert 5 <= len(chart["moves"]) <= 10
    assert (spaced, last) == (list(range(0, last, spaced[1])), len(chances) - 1)
    assert chart["seats"][1] == pytest.approx([chances[at][1] for at in chart["moves"]], abs=1e-3)


def test_a_log_that_does_not_verify_has_no_chart():
    assert viewer.Replay(forged(match_log("outlaws"), 9)).summary()["chances"] is None


def test_without_numpy_a_page_is_written_with_no_chart():
    code = "from sixgun import lab, viewer\n"
    code += "print(viewer.standalone_page(lab.play('outlaws', ['random'] * 2).log))"
    assert '"chances":null' in without(["numpy"], code).stdout
