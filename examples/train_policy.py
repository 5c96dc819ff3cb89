"""Train a linear policy for 25 Outlaws with REINFORCE, against an opponent that plays at random.

python examples/train_policy.py
sixgun arena outlaws examples/policy_bot.py random --matches 1000
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sixgun.lab.pettingzoo import Env, env

BATCH = 10
LEARNING_RATE = 0.04

Array = NDArray[Any]


class Choice(NamedTuple):
    observation: Array
    legal: Array
    slope: Array
    """Of the chosen action's log-probability, against each legal action's score."""


def play_match(
    table: Env, learner: str, weights: Array, rng: np.random.Generator
) -> tuple[float, list[Choice]]:
    """The learner's lead, from -1 to 1, and the choices that led to it."""
    table.reset()
    choices = []
    for agent in table.agent_iter():
        seen, _, over, _, _ = table.last()
        if over:
            break
        legal = np.flatnonzero(seen["action_mask"])
        if agent != learner:
            table.step(rng.choice(legal))
            continue
        odds = np.exp((scores := weights[legal] @ seen["observation"]) - scores.max())
        odds /= odds.sum()
        move = rng.choice(legal, p=odds)
        choices.append(Choice(seen["observation"], legal, (legal == move) - odds))
        table.step(move)
    # The lead in dollars says more about a short match than who won it, which is `table.rewards`.
    money = {agent: info["score"] for agent, info in table.infos.items()}
    own = money.pop(learner)
    (rival,) = money.values()
    return (own - rival) / max(own + rival, 1), choices


def train(batches: int, seed: int) -> Array:
    # Short matches make it clearer which choice paid. The policy then plays whole ones.
    table = env("outlaws", seats=2, options={"max_rounds": 2})
    table.reset(seed=seed)
    rng = np.random.default_rng(seed)
    weights = np.zeros((table.game.action_count, len(table.observe("player_0")["observation"])))
    squares = np.zeros_like(weights)
    averages = []
    for batch in range(1, batches + 1):
        matches = [play_match(table, f"player_{n % 2}", weights, rng) for n in range(BATCH)]
        averages.append(np.mean([lead for lead, _ in matches]))
        gradient = np.zeros_like(weights)
        for lead, choices in matches:
            for observation, legal, slope in choices:
                # A choice in a long match had less to do with the result.
                credit = (lead - averages[-1]) / len(choices) ** 0.5
                gradient[legal] += np.outer(credit * slope, observation)
        # AdaGrad: rare actions and rare features take larger steps.
        squares += gradient**2
        weights += LEARNING_RATE * gradient / (np.sqrt(squares) + 0.1)
        if batch % 20 == 0:
            print(f"{batch * BATCH} matches: mean lead {np.mean(averages[-20:]):+.2f}")
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the weights that policy_bot.py serves.")
    parser.add_argument("--batches", type=int, default=80, help=f"of {BATCH} matches each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    path = Path(__file__).with_name("policy.npy")
    np.save(path, train(arguments.batches, arguments.seed).astype(np.float32))
    print(f"Saved {path}")


if __name__ == "__main__":
    main()
