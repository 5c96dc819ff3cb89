"""Proximal policy optimisation by self-play, with a critic that sees every seat's cards.

The policy network has two outputs for each move: its logit, and its advantage, which is how much
it adds to the seat's chance of winning. No bundled bot takes part.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from sixgun.analysis._learned import ADVANTAGE_UNIT, Draws, Features, expected
from sixgun.analysis._model import win_shares
from sixgun.analysis._network import Floats, Groups, Ints, floats
from sixgun.games import EVERYTHING, AnyGame, State
from sixgun.games.chance import RandomChance
from train_champion.learner import Learner, new_network

STEPS = 32
"""The decisions at each table between one update and the next."""
EPOCHS = 3
CLIP = 0.2
EXPLORATION = 0.03
"""The share of moves that are picked blindly, so that the cost of bad ones is learned too."""
MOST_SEATS = 6


@dataclass(frozen=True)
class Recipe:
    game: AnyGame
    features: Features
    seats: tuple[int, ...]
    """The size of each table."""
    options: Callable[[Random], dict[str, int]]
    draws: Callable[[Any, Any], Draws]
    """From the views before and after a step, how closely to measure its luck."""
    redeals: Callable[[Any, Random, int], Sequence[State[Any]]]
    trace: float
    """The lambda of the returns: near 1 trusts what happened, and near 0 trusts the critic."""
    entropy: float
    """The reward for a mixed strategy that training settles at, in chances of winning."""
    updates: int


@dataclass
class Step:
    """One decision at each table."""

    standings: Groups
    chances: Floats
    """By table and seat, before the decision."""
    choices: Groups
    seats: Ints
    picked: Ints
    policy: Floats
    """The policy's probability of each row that was picked."""
    weights: Floats
    """That, over its probability with exploration."""
    learned: Floats
    """1 where the policy chose, and 0 where a fixed opponent did."""
    results: dict[int, list[float]]
    """The win shares at each table whose match it ended."""
    expected: dict[int, Floats]
    """At each table where luck played a large part, the chances that were to be expected."""


