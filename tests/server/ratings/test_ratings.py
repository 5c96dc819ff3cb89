from itertools import permutations

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import spearmanr

from sixgun_server.ratings.fit import PRIOR_SD, Z_95, fit
from sixgun_server.ratings.pairs import PairTotals
from tests.server.ratings.simulation import ELO, fitted, history, play, simulate


@pytest.mark.parametrize("seats", [2, 4])
def test_ratings_follow_the_truth_and_their_intervals_cover_it(seats):
    rng = np.random.default_rng(seats)
    correlations, covered = [], []
    for _ in range(100):
        truth, tables, ranks = simulate(rng, seats)
        result = fitted(tables, ranks)
        correlations.append(spearmanr(truth, result.ratings).statistic)
        covered.append(np.abs(result.ratings - truth) <= Z_95 * result.errors)
    print(f"covered {np.mean(covered):.1%}, least rank correlation {min(correlations):.3f}")
    assert min(correlations) >= 0.9
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize(("seats", "tolerance"), [(2, 1e-6), (4, 0.1), (5, 0.1)])
def test_the_errors_are_those_of_a_sandwich_summed_match_by_match(seats, tolerance):
    _, tables, ranks = simulate(np.random.default_rng(7), seats)
    ranks = np.maximum(ranks, 1 + (np.arange(len(ranks)) % 5 == 0)[:, None])  # some ties
    result = fitted(tables, ranks)

    strengths, prior = result.ratings / ELO, np.eye(20) * (ELO / PRIOR_SD) ** 2
    gradients, information = np.zeros((len(tables), 20)), np.zeros((20, 20))
    for seat, other in permutations(range(seats), 2):
        me, them = tables[:, seat], tables[:, other]
        chance = expit(strengths[me] - strengths[them])
        score = (1 + np.sign(ranks[:, other] - ranks[:, seat])) / 2
        gradients[np.arange(len(tables)), me] += (score - chance) / (seats - 1)
        np.add.at(information, (me, me), chance * (1 - chance) / (seats - 1))
        np.add.at(information, (me, them), -chance * (1 - chance) / (seats - 1))
    bread = (np.eye(20) - 1 / 20) @ np.linalg.inv(information + prior)
    upset = information / np.minimum.outer(information.diagonal(), information.diagonal())
    meat = gradients.T @ gradients + prior + upset - np.diag(upset.sum(axis=1))
    exact = ELO * np.sqrt((bread @ meat @ bread.T).diagonal())

    assert gradients.sum(axis=0) == pytest.approx(prior @ strengths, abs=1e-5)
    assert result.errors == pytest.approx(exact, rel=tolerance)
    assert result.errors.mean() == pytest.approx(exact.mean(), rel=tolerance / 5)


@pytest.mark.parametrize("seats", [2, 4])
def test_shuffling_the_results_changes_nothing(seats):
    rng = np.random.default_rng(3)
    _, tables, ranks = simulate(rng, seats)
    shuffled = PairTotals(seats)
    for some in np.array_split(rng.permutation(len(tables)), 7):
        order = rng.permutation(seats)
        shuffled.add(tables[some][:, order], ranks[some][:, order])
        shuffled.pairs()
    before, after = fitted(tables, ranks), fit(shuffled, 20)
    assert np.array_equal(before.ratings, after.ratings)
    assert np.array_equal(before.errors, after.errors)


@pytest.mark.parametrize("wins", [1, 30, 100_000])
def test_an_unbeaten_bot_has_a_finite_rating_and_a_wide_interval(wins):
    result = fitted([[0, 1]] * wins, [[1, 2]] * wins)
    assert 50 < result.ratings[0] < 1200
    assert result.ratings[1] == pytest.approx(-result.ratings[0])
    assert 50 < result.errors[0] < PRIOR_SD


def test_three_wins_in_four_are_191_points():
    ratings = fitted([[0, 1]] * 40_000, [[1, 2], [1, 2], [1, 2], [2, 1]] * 10_000).ratings
    assert ratings[0] - ratings[1] == pytest.approx(400 * np.log10(3), abs=0.1)


