"""`sixgun arena` on file bots, beside the release, which ran them inside its workers.

python -m benchmarks.arena [SECONDS_A_RUN [ROUNDS]]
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

from sixgun import games
from tests.release.installs import COMMITS, released

BOT = """\
from time import process_time
from sixgun.games import AnyBot

class Bot(AnyBot):
    def act(self, turn):
        {think}
        return turn.rng.choice(turn.legal)
"""
THINK = "until = process_time() + 0.0002\n        while process_time() < until: pass"
KINDS = {"trivial": ("", 60e-6), "0.2 ms": (THINK, 260e-6)}
"""Each bot's thinking, and about how long a decision takes, from which runs are sized."""
WORKERS = 2


def run(python, folder, game, matches):
    """Return a whole command's seconds, those of the processor, and its decisions."""
    words = ["arena", game, "a.py", "b.py", "--matches", matches, "--workers", WORKERS]
    command = [python, "-c", "from sixgun.cli import main; main()", *words, "--seed", 1, "--json"]
    began, before = time.perf_counter(), _processor_seconds()
    # Both get cached bytecode, as an install has.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{folder}/cache"}
    if python != sys.executable:
        # It may name a compiled copy of today's code, which the release must not import.
        env.pop("PYTHONPATH", None)
    words = list(map(str, command))
    done = subprocess.run(words, cwd=folder, env=env, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    return seconds, _processor_seconds() - before, json.loads(done.stdout)["decisions"]


def _processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main(seconds=5.0, rounds=1):
    pythons = released(COMMITS[0]).bin / "python", sys.executable
    for kind, (think, decision_s) in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            for name in ("a.py", "b.py"):
                Path(folder, name).write_text(BOT.format(think=think))
            for game in games.NAMES:
                per_match = max(run(python, folder, game, 20)[2] for python in pythons) / 20
                matches = round(seconds * WORKERS / decision_s / per_match)
                pairs = [
                    [run(python, folder, game, matches) for python in pythons]
                    for _ in range(int(rounds))
                ]
                assert all(old[2] == new[2] for old, new in pairs), "they played other matches"
                old, new = (median(p[side][2] / p[side][0] for p in pairs) for side in (0, 1))
                by_processor = median(old[1] / new[1] for old, new in pairs)
                print(
                    f"{game}, {kind}, {matches:,} matches: {new:,.0f} decisions a second, "
                    f"release {old:,.0f}: {new / old:.2f}x ({by_processor:.2f}x by processor time)",
                    flush=True,
                )


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
