"""What the pipe checker makes of a bot's output, with no process."""

import json

import pytest

from sixgun.runtime.checker import Cause, PipeChecker
from sixgun.runtime.protocol import json_line
from sixgun.v1.pipe_pb2 import FromBot, ToBot
from tests.runtime.folders import GAME

pytestmark = pytest.mark.quick


def ready(game=GAME):
    checker = PipeChecker("mine", game, is_program=True, is_json=True)
    assert not hear(checker, {"ready": {"python": {"handles_end": True}}})
    return checker


def hear(checker, *messages):
    checker.feed("".join(f"{json.dumps(each)}\n" for each in messages).encode())
    return [checker.inbox.popleft() for _ in range(len(checker.inbox))]


def answer(match_id, turn_id, **fields):
    return {"answer": {"match_id": match_id, "turn_id": turn_id, **(fields or {"action_id": 1})}}


def test_only_the_first_answer_to_an_open_turn_counts():
    checker = ready()
    checker.asked("a", 1, [1])
    checker.sent(ToBot(withdrawal={"match_id": "a", "turn_id": 1}))
    checker.asked("a", 2, [1])
    counted, warning = hear(checker, answer("a", 1), answer("a", 2), answer("a", 2))
    assert counted == FromBot(**answer("a", 2))
    assert "twice" in warning.warning
    assert not (checker.open or checker.late or checker.unheard)


def test_an_answer_that_names_no_turn_fails_one_only_if_it_can_mean_no_other():
    checker = ready()
    checker.asked("a", 1, [1])
    checker.asked("b", 1, [1])
    (warning,) = hear(checker, answer("", 0))
    assert "match_id and turn_id" in warning.warning
    _, fault, failed = hear(checker, answer("a", 1), answer("", 0))
    assert (fault.fault.kind, failed) == ("wrong turn", FromBot(**answer("b", 1, failed=True)))


def test_a_program_cannot_pass_for_a_python_bot():
    checker = ready()
    checker.sent(ToBot(end={}))
    hear(checker, {"fault": {"kind": "interrupted"}})
    assert (checker.hooks_owed, checker.failure) == (0, None)


def test_a_plug_in_games_action_is_read_under_its_name(kuhn):
    checker = ready(kuhn)
    for move in range(kuhn.action_count):
        asked = ToBot(turn={"match_id": "a", "turn_id": 1, "legal_ids": [move], "default_id": move})
        checker.sent(asked)
        (action,) = json.loads(json_line(asked, kuhn))["turn"]["legal"]
        (message,) = hear(checker, answer("a", 1, action=action))
        assert (list(action), message.answer.action_id) == (["kuhn"], move)
        assert not message.answer.failed


def test_the_first_failure_stands():
    checker = ready()
    checker.output_ended(-9)
    checker.fail("closed", "its process was closed", Cause.STOPPED)
    failure = checker.failure
    assert (failure.cause, failure.exit_status, failure.is_bots) == (Cause.EXIT, -9, True)
