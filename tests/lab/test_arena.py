import multiprocessing
import os
from collections import Counter

import pytest

from sixgun import lab
from sixgun.errors import BadBot, BadSetup
from sixgun.lab._arena import executors
from sixgun.match import read_logs
from sixgun.v1.log_pb2 import Notes
from tests.lab import bots
from tests.lab.bots import spec


def outcome(report):
    shares = [(bot.name, bot.win_share, bot.low, bot.high, bot.faults) for bot in report.bots]
    return report.matches, report.decisions, shares, report.faults


def seating(log):
    return [player.bot for player in log.header.players]


def test_each_deal_is_played_from_every_seat_and_the_last_is_cut_short(tmp_path):
    entrants = ["heuristic", "random", "random"]
    report = lab.arena("gunslingers", entrants, matches=31, seed=0, workers=1, logs=tmp_path)
    logs = list(read_logs(tmp_path))
    assert report.matches == len(logs) == len({log.header.match_id for log in logs}) == 31
    assert list(Counter(log.ending.secret for log in logs).values()) == [3] * 10 + [1]
    for deal in range(0, 30, 3):
        assert {seating(log).index("heuristic") for log in logs[deal : deal + 3]} == {0, 1, 2}
    assert len({tuple(seating(log)) for log in logs}) == 6

    wins = Counter()
    for log in logs:
        winners = [n for n, s in zip(seating(log), log.result.seats, strict=True) if s.rank == 1]
        wins.update(dict.fromkeys(winners, 1 / len(winners)))
    assert [bot.name for bot in report.bots] == entrants
    assert [bot.win_share for bot in report.bots] == pytest.approx(
        [wins[name] / 31 for name in ("heuristic", "random", "random#2")]
    )
    assert report.decisions == sum(r.HasField("decision") for log in logs for r in log.records())


def test_neighbouring_seeds_share_no_deal(tmp_path):
    for seed in (1, 2):
        lab.arena("gunslingers", ["random"] * 2, matches=10, seed=seed, workers=1, logs=tmp_path)
    assert len({log.ending.secret for log in read_logs(tmp_path)}) == 10


def test_a_bot_against_itself_wins_half_and_still_has_an_interval():
    for bot in lab.arena("gunslingers", ["random", "random"], matches=40, seed=0, workers=1).bots:
        assert bot.low < 0.45 < bot.win_share == 0.5 < 0.55 < bot.high


def test_any_number_of_workers_gives_the_same_result():
    one, three = (
        lab.arena("gunslingers", [spec("Untidy"), "random"], matches=61, seed=0, workers=workers)
        for workers in (1, 3)
    )
    assert outcome(one) == outcome(three)
    assert not multiprocessing.active_children()


def test_house_bots_may_move_to_workers_in_the_middle_of_a_run(monkeypatch):
    def run(workers):
        return lab.arena(
            "gunslingers", ["heuristic", "random"], matches=21, seed=0, workers=workers
        )

    monkeypatch.setattr(executors, "_WORKER_START_S", 0)
    assert outcome(run(1)) == outcome(run(2))


@pytest.mark.parametrize("bot", [bots.Raising, bots.Illegal])
def test_a_fault_is_told_once_and_counted_every_time(bot):
    told = []
    report = lab.arena("quickdraw", [bot, "random"], matches=10, seed=0, on_fault=told.append)
    assert len(told) == len(report.faults) == 1
    assert report.faults[0].count == report.bots[0].faults == 30
    assert (report.bots[0].win_share, report.bots[0].forfeits, report.bots[1].faults) == (0, 10, 0)


@pytest.mark.parametrize(
    ("bot", "workers", "kind"),
    [
        ("Exiting", 2, "crash with exit status 7"),
        ("Killed", 1, "crash with signal 9, Killed"),
        ("HangingInC", 1, "hang"),
    ],
)
def test_a_bot_that_hangs_or_crashes_loses_that_match_alone(tmp_path, bot, workers, kind):
    told = []
    report = lab.arena(
        "gunslingers",
        [spec(bot), "random", "random"],
        matches=6,
        seed=0,
        workers=workers,
        hang_after=2 if kind == "hang" else 100,
        logs=tmp_path,
        on_fault=told.append,
    )
    unlucky = 0
    for log in read_logs(tmp_path):
        log.verify()
        seat = seating(log).index(spec(bot))
        failed = log.header.nonces[seat][0] < 64
        unlucky += failed
        assert [s.forfeited for s in log.result.seats] == [failed and s == seat for s in range(3)]
    assert report.matches == 6
    assert 0 < unlucky == report.bots[0].faults == report.bots[0].forfeits < 6
    assert [(fault.first.kind, fault.first.turn_id) for fault in told] == [(kind, 2)]
    assert not multiprocessing.active_children()


