"""Rollouts through the simulator, and in a Python loop: python -m benchmarks.simulator [WORLDS]"""

import json
import subprocess
import sys
import time
from random import Random
from statistics import median

from sixgun import games, lab
from sixgun.support.json_form import as_dict


def in_python(turn, worlds):
    game, seat, rng = turn.match.game, turn.match.seat, Random(1)
    wins = dict.fromkeys(turn.moves, 0.0)
    for _ in range(worlds):
        world = game.sample(turn.view, rng)
        for move in turn.moves:
            future = world.copy()
            future.play(seat, move)
            future.rollout(rng)
            ranks = future.ranks()
            if ranks[seat] == 1:
                wins[move] += 1 / ranks.count(1)
    return [each / worlds for each in wins.values()]


def through(child, turn, worlds):
    view = {turn.match.game.name: as_dict(turn.view)}
    request = {"rollouts": {"view": view, "worlds": worlds, "seed": 1}}
    print(json.dumps(request), file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())["rollouts"]["win_shares"]


def timed(function, *args):
    start = time.perf_counter()
    return function(*args), time.perf_counter() - start


def measure(name, worlds):
    turns = [turn for turn in lab.turns(name, count=60) if 1 < len(turn.moves) <= 8][:8]
    command = [sys.executable, "-P", "-m", "sixgun.simulator", name]
    ratios, seconds = [], 0.0
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        through(child, turns[0], 1)
        for turn in turns:
            ours, direct_s = timed(in_python, turn, worlds)
            theirs, piped_s = timed(through, child, turn, worlds)
            assert ours == theirs
            ratios.append(direct_s / piped_s)
            seconds += piped_s
    rate = worlds * sum(len(turn.moves) for turn in turns) / seconds
    print(f"{name}: {rate:,.0f} rollouts a second, {median(ratios):.2f} of the loop in Python")


if __name__ == "__main__":
    for name in games.NAMES:
        measure(name, int(sys.argv[1]) if len(sys.argv) > 1 else 200)
