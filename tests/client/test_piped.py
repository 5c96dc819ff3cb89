"""Bots in processes of their own, against a scripted server."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import pytest

from sixgun.client import find_endpoint, play_matches
from sixgun.errors import BadBot
from sixgun.runtime import checker
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.checker import BotFailed, Cause
from sixgun.runtime.process import BotProcess
from sixgun.runtime.project import find_project
from sixgun.v1 import play_service_pb2 as pb
from tests.client.script import (
    GAME,
    goodbye,
    offer,
    script_server,
    scripted,
    turn,
    until,
    withdrawal,
)

PROGRAM = """
import json, sys, time

for line in sys.stdin:
    message = json.loads(line)
    if "setup" in message:
        move = int(message["setup"]["params"]["move"])
        print('{"ready": {}}', flush=True)
    if turn := message.get("turn"):
        ids = {"match_id": turn["match_id"], "turn_id": turn["turn_id"]}
        reply = {"answer": ids | {"action_id": move, "note": f"turn {turn['turn_id']}"}}
        match turn["match_id"]:
            case "crash": sys.exit(3)
            case "hang": time.sleep(600)
            case "illegal": reply["answer"]["action_id"] = 9
            case "stray": print("hello", "again", '{"answer": {"action_id": 1}}', sep="\\n")
            case "resign": reply = {"resign": {"match_id": "resign"}}
        print(json.dumps(reply), flush=True)
"""
PYTHON = """
import asyncio, threading, time
from pathlib import Path
from sixgun.games import AnyBot

HERE = Path(__file__).parent

class Patient(AnyBot):
    def act(self, turn):
        (HERE / "thinking").touch()
        while turn.match.id == "slow" and turn.seconds_left < 1000:
            time.sleep(0.005)
        turn.note(threading.current_thread().name)
        return turn.default

    def on_end(self, result):
        (HERE / "ended").touch()

class Dreamer(AnyBot):
    def act(self, turn):
        (HERE / f"thinking{turn.id}").touch()
        while turn.id % 2 and turn.seconds_left:
            time.sleep(0.005)
        return turn.default

class Ponderer(AnyBot):
    async def act(self, turn):
        async def ponder():
            while not (HERE / "answered").exists():
                await asyncio.sleep(0.005)
            (HERE / "pondered").touch()

        self.task = asyncio.create_task(ponder())
        return turn.default
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "bot.py").write_text(PROGRAM)
    run = json.dumps([sys.executable, "-S", "bot.py"])
    (tmp_path / "bot.toml").write_text(f"run = {run}\n[params]\nmove = 1\n")
    return str(tmp_path)


@pytest.fixture
def python(tmp_path):
    (tmp_path / "bots.py").write_text(PYTHON)
    return f"{tmp_path / 'bots.py'}:"


def answered(match_id, turn_id, move=1):
    return pb.Answer(match_id=match_id, turn_id=turn_id, action_id=move, note=f"turn {turn_id}")


async def test_a_program_gets_parameters_notes_and_reconnection(program):
    async with scripted(f"{program},move=3") as script, scripted(program) as plain:
        first = await script.accept_stream()
        assert first.hello.version != (await plain.accept_stream()).hello.version
        await first.begin("a")
        await first.send(turn("a", 1))
        assert await first.receive() == answered("a", 1, 3)
        first.drop()
        second = await script.accept_stream()
        await second.send(second.start("a"), turn("a", 1))
        assert await second.receive() == answered("a", 1, 3)
        await second.send(second.end("a"))
        tally = await script.finish(second)
    assert (tally.matches, tally.decisions, script.reporter.troubles) == (1, 1, [])


async def test_a_programs_mistakes_are_named_and_it_plays_on(program):
    async with scripted(program) as script:
        stream = await script.accept_stream()
        await stream.begin("illegal", "stray", "resign")
        await stream.send(turn("illegal", 1), turn("stray", 1), turn("resign", 1))
        assert (await stream.receive()).failed
        assert await stream.receive() == answered("stray", 1)
        assert await stream.receive() == pb.Resign(match_id="resign")
        stream.drop()
        stream = await script.accept_stream()
        await stream.send(stream.start("resign"))
        assert await stream.receive() == pb.Resign(match_id="resign")
    illegal, stray, ids = script.reporter.troubles
    assert illegal.startswith(f"{program} failed on turn 1 of match illegal")
    assert ("'hello'" in stray, "match_id and turn_id" in ids) == (True, True)


async def test_a_program_that_exits_is_started_again_but_not_for_ever(program):
    async with scripted(program, concurrency=2) as script:
        stream = await script.accept_stream()
        await stream.begin("crash", "a")
        await stream.send(turn("crash", 1))
        assert (await stream.receive()).failed
        await stream.send(turn("a", 1))
        assert await stream.receive() == answered("a", 1)
        for turn_id in (2, 3, 4):
            await stream.send(turn("crash", turn_id))
            assert (await stream.receive()).failed
        await stream.send(turn("crash", 5))
        with pytest.raises(BadBot, match=r"4 times in a row: .*exit status 3"):
            await script.playing
    assert "is being started again" in script.reporter.troubles[0]


