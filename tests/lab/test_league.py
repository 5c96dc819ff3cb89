import csv
import io
import json
import re

import numpy as np
import pytest

from sixgun import lab
from sixgun.errors import BadSetup
from tests import needs
from tests.cli.local import sixgun
from tests.runtime.folders import HEAD, PASSIVE, program, write

TUNED = (
    HEAD
    + """class B(AnyBot):
    greed = 1
    def act(self, t):
        pick = max if self.greed > 0 else min
        return pick(t.legal, key=lambda a: g.hand_strength(t.view, g.holster_after(t.view, a)))
"""
)


def test_a_teacher_grades_a_folder_of_bots_of_which_some_are_broken(tmp_path):
    needs.sandbox()
    students = tmp_path / "class"
    write(students / "ann", {"bot.toml": 'bot = "main.py"', "main.py": TUNED})
    write(students / "bo", {"bot.toml": 'bot = "m.py"\n[params]\ngreed = -1', "m.py": TUNED})
    write(students / "cy", {"bot.toml": 'run = ["./a"]\nbuild = ["false"]'})
    write(students, {"di.py": "import no_such_module", "ed/notes.txt": "", "test_di.py": ""})
    program(students / "flo", "def act(turn): os._exit(1)")
    words = ["league", "gunslingers", "class", "--matches", 4, "--seed", 1]
    done = sixgun(tmp_path, *words, "--csv", "--workers", 2, "--logs", "logs")
    rows = list(csv.DictReader(io.StringIO(done.stdout)))
    assert [row["name"][6:] for row in rows] == ["ann", "bo", "flo", "cy", "di.py", "ed"]
    assert [row["win_share"] for row in rows[:4]] == ["1.0", "0.5", "0.0", ""]
    assert (rows[1]["vs class/ann"], rows[1]["vs class/flo"]) == ("0.0", "1.0")
    for row, cause in zip(rows[3:], ["build failed", "no_such_module", "no bot.toml"], strict=True):
        assert cause in row["error"]
    assert "Win % against" in done.stderr
    assert len(list(tmp_path.glob("logs/*.sglog"))) == 12


def test_the_json_is_best_first_and_its_pairings_add_up(tmp_path):
    words = ["gunslingers", "random", "heuristic", "random", "--matches", 21, "--json"]
    report = json.loads(sixgun(tmp_path, "league", *words, "--seed", 1).stdout)
    assert report["matches"] == 63
    assert report["bots"][0]["name"] == "heuristic"
    for bot in report["bots"]:
        shares = [
            pair["win_share"] if pair["bots"][0] == bot["name"] else 1 - pair["win_share"]
            for pair in report["pairings"]
            if bot["name"] in pair["bots"]
        ]
        assert bot["low"] < sum(shares) / 2 == pytest.approx(bot["win_share"])


def test_a_late_entry_changes_no_other_pairing():
    def pairing(*bots):
        report = lab.league("gunslingers", bots, matches=40, seed=0, workers=1)
        return next(p for p in report.pairings if set(p.bots) == {"heuristic", "random"})

    assert pairing("heuristic", "random") == pairing("random", "random", "heuristic")


def test_a_bot_that_always_hangs_forfeits_without_being_waited_for(tmp_path):
    name = program(tmp_path, "def act(turn): time.sleep(600)")
    report = lab.league(
        "gunslingers", [name, "random"], matches=5000, seed=0, hang_after=0.1, workers=1
    )
    assert [(bot.name, bot.forfeits) for bot in report.bots] == [("random", 0), (name, 5000)]


def test_a_league_needs_two_bots():
    with pytest.raises(BadSetup, match="needs two bots"):
        lab.league("gunslingers", ["random", "gone.py"], matches=2)


def test_parameters_from_python_reach_every_worker(tmp_path):
    bot = write(tmp_path, {"tuned.py": TUNED}) + "/tuned.py"
    meek = lab.with_params(f"{bot},greed=5", greed=np.int64(-1))
    assert meek == f"{bot},greed=-1"
    report = lab.arena("gunslingers", [bot, meek], matches=10, seed=0, workers=2)
    assert report.bots[0].win_share == 1


def test_a_class_takes_parameters_and_is_left_as_it_was():
    names = {}
    exec(PASSIVE + "    greed = 1", names)
    meek = lab.with_params(names["B"], greed=-1)
    assert (meek.greed, names["B"].greed) == (-1, 1)
    assert (
        lab.play("gunslingers", [meek, "random"], seed=0).log.header.players[0].bot == "B,greed=-1"
    )


def test_tied_bots_have_one_rank(tmp_path):
    words = ["league", "gunslingers", "random", "random", "random", "--matches", 4, "--json"]
    done = sixgun(tmp_path, *words)
    assert [bot["rank"] for bot in json.loads(done.stdout)["bots"]] == [1, 1, 1]
    assert re.findall(r"^(\d)\. random", done.stderr, re.MULTILINE) == ["1"] * 3
