"""Grading against fixed baselines, copies, and other people's code."""

import csv
import io
import json
import shlex
import shutil
from collections import Counter
from importlib.resources import files

import pytest

from sixgun import games, lab
from sixgun.errors import BadBot, BadSetup
from sixgun.match import read_logs
from sixgun.runtime.archive import pack, unpack
from sixgun.runtime.project import find_project
from sixgun.sandbox.packing import contents_of
from tests import needs
from tests.cli.local import sixgun
from tests.lab import bots
from tests.lab.bots import NOSY
from tests.runtime.folders import write

WRAPPER = """
from sixgun.games import AnyBot
from sixgun.loading import load_bot

class Mine(AnyBot):
    def on_start(self, match):
        self.inner = load_bot("champion", match.game)()

    def act(self, turn):
        return self.inner.act(turn)
"""


def test_each_bot_plays_the_same_deals_against_each_baseline_and_no_one_else(tmp_path):
    report = lab.league(
        "gunslingers",
        [bots.Steady, bots.Passive, "heuristic"],
        against=["random", "heuristic"],
        matches=20,
        seed=3,
        logs=tmp_path,
    )
    assert list(Counter(log.ending.secret for log in read_logs(tmp_path)).values()) == [12] * 10
    assert report.matches == 120
    shares = {pairing.bots: pairing.win_share for pairing in report.pairings}
    assert list(shares) == [(b.name, n) for b in report.bots for n in ("random", "heuristic")]
    assert shares["heuristic", "heuristic"] == 0.5
    alone = lab.arena("gunslingers", [bots.Passive, "random"], matches=20, seed=3)
    assert shares["Passive", "random"] == alone.bots[0].win_share
    for bot in report.bots:
        mean = (shares[bot.name, "random"] + shares[bot.name, "heuristic"]) / 2
        assert bot.win_share == pytest.approx(mean)


def test_a_baseline_named_twice_does_not_narrow_the_interval():
    once, twice = (
        lab.league("gunslingers", ["heuristic"], against=["random"] * n, matches=40, seed=1).bots[0]
        for n in (1, 2)
    )
    assert (twice.low, twice.high) == pytest.approx((once.low, once.high))


def test_a_baseline_that_cannot_play_stops_the_run(tmp_path):
    with pytest.raises(BadBot, match="ended its process as it loaded"):
        lab.league("gunslingers", ["random"], against=[bots.spec("ExitingInSetup")], matches=2)
    with pytest.raises(BadSetup, match=r"against is a list of bots, such as \['random'\]"):
        lab.league("gunslingers", ["random"], against="random", matches=2)
    with pytest.raises(BadSetup, match="there is no bot to play against"):
        lab.compare("gunslingers", "random", "random", against=[str(tmp_path)])


@pytest.mark.slow
def test_a_renamed_copy_and_a_wrapper_are_found_and_good_bots_are_not(tmp_path):
    starter = files("sixgun.games.gunslingers").joinpath("starter.py.txt").read_text("utf-8")
    handed_in = {
        "ann.py": starter,
        "bo/bot.toml": 'bot = "mine.py"',
        "bo/mine.py": starter.replace("MyBot", "Original"),
        "cy.py": WRAPPER,
        "ed.py": "no Python at all",
    }
    write(tmp_path / "class", handed_in)
    words = ["league", "gunslingers", "class", "heuristic", "--against", "random", "--trust"]
    done = sixgun(tmp_path, *words, "--matches", 30, "--seed", 1, "--json", "--workers", 1)
    report = json.loads(done.stdout)
    assert {bot["name"]: bot["plays_like"] for bot in report["bots"]} == {
        "class/ann.py": ["class/bo"],
        "class/bo": ["class/ann.py"],
        "class/cy.py": ["champion"],
        "heuristic": [],
    }
    assert [(each["agreement"], each["decisions"] > 60) for each in report["likenesses"]] == [
        (1, True)
    ] * 2
    assert "class/cy.py plays like champion: they agree on 100.0% of" in done.stderr
    assert "evidence to look at, not a verdict" in done.stderr


def test_bots_that_only_fail_alike_are_no_copies():
    broken = [bots.Raising, bots.Illegal]
    report = lab.league("quickdraw", broken, against=["random"], matches=20, on_fault=id, seed=1)
    assert not report.likenesses


def test_grades_come_as_csv_with_the_luck_taken_out(tmp_path):
    words = ["league", "gunslingers", "random", "heuristic", "gone.py", "--against", "heuristic"]
    done = sixgun(tmp_path, *words, "--matches", 4, "--seed", 1, "--adjust", "--csv")
    first, second, failed = csv.DictReader(io.StringIO(done.stdout))
    assert list(first)[-3:] == ["error", "vs heuristic", "plays_like"]
    assert first["vs heuristic"] == first["adjusted_win_share"] > second["adjusted_win_share"]
    assert (failed["name"], failed["rank"], failed["plays_like"]) == ("gone.py", "", "")


@pytest.mark.parametrize(
    ("new", "old", "verdict"),
    [
        ("heuristic", "random", "better"),
        ("random", "heuristic", "not better"),
        ("heuristic", "heuristic", "not better"),
    ],
)
def test_compare_judges_by_the_results_against_baselines(new, old, verdict):
    against = ["random", bots.Passive]
    found = lab.compare("gunslingers", new, old, against=against, margin=0.4, seed=1, seats=3)
    assert found.verdict == verdict
    assert found.report.matches % 12 == 0
    first, second = found.report.bots
    assert (first.name, second.name) == (new, old)
    assert (first.win_share == second.win_share) == (new == old)


