"""A view as numbers. Seats are counted clockwise from the viewer, who comes first."""

from collections.abc import Iterable

from sixgun.cards import Card
from sixgun.games.game import Feature, feature_starts
from sixgun.games.outlaws._aids import hand_strength, possible_speeds
from sixgun.games.outlaws._data import (
    ALL_MONEY,
    ANTE,
    DUEL,
    MAX_SEATS,
    MAX_STAKE,
    POKER_DECK,
    ROW,
    SHERIFF,
    TOP_DUEL_SPEED,
    TOP_SPEED,
)
from sixgun.games.outlaws._variants import card_tables
from sixgun.v1.outlaws_pb2 import OutlawsView as View

_OUTLAWS = MAX_SEATS * ROW
HORIZON = 100

LAYOUT = (
    Feature("seat", MAX_SEATS, "your seat number, one-hot; holdup actions use these numbers"),
    Feature("phase", 9, "the phase, one-hot, from the draft to the end"),
    Feature("rounds_left", 1, "the rounds after this one, up to 100, over 100"),
    Feature("bank", 1, "over 1,500"),
    Feature("pot", 1, "over 300"),
    Feature("stake", 1, "over 50"),
    Feature("shared", 20, "the shared card, from the 10 of clubs to the Ace of spades"),
    Feature("cards", 20, "your private cards"),
    Feature("set_aside", 20, "the card that you set aside"),
    Feature("strength", 1, "`hand_strength`, once you have cards"),
    Feature("duel", 2, "in a duel: the attacker's, then the defender's speed and bonus, over 9"),
    Feature("reward_discards", 7, "the part of each kind of reward card that is discarded"),
    Feature("wanted_discards", 10, "the discarded wanted cards"),
    Feature("own_rewards", ROW * 7, "for each of your outlaws, its reward card, one-hot"),
    Feature("in", MAX_SEATS, "by seat: it exists and is not out"),
    Feature("dealer", MAX_SEATS, "by seat: it deals"),
    Feature("waiting", MAX_SEATS, "by seat: its turn is still to come"),
    Feature("folded", MAX_SEATS, "by seat: it has folded"),
    Feature("swapped", MAX_SEATS, "by seat: it has set a card aside"),
    Feature("bet", MAX_SEATS, "by seat: its bet, over 50"),
    Feature("gang", MAX_SEATS * 5, "by seat: its gang, one-hot"),
    Feature("alive", _OUTLAWS, "by outlaw: it lives"),
    Feature("money", _OUTLAWS, "by outlaw: its money, over 1,500"),
    Feature("played", _OUTLAWS, "by outlaw: it is marked as played"),
    Feature("playing", _OUTLAWS, "by outlaw: it plays this hand"),
    Feature("has_reward", _OUTLAWS, "by outlaw: it holds a reward card"),
    Feature("speed_shown", _OUTLAWS, "by outlaw: everyone knows its speed"),
    Feature("attacker", _OUTLAWS, "by outlaw: it is the robber in a holdup under way"),
    Feature("defender", _OUTLAWS, "by outlaw: it is being held up, or faces a sheriff"),
    Feature("speed", _OUTLAWS * TOP_SPEED, "by outlaw: the chance of each speed from 1 to 6"),
    Feature("wanted", _OUTLAWS * 10, "by outlaw: its wanted cards"),
)
START = feature_starts(LAYOUT)
_SIZE = sum(feature.size for feature in LAYOUT)


def encode(view: View) -> list[float]:
    numbers = [0.0] * _SIZE

    def put(name: str, index: int, value: float = 1.0) -> None:
        numbers[START[name] + index] += value

    def put_enum(name: str, size: int, value: int, place: int = 0) -> None:
        """Marks nothing for 0, or for a value that only a newer server would send."""
        if 0 < value <= size:
            put(name, size * place + value - 1)

    def put_cards(name: str, cards: Iterable[Card]) -> None:
        for card in filter(None, cards):
            put(name, card - POKER_DECK[0])

    def relative(seat: int) -> int:
        return (seat - view.seat) % len(view.seats)

    own = view.seats[view.seat]
    put("seat", view.seat)
    put_enum("phase", 9, view.phase)
    put("rounds_left", 0, min(view.options.max_rounds - view.round, HORIZON) / HORIZON)
    put("bank", 0, view.bank / ALL_MONEY)
    put("pot", 0, view.pot / (MAX_SEATS * (ANTE + MAX_STAKE)))
    put("stake", 0, view.stake / MAX_STAKE)
    put_cards("shared", [view.shared])
    put_cards("cards", own.cards)
    put_cards("set_aside", own.set_aside)
    if own.cards and view.HasField("seat"):
        put("strength", 0, hand_strength(view))
    discards = list(view.reward_discards)
    for card, count in card_tables(view).reward_counts.items():
        put("reward_discards", card - 1, discards.count(card) / (count or 1))
    for wanted in view.wanted_discards:
        put_enum("wanted_discards", 10, wanted)
    for place, outlaw in enumerate(own.outlaws):
        put_enum("own_rewards", 7, outlaw.reward, place)

    if view.phase in (SHERIFF, DUEL):
        for index, side in enumerate((view.duel.attacker, view.duel.defender)):
            put("duel", index, (side.speed + side.bonus) / TOP_DUEL_SPEED)
    if view.phase == SHERIFF:
        put("defender", ROW * relative(view.duel.defender.who.seat) + view.duel.defender.who.outlaw)
    if view.HasField("holdup"):
        for name, who in (("attacker", view.holdup.robber), ("defender", view.holdup.rival)):
            put(name, ROW * relative(who.seat) + who.outlaw)

    put("dealer", relative(view.dealer))
    for number in view.waiting:
        put("waiting", relative(number))
    for number, seat in enumerate(view.seats):
        at = relative(number)
        if seat.out_in_round:
            continue
        put("in", at)
        put("folded", at, seat.folded)
        put("swapped", at, len(seat.set_aside))
        put("bet", at, seat.bet / MAX_STAKE)
        if seat.HasField("gang"):
            put("gang", 5 * at + seat.gang)
        if seat.HasField("playing") and seat.outlaws[seat.playing].alive:
            put("playing", ROW * at + seat.playing)
        for place, outlaw in enumerate(seat.outlaws):
            if not outlaw.alive:
                continue
            slot = ROW * at + place
            put("alive", slot)
            put("money", slot, outlaw.money / ALL_MONEY)
            put("played", slot, outlaw.played)
            put("has_reward", slot, outlaw.has_reward)
            put("speed_shown", slot, outlaw.speed_shown)
            speeds = possible_speeds(view, number, place)
            for speed in set(speeds):
                put("speed", TOP_SPEED * slot + speed - 1, speeds.count(speed) / len(speeds))
            for wanted in outlaw.wanted:
                put_enum("wanted", 10, wanted, slot)
    return numbers
