"""What is joined from bytes must be what protobuf itself would have built."""

import pytest

from sixgun import games
from sixgun.engine import Referee, encode_turn, frame
from sixgun.lab import play
from sixgun.v1.play_service_pb2 import PlayResponse, Turn


@pytest.fixture(params=games.NAMES)
def log(request):
    return play(request.param, ["random"] * games.get(request.param).seats[-1], seed=3).log


def test_a_log_has_protobuf_s_own_bytes(log):
    assert frame(log.records()) == log.data


def test_a_turn_parses_as_the_message_that_keywords_build(log):
    game, name = log.game, log.header.game
    log.header.time_control.bank_ms = 30_000
    referee = Referee(log.header, log.ending.secret)
    step = referee.begin()
    for record in list(log.records())[2:-1]:
        for turn in step.opened:
            state, seat = referee.state, turn.seat
            [sent] = PlayResponse.FromString(encode_turn("m", referee, turn, 20_000_000)).messages
            assert sent.turn == Turn(
                match_id="m",
                turn_id=turn.id,
                view={name: state.view(seat)},
                legal=[{name: game.action(move)} for move in state.legal(seat)],
                legal_ids=state.legal(seat),
                default_action={name: game.action(state.default(seat))},
                default_id=state.default(seat),
                events=[{name: event} for event in turn.events()],
                left_ms=20_000,
                bank_ms=20_000,
            )
        decision = record.decision
        step = referee.play(decision.seat, game.action_id(getattr(decision.action, name)))
    assert referee.result == log.result


def test_a_turn_of_ids_lacks_only_the_actions(log):
    referee = Referee(log.header, log.ending.secret)
    turn = referee.begin().opened[0]
    whole, of_ids = (
        PlayResponse.FromString(encode_turn("m", referee, turn, 1000, ids_only)).messages[0].turn
        for ids_only in (False, True)
    )
    whole.ClearField("legal")
    whole.ClearField("default_action")
    assert of_ids == whole
