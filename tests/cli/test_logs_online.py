"""A match id stands in for a log file."""

import json

import pytest

from sixgun.client import connect
from sixgun.match import read_logs
from sixgun_server.testing import server
from tests.cli.local import refusal, sixgun
from tests.lab import bots
from tests.lab.bots import spec


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    kept = tmp_path_factory.mktemp("kept")
    with server() as running:
        token = running.add_bot("mine")
        place = {"server": running.address, "ladder": "gunslingers", "token": token}
        connect(bots.Noting, matches=1, save_logs=kept, **place)
        (log,) = read_logs(kept)
        yield running.address, token, log, kept


def test_notes_are_shown_to_their_owner_alone(tmp_path, monkeypatch, played):
    address, token, log, kept = played
    words = ["replay", log.header.match_id, "--server", address]
    public = sixgun(tmp_path, *words).stdout
    assert "Result" in public
    assert "note:" not in public
    monkeypatch.setenv("SIXGUN_TOKEN", token)
    own = sixgun(tmp_path, *words).stdout
    assert "note: thought" in own
    assert own == sixgun(tmp_path, "replay", kept).stdout


def test_a_ladder_match_is_reproduced_from_its_id(tmp_path, monkeypatch, played):
    address, _, log, _ = played
    seat = [player.bot for player in log.header.players].index("mine")
    monkeypatch.setenv("SIXGUN_SERVER", address)
    done = sixgun(tmp_path, "replay", log.header.match_id, "--seat", seat, "--bot", spec("Noting"))
    assert f"otherwise on 0 of {len(list(log.turns(seat)))} turns" in done.stdout


def test_verify_goes_on_past_an_unknown_id(tmp_path, played):
    address, _, log, kept = played
    words = ["verify", "nothing", log.header.match_id, kept, "--server", address]
    done = sixgun(tmp_path, *words, status=1)
    assert done.stdout == "2 logs verified, 1 bad\n"
    assert "nothing" in refusal(tmp_path, "replay", "nothing", "--server", address)


def test_download_and_export_bring_the_owners_notes_on_request(tmp_path, monkeypatch, played):
    address, token, log, kept = played
    monkeypatch.setenv("SIXGUN_SERVER", address)
    match_id = log.header.match_id

    def notes(*words):
        rows = map(json.loads, sixgun(tmp_path, "export", *words).stdout.splitlines())
        return [(row["bot"], row.get("note", "-")) for row in rows if row["match_id"] == match_id]

    assert "notes need" in refusal(tmp_path, "download", "gunslingers", "all", "--notes")
    monkeypatch.setenv("SIXGUN_TOKEN", token)
    sixgun(tmp_path, "download", "gunslingers", "all")
    assert not list(tmp_path.glob("all/*.sgnotes"))
    sixgun(tmp_path, "download", "gunslingers", "all", "--notes")
    own = notes("all", "--notes")
    assert own == notes(kept, "--notes") == notes(match_id, "--notes")
    assert {(bot == "mine", str(note)[:7]) for bot, note in own} == {
        (True, "thought"),
        (False, "None"),
    }
    assert {note for _, note in notes("all")} == {"-"}
    assert "per match" in refusal(tmp_path, "export", "all", "--notes", "--per-match")
