"""Simulated ladders, on which luck should not earn a rank and strength should."""

import numpy as np
import pytest
from scipy.stats import norm

from sixgun_server.ratings.board import Board
from sixgun_server.ratings.ranking import score
from sixgun_server.ratings.totals import ResultTotals, VersionResults, VersionTotals
from tests.server.ratings.simulation import play

RUNS = 200
FIELD = {f"field{n}": strength for n, strength in enumerate((-150, -100, -50, 0, 0, 50))}


def leaderboard(rng, entries):
    """Each entry is an owner, bot, version, strength and number of matches against the field.

    A bot's luckiest version is taken to have played last, so that its row shows that one.
    """
    field = [(name, name, "1", strength, 200) for name, strength in FIELD.items()]
    entries = field + entries
    player = np.repeat(np.arange(len(entries)), [entry[4] for entry in entries])
    opponent = rng.integers(0, len(field), len(player))
    tables = np.column_stack((player, opponent))[player != opponent]
    ranks = play(rng, np.array([entry[3] for entry in entries]), tables)
    totals, batch = ResultTotals(2), []
    for index, (owner, bot, version, _, _) in enumerate(entries):
        numbers, seats = np.nonzero(tables == index)
        played = VersionTotals(owner, bot, version, len(numbers), 0, 0, 0, 0, 1)
        batch.append(VersionResults(played, numbers, ranks[numbers, seats]))
    totals.add(batch, len(tables))
    luckiest = {
        (bot.bot, max(bot.versions, key=lambda version: version.score).version)
        for bot in Board("main", totals).bots.bots
    }
    for played in totals.versions:
        played.last_number += (played.bot, played.version) in luckiest
    return Board("main", totals).leaderboard.rows


@pytest.mark.parametrize(("bots", "matches_each"), [(1, 30), (20, 30), (1, 300)])
@pytest.mark.slow
def test_the_luckiest_of_100_identical_versions_seldom_outranks_a_better_bot(bots, matches_each):
    rng = np.random.default_rng(bots + matches_each)
    tries = [("cheat", f"cheat{n % bots}", str(n), 0, matches_each) for n in range(100)]
    by_score = by_rating = 0
    for _ in range(RUNS):
        rows = leaderboard(rng, [*tries, ("honest", "honest", "1", 50, 300)])
        rows = [row for row in rows if row.owner in ("cheat", "honest")]
        by_score += rows[0].owner == "cheat"
        by_rating += max(rows, key=lambda row: row.rating).owner == "cheat"
    print(f"luck won {by_score / RUNS:.1%} of runs, and {by_rating / RUNS:.1%} by rating alone")
    assert by_score / RUNS <= 0.05
    assert by_rating / RUNS > 0.3


@pytest.mark.parametrize("leaders_matches", [300, 3000])
def test_a_twentieth_version_that_is_100_points_better_takes_the_lead(leaders_matches):
    rng = np.random.default_rng(leaders_matches)
    entries = [("author", "bot", str(n), 0, 30) for n in range(19)]
    entries += [
        ("author", "bot", "best", 200, 300),
        ("leader", "leader", "1", 100, leaders_matches),
    ]
    firsts = [leaderboard(rng, entries)[0] for _ in range(RUNS)]
    led = np.mean([(row.version, row.rank) == ("best", 1) for row in firsts])
    print(f"it led in {led:.1%} of runs")
    assert led >= 0.9


@pytest.mark.parametrize("versions", [1, 2, 3, 5, 20, 100, 10_000])
def test_the_chance_that_any_version_scores_above_its_strength_is_under_5_percent(versions):
    assert versions * norm.cdf(score(0, 1, versions)) < 0.05