def test_a_tie_is_half_a_win():
    tied = fitted([[0, 1]] * 4, [[1, 2], [1, 2], [1, 1], [1, 1]])
    split = fitted([[0, 1]] * 4, [[1, 2], [1, 2], [1, 2], [2, 1]])
    assert tied.ratings == pytest.approx(split.ratings)
    assert fitted([[0, 1]] * 50, [[1, 1]] * 50).ratings == pytest.approx([0, 0])


def test_a_match_counts_once_for_a_seat_whatever_the_table():
    # Beating three bots at one table, 30 times, is as much as beating each alone 10 times.
    together = fitted([[0, 1, 2, 3]] * 30, [[1, 2, 2, 2]] * 30)
    apart = fitted([[0, 1], [0, 2], [0, 3]] * 10, [[1, 2]] * 30)
    assert np.diff(together.ratings) == pytest.approx(np.diff(apart.ratings), abs=1e-6)


def test_a_newcomer_hardly_moves_the_others_or_widens_their_intervals():
    tables, ranks = [[0, 1]] * 200, [[1, 2], [2, 1]] * 100
    before, after = fitted(tables, ranks), fitted([*tables, [2, 0]], [*ranks, [1, 2]])
    assert after.ratings[:2] == pytest.approx(before.ratings, abs=5)
    assert after.errors[:2] == pytest.approx(before.errors, rel=0.15)
    assert after.errors[2] > 200


def test_pools_that_never_met_are_not_claimed_to_be_comparable():
    tables, ranks = [[0, 1], [2, 3]] * 2000, [[1, 2], [1, 2], [2, 1], [1, 1]] * 1000
    apart = fitted(tables, ranks)
    assert apart.ratings[2] + apart.ratings[3] == pytest.approx(0, abs=1e-3)
    # Only the prior places one pool of two against the other.
    assert apart.errors == pytest.approx([PRIOR_SD / 2] * 4, abs=1)
    joined = fitted(tables + [[1, 2]] * 2000, ranks + [[1, 2], [2, 1]] * 1000)
    assert joined.errors.max() < 15


def test_thousands_of_versions_that_each_met_only_their_contemporaries():
    rng = np.random.default_rng(5)
    truth = rng.normal(0, 200, 3000)
    first = rng.integers(0, 3000, 150_000)
    tables = np.column_stack((first, (first + rng.integers(1, 30, len(first))) % 3000))
    result = fitted(tables, play(rng, truth, tables))
    assert spearmanr(truth, result.ratings).statistic > 0.9
    assert np.mean(np.abs(result.ratings - truth + truth.mean()) <= Z_95 * result.errors) > 0.92


@pytest.mark.parametrize(
    ("bots", "versions", "seats", "tolerance"),
    [(150, 5, 2, 0.02), (30, 25, 4, 0.05), (6, 180, 2, 0.1)],
)
def test_sampled_errors_are_close_to_the_exact_ones(monkeypatch, bots, versions, seats, tolerance):
    _, tables, ranks = history(np.random.default_rng(1), bots, versions, 40_000, seats)
    sampled = fitted(tables, ranks)
    monkeypatch.setattr("sixgun_server.ratings.fit._MOST_PLAYERS_EXACT", 10_000)
    off = sampled.errors / fitted(tables, ranks).errors - 1
    print(f"{len(off)} versions: 99% are within {np.quantile(np.abs(off), 0.99):.1%}")
    assert 0 < np.quantile(np.abs(off), 0.99) <= tolerance
    assert abs(off.mean()) <= tolerance / 4


def test_sampled_intervals_cover_the_truth():
    covered = []
    for seed in range(5):
        truth, tables, ranks = history(np.random.default_rng(seed), 200, 5, 60_000)
        result = fitted(tables, ranks)
        centre = np.average(truth, weights=np.minimum(np.bincount(tables.ravel()), 30))
        covered += list(np.abs(result.ratings - truth + centre) <= Z_95 * result.errors)
    print(f"covered {np.mean(covered):.1%}")
    assert 0.93 <= np.mean(covered) <= 0.97


def test_the_totals_follow_the_pairs_and_not_the_matches():
    _, tables, ranks = simulate(np.random.default_rng(1), 4)
    by_pair = PairTotals(4)
    for _ in range(20):
        by_pair.add(tables, ranks)
    assert len(by_pair.pairs().met) == 20 * 19
    assert by_pair.pairs().met.sum() == 20 * len(tables) * 4 * 3
