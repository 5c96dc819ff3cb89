"""Saving logs, when the server's copy is not what it should be."""

import asyncio

import pytest

from sixgun import lab
from sixgun.client import ServerError, Tally, Unreachable
from sixgun.client._play.log_saver import LogSaver
from sixgun.engine import ending_for, frame
from sixgun.match import parse_log
from sixgun.v1.log_pb2 import LogRecord
from sixgun.v1.play_service_pb2 import End
from tests.client.script import RecordingReporter

HONEST = lab.play("gunslingers", ["random", "random"], seed=1).log


def forged():
    """Its hash is right, but a decision is missing."""
    before = frame([record for number, record in enumerate(HONEST.records()) if number != 2][:-1])
    ending = ending_for(before, HONEST.result, HONEST.ending.secret)
    return parse_log(before + frame([LogRecord(ending=ending)]))


class FakeClient:
    def __init__(self, *answers):
        self.answers = list(answers)

    def log(self, match_id):
        if isinstance(answer := self.answers.pop(0), Exception):
            raise answer
        return answer

    def notes(self, match_id):
        return []

    def close(self):
        pass


async def save(folder, told, *answers):
    reporter, tally = RecordingReporter(), Tally()
    client, slept = FakeClient(*answers), []

    async def sleep(seconds):
        slept.append(seconds)

    saver = LogSaver(folder, lambda: client, reporter, tally, lambda: sum(slept), sleep)
    saver.add(End(header=told.header, ending=told.ending))
    working = asyncio.create_task(saver.run())
    await saver.wait_until_idle()
    working.cancel()
    assert tally.unverified == len(reporter.troubles)
    return reporter.troubles, [path.suffix for path in folder.iterdir()]


async def test_a_log_is_waited_for_while_the_server_is_away(tmp_path):
    failures = [Unreachable("away"), ServerError("a gateway's 404")] * 50
    assert await save(tmp_path, HONEST, *failures, HONEST) == ([], [".sglog"])


async def test_a_log_is_not_waited_for_without_end(tmp_path):
    (trouble,), suffixes = await save(tmp_path, HONEST, *[Unreachable("away")] * 200, HONEST)
    assert (trouble.endswith("was not saved: away"), suffixes) == (True, [])


@pytest.mark.parametrize(
    ("told", "words"), [(HONEST, "not what the bot was told"), (forged(), "altered: record")]
)
async def test_a_false_log_is_denounced_and_set_aside(tmp_path, told, words):
    (trouble,), suffixes = await save(tmp_path, told, forged())
    assert words in trouble
    assert suffixes == [".rejected"]
