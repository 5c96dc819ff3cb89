"""What every bot would otherwise work out from its view.

A function that takes a `seat` answers for the view's own seat unless it is given another.
Between duels it describes the dice and locks that the last duel left on the table.
"""

from collections.abc import Iterable

from sixgun import cards
from sixgun.cards import Card
from sixgun.errors import BadSetup
from sixgun.games.quickdraw import _dice
from sixgun.games.quickdraw._data import ACTION_DECK, GUNSLINGERS, ActionCard
from sixgun.games.quickdraw._variants import card_tables
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View


def lock(dice: Iterable[int]) -> Action:
    """The action that locks the dice with these numbers."""
    return Action(lock=Action.Lock(dice=sorted(dice)))


def reroll(dice: Iterable[int]) -> Action:
    """The action that re-rolls the dice with these numbers."""
    return Action(reroll=Action.Reroll(dice=sorted(dice)))


def target(view: View, seat: int | None = None) -> list[Card]:
    """The hand that the seat races to lock. Empty while its opponent has no gunslinger out."""
    _, theirs = _sides(view, seat)
    return list(card_tables(view).gunslingers.get(theirs.out.number, ()))


def locks_needed(view: View, seat: int | None = None) -> int:
    """How many more dice the seat must lock to win the duel."""
    mine, theirs = _sides(view, seat)
    return max(0, len(theirs.out.hand) - len(mine.locked))


def helpful_faces(view: View, seat: int | None = None) -> dict[int, tuple[Card, ...]]:
    """The unlocked dice that can help, each with the one or two faces it could be locked on."""
    mine, theirs = _sides(view, seat)
    locked = set(mine.locked)
    by_die = enumerate(card_tables(view).helpful[theirs.out.number])
    return {die: faces for die, faces in by_die if faces and die not in locked}


def matching_groups(view: View, seat: int | None = None) -> list[tuple[int, ...]]:
    """The largest sets of unlocked dice that share a suit or a rank, with any Jokers.

    A re-roll is matched exactly when it is one of these or a part of one.
    """
    mine, _ = _sides(view, seat)
    locked = set(mine.locked)
    jokers = 0
    by_suit, by_rank = [0] * 4, [0] * 13
    for die, face in enumerate(mine.faces):
        if die in locked:
            continue
        if cards.is_joker(face):
            jokers |= 1 << die
        else:
            rank, suit = divmod(face - 1, 4)
            by_suit[suit] |= 1 << die
            by_rank[rank] |= 1 << die
    of_a_rank = [group for group in by_rank if group.bit_count() > 1]
    paired = sum(of_a_rank)
    of_a_suit = [group for group in by_suit if group.bit_count() > 1 or group & ~paired]
    return [_dice.NUMBERS[group | jokers] for group in of_a_suit + of_a_rank]


def is_foul(reroll: View.Reroll) -> bool:
    """Whether this re-roll broke the rules. It can be called only while it is `open_to_call`."""
    return not reroll.fanned and not _dice.is_matched(_dice.face_mask(reroll.before))


def unseen_gunslingers(view: View) -> list[int]:
    """The numbers of the gunslingers that could be in a hidden reserve."""
    seen = {one.number for side in view.seats for one in (side.out, *side.reserve, *side.dead)}
    return [number for number in GUNSLINGERS if number not in seen]


def unseen_action_cards(view: View) -> list[ActionCard]:
    """The action cards that could be in a hidden hand, with an entry for each copy."""
    unseen = list(ACTION_DECK) if view.options.action_cards else []
    for side in view.seats:
        for card in (*side.cards, *side.played):
            if card in unseen:
                unseen.remove(card)
    return unseen


def _sides(view: View, seat: int | None) -> tuple[View.Seat, View.Seat]:
    if seat is None:
        if not view.HasField("seat"):
            raise BadSetup("this view belongs to no seat: say which seat you mean")
        seat = view.seat
    if seat not in (0, 1):
        raise BadSetup(f"a seat is 0 or 1, not {seat}")
    return view.seats[seat], view.seats[1 - seat]
