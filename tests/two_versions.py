"""High Card: a small game in three releases, for tests of upgrades and rollbacks.

Each seat in turn flips a street position, which hides a number. `install` puts a release in the
place of Monster Gunslingers, whose messages it borrows, in this process only.
"""

from copy import deepcopy

from sixgun import games
from sixgun.games import State, gunslingers
from sixgun.games.chance import RandomChance
from sixgun.games.gunslingers import Action, Event, Options, View

NAME = "gunslingers"
FLIPS = [gunslingers.GAME.action_id(Action(flip={"position": position})) for position in range(3)]
TURNS_EACH = 5


class HighCardState(State):
    """Version 1 scores the number flipped. Version 2 scores double, and its views show points."""

    def __init__(self, version, turns, seats, luck, story):
        self.version, self.turns_left, self.luck, self.story = version, turns, luck, story
        self.points = [0] * seats
        self.actors = (0,)

    def legal(self, seat):
        return FLIPS if seat in self.actors else ()

    def default(self, seat):
        return FLIPS[0]

    def _apply(self, seat, move):
        position, number = FLIPS.index(move), 1 + self.luck.below(50)
        self.points[seat] += number * self.version
        if self.story:
            self.story.tell(Event(flipped={"seat": seat, "position": position, "card": number}))
        self.turns_left -= 1
        self.actors = ((seat + 1) % len(self.points),) if self.turns_left else ()

    def view(self, viewer):
        shown = [points if self.version >= 2 else 0 for points in self.points]
        return View(seats=[{"points": points} for points in shown], deck_size=self.turns_left)

    def scores(self):
        return self.points

    def copy(self):
        twin = HighCardState(self.version, self.turns_left, 0, self.luck.copy(), None)
        twin.points, twin.actors = deepcopy(self.points), self.actors
        return twin


class First(type(gunslingers.GAME)):
    """Rules version 1, with no options."""

    rules_version = 1

    def settle(self, options):
        return Options()

    def rounds(self, options):
        return 1

    def start(self, options, seats, chance, story):
        turns = self.rounds(options) * TURNS_EACH * seats
        return HighCardState(self.rules_version, turns, seats, chance.stream("street"), story)

    def sample(self, view, rng):
        seats = len(view.seats)
        return HighCardState(self.rules_version, view.deck_size, seats, RandomChance(rng), None)


class WithOption(First):
    """Still rules version 1, with a new option `rounds` whose default plays as before."""

    def settle(self, options):
        return Options(rounds=options.rounds or 1)

    def rounds(self, options):
        return options.rounds


class Second(WithOption):
    """Rules version 2."""

    rules_version = 2


def install(monkeypatch, release):
    """Make `games.get(NAME)` give this release until the test ends, and return the game."""
    game = release()
    monkeypatch.setitem(games._registry.loaded, NAME, game)
    return game
