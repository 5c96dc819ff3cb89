"""A bot's process as online play drives it."""

import asyncio
import os

import pytest

from sixgun import lab
from sixgun.client._play.reconnector import until_first
from sixgun.engine import wrap
from sixgun.runtime import pipes
from sixgun.runtime.aio import AsyncBotProcess
from sixgun.runtime.launch import Command
from sixgun.runtime.process import BotFailed, BotProcess
from sixgun.runtime.project import find_project
from sixgun.v1 import play_service_pb2 as pb
from sixgun.v1.game_pb2 import GameView
from sixgun.v1.pipe_pb2 import ToBot
from tests.runtime.folders import GAME, PASSIVE, program, write


def first_turn():
    log = lab.play(GAME, ["random"] * 2, seed=0).log
    turn, _ = next(iter(log.turns(0)))
    message = pb.Turn(
        match_id=log.header.match_id,
        turn_id=1,
        view=wrap(GameView, GAME, turn.view),
        legal_ids=turn.moves,
        default_id=turn.default_move,
    )
    return pb.Start(header=log.header, nonce=bytes(32)), message


async def next_message(bot):
    messages = asyncio.Queue()
    listening = asyncio.create_task(bot.listen(lambda it: it and messages.put_nowait(it)))
    await until_first(listening, first := asyncio.create_task(messages.get()))
    return first.result()


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("kind", ["python", "program"])
async def test_a_wrapped_bot_answers_on_an_event_loop(tmp_path, monkeypatch, kind, threaded):
    if threaded:
        monkeypatch.setattr(pipes, "open_pipes", pipes.ThreadedPipes)
    name = program(tmp_path) if kind == "program" else write(tmp_path, {"b.py": PASSIVE}) + "/b.py"

    def in_a_shell(command):
        argv = ["sh", "-c", 'touch "$0"; exec "$@"', str(tmp_path / "wrapped"), *command.argv]
        return Command(argv, command.cwd, command.env, command.pass_fds)

    bot = AsyncBotProcess(BotProcess(find_project(name), GAME, wrap=in_a_shell))
    try:
        await bot.wait_ready()
        start, turn = first_turn()
        bot.process.send(ToBot(start=start))
        bot.process.send(ToBot(turn=turn))
        answer = (await next_message(bot)).answer
        assert (answer.turn_id, answer.action_id) == (1, turn.default_id)
        assert (tmp_path / "wrapped").exists()
        os.kill(bot.process.pid, 9)
        with pytest.raises(BotFailed, match="signal 9"):
            await next_message(bot)
    finally:
        await bot.close()


def test_writing_to_a_bot_that_does_not_read_never_blocks(tmp_path):
    name = program(tmp_path, "def ready(setup): say(ready={}); time.sleep(600)")
    process = BotProcess(find_project(name), GAME)
    try:
        process.wait_ready()
        process.send(ToBot(turn=pb.Turn(match_id="x" * 500_000)))
        assert process.receive(0.01) is None
    finally:
        process.close(busy=True)
    assert not process.is_running
