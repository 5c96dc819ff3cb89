"""A model that is two networks: a policy for one seat, and a critic that sees every seat."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

from sixgun.analysis._files import Arrays
from sixgun.analysis._model import Model
from sixgun.analysis._network import Floats, Groups, Network
from sixgun.engine import options_of, unwrap
from sixgun.games import AnyGame, State
from sixgun.games.chance import RandomChance
from sixgun.match import MatchLog, Moment

ADVANTAGE_UNIT = 0.1
"""The chance of winning that an advantage of 1 stands for."""
_RARE = 0.05
"""A move that the policy plays less often than this is only training's exploration."""
_BATCH = 256
_EVENTS_AT_ONCE = 32


class Choices(Protocol):
    def add(self, view: Any, legal: Sequence[int], also: int | None = None) -> list[int]: ...
    def groups(self) -> Groups: ...


class Standings(Protocol):
    def add(self, view: Any) -> None: ...
    def groups(self) -> Groups: ...


class Features(NamedTuple):
    choices: Callable[[], Choices]
    standings: Callable[[], Standings]


class Draws(NamedTuple):
    """How many other outcomes of a chance event are drawn, to estimate what was to be expected."""

    outcomes: int
    by_scores: bool = False
    """Whether one of them stands for all that leave the same scores, which saves time."""


def stored_network(weights: Arrays, role: str) -> Network:
    return Network(*(weights[f"{role}_{part}"].copy() for part in Network._fields))


class LearnedModel(Model):
    opening_deals = 0
    """How many other deals the first is measured against. None, if it shows no seat anything."""

    def __init__(self, game: AnyGame, weights: Arrays, features: Features) -> None:
        super().__init__(game)
        self._features = features
        self._policy = stored_network(weights, "policy")
        self._critic = stored_network(weights, "critic")

    @abstractmethod
    def is_mixed(self, view: Any) -> bool:
        """Whether a seat that always made the same choice here would give its secrets away."""

    @abstractmethod
    def draws(self, events: Sequence[Any]) -> Draws:
        """For a move with these events. It must not depend on how the move's own luck fell."""

    @abstractmethod
    def redeals(self, state: Any, rng: Random, count: int) -> Sequence[State[Any]]:
        """Copies of a state, in each of which all that no seat has seen is fairly drawn afresh."""

    def policy(self, view: Any, legal: Sequence[int]) -> dict[int, float]:
        moves, shares, _ = self._judge(view, legal, None)
        if not self.is_mixed(view):
            return {moves[shares.argmax()]: 1.0}
        shares[shares < _RARE] = 0
        return {
            move: float(share / shares.sum())
            for move, share in zip(moves, shares, strict=True)
            if share
        }

    def best(self, view: Any, legal: Sequence[int], played: int) -> tuple[int, float]:
        # The greatest of many noisy advantages is too high, so the policy names the better move.
        moves, shares, advantages = self._judge(view, legal, played)
        best, at = int(shares.argmax()), moves.index(played)
        if self.is_mixed(view) and shares[at] >= _RARE:
            return played, 0.0
        return moves[best], ADVANTAGE_UNIT * float(advantages[best] - advantages[at])

    def _judge(
        self, view: Any, legal: Sequence[int], also: int | None
    ) -> tuple[list[int], Floats, Floats]:
        choices = self._features.choices()
        moves = choices.add(view, legal, also)
        groups = choices.groups()
        logits, advantages = self._policy(groups).T
        return moves, groups.softmax(logits), advantages

    def chances(self, views: Sequence[Any]) -> list[list[float]]:
        chances: list[list[float]] = []
        for start in range(0, len(views), _BATCH):
            standings = self._features.standings()
            for view in views[start : start + _BATCH]:
                standings.add(view)
            groups = standings.groups()
            shares = groups.softmax(self._critic(groups)[:, 0])
            chances += shares.reshape(len(groups.sizes), -1).tolist()
        return chances

    def swings(self, log: MatchLog, moments: Sequence[Moment]) -> list[list[float]]:
        events = self._chance_events(log, moments)
        swings = []
        while batch := list(islice(events, _EVENTS_AT_ONCE)):
            states = [state for event in batch for _, state in event]
            chances = iter(np.array(self.chances_at(states)))
            for event in batch:
                weights = np.array([weight for weight, _ in event])
                swings.append((weights @ list(islice(chances, len(event)))).tolist())
        return swings

    def _chance_events(
        self, log: MatchLog, moments: Sequence[Moment]
    ) -> Iterator[list[tuple[float, State[Any]]]]:
        """For each: its outcome with a weight of 1, and others whose weights add up to -1."""
        game, seats = log.game, len(log.header.players)
        # These draws owe nothing to the match's own, and repeat when a deal is played again.
        rng = Random(log.ending.secret)
        options, before = options_of(game, log.header.options), moments[0]._state
        if deals := self.opening_deals:
            fresh = [game.start(options, seats, RandomChance(rng), None) for _ in range(deals)]
            yield [(1.0, before), *((-1 / deals, state) for state in fresh)]
        for moment in moments[1:]:
            decision = moment.decision
            if decision is not None and (draws := self.draws(moment.events())).outcomes:
                move = game.action_id(unwrap(game, decision.action))
                others = self.redeals(before, rng, draws.outcomes)
                for other in others:
                    other.play(decision.seat, move)
                weighted = expected(others, draws.by_scores)
                yield [(1.0, moment._state), *((-weight, state) for weight, state in weighted)]
            before = moment._state


def expected(others: Sequence[State[Any]], by_scores: bool) -> list[tuple[float, State[Any]]]:
    """Other outcomes with weights that add up to 1."""
    if not by_scores:
        return [(1 / len(others), state) for state in others]
    keys = [tuple(state.scores()) for state in others]
    examples = dict(zip(keys, others, strict=True))
    return [(count / len(others), examples[key]) for key, count in Counter(keys).items()]
