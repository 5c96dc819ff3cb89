"""The `search` bot for a game that has no guide here."""

from typing import Any

from sixgun.games import AnyBot, AnyGame, AnyTurn, State
from sixgun_bots.search.core import Guide, search

__all__ = ["AnySearch"]

_STEPS_FOR_A_COPY = 20
"""About what the default `State.copy` costs, which is most of a short game's rollout."""


class _RandomRollouts(Guide[Any]):
    def roll_out(self, world: State[Any]) -> int:
        # Random moves need no views, which are most of a step's cost.
        return _STEPS_FOR_A_COPY + world.rollout(self.turn.rng)


class AnySearch(AnyBot):
    """Plays any game that has `sample`, by random rollouts."""

    budget = 6000
    """Steps for each turn: worlds drawn and moves played."""

    @classmethod
    def check_game(cls, game: AnyGame) -> None:
        game.require("the search bot", "sample")

    def act(self, turn: AnyTurn) -> Any:
        return turn.action(search(_RandomRollouts(turn), self.budget))
