"""`sixgun arena` on file bots beside the latest release, and what a slow load costs it.

python -m benchmarks.arena [MATCHES [ROUNDS [RELEASE_PYTHON]]]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.release.installs import COMMITS, released

BOT = """\
import time
from sixgun.games import AnyBot

time.sleep({load})

class Bot(AnyBot):
    def act(self, turn):
        return turn.rng.choice(turn.legal)
"""
LOAD_S = 2
SETTINGS = [("gunslingers", 2, 2), ("gunslingers", 2, 1), ("gunslingers", 4, 2)]
"""The game, the seats and the workers. With fewer workers than seats, bots are restarted."""


class Cost(NamedTuple):
    seconds: float
    processor: float
    decisions: int


def run(python, folder, game, bots, matches, workers):
    words = ["arena", game, *bots, "--matches", matches, "--workers", workers, "--seed", 1]
    command = [python, "-c", "from sixgun.cli import main; main()", *words, "--json"]
    began, before = time.perf_counter(), _processor_seconds()
    # Both get cached bytecode, as an install has.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/cache"}
    if python != sys.executable:
        # It may name a compiled copy of today's code, which the release must not import.
        env.pop("PYTHONPATH", None)
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    return Cost(seconds, _processor_seconds() - before, json.loads(done.stdout)["decisions"])


def _processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(matches=2000, rounds=3, release=None):
    pythons = release or released(COMMITS[-1]).bin / "python", sys.executable
    with tempfile.TemporaryDirectory() as folder:
        for name, load in ("a.py", 0), ("b.py", 0), ("slow.py", LOAD_S):
            Path(folder, name).write_text(BOT.format(load=load))
        for python in pythons:
            run(python, folder, "gunslingers", ["a.py", "b.py"], 4, 2)
        for game, seats, workers in SETTINGS:
            others = ["b.py"] * (seats - 1)
            pairs = [
                [run(each, folder, game, ["a.py", *others], matches, workers) for each in pythons]
                for _ in range(int(rounds))
            ]
            assert all(old.decisions == new.decisions for old, new in pairs), "other matches"
            old, new = (median(pair[side].seconds for pair in pairs) for side in (0, 1))
            by_processor = median(old.processor / new.processor for old, new in pairs)
            slow = run(sys.executable, folder, game, ["slow.py", *others], matches, workers)
            print(
                f"{game}, {seats} seats, {workers} workers, {matches} matches: {new:.1f} s, "
                f"release {old:.1f} s: {old / new:.2f}x ({by_processor:.2f}x by processor time). "
                f"A {LOAD_S} s load adds {slow.seconds - new:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
