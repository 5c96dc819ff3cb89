"""What the environments for learning share: their settings, sizes and rewards."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from sixgun import games
from sixgun.errors import BadSetup
from sixgun.games import AnyGame
from sixgun.lab._local.play import chosen_options


def turn_based(
    game: str | AnyGame, seats: int, options: Mapping[str, object] | None
) -> tuple[AnyGame, Any]:
    """Return the game and its settled options. Raises BadSetup unless it can be stepped."""
    rules = games.get(game) if isinstance(game, str) else game
    rules.check_seats(seats)
    settled = rules.options(options)
    if not rules.is_fair_online(settled):
        chosen = ", ".join(map("=".join, chosen_options(rules, options).items()))
        raise BadSetup(
            f"{rules.name} with {chosen} is a race between the seats' answers, "
            "which a turn-based environment cannot stage"
        )
    return rules, settled


@cache
def observation_size(game: AnyGame) -> int:
    return sum(feature.size for feature in game.layout())


def reward(rank: int, ranks: Sequence[int]) -> float:
    """Score a place as a ladder does, by the result against each other seat, from -1 to 1."""
    return sum((rank < other) - (rank > other) for other in ranks) / (len(ranks) - 1)


def final_info(rank: int, ranks: Sequence[int], score: int) -> dict[str, Any]:
    return {"rank": rank, "score": score, "win_share": (rank == 1) / ranks.count(1)}
