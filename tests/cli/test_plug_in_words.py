"""Commands describe a plug-in's messages in its own words."""

import subprocess
import sys


def sixgun(folder, line, typed=""):
    command = [sys.executable, "-c", "from sixgun.cli import main; main()", *line.split()]
    done = subprocess.run(command, cwd=folder, input=typed, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_person_plays_it_and_replays_a_turn(kuhn, tmp_path):
    played = sixgun(tmp_path, "play kuhn human random --seed 1 --log a.sglog", "bet\n")
    assert "cards: [jack, unspecified]" in played
    assert "   1  pass\n   2  bet\n" in played
    assert "  pass\n  bet  <- in the log" in sixgun(tmp_path, "replay a.sglog --seat 0 --turn 1")


def test_a_new_bot_is_offered_a_rival_that_can_play(kuhn, tmp_path):
    assert "sixgun play kuhn my_bot.py search" in sixgun(tmp_path, "new kuhn")
