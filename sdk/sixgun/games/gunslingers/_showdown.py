"""Scoring a round."""

from functools import cached_property
from typing import cast

from sixgun._strength import category_of, ranks_of, strength
from sixgun.cards import Card
from sixgun.games.gunslingers._data import ROUND_POINTS, View


class Showdown:
    """Never changes, so copies of a state share it."""

    def __init__(self, round: int, street: list[int], holsters: list[list[int]]) -> None:
        self.round = round
        self.street = street
        self.holsters = holsters
        self.strengths = [strength(street + holster) for holster in holsters]
        best = max(self.strengths)
        share = ROUND_POINTS // self.strengths.count(best)
        self.points = [share if each == best else 0 for each in self.strengths]

    def message(self) -> View.Showdown:
        return View.FromString(self.view_part).last_showdown

    @cached_property
    def view_part(self) -> bytes:
        """A view that holds only this showdown, serialised."""
        hands = [
            View.Showdown.Hand(
                holster=cast("list[Card]", holster),
                category=View.Category.ValueType(category_of(each)),
                ranks=ranks_of(each),
                points=points,
            )
            for holster, each, points in zip(
                self.holsters, self.strengths, self.points, strict=True
            )
        ]
        street = cast("list[Card]", self.street)
        showdown = View.Showdown(round=self.round, street=street, hands=hands)
        return View(last_showdown=showdown).SerializeToString()
