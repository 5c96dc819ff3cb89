"""Local play beside RLCard, and rollouts beside OpenSpiel: python -m benchmarks.peers

Each contender is a function that plays one whole game and returns how many moves it counts. They
take turns on one core, so that a change in the machine's speed falls on all of them alike.
"""

import time
from itertools import count
from random import Random
from statistics import median

import pyspiel
import rlcard
from rlcard.agents import RandomAgent

from sixgun import games, lab
from sixgun.games.chance import RandomChance
from sixgun.support.native import build_name
from sixgun_bots.uniform import Uniform

ROUNDS = 7
SLICE_S = 0.25
WARM_UP_S = 1


def rlcard_play():
    env = rlcard.make("limit-holdem", config={"seed": 1})
    rng = Random(1)

    def play():
        state, _ = env.reset()
        moves = 0
        while not env.is_over():
            state, _ = env.step(rng.choice(list(state["legal_actions"])))
            moves += 1
        return moves

    return play


def rlcard_agents():
    env = rlcard.make("limit-holdem", config={"seed": 1})
    env.set_agents([RandomAgent(env.num_actions) for _ in range(env.num_players)])

    def play():
        before = env.timestep
        env.run(is_training=True)
        return env.timestep - before

    return play


def local_play(game, keep_log=False, **options):
    """Every turn's view is built, whether or not the bot looks at it."""
    seeds, bots = count(), [Uniform] * 2

    def play():
        return lab.play(game, bots, seed=next(seeds), options=options, keep_log=keep_log).decisions

    return play


def open_spiel():
    """The usual loop. Only the players' moves are counted, as they are for Sixgun."""
    game, rng = pyspiel.load_game("crazy_eights"), Random(1)

    def play():
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            decisions += not state.is_chance_node()
            state.apply_action(rng.choice(state.legal_actions()))
        return decisions

    return play


def open_spiel_tuned(count_chance):
    """A card dealt or drawn is a move of its own there, and part of a decision in Sixgun."""
    game, random = pyspiel.load_game("crazy_eights"), Random(1).random
    terminal = int(pyspiel.PlayerId.TERMINAL)

    def play():
        state, decisions, chances = game.new_initial_state(), 0, 0
        while (player := state.current_player()) != terminal:
            moves = state.legal_actions()
            state.apply_action(moves[int(random() * len(moves))])
            if player >= 0:
                decisions += 1
            else:
                chances += 1
        return decisions + chances if count_chance else decisions

    return play


def rollouts(name):
    game, rng = games.get(name), Random(1)
    options = game.options()
    return lambda: game.start(options, 2, RandomChance(rng), None).rollout(rng)


def rate(play, seconds=SLICE_S):
    moves, began = 0, time.process_time()
    while (spent := time.process_time() - began) < seconds:
        moves += play()
    return moves / spent


def compare(title, contenders):
    """The first is the yardstick."""
    for play in contenders.values():
        rate(play, WARM_UP_S)
    rounds = [[rate(play) for play in contenders.values()] for _ in range(ROUNDS)]
    print(title)
    for place, name in enumerate(contenders):
        speed = median(rates[place] for rates in rounds)
        ratio = median(rates[place] / rates[0] for rates in rounds)
        print(f"  {name:46}{speed:9,.0f} a second{ratio:6.2f}x")


if __name__ == "__main__":
    print(f"The {build_name()} build")
    compare(
        "Local play, with views",
        {
            "RLCard limit-holdem, env.run with RandomAgent": rlcard_agents(),
            "RLCard limit-holdem, env.step": rlcard_play(),
            "gunslingers, ten rounds": local_play("gunslingers", rounds=10),
            "gunslingers, ten rounds, keeping the log": local_play("gunslingers", True, rounds=10),
            **{name: local_play(name) for name in games.NAMES},
        },
    )
    compare(
        "Rollouts on integer moves",
        {
            "OpenSpiel crazy_eights": open_spiel(),
            "the same in a tuned loop": open_spiel_tuned(count_chance=False),
            "the same, counting chance moves too": open_spiel_tuned(count_chance=True),
            **{name: rollouts(name) for name in games.NAMES},
        },
    )
