"""The `random` bot."""

from typing import Any

from sixgun.games import AnyBot, AnyTurn

__all__ = ["Uniform"]


class Uniform(AnyBot):
    """Plays any game, and takes every legal action to be as good as the next."""

    def act(self, turn: AnyTurn) -> Any:
        return turn.rng.choice(turn.legal)
