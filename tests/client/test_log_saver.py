"""Saving logs, when the server's copy is not what it should be."""

import asyncio

import pytest

from sixgun import lab
from sixgun.client import Tally, Unreachable
from sixgun.client._play.log_saver import LogSaver
from sixgun.engine import ending_for, frame
from sixgun.match import parse_log
from sixgun.v1.log_pb2 import LogRecord
from sixgun.v1.play_service_pb2 import End
from tests.client.script import Heard

HONEST = lab.play("gunslingers", ["random", "random"], seed=1).log


def forged():
    """Its hash is right, but a decision is missing."""
    before = frame([record for number, record in enumerate(HONEST.records()) if number != 2][:-1])
    ending = ending_for(before, HONEST.result, HONEST.ending.secret)
    return parse_log(before + frame([LogRecord(ending=ending)]))


class Serves:
    def __init__(self, *answers):
        self.answers = list(answers)

    def log(self, match_id):
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer

    def notes(self, match_id):
        return []


async def keep(folder, told, *answers):
    heard, tally = Heard(), Tally()
    saver = LogSaver(folder, Serves(*answers), heard, tally)
    saver.add(End(header=told.header, ending=told.ending))
    working = asyncio.create_task(saver.run())
    await saver.wait_until_idle()
    working.cancel()
    assert tally.unverified == len(heard.troubles)
    return heard.troubles, [path.suffix for path in folder.iterdir()]


async def test_a_log_is_waited_for_while_the_server_is_away(tmp_path):
    assert await keep(tmp_path, HONEST, Unreachable("away"), HONEST) == ([], [".sglog"])


@pytest.mark.parametrize(
    ("told", "words"), [(HONEST, "not what the bot was told"), (forged(), "altered: record")]
)
async def test_a_false_log_is_denounced_and_set_aside(tmp_path, told, words):
    (trouble,), suffixes = await keep(tmp_path, told, forged())
    assert words in trouble
    assert suffixes == [".rejected"]