@pytest.mark.parametrize("trust", [False, True])
@pytest.mark.slow
def test_a_folder_of_bots_runs_in_the_sandbox_unless_it_is_trusted(tmp_path, trust):
    needs.sandbox()

    def nosy(name):
        return NOSY.format(marker=str(tmp_path / f"{name}.written"))

    build = f'bot = "m.py"\nbuild = ["sh", "-c", "touch {tmp_path}/build.written; true"]'
    write(tmp_path / "class", {"ann.py": nosy("ann"), "bo/m.py": nosy("bo"), "bo/bot.toml": build})
    write(tmp_path, {"mine.py": nosy("mine")})
    words = ["league", "gunslingers", "class", "mine.py", "--matches", 2, "--json"]
    report = json.loads(sixgun(tmp_path, *words, *["--trust"] * trust).stdout)
    assert (report["matches"], report["faults"], report["failed"]) == (6, [], [])
    written = {file.stem for file in tmp_path.glob("*.written")}
    assert written == ({"ann", "bo", "build", "mine"} if trust else {"mine"})


def test_entries_in_one_folder_cannot_read_break_or_stop_each_other(tmp_path):
    needs.sandbox()
    alone = "import os, statistics\nstatistics.mean\nassert os.listdir() == ['ann.py']\n"
    killed = 'run = ["x"]\nbuild = ["sh", "-c", "exit 137"]'
    files = {"ann.py": alone + NOSY.format(marker="/written"), "statistics.py": "", "marks.csv": ""}
    folder = write(tmp_path / "class", files | {"cy/bot.toml": killed})
    report = lab.league("gunslingers", [folder], against=["random"], matches=2, workers=1)
    assert (len(report.bots), report.faults) == (1, [])
    assert sorted(report.failed) == [f"{folder}/cy", f"{folder}/statistics.py"]


def test_a_plug_in_s_package_is_not_taken_for_the_author_s_code(tmp_path, kuhn):
    source = "import kuhn\nclass Mine(kuhn.Bot):\n    def act(self, turn): return turn.default\n"
    project = find_project(f"{write(tmp_path / 'own', {'mine.py': source})}/mine.py")
    assert contents_of(project, kuhn).files == ["mine.py"]


class Raising(games.AnyBot):
    def act(self, turn):
        raise ValueError


def test_a_drawn_seed_and_its_deals_are_too_long_for_a_bot_to_guess():
    report = lab.arena("gunslingers", [Raising, "random"], matches=2, repeat_deals=False)
    assert 2**52 <= report.seed < 2**53
    assert 2**52 <= int(report.faults[0].command.split("--seed ")[1].split()[0]) < 2**53


def test_with_no_sandbox_a_folder_of_bots_is_refused(tmp_path, monkeypatch):
    write(tmp_path / "class", {"ann.py": NOSY.format(marker=str(tmp_path / "written"))})
    monkeypatch.setenv("PATH", str(tmp_path))
    done = sixgun(tmp_path, "league", "gunslingers", "class", "random", status=1)
    assert "--trust" in done.stderr
    assert not (tmp_path / "written").exists()


def test_the_command_that_repeats_a_fault_keeps_a_bot_in_the_sandbox(tmp_path):
    needs.sandbox()
    source = NOSY.format(marker=str(tmp_path / "written")).replace("turn.default", "1 / 0")
    write(tmp_path / "class", {"ann.py": source})
    words = ["league", "quickdraw", "class", "random", "--matches", 1, "--json"]
    (fault,) = json.loads(sixgun(tmp_path, *words).stdout)["faults"]
    assert "ZeroDivisionError" in sixgun(tmp_path, *shlex.split(fault["command"])[1:]).stderr
    assert not (tmp_path / "written").exists()


@pytest.mark.slow
@pytest.mark.parametrize("game", games.NAMES)
def test_in_every_game_only_the_wrapper_of_champion_is_found(tmp_path, game):
    own_luck = WRAPPER.replace(
        "        return self", "        turn.rng.random()\n        return self"
    )
    write(tmp_path, {"wrapper.py": own_luck})
    write(tmp_path, {"starter.py": games.get(game).file("starter.py.txt").read_text("utf-8")})
    wrapper, starter = str(tmp_path / "wrapper.py"), str(tmp_path / "starter.py")
    entries = [wrapper, starter, "heuristic", "search"]
    report = lab.league(game, entries, against=["heuristic"], matches=12, seed=1, hang_after=99)
    assert [each.bots for each in report.likenesses] == [(wrapper, "champion")]


@pytest.mark.slow
def test_downloads_and_zips_are_graded_in_the_sandbox(tmp_path):
    needs.sandbox()
    marker, folder = tmp_path / "written", tmp_path / "entries"
    source = write(tmp_path / "source", {"m.py": NOSY.format(marker=str(marker))})
    pack(
        contents_of(find_project(f"{source}/m.py"), games.get("gunslingers")), sent := io.BytesIO()
    )
    marker.unlink()
    unpack(io.BytesIO(sent.getvalue()), folder / "ann")
    write(tmp_path / "source", {"bot.toml": 'bot = "m.py"'})
    shutil.make_archive(folder / "bo", "zip", source)
    graded = lab.league("gunslingers", [str(folder)], against=["random"], matches=2, workers=1)
    assert (len(graded.bots), graded.faults, graded.failed) == (2, [], {})
    players = [str(folder / "ann"), "random"]
    assert not lab.arena("gunslingers", players, matches=2, workers=2).faults
    assert not marker.exists()
    lab.arena("gunslingers", players, matches=1, trust=True)
    assert marker.exists()
