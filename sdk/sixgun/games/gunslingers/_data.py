"""The game's numbers, and how places on the table are counted."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Final, TypeAlias

from sixgun.cards import ACE, DECK, JACK, KING, QUEEN, rank
from sixgun.v1 import gunslingers_pb2

Options: TypeAlias = gunslingers_pb2.GunslingersOptions
View: TypeAlias = gunslingers_pb2.GunslingersView
Action: TypeAlias = gunslingers_pb2.GunslingersAction
Event: TypeAlias = gunslingers_pb2.GunslingersEvent

HAND_SIZES: Final[Mapping[int, int]] = MappingProxyType({2: 5, 3: 4, 4: 4, 5: 4, 6: 3})
"""How many cards each seat is dealt, by the number of seats."""

CARD_RULES: Final[Mapping[int, str]] = MappingProxyType(
    {
        2: "Draw two.",
        3: "Each other seat gives up one hand card to the discards.",
        4: "Replace a face-up Main Street card with a face-down one from the deck.",
        5: "Each other seat turns up a face-down card in its holster.",
        6: "Look at a face-down card in another seat's holster.",
        7: "Draw two, then discard one.",
        8: "Trade a card in your holster for a face-up Main Street card.",
        9: "Turn a Main Street card face down, and draw one.",
        10: "Look at any face-down card on the table, and draw one.",
        JACK: "Each seat, you too, discards a card from its holster.",
        QUEEN: "Look at a face-down Main Street card, keep or replace it, and draw one.",
        KING: "Draw two.",
        ACE: "Take two more turns, without playing an Ace.",
    }
)
"""What each rank does: 2 to 6 when holstered face up, and the others when played."""

MAX_SEATS: Final = 6
MAX_ROUNDS: Final = 1000
STREET_SIZE: Final = 5
HOLSTER_SIZE: Final = 2
TURN_LIMIT: Final = 200
ROUND_POINTS: Final = 60

CARDS: Final = tuple(range(1, len(DECK) + 1))
RANKS: Final = tuple(map(rank, range(len(DECK) + 1)))
"""By card. A Joker has rank 0."""

# A place is a number: Main Street is 0 to 4, and then each seat's holster takes two.
# A set of places is a mask with a bit for each.
PLACES: Final = STREET_SIZE + MAX_SEATS * HOLSTER_SIZE
STREET: Final = (1 << STREET_SIZE) - 1
HOLSTER_START: Final = tuple(range(STREET_SIZE, PLACES, HOLSTER_SIZE))
HOLSTER: Final = tuple(0b11 << start for start in HOLSTER_START)

# Those who remember a face-down card are a mask with a bit for each seat, and this for everyone.
TURNED_DOWN: Final = 1 << MAX_SEATS

TURN: Final = View.PHASE_TURN
DISCARD: Final = View.PHASE_DISCARD
REVEAL: Final = View.PHASE_REVEAL
SURRENDER: Final = View.PHASE_SURRENDER
KEEP_OR_REPLACE: Final = View.PHASE_KEEP_OR_REPLACE
OVER: Final = View.PHASE_OVER


def holster_at(place: int) -> tuple[int, int]:
    """The seat and position of a place that is not on Main Street."""
    return (place - STREET_SIZE) // HOLSTER_SIZE, (place - STREET_SIZE) % HOLSTER_SIZE


def bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
