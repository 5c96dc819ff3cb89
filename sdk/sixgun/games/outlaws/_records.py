"""Bets, duels and showdowns as the table remembers them. Copies share them: none ever changes."""

from functools import lru_cache
from typing import NamedTuple

from sixgun.cards import Card
from sixgun.games.outlaws._data import NO_WANTED, ROW, Wanted
from sixgun.games.outlaws._hands import value_of
from sixgun.v1.outlaws_pb2 import OutlawsView as View

NOBODY = -1
"""In place of an outlaw's number, which is 3 * seat + its place in the row."""


class Side(NamedTuple):
    outlaw: int
    """NOBODY for a sheriff."""
    speed: int
    bonus: int = 0
    rolls: tuple[int, ...] = ()


class Duel(NamedTuple):
    round: int
    attacker: Side
    defender: Side
    wanted: Wanted = NO_WANTED
    outcome: View.Duel.Outcome.ValueType = View.Duel.OUTCOME_UNSPECIFIED


class Showdown(NamedTuple):
    round: int
    shared: Card
    hands: tuple[tuple[int, tuple[Card, ...], int], ...]
    """For each seat that did not fold: its outlaw, the cards that it showed, and what it won."""


class Bet(NamedTuple):
    seat: int
    kind: View.Bet.Kind.ValueType
    stake: int


def who(outlaw: int) -> View.Who:
    return View.Who(seat=outlaw // ROW, outlaw=outlaw % ROW)


def number(outlaw: View.Who) -> int:
    return ROW * outlaw.seat + outlaw.outlaw


# A record goes into an event, and then into views. Each of those takes a copy of its own.
@lru_cache(maxsize=64)
def duel_message(duel: Duel) -> View.Duel:
    attacker, defender = (
        View.Duel.Side(
            who=None if outlaw == NOBODY else who(outlaw), speed=speed, bonus=bonus, rolls=rolls
        )
        for outlaw, speed, bonus, rolls in (duel.attacker, duel.defender)
    )
    return View.Duel(
        round=duel.round,
        attacker=attacker,
        defender=defender,
        wanted=duel.wanted,
        outcome=duel.outcome,
    )


@lru_cache(maxsize=64)
def showdown_message(showdown: Showdown) -> View.Showdown:
    hands = [
        View.Showdown.Hand(
            who=who(outlaw),
            cards=cards,
            category=value_of(*cards, showdown.shared).category
            if cards
            else View.CATEGORY_UNSPECIFIED,
            won=won,
        )
        for outlaw, cards, won in showdown.hands
    ]
    return View.Showdown(round=showdown.round, shared=showdown.shared, hands=hands)


def read_duel(duel: View.Duel) -> Duel:
    attacker, defender = (
        Side(
            number(side.who) if side.HasField("who") else NOBODY,
            side.speed,
            side.bonus,
            tuple(side.rolls),
        )
        for side in (duel.attacker, duel.defender)
    )
    return Duel(duel.round, attacker, defender, duel.wanted, duel.outcome)


def read_showdown(showdown: View.Showdown) -> Showdown:
    hands = tuple((number(hand.who), tuple(hand.cards), hand.won) for hand in showdown.hands)
    return Showdown(showdown.round, showdown.shared, hands)