def test_bots_that_all_die_before_their_first_turn_still_give_a_result():
    report = lab.arena("quickdraw", [spec("ExitingAtStart")] * 2, matches=1, seed=0, on_fault=id)
    assert [bot.faults for bot in report.bots] == [1, 1]


def test_a_bot_that_dies_as_it_loads_stops_the_run():
    with pytest.raises(BadBot, match=r"ExitingInSetup: it ended its process as it loaded"):
        lab.arena("gunslingers", ["random", spec("ExitingInSetup")], matches=100)
    assert not multiprocessing.active_children()


def test_classes_cannot_go_to_workers():
    with pytest.raises(BadSetup, match="by name"):
        lab.arena("gunslingers", [bots.Steady, "random"], matches=2, workers=2)


@pytest.mark.parametrize("seats", [2, 4])
@pytest.mark.parametrize(
    ("new", "old", "verdict"),
    [
        ("heuristic", "random", "better"),
        ("random", "heuristic", "not better"),
        ("random", "random", "not better"),
    ],
)
def test_compare_stops_at_a_whole_deal_with_a_verdict(seats, new, old, verdict):
    found = lab.compare("gunslingers", new, old, seats=seats, margin=0.1, seed=0, workers=1)
    assert found.verdict == verdict
    assert found.report.matches % seats == 0
    assert found.report.matches < 400
    first, rest = found.report.bots
    assert first.win_share + (seats - 1) * rest.win_share == pytest.approx(1)


def test_compare_stops_at_the_same_match_on_any_number_of_workers():
    one, three = (
        lab.compare("gunslingers", "heuristic", spec("GlobalLuck"), margin=0.1, seed=0, workers=n)
        for n in (1, 3)
    )
    assert (one.verdict, outcome(one.report)) == ("better", outcome(three.report))
    assert not multiprocessing.active_children()


def test_with_a_worker_for_each_core_a_bot_loads_on_all_and_plays_on_one(tmp_path, monkeypatch):
    cores = sorted(os.sched_getaffinity(0))
    monkeypatch.setattr("sixgun.lab._arena.pool.usable_cores", lambda: (cores * 2)[:2])
    lab.arena(
        "gunslingers", [spec("Counting"), "random"], matches=2, seed=0, workers=2, logs=tmp_path
    )
    notes = [Notes.FromString(file.read_bytes()) for file in tmp_path.glob("*.sgnotes")]
    assert {note.text for each in notes for note in each.notes} == {f"{len(cores)} then 1"}


def test_a_killed_workers_matches_are_played_by_another(tmp_path):
    def run(on_fault):
        players = [spec("Illegal"), "random"]
        return lab.arena("gunslingers", players, matches=300, seed=0, workers=2, on_fault=on_fault)

    killed = run(lambda _: multiprocessing.active_children()[0].kill())
    assert outcome(killed) == outcome(run(id))


def test_without_a_seed_one_is_drawn_and_reported():
    runs = [
        lambda **seed: lab.arena("gunslingers", ["random"] * 2, matches=6, **seed),
        lambda **seed: lab.compare("gunslingers", "random", "random", matches=6, **seed).report,
        lambda **seed: lab.league("gunslingers", ["random"] * 2, matches=6, **seed),
    ]
    for run in runs:
        first = run()
        assert first.seed != run().seed
        assert outcome(run(seed=first.seed)) == outcome(first)


@pytest.mark.parametrize(
    ("new", "old", "against"),
    [
        ("random", bots.Raising, []),
        (bots.Raising, "random", []),
        ("heuristic", bots.Raising, ["random"]),
        ("heuristic", "random", [bots.Raising]),
    ],
)
def test_a_comparison_that_faults_may_have_decided_has_no_verdict(new, old, against):
    found = lab.compare("quickdraw", new, old, against=against, margin=0.2, seed=1, on_fault=id)
    assert found.verdict == "undecided"
    assert found.reason.startswith("Faults may have decided it: Raising failed in")
    assert found.report.matches < 200


@pytest.mark.parametrize("old", [bots.Stumbling, bots.SoreLoser])
def test_faults_that_cannot_have_decided_a_comparison_leave_its_verdict(old):
    found = lab.compare("gunslingers", "heuristic", old, seed=1, on_fault=id)
    assert (found.verdict, found.reason) == ("better", "")
    assert found.report.bots[1].faults
