"""Stepping for learners, beside OpenSpiel: python -m benchmarks.tables"""

from random import Random

import numpy as np
import pyspiel

from benchmarks.peers import compare
from sixgun import games
from sixgun.lab.batch import Tables
from sixgun.support.native import build_name

COUNT = 256


def open_spiel():
    """Each decision gets its observation tensor and its mask. Chance moves are not counted."""
    game, rng = pyspiel.load_game("crazy_eights"), Random(1)

    def play():
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor(), state.legal_actions_mask()
                decisions += 1
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return play


def stepping(game):
    """Choosing each table's random action from its mask is counted too."""
    tables, rng = Tables(game, COUNT, seed=0), np.random.default_rng(1)
    width = tables.action_mask.shape[1]

    def play():
        legal = np.flatnonzero(tables.action_mask.view(np.bool_))
        starts = np.searchsorted(legal, np.arange(COUNT + 1) * width)
        tables.step(legal[rng.integers(starts[:-1], starts[1:])] % width)
        return COUNT

    return play


if __name__ == "__main__":
    compare(
        f"Steps with an observation and a mask, on the {build_name()} build",
        {"OpenSpiel crazy_eights": open_spiel(), **{name: stepping(name) for name in games.NAMES}},
    )
