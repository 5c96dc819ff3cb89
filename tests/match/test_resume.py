"""A referee resumes from a log, and refuses a damaged one."""

from random import Random

import pytest

from sixgun import games
from sixgun._wire import varint
from sixgun.engine import Referee, frame, resume
from sixgun.errors import SixgunError
from sixgun.lab import play
from sixgun.v1.log_pb2 import Decision, LogRecord, TimeControl

pytestmark = pytest.mark.quick


def begun(game, seed):
    seats = games.get(game).seats[-1]
    log = play(game, ["random"] * seats, seed=seed).log
    log.header.time_control.CopyFrom(TimeControl(free_ms=1000, bank_ms=30_000))
    referee = Referee(log.header, log.ending.secret)
    return (
        referee,
        frame([LogRecord(header=log.header)]) + referee.begin().logged,
        log.ending.secret,
    )


def played(referee, rng, moves, mishaps):
    data = b""
    for number in range(moves):
        if referee.result is not None:
            break
        seat, at_ms = rng.choice(list(referee.turns)), number * 40_000
        if rng.random() < mishaps:
            data += rng.choice([referee.time_out] * 4 + [referee.resign])(seat, at_ms).logged
        else:
            move, think_us = rng.choice(referee.state.legal(seat)), rng.choice([0, 9, 2_000_000])
            data += referee.play(seat, move, at_ms, think_us).logged
    return data


def position(referee):
    seats = range(len(referee.header.players))
    return (
        referee.decisions,
        referee.result,
        {seat: (turn.id, turn.events()) for seat, turn in referee.turns.items()},
        [(referee.state.view(s), referee.bank_us(s), referee.unseen(s)) for s in seats],
    )


def outcome(function, *args):
    try:
        return position(function(*args))
    except SixgunError as error:
        return str(error)


@pytest.mark.parametrize("game", games.NAMES)
def test_a_match_resumes_where_it_stood(game):
    for seed in range(8):
        referee, log, secret = begun(game, seed)
        log += played(referee, Random(seed), 8 * seed, mishaps=0.15)
        assert position(resume(log, secret)) == position(referee)


@pytest.mark.parametrize("game", games.NAMES)
def test_damage_is_refused(game):
    referee, start, secret = begun(game, 2)
    rng, refused = Random(2), 0
    log = start + played(referee, rng, 12, mishaps=0.1)
    for _ in range(200):
        at = rng.randrange(len(start), len(log))
        damaged = log[:at] + rng.choice([b"", b"\xff" * 12, rng.randbytes(1) + log[at + 1 :]])
        refused += isinstance(outcome(resume, damaged, secret), str)
    assert refused > 150


def test_a_record_with_its_fields_in_another_order_resumes():
    referee, log, secret = begun("gunslingers", 3)
    (seat,) = referee.turns
    [record] = referee.play(seat, referee.state.default(seat), at_ms=5).records
    record.decision.ClearField("at_ms")
    body = record.SerializeToString() + LogRecord(decision=Decision(at_ms=5)).SerializeToString()
    log += varint(len(body)) + body
    assert position(resume(log, secret)) == position(referee)
