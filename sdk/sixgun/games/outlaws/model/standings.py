"""The features of each seat's standing, for one who sees every card and every speed."""

import numpy as np

from sixgun.analysis._network import Groups, floats, one_hot
from sixgun.games.outlaws import View
from sixgun.games.outlaws.model.gangs import Town, hand_order, strength

_HOT = one_hot(10)
_NONE = [0.0] * 10


def table_features(view: View, town: Town) -> list[float]:
    rounds_left = view.options.max_rounds - view.round
    return [
        *_HOT[view.phase][1:9],
        *_HOT[len(town.still_in)][2:6],
        *(1 / (1 + rounds_left), min(view.bank, 100) / 100, view.pot / 100, view.stake / 50),
    ]


def seat_features(view: View, town: Town, seat: int) -> list[float]:
    """Where a seat sits in the order of play, and what it has bet."""
    order, own = town.still_in, town.seats[seat]
    wait = (order.index(view.dealer) - order.index(seat)) % len(order) if seat in order else 4
    gang = _HOT[own.gang] if view.phase == View.PHASE_DRAFT and own.outlaws else _NONE
    return [
        *_HOT[wait][:3],
        *gang[:5],
        *(view.actor == seat, own.bet / 50, own.folded, len(own.set_aside)),
        4 * town.share(seat) - 2,
    ]


def duel_features(
    town: Town, seat: int, duel: tuple[float, list[dict[int, float]]] | None
) -> list[float]:
    """What a duel that is under way may do to the seat's share of the power."""
    if duel is None:
        return _NONE[:6]
    chance, outcomes = duel
    now = town.share(seat)
    won, lost, cowered = (4 * (town.share(seat, changed) - now) for changed in outcomes)
    fought = chance * won + (1 - chance) * lost
    return [2 * chance - 1, won, lost, 2 * cowered, 2 * fought, seat in outcomes[0]]


class Standings:
    def __init__(self) -> None:
        self._shared: list[list[float]] = []
        self._rows: list[list[float]] = []
        self._sizes: list[int] = []

    def add(self, view: View) -> None:
        town = Town(view)
        duel, seats = town.duel(view), range(len(town.seats))
        hands = _hands(view, town) if view.phase == View.PHASE_BET else {}
        own = [
            seat_features(view, town, seat) + hands.get(seat, _NONE[:4]) + town.gangs[seat].features
            for seat in seats
        ]
        for seat in seats:
            out = 3.0 * (seat not in town.still_in)
            rival = own[town.chief_rival(seat)]
            self._rows.append([out, *duel_features(town, seat, duel), *own[seat], *rival])
        self._shared.append(table_features(view, town))
        self._sizes.append(len(seats))

    def groups(self) -> Groups:
        return Groups(floats(self._shared), floats(self._rows), np.array(self._sizes))


def _hands(view: View, town: Town) -> dict[int, list[float]]:
    """For each seat still in the hand: its strength, and what a showdown would bring it."""
    hands = {at: seat.cards[:] for at, seat in enumerate(town.seats) if not seat.folded}
    order = {at: hand_order(view.shared, *cards) for at, cards in hands.items() if cards}
    best = max(order.values())
    winners = [at for at in order if order[at] == best]
    paid = {at: town.gangs[at].power_with(view.pot // len(winners)) for at in winners}
    features = {}
    for at in order:
        chance = 2 * strength(view.shared, *hands[at]) - 1
        won = (at in winners) / len(winners)
        gain = 8 * (town.share(at, paid) - town.share(at))
        features[at] = [chance, 2 * won - 1, won * view.pot / 50, gain]
    return features
