"""A Quick Draw table whose deal and rolls are written out in card names.

Seat 0 holds gunslingers 3, 4 and 5, and seat 1 holds 1, 2 and 6. In the first duel seat 0 races for
10♠ J♠ Q♠ K♠ A♠, and seat 1 for the four Aces. A die is named by the card that it shows.
"""

from sixgun.cards import parse, show
from sixgun.games import PUBLIC, quickdraw
from sixgun.games.chance import Chance, Stream
from sixgun.games.quickdraw import DICE, GAME, Action
from sixgun.games.story import Story

ROYAL = "As Ts Ks Qs Js"
ACES = "As Ah Ad Ac"
DULL = "2c 6d 3c 3h 5s 4c 2d 2s 2h"
"""What the dice show unless a test says otherwise. None of it helps either seat in duel 1."""


def die(card):
    return next(number for number, faces in enumerate(DICE) if card in faces)


def dice(names):
    return sorted(map(die, parse(names)))


def sides(names):
    return [DICE[die(card)].index(card) for card in sorted(parse(names), key=die)]


def with_dull(names):
    named = {die(card): card for card in parse(DULL) + parse(names)}
    return show(named.values())


class Deck(Stream):
    def __init__(self, top):
        self.top = top

    def shuffle(self, items):
        for item in self.top:
            items.remove(item)
        items[:0] = self.top

    def below(self, bound):
        raise AssertionError("a deck is only shuffled")

    def copy(self):
        return self


class Rolls(Stream):
    def __init__(self, opening, script):
        self.opening, self.script = opening, script

    def below(self, bound):
        return (self.opening or self.script).pop(0)

    def copy(self):
        return self


class Stacked(Chance):
    def __init__(self, first="", second="", cards=None, pick=True, **options):
        """`cards` gives both seats' three action cards; without it they are off."""
        self.decks = {"gunslingers": [3, 4, 5, 1, 2, 6], "action cards": cards or []}
        self.openings = [first, second]
        self.scripts = [[], []]
        self.story = Story()
        settled = GAME.options({"action_cards": cards is not None, **options})
        self.state = GAME.start(settled, 2, self, self.story)
        if pick:
            self.pick(0, 3)
            self.pick(1, 1)
            self.told()

    def stream(self, label):
        if label in self.decks:
            return Deck(self.decks[label])
        seat = int(label[-1])
        opening, self.openings[seat] = self.openings[seat], ""
        return Rolls(sides(with_dull(opening)), self.scripts[seat])

    def play(self, seat, **kind):
        self.story.withdrawn.clear()
        self.state.play(seat, GAME.action_id(Action(**kind)))

    def pick(self, seat, gunslinger):
        self.play(seat, pick={"gunslinger": gunslinger})

    def lock(self, seat, names=""):
        self.play(seat, lock={"dice": self._showing(seat, names)})

    def reroll(self, seat, names, gets=None):
        """Without `gets`, the dice fall as they were."""
        assert dice(gets or names) == dice(names)
        self.scripts[seat][:] = sides(gets or names)
        self.play(seat, reroll={"dice": self._showing(seat, names)})

    def idle(self):
        """Each seat that is asked re-rolls its 2♥ to no effect."""
        for seat in self.state.actors:
            self.reroll(seat, "2h")

    def butterfingers(self, seat, name):
        [number] = self._showing(1 - seat, name)
        self.play(seat, butterfingers={"die": number})

    def will_fumble(self, seat, gets, place=None):
        """Fix a forced roll. `place` counts the unlocked dice up to the one a right call hits."""
        self.scripts[seat][:] = ([] if place is None else [place]) + sides(gets)

    def _showing(self, seat, names):
        assert set(parse(names)) <= set(self.side(seat).faces), f"seat {seat} shows no {names}"
        return dice(names)

    def view(self, viewer=PUBLIC):
        return self.state.view(viewer)

    def side(self, seat, viewer=PUBLIC):
        return self.view(viewer).seats[seat]

    def shows(self, seat, names):
        return show(self.side(seat).faces) == with_dull(names)

    def locked(self, seat):
        side = self.side(seat)
        return show(side.faces[number] for number in side.locked)

    def waits(self):
        return [side.wait for side in self.view().seats]

    def asked(self):
        """The question of each seat that must act."""
        name = quickdraw.View.Question.Name
        return {
            seat: name(self.side(seat).asked).removeprefix("QUESTION_").lower()
            for seat in self.state.actors
        }

    def legal(self, seat):
        return [str(GAME.action(move)) for move in self.state.legal(seat)]

    def can_reroll(self, seat, names):
        move = GAME.action_id(quickdraw.reroll(self._showing(seat, names)))
        return move in self.state.legal(seat)

    def default(self, seat):
        return str(GAME.action(self.state.default(seat)))

    def told(self, viewer=PUBLIC):
        """The events since this was last called."""
        events, self.story.events = self.story.events, []
        return [str(told.seen_by(viewer)) for told in events]
