"""Dealing the cards that a view hides, in a way that agrees with all that it remembers."""

from sixgun.cards import show
from sixgun.errors import BadSetup
from sixgun.games.chance import Stream
from sixgun.games.gunslingers._data import CARDS, View


class Secrets:
    """Every card of a view's table, with those that it hides drawn at random."""

    def __init__(self, view: View, luck: Stream) -> None:
        self.street: list[int] = [place.card for place in view.street]
        self.holsters: list[list[int]] = [
            [place.card for place in seat.holster] for seat in view.seats
        ]
        self.hands: list[list[int]] = [list(seat.hand[:]) for seat in view.seats]
        self.deck = self._unseen(view)
        luck.shuffle(self.deck)
        if view.reshuffled:
            self._deal_by_memory(view, luck)
        for cards in (self.street, *self.holsters, *self.hands):
            cards[:] = [card or self._take(self.deck, []) for card in cards]

    def _unseen(self, view: View) -> list[int]:
        placed: list[int] = [*view.discards[:], *self.street]
        for cards in self.holsters + self.hands:
            placed += cards
        seen = set(placed)
        if len(seen) - (0 in seen) != len(placed) - placed.count(0):
            twice = max(seen - {0}, key=placed.count)
            raise BadSetup(f"cannot sample from this view: it has {show(twice)} in two places")
        seen.add(view.resolving)
        return [card for card in CARDS if card not in seen]

    def _deal_by_memory(self, view: View, luck: Stream) -> None:
        """Keep the reshuffled cards to the deck and to the places that they can have reached."""
        reshuffled = set(view.reshuffled)
        new = [card for card in self.deck if card in reshuffled]
        old = [card for card in self.deck if card not in reshuffled]
        for at, place in enumerate(view.street):
            if not place.card:
                pools = (old, new) if place.predates_reshuffle else (new, old)
                self.street[at] = self._take(*pools)
        for seat, holster, hand in zip(view.seats, self.holsters, self.hands, strict=True):
            known = [*hand, *(place.card for place in seat.holster if not place.face_up)]
            drawn = seat.reshuffled_held - len(reshuffled.intersection(known))
            for at, place in enumerate(seat.holster):
                if not place.card and place.predates_reshuffle:
                    holster[at] = self._take(old, new)
            blanks = _blanks(holster) + _blanks(hand)
            luck.shuffle(blanks)
            for count, (cards, at) in enumerate(blanks):
                cards[at] = self._take(new, old) if count < drawn else self._take(old, new)
        self.deck = new + old

    @staticmethod
    def _take(pool: list[int], spare: list[int]) -> int:
        """A card from the pool. A guess that ignores the reshuffle may have used the pool up."""
        if not pool and not spare:
            raise BadSetup("cannot sample from this view: it has more cards than the deck's 54")
        return (pool or spare).pop()


def _blanks(cards: list[int]) -> list[tuple[list[int], int]]:
    return [(cards, at) for at, card in enumerate(cards) if not card]
