import json

import pytest

from sixgun import games, viewer
from sixgun.errors import BadLog, BadSetup, SixgunError
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.match import parse_clock
from sixgun.support.json_form import as_dict
from sixgun.v1.log_pb2 import MatchResult, Player
from sixgun.viewer import _replay, _standalone
from tests.viewer.pages import TABLES, forged, match_log

pytestmark = pytest.mark.quick


def changed(old, changes):
    if old is None or not isinstance(changes, dict):
        return changes
    if isinstance(old, list):
        return list(changed({str(i): item for i, item in enumerate(old)}, changes).values())
    merged = old | {key: changed(old.get(key), change) for key, change in changes.items()}
    return {key: value for key, value in merged.items() if value is not None}


def frames(replay, who):
    for number in range(replay.page_count):
        view = None
        for frame in json.loads(json.dumps(replay.page(who, number))):
            view = changed(view, frame["changes"])
            yield frame | {"view": view}


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_each_page_alone_gives_the_referees_views_and_events(monkeypatch, game, seats, options):
    monkeypatch.setattr(_replay, "PAGE_FRAMES", 7)
    log = match_log(game, seats, options, bot="heuristic")
    replay = viewer.Replay(log)
    summary = replay.summary()
    assert summary["problem"] is None
    assert replay.page_count > 2
    moments = list(log.moments())
    assert summary["frames"] == len(moments)
    for who in (EVERYTHING, PUBLIC, seats - 1):
        for frame, moment in zip(frames(replay, who), moments, strict=True):
            assert frame["view"] == as_dict(moment.view(who))
            told = [log.game.describe(event, summary["names"]) for event in moment.events(who)]
            assert frame["sentences"] == told


def test_changes_are_far_smaller_than_views():
    replay = viewer.Replay(match_log("outlaws", 5))
    all_frames = list(frames(replay, EVERYTHING))
    whole, changes = (len(str([f[key] for f in all_frames])) for key in ("view", "changes"))
    assert changes * 5 < whole


def test_only_its_own_seat_and_everything_see_an_action():
    replay = viewer.Replay(match_log("quickdraw", bot="heuristic"))
    for who, seen in {EVERYTHING: {0, 1}, PUBLIC: set(), 0: {0}, 1: {1}}.items():
        decisions = [frame["decision"] for frame in frames(replay, who) if "decision" in frame]
        assert {decision["seat"] for decision in decisions if "words" in decision} == seen


def test_zeros_are_kept_and_times_are_numbers():
    log = match_log("gunslingers", clock=parse_clock("100+100"))
    opening, first = viewer.Replay(log).page(0, 0)[:2]
    assert opening["changes"]["seat"] == opening["changes"]["turn_seat"] == 0
    assert opening["changes"]["street"][0]["face_up"] is False
    assert first["decision"]["seat"] == 0
    assert first["decision"]["bank_left_us"] == 100_000_000


@pytest.mark.parametrize(("who", "number"), [(2, 0), (-3, 0), (0, 1), (0, -1)])
def test_an_unknown_viewer_or_page_is_refused(who, number):
    with pytest.raises(BadSetup, match="has no"):
        viewer.Replay(match_log("gunslingers")).page(who, number)


@pytest.mark.parametrize("resealed", [True, False])
def test_a_forged_log_is_kept_up_to_the_forgery(resealed):
    summary = viewer.Replay(forged(match_log("outlaws"), 9, resealed)).summary()
    assert (summary["frames"], summary["result"]) == (8, None)
    assert "record 9" in summary["problem"]


def test_a_log_that_replays_but_fails_its_hash_does_not_verify():
    log = match_log("gunslingers", names=["honest", "other"])
    assert "SHA-256" in viewer.Replay(log.data.replace(b"honest", b"forged")).summary()["problem"]
    assert "more bytes after" in viewer.standalone_page(log.data + b"\xff")


def test_bytes_with_no_ending_are_refused():
    for data in (b"", b"not a log", match_log("gunslingers").data[:-10]):
        with pytest.raises(BadLog):
            viewer.standalone_page(data)


def test_a_standalone_page_is_refused_just_past_its_limit(monkeypatch):
    log = match_log("gunslingers")
    decisions = sum(record.HasField("decision") for record in log.records())
    monkeypatch.setattr(_standalone, "STANDALONE_LIMIT", decisions)
    assert viewer.standalone_page(log).startswith("<!doctype html>")
    monkeypatch.setattr(_standalone, "STANDALONE_LIMIT", decisions - 1)
    with pytest.raises(SixgunError, match=f"at most {decisions - 1} decisions"):
        viewer.standalone_page(log)


def test_a_turn_lists_its_moves_and_is_strict_json():
    turn, _ = next(match_log("outlaws").turns(0))
    data = json.loads(json.dumps(viewer.turn_data(turn), allow_nan=False))
    assert [legal["id"] for legal in data["legal"]] == list(turn.moves)
    assert data["legal"][0]["action"] == {"pick_gang": {"gang": 0}}
    assert data["legal"][0]["words"] == str(turn.legal[0])
    assert data["seconds_left"] is None


def test_an_ending_needs_no_view():
    players = [Player(bot="a"), Player(bot="b")]
    update = viewer.update_data(
        games.get("outlaws"), players, None, result=MatchResult(voided=True)
    )
    assert update == {"view": None, "sentences": [], "result": {"seats": [], "voided": True}}


def test_names_are_told_apart_and_cannot_turn_the_text_around():
    players = [Player(bot=name) for name in ("twin", "twin", "\u202eevil")]
    names = viewer.match_data(games.get("outlaws"), players)["names"]
    assert names == ["twin #0", "twin #1", "\\u202eevil"]


@pytest.mark.parametrize("name", games.NAMES)
def test_every_game_has_its_files_and_they_can_be_inlined(name):
    game = games.get(name)
    for file in (viewer.stylesheets(game) | viewer.scripts(game)).values():
        source = file.read_text(encoding="utf-8")
        for banned in ("</", "<!--", "innerHTML", "url(", "@import"):
            assert banned not in source, file
