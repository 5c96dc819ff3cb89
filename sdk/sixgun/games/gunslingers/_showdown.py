"""Scoring a round."""

from sixgun._strength import category_of, ranks_of, strength
from sixgun.games.gunslingers._data import ROUND_POINTS
from sixgun.support.native import mypyc_attr
from sixgun.v1 import _encode_gunslingers as encode


@mypyc_attr(serializable=True)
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
        self._encoded = b""

    def encoded(self) -> bytes:
        """Return its message, which is public, and is in every view until the next showdown."""
        if not self._encoded:
            hands = [
                encode.view_showdown_hand(
                    holster=self.holsters[seat],
                    category=category_of(each),
                    ranks=ranks_of(each),
                    points=self.points[seat],
                )
                for seat, each in enumerate(self.strengths)
            ]
            self._encoded = encode.view_showdown(self.round, self.street, hands)
        return self._encoded
