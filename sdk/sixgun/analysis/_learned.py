"""A model that is two networks: a policy for one seat, and a critic that sees every seat."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

from sixgun.analysis._files import arrays
from sixgun.analysis._model import Model, win_shares
from sixgun.analysis._network import Floats, Groups, Network
from sixgun.engine import options_of, unwrap
from sixgun.games import EVERYTHING, State
from sixgun.games.chance import RandomChance
from sixgun.match import MatchLog, Moment

ADVANTAGE_UNIT = 0.1
"""The chance of winning that an advantage of 1 stands for."""
_RARE = 0.05
"""A move that the policy plays less often than this is only training's exploration."""
_BATCH = 256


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


class LearnedModel(Model):
    opening = Draws(0)

    def __init__(self, name: str, features: Features) -> None:
        self._features = features
        self._policy, self._critic = (
            Network(*(arrays(name)[f"{role}_{part}"] for part in Network._fields))
            for role in ("policy", "critic")
        )

    @abstractmethod
    def is_mixed(self, view: Any) -> bool:
        """Whether a seat that always made the same choice here would give its secrets away."""

    @abstractmethod
    def draws(self, events: Sequence[Any]) -> Draws:
        """For a move with these events. It must not depend on how the move's own luck fell."""

    @abstractmethod
    def redeal(self, state: Any, rng: Random) -> State[Any]:
        """A copy with all that no seat has seen drawn afresh."""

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

    def luck(self, log: MatchLog, moments: Sequence[Moment]) -> list[float]:
        game, seats = log.game, len(log.header.players)
        # Its own draws owe nothing to the match's, and repeat when a deal is played again.
        rng = Random(log.ending.secret)
        options = options_of(game, log.header.options)
        total = np.zeros(seats)
        weighted: list[tuple[float, State[Any]]] = []
        before = None
        for moment in moments:
            decision, others = moment.decision, []
            if before is None:
                draws = self.opening
                others = [
                    game.start(options, seats, RandomChance(rng), None)
                    for _ in range(draws.outcomes)
                ]
            elif decision is not None and (draws := self.draws(moment.events())).outcomes:
                move = game.action_id(unwrap(game, decision.action))
                for _ in range(draws.outcomes):
                    others.append(self.redeal(before, rng))
                    others[-1].play(decision.seat, move)
            before = moment._state
            if others:
                weighted += (1.0, before), *_expected(others, draws.by_scores)
            if len(weighted) >= _BATCH:
                total += self._total(weighted, seats)
                weighted.clear()
        return [float(each) for each in total + self._total(weighted, seats)]

    def _total(self, weighted: list[tuple[float, State[Any]]], seats: int) -> Any:
        ended = [(weight, state) for weight, state in weighted if not state.actors]
        going = [(weight, state) for weight, state in weighted if state.actors]
        chances = [win_shares(state.ranks()) for _, state in ended]
        chances += self.chances([state.view(EVERYTHING) for _, state in going])
        return np.array([weight for weight, _ in ended + going]) @ np.reshape(chances, (-1, seats))


def _expected(others: list[State[Any]], by_scores: bool) -> list[tuple[float, State[Any]]]:
    """Other outcomes with weights that add up to -1."""
    if not by_scores:
        return [(-1 / len(others), state) for state in others]
    keys = [tuple(state.scores()) for state in others]
    examples = dict(zip(keys, others, strict=True))
    return [(-count / len(others), examples[key]) for key, count in Counter(keys).items()]
