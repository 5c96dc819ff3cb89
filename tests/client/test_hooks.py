"""How the runner calls a bot: in what order, how many at once, and what if it fails."""

import asyncio
import sys
import threading

import pytest

from sixgun.errors import BadBot
from sixgun.games import gunslingers
from sixgun.runtime import checker
from tests.client.script import GAME, scripted, turn, until, withdrawal


async def test_slow_turns_hold_up_neither_the_connection_nor_other_matches():
    slow = [f"slow{number}" for number in range(20)]
    all_thinking = threading.Barrier(len(slow) + 1)

    class Mixed(gunslingers.Bot):
        def act(self, turn):
            if turn.match.id in slow:
                all_thinking.wait(100)
            return turn.default

    async with scripted(Mixed, concurrency=32) as script:
        stream = await script.accept_stream()
        await stream.begin("before", *slow, "after")
        await stream.send(*(turn(each, 1) for each in ["before", *slow, "after"]))
        assert {(await stream.receive()).match_id for _ in range(2)} == {"before", "after"}
        await stream.begin("later")
        await stream.send(turn("later", 1))
        assert (await stream.receive()).match_id == "later"
        await asyncio.to_thread(all_thinking.wait, 100)
        answers = [await stream.receive() for _ in slow]
    assert {answer.match_id for answer in answers if not answer.failed} == set(slow)


@pytest.mark.parametrize("async_hooks", ["", "act", "on_start on_end", "on_start act on_end"])
async def test_hooks_keep_their_order_and_never_overlap(async_hooks):
    calls, permits = [], threading.Semaphore(0)

    def hook(name, value):
        def plain(self, argument):
            calls.append(name)
            permits.acquire()
            calls.append("done")
            return value(argument)

        async def awaited(self, argument):
            calls.append(name)
            await until(lambda: permits.acquire(blocking=False))
            calls.append("done")
            return value(argument)

        return awaited if name in async_hooks else plain

    class Ordered(gunslingers.Bot):
        on_start = hook("on_start", lambda _: None)
        act = hook("act", lambda turn: turn.default)
        on_end = hook("on_end", lambda _: None)

    async with scripted(Ordered) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        permits.release()
        await until(lambda: "act" in calls)
        await stream.send(stream.end("a"), stream.start("b"), turn("b", 1))
        await until(lambda: script.reporter.results)
        permits.release(5)
        while (await stream.receive()).match_id != "b":
            pass
        await stream.send(stream.end("b"))
        await script.finish(stream)
    assert calls == ["on_start", "done", "act", "done", "on_end", "done"] * 2


async def test_act_batch_gets_all_the_turns_that_are_ready():
    batches, gate, started = [], threading.Event(), []

    class Batcher(gunslingers.Bot):
        def on_start(self, match):
            started.append(match.id)

        @classmethod
        def act_batch(cls, turns):
            batches.append(sorted(turn.match.id for turn in turns))
            gate.wait()
            return [GAME.action(0) if turn.match.id == "c" else turn.default for turn in turns]

    async with scripted(Batcher, concurrency=8) as script:
        stream = await script.accept_stream()
        await stream.begin(*"abcde")
        await until(lambda: len(started) == 5)
        await stream.send(turn("a", 1))
        await until(lambda: batches)
        for match_id in "bcde":
            await stream.send(turn(match_id, 1))
        await stream.send(withdrawal("e", 1))
        await stream.begin("f")
        gate.set()
        failed = {
            answer.match_id: answer.failed for answer in [await stream.receive() for _ in "abcd"]
        }
        await stream.send(turn("e", 2))
        assert (await stream.receive()).turn_id == 2
    assert batches == [["a"], ["b", "c", "d"], ["e"]]
    assert failed == {"a": False, "b": False, "c": True, "d": False}
    (trouble,) = script.reporter.troubles
    assert "turn 1 of match c" in trouble


def raises(self, turn):
    turn.note("about to divide")
    return 1 / 0


