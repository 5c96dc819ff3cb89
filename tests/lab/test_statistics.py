import numpy as np
import pytest

from sixgun.lab._arena.statistics import SequentialTest, interval


def matches(rng, share, deals, seats, luck):
    """Wins and losses with a true mean of `share`. The deal decides a fraction `luck` of them."""
    drawn = rng.random((deals, seats))
    if luck > 0:  # The cards favour one seat, so a deal's rotations pull against each other.
        by_deal = (rng.random((deals, 1)) + np.arange(seats) / seats) % 1
    else:  # The deal suits one bot in every seat.
        by_deal = rng.random((deals, 1))
    drawn = np.where(rng.random((deals, 1)) < abs(luck), by_deal, drawn)
    return (drawn < share).astype(float)


def coverage(share, deals, seats, luck, runs):
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(runs):
        low, high = interval(matches(rng, share, deals, seats, luck).ravel().tolist(), seats)
        covered += low <= share <= high
    return covered / runs


@pytest.mark.parametrize(
    ("share", "seats", "luck"),
    [(0.2, 2, 0), (0.35, 2, -0.8), (0.5, 2, 0.7), (0.65, 2, 0.4), (0.8, 2, 0.7), (0.25, 4, 0.5)],
)
def test_intervals_of_a_thousand_samples_cover_the_truth_93_to_97_times_in_100(share, seats, luck):
    assert 0.93 <= coverage(share, 1000, seats, luck, runs=1500) <= 0.97


@pytest.mark.parametrize("share", [0.002, 0.02, 0.98, 0.998])
@pytest.mark.parametrize("deals", [5, 100])
def test_intervals_hold_up_near_the_ends(share, deals):
    assert coverage(share, deals, 2, -0.5, runs=1000) >= 0.93


def test_single_matches_give_the_agresti_coull_interval():
    # (7 + z²/2) / (20 + z²) = 0.3742, give or take z * sqrt(0.3742 * 0.6258 / 23.84) = 0.1942.
    assert interval([1.0] * 7 + [0.0] * 13, 1) == pytest.approx((0.1799, 0.5684), abs=1e-4)


@pytest.mark.parametrize("deal", [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0]])
def test_samples_that_are_all_the_same_leave_room_for_an_unseen_outcome(deal):
    share = sum(deal) / 2
    unseen = 1 - 0.025 ** (1 / 50)
    low, high = interval(deal * 50, 2)
    assert low <= share - 0.98 * unseen * share
    assert high >= share + 0.98 * unseen * (1 - share)
    assert high - low < 0.1


def test_an_unfinished_deal_counts_for_its_matches():
    low, high = interval([1.0], 6)
    assert low < 1 / 6 and high > 0.99


def verdicts(share, seats, luck, runs, margin=0.05, limit=3000):
    rng = np.random.default_rng(2)
    found = []
    for _ in range(runs):
        test = SequentialTest(1 / seats, margin, 0.05)
        for sample in matches(rng, share, limit, seats, luck).mean(axis=1).tolist():
            if test.add(sample) != "undecided":
                break
        found.append(test.verdict)
    return {verdict: found.count(verdict) / runs for verdict in set(found)}


@pytest.mark.parametrize(("seats", "luck"), [(2, 0), (2, 0.8), (2, -0.8), (3, 0.5), (6, 0)])
def test_one_of_two_equal_bots_is_called_better_within_the_error_rate(seats, luck):
    found = verdicts(1 / seats, seats, luck, runs=2000, margin=0.1, limit=1000)
    assert 0 < found["better"] <= 0.05
    assert found["not better"] > 0.94


@pytest.mark.parametrize(("seats", "luck"), [(2, 0.5), (4, 0)])
def test_a_bot_better_by_the_margin_is_missed_within_the_error_rate(seats, luck):
    found = verdicts(1 / seats + 0.1, seats, luck, runs=2000, margin=0.1, limit=1000)
    assert 0 < found["not better"] <= 0.05
    assert found["better"] > 0.94
