"""Monster Gunslingers for analysis. The networks know one round, and a formula adds the match."""

from collections.abc import Sequence
from math import exp, sqrt
from random import Random
from typing import Any

from sixgun.analysis._learned import Draws, Features, LearnedModel
from sixgun.analysis._model import Model
from sixgun.games import AnyGame, State
from sixgun.games.gunslingers import Event, View
from sixgun.games.gunslingers._data import ROUND_POINTS, TURN_LIMIT
from sixgun.games.gunslingers._sample import redeals
from sixgun.games.gunslingers.model import moves
from sixgun.games.gunslingers.model.choices import Choices
from sixgun.games.gunslingers.model.files import arrays
from sixgun.games.gunslingers.model.standings import Standings

_KINDS = {
    moves.FLIP: "flipping",
    moves.HOLSTER: "holstering face down",
    moves.DISCARD: "discarding",
    moves.REVEAL: "answering a 5",
    moves.SURRENDER: "answering a Jack",
    moves.KEEP: "keeping after a Queen",
    moves.REPLACE: "replacing after a Queen",
}


def load(game: AnyGame) -> Model:
    return GunslingersModel(game)


class GunslingersModel(LearnedModel):
    opening_deals = 16

    def __init__(self, game: AnyGame) -> None:
        super().__init__(game, arrays("gunslingers"), Features(Choices, Standings))
        arrays("gunslingers-hands")

    def is_mixed(self, view: View) -> bool:
        return False

    def best(self, view: View, legal: Sequence[int], played: int) -> tuple[int, float]:
        better, cost = super().best(view, legal, played)
        if view.options.rounds > 1:
            wins = [each[view.seat] for each in _after_round(view)]
            cost *= wins[view.seat] - (sum(wins) - wins[view.seat]) / (len(wins) - 1)
        return better, cost

    def horizon(self, view: View) -> int | None:
        """Only a turn that ends the round can be a sure loss. Other seats may have to answer it."""
        if view.turns_taken == TURN_LIMIT - 1:
            return len(view.seats)
        return 0 if sum(not place.face_up for place in view.street) == 1 else None

    def has_lost(self, state: Any, seat: int) -> bool:
        unplayed = state.rounds - state.round + bool(state.actors)
        return bool(state.points[seat] + ROUND_POINTS * unplayed < max(state.points))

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
    left = view.options.rounds - view.round
    steepness = 1.6 / sqrt(left + 0.01)
    chances = []
    for winner in range(len(view.seats)):
        points = [seat.points + ROUND_POINTS * (at == winner) for at, seat in enumerate(view.seats)]
        behind = [(max(points) - each) / ROUND_POINTS for each in points]
        odds = [exp(-steepness * rounds) * (rounds <= left) for rounds in behind]
        chances.append([each / sum(odds) for each in odds])
    return chances
