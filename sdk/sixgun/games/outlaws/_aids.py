"""What any bot would otherwise work out for itself. Each reads a view and nothing else."""

from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import TypeVar

from sixgun.cards import Card
from sixgun.errors import BadSetup
from sixgun.games.outlaws._data import POKER_DECK, ROW, Reward
from sixgun.games.outlaws._strength import strength
from sixgun.games.outlaws._variants import card_tables
from sixgun.v1.outlaws_pb2 import OutlawsView as View

T = TypeVar("T", bound=int)


def unseen_cards(view: View) -> list[Card]:
    """The poker cards that the viewer has not seen this round, from low to high."""
    seen = {view.shared}
    for seat in view.seats:
        seen.update(seat.cards, seat.set_aside)
    return [card for card in POKER_DECK if card not in seen]


def hand_strength(view: View) -> float:
    """The chance that your hand beats one rival hand drawn from the unseen cards. A tie is half."""
    if not view.HasField("seat") or not view.seats[view.seat].cards:
        raise BadSetup("hand_strength needs the view of a seat that has been dealt a hand")
    high, low = view.seats[view.seat].cards
    return strength(high, low, view.shared, sum(1 << card for card in unseen_cards(view)))


def unseen_speeds(view: View, seat: int) -> list[int]:
    """The speeds in a seat's gang that the viewer cannot place, from low to high."""
    gang = view.seats[seat]
    if not gang.HasField("gang"):
        return []
    speeds = card_tables(view).gangs[gang.gang]
    return without(speeds, [*gang.put_away, *(outlaw.speed for outlaw in gang.outlaws)])


def possible_speeds(view: View, seat: int, outlaw: int) -> list[int]:
    """The speeds that an outlaw may have, each entry as likely as the others."""
    if not (0 <= seat < len(view.seats) and 0 <= outlaw < ROW):
        raise BadSetup(f"this table has no outlaw {outlaw} at seat {seat}")
    if not view.seats[seat].outlaws:
        raise BadSetup(f"seat {seat} has not picked its gang yet")
    speed = view.seats[seat].outlaws[outlaw].speed
    return [speed] if speed else unseen_speeds(view, seat)


def unseen_rewards(view: View) -> list[Reward]:
    """The reward cards in the deck or face down with other seats, sorted."""
    held = [outlaw.reward for seat in view.seats for outlaw in seat.outlaws]
    return without(card_tables(view).reward_deck, [*view.reward_discards, *held])


@cache
def duel_odds(speed: int, rival_speed: int) -> float:
    """The chance of winning a duel, ties being rolled again. Add any bonuses to the speeds."""
    leads = [speed + mine - rival_speed - theirs for mine, theirs in product(range(6), repeat=2)]
    return sum(lead > 0 for lead in leads) / sum(lead != 0 for lead in leads)


def fight_odds(view: View, speed: int, rival_seat: int, rival_outlaw: int) -> float:
    """`duel_odds` over every speed that the rival may have, leaving its reward card aside."""
    speeds = possible_speeds(view, rival_seat, rival_outlaw)
    return sum(duel_odds(speed, rival_speed) for rival_speed in speeds) / len(speeds)


def without(whole: Iterable[T], seen: Iterable[T]) -> list[T]:
    """What is left when each thing seen is taken out once. Zero is a thing that was not seen."""
    left = list(whole)
    for item in seen:
        if item in left:
            left.remove(item)
    return left
