"""`--adjust`: its intervals, its sequential test, and the commands that take it."""

import csv
import json

import numpy as np
import pytest

from sixgun import analysis, lab
from sixgun.lab._arena.statistics import SequentialTest, adjusted_estimate
from sixgun.match import read_logs
from tests.cli.local import sixgun
from tests.lab.plain_install import without


def samples(rng, share, deals):
    """Mostly close to the share, with a rare deal that the model misjudges badly."""
    upsets = rng.random(deals) < 0.03
    return share + rng.normal(0, 0.08, deals) - 0.5 * (upsets - 0.03)


@pytest.mark.parametrize(("deals", "most"), [(3, 1), (20, 0.995), (300, 0.97)])
def test_intervals_cover_the_truth(deals, most):
    rng, covered = np.random.default_rng(1), 0
    for _ in range(1000):
        _, low, high = adjusted_estimate([samples(rng, 0.6, deals)[:, None].tolist()], 1)
        covered += low <= 0.6 <= high
    assert 0.93 <= covered / 1000 <= most


def test_an_interval_is_student_s_and_is_not_widened_by_the_gaps_between_pairings():
    deals = [[0.3, 0.5], [0.5, 0.7]] * 5
    # The squares are 10 * 0.01 + 0.05, and Student's quantile for 9 degrees is 2.262.
    reach = 2.262 * (0.15 / 9 / 10) ** 0.5
    assert adjusted_estimate([deals], 2) == pytest.approx((0.5, 0.5 - reach, 0.5 + reach), abs=1e-4)
    apart = [[[share + gap for share in deal] for deal in deals] for gap in (-0.3, 0.3)]
    assert adjusted_estimate(apart, 2) == pytest.approx(adjusted_estimate([deals, deals], 2))


def test_too_few_deals_give_no_bounds_and_a_mean_past_1_is_not_clipped():
    assert adjusted_estimate([[]], 2) == (0, 0, 1)
    assert adjusted_estimate([[[1.1, 1.1]]], 2) == (1.1, 0, 1.1)


def usual_luck(rng, share, deals):
    won = (rng.random((deals, 2)) < share).mean(axis=1)
    return won, won - samples(rng, share, deals)


def worst_luck(rng, share, deals):
    """Luck that nearly always flatters the wrong verdict, and is else as large as it can be."""
    far = analysis.MOST_LUCK * (1 if share == 0.5 else -1)
    won = (rng.random((deals, 2)) < share).mean(axis=1)
    rest = 0.98 * (won - share) - 0.01 * far
    return won, np.where(rng.random(deals) < 0.01, far, rest / 0.99)


def run_test(won, luck, margin, most_luck=analysis.MOST_LUCK):
    test = SequentialTest(0.5, margin, 0.05, most_luck)
    for count, (sample, its_luck) in enumerate(zip(won.tolist(), luck.tolist(), strict=True)):
        if test.add(sample, its_luck) != "undecided":
            return test.verdict, count
    return test.verdict, len(won)


@pytest.mark.parametrize("draw", [usual_luck, worst_luck])
@pytest.mark.parametrize(("share", "wrong"), [(0.5, "better"), (0.6, "not better")])
def test_the_sequential_test_keeps_its_error_rate(draw, share, wrong):
    rng = np.random.default_rng(2)
    verdicts = [run_test(*draw(rng, share, 400), 0.1)[0] for _ in range(500)]
    assert verdicts.count(wrong) <= 0.05 * len(verdicts)
    assert verdicts.count("undecided") <= 0.05 * len(verdicts)


@pytest.mark.parametrize(("margin", "times"), [(0.02, 3), (0.1, 1.2)])
def test_the_sequential_test_decides_sooner_with_luck(margin, times):
    rng = np.random.default_rng(3)
    runs = [usual_luck(rng, 0.5 + margin, 6000) for _ in range(20)]
    plain, adjusted = (sum(run_test(*run, margin, most)[1] for run in runs) for most in (0, 2))
    assert plain > times * adjusted