class SelfPlay:
    def __init__(self, recipe: Recipe, seed: int) -> None:
        self.recipe = recipe
        self.updates = self.matches = 0
        self._deals, self._rng = Random(seed), np.random.default_rng(seed)
        self._tables = [self._deal(seats) for seats in recipe.seats]
        self._views = [state.view(EVERYTHING) for state in self._tables]
        self.policy = Learner(new_network(self._choices()[0], 2, self._rng))
        self.critic = Learner(new_network(self._standings(self._views), 1, self._rng))

    def update(self) -> None:
        steps = [self._step() for _ in range(STEPS)]
        lessons = list(zip(steps, self._returns(steps), strict=True))
        rate = 1.5e-3 / (1 + self.updates / 40) ** 0.6
        entropy = self.recipe.entropy * (1 + 3 / (1 + self.updates / 20))
        for _ in range(EPOCHS):
            self._deals.shuffle(lessons)
            for step, returns in lessons:
                self._teach_critic(step, returns, rate)
                self._teach_policy(step, returns, rate, entropy)
        self.updates += 1
        for learner in (self.policy, self.critic):
            learner.blend(max(0.04, 8 / (7 + self.updates)))

    def weights(self) -> dict[str, Any]:
        """Both networks, by the names under which they are stored."""
        return {
            f"{role}_{part}": weights
            for role, learner in (("policy", self.policy), ("critic", self.critic))
            for part, weights in learner.mean._asdict().items()
        }

    def _deal(self, seats: int) -> State[Any]:
        game = self.recipe.game
        options = game.options(self.recipe.options(self._deals))
        return game.start(options, seats, RandomChance(self._deals), None)

    def _standings(self, views: list[Any]) -> Groups:
        standings = self.recipe.features.standings()
        for view in views:
            standings.add(view)
        return standings.groups()

    def opponent_move(self, table: int, view: Any, legal: Sequence[int]) -> int | None:
        """The move of a seat that the policy does not play. In self-play there is none."""
        return None

    def _choices(self) -> tuple[Groups, list[int], dict[int, int]]:
        """The rows, each one's move, and by table the row that an opponent chose."""
        choices, opponents = self.recipe.features.choices(), {}
        moves: list[int] = []
        for at, state in enumerate(self._tables):
            view, legal = state.view(state.actors[0]), state.legal(state.actors[0])
            rows = choices.add(view, legal, given := self.opponent_move(at, view, legal))
            if given is not None:
                opponents[at] = len(moves) + rows.index(given)
            moves += rows
        return choices.groups(), moves, opponents

    def _chances(self, standings: Groups) -> Floats:
        chances = np.zeros((len(standings.sizes), MOST_SEATS), np.float32)
        chances[_seated(standings)] = standings.softmax(self.critic.network(standings)[:, 0])
        return chances

    def _step(self) -> Step:
        standings, (choices, moves, opponents) = self._standings(self._views), self._choices()
        policy = choices.softmax(self.policy.network(choices)[:, 0])
        mixed = floats(
            (1 - EXPLORATION) * policy + choices.spread(floats(EXPLORATION / choices.sizes))
        )
        picked = draw(choices, mixed, self._rng)
        learned = np.ones(len(picked), np.float32)
        for at, row in opponents.items():
            picked[at], learned[at] = row, 0
            policy[row] = mixed[row] = 1
        seats = np.array([state.actors[0] for state in self._tables])
        results, others = {}, {}
        for at, row in enumerate(picked.tolist()):
            before = self._tables[at].copy()
            state = _advance(self._tables[at], moves[row])
            view = state.view(EVERYTHING)
            if (draws := self.recipe.draws(self._views[at], view)).outcomes:
                twins = self.recipe.redeals(before, self._deals, draws.outcomes)
                others[at] = expected([_advance(t, moves[row]) for t in twins], draws.by_scores)
            if not state.actors:
                results[at] = win_shares(state.ranks())
                self._tables[at] = self._deal(len(results[at]))
                view = self._tables[at].view(EVERYTHING)
            self._views[at] = view
        self.matches += len(results)
        chosen, chances = policy[picked], self._chances(standings)
        weights, means = chosen / mixed[picked], self._means(others)
        return Step(
            standings, chances, choices, seats, picked, chosen, weights, learned, results, means
        )

    def _means(self, others: dict[int, list[tuple[float, State[Any]]]]) -> dict[int, Floats]:
        views = [
            state.view(EVERYTHING) for each in others.values() for _, state in each if state.actors
        ]
        going = iter(self._chances(self._standings(views)) if views else ())
        means = {at: np.zeros(MOST_SEATS, np.float32) for at in others}
        for at, each in others.items():
            for weight, state in each:
                chances = next(going) if state.actors else floats(win_shares(state.ranks()))
                means[at][: len(chances)] += weight * chances
        return means

    def _returns(self, steps: list[Step]) -> list[Floats]:
        """For each step, what came of it with the luck taken out: by table and seat."""
        after = self._chances(self._standings(self._views))
        surprise = np.zeros_like(after)
        returns = []
        for step in reversed(steps):
            after = after.copy()
            for at, shares in step.results.items():
                after[at, : len(shares)], surprise[at] = shares, 0
            for at, mean in step.expected.items():
                after[at] = mean
            returns.append(after + surprise)
            # What follows a blind move says little about the policy's own play.
            trust = self.recipe.trace * np.minimum(step.weights, 1)[:, None]
            after, surprise = step.chances, floats(trust * (returns[-1] - step.chances))
        return returns[::-1]

    def _teach_critic(self, step: Step, returns: Floats, rate: float) -> None:
        groups = step.standings
        target, weights = returns[_seated(groups)], groups.spread(step.weights)

        def slope(outputs: Floats) -> Floats:
            return floats(weights * (groups.softmax(outputs[:, 0]) - target))[:, None]

        self.critic.step(groups, slope, rate)

    def _teach_policy(self, step: Step, returns: Floats, rate: float, entropy: float) -> None:
        groups, picked = step.choices, step.picked
        gains = (returns - step.chances)[np.arange(len(picked)), step.seats] / ADVANTAGE_UNIT

        def slope(outputs: Floats) -> Floats:
            policy = groups.softmax(outputs[:, 0])
            towards = -policy
            towards[picked] += 1
            ratio = policy[picked] / (step.policy + 1e-12)
            unclipped = np.where(gains > 0, ratio < 1 + CLIP, ratio > 1 - CLIP)
            push = floats(unclipped * np.minimum(ratio, 3) * step.weights * gains)
            logs = np.log(policy + 1e-12)
            sharpness = policy * (logs - groups.spread(groups.sum(policy * logs)))
            by_logit = entropy / ADVANTAGE_UNIT * sharpness - groups.spread(push) * towards
            error = groups.sum(towards * outputs[:, 1]) - gains
            by_advantage = 0.5 * groups.spread(floats(error)) * towards
            slopes = np.column_stack([by_logit, by_advantage])
            return floats(slopes * groups.spread(step.learned)[:, None])

        self.policy.step(groups, slope, rate)


def _advance(state: State[Any], move: int) -> State[Any]:
    """Play a move, and then any that leave their seat no choice."""
    state.play(state.actors[0], move)
    while state.actors and len(forced := state.legal(state.actors[0])) == 1:
        state.play(state.actors[0], forced[0])
    return state


def draw(groups: Groups, probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One row of each group."""
    totals = np.cumsum(probabilities, dtype=np.float64)
    first, last = groups.starts, groups.starts + groups.sizes - 1
    marks = totals[last] - rng.random(len(last))
    rows: Ints = np.clip(np.searchsorted(totals, marks), first, last)
    return rows


def _seated(standings: Groups) -> Any:
    return np.arange(MOST_SEATS) < standings.sizes[:, None]
