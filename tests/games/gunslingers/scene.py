"""A stacked table, set out in card names. A card in brackets lies face down."""

from sixgun.cards import DECK, parse, show
from sixgun.games import EVERYTHING
from sixgun.games.chance import KeyedChance
from sixgun.games.gunslingers import GAME
from sixgun.games.story import Story

STREET = "[2c] [5d] [9h] [Jc] [Ks]"


def cards(text):
    return [int(card) for card in parse(text.replace("[", "").replace("]", ""))]


def face_down(text):
    return sum(word.startswith("[") << at for at, word in enumerate(text.split()))


def written(places):
    return " ".join(show(each.card) if each.face_up else f"[{show(each.card)}]" for each in places)


class Scene:
    """Seat 0 is to move. `deck` is written from the top.

    The cards that are not named lie under the deck, or with `bare` in the last seat's hand.
    """

    def __init__(self, *hands, street=STREET, holsters=(), deck="", pile="", bare=False, rounds=1):
        self.story = Story()
        options = GAME.options({"rounds": rounds})
        self.state = GAME.start(options, len(hands), KeyedChance(b"scene", []), self.story)
        holsters = [*holsters, *[""] * (len(hands) - len(holsters))]
        named = cards(" ".join([*hands, street, *holsters, deck, pile]))
        assert len(set(named)) == len(named), "a card is named twice"
        rest = [int(card) for card in DECK if card not in named]
        table = self.state.table
        table.street, table.pile = cards(street), cards(pile)
        table.hands = [sorted(cards(hand)) for hand in hands]
        table.holsters = [cards(holster) for holster in holsters]
        table.deck = (cards(deck) + ([] if bare else rest))[::-1]
        if bare:
            table.hands[-1] = sorted(table.hands[-1] + rest)
        table.hidden = face_down(street)
        for seat, holster in enumerate(holsters):
            table.hidden |= face_down(holster) << 5 + 2 * seat

    def moves(self, seat):
        return {str(GAME.action(move)): move for move in self.state.legal(seat)}

    def choices(self, seat, starting=""):
        return [words for words in self.moves(seat) if words.startswith(starting)]

    def default(self, seat):
        return str(GAME.action(self.state.default(seat)))

    def play(self, seat, words):
        self.story.events.clear()
        self.state.play(seat, self.moves(seat)[words])

    def told(self, viewer):
        """The events of the last move."""
        return [str(event.seen_by(viewer)) for event in self.story.events]

    def view(self, viewer=EVERYTHING):
        return self.state.view(viewer)

    def street(self, viewer=EVERYTHING):
        return written(self.view(viewer).street)

    def holster(self, seat, viewer=EVERYTHING):
        return written(self.view(viewer).seats[seat].holster)

    def hand(self, seat, viewer=EVERYTHING):
        return show(self.view(viewer).seats[seat].hand)

    @property
    def pile(self):
        return show(self.view().discards)

    @property
    def to_act(self):
        return list(self.view().to_act)
