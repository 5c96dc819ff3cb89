"""Makes real turns for a bot's own tests."""

from collections.abc import Mapping
from typing import Any

from sixgun.games import AnyBot, AnyGame, AnyTurn
from sixgun.lab._local.play import derive, play


class _RandomBot(AnyBot):
    def act(self, turn: AnyTurn) -> Any:
        return turn.rng.choice(turn.legal)


def turns(
    game: str | AnyGame,
    *,
    count: int = 100,
    seats: int = 2,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    bot: str | type[AnyBot] = _RandomBot,
) -> list[AnyTurn]:
    """Return turns from matches that `bot` plays against itself, by default at random.

    They come one match and one seat at a time, each seat's in the order it was given them.
    """
    found: list[AnyTurn] = []
    while len(found) < count:
        deal = int.from_bytes(derive("turns", seed, len(found))[:6])
        log = play(game, [bot] * seats, seed=deal, options=options).log
        assert log
        found += [turn for seat in range(seats) for turn, _ in log.turns(seat)]
    return found[:count]
