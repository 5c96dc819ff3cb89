"""A seat's view as a fixed number of values from 0 to 1."""

from sixgun.games.game import Feature, feature_starts
from sixgun.games.gunslingers._data import (
    CARDS,
    HOLSTER_START,
    MAX_ROUNDS,
    MAX_SEATS,
    PLACES,
    RANKS,
    ROUND_POINTS,
    STREET_SIZE,
    TURN_LIMIT,
    View,
)

_DECK = len(CARDS)

LAYOUT = (
    Feature("hand", _DECK, "1 for each card in your hand"),
    Feature("discards", _DECK, "1 for each card in the discard pile"),
    Feature("cards", PLACES * _DECK, "for each place, 1 for its card if you know it"),
    Feature("sides", PLACES * 3, "for each place: face up, face down, turned down by a 9"),
    Feature("peeks", PLACES * MAX_SEATS, "for each place, 1 for each seat that has looked at it"),
    Feature("seated", MAX_SEATS, "1 for each seat in the match"),
    Feature("hand_sizes", MAX_SEATS, "each seat's number of cards, over 54"),
    Feature("points", MAX_SEATS, "each seat's points, over 60 times the match's rounds"),
    Feature("turn_seat", MAX_SEATS, "1 for the seat whose turn it is"),
    Feature("to_act", MAX_SEATS, "1 for each seat that must act or still answer"),
    Feature("own_seat", MAX_SEATS, "1 at your own seat number, by which actions name seats"),
    Feature("phase", 6, "turn, discard, reveal, surrender, keep or replace, over"),
    Feature("resolving", 13, "1 for the rank, from 2, of the card being answered"),
    Feature("resolving_position", STREET_SIZE, "1 for the card that a Queen looked at"),
    Feature("extra_turns", 1, "extra turns left, over 2"),
    Feature("deck_size", 1, "cards in the deck, over 54"),
    Feature("turns_taken", 1, "turns finished in this round, over 200"),
    Feature("round", 1, "this round's number, over the match's rounds"),
    Feature("rounds", 1, "the match's rounds, over 1,000"),
)
START = feature_starts(LAYOUT)
_SIZE = sum(feature.size for feature in LAYOUT)


def encode(view: View) -> list[float]:
    numbers = [0.0] * _SIZE
    rounds = view.options.rounds

    def put(feature: str, index: int = 0, value: float = 1.0) -> None:
        numbers[START[feature] + index] = value

    def from_me(seat: int) -> int:
        return (seat - view.seat) % len(view.seats)

    places = list(enumerate(view.street))
    for number, seat in enumerate(view.seats):
        at = from_me(number)
        places += enumerate(seat.holster, HOLSTER_START[at])
        put("seated", at)
        put("hand_sizes", at, len(seat.hand) / _DECK)
        put("points", at, seat.points / (ROUND_POINTS * rounds))
    for place, each in places:
        if each.card:
            put("cards", place * _DECK + each.card - 1)
        put("sides", place * 3 + (not each.face_up))
        put("sides", place * 3 + 2, float(each.turned_down))
        for peeker in each.peeked_by:
            put("peeks", place * MAX_SEATS + from_me(peeker))
    for card in filter(None, view.seats[view.seat].hand):
        put("hand", card - 1)
    for card in view.discards:
        put("discards", card - 1)
    for actor in view.to_act:
        put("to_act", from_me(actor))
    put("turn_seat", from_me(view.turn_seat))
    put("own_seat", view.seat)
    if view.phase <= View.PHASE_OVER:  # A newer server may know more phases.
        put("phase", view.phase - 1)
    if view.resolving:
        put("resolving", RANKS[view.resolving] - 2)
    if view.HasField("resolving_position"):
        put("resolving_position", view.resolving_position)
    put("extra_turns", value=view.extra_turns / 2)
    put("deck_size", value=view.deck_size / _DECK)
    put("turns_taken", value=view.turns_taken / TURN_LIMIT)
    put("round", value=view.round / rounds)
    put("rounds", value=rounds / MAX_ROUNDS)
    return numbers
