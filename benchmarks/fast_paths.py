"""What each fast path of the built-in games gains over the default, by processor time.

python -m benchmarks.fast_paths
"""

import time
from functools import partial
from random import Random
from statistics import median

from sixgun import games
from sixgun.games import Game, State
from sixgun.games._rows import Rows
from sixgun.games.chance import RandomChance
from sixgun.support.native import build_name


def rate(work):
    done, began = 0, time.process_time()
    while (spent := time.process_time() - began) < 0.1:
        done += work()
    return done / spent


def gain(own, default):
    rate(own), rate(default)
    return median(rate(own) / rate(default) for _ in range(7))


def measure(game):
    rng, options = Random(1), game.options()

    def deal():
        return game.start(options, 2, RandomChance(rng), None)

    dealt = [deal() for _ in range(100)]
    states = [state for state in dealt if state.rollout(rng, rng.randrange(1, 30)) and state.actors]
    size, kind = sum(feature.size for feature in game.layout()), type(states[0])

    def observing(observe):
        rows = Rows(size)
        return len([observe(game, state, state.actors[0], rows) for state in states])

    gains = {
        "rollout": [partial(lambda of: of.rollout(deal(), rng), each) for each in (kind, State)],
        "copy": [partial(lambda of: len([*map(of.copy, states)]), each) for each in (kind, State)],
        "observe": [partial(observing, each.observe) for each in (type(game), Game)],
    }
    print(f"{game.name:12}", *(f"{name} {gain(*pair):5.2f}x  " for name, pair in gains.items()))


if __name__ == "__main__":
    print(f"The {build_name()} build")
    for name in ("gunslingers", "outlaws", "quickdraw"):
        measure(games.get(name))
