"""One round's cards: where they lie, who has seen them, and the ways in which they move."""

from bisect import insort
from typing import Final

from sixgun.games.chance import Stream
from sixgun.games.gunslingers._data import (
    CARDS,
    HAND_SIZES,
    HOLSTER,
    HOLSTER_START,
    RANKS,
    STREET,
    STREET_SIZE,
    TURNED_DOWN,
    holster_at,
)
from sixgun.games.gunslingers._narrator import Narrator
from sixgun.support.native import i64, mypyc_attr

_NO_CARDS: Final[frozenset[int]] = frozenset()


@mypyc_attr(serializable=True)
class Table:
    __slots__ = (
        *("deck", "hands", "hidden", "holsters", "luck", "pile", "seen", "street", "tell"),
        *("reshuffled", "predating"),
    )

    def __init__(
        self,
        deck: list[int],
        pile: list[int],
        street: list[int],
        hands: list[list[int]],
        holsters: list[list[int]],
        hidden: i64,
        seen: dict[int, int],
        luck: Stream,
        tell: Narrator | None = None,
    ) -> None:
        self.deck = deck
        """The top card is the last."""
        self.pile = pile
        self.street = street
        self.hands = hands
        """Each is kept sorted."""
        self.holsters = holsters
        self.hidden = hidden
        """The places that hold a face-down card."""
        self.seen = seen
        """By card, who remembers it. An entry goes when its card turns up or leaves."""
        self.luck = luck
        self.tell = tell
        self.reshuffled: frozenset[int] = _NO_CARDS
        """The cards that made the deck at the latest reshuffle."""
        self.predating: frozenset[int] = _NO_CARDS
        """The cards that were on Main Street or in a holster at that time."""

    @staticmethod
    def deal(seats: int, luck: Stream, tell: Narrator | None) -> "Table":
        deck = list(CARDS)
        luck.shuffle(deck)
        street = [deck.pop() for _ in range(STREET_SIZE)]
        size = HAND_SIZES[seats]
        hands = []
        for seat in range(seats):
            hands.append(sorted(deck[-size:]))
            del deck[-size:]
            if tell is not None:
                tell.dealt(seat, hands[seat])
        return Table(deck, [], street, hands, [[] for _ in hands], STREET, {}, luck, tell)

    def copy(self) -> "Table":
        twin = Table(
            self.deck[:],
            self.pile[:],
            self.street[:],
            [hand[:] for hand in self.hands],
            [holster[:] for holster in self.holsters],
            self.hidden,
            self.seen.copy(),
            self.luck.copy(),
        )
        twin.reshuffled, twin.predating = self.reshuffled, self.predating
        return twin

    def draw(self, seat: i64, count: i64) -> None:
        drawn = []
        while count and (self.deck or self._reshuffle()):
            card = self.deck.pop()
            insort(self.hands[seat], card)
            drawn.append(card)
            count -= 1
        if self.tell is not None and drawn:
            self.tell.drew(seat, sorted(drawn))

    def discard_from_hand(self, seat: i64, card: int) -> None:
        self.hands[seat].remove(card)
        self.pile.append(card)
        if self.tell is not None:
            self.tell.discarded(seat, card, None)

    def discard_from_holster(self, seat: i64, position: i64) -> None:
        card = self.holsters[seat].pop(position)
        self.pile.append(card)
        self.seen.pop(card, 0)
        # The card that stays, if any, is now the first.
        start = HOLSTER_START[seat]
        stays_hidden = self.hidden >> start + 1 - position & 1
        self.hidden = self.hidden & ~HOLSTER[seat] | stays_hidden << start
        if self.tell is not None:
            self.tell.discarded(seat, card, position)

    def holster(self, seat: i64, card: int, face_up: bool) -> None:
        holster = self.holsters[seat]
        if not face_up:
            self.hidden |= 1 << HOLSTER_START[seat] + len(holster)
        self.hands[seat].remove(card)
        holster.append(card)
        if self.tell is not None:
            self.tell.holstered(seat, card, face_up)

    def reveal(self, seat: i64, position: i64) -> None:
        card = self.holsters[seat][position]
        self._turn_up(HOLSTER_START[seat] + position, card)
        if self.tell is not None:
            self.tell.revealed(seat, position, card)

    def flip(self, seat: int | None, position: i64) -> None:
        card = self.street[position]
        self._turn_up(position, card)
        if self.tell is not None:
            self.tell.flipped(seat, position, card)
        if not RANKS[card]:
            self._replace_joker(position)

    def turn_down(self, position: i64) -> None:
        card = self.street[position]
        self.hidden |= 1 << position
        self.seen[card] = TURNED_DOWN
        if self.tell is not None:
            self.tell.turned_down(position, card)

    def peek(self, seat: i64, place: i64) -> None:
        if place < STREET_SIZE:
            card = self.street[place]
        else:
            owner, position = holster_at(place)
            card = self.holsters[owner][position]
        self.seen[card] = self.seen.get(card, 0) | 1 << seat
        if self.tell is not None:
            self.tell.peeked(seat, place, card)

    def swap(self, seat: i64, own: int, position: i64) -> None:
        given, taken = self.holsters[seat][own], self.street[position]
        self.holsters[seat][own], self.street[position] = taken, given
        self._turn_up(HOLSTER_START[seat] + own, given)
        if self.tell is not None:
            self.tell.swapped(seat, own, position, given, taken)
        if not RANKS[given]:
            self._replace_joker(position)

    def replace(self, position: i64, face_up: bool) -> None:
        old = self.street[position]
        self.pile.append(old)
        self.seen.pop(old, 0)
        if not self.deck:
            self._reshuffle()
        new = self.street[position] = self.deck.pop()
        if not face_up:
            self.hidden |= 1 << position
        if self.tell is not None:
            self.tell.replaced(position, old, new if face_up else 0)

    def show_holsters(self) -> None:
        self.hidden &= STREET
        self.seen.clear()

    def _turn_up(self, place: i64, card: int) -> None:
        self.hidden &= ~(1 << place)
        self.seen.pop(card, 0)

    def _replace_joker(self, position: i64) -> None:
        if any(RANKS[card] for card in self.deck + self.pile):
            while not RANKS[self.street[position]]:
                self.replace(position, face_up=True)

    def _reshuffle(self) -> bool:
        """Whether there was a pile to make a deck from."""
        if not self.pile:
            return False
        self.deck, self.pile = self.pile, []
        self.luck.shuffle(self.deck)
        self.reshuffled = frozenset(self.deck)
        # A card that is being replaced is still in its place, though it is now in the deck.
        self.predating = frozenset(self.street).union(*self.holsters) - self.reshuffled
        if self.tell is not None:
            self.tell.reshuffled(len(self.deck))
        return True
