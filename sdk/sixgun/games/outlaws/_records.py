"""Bets, duels and showdowns as the table remembers them. Copies share them: none ever changes.

They hold nothing secret, so each has one encoded form for its event and for every view.
"""

from typing import Final

from sixgun.cards import Card
from sixgun.games.outlaws._data import MAX_SEATS, NO_WANTED, ROW, Wanted
from sixgun.games.outlaws._hands import value_of
from sixgun.support.native import mypyc_attr
from sixgun.v1 import _encode_outlaws as encode
from sixgun.v1.outlaws_pb2 import OutlawsView as View

NOBODY: Final = -1
"""In place of an outlaw's number, which is 3 * seat + its place in the row."""

Bet = tuple[int, int, int]
"""The seat, the kind of answer, and the table's stake afterwards."""
ShownHand = tuple[int, tuple[Card, ...], int]
"""For a seat that did not fold: its outlaw, the cards that it showed, and what it won."""

_WHO: Final = [encode.view_who(seat, place) for seat in range(MAX_SEATS) for place in range(ROW)]


@mypyc_attr(serializable=True)
class Side:
    __slots__ = ("bonus", "outlaw", "rolls", "speed")

    def __init__(
        self, outlaw: int, speed: int, bonus: int = 0, rolls: tuple[int, ...] = ()
    ) -> None:
        self.outlaw = outlaw
        """NOBODY for a sheriff."""
        self.speed = speed
        self.bonus = bonus
        self.rolls = rolls

    def encoded(self) -> bytes:
        outlaw = None if self.outlaw == NOBODY else who(self.outlaw)
        return encode.view_duel_side(outlaw, self.speed, self.bonus, self.rolls)


@mypyc_attr(serializable=True)
class Duel:
    __slots__ = ("_encoded", "attacker", "defender", "outcome", "round", "wanted")

    def __init__(
        self,
        round: int,
        attacker: Side,
        defender: Side,
        wanted: Wanted = NO_WANTED,
        outcome: int = 0,
    ) -> None:
        self.round = round
        self.attacker = attacker
        self.defender = defender
        self.wanted = wanted
        self.outcome = outcome
        self._encoded = b""

    def encoded(self) -> bytes:
        if not self._encoded:
            attacker, defender = self.attacker.encoded(), self.defender.encoded()
            self._encoded = encode.view_duel(
                self.round, attacker, defender, self.wanted, self.outcome
            )
        return self._encoded


@mypyc_attr(serializable=True)
class Showdown:
    __slots__ = ("_encoded", "hands", "round", "shared")

    def __init__(self, round: int, shared: Card, hands: list[ShownHand]) -> None:
        self.round = round
        self.shared = shared
        self.hands = hands
        self._encoded = b""

    def encoded(self) -> bytes:
        if not self._encoded:
            hands = []
            for outlaw, cards, won in self.hands:
                category = value_of(cards[0], cards[1], self.shared).category if cards else 0
                hands.append(encode.view_showdown_hand(who(outlaw), cards, category, won))
            self._encoded = encode.view_showdown(self.round, self.shared, hands)
        return self._encoded


def who(outlaw: int) -> bytes:
    return _WHO[outlaw]


def number(outlaw: View.Who) -> int:
    return ROW * outlaw.seat + outlaw.outlaw


def read_duel(duel: View.Duel) -> Duel:
    attacker, defender = _read_side(duel.attacker), _read_side(duel.defender)
    return Duel(duel.round, attacker, defender, duel.wanted, duel.outcome)


def read_showdown(showdown: View.Showdown) -> Showdown:
    hands = [(number(hand.who), tuple(hand.cards), hand.won) for hand in showdown.hands]
    return Showdown(showdown.round, showdown.shared, hands)


def _read_side(side: View.Duel.Side) -> Side:
    outlaw = number(side.who) if side.HasField("who") else NOBODY
    return Side(outlaw, side.speed, side.bonus, tuple(side.rolls))
