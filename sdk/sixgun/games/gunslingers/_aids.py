"""What every bot would otherwise work out from its view."""

from collections.abc import Iterable
from random import Random

from sixgun._strength import strength
from sixgun.cards import DECK, Card, is_joker
from sixgun.errors import BadSetup
from sixgun.games.chance import RandomChance
from sixgun.games.gunslingers._data import STREET_SIZE, Action, View
from sixgun.games.gunslingers._secrets import Secrets
from sixgun.poker import HandValue, best_hand


def known_cards(places: Iterable[View.TableCard]) -> list[Card]:
    """The cards that you see or remember in `view.street` or a seat's `holster`."""
    return [DECK[place.card - 1] for place in places if place.card]


def unseen_cards(view: View) -> list[Card]:
    """The cards that are in the deck or hidden from you, from low to high."""
    seen = {view.resolving, *view.discards[:], *[place.card for place in view.street]}
    for seat in view.seats:
        seen.update(seat.hand[:], [place.card for place in seat.holster])
    return [card for card in DECK if card not in seen]


def hand_strength(view: View, holster: Iterable[int] | None = None) -> HandValue:
    """The best hand in your holster, or the one given, and the Main Street cards that you know.

    A face-down Joker on Main Street does not count, since it is replaced when it turns up.
    """
    street, mine = _street_and_holster(view, holster)
    return best_hand(street + mine)


def holster_after(view: View, action: Action) -> list[Card]:
    """The cards that your holster would hold right after one of your legal actions."""
    holster = _holster(view)
    if action.HasField("holster"):
        if action.holster.HasField("give_up"):
            del holster[action.holster.give_up]
        holster.append(DECK[action.holster.card - 1])
    elif action.HasField("surrender"):
        del holster[action.surrender.position]
    elif (trade := action.play.target).HasField("street") and trade.HasField("holster"):
        holster[trade.holster] = DECK[view.street[trade.street].card - 1]
    return holster


def win_chance(
    view: View, rng: Random, holster: Iterable[int] | None = None, samples: int = 200
) -> float:
    """Your share of the round, from 0 to 1, if Main Street were turned up with no other move.

    It is the mean over random deals of the unseen cards. `holster` stands in for your own.
    """
    if samples < 1:
        raise BadSetup(f"win_chance needs at least 1 sample, not {samples}")
    me = _own_seat(view)
    street, mine = _street_and_holster(view, holster)
    best_hand(street + mine)  # Refuses a holster that repeats a card or holds an unknown one.
    others = [[place.card for place in seat.holster] for seat in view.seats]
    del others[me]
    unseen = [card for card in unseen_cards(view) if card not in mine]
    needed = sum(not card for other in others for card in other)
    missing = STREET_SIZE - len(street)
    won = 0.0
    for _ in range(samples):
        if view.reshuffled:
            dealt = [card for card in _deal_by_memory(view, rng) if card not in mine]
        else:
            # Two spare cards make up for the Jokers that Main Street would not keep.
            dealt = rng.sample(unseen, min(len(unseen), needed + missing + 2))
        rivals = [[card or dealt.pop() for card in other] for other in others]
        board = street + [card for card in dealt if not is_joker(card)][:missing]
        own = strength(board + mine)
        theirs = [strength([*board, *rival]) for rival in rivals]
        if own >= max(theirs):
            won += 1 / (1 + theirs.count(own))
    return won / samples


def _deal_by_memory(view: View, rng: Random) -> list[Card]:
    """Unseen cards with Main Street's first, and those of the rivals' holsters last, in reverse."""
    dealt = Secrets(view, RandomChance(rng))
    street = [card for card, place in zip(dealt.street, view.street, strict=True) if not place.card]
    holsters = [
        card
        for cards, seat in zip(dealt.holsters, view.seats, strict=True)
        for card, place in zip(cards, seat.holster, strict=True)
        if not place.card
    ]
    return [DECK[card - 1] for card in street + dealt.deck + holsters[::-1]]


def _street_and_holster(view: View, holster: Iterable[int] | None) -> tuple[list[int], list[int]]:
    street: list[int] = [
        card
        for place in view.street
        if (card := place.card) and (place.face_up or not is_joker(card))
    ]
    mine: list[int] = list(_holster(view) if holster is None else holster)
    if holster is not None and any(card in street for card in mine):
        # An 8 took it from Main Street, and put the card that has left the holster in its place.
        given = [card for card in _holster(view) if card not in mine]
        if len(given) == 1 and len(mine) == len(_holster(view)):
            street = [card for card in street if card not in mine]
            street += [card for card in given if not is_joker(card)]
    return street, mine


def _holster(view: View) -> list[Card]:
    return known_cards(view.seats[_own_seat(view)].holster)


def _own_seat(view: View) -> int:
    if not view.HasField("seat"):
        raise BadSetup("this needs a seat's view, and the one given belongs to no seat")
    return view.seat