async def raises_later(self, turn):
    await asyncio.sleep(0)
    return 1 / 0


async def cancels(self, turn):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("hooks", "words"),
    [
        ({"act": raises}, "return 1 / 0"),
        ({"act": raises_later}, "return 1 / 0"),
        ({"act": cancels}, "CancelledError"),
        ({"act": lambda self, turn: sys.exit(3)}, "SystemExit: 3"),
        ({"act": lambda self, turn: None}, "it returned None"),
        ({"act": lambda self, turn: GAME.action(0)}, f'"{GAME.action(0)}", which is not legal now'),
        ({"act_batch": classmethod(lambda cls, turns: [])}, "0 actions for 1 turns"),
        ({"act": raises, "__init__": lambda self: 1 / 0}, "Faulty.__init__ failed"),
    ],
)
async def test_a_fault_is_explained_and_the_server_is_told_at_once(hooks, words):
    bot = type("Faulty", (gunslingers.Bot,), hooks)
    async with scripted(bot, version="v") as script:
        stream = await script.accept_stream()
        await stream.begin("a")
        for turn_id in (1, 2):
            await stream.send(turn("a", turn_id))
            answer = await stream.receive()
            assert (answer.turn_id, answer.failed) == (turn_id, True)
            assert answer.note == ("about to divide" if hooks == {"act": raises} else "")
        await stream.send(stream.end("a"))
        await script.finish(stream)
    assert words in script.reporter.troubles[0]
    assert "threads.py" not in script.reporter.troubles[0]


async def test_a_failure_outside_act_costs_no_move():
    class Clumsy(gunslingers.Bot):
        def on_start(self, match):
            raise KeyError("start")

        def act(self, turn):
            return turn.default

        async def on_end(self, result):
            raise KeyError("end")

    async with scripted(Clumsy) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        assert not (await stream.receive()).failed
        await stream.send(stream.end("a"))
        assert (await script.finish(stream)).faults == 2


async def test_a_turn_that_never_returns_is_left_behind(monkeypatch):
    monkeypatch.setattr(checker, "STUCK_S", 0.01)
    entered, release = threading.Event(), threading.Event()

    class Hangs(gunslingers.Bot):
        def act(self, turn):
            if turn.match.id == "a":
                entered.set()
                release.wait()
            return turn.default

    async with scripted(Hangs) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        await until(entered.is_set)
        await stream.send(stream.end("a"), stream.start("b"), turn("b", 1))
        assert (await stream.receive()).match_id == "b"
    release.set()
    assert "Hangs.act is still running" in script.reporter.troubles[0]


async def test_setup_runs_once_and_before_connecting():
    loading, loaded = [], asyncio.Event()

    class Heavy(gunslingers.Bot):
        act = raises

        @classmethod
        async def setup(cls):
            loading.append(cls)
            await loaded.wait()

    async with scripted(Heavy) as one, scripted(Heavy) as two, scripted("random") as third:
        await until(lambda: loading)
        await third.accept_stream()  # It began last, so the others have had time to connect.
        assert one.streams.empty()
        assert two.streams.empty()
        loaded.set()
        await one.accept_stream()
        await two.accept_stream()
    assert loading == [Heavy]


async def test_a_failed_setup_stops_the_bot():
    bot = type("Unready", (gunslingers.Bot,), {"act": raises, "setup": lambda: 1 / 0})
    async with scripted(bot, version="v") as script:
        with pytest.raises(BadBot, match=r"(?s)Unready.setup failed.*ZeroDivisionError"):
            await script.playing


async def test_no_thread_outlives_play():
    before = set(threading.enumerate())

    class Plain(gunslingers.Bot):
        def act(self, turn):
            return turn.default

    def workers():
        return [each for each in set(threading.enumerate()) - before if each.name == "sixgun-bot"]

    async with scripted(Plain) as script:
        stream = await script.accept_stream()
        await stream.send(stream.start("a"), turn("a", 1))
        await stream.receive()
        assert workers()
    await until(lambda: not workers())
