"""Writing small bots to disk."""

import json
import sys
import textwrap

from sixgun import games
from sixgun.runtime.process import BotProcess
from sixgun.sandbox.launcher import find_bot_project

GAME = games.get("gunslingers")
HEAD = "from sixgun.games import AnyBot, gunslingers as g\n"
PASSIVE = HEAD + "class B(AnyBot):\n    def act(self, turn): return turn.default\n"

PROGRAM = """\
import json, os, sys, time
def say(**message): print(json.dumps(message), flush=True)
def ready(setup): say(ready={})
def answer(turn, **more):
    more = more or {"action_id": turn["default_id"]}
    say(answer={"match_id": turn["match_id"], "turn_id": turn["turn_id"], **more})
def act(turn): answer(turn)
%s
for line in sys.stdin:
    message = json.loads(line)
    if "setup" in message:
        PARAMS = message["setup"]["params"]
        ready(message["setup"])
    elif "turn" in message:
        act(message["turn"])
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return str(folder)


def program(folder, code="", toml=""):
    """A bot that speaks JSON lines. `code` may replace its `ready` and its `act`."""
    run = json.dumps([sys.executable, "-SE", "bot.py"])
    source = PROGRAM % textwrap.dedent(code)
    return write(folder, {"bot.py": source, "bot.toml": f"run = {run}\n{toml}"})


def version(name):
    process = BotProcess(find_bot_project(str(name), trust=True), GAME)
    try:
        process.wait_ready()
        return process.contents().version()
    finally:
        process.close()
