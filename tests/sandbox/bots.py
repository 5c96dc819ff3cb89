"""Small bots, packed and run in real sandboxes."""

import io
import textwrap
from itertools import count
from pathlib import Path

from sixgun.runtime.archive import pack
from sixgun.runtime.project import find_project
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.environment import find_environment
from sixgun.sandbox.packing import contents_of
from sixgun.sandbox.prepared import prepare
from sixgun.v1.pipe_pb2 import ToBot
from sixgun.v1.play_service_pb2 import Turn
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome
from tests.runtime.folders import GAME, PROGRAM, write

PATIENCE_S = 120

_REPORTING = """
def act(turn):
    try:
        note = repr(work())
    except OSError as error:
        note = type(error).__name__ + " " + __import__("errno").errorcode[error.errno]
    answer(turn, action_id=0, note=note)
"""


def script(body):
    """A program that runs `body` on each turn. Its note is what that returns, or the OS error."""
    work = "def work():\n" + textwrap.indent(textwrap.dedent(body), "    ")
    return {"bot.py": PROGRAM % (work + _REPORTING), "bot.toml": 'run = ["python", "-S", "bot.py"]'}


def packed(name):
    archive = io.BytesIO()
    pack(contents_of(find_project(str(name)), GAME), archive)
    return archive.getvalue()


def ask(bot, turn_id=1):
    bot.send(ToBot(turn=Turn(match_id="m", turn_id=turn_id)))
    while not (message := bot.receive(PATIENCE_S)).HasField("answer"):
        pass
    return message.answer.note


def processes_named(name):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            found += [process] * (name.encode() in (process / "cmdline").read_bytes())
        except OSError:
            continue
    return found


class Bots:
    def __init__(self, folder):
        self.folder, self.environment = folder, find_environment()
        self._numbers, self._running = count(), []

    def prepare(self, files, entry="", **limits):
        folder = self.folder / f"bot{next(self._numbers)}"
        archive = packed(write(folder / "author", files) + entry)
        return prepare(io.BytesIO(archive), folder, self.environment, SandboxLimits(**limits))

    def start(self, bot, **limits):
        prepared = self.prepare(bot) if isinstance(bot, dict) else bot
        started = SandboxedBot(prepared, "bot", GAME, self.environment, SandboxLimits(**limits))
        self._running.append(started)
        started.wait_ready(PATIENCE_S)
        return started

    def finish(self, bot):
        self._running.remove(bot)
        return bot.finish(SandboxOutcome.STATUS_OK)

    def note(self, body, **limits):
        return ask(self.start(script(body), **limits))

    def close(self):
        for bot in list(self._running):
            self.finish(bot)