@pytest.mark.slow
def test_short_adjusted_runs_cover_the_share_of_a_long_plain_one():
    bots = ["heuristic", "random"]
    truth = lab.arena("gunslingers", bots, matches=1500, seed=0, workers=1).bots[0].win_share
    runs = [
        lab.arena("gunslingers", bots, matches=10, seed=seed, workers=1, adjust=True).bots[0]
        for seed in range(1, 21)
    ]
    assert sum(run.adjusted.low <= truth <= run.adjusted.high for run in runs) >= 17


def test_adjusting_changes_no_match_and_subtracts_the_luck_of_each_log(tmp_path):
    bots = ["heuristic", "random", "random"]
    plain = lab.arena("outlaws", bots, matches=7, seed=0, workers=1)
    report = lab.arena("outlaws", bots, matches=7, seed=0, workers=1, adjust=True, logs=tmp_path)
    assert plain.bots[0].adjusted is None
    assert [bot.win_share for bot in plain.bots] == [bot.win_share for bot in report.bots]
    luck = [
        analysis.luck(log)[[player.bot for player in log.header.players].index("heuristic")]
        for log in read_logs(tmp_path)
    ]
    assert report.bots[0].adjusted.win_share == pytest.approx(
        plain.bots[0].win_share - np.mean(luck)
    )


def test_compare_bets_on_each_deal_s_share_and_luck(monkeypatch):
    added = []
    monkeypatch.setattr(SequentialTest, "add", lambda _, *sample: added.append(sample))
    found = lab.compare(
        "outlaws", "heuristic", "random", seats=3, matches=6, seed=0, workers=1, adjust=True
    )
    new = found.report.bots[0]
    assert len(added) == 4
    assert added[::2] == added[1::2], "with no faults, the worst case is the best"
    assert np.mean(added, axis=0) == pytest.approx(
        [new.win_share, new.win_share - new.adjusted.win_share]
    )


def test_arena_shows_both_shares_from_workers(tmp_path):
    (tmp_path / "bot.py").write_text(
        "from sixgun.games import AnyBot\n"
        "class Idle(AnyBot):\n    def act(self, turn):\n        return turn.default\n"
    )
    words = "arena quickdraw bot.py heuristic --matches 8 --seed 1 --workers 2 --adjust --json"
    done = sixgun(tmp_path, *words.split())
    first, second = json.loads(done.stdout)["bots"]
    share = first["adjusted"]
    assert share["low"] < share["win_share"] < share["high"]
    assert share["win_share"] + second["adjusted"]["win_share"] == pytest.approx(1)
    (row,) = (line for line in done.stderr.splitlines() if line.startswith("bot.py"))
    assert f"{first['win_share']:.1%}" in row
    assert f"{share['win_share']:.1%}" in row


@pytest.mark.slow
def test_a_league_ranks_by_the_adjusted_share(tmp_path):
    words = "league outlaws random heuristic champion --matches 6 --seed 1 --workers 1 --adjust"
    report = json.loads(sixgun(tmp_path, *words.split(), "--json").stdout)
    shares = [bot["adjusted"]["win_share"] for bot in report["bots"]]
    assert shares == sorted(shares, reverse=True)
    own = [pairing["adjusted"]["win_share"] for pairing in report["pairings"][:2]]
    assert shares[0] == pytest.approx(np.mean(own))
    rows = list(csv.DictReader(sixgun(tmp_path, *words.split(), "--csv").stdout.splitlines()))
    assert [float(row["adjusted_win_share"]) for row in rows] == pytest.approx(shares, abs=1e-4)


def test_without_numpy_the_extra_is_named_before_any_match():
    words = "arena outlaws random random --adjust"
    done = without(["numpy"], "from sixgun.cli import main; main()", *words.split())
    assert (done.returncode, done.stdout) == (1, "")
    assert "pip install '.[analysis]'" in done.stderr