async def test_a_hung_program_is_started_again_and_an_edited_one_then_leaves(
    program, tmp_path, monkeypatch
):
    monkeypatch.setattr(checker, "STUCK_S", 0.01)
    async with scripted(program) as script:
        stream = await script.accept_stream()
        (tmp_path / "bot.py").write_text(f"{PROGRAM}# edited")
        await stream.send(stream.start("hang"), turn("hang", 1), withdrawal("hang", 1, True))
        await stream.send(stream.end("hang"), stream.start("a"), turn("a", 1))
        assert [await stream.receive(), await stream.receive()] == [pb.Leave(), answered("a", 1)]
        await stream.send(stream.end("a"), goodbye(pb.Goodbye.REASON_FINISHED))
        with pytest.raises(BadBot, match="have changed"):
            await script.playing
    _, silence, hang = script.reporter.troubles
    assert ("flush" in silence, "still running" in hang) == (True, True)


@pytest.mark.parametrize(("concurrency", "thread"), [(1, "MainThread"), (2, "sixgun-bot")])
async def test_a_python_bots_clock_is_renewed_and_its_on_end_is_waited_for(
    python, tmp_path, concurrency, thread
):
    async with scripted(f"{python}Patient", concurrency=concurrency) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("slow"), turn("slow", 1))
        await until((tmp_path / "thinking").exists)
        if concurrency > 1:
            await stream.send(stream.start("quick"), turn("quick", 1))
            assert (await stream.receive()).match_id == "quick"
            await stream.send(stream.end("quick"))
        again = turn("slow", 1)
        again.turn.left_ms = 9_000_000
        await stream.send(again)
        assert (await stream.receive()).note == thread
        await stream.send(stream.end("slow"))
        assert (await script.finish(stream)).faults == 0
    assert (tmp_path / "ended").exists()


@pytest.mark.parametrize("first_line", ["", "import select; vars(select).pop('epoll', None)"])
async def test_a_thinking_bot_sees_its_turn_withdrawn_with_or_without_epoll(tmp_path, first_line):
    (tmp_path / "bot.py").write_text(first_line + PYTHON)
    async with scripted(f"{tmp_path / 'bot.py'}:Dreamer") as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"))
        for turn_id in (1, 3):
            slow = turn("a", turn_id)
            slow.turn.left_ms = 9_000_000
            await stream.send(slow)
            await until((tmp_path / f"thinking{turn_id}").exists)
            await stream.send(withdrawal("a", turn_id, False), turn("a", turn_id + 1))
            assert (await stream.receive()).turn_id == turn_id + 1


async def test_a_bots_own_tasks_run_between_its_turns(python, tmp_path):
    async with scripted(f"{python}Ponderer") as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        await stream.receive()
        (tmp_path / "answered").touch()
        await until((tmp_path / "pondered").exists)


async def test_a_program_that_hangs_through_its_last_match_ends_quietly(program, monkeypatch):
    monkeypatch.setattr(checker, "STUCK_S", 0.05)
    errors = []
    asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
    async with scripted(program, matches=1) as script:
        stream = await script.accept_stream()
        await stream.begin("hang")
        await stream.send(turn("hang", 1), withdrawal("hang", 1, True), stream.end("hang"))
        await stream.send(goodbye(pb.Goodbye.REASON_FINISHED))
        # Ending the hung process takes longer than the bot is given to be heard from.
        assert (await script.playing).matches == 1
    assert not errors


@asynccontextmanager
async def leg(program, count, **options):
    bot = AsyncBotProcess(BotProcess(find_project(program), GAME))
    try:
        await bot.wait_ready()
        async with script_server() as script:
            script.ends, script.process = [], bot.process
            place = find_endpoint(script.address), "t", pb.Hello(concurrency=1), script.reporter
            playing = play_matches(bot, GAME, *place, count, script.ends.append, **options)
            script.playing = asyncio.create_task(playing)
            try:
                yield script, await script.accept_stream()
            finally:
                script.playing.cancel()
                await asyncio.wait([script.playing])
    finally:
        await bot.close(busy=True)


async def test_one_process_plays_a_workers_leg(program):
    async with leg(program, 2) as (script, stream):
        assert (stream.hello.match_limit, stream.hello.keeps_clock) == (2, True)
        for match_id in "ab":
            await stream.begin(match_id)
            await stream.send(turn(match_id, 1))
            answer = await stream.receive()
            assert answer.spent_us > 0
            answer.spent_us = 0
            assert answer == answered(match_id, 1)
            await stream.send(stream.end(match_id))
        await stream.send(offer("unwanted"))
        await script.playing
    assert script.ends == [stream.end(match_id).end for match_id in "ab"]


async def test_the_server_may_end_a_leg_early(program):
    async with leg(program, 1000) as (script, stream):
        await stream.send(goodbye(pb.Goodbye.REASON_FINISHED))
        await script.playing
        assert script.streams.empty()


@pytest.mark.parametrize(
    ("match_id", "cause", "words"),
    [("crash", Cause.EXIT, "exit status 3"), ("illegal", Cause.ERROR, "not among")],
)
async def test_a_legs_failure_is_raised_with_its_evidence(program, match_id, cause, words):
    async with leg(program, 2, strict=lambda: True) as (script, stream):
        await stream.begin(match_id)
        await stream.send(turn(match_id, 1))
        with pytest.raises(BotFailed, match=words) as caught:
            await script.playing
    assert (caught.value.cause, caught.value.is_bots) == (cause, True)


async def test_a_worker_times_a_turn_out_by_the_bots_own_time(program):
    async with leg(program, 1, strict=lambda: True) as (script, stream):
        now = [0.0]
        script.process.own_time = lambda: now[0]
        await stream.begin("hang")
        await stream.send(turn("hang", 1))
        await until(lambda: script.process.checker.open)
        now[0] = 601.0
        answer = await stream.receive()
        assert (answer.failed, answer.spent_us) == (True, 601_000_000)
        assert list(script.process.checker.late) == [("hang", 1)]
