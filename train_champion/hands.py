"""The tables that give a Gunslingers hand's strength by look-up."""

from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np

from sixgun import cards
from sixgun.games.gunslingers.model.boards import JOKER, rank_numbers
from sixgun.games.gunslingers.model.files import FOLDER
from sixgun.poker import best_hand


def write() -> None:
    """`plain` is by the street's ranks and the holster's; `flushes` by one suit's set of ranks."""
    streets = list(combinations_with_replacement(range(1, JOKER), 5))
    holsters = list(product(range(JOKER + 1), repeat=2))
    plain = np.zeros((len(streets), len(holsters)), int)
    for street, number in zip(streets, rank_numbers(np.array(streets)), strict=True):
        plain[number] = [_unsuited(tuple(sorted(street + holster))) for holster in holsters]
    flushes = np.array([_flush(bits) for bits in range(1 << 15)])
    order = np.unique(np.append(plain, flushes))
    np.savez_compressed(
        FOLDER / "gunslingers-hands.npz",
        plain=np.searchsorted(order, plain).astype(np.uint16),
        flushes=np.searchsorted(order, flushes).astype(np.uint16),
    )


@cache
def _unsuited(ranks: tuple[int, ...]) -> int:
    # Suits that take turns make no flush. The set drops a fifth card of one rank.
    hand = {cards.card(rank + 1, at % 4) for at, rank in enumerate(ranks) if 0 < rank < JOKER}
    return best_hand([*hand, *cards.JOKERS[: ranks.count(JOKER)]])


def _flush(bits: int) -> int:
    suit = [cards.card(rank, cards.CLUBS) for rank in range(2, cards.ACE + 1)]
    hand = [card for at, card in enumerate([*suit, *cards.JOKERS]) if bits >> at & 1]
    return best_hand(hand) if 5 <= len(hand) <= 7 else 0
