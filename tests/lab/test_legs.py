"""No bot's process meets a deal twice."""

import multiprocessing
import os
from collections import Counter
from random import Random

import pytest

from sixgun import lab
from sixgun.lab._arena.contest import Contest
from sixgun.lab._arena.legs import Legs, Seen
from sixgun.lab._arena.schedule import Timing
from sixgun.lab._arena.terms import checked_terms
from sixgun.match import read_logs
from sixgun.runtime.project import find_project
from tests.lab import bots
from tests.lab.bots import spec
from tests.lab.meetings import meetings

RUNS = {
    "arena": lambda a, b, **more: lab.arena("gunslingers", [a, b, a], matches=9, **more),
    "compare": lambda a, b, **more: lab.compare("gunslingers", a, b, matches=8, **more),
    "league": lambda a, b, **more: lab.league("gunslingers", [a, b, "random"], matches=4, **more),
    "compare against": lambda a, b, **more: lab.compare(
        "gunslingers", a, "random", against=[b], matches=8, **more
    ),
    "league against": lambda a, b, **more: lab.league(
        "gunslingers", [a, "random"], against=[b, "random"], matches=4, **more
    ),
}


@pytest.mark.parametrize(
    ("run", "workers"), [*((run, 1) for run in RUNS), ("arena", 2), ("league against", 2)]
)
def test_no_file_bot_meets_a_deal_twice(tmp_path, run, workers):
    RUNS[run](spec("Signing"), spec("AlsoSigning"), workers=workers, logs=tmp_path, seed=1)
    assert set(meetings(tmp_path).values()) == {1}
    assert max(Counter(log.ending.secret for log in read_logs(tmp_path)).values()) > 1


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize("repeat", [True, False])
def test_no_class_meets_a_deal_twice(tmp_path, monkeypatch, run, repeat):
    monkeypatch.setattr(bots.Signing, "words", {})
    RUNS[run](bots.Signing, bots.AlsoSigning, logs=tmp_path, seed=1, repeat_deals=repeat)
    assert set(meetings(tmp_path).values()) == {1}
    assert (max(Counter(log.ending.secret for log in read_logs(tmp_path)).values()) > 1) == repeat
    assert list(bots.Signing.words) == ([] if repeat else [os.getpid()])
    assert not multiprocessing.active_children()


def test_where_nothing_can_fork_a_class_gets_new_deals(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "fork")
    lab.arena("gunslingers", [bots.Signing, "random"], matches=6, logs=tmp_path)
    assert len({log.ending.secret for log in read_logs(tmp_path)}) == 6


def share_of(bot):
    report = lab.arena("gunslingers", [bot, "heuristic"], matches=30, seed=2, workers=1)
    return report.bots[0].win_share, report.decisions


def test_a_class_plays_the_matches_of_its_file_even_in_a_pools_process():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(share_of, [bots.Steady]) == share_of(spec("Steady"))


def simulated(seats, workers, matches, start_s, sequential=False, contests=1):
    """Return the seconds that a run of 5 ms matches takes on workers of uneven speed."""
    terms = checked_terms("gunslingers", matches=matches, seed=1)
    players = [find_project(spec("Steady"))] * seats
    legs = Legs([Contest(terms, players, range(seats)).schedule] * contests, sequential)
    rng, played = Random(1), []
    clocks = {Seen(): 0.0 for _ in range(workers)}
    met = {seen: set() for seen in clocks}
    while legs.left:
        for seen in sorted(clocks, key=clocks.get):
            if batch := legs.take(seen, legs.fitting(0.03, 2)):
                break
        clocks[seen] = max(clocks[seen], min(clocks.values()))
        starts = batch.restart or not met[seen]
        deals = {number // seats for number in batch.numbers}
        met[seen] = set() if batch.restart else met[seen]
        assert not deals & met[seen]
        met[seen] |= deals
        played += [(batch.source, number) for number in batch.numbers]
        timing = Timing(len(deals), len(deals) * rng.uniform(0.003, 0.007), start_s * starts)
        clocks[seen] += timing.play_seconds + timing.start_seconds
        legs.timed(timing)
    assert sorted(played) == [(each, n) for each in range(contests) for n in range(matches)]
    return max(clocks.values())


@pytest.mark.parametrize("workers", [1, 2, 3, 8])
@pytest.mark.parametrize("seats", [2, 3, 6])
def test_a_slow_loader_is_started_about_once_a_leg(seats, workers):
    starts = -(-seats // workers) + 1
    assert simulated(seats, workers, 2000, 2.0) < 10.5 / workers + 2.0 * starts + 2


@pytest.mark.parametrize("sequential", [False, True])
@pytest.mark.parametrize(("seats", "workers", "matches"), [(2, 1, 1), (3, 2, 101), (2, 5, 3000)])
def test_contests_on_the_same_deals_are_each_played_whole(seats, workers, matches, sequential):
    simulated(seats, workers, matches, 0.1, sequential, contests=4)
