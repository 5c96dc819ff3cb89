"""Monster Gunslingers for analysis. The networks know one round, and a formula adds the match."""

from collections.abc import Sequence
from math import exp, sqrt
from random import Random
from typing import Any

from sixgun.analysis._files import arrays
from sixgun.analysis._gunslingers import moves
from sixgun.analysis._gunslingers.choices import Choices
from sixgun.analysis._gunslingers.standings import Standings
from sixgun.analysis._learned import Draws, Features, LearnedModel
from sixgun.games import State
from sixgun.games.gunslingers import Event, View
from sixgun.games.gunslingers._sample import redeals

_ROUND_POINTS = 60
_KINDS = {
    moves.FLIP: "flipping",
    moves.HOLSTER: "holstering face down",
    moves.DISCARD: "discarding",
    moves.REVEAL: "answering a 5",
    moves.SURRENDER: "answering a Jack",
    moves.KEEP: "keeping after a Queen",
    moves.REPLACE: "replacing after a Queen",
}


class GunslingersModel(LearnedModel):
    opening_deals = 16

    def __init__(self) -> None:
        super().__init__("gunslingers", Features(Choices, Standings))
        arrays("gunslingers-hands")

    def is_mixed(self, view: View) -> bool:
        return False

    def best(self, view: View, legal: Sequence[int], played: int) -> tuple[int, float]:
        better, cost = super().best(view, legal, played)
        if view.options.rounds > 1:
            wins = [each[view.seat] for each in _after_round(view)]
            cost *= wins[view.seat] - (sum(wins) - wins[view.seat]) / (len(wins) - 1)
        return better, cost

    def kind(self, view: View, move: int) -> str:
        made = moves.MOVES[move]
        if made.kind == moves.FLIP and sum(not place.face_up for place in view.street) == 1:
            return "ending the round"
        other = "holstering face up" if made.holsters else "playing a card"
        return _KINDS.get(made.kind, other)

    def chances(self, views: Sequence[View]) -> list[list[float]]:
        chances = super().chances(views)
        for view, shares in zip(views, chances, strict=True):
            if view.options.rounds > 1:
                by_seat = zip(*_after_round(view), strict=True)
                shares[:] = [sum(map(float.__mul__, shares, each)) for each in by_seat]
        return chances

    def draws(self, events: Sequence[Event]) -> Draws:
        kinds = {event.WhichOneof("kind") for event in events}
        if "flipped" in kinds:
            return Draws(40 if "showdown" in kinds else 14)
        return Draws(0 if kinds.isdisjoint(("drew", "peeked", "replaced", "showdown")) else 6)

    def redeals(self, state: Any, rng: Random, count: int) -> Sequence[State[Any]]:
        return redeals(state, rng, count)


def _after_round(view: View) -> list[list[float]]:
    """By who wins this round, each seat's chance of the match if later rounds go to anyone."""
    steepness = 1.6 / sqrt(view.options.rounds - view.round + 0.01)
    won = [seat.points / _ROUND_POINTS for seat in view.seats]
    chances = []
    for winner in range(len(won)):
        odds = [
            exp(steepness * (each + (seat == winner) - max(won))) for seat, each in enumerate(won)
        ]
        chances.append([each / sum(odds) for each in odds])
    return chances
