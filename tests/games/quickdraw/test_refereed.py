"""What the referee makes of sealed answers and withdrawn turns."""

from random import Random

import pytest

from sixgun.engine import Referee
from sixgun.games import PUBLIC
from sixgun.games.quickdraw import GAME, Action
from sixgun.v1.log_pb2 import Header


def seated(seed, **options):
    header = Header(
        game="quickdraw",
        options={"quickdraw": GAME.options(options)},
        time_control={"free_ms": 1000, "bank_ms": 30_000},
        players=[{}, {}],
        nonces=[bytes(32)] * 2,
    )
    referee = Referee(header, bytes([seed]) * 32)
    return referee, referee.begin()


def standing(referee, viewer):
    """All that a viewer would be told on connecting now."""
    view = referee.state.view(viewer).SerializeToString()
    if viewer == PUBLIC:
        return view
    turn = referee.turns.get(viewer)
    asked = turn and (turn.id, turn.events(), referee.state.legal(viewer))
    return view, asked, list(referee.unseen(viewer)), referee.bank_us(viewer)


def transcript(seed, fouls, order, gap_ms):
    """A match whose choices depend on the seed alone, and whose answers arrive in `order`."""
    referee, _ = seated(seed, fouls=fouls)
    choices, sent, now = Random(seed), [], 0
    while referee.result is None:
        sent.append([standing(referee, viewer) for viewer in (0, 1, PUBLIC)])
        moves = {seat: choices.choice(referee.state.legal(seat)) for seat in sorted(referee.turns)}
        *early, last = order(list(moves))
        for seat in early:
            before = standing(referee, last), standing(referee, PUBLIC)
            step = referee.play(seat, moves[seat], now)
            assert step.events == step.opened == step.withdrawn == []
            assert (standing(referee, last), standing(referee, PUBLIC)) == before
        now += gap_ms
        step = referee.play(last, moves[last], now, think_us=gap_ms * 1000)
        sent.append([told.public for told in step.events])
    return sent, referee.result


@pytest.mark.parametrize("fouls", ["refused", "called"])
@pytest.mark.parametrize("seed", range(3))
def test_the_order_and_timing_of_sealed_answers_change_nothing(seed, fouls):
    luck = Random(seed)
    expected = transcript(seed, fouls, sorted, 0)
    assert transcript(seed, fouls, reversed, 900) == expected
    assert transcript(seed, fouls, lambda seats: luck.sample(seats, len(seats)), 7) == expected


def test_a_withdrawn_turn_costs_nothing():
    fan = GAME.action_id(Action(fan_the_hammer={}))
    referee = next(filter(None, (until_seat_0_can_play(fan, seed) for seed in range(50))))
    stale = referee.turns[1]

    # Seat 1 has thought for far longer than its free second when the card lands.
    step = referee.play(0, fan, at_ms=20_000)

    assert step.withdrawn == [stale]
    fresh = referee.turns[1]
    assert fresh in step.opened
    assert fresh.id == stale.id + 1, "so an answer that cites the old id is known to be stale"
    assert str(fresh.events()[-1]) == "Seat 0 plays Fan the Hammer."
    assert referee.allowed_us(1) == 31_000_000
    assert [record.decision.seat for record in step.records] == [0]
    while referee.result is None:
        seat = max(referee.turns)
        referee.play(seat, referee.state.default(seat))
    assert (referee.result.seats[1].timeouts, referee.bank_us(1)) == (0, 30_000_000)


def until_seat_0_can_play(move, seed):
    referee, _ = seated(seed, pace="live")
    for seat in 1, 0, 0:
        if move not in referee.state.legal(0):
            referee.play(seat, referee.state.default(seat))
    return referee if move in referee.state.legal(0) and 1 in referee.turns else None
