from random import Random

import pytest

from sixgun.engine import Referee, frame, replay
from sixgun.errors import IllegalAction
from sixgun.lab import play
from sixgun.v1.log_pb2 import LogRecord, TimeControl
from sixgun_bots.uniform import Uniform

pytestmark = pytest.mark.quick


def refereed(seats, game="gunslingers", **options):
    log = play(game, [Uniform] * seats, seed=0, options=options).log
    log.header.time_control.CopyFrom(TimeControl(free_ms=1000, bank_ms=30_000))
    referee = Referee(log.header, log.ending.secret)
    referee.begin()
    return referee


def test_only_time_past_the_allowance_comes_from_the_bank():
    referee = refereed(2, rounds=9)
    for think_us, bank_us in [(999_999, 30_000_000), (3_500_000, 27_500_000), (99_000_000, 0)]:
        referee.play(0, referee.state.default(0), think_us=think_us)
        assert referee.bank_us(0) == bank_us
        if 1 in referee.turns:
            referee.play(1, referee.state.default(1))
    assert (referee.allowed_us(0), referee.allowed_us(1)) == (1_000_000, 31_000_000)


def test_an_illegal_move_changes_nothing():
    referee = refereed(2)
    turn, view = referee.turns[0], referee.state.view(0)
    for seat, move in [(0, -1), (1, referee.state.default(0))]:
        with pytest.raises(IllegalAction):
            referee.play(seat, move, think_us=9_000_000)
    assert (referee.turns, referee.state.view(0)) == ({0: turn}, view)
    assert referee.bank_us(0) == 30_000_000


def test_resigning_at_a_table_of_two_ends_the_match():
    referee = refereed(2)
    referee.resign(1)
    assert [(seat.rank, seat.forfeited) for seat in referee.result.seats] == [(1, False), (2, True)]
    assert not referee.turns


@pytest.mark.parametrize(("game", "options"), [("gunslingers", {"rounds": 8}), ("outlaws", {})])
def test_forfeited_seats_rank_last_and_are_never_asked_again(game, options):
    referee = refereed(4, game, **options)
    referee.resign(0)
    referee.resign(2)
    assert not referee.resign(0).records
    asked = set()
    while referee.result is None:
        (seat,) = referee.turns
        asked.add(seat)
        referee.play(seat, referee.state.default(seat))
    assert asked == {1, 3}
    seats = referee.result.seats
    assert (seats[0].rank, seats[2].rank, min(seats[1].rank, seats[3].rank)) == (4, 3, 1)


def test_the_last_seat_standing_wins_at_once():
    referee = refereed(3, rounds=8)
    referee.resign(2)
    referee.resign(0)
    assert [seat.rank for seat in referee.result.seats] == [2, 1, 3]


def with_a_seat_out():
    """A match of Outlaws that goes on without one of its seats, and that seat."""
    for seed in range(100):
        referee, rng = refereed(4, "outlaws", max_rounds=1000), Random(seed)
        while referee.result is None:
            if out := [seat for seat in range(4) if referee.state.is_out(seat)]:
                return referee, out[0]
            seat = next(iter(referee.turns))
            referee.play(seat, rng.choice(referee.state.legal(seat)))
    raise AssertionError("no seat went out")


def test_a_seat_that_is_out_keeps_its_place_if_it_leaves():
    referee, out = with_a_seat_out()
    assert referee.resign(out).logged == b""
    first, second, last = (seat for seat in range(4) if seat != out)
    referee.resign(first)
    referee.resign(second)
    while referee.result is None:
        referee.play(last, referee.state.default(last))
    seats = referee.result.seats
    assert not seats[out].forfeited
    assert [seats[seat].rank for seat in (last, out, second, first)] == [1, 2, 3, 4]


def test_a_stored_resignation_of_a_seat_that_was_out_still_replays():
    referee, out = with_a_seat_out()
    record = LogRecord(resignation={"seat": out})
    replay(referee, record, frame([record]), referee.decisions + 2)
    assert referee.has_forfeited(out)
